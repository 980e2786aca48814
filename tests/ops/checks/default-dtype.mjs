// Work on float32 tensors gives the same bits whatever the default dtype is.
import * as wg from 'wengert';
import { assertSameTensors } from '../harness/compare.mjs';

export function inFloat64(fn) {
  wg.setDefaultDtype('float64');
  try {
    return fn();
  } finally {
    wg.setDefaultDtype('float32');
  }
}

export function underFloat64Default({ f, draw }) {
  const inputs = draw();
  assertSameTensors(
    inFloat64(() => f(...inputs)),
    f(...inputs),
    'under a default of float64',
    0,
  );
}
