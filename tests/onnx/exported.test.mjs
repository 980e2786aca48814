// What PyTorch exports agrees with it in outputs and gradients. tests/fixtures/onnx/export.py writes the files.
import fs from 'node:fs';
import { test } from 'node:test';
import * as wg from 'wengert';
import { assertNear } from './oracle.mjs';

await wg.init();

const fixture = (name) => fs.readFileSync(new URL(`../fixtures/onnx/${name}`, import.meta.url));

for (const name of ['densenet', 'lstm', 'bert', 'llama', 'convnext']) {
  test(name, async () => {
    const net = await wg.onnx.load(fixture(`${name}.onnx`));
    const { tensors } = wg.io.loadSafetensors(fixture(`${name}.safetensors`));
    const inputs = net.inputs.map((input) => tensors[input.name]);
    const keys = Object.keys(tensors).flatMap((key) => key.match(/^gradient\.(.*)/)?.[1] ?? []);
    // As one vector, since some gradients are zero but for rounding.
    const joined = (gradientOf) => wg.cat(keys.map((key) => gradientOf(key).flatten()));
    const both = (...inputs) => {
      const gradients = wg.grad((model) =>
        model
          .forward(...inputs)
          .sin()
          .sum(),
      )(net);
      return [net.forward(...inputs), joined((key) => gradients[key])];
    };
    const expected = [tensors.output, joined((key) => tensors[`gradient.${key}`])];
    for (const run of [both, wg.jit(both)]) assertNear(run(...inputs), expected, 1e-4);
  });
}
