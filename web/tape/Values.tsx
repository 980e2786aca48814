// A preview at two sizes: in full, and as a glimpse that fits a node or a row.
import { useMemo } from 'preact/hooks';
import { formatCount, formatNumber, formatShape } from '../ui/format';
import { Heatmap, type HeatmapProps } from '../ui/Heatmap';
import { signedColor } from '../ui/scale';
import { digitsOf, isFew, isScalar, isWhole, type Preview, sizeOf } from './preview';

/** The end of the scale, taken from the whole tensor and not from its corner. */
const limitOf = ({ min, max }: Preview): number => Math.max(-min, max) || 1;

function summaryOf({ min, mean, max, nans, infinities }: Preview): string {
  const range = Object.entries({ min, mean, max }).map(([name, value]) => `${name} ${formatNumber(value, 3)}`);
  const faults = Object.entries({ NaN: nans, infinite: infinities }).flatMap(([name, count]) =>
    count ? [`${formatCount(count)} ${name}`] : [],
  );
  return [...range, ...faults].join(', ');
}

interface ValuesProps extends Pick<HeatmapProps, 'label' | 'marked' | 'onPoint' | 'digits'> {
  of: Preview;
  hideShape?: boolean;
}

export function Values({ of, label, hideShape, digits = 3, ...pointing }: ValuesProps) {
  const { shape, corner, values } = of;
  return (
    <div class="tape-values">
      <div class="tape-values-label">
        {label} {!isScalar(of) && !hideShape && <span>{formatShape(shape)}</span>}
      </div>
      <Heatmap
        {...pointing}
        label={label}
        hideLabel
        data={values}
        shape={corner}
        limit={limitOf(of)}
        compact={!isFew(of)}
        digits={digitsOf(of, digits)}
      />
      {!isWhole(of) && (
        <small>
          The first {corner.join(' × ')}. Over all: {summaryOf(of)}
        </small>
      )}
    </div>
  );
}

const fitted = (of: Preview, room: number): string =>
  [digitsOf(of, 4), 4, 3].map((digits) => formatNumber(of.values[0], digits)).find(({ length }) => length <= room) ??
  formatNumber(of.values[0], 2);

const GLIMPSE = { rows: 4, columns: 8 };

/** The rows are gradients on one element, since hundreds of canvases are slow to renew. */
function swatchOf(preview: Preview) {
  const { corner, values } = preview;
  const width = corner.at(-1) ?? 1;
  const [rows, columns] = [Math.min(values.length / width, GLIMPSE.rows), Math.min(width, GLIMPSE.columns)];
  const side = Math.floor(Math.min(10, 20 / rows, 44 / columns));
  const stripes = Array.from({ length: rows }, (_, row) => {
    const colours = values
      .slice(row * width, row * width + columns)
      .map((value) => signedColor(value, limitOf(preview)));
    const stops = colours.map((colour, i) => `${colour} ${i * side}px ${(i + 1) * side}px`);
    return `linear-gradient(to right, ${stops}) 0 ${row * side}px / 100% ${side}px no-repeat`;
  });
  const style = { width: `${side * columns}px`, height: `${side * rows}px`, background: `${stripes}, var(--surface)` };
  const summary = summaryOf(preview);
  return <span class="tape-swatch" role="img" aria-label={summary} title={summary} style={style} />;
}

/** A scalar's number, in about `room` characters, or the first few colours of a tensor. */
export function Glimpse({ of, room = 10 }: { of: Preview; room?: number }) {
  return useMemo(() => {
    if (sizeOf(of.shape) === 1) return fitted(of, room);
    if (of.nans) return 'has NaN';
    return of.values.length ? swatchOf(of) : 'empty';
  }, [of, room]);
}
