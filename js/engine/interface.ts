// The build writes this file from the C, with scripts/lib/interface.mjs. Do not edit it.

import type { Address } from './engine.js';

export const A_CALL = 0;
export const FIRST_WORD = -2;
export const MAX_DIMS = 8;
export const MAX_REFUSAL = 160;
export const MAX_THREADS = 16;
export const NOT_GIVEN = -1;
export const SLOT_NUMBER = 1;
export const UNSET = -2147483648;

export const CLASSES = [
  'element-wise',
  'linear',
  'bilinear',
  'reduction',
  'composite',
  'piecewise constant',
  'untracked',
  'effect',
  'macro',
  'custom',
] as const;

export const DTYPES = [
  'bool',
  'uint8',
  'int32',
  'float32',
  'float64',
  'complex64',
  'complex128',
] as const;

export const ERROR_KINDS = [
  'ok',
  'Shape',
  'DType',
  'Index',
  'Argument',
  'Trace',
  'NonFinite',
  'Singular',
  'Limit',
  'OutOfMemory',
  'Parse',
  'host',
] as const;

export const FORMS = [
  'tensor',
  'values and indices',
  'pieces',
] as const;

export const INPUT_TYPES = [
  'float',
  'int',
  'bool',
] as const;

export const PARAM_KINDS = [
  'operand',
  'list',
  'positions',
  'mask',
  'as is',
  'labels',
  'key',
  'int',
  'ints',
  'real',
  'reals',
  'flag',
  'text',
] as const;

export const PRESENCES = [
  'required',
  'optional',
  'named',
] as const;

export const STATUSES = [
  'unreached',
  'blocked',
  'flowing',
  'left out',
  'no rule',
] as const;

export const TRACE_KINDS = [
  'tape',
  'staging',
  'capture',
] as const;

export const UPDATE_KINDS = [
  'sgd',
  'adam',
  'rmsprop',
] as const;

export const SETTINGS = [
  'lr',
  'weightDecay',
  'maximize',
  'momentum',
  'dampening',
  'nesterov',
  'beta1',
  'beta2',
  'eps',
  'decoupled',
  'alpha',
] as const;

