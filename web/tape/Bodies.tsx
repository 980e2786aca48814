// The functions that a node calls, as both passes show them.
import { formatCount, formatShape } from '../ui/format';
import { Part } from './parts';
import { abridged } from './rules';
import type { TapeNode } from './snapshot';

export function Bodies({ nodes, node }: { nodes: readonly TapeNode[]; node: number }) {
  const { bodies, inputs } = nodes[node];
  // Only a choice has two bodies, and its first input is the predicate.
  const taken = bodies.length === 2 ? Number(!nodes[inputs[0]].value.values[0]) : null;
  return (
    <>
      {bodies.map(({ title, lines, omitted }, k) => (
        <Part key={k} title={taken === null ? title : `${title} (${k === taken ? 'taken' : 'not taken'})`}>
          <ol class="tape-body">
            {lines.map(({ depth, name, text, shapes }, i) => (
              <li key={i} style={{ '--depth': depth }}>
                {name ? (
                  <span>
                    <b>{name}</b> = {text}
                  </span>
                ) : (
                  <em>{text}</em>
                )}{' '}
                <small>{abridged(shapes.map(formatShape), ' ')}</small>
              </li>
            ))}
          </ol>
          {omitted > 0 && <p>And {formatCount(omitted)} more lines.</p>}
        </Part>
      ))}
    </>
  );
}
