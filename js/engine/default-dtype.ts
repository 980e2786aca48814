// The default dtype. The engine holds it, since a replay or a rule runs under that of the recorded call.
import { checkChoice, checkNoMore } from '../base/checks.js';
import type { FloatDType } from './dtype.js';
import { wasm } from './engine.js';
import { DTYPES } from './interface.js';

/** The dtype of floats for which none is given: 'float32', unless `setDefaultDtype` has changed it. */
export function getDefaultDtype(...surplus: never[]): FloatDType {
  checkNoMore('getDefaultDtype', surplus);
  return DTYPES[wasm.default_dtype()] as FloatDType;
}

/**
 * Sets the dtype of the floats that come of plain numbers, of whole numbers or of nothing, new modules' parameters among
 * them. Tensors that exist keep theirs. A compiled function follows it.
 */
export function setDefaultDtype(dtype: FloatDType, ...surplus: never[]): void {
  checkNoMore('setDefaultDtype', surplus);
  wasm.set_default_dtype(DTYPES.indexOf(checkChoice('setDefaultDtype', 'dtype', dtype, ['float32', 'float64'])));
}
