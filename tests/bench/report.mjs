// Turns measurements into verdicts, and those into Markdown.
import { ENGINES } from './engines.mjs';
import { best } from './rounds.mjs';
import { ABSENT } from './targets.mjs';

const TOLERANCE = 1e-3;

const titleOf = ({ engine, threads, isBaseline }) =>
  (ENGINES[engine]?.title ?? 'The loop') +
  (isBaseline ? ' of the baseline' : '') +
  (threads > 1 ? ` on ${threads} threads` : '');

const spread = (numbers) => Math.max(...numbers) - Math.min(...numbers);
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, Math.abs(number)), 0);

/** How far apart some results are. For arrays, that is at the worst element, and as a share of the largest. */
function gapOf(values) {
  if (!values.some(Array.isArray)) return spread(values);
  if (values.some(({ length }) => length !== values[0].length)) return Number.NaN;
  return largest(values[0].map((_, i) => spread(values.map((value) => value[i])))) / largest(values[0]);
}

/** For each workload and step that several tasks ran: their results, and how far apart those are. */
function comparisons(tasks, roundsOf) {
  const stepping = tasks.filter((task) => 'first' in roundsOf(task)[0]);
  const workOf = (task) => JSON.stringify(task.workload);
  return [...new Set(stepping.map(workOf))]
    .map((work) => stepping.filter((task) => workOf(task) === work))
    .flatMap((alike) =>
      ['first', 'fifth'].map((step) => {
        const results = alike.flatMap((task) => roundsOf(task).map((round) => [titleOf(task), round[step]]));
        return { step, results, gap: gapOf(results.map(([, value]) => value)) };
      }),
    );
}

/** A line's cells. It is void if a task failed, or if its engines did not do the same work. */
function judge({ labels, tasks, read, target, tolerance = TOLERANCE }, roundsOf) {
  const all = Object.values(tasks);
  for (const task of all) {
    const failure = roundsOf(task).find((round) => 'error' in round);
    if (failure) return { labels, whyVoid: `${titleOf(task)} failed: ${failure.error}` };
  }
  const compared = comparisons(all, roundsOf);
  const odd = compared.find(({ gap }) => Number.isNaN(gap) || gap > tolerance);
  if (odd) {
    const listed = new Set(odd.results.map(([title, value]) => (Array.isArray(value) ? title : `${title} ${value}`)));
    return {
      labels,
      whyVoid: `the ${odd.step} results disagree by ${odd.gap.toPrecision(2)}: ${[...listed].join(', ')}`,
    };
  }

  const isCompared = new Set(all.map(titleOf)).size > 1;
  const lossGap = isCompared
    ? Math.max(...compared.map(({ gap }) => gap))
        .toExponential(0)
        .replace('0e+0', '0')
    : ABSENT;
  const bests = Object.entries(tasks).map(([name, task]) => [name, best(roundsOf(task))]);
  const { cells, figure } = read(Object.fromEntries(bests), lossGap);
  if (!target) return { labels, cells };
  if (figure === undefined) return { labels, cells: [...cells, ABSENT, target.text, ABSENT] };
  const verdict = target.isMetBy ? (target.isMetBy(figure) ? 'yes' : '**no**') : ABSENT;
  return { labels, cells: [...cells, target.show(figure), target.text, verdict] };
}

/**
 * @param {{ title: string, head: string[] }} table
 * @param {import('./tables.mjs').Line[]} lines
 * @param {(task: import('./rounds.mjs').Task) => import('./rounds.mjs').Measurement[]} roundsOf
 */
export function report({ title, head }, lines, roundsOf) {
  const columns = lines[0].target ? [...head, 'target', 'met'] : head;
  const judged = lines.map((line) => judge(line, roundsOf));
  const rule = columns.map((_, i) => (i < lines[0].labels.length ? '---' : '---:'));
  const body = judged.map(({ labels, cells }) => [...labels, ...(cells ?? columns.slice(labels.length).fill('void'))]);
  const table = [columns, rule, ...body].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
  const notes = judged.flatMap(({ labels, whyVoid }) => (whyVoid ? `${labels.join(', ')} is void: ${whyVoid}` : []));
  return { markdown: [`### ${title}`, table, ...notes].join('\n\n'), hasVoid: notes.length > 0 };
}
