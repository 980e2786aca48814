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

export const NODE = { width: 112, height: 66 };

/** Dagre's time grows fast with the edges that close a loop, and with the ranks that they span. */
const MOST_LOOP_RANKS = 700;

/**
 * The edges, each with the ranks that it spans when every node stands just before its first user, and whether dagre
 * is to route it. The short ones go first. Literals have no edges, being part of their user's label.
 */
function linksOf(nodes: readonly TapeNode[]) {
  const links = nodes.flatMap(({ inputs }, to) =>
    [...new Set(inputs)].filter((from) => nodes[from].kind !== 'literal').map((from) => ({ from, to })),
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
  const drawn = nodes.flatMap(({ kind }, node) => (kind === 'literal' ? [] : [node]));
  for (const node of drawn) graph.setNode(`n${node}`, { ...NODE });
  for (const { from, to, span, isRouted } of links)
    if (isRouted) graph.setEdge(`n${from}`, `n${to}`, { minlen: isWhole ? 1 : span });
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
