import { useState } from 'preact/hooks';
import { fragmentOf } from '../../explorer/state';
import { CurvePlot } from '../../formula/CurvePlot';
import { FormulaField } from '../../formula/FormulaField';
import { formulaIn } from '../../formula/reading';
import { X_RANGE } from '../../formula/view';
import { Figure } from '../../ui/Figure';
import { formatNumber } from '../../ui/format';
import { Notice } from '../../ui/Notice';
import { Slider } from '../../ui/Slider';
import { WithCode } from '../../ui/WithCode';
import { m, showLesson } from '../kit/Lesson';
import { Question } from '../kit/Question';
import { Readings } from '../kit/Readings';
import { useJob } from '../kit/useJob';

function Probe({ label, examples }: { label: string; examples: string[] }) {
  const [formula, setFormula] = useState(examples[0]);
  const [x, setX] = useState(-1.2);
  const job = useJob('probeGradient', { formula, x });
  const controls = (
    <FormulaField
      label="f(x) ="
      value={formula}
      onChange={setFormula}
      read={formulaIn(['x'])}
      problems={job.problems}
      examples={examples}
    />
  );
  return (
    <Figure label={label} job={job} controls={controls} controlsShowProblems>
      {({ value, slope, refusal, culprit, curve, program }) => (
        <div class="pair">
          <CurvePlot
            curve={refusal ? { ...curve, slopes: curve.x.map(() => NaN) } : curve}
            marker={x}
            onPick={setX}
            height={220}
          />
          <div class="stack">
            <Slider label="Point x" value={x} onChange={setX} {...X_RANGE} />
            <Readings
              of={{
                Value: formatNumber(value),
                Gradient: refusal ? 'refused' : Number.isFinite(value) ? formatNumber(slope) : 'none',
              }}
            />
            {refusal && (
              <Notice tone="warning">
                <strong>NoGradient.</strong> Every path from x crosses <code>{refusal.op}</code>: {refusal.why}.{' '}
                <WithCode>{refusal.advice}</WithCode>
              </Notice>
            )}
            {culprit && (
              <Notice tone="warning">
                <strong>NonFinite.</strong> The trouble starts at <code>{culprit}</code>.
                {!Number.isFinite(value) && ' With no finite value here, f has no gradient.'}
              </Notice>
            )}
            <a href={`../../explorer/${fragmentOf({ program, values: { x: { shape: [], data: [x] } } })}`}>
              See its tape in the explorer
            </a>
          </div>
        </div>
      )}
    </Figure>
  );
}

showLesson(
  'no-gradient',
  <>
    <p>
      A gradient says which way to move. Some functions have nothing to say, and some say nonsense. It pays to know them
      by sight, because they rarely announce themselves: the loss just stops falling, or turns into NaN.
    </p>
    <h2>Staircases</h2>
    <p>
      Rounding, comparing and <code>argmax</code> are flat, except where they jump. Their slope is zero wherever it
      exists, so nothing before them can learn. If <em>every</em> path from the input crosses such an op, Wengert
      refuses and names it. One live path is enough for an answer. A mere corner, as in <code>abs</code>, does no harm:
      the engine picks a slope for that one point.
    </p>
    <Probe label="Staircases" examples={['round(x)', 'x > 0', 'x - floor(x)', 'abs(x)']} />
    <h2>The straight-through trick</h2>
    <p>
      Sometimes you must round, and learn all the same. Then tell a useful lie: round on the way forward, and on the way
      back pretend that you did not. <code>detach(u)</code> has the value of <code>u</code> and passes no gradient. So
      the first formula here is worth <code>round(x)</code>, while the backward pass sees only the <code>x</code> in
      front. The second has the value of {m`x^2`} and half its slope, since only one factor passes a gradient.
    </p>
    <Probe label="Straight through" examples={['x + detach(round(x) - x)', 'x * detach(x)']} />
    <h2>NaN from the branch not taken</h2>
    <p>
      <code>where(c, a, b)</code> computes both branches and then picks one. Going back, it sends a gradient of zero
      into the other. But the slope of {m`\sqrt{x}`} at a negative number is NaN, and zero times NaN is still NaN. The
      value looks fine, and the gradient is ruined. The cure is to keep the bad input away from the op, as the second
      formula does.
    </p>
    <Probe label="A hidden NaN" examples={['where(x > 0, sqrt(x), 0)', 'where(x > 0, sqrt(where(x > 0, x, 1)), 0)']} />
    <h2>Exercise</h2>
    <Question
      check="checkSurrogate"
      start="sign(x)"
      solution="tanh(x) + detach(sign(x) - tanh(x))"
      hint="Put the function whose gradient you want in front. Then add, detached, whatever corrects its value."
      read={formulaIn(['x'])}
      field={(props) => <FormulaField label="f(x) =" {...props} />}
    >
      <p>
        Write a function that has the value of <code>sign(x)</code> and the gradient of <code>tanh(x)</code>.
      </p>
    </Question>
    <Question
      check="checkSafeBranch"
      start="where(x > 0, x * log(x), 0)"
      solution="x * log(where(x > 0, x, 1))"
      hint="Where x is not positive, give the logarithm some harmless number instead."
      read={formulaIn(['x'])}
      field={(props) => <FormulaField label="f(x) =" {...props} />}
    >
      <p>
        This term of an entropy has the right values, but not always a gradient. Mend it without changing its values.
      </p>
    </Question>
  </>,
);
