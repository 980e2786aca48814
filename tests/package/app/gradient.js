// A user's code, which every setting runs. It is large enough to be split between threads, and links a family.
import * as wg from 'wengert';

/** Gives some values of x with the slope of sin(x²) at each, or else the error, as plain data. */
export async function differentiate(options) {
  try {
    await wg.init(options);
    const x = wg.linspace(0, 2, 2 ** 16);
    const program = wg.parseProgram('input x\ny = sum(sin(x * x))');
    const slopes = wg.jit(wg.grad((x) => program.run({ x }).y))(x);
    const sample = (tensor) => tensor.slice(0, 0, null, 4096).toArray();
    return { x: sample(x), slopes: sample(slopes), info: wg.info() };
  } catch (error) {
    return { error: { isTyped: error instanceof wg.WengertError, kind: error.kind, message: error.message } };
  }
}
