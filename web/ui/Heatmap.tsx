import type { TargetedKeyboardEvent, TargetedMouseEvent, TargetedPointerEvent } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatCount, formatNumber, formatShape, formatTyped } from './format';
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
  /** The significant digits of a cell that cannot be edited: 3 by default. */
  digits?: number;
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
  const { label, data, shape, onChange, marked, digits = 3 } = props;
  const [pointed, setPointed] = useState<number | null>(null);
  const [complaint, setComplaint] = useState<{ index: number; text: string } | null>(null);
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

  /** A finger points by a tap, since it also lands on a cell to scroll the page. */
  const pointing = (indexAt: (event: TargetedMouseEvent<HTMLElement>) => number) => ({
    onPointerMove: (event: TargetedPointerEvent<HTMLElement>) => event.pointerType !== 'touch' && point(indexAt(event)),
    onClick: (event: TargetedMouseEvent<HTMLElement>) => point(indexAt(event)),
  });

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
    const text = isEditable ? formatTyped(value) : formatNumber(value, digits);
    const shared = {
      class: `cell${index === pointed || marked?.(index) ? ' marked' : ''}`,
      style: { background: signedColor(value, limit, BEHIND_TEXT), '--length': text.length },
      ...pointing(() => index),
    };
    if (!isEditable) return <span {...shared}>{text}</span>;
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
        step={props.step}
        onChange={change}
        onComplaint={(text) => setComplaint((last) => (text ? { index, text } : last?.index === index ? null : last))}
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
        {...pointing(
          ({ offsetX, offsetY, currentTarget: { clientWidth, clientHeight } }) =>
            first + along(offsetY / clientHeight, rows) * columns + along(offsetX / clientWidth, columns),
        )}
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
      {isEditable && (
        <div class="number-complaint" role="status">
          {complaint?.text}
        </div>
      )}
      <div class="heatmap-value" aria-live={isEditable ? undefined : 'polite'}>
        {pointed !== null &&
          pointed < data.length &&
          !props.unknown?.(pointed) &&
          `${nameOf(pointed)} = ${isEditable ? formatTyped(data[pointed]) : formatNumber(data[pointed], Math.max(digits, 6))}`}
      </div>
    </div>
  );
}
