import { counted } from '../../web/files/problem';
import { decodeText } from '../../web/files/text';
import { download } from '../../web/training/download';
import { serveTraining } from '../../web/training/serve';
import { Corpus } from './corpus';
import novel from './data/pride-and-prejudice.txt?url';
import type { TinyGpt } from './demo';
import { begin } from './run';

serveTraining<TinyGpt, Corpus>({
  load: async (own) => new Corpus(own?.text ?? decodeText((await download(novel)).bytes).text),
  begin,
  title: ({ depth, width }, own) =>
    `${own?.name ?? 'Pride and Prejudice'}, ${counted(depth, 'block')} of width ${width}`,
});
