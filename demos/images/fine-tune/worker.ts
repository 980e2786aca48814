import { serveTraining } from '../../../web/training/serve';
import { type Dataset, readDataset } from './dataset';
import type { FineTune, Own } from './demo';
import { toPixels } from './pixels';
import { begin } from './run';

serveTraining<FineTune, Dataset>({ load: (own, tell) => readDataset(own as Own, tell, toPixels), begin });
