import { useLayoutEffect, useState } from 'preact/hooks';
import { countAndLines } from '../../web/files/csv/Fold';
import { MAX_TABLE_BYTES } from '../../web/files/csv/limits';
import { RULES, type TableOptions } from '../../web/files/csv/options';
import { TableReview } from '../../web/files/csv/TableReview';
import { FilePicker } from '../../web/files/FilePicker';
import { counted, FileProblem } from '../../web/files/problem';
import { formatCount, messageOf } from '../../web/ui/format';
import { Notice } from '../../web/ui/Notice';
import { Select } from '../../web/ui/Select';
import { chooseColumns, type Plotted } from './columns';
import { open } from './opening';
import type { Opened } from './sheet';
import type { Upload } from './work';

type File = Pick<Upload, 'name' | 'bytes' | 'options'>;

const focus = (button: HTMLButtonElement | null) => button?.focus();

interface PickerProps {
  /** What a file would replace, if that is the visitor's own. */
  atStake: string | null;
  onChange(upload: Upload): void;
}

/** Takes a file. It waits here, and replaces nothing, until it can be read and the visitor has agreed. */
export function Picker({ atStake, onChange }: PickerProps) {
  const [waiting, setWaiting] = useState<{ file: File; opened: Opened } | null>(null);
  const { sheet, problem, review } = waiting?.opened ?? {};
  const upload: Upload | undefined =
    waiting && sheet ? { kind: 'file', ...waiting.file, ...chooseColumns(sheet) } : undefined;

  async function take(file: File): Promise<void> {
    const opened = await open(file);
    setWaiting(opened.sheet || opened.review ? { file, opened } : null);
    if (!opened.sheet && !opened.review) throw new FileProblem(opened.problem);
  }

  function use(): void {
    setWaiting(null);
    if (upload) onChange(upload);
  }

  // What is at stake is judged now, since the visitor may have drawn while the file was read.
  useLayoutEffect(() => {
    if (upload && !atStake) use();
  }, [waiting]);

  const question = `Replace ${atStake} with ${waiting?.file.name}?`;
  return (
    <>
      <FilePicker
        label="Choose a CSV file"
        hint="One point on each row, as any spreadsheet saves it."
        maxBytes={MAX_TABLE_BYTES}
        onFiles={([file]) => take({ ...file, options: { rules: RULES } })}
      />
      {upload && (
        <div class="notice warning row" role="alertdialog" aria-label={atStake ? question : 'Use the file?'}>
          {atStake ? question : `Use ${upload.name}?`}
          <button type="button" class="button small" onClick={use}>
            Replace it
          </button>
          <button ref={focus} type="button" class="button small" onClick={() => setWaiting(null)}>
            Keep it
          </button>
        </div>
      )}
      {waiting && !upload && review && (
        <>
          <Notice tone="error">
            {waiting.file.name} is not in use. {problem}
            <div class="row">
              <button type="button" class="button small" onClick={() => setWaiting(null)}>
                Leave this file
              </button>
            </div>
          </Notice>
          <TableReview
            review={review}
            options={waiting.file.options}
            onChange={(options) => take({ ...waiting.file, options })}
          />
        </>
      )}
    </>
  );
}

interface ColumnsProps {
  upload: Upload;
  opened: Opened;
  lines: Plotted['lines'];
  /** Changes the file in use, if it is still the one with these bytes. */
  onChange(bytes: Uint8Array, change: Partial<Upload>): void;
}

/** The choice of columns, what was left out, and the ways to overrule that. */
export function Columns({ upload, opened: { sheet, problem, review }, lines, onChange }: ColumnsProps) {
  const { name, bytes, options } = upload;
  const [refusal, setRefusal] = useState('');

  async function reopen(options: TableOptions): Promise<void> {
    setRefusal('');
    const { sheet, problem } = await open({ bytes, options });
    if (!sheet) throw new FileProblem(problem);
    onChange(bytes, { options, ...chooseColumns(sheet, upload) });
  }

  const reviewing = review && <TableReview review={review} options={options} onChange={reopen} />;
  if (!sheet || !lines) {
    return (
      <>
        <Notice tone="error">
          {name} is kept, but could not be read. {problem}
        </Notice>
        {reviewing}
      </>
    );
  }

  const choice = chooseColumns(sheet, upload);
  const names = sheet.columns.map((column) => column.name);
  return (
    <>
      <p>
        <strong>{name}</strong> has {counted(sheet.lines.length, 'row')}, and the fit uses{' '}
        {formatCount(lines.used.length)}.
      </p>
      <div class="fields">
        <Select
          label="Column for x"
          value={choice.x}
          options={names}
          onChange={(x) => onChange(bytes, { ...choice, x })}
        />
        <Select
          label="Column for y"
          value={choice.y}
          options={names}
          onChange={(y) => onChange(bytes, { ...choice, y })}
        />
      </div>
      {choice.x === choice.y && <Notice tone="warning">x and y are the same column.</Notice>}
      {lines.lacking.length > 0 && (
        <Notice tone="warning">Rows left out for lack of x or y: {countAndLines(lines.lacking)}.</Notice>
      )}
      {sheet.notes.length > 0 && <Notice>{sheet.notes.join(' ')}</Notice>}
      {reviewing}
      <label class="row">
        <input
          type="checkbox"
          checked={sheet.hasHeader}
          onChange={() =>
            reopen({ ...options, hasHeader: !sheet.hasHeader }).catch((error) => setRefusal(messageOf(error)))
          }
        />
        The first row names the columns
      </label>
      {refusal && <Notice tone="error">Nothing was changed. {refusal}</Notice>}
    </>
  );
}
