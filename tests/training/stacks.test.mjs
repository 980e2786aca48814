// A transformer's encoder, decoder and decoder layer against PyTorch's.
import assert from 'node:assert/strict';
import { assertClose, assertFails, own, readFixture, revive, test, valuesOf, wg } from './support.mjs';

const { nn } = wg;
const { tensors, cases } = readFixture('stacks');

cases.forEach(({ kind, options, count, hasNorm, names, ...given }, i) => {
  test(`${i}: Transformer${kind} has PyTorch's state, outputs and gradients, eager and compiled`, () => {
    const { inputs, call } = revive(given, 'float64');
    const layer = own(new nn[`Transformer${kind}Layer`](4, 2, options));
    const stack = own(new nn[`Transformer${kind}`](layer, count, { norm: hasNorm ? new nn.LayerNorm(4) : null }));
    assert.deepEqual(Object.keys(stack.stateDict()), names);
    stack.to('float64').loadStateDict(Object.fromEntries(names.map((name) => [name, tensors[`${i}/${name}`]])));
    const run = () => {
      const loss = (_, inputs) => {
        const output = stack.forward(...inputs, call);
        return [output.sin().sum(), wg.aux(output)];
      };
      const [[, output], gradients] = wg.valueAndGrad(loss, { argnums: [0, 1] })(stack, inputs);
      return wg.cat([output.value, ...wg.tree.leaves(gradients)].map((result) => result.flatten()));
    };
    for (const f of [run, wg.jit(run)]) assertClose(f(), tensors[i], 1e-9);
  });
});

test('the layers start as copies, and a compiled function notices when they change', () => {
  const layer = own(new nn.TransformerEncoderLayer(4, 2, { dimFeedforward: 3, dropout: 0 }));
  const encoder = own(new nn.TransformerEncoder(layer, 2));
  for (const copy of encoder.layers) assert.deepEqual(valuesOf(copy), valuesOf(layer));
  assert.equal(new Set(wg.tree.leaves([layer, encoder])).size, 3 * 12);
  const x = wg.randn([3, 4]);
  const compiled = wg.jit((x) => encoder.forward(x));
  compiled(x);
  own(encoder.layers.pop());
  assertClose(compiled(x), layer.forward(x));
});

test('bad arguments are named', () => {
  const layer = own(new nn.TransformerDecoderLayer(4, 2, { dimFeedforward: 3 }));
  const x = wg.ones([3, 4]);
  assertFails(() => new nn.TransformerDecoder(layer), 'Argument', /numLayers/);
  assertFails(() => new nn.TransformerDecoder(4, 2), 'Argument', /layer must be a module/);
  assertFails(() => new nn.TransformerEncoder(layer, 2, layer), 'Argument', /The call is .*{ norm }/);
  assertFails(() => new nn.TransformerDecoderLayer(5, 2), 'Argument', /2 heads/);
  assertFails(() => layer.forward(x), 'Argument', /memory must be a tensor/);
  assertFails(() => layer.forward(x, x, { isCausal: true }), 'Argument', /tgtIsCausal/);
});
