import { render } from 'preact';
import { useState } from 'preact/hooks';
import { useTraining } from '../../web/training/hooks';
import { Training } from '../../web/training/training';
import { Workbench } from '../../web/training/Workbench';
import { formatCount } from '../../web/ui/format';
import { Listing } from '../../web/ui/Listing';
import { Select } from '../../web/ui/Select';
import { AttentionMaps } from './AttentionMaps';
import licence from './data/LICENSE.txt?url';
import { DEFAULTS, DEPTHS, type GptView, MICRO_BATCHES, type TinyGpt, WIDTHS } from './demo';
import { GradientNorms } from './GradientNorms';
import source from './model.ts?raw';
import { OwnText } from './OwnText';
import { Prompt } from './Prompt';
import { Samples } from './Samples';
import stepSource from './step.ts?raw';
import './gpt.css';

const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
const training = new Training<TinyGpt>({ name: 'gpt', worker, defaults: DEFAULTS });

const figures = ({ heldOutLoss, baseline, parameters }: GptView) => ({
  'Held-out loss': heldOutLoss.toFixed(3),
  'Bigram’s loss': baseline.loss.toFixed(3),
  Parameters: formatCount(parameters),
});

/** The prompt is the start of the held-out text, until the visitor types another. */
function Conversation() {
  const excerpt = useTraining(training, 'view')?.text.excerpt ?? '';
  const [typed, setTyped] = useState<string | null>(null);
  const prompt = typed ?? excerpt;
  return (
    <div class="pair">
      <section>
        <h2>Give it a start</h2>
        <p class="note">It goes on from your words, while it trains or after.</p>
        <Prompt training={training} prompt={prompt} onChange={setTyped} />
      </section>
      <section>
        <h2>What it attends to</h2>
        <p class="note">Each row of a map is a character of the prompt, looking back.</p>
        <AttentionMaps training={training} prompt={prompt} />
      </section>
    </div>
  );
}

function Page() {
  const settings = useTraining(training, 'settings');
  const runId = useTraining(training, 'runId');
  const field = (label: string, name: 'depth' | 'width' | 'microBatches', options: number[]) => (
    <Select
      label={label}
      value={settings[name]}
      options={options}
      onChange={(value) => training.configure({ [name]: value })}
    />
  );
  return (
    <Workbench
      training={training}
      source={source}
      figures={figures}
      stage={<Samples key={runId} training={training} />}
      fields={
        <>
          {field('Blocks', 'depth', DEPTHS)}
          {field('Width', 'width', WIDTHS)}
          {field('Micro-batches', 'microBatches', MICRO_BATCHES)}
        </>
      }
      data={<OwnText training={training} />}
    >
      <Conversation />
      <h2>Gradients by layer</h2>
      <p class="note">
        Each step adds up its micro-batches in a <code>GradientCheckpointer</code>, which keeps the last two results.
      </p>
      <div class="pair">
        <GradientNorms training={training} />
        <Listing caption="A step, as it runs" source={stepSource} />
      </div>
    </Workbench>
  );
}

render(<Page />, document.getElementById('app') as HTMLElement);
document.getElementById('licence')?.setAttribute('href', licence);
