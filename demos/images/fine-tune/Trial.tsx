import { useEffect, useState } from 'preact/hooks';
import { FilePicker } from '../../../web/files/FilePicker';
import { useAnswer } from '../../../web/training/hooks';
import type { Training } from '../../../web/training/training';
import { Guesses } from '../Guesses';
import { MAX_PICTURE_BYTES, readPicture } from './album';
import type { FineTune, FineTuneView, Size } from './demo';
import { Photo } from './Photo';
import { toPixels } from './pixels';

type Bytes = Uint8Array<ArrayBuffer>;

interface Props {
  training: Training<FineTune>;
  view: FineTuneView;
  picture: Bytes | null;
  onPicture(picture: Bytes): void;
}

function usePixels(picture: Bytes | null, { height, width }: Size): Uint8Array | null {
  const [made, setMade] = useState<(Size & { pixels: Uint8Array }) | null>(null);
  useEffect(() => {
    let isStale = false;
    if (picture) toPixels(picture, { height, width }).then((pixels) => isStale || setMade({ height, width, pixels }));
    return () => {
      isStale = true;
    };
  }, [picture, height, width]);
  return made?.height === height && made.width === width ? made.pixels : null;
}

/** One picture, as the model sees it, and its guesses. */
export function Trial({ training, view, picture, onPicture }: Props) {
  const pixels = usePixels(picture, view);
  const { answer } = useAnswer(training, 'classify', pixels);
  return (
    <div class="card padded trial">
      <FilePicker
        label="Classify a picture"
        accept="image/*"
        maxBytes={MAX_PICTURE_BYTES}
        onFiles={async ([{ bytes }]) => onPicture(await readPicture(new Blob([bytes])))}
      />
      {pixels && <Photo pixels={pixels} size={view} />}
      {answer?.length === view.classes.length && <Guesses classes={view.classes} probabilities={answer} />}
    </div>
  );
}
