import { useState } from 'preact/hooks';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { Select } from '../../web/ui/Select';
import { Slider } from '../../web/ui/Slider';
import type { Playground } from './demo';
import type { NeuronPlace } from './Layers';
import { Picture } from './Picture';
import { DEFAULTS, type DrawnPoint, FRESH_DATA, isShape, LIMITS, type Source } from './settings';

const SHIPPED: { value: Source; label: string }[] = [
  { value: 'spirals', label: 'Two spirals' },
  { value: 'rings', label: 'A ring round a disc' },
  { value: 'moons', label: 'Two moons' },
  { value: 'checks', label: 'Four squares' },
  { value: 'blank', label: 'Draw your own' },
  { value: 'penguins', label: 'Palmer penguins' },
];

interface Props {
  training: Training<Playground>;
}

function AxisFields({ training }: Props) {
  const { inputNames, axes: shown } = useTraining(training, 'view') ?? {};
  if (!inputNames || !shown || inputNames.length <= 2) return null;
  const axes = shown.map(({ name }) => inputNames.indexOf(name));
  // To put an axis on the other's input is to swap them.
  const move = (which: number) => (input: number) => {
    const [across, up] = axes.map((old, i) => (i === which ? input : old === input ? axes[which] : old));
    training.configure({ axes: [across, up] }, { carryOn: true });
  };
  const options = inputNames.map((label, value) => ({ value, label }));
  return (
    <>
      <div class="fields">
        <Select label="Across" value={axes[0]} options={options} onChange={move(0)} />
        <Select label="Up" value={axes[1]} options={options} onChange={move(1)} />
      </div>
      <p class="note">
        The network has {inputNames.length} inputs. For the background, the others take their likeliest values at each
        place, so a point can be answered rightly and still lie on another colour.
      </p>
    </>
  );
}

/** The choice of data, the picture and the brushes. */
export function Stage({ training, neuron }: Props & { neuron: NeuronPlace | null }) {
  const view = useTraining(training, 'view');
  const own = useTraining(training, 'own');
  const { source, noise, points } = useTraining(training, 'settings');
  const [brush, setBrush] = useState<number | null>(null);
  const canDraw = isShape(source) && brush !== null && points.length < LIMITS.points;

  /** The network goes on from where it is, and a run that is training does not end under the brush. */
  function redraw(points: DrawnPoint[]): void {
    const { progress, settings } = training.state;
    const steps = Math.max(
      settings.steps,
      progress?.phase === 'running' ? Math.ceil(progress.step / 1000) * 1000 + DEFAULTS.steps : 0,
    );
    training.configure({ points: points.slice(0, LIMITS.points), steps }, { carryOn: true });
  }

  function choose(source: Source): void {
    setBrush(source === 'blank' ? 0 : null);
    training.configure({ source, ...FRESH_DATA });
  }

  return (
    <>
      <div class="fields">
        <Select
          label="Data"
          value={source}
          options={own ? [...SHIPPED, { value: 'own', label: own.name }] : SHIPPED}
          onChange={choose}
        />
        {isShape(source) && source !== 'blank' && (
          <Slider
            label="Noise"
            min={0}
            max={LIMITS.noise}
            step={0.01}
            value={noise}
            onChange={(noise) => training.configure({ noise })}
          />
        )}
      </div>
      {view && (
        <Picture
          view={view}
          neuron={neuron ? view.neurons[neuron.layer]?.[neuron.index] : undefined}
          onDraw={canDraw ? (place) => redraw([...training.state.settings.points, [...place, brush]]) : undefined}
        />
      )}
      {isShape(source) ? (
        <div class="row">
          {['Draw blue', 'Draw orange'].map((text, label) => (
            <button
              key={text}
              type="button"
              class="button small"
              aria-pressed={brush === label}
              onClick={() => setBrush(brush === label ? null : label)}
            >
              {text}
            </button>
          ))}
          <button type="button" class="button small" disabled={points.length === 0} onClick={() => redraw([])}>
            Erase mine
          </button>
          <span class="note" id="drawn">
            {points.length > 0 &&
              `${points.length} drawn${points.length < LIMITS.points ? '' : ', which is the limit'}`}
          </span>
        </div>
      ) : (
        <AxisFields training={training} />
      )}
    </>
  );
}
