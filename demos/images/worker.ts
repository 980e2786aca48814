import { download } from '../../web/training/download';
import { serveTraining } from '../../web/training/serve';
import testImages from './data/t10k-images-idx3-ubyte.gz?url';
import testLabels from './data/t10k-labels-idx1-ubyte.gz?url';
import trainImages from './data/train-images-idx3-ubyte.gz?url';
import trainLabels from './data/train-labels-idx1-ubyte.gz?url';
import { type Dataset, readDataset } from './dataset';
import type { Images } from './demo';
import { begin } from './run';

const downloadShipped = () =>
  Promise.all([trainImages, trainLabels, testImages, testLabels].map((url) => download(url)));

serveTraining<Images, Dataset>({
  load: async (own) => readDataset(own ?? (await downloadShipped())),
  begin,
  title: ({ network }, own) => `${own?.[0].name ?? 'Fashion-MNIST'}, ${network.toUpperCase()}`,
});
