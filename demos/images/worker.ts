import { serveTraining } from '../../web/training/serve';
import testImages from './data/t10k-images-idx3-ubyte.gz?url';
import testLabels from './data/t10k-labels-idx1-ubyte.gz?url';
import trainImages from './data/train-images-idx3-ubyte.gz?url';
import trainLabels from './data/train-labels-idx1-ubyte.gz?url';
import { type Dataset, type IdxFile, readDataset } from './dataset';
import type { Images } from './demo';
import { begin } from './run';

async function download(url: string): Promise<IdxFile> {
  const name = url.slice(url.lastIndexOf('/') + 1);
  const response = await fetch(url).catch((cause) => {
    throw new Error(`${name} could not be downloaded.`, { cause });
  });
  if (!response.ok) throw new Error(`The server answered ${response.status} for ${name}.`);
  return { name, bytes: new Uint8Array(await response.arrayBuffer()) };
}

const downloadShipped = () => Promise.all([trainImages, trainLabels, testImages, testLabels].map(download));

serveTraining<Images, Dataset>({ load: async (own) => readDataset(own ?? (await downloadShipped())), begin });
