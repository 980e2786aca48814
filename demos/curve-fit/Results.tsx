import { useEffect, useState } from 'preact/hooks';
import { formatCount, formatNumber, parseNumber } from '../../web/ui/format';
import type { Plotted } from './columns';
import type { Answer, Fit } from './fit';
import { formatExplained, isSound, type Remark, residualRows, roundByError, summaryOf, tableOf } from './report';
import type { Work } from './work';

const DOWNLOAD_MS = 10_000;
const ALL_DIGITS = 12;

interface ParametersProps {
  names: string[];
  starts: Work['starts'];
  /** Only if it belongs to the formula, the starts and the points as they are now. */
  fit?: Fit;
  onChange(starts: Work['starts']): void;
}

/** A row for each parameter, with a field for its starting value. */
export function Parameters({ names, starts, fit, onChange }: ParametersProps) {
  const [showsAll, setShowsAll] = useState(false);
  const typed = new Map(starts);

  function cellsOf(i: number): string[] {
    if (!fit) return ['–', '–'];
    const { verdict, values } = fit;
    if (verdict.kind !== 'converged') return [formatNumber(values[i], showsAll ? ALL_DIGITS : 7), 'none'];
    const pair = [values[i], verdict.errors[i]] as const;
    const [value, error] = showsAll ? pair.map((number) => formatNumber(number, ALL_DIGITS)) : roundByError(...pair);
    return [value, `± ${error}`];
  }

  function type(name: string, text: string): void {
    const others = starts.filter(([other]) => other !== name);
    onChange(text === '' ? others : [...others, [name, text]]);
  }

  return (
    <>
      <div class="parameters">
        <table class="table">
          <thead>
            <tr>
              <th scope="col">Name</th>
              <th scope="col">Start</th>
              <th scope="col">{fit && !isSound(fit) ? 'Stopped at' : 'Value'}</th>
              <th scope="col">Standard error</th>
            </tr>
          </thead>
          <tbody>
            {names.map((name, i) => {
              const [text, [value, error]] = [typed.get(name) ?? '', cellsOf(i)];
              return (
                <tr key={name}>
                  <th scope="row" class="mono">
                    {name}
                  </th>
                  <td>
                    <input
                      type="text"
                      autocomplete="off"
                      placeholder="auto"
                      aria-label={`Starting value of ${name}`}
                      aria-invalid={text.trim() !== '' && parseNumber(text) === null}
                      value={text}
                      onInput={({ currentTarget }) => type(name, currentTarget.value)}
                    />
                  </td>
                  <td>{fit && isSound(fit) ? <strong>{value}</strong> : value}</td>
                  <td>{error}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      <label class="row note">
        <input type="checkbox" checked={showsAll} onChange={() => setShowsAll(!showsAll)} />
        Show more digits
      </label>
    </>
  );
}

/** How well a sound fit describes the points. */
export function Goodness({ fit }: { fit?: Fit }) {
  const { deviation, explained, freedom }: Partial<Fit> = fit && isSound(fit) ? fit : {};
  const figures = {
    'Residual standard deviation': typeof deviation === 'number' && formatNumber(deviation),
    'R²': typeof explained === 'number' && formatExplained(explained),
    'Degrees of freedom': freedom !== undefined && formatCount(freedom),
  };
  return (
    <dl class="goodness">
      {Object.entries(figures).map(([label, text]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd class="reading">{text || '–'}</dd>
        </div>
      ))}
    </dl>
  );
}

function download(name: string, text: string): void {
  // Without the byte-order mark, Excel misreads a name such as ω.
  const href = URL.createObjectURL(new Blob(['\uFEFF', text], { type: 'text/csv' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

/** Copies or downloads the results. */
export function Exports({ answer, plotted, remarks }: { answer?: Answer; plotted: Plotted; remarks: Remark[] }) {
  const [said, say] = useState('');
  useEffect(() => say(''), [answer]);
  const summary = (fit: Fit, delimiter: string) =>
    tableOf(summaryOf(answer as Answer, fit, plotted, remarks), delimiter);

  async function copy(fit: Fit): Promise<void> {
    try {
      await navigator.clipboard.writeText(summary(fit, '\t'));
      say('Copied.');
    } catch {
      say('The browser would not copy. Download the results instead.');
    }
  }

  const actions = {
    'Copy results': copy,
    'Download results': (fit: Fit) => download('fit.csv', summary(fit, ',')),
    'Download residuals': (fit: Fit) => download('residuals.csv', tableOf(residualRows(fit, plotted), ',')),
  };
  return (
    <div class="row">
      {Object.entries(actions).map(([label, act]) => (
        <button
          key={label}
          type="button"
          class="button small"
          disabled={!answer?.fit}
          onClick={() => answer?.fit && act(answer.fit)}
        >
          {label}
        </button>
      ))}
      <span role="status">{said}</span>
    </div>
  );
}
