// The editor of tensor programs.
import { acceptCompletion, autocompletion, completionKeymap } from '@codemirror/autocomplete';
import { keymap } from '@codemirror/view';
import { useMemo, useRef } from 'preact/hooks';
import type { Snapshot } from '../tape/snapshot';
import { Notice } from '../ui/Notice';
import { WithCode } from '../ui/WithCode';
import { Editor, type EditorProps } from './Editor';
import { type EditKind, undoingFromThePage, watchingEdits } from './history';
import { completing, programLanguage } from './language';
import { slipsIn } from './slips';

const MOST_SLIPS = 3;

export interface ProgramEditorProps extends Omit<EditorProps, 'onChange'> {
  /** Without it, the text is read-only. */
  onChange?: (text: string, kind: EditKind) => void;
  /** The program's tape, which shows more of its slips than the text alone does. */
  snapshot?: Snapshot | null;
  /** Lets Ctrl+Z undo while no field has the focus. For a page with one editor. */
  takesPageKeys?: boolean;
  /** Names to offer as completions, beside the program's own. */
  functions?: readonly string[];
}

export function ProgramEditor({
  functions = [],
  label = 'Program',
  onChange,
  snapshot,
  takesPageKeys,
  ...props
}: ProgramEditorProps) {
  const latest = useRef(functions);
  latest.current = functions;
  const kind = useRef<EditKind>('type');
  const extensions = useMemo(
    () => [
      programLanguage,
      watchingEdits((latest) => {
        kind.current = latest;
      }),
      takesPageKeys ? undoingFromThePage : [],
      // Enter always starts a line: `y = x` must not turn into `y = exp`.
      autocompletion({
        override: [completing(() => latest.current)],
        icons: false,
        defaultKeymap: false,
        interactionDelay: 0,
      }),
      keymap.of([{ key: 'Tab', run: acceptCompletion }, ...completionKeymap.filter(({ key }) => key !== 'Enter')]),
    ],
    [],
  );
  const slips = onChange ? slipsIn(props.value, snapshot) : [];
  return (
    <>
      <Editor
        {...props}
        label={label}
        extensions={extensions}
        onChange={onChange && ((text) => onChange(text, kind.current))}
      />
      {slips.slice(0, MOST_SLIPS).map((slip) => (
        <Notice tone="warning">
          <WithCode>{slip}</WithCode>
        </Notice>
      ))}
    </>
  );
}
