// Pixels without a canvas. tests/browser/library.test.mjs has those with one.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { contentOf, refuses } from './helpers.mjs';

const { fromPixels, toPixels } = wg.io;
const image = { data: Uint8ClampedArray.of(255, 0, 0, 1, 10, 20, 30, 2), width: 2, height: 1 };

test('fromPixels gives planes, and toPixels takes them back', () => {
  assert.deepEqual(contentOf(fromPixels(image)), { dtype: 'uint8', shape: [3, 1, 2], values: [255, 10, 0, 20, 0, 30] });
  assert.deepEqual(fromPixels(image, { channels: 1 }).toArray(), [[[76, 18]]]);
  assert.deepEqual(toPixels(fromPixels(image, { channels: 4 })), image);
  assert.deepEqual(toPixels(fromPixels(image, { channels: 4 }).div(255)), image);
  assert.deepEqual([...toPixels(fromPixels(image).flip(2)).data], [10, 20, 30, 255, 255, 0, 0, 255]);
});

test('floats are rounded and clamped, and one channel is grey', () => {
  const { data, width, height } = toPixels(wg.tensor([[-1], [0.5], [2], [NaN]]));
  assert.deepEqual([width, height, ...data], [1, 4, ...[0, 128, 255, 0].flatMap((grey) => [grey, grey, grey, 255])]);
});

test('what is no image is refused', async () => {
  const [channelsLast, ids] = [wg.ones([5, 5, 3]), wg.ones([2, 2], { dtype: 'int32' })];
  await refuses(() => toPixels(channelsLast), 'Shape', /\[channels, height, width].*\[5, 5, 3]/);
  await refuses(() => toPixels(ids), 'DType', /int32/);
  await refuses(() => fromPixels({ ...image, width: 3 }), 'Shape', /12 bytes, but data has 8/);
  await refuses(() => fromPixels({ ...image, data: new Float32Array(8) }), 'Argument', /Uint8ClampedArray/);
  await refuses(() => fromPixels(image, { channels: 2 }), 'Argument', /1, 3 or 4/);
  await refuses(() => fromPixels({ width: 2, height: 2 }), 'Argument', /no canvas/);
  await refuses(() => fromPixels('cat.png'), 'Argument', /ImageData/);
});
