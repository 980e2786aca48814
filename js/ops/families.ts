// The families that hold ops.
import { link as linkFft } from './fft/link.js';
import { link as linkFunctional } from './functional/link.js';
import { link as linkImages } from './images/link.js';
import { link as linkLinalg } from './linalg.js';
import { link as linkRecurrent } from './recur.js';
import { link as linkSpecial } from './special/link.js';

/** Makes every op known by name, as a tensor program needs. `op` is blamed if that fails. */
export function linkEveryOp(op: string): void {
  linkFft(op);
  linkFunctional(op);
  linkImages(op);
  linkLinalg(op);
  linkRecurrent(op);
  linkSpecial(op);
}
