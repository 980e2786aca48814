import { FilePicker } from '../../web/files/FilePicker';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { formatCount } from '../../web/ui/format';
import type { Images } from './demo';

const MAX_BYTES = 200e6;

/** What the model trains on, and the way to train it on something else. */
export function OwnData({ training }: { training: Training<Images> }) {
  const view = useTraining(training, 'view');
  const own = useTraining(training, 'own');
  return (
    <>
      {view && (
        <p id="dataset">
          <strong>{own ? own.map(({ name }) => name).join(', ') : 'Part of Fashion-MNIST'}</strong>:{' '}
          {formatCount(view.trainCount)} images to train on and {formatCount(view.testCount)} to test on, of{' '}
          {view.height} × {view.width} pixels, in {view.classes.length} classes.
        </p>
      )}
      <FilePicker
        label="Choose IDX files"
        hint="Images and their labels, gzipped or not, and a second pair for testing if you have one: all of Fashion-MNIST, or MNIST."
        multiple
        maxBytes={MAX_BYTES}
        onFiles={(files) => training.change({ own: files })}
      />
      <p class="note">
        For folders of pictures, <a href="fine-tune/">start from an ONNX model of your own</a>.
      </p>
      {own && (
        <div>
          <button type="button" class="button" onClick={() => training.attempt(() => training.change({ own: null }))}>
            Back to the shipped images
          </button>
        </div>
      )}
    </>
  );
}
