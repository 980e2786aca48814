import { counted } from '../../web/files/problem';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { Select } from '../../web/ui/Select';
import { SignedImage } from '../../web/ui/SignedImage';
import type { Playground } from './demo';
import { ACTIVATIONS, LIMITS, OPTIMIZERS, SPEEDS } from './settings';

const NEW_LAYER = 8;

export interface NeuronPlace {
  layer: number;
  index: number;
}

interface Props {
  training: Training<Playground>;
  /** The neuron whose map is in the big picture. */
  shown: NeuronPlace | null;
  onShow(neuron: NeuronPlace | null): void;
}

/** The hidden layers, with a map of each neuron over the plane, and the controls that shape them. */
export function Layers({ training, shown, onShow }: Props) {
  const { layers, activation, optimizer, speed } = useTraining(training, 'settings');
  const neurons = useTraining(training, 'view')?.neurons ?? [];
  const reshape = (layers: number[]) => training.configure({ layers });

  function tile(layer: number, index: number) {
    const map = neurons[layer]?.[index];
    const isShown = shown?.layer === layer && shown.index === index;
    return (
      <button
        key={index}
        type="button"
        aria-label={`Neuron ${index + 1} of layer ${layer + 1}`}
        aria-pressed={isShown}
        onClick={() => onShow(isShown ? null : { layer, index })}
      >
        {map && <SignedImage values={map} columns={Math.sqrt(map.length)} />}
      </button>
    );
  }

  function action(label: string, text: string, changed: number[], disabled = false) {
    return (
      <button
        type="button"
        class="button small"
        aria-label={label}
        disabled={disabled}
        onClick={() => reshape(changed)}
      >
        {text}
      </button>
    );
  }

  return (
    <section class="card padded stack" aria-label="Network">
      <div class="fields">
        <Select
          label="Activation"
          value={activation}
          options={ACTIVATIONS}
          onChange={(activation) => training.configure({ activation })}
        />
        <Select
          label="Optimizer"
          value={optimizer}
          options={OPTIMIZERS}
          onChange={(optimizer) => training.configure({ optimizer })}
        />
        <Select
          label="Speed"
          value={speed}
          options={SPEEDS}
          onChange={(speed) => training.configure({ speed }, { carryOn: true })}
        />
      </div>
      {layers.map((size, layer) => {
        const name = `layer ${layer + 1}`;
        const resized = (by: number) => layers.map((old, i) => (i === layer ? old + by : old));
        return (
          <div key={layer} class="layer">
            <div class="row">
              <span class="note">
                Layer {layer + 1}: {counted(size, 'neuron')}
              </span>
              {action(`One neuron fewer in ${name}`, '−', resized(-1), size === 1)}
              {action(`One neuron more in ${name}`, '+', resized(1), size === LIMITS.neurons)}
              {action(
                `Remove ${name}`,
                '×',
                layers.filter((_, i) => i !== layer),
              )}
            </div>
            <div class="neurons">{Array.from({ length: size }, (_, index) => tile(layer, index))}</div>
          </div>
        );
      })}
      <div class="row">
        {action('Add a layer', 'Add a layer', [...layers, layers.at(-1) ?? NEW_LAYER], layers.length === LIMITS.layers)}
        <span class="note">
          {layers.length
            ? 'Pick a neuron to see its map in the big picture.'
            : 'With no hidden layer, the model is linear.'}
        </span>
      </div>
    </section>
  );
}
