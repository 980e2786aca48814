import { useState } from 'preact/hooks';
import { counted } from '../../../web/files/problem';
import { useTraining } from '../../../web/training/hooks';
import type { Training } from '../../../web/training/training';
import { formatCount, messageOf } from '../../../web/ui/format';
import { Notice } from '../../../web/ui/Notice';
import { useProblem } from '../../../web/ui/problem';
import { ChoiceFields, usualChoices } from './ChoiceFields';
import { type Album, type FineTune, type Model, type Own, SCHEDULES, VERSION } from './demo';
import { FolderPicker } from './FolderPicker';
import { ModelPicker } from './ModelPicker';

function ModelFacts({ file, survey: { input, isFixed } }: Model) {
  const side = (name: keyof typeof isFixed) => (isFixed[name] ? input[name] : `any ${name}`);
  const size = isFixed.height || isFixed.width ? `${side('height')} × ${side('width')}` : 'any size';
  return (
    <p id="model">
      <strong>{file.name}</strong> takes {input.channels === 1 ? 'grey' : 'colour'} pictures of {size}, channels{' '}
      {input.isChannelsLast ? 'last' : 'first'}.
      {input.batch > 1 && ` Its batch is fixed at ${input.batch}, which makes it that many times slower here.`}
    </p>
  );
}

function AlbumFacts({ classes, pictures }: Album) {
  const countOf = (label: number) => pictures.filter((picture) => picture.label === label).length;
  return (
    <p id="album">
      <strong>
        {counted(pictures.length, 'picture')} in {classes.length} classes
      </strong>
      : {classes.map((name, label) => `${name} (${formatCount(countOf(label))})`).join(', ')}.
    </p>
  );
}

interface BeginProps {
  training: Training<FineTune>;
  /** `null` while something is missing. */
  own: Own | null;
  onBegun(): void;
}

/** The button that makes a run of what has been chosen. */
function Begin({ training, own, onBegun }: BeginProps) {
  const progress = useTraining(training, 'progress');
  const loading = useTraining(training, 'loading');
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useProblem();

  async function begin(own: Own): Promise<void> {
    const { settings, own: old } = training.state;
    const { trains } = own.choices;
    setProblem('');
    setBusy(true);
    try {
      await training.change({
        own,
        settings: { ...settings, ...(trains !== old?.choices.trains && SCHEDULES[trains]) },
      });
      onBegun();
    } catch (error) {
      setProblem(messageOf(error));
    } finally {
      setBusy(false);
    }
  }

  return (
    <>
      <div class="row">
        <button
          type="button"
          class={progress ? 'button' : 'button primary'}
          disabled={!own || isBusy}
          onClick={() => own && begin(own)}
        >
          {progress ? 'Begin a new run' : 'Replace the head'}
        </button>
        <span class="note">{isBusy ? loading?.status : !own && 'Choose a model and pictures first.'}</span>
        {isBusy && <progress value={loading?.share} aria-label="Pictures done" />}
      </div>
      {problem && <Notice tone="error">{problem}</Notice>}
    </>
  );
}

/** What the next run is made of. Nothing here touches the present run before its button is pressed. */
export function Setup({ training }: { training: Training<FineTune> }) {
  const relaxedSimd = useTraining(training, 'relaxedSimd') ?? false;
  const own = useTraining(training, 'own');
  const [draft, setDraft] = useState<Partial<Own>>({});
  const { model, album, choices } = { ...own, ...draft };
  const change = (news: Partial<Own>) => setDraft((old) => ({ ...old, ...news }));
  const isApplied = model === own?.model && album === own?.album && choices === own?.choices;
  return (
    <section class="card padded stack setup" aria-label="Your model and pictures">
      <div class="sources">
        <div class="stack">
          <ModelPicker
            relaxedSimd={relaxedSimd}
            onModel={(model) => change({ model, choices: usualChoices(model.survey) })}
          />
          {model && <ModelFacts {...model} />}
        </div>
        <div class="stack">
          <FolderPicker onAlbum={(album) => change({ album })} />
          {album && <AlbumFacts {...album} />}
        </div>
      </div>
      {model && choices && (
        <ChoiceFields
          survey={model.survey}
          choices={choices}
          onChange={(news) => change({ choices: { ...choices, ...news } })}
        />
      )}
      {own && !isApplied && <Notice>The run below does not have these changes. They are for a new run.</Notice>}
      <Begin
        training={training}
        own={model && album && choices ? { version: VERSION, model, album, choices } : null}
        onBegun={() => setDraft((now) => (now === draft ? {} : now))}
      />
    </section>
  );
}
