import { statementsIn } from '../editor/text';
import { formatShape } from '../ui/format';
import { Notice } from '../ui/Notice';
import type { Recording } from './record';
import { fromText } from './values';

/** What to do about a program that is differentiated by nothing. */
export function NoInputs({ recording: { inputs, question } }: { recording: Recording }) {
  if (inputs.some(({ type }) => type === 'float'))
    return <Notice>Tick a float input to have something to differentiate by.</Notice>;
  const [constant] = statementsIn(question.program).flatMap(({ name, isInput, rest }) => {
    const shape = Number.isFinite(Number(rest)) ? [] : fromText(rest)?.shape;
    return shape && !isInput ? { name, shape } : [];
  });
  return (
    <Notice>
      There is nothing to differentiate by{constant && `, since ${constant.name} is a constant`}. Declare an input
      {constant && ' in its place'}, as in{' '}
      <code>
        input {constant?.name ?? 'x'}: {formatShape(constant?.shape ?? [])}
      </code>
      , and give it its value under Inputs.
    </Notice>
  );
}
