// A bad file gets Format or Limit, by name, and leaves nothing behind.
import { test } from 'node:test';
import * as wg from 'wengert';
import { refuses } from '../io/helpers.mjs';
import { external, field, graph, join, localFunction, message, model, node, tensor, varint, weight } from './make.mjs';

const adding = (w) => model({ nodes: ['y = Add x w'], tensors: [w] });
const range = (length, make) => Array.from({ length }, (_, i) => make(i));

function nested(depth) {
  let nodes = ['y = Neg x'];
  const other = { g: graph({ nodes, outputs: ['y'] }) };
  for (let i = 0; i < depth; i++)
    nodes = [node('y = If x', { then_branch: { g: graph({ nodes, outputs: ['y'] }) }, else_branch: other })];
  return model({ nodes });
}

const calling = (count, bodyOf) =>
  model({
    nodes: ['y = local:F0 x'],
    functions: range(count + 1, (i) =>
      localFunction(`F${i}`, { nodes: i < count ? bodyOf(`local:F${i + 1}`) : ['y = Neg x'] }),
    ),
  });

const BAD = {
  'an empty file': ['', 'Format', /empty/],
  'a Git LFS pointer': [
    'version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n',
    'Format',
    /Git LFS pointer/,
  ],
  'an HTML page': ['\n<!DOCTYPE html><title>404</title>', 'Format', /HTML page/],
  'a safetensors file': [wg.io.saveSafetensors({}), 'Format', /safetensors/],
  'a field longer than the file': [
    join(varint(7 * 8 + 2), varint(2 ** 40)),
    'Format',
    /cut short.*claims 1099511627776 bytes/,
  ],
  'a number without an end': [Buffer.alloc(20, 0x88), 'Format', /too long/],
  'a graph that is a number': [field(7, 1), 'Format', /graph .* wrong type/],
  'a tensor with too few bytes': [
    adding(tensor('w', [20000, 20000], [1])),
    'Format',
    /"w" of shape \[20000, 20000] needs 1600000000 bytes/,
  ],
  'a tensor with too few varints': [adding(tensor('w', [2 ** 27], [], 'int64', { 7: [1] })), 'Format', /"w"/],
  'a tensor with too many': [adding(tensor('w', [1], [], 'int64', { 7: [1, 2] })), 'Format', /"w"/],
  'a tensor past 2 GiB': [adding(tensor('w', [2 ** 31, 2 ** 31], [])), 'Limit', /2 GiB/],
  'a tensor of nine dims': [adding(tensor('w', Array(9).fill(1), [1])), 'Limit', /8 dimensions/],
  'a negative dim': [adding(tensor('w', [-1, -1], [1])), 'Format', /negative/],
  'a tensor of strings': [adding(tensor('w', [0], [], 'string')), 'Format', /"w" is of the type string/],
  'a cycle': [model({ nodes: ['a = Add x y', 'y = Neg a'] }), 'Format', /cycle/],
  'a cycle through a subgraph': [
    model({ nodes: [node('y = If x', { then_branch: { g: graph({ outputs: ['y'] }) } })] }),
    'Format',
    /cycle/,
  ],
  'a value from nowhere': [model({ nodes: ['y = Neg a'] }), 'Format', /nothing gives the value "a"/],
  'a value made twice': [model({ nodes: ['y = Neg x', 'y = Abs x'] }), 'Format', /two values have the name "y"/],
  'a node that lacks an input': [model({ nodes: ['y = Add x'] }), 'Format', /Add node that gives "y"/],
  'subgraphs 1,000 deep': [nested(1000), 'Limit', /nest 32 deep/],
  'subgraphs 33 deep': [nested(33), 'Limit', /nest 32 deep/],
  'a function that calls itself': [calling(1, () => ['y = local:F0 x']), 'Format', /"F0" calls itself/],
  'calls 40 deep': [calling(40, (next) => [`y = ${next} x`]), 'Limit', /nest 32 deep/],
  'functions that double 30 times': [calling(30, (next) => [`a = ${next} x`, `y = ${next} a`]), 'Limit', /expand/],
  'a million empty nodes': [message({ 7: Buffer.alloc(2e6, '\n\0') }), 'Limit', /nodes/],
};

for (const [name, [bytes, kind, pattern]] of Object.entries(BAD))
  test(name, () => refuses(() => wg.onnx.load(Buffer.from(bytes)), kind, pattern));

test('a file that is cut anywhere', async () => {
  const file = message({
    1: 9,
    7: graph({ inputs: ['x'], outputs: ['y'], nodes: ['y = Add x w'], tensors: [weight('w', [3])] }),
    8: message({ 2: 17 }),
  });
  (await wg.onnx.load(file)).dispose();
  for (let length = 1; length < file.length; length++)
    await refuses(() => wg.onnx.load(file.subarray(0, length)), 'Format', /cut short/);
});

test('tensors that all claim the same external bytes', async () => {
  const names = range(100, (i) => `w${i}`);
  const file = model({
    nodes: [`y = Sum ${names.join(' ')}`],
    tensors: names.map((name) => external(name, [2 ** 18], { location: 'a' })),
  });
  await refuses(
    () => wg.onnx.load(file, { externalData: { a: new Uint8Array(2 ** 20) } }),
    'Format',
    /claim 104857600 bytes/,
  );
});

test('a weight that is refused frees those before it', () => {
  const tensors = [weight('w', [3]), tensor('big', [1], [2 ** 40], 'int64')];
  const nodes = [node('f = Cast big', { to: 1 }), 'y = Sum x w f'];
  return refuses(() => wg.onnx.load(model({ nodes, tensors })), 'Format', /int32/);
});
