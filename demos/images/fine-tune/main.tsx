import { render } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { counted } from '../../../web/files/problem';
import { formatPercent } from '../../../web/training/Figures';
import { useTraining } from '../../../web/training/hooks';
import { KeptRuns } from '../../../web/training/KeptRuns';
import { Notices } from '../../../web/training/Notices';
import { Training } from '../../../web/training/training';
import { Workbench } from '../../../web/training/Workbench';
import { formatCount } from '../../../web/ui/format';
import { Notice } from '../../../web/ui/Notice';
import type { Pixels, Prediction } from '../demo';
import { Gallery } from '../Gallery';
import { Mistakes } from '../Mistakes';
import { OnnxNote } from '../OnnxNote';
import { DEFAULTS, type FineTune, type FineTuneView, THUMBNAIL } from './demo';
import source from './model.ts?raw';
import { Photo } from './Photo';
import { Setup } from './Setup';
import { Trial } from './Trial';
import '../images.css';
import './fine-tune.css';

const PIXELS = 'rows of red, green and blue, from 0 to 255. The normalisation is built in.';

const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
const training = new Training<FineTune>({ name: 'fine-tuned', worker, defaults: DEFAULTS, needsOwn: true });

const draw = (pixels: Pixels) => <Photo pixels={pixels} size={THUMBNAIL} />;

function Bench({ view }: { view: FineTuneView }) {
  const { classes, height, width, heldOut, trainCount, featureCount, trainedCount } = view;
  const [picture, setPicture] = useState<Uint8Array<ArrayBuffer> | null>(null);
  const trial = useRef<HTMLElement>(null);

  function onPick({ index }: Prediction): void {
    setPicture(training.state.own?.album.pictures[heldOut[index]]?.bytes ?? null);
    trial.current?.scrollIntoView();
  }

  const stage = (
    <>
      <p id="dataset" class="note">
        It trains {counted(trainedCount, 'weight')} on {counted(trainCount, 'picture')}, with{' '}
        {counted(featureCount, 'feature')} for the head, and is scored on {formatCount(heldOut.length)} others.
      </p>
      <Gallery label="Held-out pictures" predictions={view.samples} {...{ classes, draw, onPick }} />
    </>
  );
  return (
    <Workbench
      training={training}
      source={source}
      figures={({ accuracy }) => ({ 'Held-out accuracy': formatPercent(accuracy) })}
      stage={stage}
      fileNotes={{
        onnx: 'your model with its new head, for any batch size',
        signature: <OnnxNote shape={[height, width, 3]} about={PIXELS} classes={classes} />,
        weights: 'only the parts that it trains, as safetensors',
      }}
    >
      <section ref={trial}>
        <h2>Show it something</h2>
        <p class="note">Pick any held-out picture on this page, or bring another.</p>
        <Trial training={training} view={view} picture={picture} onPicture={setPicture} />
      </section>
      <Mistakes noun="held-out pictures" view={view} draw={draw} onPick={onPick} />
    </Workbench>
  );
}

/** What stands in the workbench's place until there is a run. */
function Waiting({ isOpen }: { isOpen: boolean }) {
  const loading = useTraining(training, 'loading');
  const failure = useTraining(training, 'failure');
  const unopened = useTraining(training, 'unopened');
  const hasKept = useTraining(training, 'kept').runs.length > 0;
  return (
    <>
      {!isOpen && !failure && (
        <p role="status" aria-busy="true">
          {loading ? `Opening your stored run. ${loading.status}` : 'Loading the engine…'}
        </p>
      )}
      {unopened && <Notice tone="warning">{unopened}</Notice>}
      {hasKept && <KeptRuns training={training} />}
      <Notices training={training} />
    </>
  );
}

function Page() {
  const view = useTraining(training, 'view');
  const isOpen = useTraining(training, 'relaxedSimd') !== null;
  return (
    <>
      {!view && <Waiting isOpen={isOpen} />}
      {isOpen && <Setup training={training} />}
      {view && <Bench view={view} />}
    </>
  );
}

render(<Page />, document.getElementById('app') as HTMLElement);
