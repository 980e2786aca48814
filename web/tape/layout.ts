// Where the graph's nodes and edges go.
import { Graph, layout as runDagre } from '@dagrejs/dagre';
import type { TapeNode } from './snapshot';

export interface Point {
  x: number;
  y: number;
}

export interface Edge {
  from: number;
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
  edges: Edge[];
}

export type Direction = 'LR' | 'TB';

export const NODE = { width: 124, height: 66 };

/** Dagre's time goes with the ranks that edges cross, and one input that every node uses would make that quadratic. */
const MOST_CROSSED_RANKS = 600;

/** The edges, shortest first, each with the number of ranks that it crosses. Literals are part of their user's label. */
function linksOf(nodes: readonly TapeNode[]) {
  const ranks: number[] = [];
  const firstUse = new Map<number, number>();
  const links = nodes.flatMap(({ inputs }, to) => {
    ranks[to] = inputs.reduce((rank, input) => Math.max(rank, ranks[input] + 1), 0);
    return [...new Set(inputs)].filter((from) => nodes[from].kind !== 'literal').map((from) => ({ from, to }));
  });
  for (const { from, to } of links) firstUse.set(from, Math.min(ranks[to], firstUse.get(from) ?? Infinity));
  // A leaf stands just before its first user.
  const rankOf = (node: number) => ranks[node] || (firstUse.get(node) as number) - 1;
  return links
    .map((link) => ({ ...link, crosses: ranks[link.to] - rankOf(link.from) - 1 }))
    .sort((a, b) => a.crosses - b.crosses);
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
  const graph = new Graph().setGraph({ rankdir: direction, ranksep: 30, nodesep: 16, edgesep: 12 });
  const drawn = nodes.flatMap(({ kind }, node) => (kind === 'literal' ? [] : [node]));
  for (const node of drawn) graph.setNode(`n${node}`, { ...NODE });
  const links = linksOf(nodes);
  let crossed = 0;
  for (const { from, to, crosses } of links) {
    crossed += crosses;
    if (crossed <= MOST_CROSSED_RANKS) graph.setEdge(`n${from}`, `n${to}`, {});
  }
  runDagre(graph);

  const centres = new Map(drawn.map((node): [number, Point] => [node, graph.node(`n${node}`)]));
  const shifted = ({ x, y }: Point, side: number): Point =>
    direction === 'LR' ? { x: x + (side * NODE.width) / 2, y } : { x, y: y + (side * NODE.height) / 2 };
  const edges = links.map(({ from, to }) => {
    const route: Point[] | undefined = graph.edge(`n${from}`, `n${to}`)?.points;
    // Dagre's points fall by turns between two ranks and within one. An edge runs straight through each rank.
    const passes = (route ?? []).slice(1, -1).filter((_, i) => i % 2);
    const points = [
      shifted(centres.get(from) as Point, 1),
      ...passes.flatMap((point) => [shifted(point, -1), shifted(point, 1)]),
      shifted(centres.get(to) as Point, -1),
    ];
    return { from, to, path: curveThrough(points, direction), isFar: !route };
  });
  const { width, height } = drawn.length ? graph.graph() : NODE;
  return { width, height, centres, edges };
}
