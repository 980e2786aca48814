import { useMemo, useRef } from 'preact/hooks';
import type { EditKind } from '../editor/history';
import { useUrlState } from '../ui/url-state';
import { Edits, resembles } from './editing';
import { type Example, exampleOf, GALLERY } from './examples';
import { type Change, LINK, type State } from './state';

interface Course {
  /** The latest state. One that the page is given in its place has come from a link. */
  state: State;
  /** The state that the last link opened. */
  opened: State;
  isEdited: boolean;
  /** The example that the program began as. */
  example?: Example;
}

/** The page's state, as links, edits and their undoing change it. */
export function useExplorerState() {
  const [state, setState, linkProblem] = useUrlState(LINK, GALLERY.Gradients[0].state);
  const edits = useMemo(() => new Edits(), []);
  const opening = (state: State): Course => ({
    state,
    opened: state,
    isEdited: false,
    example: exampleOf(state.program),
  });
  const course = useRef(opening(state));
  if (course.current.state !== state) {
    edits.leave(course.current.state, state.program);
    course.current = opening(state);
  }

  function go(next: Course): void {
    course.current = next;
    setState(next.state);
  }
  const change: Change = (fields) => {
    const { state } = course.current;
    go({ ...course.current, state: { ...state, ...fields(state) } });
  };
  function edit(program: string, kind: EditKind): void {
    const { state, isSwap } = edits.apply(course.current.state, program, kind);
    const { opened, example } = course.current;
    go({ state, opened, isEdited: true, example: exampleOf(program) ?? (isSwap ? undefined : example) });
  }

  const { opened, isEdited, example } = course.current;
  // An example's hint stays while the learner follows it.
  const hint = example && resembles(example.state.program, state.program) ? example.hint : undefined;
  return { state, change, edit, opened, isEdited, hint, linkProblem };
}
