// The tape as Wengert wrote it: a list, one tensor a row.
import { useLayoutEffect, useRef } from 'preact/hooks';
import { formatShape } from '../ui/format';
import { expressionOf } from './rules';
import { classesOf, type Scene } from './scene';
import { Glimpse } from './Values';

export function TapeList({ scene }: { scene: Scene }) {
  const {
    snapshot: { nodes },
    known,
    current,
  } = scene;
  const hasLines = nodes.some(({ source }) => source);
  const frame = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    // scrollIntoView would move the page too.
    const list = frame.current as HTMLElement;
    const row = list.querySelector<HTMLElement>('.is-current');
    const top = row ? row.offsetTop - list.scrollTop : -list.scrollTop;
    const margin = row?.offsetHeight ?? 0;
    if (top < margin || top + margin > list.clientHeight) list.scrollTop += top - list.clientHeight / 2;
  }, [current[0]]);

  return (
    <div ref={frame} class="tape-list">
      <table>
        <thead>
          <tr>
            {hasLines && <th scope="col">Line</th>}
            <th scope="col">Tensor</th>
            <th scope="col">Shape</th>
            <th scope="col">Value</th>
            <th scope="col">Gradient</th>
          </tr>
        </thead>
        <tbody>
          {nodes.map(({ kind, name, source, value, refusal, outputs }, node) => {
            if (kind === 'literal') return null;
            const { hasValue, gradient } = known[node];
            return (
              <tr
                key={node}
                class={classesOf(scene, node) + (node === outputs.at(-1) ? '' : ' is-continued')}
                data-name={name}
                onPointerEnter={() => scene.onHover(node)}
                onPointerLeave={() => scene.onHover(null)}
              >
                {hasLines && <td>{source?.line}</td>}
                <th scope="row">
                  <button
                    type="button"
                    aria-current={node === current[0] ? 'step' : undefined}
                    onClick={() => scene.onPick(node)}
                  >
                    <b>{name}</b> {kind === 'operation' && '= '}
                    <span>{expressionOf(nodes, nodes[node])}</span>
                    {outputs.length > 1 && (
                      <small>
                        {' '}
                        output {node - outputs[0] + 1} of {outputs.length}
                      </small>
                    )}
                  </button>
                </th>
                <td>{formatShape(value.shape)}</td>
                <td class="tape-value">{hasValue && <Glimpse of={value} />}</td>
                <td class="tape-gradient">{refusal ? 'refused' : gradient && <Glimpse of={gradient} />}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
