import * as wg from 'wengert';

const { Embedding, LayerNorm, Linear, Module } = wg.nn;

export const CONTEXT = 64;
export const HEADS = 4;

// Rotary positions: the later a vector, the further it is turned.
function rotate(x: wg.Tensor) {
  const [length, size] = x.shape.slice(-2);
  const rates = wg.linspace(0, -5, size / 2).exp();
  const angles = wg.arange(length).unsqueeze(1).mul(rates).repeat([1, 2]);
  return wg.rope(x, angles.cos(), angles.sin());
}

class Block extends Module {
  constructor(
    width: number,
    readonly norm1 = new LayerNorm([width]),
    readonly qkv = new Linear(width, 3 * width),
    readonly mix = new Linear(width, width),
    readonly norm2 = new LayerNorm([width]),
    readonly up = new Linear(width, 4 * width),
    readonly down = new Linear(4 * width, width),
  ) {
    super();
  }

  // It adds its attention maps to a list, if it is given one.
  forward(x: wg.Tensor, maps?: wg.Tensor[]) {
    const [batch, length] = x.shape;
    const [q, k, v] = this.qkv
      .forward(this.norm1.forward(x))
      .reshape([batch, length, 3 * HEADS, -1])
      .transpose(1, 2)
      .split(HEADS, 1);
    const attend = (values: wg.Tensor) =>
      wg.scaledDotProductAttention(rotate(q), rotate(k), values, {
        isCausal: true,
      });
    maps?.push(attend(wg.eye(length)));
    x = x.add(this.mix.forward(attend(v).transpose(1, 2).flatten(2)));
    const wide = this.up.forward(this.norm2.forward(x));
    return x.add(this.down.forward(wide.relu()));
  }
}

export class Gpt extends Module {
  constructor(
    alphabet: number,
    width: number,
    depth: number,
    readonly tokens = new Embedding(alphabet, width),
    readonly blocks = Array.from(
      { length: depth },
      () => new Block(width),
    ),
    readonly norm = new LayerNorm([width]),
    readonly head = new Linear(width, alphabet),
  ) {
    super();
  }

  // From [batch, length] to the scores of each next character.
  forward(ids: wg.Tensor, maps?: wg.Tensor[]) {
    let x = this.tokens.forward(ids);
    for (const block of this.blocks) x = block.forward(x, maps);
    return this.head.forward(this.norm.forward(x));
  }

  // Each character of a window is the target of the one before it.
  loss(windows: wg.Tensor) {
    const logits = this.forward(windows.slice(1, 0, -1));
    const next = windows.slice(1, 1).flatten();
    return wg.crossEntropy(logits.flatten(0, 1), next);
  }
}
