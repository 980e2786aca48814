// The table that Module.summary() gives.
import { showShape } from '../base/checks.js';
import { isParameter, isState, type State } from '../ops/state.js';

const showCount = (count: number): string => count.toLocaleString('en-US');

function roleOf(state: State): 'trainable' | 'frozen' | 'buffer' {
  if (!isParameter(state)) return 'buffer';
  return state.requiresGrad ? 'trainable' : 'frozen';
}

/** A row for each member, which is a module or state, and then the totals, in which tied state counts once. */
export function summarise(title: string, members: readonly [name: string, member: object, ...unknown[]][]): string {
  const totals = { trainable: 0, frozen: 0, buffer: 0 };
  const firstNames = new Map<State, string>();
  const rows = members.map(([name, member]) => {
    if (!isState(member)) return [name, member.constructor.name, '', ''];
    const shape = showShape(member.shape);
    if (firstNames.has(member)) return [name, shape, '', `tied to ${firstNames.get(member)}`];
    firstNames.set(member, name);
    const role = roleOf(member);
    totals[role] += member.size;
    return [name, shape, showCount(member.size), role === 'trainable' ? '' : role];
  });
  const widths = [0, 1, 2].map((column) => rows.reduce((width, row) => Math.max(width, row[column].length), 0));
  const lines = rows.map(([name, what, count, note]) =>
    `  ${name.padEnd(widths[0])}  ${what.padEnd(widths[1])}  ${count.padStart(widths[2])}  ${note}`.trimEnd(),
  );
  const { trainable, frozen, buffer } = totals;
  const total = `${showCount(trainable + frozen)} parameters (${showCount(trainable)} trainable)`;
  return [title, ...lines, `${total}, ${showCount(buffer)} values in buffers`].join('\n');
}
