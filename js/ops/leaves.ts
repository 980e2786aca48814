// The option requiresGrad of the ops that make a tensor. It says what the result is, so the op never sees it.
import { isPlainObject } from '../base/checks.js';
import { within } from '../memory/scopes.js';
import { fromData, label } from '../tensor/from-data.js';
import { op } from './call.js';

/** `op`, for one of those. */
export function maker<F>(name: string, link?: (op: string) => unknown): F {
  const make = op(name, link);
  function apply(...args: unknown[]) {
    const last = args[args.length - 1];
    if (!isPlainObject(last) || !('requiresGrad' in last)) return make(...args);
    const { requiresGrad = false, ...options } = last;
    return within(name, () =>
      label(name, fromData(name, make(...args.slice(0, -1), options)), undefined, requiresGrad),
    );
  }
  return apply as F;
}
