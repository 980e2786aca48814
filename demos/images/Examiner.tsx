import { FilePicker } from '../../web/files/FilePicker';
import { useAnswer } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { formatShape } from '../../web/ui/format';
import type { Images, ImagesView, Pixels } from './demo';
import { Guesses } from './Guesses';
import { readPicture } from './ink';
import { Pad } from './Pad';
import { MapGrid } from './Picture';

const MAX_PICTURE_BYTES = 30e6;

interface Props {
  training: Training<Images>;
  view: ImagesView;
  pixels: Pixels;
  onChange(change: (pixels: Pixels) => Pixels): void;
}

/** One picture, and all that the model makes of it. */
export function Examiner({ training, view, pixels, onChange }: Props) {
  const { answer } = useAnswer(training, 'examine', pixels);
  return (
    <div class="card padded examiner">
      <section class="stack">
        <h3>Draw here</h3>
        <Pad pixels={pixels} size={view} onChange={onChange} />
      </section>
      <section class="stack">
        <h3>The pixels’ gradient</h3>
        {answer && <MapGrid label="The gradient with respect to the pixels" maps={answer.gradient} />}
        <p class="note">More ink makes it surer of its guess where this is orange, and less sure where it is blue.</p>
      </section>
      <section class="stack">
        <h3>Its guesses</h3>
        {answer && <Guesses classes={view.classes} probabilities={answer.probabilities} />}
      </section>
      <section class="stack layers">
        <h3>Inside it</h3>
        <figure>
          <MapGrid label="Filters" maps={view.filters} />
          <figcaption>{view.filters.count} filters of the first layer: what it looks for</figcaption>
        </figure>
        {answer?.activations.map(({ shape, maps }, i) => (
          <figure key={shape.join()}>
            <MapGrid label={`Activations of layer ${i + 1}`} maps={maps} />
            <figcaption>
              Activations of layer {i + 1}, {formatShape(shape)}
            </figcaption>
          </figure>
        ))}
      </section>
      <FilePicker
        label="Classify a picture"
        hint="A plain background works best."
        accept="image/*"
        maxBytes={MAX_PICTURE_BYTES}
        onFiles={async ([{ bytes }]) => {
          const picture = await readPicture(bytes, view);
          onChange(() => picture);
        }}
      />
    </div>
  );
}
