import { counted } from '../../../web/files/problem';
import { serveTraining } from '../../../web/training/serve';
import { type Dataset, readDataset } from './dataset';
import type { FineTune, Own } from './demo';
import { toPixels } from './pixels';
import { begin } from './run';

serveTraining<FineTune, Dataset>({
  load: (own, tell) => readDataset(own as Own, tell, toPixels),
  begin,
  title(_, own) {
    const { model, album, choices } = own as Own;
    const part = choices.trains === 'all' ? 'the whole model' : 'the head alone';
    return `${model.file.name}, ${counted(album.pictures.length, 'picture')}, ${part}`;
  },
  brought: (_, own) => (own ? [own.model, own.album] : []),
});
