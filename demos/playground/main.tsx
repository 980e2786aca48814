import { render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useTraining } from '../../web/training/hooks';
import { Training } from '../../web/training/training';
import { Workbench } from '../../web/training/Workbench';
import { Select } from '../../web/ui/Select';
import licence from './data/LICENSE.txt?url';
import type { Playground } from './demo';
import { figures } from './figures';
import { Layers, type NeuronPlace } from './Layers';
import { Link } from './Link';
import source from './model.ts?raw';
import { OnnxNote } from './OnnxNote';
import { OwnTable } from './OwnTable';
import { revise } from './revise';
import { Stage } from './Stage';
import { BATCH_SIZES, DEFAULTS, WEIGHT_DECAYS } from './settings';
import './playground.css';

const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
const training = new Training<Playground>({ name: 'playground', worker, defaults: DEFAULTS, revise });

function Page() {
  const { batchSize, weightDecay, layers } = useTraining(training, 'settings');
  const [neuron, setNeuron] = useState<NeuronPlace | null>(null);
  useEffect(() => setNeuron(null), [layers.join()]);

  const fields = (
    <>
      <Select
        label="Batch size"
        value={batchSize}
        options={BATCH_SIZES}
        onChange={(batchSize) => training.configure({ batchSize })}
      />
      <Select
        label="Weight decay"
        value={weightDecay}
        options={WEIGHT_DECAYS}
        onChange={(weightDecay) => training.configure({ weightDecay })}
      />
    </>
  );
  return (
    <>
      <Link training={training} />
      <Workbench
        training={training}
        source={source}
        figures={figures}
        logLoss
        stage={<Stage training={training} neuron={neuron} />}
        aside={<Layers training={training} shown={neuron} onShow={setNeuron} />}
        fields={fields}
        fileNotes={{
          onnx: 'the network as it is now, for any batch size',
          signature: <OnnxNote training={training} />,
        }}
      >
        <OwnTable training={training} />
      </Workbench>
    </>
  );
}

render(<Page />, document.getElementById('app') as HTMLElement);
document.getElementById('licence')?.setAttribute('href', licence);
