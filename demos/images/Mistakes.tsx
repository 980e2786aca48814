import { Confusion } from './Confusion';
import type { Scores } from './demo';
import { Gallery, type GalleryProps } from './Gallery';

interface Props extends Pick<GalleryProps, 'draw' | 'onPick'> {
  /** What the page calls the images that it scores on. */
  noun: string;
  view: Scores & { classes: string[] };
}

/** The confusion matrix and the worst mistakes, side by side. */
export function Mistakes({ noun, view: { classes, confusion, mistakes }, ...gallery }: Props) {
  return (
    <div class="pair">
      <section>
        <h2>What it mixes up</h2>
        <p class="note">The {noun} of each class, by row, and what it took them for, by column.</p>
        <div class="card padded">
          <Confusion classes={classes} confusion={confusion} />
        </div>
      </section>
      <section>
        <h2>Its worst mistakes</h2>
        <p class="note">The {noun} on which it gave the true class the least chance.</p>
        <div class="card padded">
          <Gallery label="Worst mistakes" classes={classes} predictions={mistakes} {...gallery} />
          {mistakes.length === 0 && 'It makes none.'}
        </div>
      </section>
    </div>
  );
}
