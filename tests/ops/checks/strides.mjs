// An op gives the same on a view as on a row-major copy of it.
import * as wg from 'wengert';
import { assertSameTensors } from '../harness/compare.mjs';

const copyOf = (x) => wg.tensor(x.data(), { shape: x.shape, dtype: x.dtype });
const dimsOf = (x) => x.shape.map((_, dim) => dim);
const reversed = (x) => x.permute(dimsOf(x).reverse());
const repeatedAlong = (x, dim) => (x.ndim && x.size ? x.slice(dim, 0, 1).expand(x.shape) : x);

const LAYOUTS = {
  transposed: (x) => reversed(copyOf(reversed(x))),
  stepped: (x) => wg.stack([wg.onesLike(x), x], -1).select(-1, 1),
  cropped: (x) => (x.ndim ? x.pad([1, 2]).slice(-1, 1, -2) : x),
  flipped: (x) => copyOf(x.flip(dimsOf(x))).flip(dimsOf(x)),
  'expanded along the first dim': (x) => repeatedAlong(x, 0),
  'expanded along the last dim': (x) => repeatedAlong(x, -1),
};

/** A matrix that is expanded from one row is singular. Then the view and the copy must both be refused. */
function unlessSingular(f, inputs) {
  try {
    return f(...inputs);
  } catch (error) {
    if (error.kind === 'Singular') return [];
    throw error;
  }
}

export function onViews({ f, draw }) {
  const inputs = draw();
  for (const [layout, view] of Object.entries(LAYOUTS)) {
    const choices = [inputs.map(view), ...inputs.map((input, i) => inputs.with(i, view(input)))];
    for (const views of choices)
      assertSameTensors(unlessSingular(f, views), unlessSingular(f, views.map(copyOf)), layout);
  }
}
