// Where the graph's nodes and edges go.
import { Graph, layout as runDagre } from '@dagrejs/dagre';
import type { TapeNode } from './snapshot';
import { operationsOf } from './timeline';

export interface Point {
  x: number;
  y: number;
}

/** By its middle. */
export interface Box extends Point {
  width: number;
  height: number;
}

export interface Edge {
  from: number;
  /** The first output of the operation that takes it. */
  to: number;
  /** An SVG path. */
  path: string;
  /** Whether it is too long to be led round the nodes in its way. */
  isFar: boolean;
}

export interface Layout {
  width: number;
  height: number;
  /** The middle of each node that is drawn. */
  centres: Map<number, Point>;
  /** The frames round the outputs of each operation that has several, by the first of them. */
  frames: Map<number, Box>;
  edges: Edge[];
}

export type Direction = 'LR' | 'TB';

export const NODE = { width: 112, height: 66 };

/** Between the outputs of one operation, and round them. */
const GAP = 6;

/** Dagre's time grows fast with the edges that close a loop, and with the ranks that they span. */
const MOST_LOOP_RANKS = 700;

const drawnInputs = (nodes: readonly TapeNode[], node: number): number[] =>
  [...new Set(nodes[node].inputs)].filter((input) => nodes[input].kind !== 'literal');

/**
 * The edges, each with the ranks that it spans when every node stands just before its first user, and whether dagre
 * is to route it. The short ones go first. Literals have no edges, being part of their user's label.
 * An operation is one node here, however many outputs it has.
 */
function linksOf(nodes: readonly TapeNode[]) {
  const links = operationsOf(nodes).flatMap((to) =>
    [...new Set(drawnInputs(nodes, to).map((input) => nodes[input].outputs[0]))].map((from) => ({ from, to })),
  );
  const ranks = nodes.map(() => 0);
  for (const { from, to } of links) ranks[to] = Math.max(ranks[to], ranks[from] + 1);
  for (const { from } of links) ranks[from] = Infinity;
  for (const { from, to } of [...links].reverse()) ranks[from] = Math.min(ranks[from], ranks[to] - 1);

  const parents = nodes.map((_, node) => node);
  const rootOf = (node: number): number => (parents[node] === node ? node : rootOf(parents[node]));
  let spent = 0;
  return links
    .map(({ from, to }) => ({ from, to, span: ranks[to] - ranks[from] }))
    .sort((a, b) => a.span - b.span)
    .map((link) => {
      const [one, other] = [rootOf(link.from), rootOf(link.to)];
      parents[other] = one;
      if (one !== other && link.span === 1) return { ...link, isRouted: true };
      spent += link.span;
      return { ...link, isRouted: spent <= MOST_LOOP_RANKS };
    });
}

/** A curve through the points that leaves and meets each of them along the flow. */
function curveThrough([first, ...rest]: Point[], direction: Direction): string {
  const curves = rest.map((to, i) => {
    const from = rest[i - 1] ?? first;
    const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
    const handles = direction === 'LR' ? [x, from.y, x, to.y] : [from.x, y, to.x, y];
    return `C${[...handles, to.x, to.y].join(' ')}`;
  });
  return `M${first.x} ${first.y}${curves.join('')}`;
}

export function layOut(nodes: readonly TapeNode[], direction: Direction): Layout {
  const links = linksOf(nodes);
  // Dagre finds better ranks, but only if it sees every edge. Else it is held to these.
  const isWhole = links.every(({ isRouted }) => isRouted);
  const ranker = isWhole ? 'network-simplex' : 'tight-tree';
  const graph = new Graph().setGraph({ rankdir: direction, ranker, ranksep: 26, nodesep: 16, edgesep: 12 });
  const drawn = nodes.flatMap(({ kind, outputs }, node) => (kind === 'literal' || node !== outputs[0] ? [] : [node]));
  // The outputs of one operation stand side by side, across the flow.
  const [dx, dy] = direction === 'LR' ? [0, NODE.height + GAP] : [NODE.width + GAP, 0];
  for (const node of drawn) {
    const more = nodes[node].outputs.length - 1;
    const rim = more && 2 * GAP;
    graph.setNode(`n${node}`, { width: NODE.width + more * dx + rim, height: NODE.height + more * dy + rim });
  }
  for (const { from, to, span, isRouted } of links)
    if (isRouted) graph.setEdge(`n${from}`, `n${to}`, { minlen: isWhole ? 1 : span });
  runDagre(graph);

  const boxOf = (node: number): Box => graph.node(`n${nodes[node].outputs[0]}`);
  function cellOf(node: number): Box {
    const [{ x, y }, { outputs }] = [boxOf(node), nodes[node]];
    const offset = node - outputs[0] - (outputs.length - 1) / 2;
    return { x: x + offset * dx, y: y + offset * dy, ...NODE };
  }
  const centres = new Map(drawn.flatMap((node) => nodes[node].outputs).map((node) => [node, cellOf(node)]));
  const frames = new Map(drawn.filter((node) => nodes[node].outputs.length > 1).map((node) => [node, boxOf(node)]));
  const shifted = ({ x, y, width, height }: Box, side: number): Point =>
    direction === 'LR' ? { x: x + (side * width) / 2, y } : { x, y: y + (side * height) / 2 };
  const edges = operationsOf(nodes).flatMap((to) =>
    drawnInputs(nodes, to).map((from) => {
      const route: Point[] | undefined = graph.edge(`n${nodes[from].outputs[0]}`, `n${to}`)?.points;
      // Dagre's points fall by turns between two ranks and within one. An edge runs straight through each rank.
      const passes = (route ?? []).slice(1, -1).filter((_, i) => i % 2);
      const points = [
        shifted(cellOf(from), 1),
        ...passes.flatMap((point) => [-1, 1].map((side) => shifted({ ...point, ...NODE }, side))),
        shifted(boxOf(to), -1),
      ];
      return { from, to, path: curveThrough(points, direction), isFar: !route };
    }),
  );
  const { width, height } = drawn.length ? graph.graph() : NODE;
  return { width, height, centres, frames, edges };
}
