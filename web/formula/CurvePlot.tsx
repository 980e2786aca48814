import { Plot } from '../ui/Plot';
import type { Curve } from './curve';
import { onGrid, viewOf } from './view';

interface Props {
  curve: Curve;
  height: number;
  marker?: number;
  onPick?(x: number): void;
}

/** A function and its derivative. */
export function CurvePlot({ curve: { x, values, slopes }, onPick, ...rest }: Props) {
  return (
    <Plot
      {...rest}
      label="The function and its derivative"
      x={x}
      yAxis={viewOf([...values, ...slopes])}
      onPick={onPick && ((picked) => onPick(onGrid(picked)))}
      series={[
        { label: 'f(x)', values },
        { label: 'f′(x)', values: slopes },
      ]}
    />
  );
}
