import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { formatNumber } from '../../web/ui/format';
import { Slider } from '../../web/ui/Slider';
import type { Physics } from './demo';
import { CONSTANTS, type Constants, dampingRatio } from './spring';

function regimeOf(ratio: number): string {
  if (ratio === 0) return 'Undamped';
  if (Math.abs(ratio - 1) < 0.005) return 'Critically damped';
  return ratio < 1 ? 'Under-damped' : 'Over-damped';
}

/** The equation, with the constants that it has now. */
export function Equation({ training }: { training: Training<Physics> }) {
  const settings = useTraining(training, 'settings');
  const [m, c, k] = [settings.m, settings.c, settings.k].map((constant) => formatNumber(constant));
  return (
    <p class="equation">
      <span>
        {m} <i>x</i>″ + {c} <i>x</i>′ + {k} <i>x</i> = 0
      </span>
      <span id="regime">{regimeOf(dampingRatio(settings))}</span>
    </p>
  );
}

export function Sliders({ training }: { training: Training<Physics> }) {
  const settings = useTraining(training, 'settings');

  /** Someone who has seen one spring solved wants the next one solved too. */
  function change(key: keyof Constants, value: number): Promise<void> {
    const wasFinished = training.state.progress?.phase === 'finished';
    return training.change({ settings: { [key]: value }, ...(wasFinished && { trains: true }) });
  }

  return (
    <div class="constants">
      {(Object.keys(CONSTANTS) as (keyof Constants)[]).map((key) => {
        const { name, ...range } = CONSTANTS[key];
        const onChange = (value: number) => training.attempt(() => change(key, value));
        return <Slider key={key} label={name} {...range} value={settings[key]} onChange={onChange} />;
      })}
    </div>
  );
}
