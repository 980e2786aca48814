// Reverse mode, forward mode and finite differences, side by side.
import { useMemo } from 'preact/hooks';
import { Values } from '../tape/Values';
import { formatCount, formatNumber } from '../ui/format';
import { Notice } from '../ui/Notice';
import { Select } from '../ui/Select';
import { Slider } from '../ui/Slider';
import type { Comparison } from './compare';
import { H_RANGE } from './state';
import { type SectionProps, useJob } from './useJob';

const METHODS = [
  ['reverse', 'Reverse mode', 'One pass forward and one back, however many inputs there are.'],
  ['forward', 'Forward mode', 'One pass for each input number, carrying its slope along.'],
  ['differences', 'Finite differences', 'Two passes for each input number, moved up and down by h.'],
] as const;

/** Past this many inputs the rest are still counted and checked, and not drawn. */
const MOST_DRAWN = 12;

function Cards({ comparison }: { comparison: Comparison }) {
  const { wrt, elements, tried, reference } = comparison;
  const mostOps = Math.max(1, ...METHODS.map(([key]) => comparison[key].ops));
  return (
    <>
      <div class="methods">
        {METHODS.map(([key, title, how]) => {
          const { passes, ops, flops, error, gradients } = comparison[key];
          const figures = {
            'Runs of the program': formatCount(passes),
            Ops: formatCount(ops),
            Arithmetic: `${formatCount(flops)} flop`,
            'Largest error': error === null ? 'none to measure' : formatNumber(error, 2),
          };
          return (
            <section key={key} class="card method" data-method={key} aria-label={title}>
              <h3>{title}</h3>
              <p class="note">{how}</p>
              <div>
                <dl>
                  {Object.entries(figures).map(([name, figure]) => (
                    <div key={name}>
                      <dt>{name}</dt>
                      <dd>{figure}</dd>
                    </div>
                  ))}
                </dl>
                <div class="method-bar" title="Ops, against the dearest method" style={{ '--share': ops / mostOps }} />
              </div>
              <div class="gradients">
                {gradients.slice(0, MOST_DRAWN).map((gradient, i) =>
                  typeof gradient === 'string' ? (
                    <p key={wrt[i]} class="refused">
                      {wrt[i]} is refused: {gradient}
                    </p>
                  ) : (
                    <Values key={wrt[i]} label={`by ${wrt[i]}`} of={gradient} />
                  ),
                )}
                {wrt.length > MOST_DRAWN && <p class="note">And {wrt.length - MOST_DRAWN} more.</p>}
              </div>
            </section>
          );
        })}
      </div>
      <p class="note">
        An error is the distance from reverse mode in {reference}, wherever that is not NaN. Finite differences also go
        wrong within h of a kink, such as relu's. The engine's profiler counts the ops.
        {tried < elements &&
          ` The two slow methods tried the first ${formatCount(tried)} of the ${formatCount(elements)} input numbers, and their counts are scaled up to all of them.`}
      </p>
    </>
  );
}

export function Methods({ question, state: { h, precision }, change }: SectionProps) {
  const request = useMemo(() => question && { ...question, h, precision }, [question, h, precision]);
  const { result, problems, isBusy } = useJob('compare', request);
  const cards = useMemo(() => result && <Cards comparison={result} />, [result]);
  return (
    <section class="stack" id="methods" aria-labelledby="methods-title" aria-busy={isBusy}>
      <h2 id="methods-title">Three ways to one gradient</h2>
      <div class="fields">
        <Slider
          label="Step h of the finite differences"
          log
          step={0.25}
          {...H_RANGE}
          value={h}
          onChange={(h) => change(() => ({ h }))}
        />
        <Select
          label="Precision"
          options={['float32', 'float64'] as const}
          value={precision}
          onChange={(precision) => change(() => ({ precision }))}
        />
      </div>
      {problems.length ? <Notice tone="warning">{problems[0].message}</Notice> : cards}
    </section>
  );
}
