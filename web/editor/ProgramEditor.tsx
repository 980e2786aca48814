// The editor of tensor programs.
import { acceptCompletion, autocompletion, completionKeymap } from '@codemirror/autocomplete';
import { keymap } from '@codemirror/view';
import { useMemo, useRef } from 'preact/hooks';
import { Editor, type EditorProps } from './Editor';
import { completing, programLanguage } from './language';

export interface ProgramEditorProps extends EditorProps {
  /** Names to offer as completions, beside the program's own. */
  functions?: readonly string[];
}

export function ProgramEditor({ functions = [], label = 'Program', ...props }: ProgramEditorProps) {
  const latest = useRef(functions);
  latest.current = functions;
  const extensions = useMemo(
    () => [
      programLanguage,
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
  return <Editor {...props} label={label} extensions={extensions} />;
}
