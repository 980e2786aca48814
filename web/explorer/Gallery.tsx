import { GALLERY } from './examples';
import { fragmentOf } from './state';

const EXAMPLES = Object.values(GALLERY).flat();
const FRAGMENTS = new Map(EXAMPLES.map((example) => [example, fragmentOf(example.state)]));

export const exampleOf = (program: string) => EXAMPLES.find(({ state }) => state.program === program);

/** The examples are links, so the browser's Back returns to what the learner had written. */
export function Gallery({ program }: { program: string }) {
  return (
    <nav class="examples" aria-label="Examples">
      {Object.entries(GALLERY).map(([group, examples]) => (
        <div key={group}>
          <span>{group}</span>
          {examples.map((example) => (
            <a key={example.title} href={FRAGMENTS.get(example)} aria-current={example.state.program === program}>
              {example.title}
            </a>
          ))}
        </div>
      ))}
    </nav>
  );
}
