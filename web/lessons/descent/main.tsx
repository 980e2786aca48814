import { useEffect, useState } from 'preact/hooks';
import { FormulaField } from '../../formula/FormulaField';
import { formulaIn } from '../../formula/reading';
import { Figure } from '../../ui/Figure';
import { formatNumber } from '../../ui/format';
import { Plot } from '../../ui/Plot';
import { Slider } from '../../ui/Slider';
import { m, showLesson } from '../kit/Lesson';
import { Question } from '../kit/Question';
import { useJob } from '../kit/useJob';
import { type Point, RACERS, type Racer, REACH, type Run, STEPS } from './course';
import { LOOKS, RaceMap } from './RaceMap';

const SURFACES = [
  'x^2 / 20 + 5 * y^2',
  '(1 - x)^2 + 5 * (y - x^2)^2',
  'x^2 + (y^2 - 4)^2 / 8',
  'sin(2*x) + cos(2*y) + (x^2 + y^2) / 4',
];
const ENDINGS = {
  diverged: 'diverged',
  'not finite': 'met a NaN or an infinity',
  'no curvature': 'stuck: the Hessian has no inverse',
};
const MS_A_STEP = 60;
const EVERY_STEP = Array.from({ length: STEPS + 1 }, (_, step) => step);

function Standings({ runs, step }: { runs: Run[]; step: number }) {
  return (
    <table class="table standings">
      <thead>
        <tr>
          <th scope="col">At step {step}</th>
          <th scope="col">x</th>
          <th scope="col">y</th>
          <th scope="col">Loss</th>
        </tr>
      </thead>
      <tbody>
        {runs.map(({ path, losses, stopped }, i) => (
          <tr key={RACERS[i]}>
            <th scope="row">{RACERS[i]}</th>
            {step < path.length ? (
              [...path[step], losses[step]].map((value, column) => <td key={column}>{formatNumber(value, 3)}</td>)
            ) : (
              <td colSpan={3}>{stopped && ENDINGS[stopped]}</td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Losses({ runs, step, onPick }: { runs: Run[]; step: number; onPick(step: number): void }) {
  const all = runs.flatMap(({ losses }) => losses);
  const [first, least] = [all[0], Math.min(...all)];
  // A racer that diverges, or that lands exactly, would squeeze the others into a line.
  const yAxis =
    least >= 0 && first > 1e-8
      ? { log: true, min: Math.max(least / 2, 1e-8), max: 10 * first }
      : { max: first + (first - least || 1) / 2 };
  return (
    <Plot
      label="The loss of each optimizer, by step"
      height={270}
      x={EVERY_STEP}
      xAxis={{ label: 'Step', whole: true }}
      yAxis={{ label: 'Loss', ...yAxis }}
      marker={step}
      onPick={(picked) => onPick(Math.round(picked))}
      series={runs.map(({ losses }, i) => ({
        label: RACERS[i],
        values: EVERY_STEP.map((at) => (yAxis.log ? Math.max(losses[at], 1e-30) : losses[at])),
        ...LOOKS[i],
      }))}
    />
  );
}

function Race() {
  const [formula, setFormula] = useState(SURFACES[0]);
  const [start, setStart] = useState<Point>([-2.6, 1.5]);
  const [rates, setRates] = useState<Record<Racer, number>>({ SGD: 0.16, Momentum: 0.04, Adam: 0.2, Newton: 1 });
  const [step, setStep] = useState(STEPS);
  const [isPlaying, setIsPlaying] = useState(false);
  const map = useJob('survey', formula);
  const job = useJob('race', { formula, start, rates });

  useEffect(() => {
    if (!isPlaying) return;
    if (step === STEPS) return setIsPlaying(false);
    const timer = setTimeout(setStep, MS_A_STEP, step + 1);
    return () => clearTimeout(timer);
  }, [isPlaying, step]);

  function togglePlay(): void {
    if (step === STEPS) setStep(0);
    setIsPlaying(!isPlaying);
  }

  const problems = job.problems.length ? job.problems : map.problems;
  const controls = (
    <FormulaField
      label="f(x, y) ="
      value={formula}
      onChange={setFormula}
      read={formulaIn(['x', 'y'])}
      problems={problems}
      examples={SURFACES}
    />
  );
  return (
    <Figure
      label="The race"
      job={{ ...job, problems, isBusy: job.isBusy || map.isBusy }}
      controls={controls}
      controlsShowProblems
    >
      {(runs) => (
        <>
          <div class="pair">
            <div class="stack">
              <RaceMap heights={map.result} runs={runs} step={step} start={start} onStart={setStart} />{' '}
              <div class="replay">
                <button type="button" class="button primary small" onClick={togglePlay}>
                  {isPlaying ? 'Pause' : 'Play'}
                </button>
                <Slider label="Step" value={step} onChange={setStep} min={0} max={STEPS} step={1} />
              </div>
            </div>
            <div class="stack">
              <Losses runs={runs} step={step} onPick={setStep} />
              <Standings runs={runs} step={step} />
            </div>
          </div>
          <div class="fields rates">
            {RACERS.map((racer) => (
              <Slider
                key={racer}
                label={`${racer} rate`}
                value={rates[racer]}
                onChange={(rate) => setRates({ ...rates, [racer]: rate })}
                min={0.001}
                max={1}
                step={0.05}
                log
              />
            ))}
            <Slider
              label="Start x"
              value={start[0]}
              onChange={(x) => setStart([x, start[1]])}
              min={-REACH}
              max={REACH}
              step={0.1}
            />
            <Slider
              label="Start y"
              value={start[1]}
              onChange={(y) => setStart([start[0], y])}
              min={-REACH}
              max={REACH}
              step={0.1}
            />
          </div>
        </>
      )}
    </Figure>
  );
}

showLesson(
  'descent',
  <>
    <p>
      The gradient {m`g`} points uphill, so to lower a loss, step the other way. How far? The gradient does not say: it
      describes only the ground under your feet. Each optimizer is a different guess, scaled by a{' '}
      <strong>learning rate</strong> {m`\eta`}.
    </p>
    <ul>
      <li>
        <strong>SGD</strong>, or stochastic gradient descent, steps by {m`-\eta g`}. In a narrow valley it bounces
        between the walls and creeps along the floor.
      </li>
      <li>
        <strong>Momentum</strong> keeps a velocity, {m`v \leftarrow 0.9\,v + g`}, and steps by {m`-\eta v`}. Bounces
        cancel, and a steady slope builds up speed.
      </li>
      <li>
        <strong>Adam</strong> also divides each coordinate by the recent size of its gradient, so that steep and shallow
        directions get steps of about the same length.
      </li>
      <li>
        <strong>Newton</strong> differentiates the gradient again, to get the curvature: the Hessian {m`H`}. Its step,{' '}
        {m`-\eta H^{-1} g`}, heads for the flat spot of the bowl that fits best.
      </li>
    </ul>
    <p>
      The map shows a surface from above, bluer where it is lower. Click or tap it to move the start, or type a surface
      of your own.
    </p>
    <Race />
    <h2>Things to try</h2>
    <ul>
      <li>On the first surface, raise SGD's rate a little at a time. Past 0.2, each bounce is larger than the last.</li>
      <li>
        On the curved valley, SGD and momentum fly off at once. Lower their rates until they survive, and see how far
        each gets.
      </li>
      <li>
        On the third, start near {m`y = 0`}. Newton goes straight to the saddle between the two hollows, and stays. It
        looks for a flat spot, and does not care whether that is a minimum.
      </li>
    </ul>
    <p>
      Newton solves an exact bowl in one step. But a network with a million weights has a Hessian with a million million
      entries, which is why networks are trained by the other three.
    </p>
    <h2>Exercise</h2>
    <Question
      check="checkRate"
      start=""
      solution="0.08"
      read={formulaIn([])}
      hint={
        <>
          Each step multiplies {m`x`} by {m`1 - 2\eta`}, and {m`y`} by {m`1 - 20\eta`}. Both factors must be well inside{' '}
          {m`\pm 1`}.
        </>
      }
      field={(props) => <FormulaField label="rate =" {...props} />}
    >
      <p>
        SGD starts at {m`(-2, 1)`} on {m`x^2 + 10y^2`}. Find a learning rate that has the loss below 0.001 after 30
        steps.
      </p>
    </Question>
  </>,
);
