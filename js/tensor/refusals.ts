// Turns the flow that a sweep found at a tensor into a derivative, or into a refusal that says what to do.
import { showShape } from '../base/checks.js';
import { VjpRefusal } from '../base/errors.js';
import type { Tensor } from './tensor.js';
import type { Flow } from './transfer.js';

/** `tensor` is what the derivative is by. */
export function refusalOf({ status, op, why, source }: Flow, tensor: string): VjpRefusal | null {
  switch (status) {
    case 'blocked':
      return new VjpRefusal(
        'NoGradient',
        op,
        tensor,
        why,
        `every path from ${tensor} to the output crosses a piecewise-constant op, so its gradient would be all zeros: ${why}. ` +
          'Use a smooth form, pass the gradient straight through with x.add(y.sub(x).detach()), or accept the zeros with { allowZero: true }',
        source,
      );
    case 'left out':
      return new VjpRefusal(
        'NotDifferentiated',
        op,
        tensor,
        why,
        `a path from ${tensor} enters an operand that is not differentiated: ${why}. ` +
          'Differentiate by float tensors that the rule covers, or detach() this one if it is meant as a constant',
        source,
      );
    case 'no rule':
      return new VjpRefusal(
        'NotDerived',
        op,
        tensor,
        why,
        `a path from ${tensor} crosses this op, which has no rule for it: ${why}. ` +
          'Complete its definition, or detach() the tensor before the op if it is meant as a constant',
        source,
      );
    default:
      return null;
  }
}

/** The derivative, which is `null` for whole numbers; or a throw. `name` is asked only then. */
export function derivativeOrThrow(flow: Flow, name: () => string, allowZero: boolean): Tensor | null {
  const isAnswered =
    flow.status === 'flowing' || flow.status === 'unreached' || (flow.status === 'blocked' && allowZero);
  if (isAnswered) return flow.value;
  throw refusalOf(flow, name());
}

export const nameOf = (tensor: Tensor): string => tensor.name ?? `the tensor of shape ${showShape(tensor.shape)}`;
