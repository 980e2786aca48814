import { render } from 'preact';
import { formatPercent } from '../../web/training/Figures';
import { useTraining } from '../../web/training/hooks';
import { Training } from '../../web/training/training';
import { Workbench } from '../../web/training/Workbench';
import { DEFAULTS, type Physics } from './demo';
import { Comparison, Derivatives } from './Motion';
import source from './model.ts?raw';
import { Equation, Sliders } from './Sliders';
import './physics.css';

const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
const training = new Training<Physics>({ name: 'physics', worker, defaults: DEFAULTS });

function Page() {
  const view = useTraining(training, 'view');
  const stage = (
    <>
      <Equation training={training} />
      {view && <Comparison label="Position" times={view.times} curves={view.x} height={230} />}
      <Sliders training={training} />
    </>
  );
  return (
    <Workbench
      training={training}
      source={source}
      figures={({ error }) => ({ 'Relative error': formatPercent(error, error < 0.1 ? 2 : 0) })}
      logLoss
      stage={stage}
    >
      {view && <Derivatives view={view} />}
    </Workbench>
  );
}

render(<Page />, document.getElementById('app') as HTMLElement);
