import { render } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { Confirm } from '../../web/ui/Confirm';
import { Board, DrawingForms } from './Board';
import { BLANK } from './drawing';
import { EXAMPLES, ownData, ownWork } from './examples';
import { Fitting } from './Fitting';
import { usePlotted } from './hooks';
import { Columns, Picker } from './OwnFile';
import { StorageNotice } from './StorageNotice';
import { type Obstacle, WorkStore } from './store';
import type { Drawing, Upload, Work } from './work';
import './curve-fit.css';

const store = new WorkStore();

function Page(stored: { work?: Work; obstacle?: Obstacle }) {
  const [work, setWork] = useState(stored.work ?? EXAMPLES[0].work);
  const [obstacle, setObstacle] = useState(stored.obstacle);
  const [unsaved, setUnsaved] = useState(0);
  /** The drawings that Undo goes back to. */
  const [earlier, setEarlier] = useState<Drawing[]>([]);
  const latest = useRef(work);
  const { data } = work;
  const { plotted, opened } = usePlotted(data);

  async function change(changes: Partial<Work>, mayReplace = false): Promise<void> {
    latest.current = { ...latest.current, ...changes };
    setWork(latest.current);
    setUnsaved((count) => count + 1);
    setObstacle(await store.write(latest.current, mayReplace));
    setUnsaved((count) => count - 1);
  }

  function replace(changes: Partial<Work>): void {
    setEarlier([]);
    change(changes);
  }

  function draw(drawing: Drawing): void {
    if (data.kind === 'drawing') setEarlier([...earlier, data]);
    change({ data: drawing });
  }

  function undo(): void {
    if (earlier.length === 0) return;
    setEarlier(earlier.slice(0, -1));
    change({ data: earlier.at(-1) });
  }

  function amend(bytes: Uint8Array, changes: Partial<Upload>): void {
    const { data } = latest.current;
    if (data.kind === 'file' && data.bytes === bytes) change({ data: { ...data, ...changes } });
  }

  async function openStored(): Promise<void> {
    const { work, obstacle } = await store.read();
    setObstacle(obstacle);
    if (!work) return;
    latest.current = work;
    setWork(work);
    setEarlier([]);
  }

  const [atStake, allAtStake] = [ownData(work), ownWork(work)];
  const tools = data.kind === 'drawing' && (
    <>
      <p class="note" id="drawing-help">
        Click or tap the upper chart to add a point, or a point to remove it. With the keyboard, the arrows move, Enter
        adds and Delete removes.
      </p>
      <div class="row">
        <button type="button" class="button small" disabled={earlier.length === 0} onClick={undo}>
          Undo
        </button>
        <Confirm
          class="button small"
          disabled={data.x.length === 0}
          question={atStake && `Delete ${atStake}?`}
          yes="Delete"
          onConfirm={() => draw({ ...BLANK, frame: data.frame })}
        >
          Clear the points
        </Confirm>
      </div>
      <DrawingForms drawing={data} onChange={draw} />
    </>
  );

  return (
    <div class="stack curve-fit" aria-busy={unsaved > 0}>
      {obstacle && <StorageNotice obstacle={obstacle} onReplace={() => change({}, true)} onOpen={openStored} />}
      <div class="row">
        <span class="note">Examples:</span>
        {EXAMPLES.map(({ name, work: example }) => (
          <Confirm
            key={name}
            class="button small"
            question={allAtStake && `Replace ${allAtStake} with the example “${name}”?`}
            yes="Replace it"
            onConfirm={() => replace(example)}
          >
            {name}
          </Confirm>
        ))}
      </div>
      <Fitting
        formula={work.formula}
        chosen={work.variable}
        starts={work.starts}
        plotted={plotted}
        isReading={data.kind === 'file' && !opened}
        onChange={change}
        board={data.kind === 'drawing' && <Board drawing={data} frame={plotted.frame} onChange={draw} onUndo={undo} />}
        tools={tools}
      />
      <section class="card padded stack" aria-label="Your own file">
        {data.kind === 'file' && opened && (
          <Columns upload={data} opened={opened} lines={plotted.lines} onChange={amend} />
        )}
        <Picker atStake={atStake} onChange={(data) => replace({ data })} />
        {data.kind === 'file' && (
          <div class="row">
            <Confirm
              class="button small"
              question={`Delete ${atStake} from this page?`}
              yes="Delete"
              onConfirm={() => replace({ data: BLANK })}
            >
              Forget my file, and draw points
            </Confirm>
          </div>
        )}
      </section>
    </div>
  );
}

const app = document.getElementById('app') as HTMLElement;
store.read().then((stored) => {
  render(<Page {...stored} />, app);
  app.removeAttribute('aria-busy');
});
