import { useState } from 'preact/hooks';
import { FormulaField } from '../../formula/FormulaField';
import { formulaIn } from '../../formula/reading';
import { onGrid, viewOf, X_RANGE } from '../../formula/view';
import { Figure } from '../../ui/Figure';
import { formatNumber } from '../../ui/format';
import { Plot } from '../../ui/Plot';
import { Slider } from '../../ui/Slider';
import { equation, m, showLesson } from '../kit/Lesson';
import { Question } from '../kit/Question';
import { Readings } from '../kit/Readings';
import { useJob } from '../kit/useJob';

function Nudging() {
  const [formula, setFormula] = useState('sin(x ^ 2)');
  const [x, setX] = useState(0.2);
  const [h, setH] = useState(1);
  const job = useJob('nudge', { formula, x, h });
  const controls = (
    <>
      <FormulaField
        label="f(x) ="
        value={formula}
        onChange={setFormula}
        read={formulaIn(['x'])}
        problems={job.problems}
      />
      <div class="fields">
        <Slider label="Point x" value={x} onChange={setX} {...X_RANGE} />
        <Slider label="Step h" value={h} onChange={setH} min={1e-9} max={1} log />
      </div>
    </>
  );
  return (
    <Figure label="Nudging a function" job={job} controls={controls} controlsShowProblems>
      {({ x, h, value, slope, estimate, curve, errors }) => {
        const line = (rise: number) => curve.x.map((at) => value + rise * (at - x));
        return (
          <>
            <Readings
              of={{
                'f(x)': formatNumber(value, 6),
                Derivative: formatNumber(slope, 6),
                'Estimate, float32': formatNumber(estimate, 6),
                Error: formatNumber(Math.abs(estimate - slope), 2),
              }}
            />
            {!Number.isFinite(value) && (
              <p class="note">f has no finite value at x = {formatNumber(x)}, so it has no derivative there.</p>
            )}
            <div class="pair">
              <Plot
                label="The function, its tangent, and the line that the estimate gives"
                x={curve.x}
                xAxis={{ label: 'x' }}
                yAxis={viewOf(curve.values)}
                marker={x}
                onPick={(picked) => setX(onGrid(picked))}
                series={[
                  { label: 'f', values: curve.values, color: 'text' },
                  { label: 'Tangent', values: line(slope), color: 'accent' },
                  { label: 'Estimate', values: line(estimate), color: 'warm', dashed: true },
                ]}
              />
              <Plot
                label="The error of the estimate at each step: it falls as the step shrinks, and then rises again"
                x={errors.steps}
                xAxis={{ label: 'Step h', log: true }}
                yAxis={{ label: 'Error', log: true }}
                marker={h}
                onPick={(picked) => setH(Math.max(1e-9, Number(picked.toPrecision(2))))}
                series={[
                  { label: 'float32', values: errors.float32, color: 'warm' },
                  { label: 'float64', values: errors.float64, color: 'muted', width: 1 },
                ]}
              />
            </div>
          </>
        );
      }}
    </Figure>
  );
}

showLesson(
  'sensitivity',
  <>
    <p>
      Nudge the input of a function, and its output moves. The derivative is the exchange rate: if {m`f'(x) = 3`}, a
      small nudge comes out three times as large. To train a network is to ask, for each of its weights, how sensitive
      the network's error is to that weight.
    </p>
    <p>The obvious way to find out is to try it. Take a step {m`h`}, and divide the change by the step:</p>
    {equation`f'(x) \approx \frac{f(x + h) - f(x)}{h}`}
    <p>
      This is a <strong>finite difference</strong>. Drag the step slowly to the left, and watch the dashed line settle
      on the tangent. Then keep going.
    </p>
    <Nudging />
    <h2>Wrong at both ends</h2>
    <p>
      With a large step, the curve bends between the two points, and you measure an average slope. This is{' '}
      <strong>truncation error</strong>, and it shrinks in proportion to {m`h`}.
    </p>
    <p>
      With a small step, {m`f(x + h)`} and {m`f(x)`} agree in nearly all their digits, and a float32 keeps only about
      seven. Subtracting leaves little but noise, which you then divide by a tiny number. This is{' '}
      <strong>rounding error</strong>, and it grows like {m`1/h`}. In the end {m`x + h`} rounds to {m`x`}, and the
      estimate is zero.
    </p>
    <p>
      Together they make the V in the second plot. At its very bottom, about half of the digits are right. More
      precision moves the V, but it is still a V. And a function of a million weights would need a million nudges.
    </p>
    <p>
      The tangent was found in another way, with no step at all. <strong>Automatic differentiation</strong> applies the
      rules of calculus to each operation as the program runs, and is about as accurate as the function itself.
    </p>
    <h2>Exercise</h2>
    <Question
      check="checkStep"
      start=""
      solution="3e-4"
      read={formulaIn([])}
      hint="Type this function into the figure, move x to 1, and look for the bottom of the V. You can write a step as 0.01, 1e-2 or 10^-2."
      field={(props) => <FormulaField label="h =" {...props} />}
    >
      <p>
        Find a step for which the finite difference of {m`e^{3x}`} at {m`x = 1`}, in float32, is within 0.1% of the
        derivative.
      </p>
    </Question>
  </>,
);
