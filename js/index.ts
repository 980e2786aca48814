// The public API. What is exported here must keep working in every later release.

export {
  type CheckpointerErrorKind,
  type ErrorKind,
  GradientCheckpointerError,
  type RefusalKind,
  type Source,
  VjpRefusal,
  WengertError,
} from './base/errors.js';
export { cond, type ScanOptions, scan, type WhileLoopOptions, whileLoop } from './compile/control.js';
export { type Compiled, type JitOptions, jit } from './compile/jit.js';
/** Mini-batches. */
export * as data from './data/index.js';
/** Probability distributions, and the divergences between them. */
export * as distributions from './distributions/index.js';
export { getDefaultDtype, setDefaultDtype } from './engine/default-dtype.js';
export type { DType, TensorData } from './engine/dtype.js';
export { type Profile, type ProfileRow, profile } from './engine/profile.js';
export { type Info, type InitOptions, info, init } from './init.js';
/** Files and pixels: safetensors, .npy, .npz, IDX, whole training states, and images. */
export * as io from './io/index.js';
export { logdet } from './linalg/determinants.js';
/** Linear algebra: factorisations, systems of equations, determinants and norms, of a matrix or a batch of them. */
export * as linalg from './linalg/index.js';
export { choleskySolve } from './linalg/systems.js';
export { keep, scope } from './memory/scopes.js';
export { type MemoryUse, memory, resetPeakMemory } from './memory/usage.js';
/** Modules: the parts that models are built from. */
export * as nn from './nn/index.js';
/** ONNX models, to run and to fine-tune. */
export * as onnx from './onnx/index.js';
export * from './ops/all.js';
/** Fourier transforms. */
export * as fft from './ops/fft/index.js';
export { hannWindow, istft, stft } from './ops/fft/stft.js';
export * from './ops/functional/index.js';
export * from './ops/images/index.js';
export type { Operation, OperationBody } from './ops/operation.js';
export type { RuleClause, RuleTerm } from './ops/rule.js';
export * from './ops/special/functions.js';
export { buffer, Parameter, parameter, State, type StateOptions } from './ops/state.js';
export type {
  Along,
  Binary,
  ByKey,
  Dims,
  DTypeOption,
  Either,
  InDType,
  Indices,
  MakeOptions,
  Mask,
  Operand,
  Reduced,
  Reduction,
  Rest,
  Shape,
  Spread,
  Unary,
} from './ops/types.js';
/** Optimizers. */
export * as optim from './optim/index.js';
export { Program, type ProgramBackwardOptions, parseProgram } from './program/program.js';
export type { ProgramInput } from './program/statements.js';
/** Differential equations, and nonlinear least squares. */
export * as solvers from './solvers/index.js';
export type { TapeJSON } from './tape/export.js';
export type { Step } from './tape/steps.js';
export { type BackwardOptions, type OwnOperation, Tape } from './tape/tape.js';
export { type TensorLike, type TensorOptions, tensor } from './tensor/from-data.js';
export { manualSeed } from './tensor/random.js';
export { type Nested, Tensor } from './tensor/tensor.js';
export {
  type CheckpointerOptions,
  type CheckpointerStats,
  GradientCheckpointer,
  type GradientSnapshot,
} from './training/checkpointer.js';
export {
  type EpochResult,
  type FitData,
  type FitOptions,
  type FitProgress,
  type FitResult,
  fit,
} from './training/fit.js';
export type { EarlyStoppingOptions } from './training/stopping.js';
export { detectAnomaly } from './transforms/anomaly.js';
export type { GradOptions } from './transforms/arguments.js';
export { aux, grad, type Loss, valueAndGrad } from './transforms/grad.js';
export { type GradcheckOptions, type GradcheckResult, gradcheck } from './transforms/gradcheck.js';
export { hessian, jacfwd, jacrev } from './transforms/jacobians.js';
export { type Holding, jvp, linearize, type ProductOptions, vjp } from './transforms/products.js';
export { type CustomOpDefinition, checkpoint, customOp } from './transforms/subroutines.js';
export { type Axes, type VmapOptions, vmap } from './transforms/vmap.js';
export type { ZeroOptions } from './transforms/zeros.js';
export { GradientMap } from './tree/gradient-map.js';
export type { Gradient } from './tree/gradient-types.js';
/** Value trees: tensors inside arrays, plain objects, Maps, modules and registered classes. */
export * as tree from './tree/index.js';
export { Aux } from './tree/structure.js';
