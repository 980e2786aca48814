// Programs that each have peers of their own. To add one, write its file and name it here.
import { fft } from './fft.mjs';
import { gp } from './gp.mjs';
import { layout } from './layout.mjs';
import { cholesky, svd } from './matrices.mjs';
import { nbody } from './nbody.mjs';
import { ode } from './ode.mjs';

/**
 * @typedef {object} Application
 * @property {(wg: object) => { f: Function, args: object[] }} wengert a function that gives one tensor, and its arguments
 * @property {(elements: ArrayLike<number>) => ArrayLike<number>} [sample] the part of that tensor that the peers give
 * @property {Record<string, Peer>} peers by the name that the table shows
 * @property {number} tolerance how far results may differ, as a share of their largest element
 * @property {number} [firstCallMs] the target for tracing, compiling and running it once
 * @property {number} [activationBytes] the target for its memory
 * @property {{ ms: number, activationBytes: number }} [eager] the targets for a call that is not compiled
 * @property {string[]} [needs] exports that an older build may lack
 *
 * @typedef {object} Peer
 * @property {() => Function | Promise<Function>} stepper gives a function that computes that tensor's elements. A
 *   library is imported in here, so that no other page loads it.
 * @property {boolean} [isLibrary] it needs a package that only the benchmark installs
 * @property {number} [target] how many times as fast Wengert should be
 */

/** @type {Record<string, Application>} */
export const APPLICATIONS = { ode, layout, nbody, cholesky, svd, fft, gp };
