import { render } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { formatPercent } from '../../web/training/Figures';
import { useTraining } from '../../web/training/hooks';
import { Training } from '../../web/training/training';
import { Workbench } from '../../web/training/Workbench';
import { Select } from '../../web/ui/Select';
import licence from './data/LICENSE.txt?url';
import { DEFAULTS, type Images, type ImagesView, type Network, type Pixels, type Prediction } from './demo';
import { Examiner } from './Examiner';
import { Gallery } from './Gallery';
import { Mistakes } from './Mistakes';
import source from './model.ts?raw';
import { OnnxNote } from './OnnxNote';
import { OwnData } from './OwnData';
import { Picture } from './Picture';
import './images.css';

const NETWORKS: { value: Network; label: string }[] = [
  { value: 'cnn', label: 'Convolutional (CNN)' },
  { value: 'mlp', label: 'Dense (MLP)' },
];

const PIXELS = 'rows of ink, from 0 for the background to 255, as in the training images.';

const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
const training = new Training<Images>({ name: 'images', worker, defaults: DEFAULTS });

/** What is on the pad: the first test image, until the visitor changes it, and again when the data changes. */
function usePad(view: ImagesView | null) {
  const first = view?.samples[0].pixels;
  const key = `${view?.width}:${first?.join()}`;
  const [drawn, setDrawn] = useState<{ key: string; pixels: Pixels } | null>(null);
  const pixelsOf = (state: typeof drawn) => (state?.key === key ? state.pixels : (first ?? new Uint8Array()));
  const change = (edit: (pixels: Pixels) => Pixels) => setDrawn((old) => ({ key, pixels: edit(pixelsOf(old)) }));
  return [pixelsOf(drawn), change] as const;
}

function Page() {
  const view = useTraining(training, 'view');
  const { network } = useTraining(training, 'settings');
  const [pixels, changePixels] = usePad(view);
  const examiner = useRef<HTMLElement>(null);

  function examine(picked: Prediction): void {
    changePixels(() => picked.pixels);
    examiner.current?.scrollIntoView();
  }

  const gallery = { draw: (pixels: Pixels) => view && <Picture pixels={pixels} width={view.width} />, onPick: examine };
  const choice = (
    <Select
      label="Network"
      value={network}
      options={NETWORKS}
      onChange={(network) => training.configure({ network })}
    />
  );
  return (
    <Workbench
      training={training}
      source={source}
      figures={({ accuracy }) => ({ 'Test accuracy': formatPercent(accuracy) })}
      heldOutLabel="Test loss"
      stage={view && <Gallery label="Test images" classes={view.classes} predictions={view.samples} {...gallery} />}
      fields={choice}
      data={<OwnData training={training} />}
      fileNotes={{
        onnx: 'the network as it is now, for any batch size',
        signature: view && <OnnxNote shape={[view.height, view.width]} about={PIXELS} classes={view.classes} />,
      }}
    >
      {view && (
        <>
          <section ref={examiner}>
            <h2>Show it something</h2>
            <p class="note">Draw, pick any test image on this page, or bring a picture. It answers while it trains.</p>
            <Examiner training={training} view={view} pixels={pixels} onChange={changePixels} />
          </section>
          <Mistakes noun="test images" view={view} {...gallery} />
        </>
      )}
    </Workbench>
  );
}

render(<Page />, document.getElementById('app') as HTMLElement);
document.getElementById('licence')?.setAttribute('href', licence);
