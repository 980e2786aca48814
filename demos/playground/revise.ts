// Going back to some data, or to a target, brings back the columns, the axes and the drawn points that it had.
import type { Change } from '../../web/training/protocol';
import type { State } from '../../web/training/training';
import type { Playground } from './demo';
import { type Choice, isShape } from './settings';

/** How many targets of each table are remembered. */
const MOST_TARGETS = 20;

export function revise(change: Change<Playground>, state: Pick<State<Playground>, 'settings' | 'view'>) {
  const { source, points, selection, axes, earlier = [] } = state.settings;
  const target = isShape(source) ? undefined : (selection?.target ?? state.view?.targetName);
  const next = { source: change.settings?.source ?? source, target: change.settings?.selection?.target };
  const isLeaving = next.source !== source || (next.target ?? target) !== target;
  const hasOtherFile = change.own !== undefined;
  if (!isLeaving && !hasOtherFile) return change;

  // The columns of one file, or of one way to read it, mean nothing for another.
  const choices = (isLeaving ? [{ source, target, points, selection, axes }, ...earlier] : earlier).filter(
    (choice) => !hasOtherFile || choice.source !== 'own',
  );
  const isNext = (choice: Choice) => choice.source === next.source && (next.target ?? choice.target) === choice.target;
  const found = isLeaving ? choices.find(isNext) : undefined;
  const counts = new Map<string, number>();
  const others = choices.filter((choice) => {
    counts.set(choice.source, (counts.get(choice.source) ?? 0) + 1);
    return choice !== found && (counts.get(choice.source) ?? 0) <= MOST_TARGETS;
  });
  const restored = found && !change.isLink && { points: found.points, selection: found.selection, axes: found.axes };
  // The only way to be without a file is "Forget my file".
  const forgets = change.own === null || undefined;
  return { ...change, forgets, settings: { ...change.settings, ...restored, earlier: others } };
}
