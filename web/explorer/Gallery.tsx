import { EXAMPLES, GALLERY } from './examples';
import { fragmentOf } from './state';

const FRAGMENTS = new Map(EXAMPLES.map((example) => [example, fragmentOf(example.state)]));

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
