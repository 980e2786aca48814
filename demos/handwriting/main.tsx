import { render } from 'preact';
import { formatPercent } from '../../web/training/Figures';
import { useTraining } from '../../web/training/hooks';
import { Training } from '../../web/training/training';
import { Workbench } from '../../web/training/Workbench';
import licence from './data/LICENSE.txt?url';
import { DEFAULTS, type Handwriting } from './demo';
import source from './model.ts?raw';
import { OwnLines } from './OwnLines';
import { Readings } from './Readings';
import { Source } from './Source';
import { sampleLines } from './sample';
import './handwriting.css';

const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
const training = new Training<Handwriting>({ name: 'handwriting', worker, defaults: DEFAULTS });
const sample = sampleLines();

function Page() {
  const lines = useTraining(training, 'own') ?? sample;
  return (
    <Workbench
      training={training}
      source={source}
      figures={({ errors, characterCount }) => ({
        'Error rate before': formatPercent(errors.before / characterCount),
        'Error rate now': formatPercent(errors.now / characterCount),
      })}
      logLoss
      stage={<Readings training={training} lines={lines} />}
      aside={<Source training={training} lines={lines} />}
      fileNotes={{
        onnx: 'the whole recogniser, as it is now',
        weights: 'only those that it trains, as safetensors',
      }}
    >
      <OwnLines training={training} />
    </Workbench>
  );
}

render(<Page />, document.getElementById('app') as HTMLElement);
document.getElementById('licence')?.setAttribute('href', licence);
