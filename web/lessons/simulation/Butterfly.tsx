import { useState } from 'preact/hooks';
import { Figure } from '../../ui/Figure';
import { formatCount, formatNumber } from '../../ui/format';
import { Notice } from '../../ui/Notice';
import { Plot } from '../../ui/Plot';
import { Slider } from '../../ui/Slider';
import { Readings } from '../kit/Readings';
import { useJob } from '../kit/useJob';
import { CALM, START } from './setting';

const HORIZONS = [1, 2, 3, 4, 6, 8, 10, 12, 15, 20, 30, 40, 60, 80, 120, 200, 500, 1000, 2000];

function trendOf(exponent: number): string {
  if (Math.abs(exponent) < 0.01)
    return 'This is on an edge: the exponent is nearly 0, so the gradient changes only slowly.';
  const steps = `${formatNumber(Math.LN10 / Math.abs(exponent), 2)} steps`;
  return exponent > 0
    ? `This is chaos: in the long run the gradient grows tenfold every ${steps}.`
    : `This is calm: in the long run the gradient fades tenfold every ${steps}.`;
}

/** Why the gradient's line stops short, if it does. */
function endOf(gradients: number[]): string {
  const step = gradients.findIndex((size) => size === 0 || !Number.isFinite(size));
  if (step < 0) return '';
  return gradients[step] === 0
    ? `At step ${formatCount(step)} it underflows: below 2.2e-308 a float64 loses its digits, so it is shown as 0.`
    : `At step ${formatCount(step)} it overflows: a float64 holds nothing above 1.8e308.`;
}

export function Butterfly() {
  const [r, setR] = useState(3.9);
  const [horizon, setHorizon] = useState(HORIZONS.indexOf(8));
  const job = useJob('lookAhead', { r, steps: HORIZONS[horizon] });
  const controls = (
    <div class="fields">
      <Slider
        label="Horizon n"
        value={horizon}
        onChange={setHorizon}
        min={0}
        max={HORIZONS.length - 1}
        step={1}
        format={(i) => formatCount(HORIZONS[i])}
      />
      <Slider label="Growth r" value={r} onChange={setR} min={2.5} max={4} step={0.01} />
    </div>
  );
  return (
    <Figure label="The gradient of a chaotic system" job={job} controls={controls}>
      {({ r, steps, gradients, calmGradients, estimates, exponent, starts, ends }) => (
        <>
          <Readings
            of={{
              'Size of the gradient': Number.isFinite(gradients[steps]) ? formatNumber(gradients[steps]) : 'overflow',
              'Finite difference': formatNumber(estimates[steps]),
              'Lyapunov exponent': formatNumber(exponent, 2),
            }}
          />
          <div class="pair">
            <Plot
              label="The size of the gradient at each step, beside its finite difference and the gradient of a calm system"
              x={gradients.map((_, step) => step)}
              xAxis={{ label: 'Step', whole: true }}
              yAxis={{ label: 'Size of the gradient', log: true }}
              series={[
                { label: `r = ${r}`, values: gradients, color: 'warm', width: 4 },
                { label: 'Finite difference', values: estimates, color: 'text', width: 1 },
                {
                  label: 'Slope λ',
                  values: gradients.map((_, n) => Math.exp(exponent * n)),
                  color: 'muted',
                  dashed: true,
                },
                { label: `Calm, r = ${CALM}`, values: calmGradients, color: 'accent' },
              ]}
            />
            <Plot
              label="The population at the horizon, for each start"
              x={starts}
              xAxis={{ label: 'Start x₀' }}
              yAxis={{ label: 'At the horizon', min: 0, max: 1 }}
              marker={START}
              series={[{ label: `Population at step ${formatCount(steps)}`, values: ends, color: 'warm', width: 1.5 }]}
            />
          </div>
          <Notice>
            {trendOf(exponent)} {endOf(gradients)}
          </Notice>
        </>
      )}
    </Figure>
  );
}
