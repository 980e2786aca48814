import { useState } from 'preact/hooks';
import { messageOf } from '../ui/format';
import { decodeState } from '../ui/url-state';
import { fragmentOf, LINK, type State } from './state';

export function ShareButton({ state }: { state: State }) {
  const [outcome, setOutcome] = useState<{ of: State; message: string } | null>(null);

  async function copy(): Promise<string> {
    const fragment = fragmentOf(state);
    decodeState(LINK, fragment); // throws if the link would not open
    history.replaceState(null, '', fragment);
    try {
      await navigator.clipboard.writeText(location.href);
      return 'Copied.';
    } catch {
      return 'Copy it from the address bar.';
    }
  }

  return (
    <div class="row share">
      <span role="status">{outcome?.of === state && outcome.message}</span>
      <button
        type="button"
        class="button small"
        onClick={async () => setOutcome({ of: state, message: await copy().catch(messageOf) })}
      >
        Copy link
      </button>
    </div>
  );
}
