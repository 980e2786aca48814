// What the editors of tensor programs and of JavaScript share.
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { bracketMatching } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { Annotation, EditorState, type Extension, StateEffect, StateField, type Text } from '@codemirror/state';
import { Decoration, type DecorationSet, EditorView, keymap } from '@codemirror/view';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Span } from '../tape/snapshot';
import type { Problem } from './problems';
import './editor.css';

export interface EditorProps {
  value: string;
  /** Without it, the text is read-only. */
  onChange?: (text: string) => void;
  /** The name that a screen reader gives it. */
  label?: string;
  /** Underlined in place, and listed below the text. */
  problems?: readonly Problem[];
  /** False if the page lists the problems itself. */
  listsProblems?: boolean;
  /** A stretch of the text to mark and bring into view, such as the source of the stepper's node. */
  mark?: Span | null;
  /** Called when the user moves the cursor without typing. */
  onCursor?: (line: number, column: number) => void;
}

const NO_PROBLEMS: readonly Problem[] = [];
const MOST_LISTED = 5;
const MOST_UNDERLINED = 500;

/** The span's offsets, held within the text, which may have changed since the span was found. */
function rangeOf(doc: Text, { line, column, endColumn }: Span): { from: number; to: number } {
  const { from, to } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  // What is missing at the end of a line is shown on its last character.
  return { from: Math.max(from, Math.min(from + column - 1, to - 1)), to: Math.min(from + endColumn - 1, to) };
}

const fromProps = Annotation.define<true>();
const setMark = StateEffect.define<DecorationSet>();

const markField = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (marks, { effects, changes }) => effects.find((effect) => effect.is(setMark))?.value ?? marks.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

/** On the lines themselves. CodeMirror's gutter is out of step with them until the editor has been scrolled into view. */
const lineNumbers = [
  EditorView.decorations.of(({ state: { doc }, viewport }) => {
    const [first, last] = [viewport.from, viewport.to].map((at) => doc.lineAt(at).number);
    const numbered = (line: number) =>
      Decoration.line({ attributes: { 'data-line': String(line) } }).range(doc.line(line).from);
    return Decoration.set(Array.from({ length: last - first + 1 }, (_, i) => numbered(first + i)));
  }),
  EditorView.editorAttributes.compute(['doc'], ({ doc }) => ({ style: `--digits: ${String(doc.lines).length}` })),
];

function showMark(view: EditorView, span: Span | null): void {
  const range = span && rangeOf(view.state.doc, span);
  if (!range || range.from >= range.to) {
    view.dispatch({ effects: setMark.of(Decoration.none) });
    return;
  }
  const line = Decoration.line({ class: 'cm-markedLine' }).range(view.state.doc.lineAt(range.from).from);
  const text = Decoration.mark({ class: 'cm-marked' }).range(range.from, range.to);
  view.dispatch({ effects: setMark.of(Decoration.set([line, text], true)) });
  if (view.hasFocus) return;
  // CodeMirror's own scrollIntoView would move the page too, away from the stepper.
  const { scrollDOM } = view;
  const { top, bottom } = view.lineBlockAt(range.from);
  if (top < scrollDOM.scrollTop || bottom + view.defaultLineHeight > scrollDOM.scrollTop + scrollDOM.clientHeight)
    scrollDOM.scrollTop = top - scrollDOM.clientHeight / 2;
}

/** `extensions` are read once, and their keys come before the usual ones. */
export function Editor(props: EditorProps & { label: string; extensions: Extension }) {
  const { value, label, problems = NO_PROBLEMS, listsProblems = true, mark = null } = props;
  const listed = listsProblems ? problems : NO_PROBLEMS;
  const isReadOnly = !props.onChange;
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView | null>(null);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const view = new EditorView({
      parent: host.current as HTMLElement,
      doc: latest.current.value,
      extensions: [
        lineNumbers,
        history(),
        bracketMatching(),
        markField,
        latest.current.extensions,
        keymap.of([...defaultKeymap, ...historyKeymap]),
        EditorState.readOnly.of(isReadOnly),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
        EditorView.updateListener.of(({ state, docChanged, selectionSet, transactions }) => {
          if (transactions.some((transaction) => transaction.annotation(fromProps))) return;
          if (docChanged) return latest.current.onChange?.(state.doc.toString());
          if (!selectionSet) return;
          const { head } = state.selection.main;
          const line = state.doc.lineAt(head);
          latest.current.onCursor?.(line.number, head - line.from + 1);
        }),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, [isReadOnly, label]);

  useLayoutEffect(() => {
    const view = editor.current as EditorView;
    const { doc } = view.state;
    if (value === doc.toString()) return;
    view.dispatch({ changes: { from: 0, to: doc.length, insert: value }, annotations: fromProps.of(true) });
  }, [value]);

  useLayoutEffect(() => {
    const view = editor.current as EditorView;
    const diagnostics = problems
      .slice(0, MOST_UNDERLINED)
      .flatMap(({ span, message }) =>
        span ? [{ ...rangeOf(view.state.doc, span), message, severity: 'error' as const }] : [],
      );
    view.dispatch(setDiagnostics(view.state, diagnostics));
  }, [problems]);

  useLayoutEffect(() => showMark(editor.current as EditorView, mark), [mark]);

  function goTo(span: Span): void {
    const view = editor.current as EditorView;
    view.dispatch({ selection: { anchor: rangeOf(view.state.doc, span).from }, scrollIntoView: true });
    view.focus();
  }

  return (
    <div class="program-editor">
      <div ref={host} />
      <div role="status">
        {listed.slice(0, MOST_LISTED).map(({ kind, message, span }) => (
          <p class="program-problem">
            <strong>{kind}</strong>{' '}
            {span && (
              <button type="button" onClick={() => goTo(span)}>
                line {span.line}
              </button>
            )}{' '}
            {message}
          </p>
        ))}
        {listed.length > MOST_LISTED && <p class="program-problem">And {listed.length - MOST_LISTED} more.</p>}
      </div>
    </div>
  );
}
