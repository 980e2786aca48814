import { useRef } from 'preact/hooks';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { formatCount } from '../../web/ui/format';
import type { GptView, TinyGpt } from './demo';

const EARLIER = 3;
/** An earlier sample is kept once the run has gone this many times as far. */
const STRIDE = 2.5;

interface Sample {
  step: number;
  text: string;
}

/** The samples of this run so far, newest first, and ever fewer the longer it runs. */
function useSamples(training: Training<TinyGpt>): Sample[] {
  const view = useTraining(training, 'view');
  const log = useRef<{ view: GptView | null; samples: Sample[] }>({ view, samples: [] });
  if (view && (view !== log.current.view || log.current.samples.length === 0)) {
    const { step } = view;
    const [last, ...kept] = log.current.samples.filter((sample) => sample.step < step);
    const isMilestone = last && last.step >= STRIDE * (kept[0]?.step ?? 0);
    log.current = { view, samples: [{ step, text: view.sample }, ...(isMilestone ? [last] : []), ...kept] };
  }
  return log.current.samples;
}

/** What the model writes with no prompt, now and earlier in the run. */
export function Samples({ training }: { training: Training<TinyGpt> }) {
  const [now, ...earlier] = useSamples(training);
  const shown = earlier.length > EARLIER ? [...earlier.slice(0, EARLIER - 1), ...earlier.slice(-1)] : earlier;
  if (!now) return null;
  return (
    <>
      <figure>
        <figcaption class="note">What it writes at step {formatCount(now.step)}</figcaption>
        <p class="writing" id="sample" dir="auto">
          {now.text}
        </p>
      </figure>
      {shown.map(({ step, text }) => (
        <figure key={step} class="earlier">
          <figcaption class="note">At step {formatCount(step)}</figcaption>
          <p dir="auto">{text}</p>
        </figure>
      ))}
      {earlier.length === 0 && (
        <p class="note">As it trains, earlier samples stay here, so that you can see how far it has come.</p>
      )}
    </>
  );
}
