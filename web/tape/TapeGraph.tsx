// The tape as a graph: HTML nodes over SVG edges.
import type { TargetedKeyboardEvent } from 'preact';
import { useId, useLayoutEffect, useMemo } from 'preact/hooks';
import { formatShape } from '../ui/format';
import { type Edge, layOut, NODE, type Point } from './layout';
import { isScalar } from './preview';
import { expressionOf } from './rules';
import { classesOf, type Scene } from './scene';
import { usePanZoom } from './usePanZoom';
import { Glimpse } from './Values';

/** Below this the labels cannot be read, so a larger graph opens on a part of itself. */
const LEGIBLE_SCALE = 0.72;
const NARROW = 520;
/** Of a longer name the end is shown, since that is where a model's parameters differ. */
const LONGEST_NAME = 12;
const PAN_OF_KEY: Record<string, [number, number]> = {
  ArrowLeft: [80, 0],
  ArrowRight: [-80, 0],
  ArrowUp: [0, 80],
  ArrowDown: [0, -80],
};

const EDGE_STATES = ['plain', 'forward', 'backward', 'trouble'] as const;

function stateOf({ snapshot, moment, trouble }: Scene, { from, to }: Edge): (typeof EDGE_STATES)[number] {
  if (trouble?.path.has(from) && snapshot.nodes[to].outputs.some((output) => trouble.path.has(output)))
    return 'trouble';
  if (to !== moment.node || moment.phase === 'seed') return 'plain';
  if (moment.phase === 'forward') return 'forward';
  return snapshot.nodes[to].inputs.some((input, i) => input === from && moment.step.shares[i]) ? 'backward' : 'plain';
}

function GraphNode({ scene, node, centre }: { scene: Scene; node: number; centre: Point }) {
  const { nodes } = scene.snapshot;
  const { name, value, refusal } = nodes[node];
  const { hasValue, gradient } = scene.known[node];
  const expression = expressionOf(nodes, nodes[node]);
  return (
    // The stepper and the list reach every node from the keyboard, without hundreds of tab stops.
    <button
      type="button"
      tabIndex={-1}
      class={`tape-node ${classesOf(scene, node)}`}
      data-name={name}
      title={`${name}: ${expression}`}
      style={{
        left: `${centre.x - NODE.width / 2}px`,
        top: `${centre.y - NODE.height / 2}px`,
        width: `${NODE.width}px`,
        height: `${NODE.height}px`,
      }}
      onClick={() => scene.onPick(node)}
      onPointerEnter={() => scene.onHover(node)}
      onPointerLeave={() => scene.onHover(null)}
    >
      <span class="tape-node-head">
        <b>{name.length > LONGEST_NAME ? `…${name.slice(1 - LONGEST_NAME)}` : name}</b>
        {!isScalar(value) && <small>{formatShape(value.shape).replaceAll(' ', '')}</small>}
      </span>
      <span class="tape-node-expression">{expression}</span>
      <span class="tape-node-numbers">
        <span class="tape-value">{hasValue && <Glimpse of={value} room={6} />}</span>
        <span class="tape-gradient">{refusal ? 'refused' : gradient && <Glimpse of={gradient} room={6} />}</span>
      </span>
    </button>
  );
}

export function TapeGraph({ scene }: { scene: Scene }) {
  const { snapshot, trouble, known } = scene;
  const [current] = scene.current;
  const { frame, sheet, width, height, camera } = usePanZoom();
  const id = useId();
  const direction = width < NARROW ? 'TB' : 'LR';
  // New values leave the layout, and the user's view of it, as they are.
  const wiring = useMemo(
    () =>
      snapshot.nodes
        .map(({ kind, inputs, outputs }, node) => node === outputs[0] && `${kind === 'literal'}${inputs}`)
        .join(),
    [snapshot],
  );
  const layout = useMemo(() => (width ? layOut(snapshot.nodes, direction) : null), [wiring, direction, width > 0]);

  function reveal(node: number | undefined): void {
    const centre = layout?.centres.get(node ?? 0);
    if (layout && centre) camera.reveal(centre, layout);
  }
  useLayoutEffect(() => reveal(current), [current]);
  useLayoutEffect(() => {
    if (layout) camera.fit(layout, LEGIBLE_SCALE);
    // At the end, where a tape opens, its trouble matters most. A step that was asked for comes before that.
    reveal((scene.isAtEnd ? trouble?.culprits[0] : undefined) ?? current);
  }, [layout, width, height, trouble?.culprits[0]]);

  const tools = [
    { key: '-', label: 'Zoom out', text: '−', act: () => camera.zoomBy(1 / 1.3) },
    { key: '+', label: 'Zoom in', text: '+', act: () => camera.zoomBy(1.3) },
    { key: '0', label: 'Fit the whole graph', text: 'Fit', act: () => layout && camera.fit(layout) },
  ];

  function onKeyDown(event: TargetedKeyboardEvent<HTMLElement>): void {
    const pan = event.shiftKey && PAN_OF_KEY[event.key];
    const tool = tools.find(({ key }) => key === event.key.replace('=', '+'));
    if (event.ctrlKey || event.metaKey || !(pan || tool)) return;
    event.preventDefault();
    if (pan) camera.panBy(...pan);
    tool?.act();
  }

  return (
    <div class="tape-graph">
      {/* biome-ignore lint/a11y/useSemanticElements: it is one tab stop, inside which keys move the view */}
      <div
        ref={frame}
        class="tape-frame"
        role="group"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: likewise
        tabIndex={0}
        onKeyDown={onKeyDown}
        aria-label="The tape as a graph. Left and right step; with Shift the arrows pan; plus and minus zoom"
      >
        <div ref={sheet} class="tape-sheet">
          <svg aria-hidden="true" width={layout?.width} height={layout?.height}>
            {EDGE_STATES.map((state) => (
              <marker
                key={state}
                id={`${id}-${state}`}
                class={`is-${state}`}
                viewBox="0 0 8 8"
                refX="7"
                refY="4"
                markerWidth="8"
                markerHeight="8"
                markerUnits="userSpaceOnUse"
                orient="auto-start-reverse"
              >
                <path d="M0 0L8 4L0 8z" />
              </marker>
            ))}
            {[...(layout?.frames ?? [])].map(([node, { x, y, width, height }]) => (
              <rect
                key={node}
                class={node === current ? `tape-outputs is-${scene.moment.phase}` : 'tape-outputs'}
                x={x - width / 2}
                y={y - height / 2}
                width={width}
                height={height}
                rx="12"
              />
            ))}
            {layout?.edges.map((edge) => {
              const state = stateOf(scene, edge);
              const arrow = { [state === 'backward' ? 'marker-start' : 'marker-end']: `url(#${id}-${state})` };
              const isFaint = state === 'plain' && (edge.isFar || !known[edge.to].hasValue);
              return (
                <path
                  key={`${edge.from} ${edge.to}`}
                  class={`tape-edge is-${state}${isFaint ? ' is-faint' : ''}`}
                  d={edge.path}
                  {...arrow}
                />
              );
            })}
          </svg>
          {[...(layout?.centres ?? [])].map(([node, centre]) => (
            <GraphNode key={node} scene={scene} node={node} centre={centre} />
          ))}
        </div>
      </div>
      <div class="tape-zoom">
        <small>Two fingers pan and zoom.</small>
        {tools.map(({ key, label, text, act }) => (
          <button
            key={key}
            type="button"
            class="button small"
            aria-label={label}
            title={`${label} (${key})`}
            onClick={act}
          >
            {text}
          </button>
        ))}
      </div>
    </div>
  );
}
