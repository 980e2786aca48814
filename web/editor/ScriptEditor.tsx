// The editor of JavaScript.
import { javascriptLanguage } from '@codemirror/lang-javascript';
import { HighlightStyle, indentOnInput, syntaxHighlighting } from '@codemirror/language';
import { keymap } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { useMemo, useRef } from 'preact/hooks';
import { Editor, type EditorProps } from './Editor';

export interface ScriptEditorProps extends EditorProps {
  /** Called on Ctrl+Enter, or Cmd+Enter on a Mac. */
  onRun?: () => void;
}

const colours = HighlightStyle.define([
  { tag: tags.comment, color: 'var(--muted)' },
  { tag: tags.literal, color: 'var(--warm)' },
  { tag: tags.keyword, color: 'var(--accent)' },
]);

/** Tab is left to move the focus. The `problem` of `runScript` can be given among `problems` as it is. */
export function ScriptEditor({ onRun, label = 'JavaScript', ...props }: ScriptEditorProps) {
  const latest = useRef(onRun);
  latest.current = onRun;
  const extensions = useMemo(() => {
    const run = () => {
      latest.current?.();
      return latest.current !== undefined;
    };
    return [javascriptLanguage, syntaxHighlighting(colours), indentOnInput(), keymap.of([{ key: 'Mod-Enter', run }])];
  }, []);
  return <Editor {...props} label={label} extensions={extensions} />;
}
