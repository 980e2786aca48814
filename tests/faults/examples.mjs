// Valid calls, to be spoilt. An export that has none here is called with bad values alone.
import * as wg from 'wengert';
import { model } from '../onnx/make.mjs';
import { tensorOf } from '../ops/harness/calls.mjs';
import { mapInputs } from '../ops/harness/inputs.mjs';
import { records } from '../ops/harness/records.mjs';
import { samplesOf } from '../ops/harness/samples.mjs';
import { PROGRAM } from './world.mjs';

const each = (names, example) => Object.fromEntries(names.split(' ').map((name) => [name, example]));
const layers = (names, example) => each(names.replace(/\w+/g, 'nn.$&'), example);
const distributions = (names, example) => each(names.replace(/\S+/g, 'distributions.$&'), example);
const total = (x) => wg.sum(wg.sin(x));
const cosine = (g, [x]) => [wg.mul(g, wg.cos(x))];

/** A billion epochs are no fault, but must not be waited for. */
function impatient() {
  let asked = 0;
  return Object.defineProperty(new EventTarget(), 'aborted', { get: () => ++asked > 10 });
}

const ofOps = records.map((record) => [record.name, () => ({ args: mapInputs(samplesOf(record)[0].args, tensorOf) })]);

/**
 * By export or by method. `args` are the arguments, and `next` those for the function or the module that the call gives.
 */
