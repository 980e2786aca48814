import type { TargetedKeyboardEvent } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatCount, formatNumber, formatShape } from './format';
import { NumberInput } from './NumberInput';
import { SignedImage } from './SignedImage';
import { BEHIND_TEXT, limitOf, signedColor } from './scale';
import './heatmap.css';

/** Past either of these a matrix is a picture, and its numbers show one at a time. */
const MAX_WRITTEN = { columns: 12, cells: 192 };
const MAX_MATRICES = 16;

export interface HeatmapProps {
  /** Its name: shown above it, and read aloud. */
  label: string;
  /** Row-major. */
  data: ArrayLike<number>;
  shape: readonly number[];
  /** The size that gets the strongest colour. By default, the largest in `data`. */
  limit?: number;
  hideLabel?: boolean;
  /** Draws a picture even where there is room for the numbers. */
  compact?: boolean;
  /** Makes the cells editable, by typing and dragging. It gets a copy of `data` with one value changed. */
  onChange?(data: number[], index: number): void;
  /** What a nudge adds to a cell. 1 allows only whole numbers. */
  step?: number;
  /** Which cells to outline, by their place in `data`. */
  marked?(index: number): boolean;
  /** Which cells to show as not yet known. Only where the numbers are written. */
  unknown?(index: number): boolean;
  /** Told which cell is under the pointer or has the focus. */
  onPoint?(index: number | null): void;
}

function indicesOf(index: number, shape: readonly number[]): number[] {
  const strideOf = (dim: number) => shape.slice(dim + 1).reduce((a, b) => a * b, 1);
  return shape.map((length, dim) => Math.floor(index / strideOf(dim)) % length);
}

/** A tensor of any rank, as one coloured matrix for each index of its leading dimensions. */
export function Heatmap(props: HeatmapProps) {
  const { label, data, shape, onChange, marked } = props;
  const [pointed, setPointed] = useState<number | null>(null);
  const [rows, columns] = [shape.at(-2) ?? 1, shape.at(-1) ?? 1];
  const area = rows * columns;
  const count = area && data.length / area;
  const limit = useMemo(() => props.limit ?? limitOf(data), [props.limit, data]);
  const matrices = useMemo(
    () =>
      Array.from({ length: Math.min(count, MAX_MATRICES) }, (_, m) =>
        Array.from({ length: area }, (_, i) => data[m * area + i]),
      ),
    [data, area, count],
  );
  const isWritten = !props.compact && columns <= MAX_WRITTEN.columns && data.length <= MAX_WRITTEN.cells;
  const isEditable = isWritten && onChange !== undefined;
  const nameOf = (index: number) => label + (shape.length ? formatShape(indicesOf(index, shape)) : '');

  function point(index: number | null): void {
    setPointed(index);
    props.onPoint?.(index);
  }

  function movePoint(event: TargetedKeyboardEvent<HTMLElement>): void {
    const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!move || isEditable) return;
    event.preventDefault();
    event.stopPropagation();
    const next = (pointed ?? 0) + move;
    if (next >= 0 && next < matrices.length * area) point(next);
  }

  function cell(value: number, index: number) {
    if (props.unknown?.(index)) return <span class="cell unknown">?</span>;
    const shared = {
      class: `cell${index === pointed || marked?.(index) ? ' marked' : ''}`,
      style: { background: signedColor(value, limit, BEHIND_TEXT), '--length': formatNumber(value, 3).length },
      onPointerEnter: () => point(index),
    };
    if (!isEditable) return <span {...shared}>{formatNumber(value, 3)}</span>;
    const change = (typed: number) =>
      onChange(
        Array.from(data, (old, i) => (i === index ? typed : old)),
        index,
      );
    return (
      <NumberInput
        {...shared}
        label={nameOf(index)}
        value={value}
        digits={3}
        step={props.step}
        onChange={change}
        onFocus={() => point(index)}
      />
    );
  }

  function picture(values: number[], first: number) {
    const side = Math.min(16, 240 / Math.max(rows, columns), 480 / Math.sqrt(matrices.length * area));
    const along = (fraction: number, length: number) =>
      Math.max(0, Math.min(Math.floor(fraction * length), length - 1));
    return (
      <SignedImage
        values={values}
        columns={columns}
        limit={limit}
        style={{ width: `${Math.max(side * columns, 12)}px`, height: `${Math.max(side * rows, 12)}px` }}
        onPointerMove={({ offsetX, offsetY, currentTarget: { clientWidth, clientHeight } }) =>
          point(first + along(offsetY / clientHeight, rows) * columns + along(offsetX / clientWidth, columns))
        }
      />
    );
  }

  return (
    <div class="heatmap" data-label={label}>
      {!props.hideLabel && (
        <div class="heatmap-label">
          {label} {shape.length > 0 && <span>{formatShape(shape)}</span>}
        </div>
      )}
      {/* biome-ignore lint/a11y/useSemanticElements: it is one tab stop, inside which the arrow keys move */}
      <div
        class="matrices"
        role="group"
        aria-label={`${label}, of shape ${formatShape(shape)}`}
        tabIndex={isEditable ? undefined : 0}
        onKeyDown={movePoint}
        onFocus={() => point(pointed ?? 0)}
        onFocusOut={() => point(null)}
        onPointerLeave={({ pointerType }) => pointerType !== 'touch' && point(null)}
      >
        {matrices.map((values, m) => (
          <div key={m}>
            {shape.length > 2 && <small>[{indicesOf(m, shape.slice(0, -2)).join(', ')}, :, :]</small>}
            {isWritten ? (
              <div class="cells" style={{ '--columns': columns }}>
                {values.map((value, i) => cell(value, m * area + i))}
              </div>
            ) : (
              picture(values, m * area)
            )}
          </div>
        ))}
        {count === 0 && <small>empty</small>}
        {count > matrices.length && <small>and {formatCount(count - matrices.length)} more</small>}
      </div>
      <div class="heatmap-value" aria-live={isEditable ? undefined : 'polite'}>
        {pointed !== null &&
          pointed < data.length &&
          !props.unknown?.(pointed) &&
          `${nameOf(pointed)} = ${formatNumber(data[pointed], 6)}`}
      </div>
    </div>
  );
}
