import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { counted } from '../../web/files/problem';
import { FormulaField } from '../../web/formula/FormulaField';
import { readModel } from '../../web/formula/reading';
import { parseNumber } from '../../web/ui/format';
import { Notice } from '../../web/ui/Notice';
import { Select } from '../../web/ui/Select';
import { around } from './axes';
import { Chart } from './Chart';
import type { Plotted } from './columns';
import type { Request } from './fit';
import { useFit } from './hooks';
import { namesIn } from './names';
import { type Points, pick, sizeOf } from './points';
import { Exports, Goodness, Parameters } from './Results';
import { isSound, type Remark, remarksOn } from './report';
import type { Frame, Work } from './work';

interface Props extends Pick<Work, 'formula' | 'starts'> {
  chosen: Work['variable'];
  plotted: Plotted & { frame: Frame };
  /** Whether the points are still being read. */
  isReading: boolean;
  onChange(change: Partial<Work>): void;
  /** What lies over the chart, and what stands under it. */
  board: ComponentChildren;
  tools: ComponentChildren;
}

/** Time for a phone to search for eight parameters. */
const MOST_SECONDS = 40;
const NO_POINTS: Points = { x: new Float64Array(), y: new Float64Array() };

/** The formula, the charts and the results. */
export function Fitting({ formula, chosen, starts, plotted, isReading, onChange, board, tools }: Props) {
  const { points, frame, labels } = plotted;
  const { variable, parameters: names } = useMemo(
    () => namesIn(formula, labels.x, chosen),
    [formula, labels.x, chosen],
  );
  const read = (text: string) => readModel(text, [variable ?? 'x']);
  const typed = starts.filter(([name, text]) => names.includes(name) && text.trim() !== '');
  const [mistyped] = typed.find(([, text]) => parseNumber(text) === null) ?? [];
  const request = useMemo(
    (): Request => ({
      formula,
      variable: variable ?? 'x',
      starts: typed.map(([name, text]) => [name, parseNumber(text) ?? NaN]),
      points: mistyped || !variable ? NO_POINTS : points,
      across: frame.x,
      seconds: MOST_SECONDS,
    }),
    [formula, variable, starts, plotted],
  );
  const job = useFit(request);
  const isBusy = job.isBusy || isReading;
  const problems = isBusy ? [] : job.problems;
  const answer = isBusy || problems.length > 0 ? undefined : job.result;

  function remarksNow(): Remark[] {
    if (isBusy) return [{ text: isReading ? 'Reading the file…' : 'Fitting…' }];
    if (!answer) return [{ text: 'There is no fit: see the message under the formula.' }];
    if (!variable)
      return [
        { tone: 'warning', text: 'This formula has no x. Choose its variable, under the formula, or write x for it.' },
      ];
    if (mistyped)
      return [
        {
          tone: 'error',
          text: `The starting value of ${mistyped} is not a number. Write it as 2.5 or 1e-9, or clear it.`,
        },
      ];
    return remarksOn(answer, plotted, typed.length > 0);
  }
  const remarks = remarksNow();

  // The last curve stays while the next is found, greyed, so that the chart does not blink at each point that is drawn.
  const drawn = job.problems.length > 0 ? undefined : job.result?.fit;
  const residuals = drawn?.residuals ?? NO_POINTS;
  const reach = useMemo(() => sizeOf(residuals.y), [residuals]);
  const marked = useMemo(() => answer?.gaps && pick(points, answer.gaps.places), [answer]);

  return (
    <div class="fitting" aria-busy={isBusy}>
      <section class="card padded stack" aria-label="Formula">
        <FormulaField
          label="y ="
          value={formula}
          read={read}
          problems={problems}
          onChange={(formula) => onChange({ formula })}
        />
        {variable !== 'x' && names.length > 0 && (
          <div class="row">
            <Select
              label="Variable on the horizontal axis"
              value={variable ?? ''}
              options={[variable ?? { value: '', label: 'Choose…' }, ...names]}
              onChange={(variable) => onChange({ variable })}
            />
          </div>
        )}
      </section>
      <figure class="card padded stack charts">
        <Chart
          label={`${counted(points.x.length, 'point')}${answer?.fit ? ', and the fitted curve' : ''}`}
          height={340}
          {...{ frame, labels, points, marked }}
          curve={drawn?.curve}
          isDoubtful={drawn && !isSound(drawn)}
        >
          {board}
        </Chart>
        <Chart
          label="The residuals: how far each point is above the curve"
          height={140}
          frame={{ x: frame.x, y: around([-reach, reach]) }}
          labels={{ x: '', y: 'Residuals' }}
          points={residuals}
        />
        {tools}
      </figure>
      <section class="card padded stack results" aria-label="Results">
        {remarks.map(({ tone, text }, i) => (
          <Notice key={i} tone={tone}>
            {text}
          </Notice>
        ))}
        {variable && names.length > 0 && (
          <Parameters {...{ names, starts }} fit={answer?.fit} onChange={(starts) => onChange({ starts })} />
        )}
        <Goodness fit={answer?.fit} />
        <Exports {...{ answer, plotted, remarks }} />
      </section>
    </div>
  );
}
