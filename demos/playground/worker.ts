import { download } from '../../web/training/download';
import { serveTraining } from '../../web/training/serve';
import penguins from './data/penguins.csv?url';
import type { Playground } from './demo';
import { begin, readPenguins, readSheets, type Sheets } from './run';

/** They are fetched at once, in case the visitor goes offline, but only a run on them waits for them. */
const early = download(penguins).catch(() => null);

serveTraining<Playground, Sheets>({
  load: (own) => readSheets(null, own),
  async complete(sheets, { source }) {
    if (source === 'penguins') sheets.penguins ??= readPenguins(((await early) ?? (await download(penguins))).bytes);
  },
  begin,
  title({ source, selection, layers, activation }, own) {
    const data = source === 'own' ? own?.name : own ? `${source} (holds ${own.name} too)` : source;
    return `${data}${selection ? ` for ${selection.target}` : ''}, layers [${layers.join(', ')}], ${activation}`;
  },
  brought({ points, earlier = [] }, own) {
    const drawings = [points, ...earlier.map((choice) => choice.points)].filter(({ length }) => length);
    return own ? [own.bytes, ...drawings] : drawings;
  },
});
