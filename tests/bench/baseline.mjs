// Puts another build of the package in the place of dist/.
import { pathToFileURL } from 'node:url';

/** What Wengert's adapter imports. */
export const PACKAGE = '../../../dist/index.js';

let entry;

// Node's hooks for `module.register`. A bundler takes an alias instead.
export function initialize(file) {
  entry = pathToFileURL(file).href;
}
export const resolve = (specifier, context, next) => next(specifier === PACKAGE ? entry : specifier, context);
