// What a page needs of an editor's history, to undo its own state along with the text.
import { isolateHistory, redo, undo } from '@codemirror/commands';
import { EditorState, type Extension, Transaction } from '@codemirror/state';
import { ViewPlugin } from '@codemirror/view';

/** How the text was changed. To `replace` is to write over all of it. */
export type EditKind = 'type' | 'replace' | 'undo' | 'redo';

function kindOf(transaction: Transaction): EditKind {
  if (transaction.isUserEvent('undo')) return 'undo';
  if (transaction.isUserEvent('redo')) return 'redo';
  const { doc, selection } = transaction.startState;
  const { from, to } = selection.main;
  const isWritten = transaction.isUserEvent('input') || transaction.isUserEvent('delete');
  return isWritten && from < to && !(doc.sliceString(0, from) + doc.sliceString(to)).trim() ? 'replace' : 'type';
}

/** Tells the kind of each change before it is made. A text that the page puts in is undone by itself. */
export const watchingEdits = (onEdit: (kind: EditKind) => void): Extension =>
  EditorState.transactionExtender.of((transaction) => {
    if (!transaction.docChanged) return null;
    const kind = kindOf(transaction);
    onEdit(kind);
    if (!transaction.annotation(Transaction.userEvent)) return { annotations: isolateHistory.of('full') };
    return kind === 'replace' ? { annotations: isolateHistory.of('before') } : null;
  });

/** Ctrl+Z and its kin, while no field has the focus, as after a click on a link. */
export const undoingFromThePage: Extension = ViewPlugin.define((view) => {
  function listen(event: KeyboardEvent): void {
    const isInField = (event.target as Element).closest('input[type="text"], textarea, .cm-editor');
    const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
    if (isInField || (key !== 'z' && key !== 'y')) return;
    event.preventDefault();
    (key === 'y' || event.shiftKey ? redo : undo)(view);
  }
  addEventListener('keydown', listen);
  return { destroy: () => removeEventListener('keydown', listen) };
});
