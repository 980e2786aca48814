import { useState } from 'preact/hooks';
import { ProgramEditor } from '../../editor/ProgramEditor';
import { FormulaField } from '../../formula/FormulaField';
import { formulaIn, readProgram } from '../../formula/reading';
import { viewOf } from '../../formula/view';
import { Figure } from '../../ui/Figure';
import { formatNumber } from '../../ui/format';
import { Listing } from '../../ui/Listing';
import { Notice } from '../../ui/Notice';
import { Plot } from '../../ui/Plot';
import { RULE } from '../kit/inputs';
import { m, showLesson } from '../kit/Lesson';
import { Question } from '../kit/Question';
import { useJob } from '../kit/useJob';

function Workbench() {
  const [forward, setForward] = useState('x * sin(x)');
  const [backward, setBackward] = useState('g * sin(x)');
  const job = useJob('tryRule', { forward, backward });
  const controls = (
    <div class="pair">
      <FormulaField label="y =" value={forward} onChange={setForward} read={formulaIn(['x'])} />
      <FormulaField label="dx =" value={backward} onChange={setBackward} read={formulaIn(['x', 'y', 'g'])} />
    </div>
  );
  return (
    <Figure label="An op and its rule" job={job} controls={controls}>
      {({ x, claimed, measured, ok, maxError }) => (
        <>
          <Plot
            label="The slope by your rule, and by finite differences"
            x={x}
            xAxis={{ label: 'x' }}
            yAxis={{ label: 'Slope', ...viewOf([...claimed, ...measured]) }}
            series={[
              { label: 'Your rule, with g = 1', values: claimed },
              { label: 'Finite differences', values: measured, dashed: true },
            ]}
          />
          <Notice tone={ok ? 'good' : 'warning'}>
            <strong>gradcheck {ok ? 'passes' : 'fails'}.</strong> Its largest error is {formatNumber(maxError, 2)}.
          </Notice>
        </>
      )}
    </Figure>
  );
}

const IN_JAVASCRIPT = `const square = wg.customOp({
  name: 'square',
  forward: (x) => x.mul(x),
  backward: (g, [x], y) => [g.mul(x).mul(2)],
});
wg.gradcheck(square, [wg.randn([4])]).ok;`;

const ruleText = (forward: string, dx: string) => `input x: [4]
input y: [4]  # ${forward}
input g: [4]  # y's gradient
dx = ${dx}`;

showLesson(
  'your-own-rule',
  <>
    <p>
      An engine knows no calculus. It has a table of operations, each with a <strong>backward rule</strong> that
      somebody wrote. You can add to the table: to wrap code that the engine cannot see into, or because you know a
      shorter or steadier formula than the one it would piece together.
    </p>
    <p>
      A rule is given the input <code>x</code>, the output <code>y</code>, and the gradient <code>g</code> that arrives
      at the output. It returns <code>dx</code>, the gradient of the input. For a function of one number, that is{' '}
      <code>g</code> times the slope.
    </p>
    <p>The rule below is wrong: its author forgot half of the product rule. Mend it, and the two curves will meet.</p>
    <Workbench />
    <h2>Trust, but check</h2>
    <p>
      A wrong rule raises no error. The network just learns badly, and you lose a week. So test every rule against
      finite differences. They are too slow and too rough for training, but in float64, on a few numbers, they make a
      fine referee. That is all that <code>gradcheck</code> does.
    </p>
    <p>
      The classic slip is to leave out <code>g</code>. Try it: the curves still agree, because they are drawn with{' '}
      {m`g = 1`}, but the check fails. Such a rule works only when its op is the last on the tape.
    </p>
    <Listing caption="The same in JavaScript, for a square" source={IN_JAVASCRIPT} />
    <h2>Exercise</h2>
    <Question
      check="checkSoftplus"
      start={ruleText('log(1 + exp(x))', 'g')}
      solution={ruleText('log(1 + exp(x))', 'g * exp(x) / (1 + exp(x))')}
      read={(typed) => readProgram(typed, RULE)}
      hint={
        <>
          The slope of {m`\log u`} is {m`1/u`}, times the slope of {m`u`}.
        </>
      }
      field={(props) => <ProgramEditor label="Your rule for softplus" {...props} />}
    >
      <p>Write the rule for softplus, {m`y = \log(1 + e^x)`}, which acts on each element by itself.</p>
    </Question>
    <Question
      check="checkShares"
      start={ruleText('x / sum(x)', 'g')}
      solution={ruleText('x / sum(x)', '(g - sum(g * y)) / sum(x)')}
      read={(typed) => readProgram(typed, RULE)}
      hint={
        <>
          Give the sum a line of its own, <code>s = sum(x)</code>. The division hands {m`g_i / s`} to {m`x_i`}, and{' '}
          {m`-\sum_j g_j x_j / s^2`} to {m`s`}. The sum then passes its gradient to every element.
        </>
      }
      field={(props) => <ProgramEditor label="Your rule for shares" {...props} />}
    >
      <p>
        Harder: {m`y_i = x_i / \sum_j x_j`} turns a vector into shares of its total. Now each input moves every output.
        You may use more lines.
      </p>
    </Question>
  </>,
);
