// The table of operators. Constant, If, Loop and Scan belong to the graph, and are not here.
import type { Operator, Operators } from '../operator.js';
import { activations } from './activations.js';
import { attention } from './attention.js';
import { boxes } from './boxes.js';
import { convolutions } from './convolutions.js';
import { elementwise } from './elementwise.js';
import { indexing } from './indexing.js';
import { losses } from './losses.js';
import { making } from './making.js';
import { normalising } from './normalising.js';
import { pools } from './pools.js';
import { products } from './products.js';
import { quantised } from './quantised.js';
import { recurrent } from './recurrent.js';
import { reductions } from './reductions.js';
import { resampling } from './resampling.js';
import { sequences } from './sequences.js';
import { shapes } from './shapes.js';
import { signals } from './signals.js';

/** The manual's table has a row for each kind. */
export const KINDS: Readonly<Record<string, Operators>> = {
  elementwise,
  activations,
  shapes,
  making,
  indexing,
  reductions,
  products,
  convolutions,
  pools,
  normalising,
  resampling,
  recurrent,
  attention,
  quantised,
  signals,
  losses,
  boxes,
  sequences,
};

/** The operator of ONNX's own domain that has this name, if it is supported. */
export const operatorNamed = (name: string): Operator | undefined =>
  Object.values(KINDS).find((kind) => Object.hasOwn(kind, name))?.[name];
