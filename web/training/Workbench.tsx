import type { ComponentChildren } from 'preact';
import { Listing } from '../ui/Listing';
import { Controls } from './Controls';
import type { Demo } from './demo';
import { Figures } from './Figures';
import { useTraining } from './hooks';
import { KeptRuns, StorageNotice } from './KeptRuns';
import { LossChart } from './LossChart';
import { Notices } from './Notices';
import { RunSettings } from './RunSettings';
import type { Training } from './training';
import { type FileNotes, WeightFiles } from './WeightFiles';
import './workbench.css';

interface Props<D extends Demo> {
  training: Training<D>;
  /** The text of the demo's model file. */
  source: string;
  /** The demo's own figures, by label. They stand before the frame's. */
  figures(view: D['view']): Record<string, string>;
  /** What the chart calls a view's `heldOutLoss`. */
  heldOutLabel?: string;
  /** Spaces the chart's losses by ratio. */
  logLoss?: boolean;
  /** The main picture, which stands beside the chart. */
  stage: ComponentChildren;
  /** A card that stands above the chart. */
  aside?: ComponentChildren;
  /** The demo's own fields, which stand before the learning rate, the steps and the seed. */
  fields?: ComponentChildren;
  /** Its picker for the visitor's own data. */
  data?: ComponentChildren;
  fileNotes?: FileNotes;
  /** Further sections, which stand above the settings. */
  children?: ComponentChildren;
}

function ModelFile<D extends Demo>({ training, source }: Pick<Props<D>, 'training' | 'source'>) {
  const relaxedSimd = useTraining(training, 'relaxedSimd');
  const caption = (
    <>
      The model, as it runs
      <span id="engine">{relaxedSimd !== null && `${relaxedSimd ? 'relaxed' : 'plain'} SIMD`}</span>
    </>
  );
  return <Listing caption={caption} source={source} />;
}

/** A demo's page, between its introduction and its credits. */
export function Workbench<D extends Demo>(props: Props<D>) {
  const { training, source, figures, heldOutLabel = 'Held-out loss', logLoss = false } = props;
  return (
    <div class="workbench">
      <div class="helm">
        <Controls training={training} />
        <KeptRuns training={training} />
        <Notices training={training} />
      </div>
      <StorageNotice training={training} />
      <div class="pair">
        <div class="card padded stack">{props.stage}</div>
        <div class="stack beside">
          {props.aside}
          <section class="card padded stack" aria-label="Progress">
            <Figures training={training} figures={figures} />
            <LossChart training={training} heldOutLabel={heldOutLabel} log={logLoss} />
          </section>
        </div>
      </div>
      {props.children}
      <h2>Make it your own</h2>
      <div class="pair">
        <div class="stack">
          <section class="card padded stack" aria-label="Settings">
            <div class="fields">
              {props.fields}
              <RunSettings training={training} />
            </div>
            <p class="note">
              The learning rate and the steps change the run in progress. The rest begin a new one, and a trained run is
              kept to go back to.
            </p>
          </section>
          {props.data && (
            <section class="card padded stack" aria-label="Data">
              {props.data}
            </section>
          )}
          <WeightFiles training={training} notes={props.fileNotes} />
        </div>
        <ModelFile training={training} source={source} />
      </div>
    </div>
  );
}