export const EXAMPLES = {
  ...Object.fromEntries(ofOps),
  ...Object.fromEntries(ofOps.filter(([name]) => name in wg.fft).map(([name, example]) => [`fft.${name}`, example])),
  ...Object.fromEntries(ofOps.map(([name, example]) => [`linalg.${name}`, example])),
  ...each('tensor parameter buffer', () => ({ args: [[[1, 2]], { shape: [2] }] })),
  ...each('aux keep tree.leaves io.saveNpy', (w) => ({ args: [w.x] })),
  ...each('scope detectAnomaly profile', (w) => ({ args: [w.loss] })),
  ...each('grad valueAndGrad hessian jacfwd jacrev', (w) => ({ args: [total, { argnums: [0] }], next: [w.x] })),
  ...each('jit checkpoint', (w) => ({ args: [(tree) => total(tree?.x)], next: [{ x: w.x }, 1] })),
  vmap: (w) => ({ args: [total, { inAxes: [0], outAxes: 0 }], next: [w.x] }),
  scan: (w) => ({ args: [(carry, row) => [carry, total(row)], w.x, w.x, { reverse: true, checkpoint: true }] }),
  cond: (w) => ({ args: [w.x.sum().gt(0), total, total, w.x] }),
  'solvers.odeint': (w) => ({ args: [(_, y) => wg.sin(y), w.x, [0, 0.1], { rtol: 0.1, maxSteps: 20 }] }),
  'solvers.leastSquares': (w) => ({ args: [(x) => wg.sin(x), w.x, { maxIter: 2, tolerance: 0.1 }] }),
  whileLoop: (w) => ({ args: [(x) => total(x).lt(-1e9), (x) => x, w.x, { maxSteps: 3 }] }),
  vjp: (w) => ({ args: [total, w.x], next: [1, {}] }),
  linearize: (w) => ({ args: [total, w.x], next: [w.x] }),
  jvp: (w) => ({ args: [total, [w.x], [w.x], {}] }),
  gradcheck: (w) => ({ args: [total, [w.x], {}] }),
  customOp: (w) => ({ args: [{ name: 'mine', forward: wg.sin, backward: cosine, jvp: ([t]) => t }], next: [w.leaf] }),
  setDefaultDtype: () => ({ args: ['float32'] }),
  allclose: (w) => ({ args: [w.x, w.x, {}] }),
  manualSeed: () => ({ args: [1] }),
  parseProgram: () => ({ args: [PROGRAM] }),
  fit: (w) => ({
    args: [w.model, [w.x, w.ids], { optimizer: w.optimizer, validation: [w.x, w.ids], signal: impatient() }],
  }),
  'data.batches': (w) => ({ args: [[w.x, w.ids], {}] }),

  'tree.map': (w) => ({ args: [wg.add, { x: [w.x] }, { x: [w.x] }] }),
  'tree.fromGradMap': (w) => ({ args: [{ x: w.leaf }, w.gradientMap] }),
  'tree.toGradMap': (w) => ({ args: [w.model, w.gradients] }),

  'io.saveSafetensors': (w) => ({ args: [{ x: w.x }, { note: 'mine' }, { dtype: 'float16' }] }),
  'io.saveNpz': (w) => ({ args: [{ x: w.x }] }),
  'io.loadNpz': (w) => ({ args: [wg.io.saveNpz({ x: w.x })] }),
  'io.fromPixels': () => ({ args: [{ data: new Uint8ClampedArray(8), width: 2, height: 1 }, {}] }),
  'io.toPixels': (w) => ({ args: [w.x] }),
  'io.loadSafetensors': (w) => ({ args: [w.file] }),
  'io.loadNpy': (w) => ({ args: [wg.io.saveNpy(w.x)] }),
  'io.loadIdx': () => ({ args: [Uint8Array.of(0, 0, 8, 1, 0, 0, 0, 1, 7)] }),
  'onnx.save': () => ({
    args: [wg.sin, [wg.ones([2, 3])], { inputNames: ['x'], outputNames: ['y'], dynamicBatch: true }],
  }),
  'onnx.load': () => ({ args: [model({ nodes: ['y = Relu x'] }), { outputs: ['y'], externalData: {} }] }),
  'io.saveTraining': (w) => ({ args: [w.training] }),
  'io.loadTraining': (w) => ({ args: [wg.io.saveTraining(w.training), w.training] }),

  ...layers('Identity ReLU SiLU Sigmoid Tanh', (w) => ({ args: [], next: [w.x] })),
  ...layers('ELU GELU Softplus', (w) => ({ args: [{}], next: [w.x] })),
  ...layers('Dropout LeakyReLU Softmax LogSoftmax Flatten', (w) => ({ args: [1], next: [w.x] })),
  ...layers('ReLU6 Hardsigmoid Hardswish LogSigmoid Mish SELU Softsign Tanhshrink', (w) => ({ args: [], next: [w.x] })),
  ...layers('CELU Softshrink Hardshrink Softmin Dropout2d', (w) => ({ args: [1], next: [w.x] })),
  ...layers('Hardtanh Threshold', (w) => ({ args: [0, 1], next: [w.x] })),
  ...layers('GLU PReLU', (w) => ({ args: [{}], next: [w.sequence] })),
  ...layers('MSELoss L1Loss HuberLoss SmoothL1Loss KLDivLoss BCELoss BCEWithLogitsLoss PoissonNLLLoss', (w) => ({
    args: [{}],
    next: [w.x.sigmoid(), w.x.sigmoid()],
  })),
  ...layers('NLLLoss CrossEntropyLoss', (w) => ({ args: [{ weight: wg.ones([3]) }], next: [w.x, w.ids] })),
  ...layers('GaussianNLLLoss MarginRankingLoss TripletMarginLoss', (w) => ({
    args: [{}],
    next: [w.x, w.x, w.x.abs()],
  })),
  ...layers('CosineSimilarity PairwiseDistance', (w) => ({ args: [1, {}], next: [w.x, w.x] })),
  'nn.Unflatten': (w) => ({ args: [1, [1, -1]], next: [w.x] }),
  'nn.CosineEmbeddingLoss': (w) => ({ args: [{}], next: [w.x, w.x, w.ids] }),
  ...layers('BatchNorm1d LayerNorm RMSNorm', (w) => ({ args: [3, {}], next: [w.x] })),
  ...layers('AvgPool2d MaxPool2d BatchNorm2d', (w) => ({ args: [2, {}], next: [w.image] })),
  ...layers('Conv2d ConvTranspose2d', (w) => ({ args: [2, 2, [3, 3], {}], next: [w.image] })),
  'nn.Conv1d': (w) => ({ args: [2, 2, 3, {}], next: [w.sequence] }),
  ...layers('AvgPool1d MaxPool1d AdaptiveMaxPool1d AdaptiveMaxPool2d AdaptiveMaxPool3d', (w) => ({
    args: [2, {}],
    next: [w.image],
  })),
  ...layers('AvgPool3d MaxPool3d InstanceNorm2d InstanceNorm3d LocalResponseNorm Unfold', (w) => ({
    args: [2, {}],
    next: [w.image],
  })),
  ...layers('AdaptiveAvgPool1d AdaptiveAvgPool2d AdaptiveAvgPool3d PixelShuffle PixelUnshuffle', (w) => ({
    args: [1],
    next: [w.image],
  })),
  ...layers('Zero Reflection Replication Circular'.replace(/\w+/g, '$&Pad1d $&Pad2d $&Pad3d'), (w) => ({
    args: [1],
    next: [w.image],
  })),
  ...layers('ConstantPad1d ConstantPad2d ConstantPad3d', (w) => ({ args: [1, 2], next: [w.image] })),
  ...layers('Conv3d ConvTranspose3d', (w) => ({ args: [2, 2, 1, {}], next: [w.image.unsqueeze(2)] })),
  'nn.ConvTranspose1d': (w) => ({ args: [2, 2, 3, {}], next: [w.sequence] }),
  'nn.BatchNorm3d': (w) => ({ args: [2, {}], next: [w.image.unsqueeze(2)] }),
  'nn.InstanceNorm1d': (w) => ({ args: [2, { affine: true, trackRunningStats: true }], next: [w.sequence] }),
  'nn.Upsample': (w) => ({ args: [{ size: [3, 5], mode: 'bilinear' }], next: [w.image] }),
  'nn.Fold': (w) => ({ args: [[1, 5], [1, 2], {}], next: [w.sequence] }),
  'nn.CTCLoss': (w) => ({ args: [{}], next: [w.sequence, [[1], [2]], [2, 2], [1, 1]] }),
  'nn.GroupNorm': (w) => ({ args: [1, 2, {}], next: [w.image] }),
  'nn.Linear': (w) => ({ args: [3, 2, {}], next: [w.x] }),
  'nn.Embedding': (w) => ({ args: [3, 2, {}], next: [w.ids] }),
  'nn.Sequential': (w) => ({ args: [w.model, w.model.modules()[2]], next: [w.x] }),
  'nn.GRU': (w) => ({ args: [4, 2, {}], next: [w.sequence, wg.zeros([1, 2, 2])] }),
  'nn.RNN': (w) => ({ args: [4, 2, {}], next: [w.sequence, wg.zeros([1, 2, 2]), { lengths: [1, 2] }] }),
  'nn.RNNCell': () => ({ args: [4, 2, {}], next: [wg.ones([3, 4]), wg.zeros([3, 2])] }),
  'nn.GRUCell': () => ({ args: [4, 2, {}], next: [wg.ones([3, 4]), wg.zeros([3, 2])] }),
  'nn.LSTMCell': () => ({ args: [4, 2, {}], next: [wg.ones([3, 4]), [wg.zeros([3, 2]), wg.zeros([3, 2])]] }),
  'nn.LSTM': (w) => ({ args: [4, 2, {}], next: [w.sequence, [wg.zeros([1, 2, 2]), wg.zeros([1, 2, 2])]] }),
  'nn.MultiheadAttention': (w) => ({ args: [4, 2, {}], next: [w.sequence, w.sequence, w.sequence, {}] }),
  'nn.TransformerEncoderLayer': (w) => ({ args: [4, 2, { dimFeedforward: 4 }], next: [w.sequence, {}] }),
  'nn.TransformerDecoderLayer': (w) => ({ args: [4, 2, { dimFeedforward: 4 }], next: [w.sequence, w.sequence, {}] }),
  'nn.TransformerEncoder': (w) => ({
    args: [new wg.nn.TransformerEncoderLayer(4, 2, { dimFeedforward: 4 }), 2, {}],
    next: [w.sequence, {}],
  }),
  'nn.TransformerDecoder': (w) => ({
    args: [new wg.nn.TransformerDecoderLayer(4, 2, { dimFeedforward: 4 }), 2, {}],
    next: [w.sequence, w.sequence, {}],
  }),
  'nn.functionalCall': (w) => ({ args: [w.model, w.model.stateDict(), w.x] }),
  'nn.Module#to': () => ({ args: ['float64'] }),
  ...each('nn.init.eye nn.init.ones nn.init.zeros', (w) => ({ args: [w.parameter] })),
  ...each(
    'kaimingNormal kaimingUniform normal orthogonal truncNormal uniform xavierNormal xavierUniform'.replace(
      /\w+/g,
      'nn.init.$&',
    ),
    (w) => ({ args: [w.parameter, {}] }),
  ),
  'nn.init.constant': (w) => ({ args: [w.parameter, 1] }),
  'nn.init.calculateGain': () => ({ args: ['relu', {}] }),
  'nn.Module#loadStateDict': (w) => ({ args: [w.model.stateDict(), {}] }),

  'optim.AdamW': (w) => ({
    args: [[{ params: w.model[0], lr: 0.1 }, { params: { norm: w.model[1] } }], {}],
    next: [w.loss, {}],
  }),
  ...each('optim.SGD optim.Adam optim.RMSprop', (w) => ({
    args: [w.model.parameters(), {}],
    next: [w.loss, {}],
  })),
  'optim.LBFGS': (w) => ({ args: [w.model.parameters(), { maxIter: 2, historySize: 2 }], next: [w.loss, {}] }),
  'optim.Adam#step': (w) => ({ args: [w.gradients] }),
  'optim.Adam#minimize': (w) => ({ args: [w.loss, {}] }),
  'optim.Optimizer#loadStateDict': (w) => ({ args: [w.optimizer.stateDict()] }),
  'optim.clipGradNorm': (w) => ({ args: [w.gradients, 1, {}] }),
  ...each('optim.cosineSchedule optim.stepSchedule', () => ({ args: [0.1, 10, {}], next: [3] })),
  'optim.warmupSchedule': () => ({ args: [0.1, 10], next: [3] }),

  ...distributions('Normal LogNormal Gamma Beta', (w) => ({ args: [w.x.exp(), 2, {}] })),
  ...distributions('Exponential Poisson Dirichlet', (w) => ({ args: [w.x.exp(), {}] })),
  ...distributions('Bernoulli Categorical', (w) => ({ args: [{ logits: w.x }] })),
  'distributions.MultivariateNormal': (w) => ({ args: [w.x, wg.eye(3), {}] }),
  'distributions.Uniform': (w) => ({ args: [w.x, 10, {}] }),
  'distributions.StudentT': (w) => ({ args: [3, w.x, [1, 2, 3], {}] }),
  'distributions.klDivergence': (w) => ({ args: [w.normal, w.normal] }),
  ...distributions('Distribution#sample Distribution#rsample', () => ({ args: [[2]] })),
  ...distributions('Distribution#logProb Distribution#cdf Distribution#icdf', (w) => ({ args: [w.x] })),

  'State#assign': (w) => ({ args: [w.x] }),
  'Tape#run': (w) => ({ args: [w.loss] }),
  'Tape#record': (w) => ({ args: [{ op: 'mine', inputs: [w.leaf], output: w.x.sin(), backward: cosine }] }),
  ...each('Tape#backward Tape#steps', (w) => ({ args: [w.y, {}] })),
  'Tape#gradient': (w) => ({ args: [w.y, { leaf: w.leaf }, {}] }),
  'Program#run': (w) => ({ args: [{ x: w.x, ids: [0, 1] }] }),
  'Program#backward': () => ({ args: [{ output: 'loss', wrt: ['x'] }] }),
  GradientCheckpointer: () => ({ args: [{}] }),
  'GradientCheckpointer.load': (w) => ({ args: [w.book.save()] }),
  'GradientCheckpointer#accumulate': (w) => ({ args: [{ weight: w.x }, {}] }),
  'GradientCheckpointer#get': () => ({ args: [1] }),
  'GradientCheckpointer#diff': () => ({ args: [1, 2] }),
};
