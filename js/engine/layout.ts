// The build writes this file from the C, with scripts/lib/interface.mjs. Do not edit it.

export const enum CODE {
  bytes = 0,
  length = 4,
  imports = 8,
  importCount = 12,
  functions = 16,
  forWorkers = 20,
  sizeof = 24,
}

export const enum ENTRY {
  id = 0,
  flow = 8,
  mark = 36,
  sizeof = 40,
}

export const enum ERROR {
  kind = 0,
  op = 4,
  message = 68,
  source = 580,
  sizeof = 592,
}

export const enum EXPR {
  kind = 0,
  source = 4,
  text = 16,
  number = 24,
  parent = 32,
  first = 36,
  last = 40,
  next = 44,
  operator = 48,
  label = 52,
  tightComma = 56,
  op = 60,
  extension = 64,
  param = 68,
  named = 72,
  literal = 76,
  isWhole = 80,
  form = 84,
  results = 88,
  sizeof = 96,
}

export const enum FLOW {
  status = 0,
  value = 4,
  op = 8,
  why = 12,
  source = 16,
  sizeof = 28,
}

export const enum INBOX {
  attrs = 0,
  slots = 192,
  sizeof = 192,
}

export const enum MODULE {
  next = 0,
  serial = 4,
  firstSlot = 8,
  data = 12,
  code = 16,
  blockBytes = 40,
  sizeof = 44,
}

export const enum NODE {
  op = 0,
  count = 4,
  in = 8,
  attrs = 12,
  out = 16,
  outs = 20,
  outCount = 24,
  origin = 28,
  source = 32,
  refs = 44,
  finish = 48,
  tracked = 52,
  byRule = 53,
  isComplex = 54,
  defaultDtype = 55,
  sizeof = 56,
}

export const enum OP {
  name = 0,
  rule = 4,
  class = 8,
  params = 12,
  extends = 16,
  form = 20,
  outputs = 24,
  subroutines = 28,
  types = 32,
  obstacle = 36,
  infer = 40,
  view = 44,
  kernel = 48,
  dense = 52,
  loops = 56,
  variant = 60,
  loop = 64,
  finishes = 68,
  isCheap = 69,
  canFail = 70,
  byColumns = 71,
  flops = 72,
  prepare = 76,
  decompose = 80,
  decomposeAll = 84,
  complexSteps = 88,
  draws = 92,
  partial = 96,
  vjp = 100,
  jvp = 104,
  vjpAll = 108,
  jvpAll = 112,
  reverse = 116,
  forward = 120,
  part = 124,
  batch = 128,
  batchAll = 132,
  attrsBytes = 136,
  positions = 140,
  masks = 144,
  asIs = 148,
  dtypeOption = 152,
  takesKey = 156,
  next = 160,
  sizeof = 164,
}

export const enum PARAM {
  name = 0,
  presence = 4,
  fallback = 8,
  kind = 16,
  offset = 20,
  bytes = 24,
  choices = 28,
  meaning = 32,
  alias = 36,
  sizeof = 40,
}

export const enum PROGRAM {
  first = 0,
  names = 4,
  defined = 16,
  count = 20,
  capacity = 24,
  blocks = 28,
  sizeof = 32,
}

export const enum RANGE {
  at = 0,
  count = 4,
  sizeof = 8,
}

export const enum SLOT {
  tensor = 0,
  number = 8,
  sizeof = 16,
}

export const enum SOURCE {
  line = 0,
  column = 4,
  endColumn = 8,
  sizeof = 12,
}

export const enum STATEMENT {
  next = 0,
  name = 4,
  value = 8,
  source = 12,
  form = 24,
  results = 28,
  unknown = 36,
  gradient = 40,
  type = 44,
  shape = 48,
  origin = 84,
  isAsked = 88,
  isNeeded = 89,
  readOn = 92,
  sizeof = 96,
}

export const enum STORAGE {
  refs = 0,
  bytes = 4,
  sizeof = 8,
}

export const enum TENSOR {
  key = 0,
  dtype = 8,
  size = 12,
  shape = 16,
  strides = 52,
  fromParameters = 84,
  version = 88,
  data = 96,
  storage = 100,
  stage = 104,
  node = 108,
  current = 112,
  actual = 116,
  name = 120,
  refs = 124,
  older = 128,
  place = 132,
  writes = 136,
  isTemporary = 140,
  requiresGrad = 141,
  isNumber = 142,
  isLiteral = 143,
  sizeof = 144,
}

export const enum USAGE {
  tensors = 0,
  bytes = 4,
  peakBytes = 8,
  sizeof = 12,
}
