import { useEffect, useState } from 'preact/hooks';
import { Figure } from '../../ui/Figure';
import { formatNumber } from '../../ui/format';
import { Notice } from '../../ui/Notice';
import { Plot } from '../../ui/Plot';
import { Slider } from '../../ui/Slider';
import { Readings } from '../kit/Readings';
import { useJob } from '../kit/useJob';
import { Field } from './Field';
import { type Ending, FIELD, MOST_STEPS, type Point, type Throw, TOP_SPEED } from './setting';

const MS_A_STEP = 180;

const ADVICE: Record<Exclude<Ending, 'hit'>, string> = {
  'out of reach': `The hoop is out of reach: no throw of up to ${TOP_SPEED} m/s is there after two seconds. Move it into the shaded region.`,
  'too high': 'The rate is too high: each correction overshoots, and the next must undo it.',
  'too low': 'The rate is too low: each throw is better than the last, but only by a little.',
};

function Outcome({ throws, ending }: { throws: Throw[]; ending: Ending }) {
  const steps = throws.length - 1;
  if (ending === 'hit') return <Notice tone="good">A hit, at step {steps}.</Notice>;
  return (
    <Notice tone="warning">
      After {steps} steps it misses by {formatNumber(throws[steps].miss, 3)} m. {ADVICE[ending]}
    </Notice>
  );
}

export function Aiming() {
  const [target, setTarget] = useState<Point>([32, 8]);
  const [rate, setRate] = useState(0.1);
  /** Past the last throw, it shows the last. */
  const [step, setStep] = useState(MOST_STEPS);
  const [isPlaying, setIsPlaying] = useState(false);
  const job = useJob('aim', { target, rate });
  const last = (job.result?.throws.length ?? 1) - 1;
  const shown = Math.min(step, last);

  useEffect(() => {
    if (!isPlaying) return;
    if (step >= last) return setIsPlaying(false);
    const timer = setTimeout(setStep, MS_A_STEP, step + 1);
    return () => clearTimeout(timer);
  }, [isPlaying, step, last]);
  useEffect(() => setStep(MOST_STEPS), [target, rate]);

  function togglePlay(): void {
    if (shown === last) setStep(0);
    setIsPlaying(!isPlaying);
  }

  const metres = (value: number) => `${formatNumber(value, 3)} m`;
  const place = { min: 0, step: 0.5, format: metres };
  const controls = (
    <div class="fields">
      <Slider
        label="Hoop's distance"
        value={target[0]}
        onChange={(x) => setTarget([x, target[1]])}
        max={FIELD.width}
        {...place}
      />
      <Slider
        label="Hoop's height"
        value={target[1]}
        onChange={(y) => setTarget([target[0], y])}
        max={FIELD.height}
        {...place}
      />
      <Slider label="Learning rate" value={rate} onChange={setRate} min={0.001} max={10} log />
    </div>
  );
  return (
    <Figure label="Aiming a throw" job={job} controls={controls}>
      {({ throws, edge, ending }) => {
        const { launch, miss } = throws[shown];
        return (
          <>
            <div class="pair">
              <div class="stack">
                <Field throws={throws.slice(0, shown + 1)} edge={edge} target={target} onTarget={setTarget} />
                <div class="throwing">
                  <button type="button" class="button primary small" onClick={togglePlay}>
                    {isPlaying ? 'Pause' : 'Play'}
                  </button>
                  <Slider label="Step" value={shown} onChange={setStep} min={0} max={last} step={1} />
                </div>
              </div>
              <div class="stack">
                <Plot
                  label="The miss of each throw, by step"
                  height={230}
                  x={throws.map((_, i) => i)}
                  xAxis={{ label: 'Step', whole: true }}
                  yAxis={{ label: 'Miss, m', log: true }}
                  marker={shown}
                  onPick={(picked) => setStep(Math.max(0, Math.round(picked)))}
                  series={[{ label: 'Miss', values: throws.map(({ miss }) => miss), points: true }]}
                />
                <Readings
                  of={{
                    Speed: `${formatNumber(Math.hypot(...launch), 3)} m/s`,
                    Angle: `${formatNumber((Math.atan2(launch[1], launch[0]) * 180) / Math.PI, 3)}°`,
                    Miss: metres(miss),
                  }}
                />
              </div>
            </div>
            <Outcome throws={throws} ending={ending} />
          </>
        );
      }}
    </Figure>
  );
}
