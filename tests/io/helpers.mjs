import assert from 'node:assert/strict';
import fs from 'node:fs';
import * as wg from 'wengert';

// These tests compare counts across an await, where a finalizer could change them, or hide a leak.
FinalizationRegistry.prototype.register = () => {};

await wg.init();

export const fixture = (name) => fs.readFileSync(new URL(`../fixtures/io/${name}`, import.meta.url));

export const contentOf = (tensor) => ({ dtype: tensor.dtype, shape: [...tensor.shape], values: [...tensor.data()] });

export const contentsOf = (record) =>
  Object.fromEntries(Object.entries(record).map(([name, tensor]) => [name, contentOf(tensor)]));

/** What the engine holds. */
export function held() {
  const { tensors, bytes } = wg.memory();
  return { tensors, bytes };
}

/** Asserts that `fn`, which may be async, fails with this kind and message, and leaves nothing behind. */
export async function refuses(fn, kind, message = /./) {
  const before = held();
  await assert.rejects(
    async () => fn(),
    (error) => {
      assert.ok(error instanceof wg.WengertError, error);
      assert.equal(error.kind, kind, error.message);
      assert.match(error.message, message);
      return true;
    },
  );
  assert.deepEqual(held(), before);
}

/** A safetensors file with any header at all. */
export function safetensorsOf(header, data = Buffer.alloc(0)) {
  const text = Buffer.from(typeof header === 'string' ? header : JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(text.length));
  return Buffer.concat([length, text, data]);
}

/** The file again, after `edit` has changed its tensors or its metadata. */
export const edited = (bytes, edit) =>
  wg.scope(() => {
    const content = wg.io.loadSafetensors(bytes);
    edit(content);
    return wg.io.saveSafetensors(content.tensors, content.metadata);
  });

/** A model and an optimizer with every sort of state: parameters, a buffer, moments and random draws. */
export function makeTraining(seed, hidden = 4) {
  class Net extends wg.nn.Module {
    first = new wg.nn.Linear(3, hidden);
    second = new wg.nn.Linear(hidden, 2);
    calls = wg.buffer(0);

    forward(x) {
      if (this.training) this.calls.assign(this.calls.add(1));
      return this.second.forward(wg.dropout(this.first.forward(x).tanh(), 0.25, { training: this.training }));
    }
  }
  wg.manualSeed(seed);
  const model = new Net();
  return { model, optimizer: new wg.optim.Adam(model.parameters(), { lr: 0.01 }) };
}

/** The same, with a group for each layer. */
export function makeGrouped(seed) {
  const { model, optimizer } = makeTraining(seed);
  optimizer.dispose();
  const groups = [{ params: model.first, lr: 0.1, amsgrad: true }, { params: model.second }];
  return { model, optimizer: new wg.optim.Adam(groups, { lr: 0.01 }) };
}

/** 22 examples for that model, made without random numbers. */
export const x = wg.scope(() => wg.arange(66).to('float32').sin().reshape([22, 3]));
export const y = wg.scope(() => x.select(1, 0).gt(0).to('uint8'));
