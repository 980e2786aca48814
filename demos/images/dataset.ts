// Makes a data set of IDX files, which are told apart by what they hold.
import * as wg from 'wengert';
import { formatCount, formatShape, messageOf } from '../../web/ui/format';

export interface IdxFile {
  name: string;
  bytes: Uint8Array;
}

export interface Examples {
  /** uint8, [count, height, width] */
  images: wg.Tensor;
  /** int32, [count] */
  labels: wg.Tensor;
}

export interface Dataset {
  train: Examples;
  test: Examples;
  classes: string[];
}

interface Part {
  name: string;
  tensor: wg.Tensor;
}

const SIDES = { min: 4, max: 64 };
const MAX_CLASSES = 100;
const MIN_IMAGES = 10;
/** More test images than this would take more time than the training. */
const MAX_TEST_IMAGES = 10_000;
/** Without test files, one image in this many is held out. */
const HELD_OUT_OF = 6;

const CLOTHES = ['T-shirt', 'Trousers', 'Pullover', 'Dress', 'Coat', 'Sandal', 'Shirt', 'Sneaker', 'Bag', 'Boot'];
/** Fashion-MNIST's files have the names and sizes of MNIST's, so it is known by its first training or test labels. */
const FIRST_CLOTHES = ['9,0,0,3,0,2,7,2,5,5', '9,2,1,1,6,1,4,6,5,7'];

const countOf = ({ tensor }: Part) => tensor.shape[0];
const looksLikeTest = ({ name }: Part) => Number(/test|t10k|valid/i.test(name));

function readImages({ name, tensor }: Part): wg.Tensor {
  const [count, ...sides] = tensor.shape;
  if (sides.some((side) => side < SIDES.min || side > SIDES.max)) {
    const range = `from ${SIDES.min} to ${SIDES.max} pixels`;
    throw new Error(`The images in ${name} are ${sides.join(' × ')}, and a side must have ${range}.`);
  }
  if (count < MIN_IMAGES) throw new Error(`${name} has too few images: ${count}, where ${MIN_IMAGES} are needed.`);
  if (tensor.dtype === 'uint8') return tensor.detach();
  if (!tensor.isfinite().all().item()) throw new Error(`Some pixels in ${name} are NaN or infinite.`);
  const [least, most] = [tensor.min().item(), tensor.max().item()];
  return tensor
    .to('float32')
    .sub(least)
    .mul(255 / (most - least || 1))
    .round()
    .clamp(0, 255)
    .to('uint8');
}

function readLabels({ name, tensor }: Part): wg.Tensor {
  const bad = tensor.data().find((label) => !Number.isInteger(label) || label < 0 || label >= MAX_CLASSES);
  if (bad === undefined) return tensor.to('int32');
  throw new Error(`${name} has the label ${bad}, and labels must be whole numbers from 0 to ${MAX_CLASSES - 1}.`);
}

/** Each file of images with its labels: the training set, and then the test set if there is one. */
function pair(parts: Part[]): Examples[] {
  const stray = parts.find(({ tensor }) => tensor.ndim !== 1 && tensor.ndim !== 3);
  if (stray) {
    const wanted = 'Images are [count, height, width], and labels are [count]';
    throw new Error(`${stray.name} has the shape ${formatShape(stray.tensor.shape)}. ${wanted}.`);
  }
  const order = (a: Part, b: Part) => looksLikeTest(a) - looksLikeTest(b) || countOf(b) - countOf(a);
  const [images, labels] = [3, 1].map((ndim) => parts.filter(({ tensor }) => tensor.ndim === ndim).sort(order));
  if (images.length !== labels.length || images.length > 2) {
    const wanted = 'Choose a file of images and its labels together, with a second pair for testing if you have one';
    throw new Error(`Of these files, ${images.length} held images and ${labels.length} held labels. ${wanted}.`);
  }
  if ([images, labels].some(([first, second]) => second && order(first, second) === 0))
    throw new Error('The two sets are of one size. Put “test” in the names of the two files that are for testing.');
  return images.map((part, i) => {
    if (countOf(part) === countOf(labels[i])) return { images: readImages(part), labels: readLabels(labels[i]) };
    const [imageCount, labelCount] = [part, labels[i]].map(countOf).map(formatCount);
    throw new Error(`${part.name} has ${imageCount} images, but ${labels[i].name} has ${labelCount} labels.`);
  });
}

export const pick = ({ images, labels }: Examples, ids: wg.Tensor): Examples => ({
  images: images.indexSelect(0, ids),
  labels: labels.indexSelect(0, ids),
});

/** The places of some examples, in a random order that is always the same. A file may be sorted by class. */
function shuffled({ labels }: Examples): wg.Tensor {
  wg.manualSeed(0);
  return wg.randperm(labels.size);
}

function split(all: Examples): [Examples, Examples] {
  const count = all.labels.size;
  const held = Math.min(Math.ceil(count / HELD_OUT_OF), MAX_TEST_IMAGES);
  const ids = shuffled(all);
  return [pick(all, ids.slice(0, held, count)), pick(all, ids.slice(0, 0, held))];
}

function assemble(parts: Part[]): Dataset {
  const sets = pair(parts);
  const [train, test] = sets.length === 2 ? sets : split(sets[0]);
  const [trainSize, testSize] = [train, test].map(({ images }) => images.shape.slice(1).join(' × '));
  if (trainSize !== testSize) throw new Error(`The training images are ${trainSize}, but the test images ${testSize}.`);
  if (train.labels.min().item() === train.labels.max().item())
    throw new Error('The training images all have one label, so there is nothing to tell apart.');

  const count = 1 + Math.max(train.labels.max().item(), test.labels.max().item());
  const isClothes = count === CLOTHES.length && FIRST_CLOTHES.includes(sets[0].labels.slice(0, 0, 10).data().join());
  return {
    train,
    test: test.labels.size > MAX_TEST_IMAGES ? pick(test, shuffled(test).slice(0, 0, MAX_TEST_IMAGES)) : test,
    classes: isClothes ? CLOTHES : Array.from({ length: count }, (_, label) => String(label)),
  };
}

export async function readDataset(files: IdxFile[]): Promise<Dataset> {
  const parts: Part[] = [];
  try {
    for (const { name, bytes } of files) {
      const tensor = await wg.io.loadIdx(bytes).catch((cause) => {
        throw new Error(`${name} could not be read. ${messageOf(cause)}`, { cause });
      });
      parts.push({ name, tensor });
    }
    return wg.scope(() => assemble(parts));
  } finally {
    for (const { tensor } of parts) tensor.dispose();
  }
}
