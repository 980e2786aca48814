// node demos/node/graph.mjs
// A graph network with max aggregation, which learns to find the largest value within two edges of each node.
import * as wg from 'wengert';

const { nn } = wg;
const [NODES, EDGES, WIDTH] = [128, 256, 16];

await wg.init();
wg.manualSeed(0);

/**
 * For each node, the largest of the messages that come to it, or zeros if none do.
 * @param {wg.Tensor} messages [edges, width]
 * @param {wg.Tensor} target [edges]
 */
function scatterMax(messages, target) {
  const index = target.unsqueeze(1).expandAs(messages);
  return wg.zeros([NODES, messages.shape[1]]).scatterReduce(0, index, messages, 'amax', { includeSelf: false });
}

class GraphConv extends nn.Module {
  message = new nn.Linear(WIDTH, WIDTH);
  update = new nn.Linear(2 * WIDTH, WIDTH);

  /**
   * @param {wg.Tensor} x [nodes, width]
   * @param {wg.Tensor} edges [2, edges]
   */
  forward(x, edges) {
    const [source, target] = edges.unbind();
    const pooled = scatterMax(this.message.forward(x).indexSelect(0, source), target);
    return this.update.forward(wg.cat([x, pooled], 1)).relu();
  }
}

class GraphNet extends nn.Module {
  input = new nn.Linear(1, WIDTH);
  convs = [new GraphConv(), new GraphConv()];
  output = new nn.Linear(WIDTH, 1);

  /**
   * @param {wg.Tensor} x
   * @param {wg.Tensor} edges
   */
  forward(x, edges) {
    x = this.input.forward(x);
    for (const conv of this.convs) x = x.add(conv.forward(x, edges));
    return this.output.forward(x);
  }
}

/** Each batch is a new random graph. */
function* graphs() {
  for (let i = 0; i < 100; i++) {
    const [x, edges] = [wg.randn([NODES, 1]), wg.randint(0, NODES, [2, EDGES])];
    const [source, target] = edges.unbind();
    let y = x;
    for (let hop = 0; hop < 2; hop++) y = y.maximum(scatterMax(y.indexSelect(0, source), target));
    yield/** @type {const} */ ([[x, edges], y]);
  }
}

const model = new GraphNet();
await wg.fit(model, graphs, {
  optimizer: new wg.optim.Adam(model),
  schedule: wg.optim.cosineSchedule(0.01, 1000),
  epochs: 10,
  metrics: { unexplained: (output, y) => wg.mseLoss(output, y).div(y.var()) },
  compile: true,
  onEpoch: ({ epoch, metrics }) =>
    console.log(`epoch ${epoch}: unexplained variance ${metrics?.unexplained.toFixed(4)}`),
});
