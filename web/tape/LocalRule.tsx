// A node's rule, as both passes show it.
import type { ComponentChildren } from 'preact';
import { Part } from './parts';
import { omissionsOf } from './rules';
import type { TapeNode } from './snapshot';
import { localRule, symbolsOf } from './symbols';

interface Props {
  nodes: readonly TapeNode[];
  node: number;
  children?: ComponentChildren;
}

export function LocalRule({ nodes, node, children }: Props) {
  const { op, inputs } = nodes[node];
  const { text, meanings } = localRule(nodes[node], symbolsOf(nodes, node));
  const omissions = omissionsOf(nodes, nodes[node]);
  const hasVector = op === 'matmul' && inputs.some((input) => nodes[input].value.shape.length === 1);
  return (
    <Part title="Local rule">
      <div class="tape-rule">{text}</div>
      {meanings.length > 0 && <p>Here {meanings.join(', ')}.</p>}
      {hasVector && <p>A vector on the left of the product counts as a row, and one on the right as a column.</p>}
      {omissions.length > 0 && (
        <p>As written, the rule leaves out {omissions.join(' and ')}. The engine's result does not.</p>
      )}
      {children}
    </Part>
  );
}