export type CoreExports = {
  abandon_chunk(): void;
  after_reading(count: number): Address;
  answer(answers: Address, count: number): number;
  apply(op: Address, count: number): Address;
  apply_all(op: Address, count: number): number;
  assign(count: number): number;
  audit(on: boolean | number): number;
  begin_compiling(count: number): number;
  blank(sharer: Address, bytes: number): Address;
  checkpoint(captured: Address, outputs: number): number;
  chunks_served(): number;
  clear_error(): void;
  custom_op(captured: Address, rules: number, hasBackward: boolean | number, hasJvp: boolean | number, inputs: number, outputs: number): number;
  declare(tape: Address, rules: number, hasBackward: boolean | number, count: number): number;
  decompose(n: Address): number;
  default_dtype(): number;
  dense(t: Address): Address;
  empty(dtype: number): Address;
  end_compiling(args: number, count: number): Address;
  error(): Address;
  example_of(staging: Address, batch: Address): Address;
  first_element(storage: Address): Address;
  first_module(): Address;
  forward(tape: Address, sources: number, outputs: number): number;
  generator(): Address;
  has_values(t: Address): number;
  inbox(bytes: number): Address;
  is_tracked(t: Address): number;
  is_unwatched(): number;
  link_module(code: Address, why: Address): Address;
  name_of(t: Address): Address;
  new_family(imports: Address, length: number, functions: number, dataBytes: number): Address;
  new_stack(): Address;
  next_key(): number;
  next_op(op: Address): Address;
  node_body(n: Address, k: number): Address;
  node_name(n: Address): Address;
  node_of(t: Address): Address;
  node_saved(n: Address): number;
  optimize(kind: number, count: number): number;
  outbox(): Address;
  placeholder(dtype: number): Address;
  plan_fits(plan: Address): number;
  plan_free(plan: Address): void;
  plan_print(plan: Address): void;
  plan_run(plan: Address): number;
  prefer_float64(on: boolean | number): number;
  prefers_float64(): number;
  profile(on: boolean | number): void;
  release(t: Address): void;
  replay(staging: Address, outputs: number): number;
  restore(state: Address, earlier: Address): void;
  retain(t: Address): Address;
  retire(state: Address): void;
  return_chunk(thread: number): void;
  reverse_free(sweep: Address): void;
  reverse_met_precomputed(sweep: Address): number;
  reverse_new(tape: Address, outputs: number, sources: number): Address;
  reverse_next(sweep: Address): Address;
  reverse_run(sweep: Address): number;
  reverse_step(sweep: Address): number;
  room_for_name(t: Address, bytes: number): Address;
  run_task(task: Address, context: Address, chunks: number): void;
  serve(thread: number, stackTop: Address): number;
  set_core_slots(count: number): void;
  set_default_dtype(dtype: number): void;
  set_requires_grad(t: Address, requiresGrad: boolean | number): void;
  set_trainable(state: Address, isTrainable: boolean | number): number;
  sleeping_workers(): number;
  state(t: Address): Address;
  strong_zeros(on: boolean | number): number;
  take_outbox(): number;
  trace_clear(trace: Address): void;
  trace_close(): void;
  trace_enable(trace: Address, enabled: boolean | number): void;
  trace_for_a_step(trace: Address): void;
  trace_free(trace: Address): void;
  trace_holds(trace: Address, t: Address): number;
  trace_length(trace: Address): number;
  trace_new(kind: number): Address;
  trace_node(trace: Address, at: number): Address;
  trace_open(trace: Address): number;
  unlink_module(module: Address): void;
  usage(): Address;
  use_tall_tiles(on: boolean | number): void;
  use_threads(threads: number, maySleep: boolean | number): void;
  watch(t: Address): Address;
  worker_bytes(): number;
}

export type CoreImports = {
  batched(rules: number): number;
  begin_span(): void;
  end_span(op: Address, flops: number): void;
  evict(bytes: number): boolean | number;
  forget(rules: number): void;
  link(module: Address, why: Address): boolean | number;
  print(text: Address): void;
  read_number(numeral: Address): number;
  rule(rules: number, isForward: number, inputs: number, answers: Address): boolean | number;
  unlink(module: Address): void;
  write_number(numeral: Address, value: number, digits: number): void;
}

export type CodegenExports = {
  generate_code(on: boolean | number): void;
}

export type CodegenImports = {
  refused(why: Address): void;
}

export type ControlExports = {
  begin_loop(staging: Address, carries: number, rows: number): number;
  cond(ifTrue: Address, ifFalse: Address, count: number): number;
  defer(staging: Address): void;
  scan(staging: Address, carries: number, count: number, length: number, reverse: boolean | number, checkpoint: boolean | number): number;
  while_loop(test: Address, body: Address, carries: number, maxSteps: number, isSolver: boolean | number): number;
}

export type ControlImports = {
}

export type FftExports = {
}

export type FftImports = {
}

export type FunctionalExports = {
}

export type FunctionalImports = {
}

export type ImagesExports = {
}

export type ImagesImports = {
}

export type LinalgExports = {
}

export type LinalgImports = {
}

export type ProgramExports = {
  program_ask(statement: Address): void;
  program_backward(program: Address, output: Address): Address;
  program_free(program: Address): void;
  program_parse(length: number): Address;
  program_print(program: Address): Address;
  program_run(program: Address, inputs: number, inFloat64: boolean | number): number;
  program_shapeless(program: Address, output: Address): Address;
}

export type ProgramImports = {
}

export type RecurrentExports = {
}

export type RecurrentImports = {
}

export type SpecialExports = {
}

export type SpecialImports = {
}

export type TunedExports = {
  tune(on: boolean | number, ignoresCosts: boolean | number): void;
}

export type TunedImports = {
}
