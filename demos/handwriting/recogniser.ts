// The pretrained network, which every run shares.
import * as wg from 'wengert';
import { FRAME_WIDTH, framesOf, HEIGHT, type Picture } from './line';
import { loadBody } from './model';

type Network = Awaited<ReturnType<typeof wg.onnx.load>>;

/** Three equal channels, from 1 for the paper to -1 for ink, in whole frames. */
export function toInput(picture: Picture): wg.Tensor {
  const { pixels, width } = picture;
  const ink = wg.pad(wg.tensor(pixels, { shape: [1, 1, HEIGHT, width] }), [0, framesOf(picture) * FRAME_WIDTH - width]);
  return ink.div(-127.5).add(1).repeat([1, 3, 1, 1]);
}

export class Recogniser {
  readonly #pretrained: wg.nn.StateDict;
  readonly #whole: Network;
  readonly #body: Network;
  readonly #features = new WeakMap<Picture, { values: Float32Array; shape: number[] }>();

  static async load(file: Uint8Array): Promise<Recogniser> {
    return new Recogniser(await wg.onnx.load(file), await loadBody(file));
  }

  constructor(whole: Network, body: Network) {
    this.#pretrained = whole.stateDict();
    this.#whole = whole;
    this.#body = body;
  }

  /** The file's weights. They are in no public field, since the frame frees the tensors in a run's data. */
  get pretrained(): wg.nn.StateDict {
    return this.#pretrained;
  }

  /** What the frozen part makes of a picture. It is worked out once, and kept for as long as the picture is. */
  featuresOf(picture: Picture): wg.Tensor {
    const features =
      this.#features.get(picture) ??
      wg.scope(() => {
        const output = this.#body.forward(toInput(picture)) as wg.Tensor;
        return { values: output.data() as Float32Array, shape: [...output.shape] };
      });
    this.#features.set(picture, features);
    return wg.tensor(features.values, { shape: features.shape });
  }

  /** The whole network, with the weights that a run has trained. Like the file that it came from, it takes any width. */
  toOnnx(trained: wg.nn.StateDict): Uint8Array {
    this.#whole.loadStateDict({ ...this.pretrained, ...trained });
    return wg.onnx.save(this.#whole, [wg.zeros([1, 3, HEIGHT, 320])]);
  }
}
