import { download } from '../../web/training/download';
import { serveTraining } from '../../web/training/serve';
import penguins from './data/penguins.csv?url';
import type { Playground } from './demo';
import { begin, readSheets, type Sheets } from './run';

serveTraining<Playground, Sheets>({ load: async (own) => readSheets((await download(penguins)).bytes, own), begin });
