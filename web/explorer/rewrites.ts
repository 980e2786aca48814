// The changes to a program's text that might mend a trouble, the best first. mend.ts tries them.
import { bare, bracketed, callIn, linesOf, outermost, textAt } from '../editor/text';
import { type Domain, domainOf, EXPONENTIALS } from '../tape/advice';
import { sizeOf } from '../tape/preview';
import type { Snapshot, Span, TapeNode } from '../tape/snapshot';
import { descendants } from '../tape/trouble';

export interface Rewrite {
  span: Span;
  code: string;
  /** What it does, as a sentence. */
  effect: string;
  /** What it must be seen to keep of the program's results, wherever those are finite. */
  keeps: 'the function' | 'values' | 'values and gradients';
  /** It changes the function, and so may make a true infinity finite. */
  isGuard?: boolean;
  /** A slope that it makes finite must be the limit of those beside it. Not so where the program chooses a branch. */
  keepsLimits?: boolean;
}

/** The operators, from the loosest. A sign that follows no operand, or stands in a number, is none. */
const INFIXES = [
  /[<>=!]=|[<>≤≥≠]/g,
  /(?<=[^\s*/^@×·⋅÷+−–-]\s*)(?<![\d.]e)[+−–-]/g,
  /(?<!\*)[*/@×·⋅÷](?!\*)/g,
  /\^|\*\*/g,
];
function negated(code: string): string {
  const isNegative = /^[−–-][^+−–<>=-]*$/.test(outermost(code));
  return isNegative ? bare(code.slice(1).trim()) : `-${bracketed(code)}`;
}

/** A node of the tape together with its text. */
class Expression {
  readonly node: TapeNode;
  readonly op: string;
  readonly code: string;
  /** The function that is called, or else the operator between the two `args`. */
  readonly head: string = '';
  readonly args: string[] = [];

  constructor(
    readonly program: { text: string; snapshot: Snapshot },
    readonly place: number,
  ) {
    this.node = program.snapshot.nodes[place];
    this.op = this.node.op;
    const code = this.op && this.node.source ? textAt(program.text, this.node.source) : '';
    this.code = code;
    const call = callIn(code);
    const signs = INFIXES.map((pattern) => [...outermost(code).matchAll(pattern)]).find(({ length }) => length);
    const sign = signs?.at(this.op === 'pow' ? 0 : -1);
    if (call?.length === code.length) [this.head, this.args] = [call.name, call.args];
    else if (sign) {
      this.head = sign[0];
      this.args = [code.slice(0, sign.index), code.slice((sign.index as number) + sign[0].length)].map((side) =>
        side.trim(),
      );
    }
  }

  get operands(): Expression[] {
    return this.node.inputs.map((input) => new Expression(this.program, input));
  }

  /** The text of an operand. */
  arg(i: number): string {
    return bare((this.args[i] ?? '').replace(/^\w+\s*=(?!=)\s*/, ''));
  }

  /** The text of the arguments after the first, each with its comma. */
  get options(): string {
    return this.args
      .slice(1)
      .map((arg) => `, ${arg}`)
      .join('');
  }

  is(value: number): boolean {
    return this.node.kind === 'literal' && this.node.value.values[0] === value;
  }

  /** Its text with one operand changed. */
  with(i: number, code: string): string {
    const isCall = /\w/.test(this.head);
    const args = this.args.map((arg, at) => (at !== i ? arg : isCall ? code : bracketed(code)));
    return isCall ? `${this.head}(${args.join(', ')})` : args.join(` ${this.head} `);
  }
}

const exponentOf = (e?: Expression) => (e?.op === 'exp' ? e.arg(0) : undefined);
const squaredIn = (e?: Expression) =>
  e?.op === 'square' || (e?.op === 'pow' && e.operands[1].is(2)) || (e?.op === 'mul' && e.arg(0) === e.arg(1))
    ? e.arg(0)
    : undefined;

/** The u of 1 + exp(u). */
function exponentBesideOne({ op, operands }: Expression): string | undefined {
  const one = op === 'add' ? operands.findIndex((operand) => operand.is(1)) : -1;
  return one < 0 ? undefined : exponentOf(operands[1 - one]);
}

/** The u of exp(u) - 1. */
const exponentLessOne = ({ op, operands }: Expression) =>
  op === 'sub' && operands[1].is(1) ? exponentOf(operands[0]) : undefined;

function stableQuotient(e: Expression): string | undefined {
  const [above, below] = e.operands;
  const [u, beside] = [exponentOf(above), exponentBesideOne(below)];
  if (above.op === 'sinh' && below.op === 'cosh' && above.arg(0) === below.arg(0)) return `tanh(${above.arg(0)})`;
  if (beside && beside === exponentLessOne(above)) return `tanh(${bracketed(beside)} / 2)`;
  if (beside && beside === u) return `sigmoid(${u})`;
  if (beside)
    return above.is(1) ? `sigmoid(${negated(beside)})` : `(${bracketed(e.arg(0))} * sigmoid(${negated(beside)}))`;
  if (u && below.op === 'sum' && exponentOf(below.operands[0]) === u) {
    const rank = above.node.value.shape.length;
    return rank === 1 ? `softmax(${u})` : `exp(${u} - logsumexp(${u}${below.options}))`;
  }
  if (above.op !== 'sub' || below.op !== 'add') return;
  const [a, b, ...summed] = [...above.operands, ...below.operands].map(exponentOf);
  if (a && b === negated(a) && summed.includes(a) && summed.includes(b)) return `tanh(${a})`;
}

function stableLogarithm(of: Expression): string | undefined {
  const [first, second] = of.operands;
  if (exponentBesideOne(of)) return `softplus(${exponentBesideOne(of)})`;
  const u = exponentLessOne(of);
  if (u) return `(${u} + log(-expm1(${negated(u)})))`;
  if (of.op === 'exp') return bracketed(of.arg(0));
  if (of.op === 'cosh') return `(logaddexp(${of.arg(0)}, ${negated(of.arg(0))}) - log(2))`;
  if (of.op === 'prod' && first.node.value.min > 0) return `sum(log(${of.arg(0)})${of.options})`;
  if (of.op === 'softmax') return `logSoftmax(${of.arg(0)}${of.options})`;
  if (of.op === 'sigmoid') return `logsigmoid(${of.arg(0)})`;
  if (of.op === 'sub' && first.is(1) && second.op === 'sigmoid') return `logsigmoid(${negated(second.arg(0))})`;
  if (of.op === 'sum' && exponentOf(first)) return `logsumexp(${exponentOf(first)}${of.options})`;
  if (of.op === 'mean' && exponentOf(first)) {
    const count = sizeOf(first.node.value.shape) / sizeOf(of.node.value.shape);
    return `(logsumexp(${exponentOf(first)}${of.options}) - log(${count}))`;
  }
  if (of.op === 'add' && exponentOf(first) && exponentOf(second))
    return `logaddexp(${exponentOf(first)}, ${exponentOf(second)})`;
}

function stableRoot(of: Expression): string | undefined {
  const [first] = of.operands;
  if (squaredIn(of)) return `abs(${squaredIn(of)})`;
  if (of.op === 'var') return `std(${of.arg(0)}${of.options})`;
  if (of.op === 'sum' && squaredIn(first)) return `norm(${squaredIn(first)}${of.options && `, 2${of.options}`})`;
}

/** One op for what is written out in several. */
function identitiesAt(e: Expression): [code: string | undefined, effect: string][] {
  const [first, second] = e.operands;
  const same = 'It is the same function, computed without the infinity.';
  if (e.op === 'div') {
    const isSinc = first.op === 'sin' && first.arg(0) === e.arg(1);
    return [
      isSinc
        ? [`sinc(${bracketed(e.arg(1))} / pi)`, 'It is the same function, with its limit at 0.']
        : [stableQuotient(e), same],
    ];
  }
  if (e.op === 'log') return [[stableLogarithm(first), same]];
  if (e.op === 'log1p') return [[exponentOf(first) && `softplus(${exponentOf(first)})`, same]];
  if (e.op === 'sqrt' || (e.op === 'pow' && second.is(0.5)))
    return [[stableRoot(first), 'It has the same values, and takes the slope at its corner to be 0.']];
  return [];
}

/** The conditions under which `user` has any need of what it gets from `spoilt`. */
function needsOf(
  user: Expression,
  spoilt: Set<number>,
): { condition: string; isNeeded: boolean; isFactor?: boolean }[] {
  const { op, operands } = user;
  const at = operands.map(({ place }) => spoilt.has(place)).lastIndexOf(true);
  // A condition's name may be given after the line that is to be mended, and then its own text will do.
  const asked = (i: number, isNeeded: boolean) =>
    [user.arg(i), operands[i].code].filter(Boolean).map((condition) => ({ condition, isNeeded }));
  if (op === 'where' && at > 0) return asked(0, at === 1);
  if (op === 'maskedFill') return [{ condition: user.arg(1), isNeeded: false }];
  if (op !== 'mul') return [];
  const factor = operands[1 - at].node.value;
  const condition = factor.dtype === 'bool' ? user.arg(1 - at) : `${bracketed(user.arg(1 - at))} != 0`;
  return factor.min <= 0 && factor.max >= 0 ? [{ condition, isNeeded: true, isFactor: factor.dtype !== 'bool' }] : [];
}

const spanOf = ({ node }: Expression) => node.source as Span;

/** Bounds on an exponent, for a power that overflows on its way to a result that does not. */
function capsOf(made: Expression): Rewrite[] {
  const base = made.op === 'pow' ? made.operands[0].node.value.max : Math.E;
  if (!(made.op === 'pow' || EXPONENTIALS.includes(made.op)) || !(base > 1)) return [];
  const [at, most] = [Number(made.op === 'pow'), Math.floor(80 / Math.log(base))];
  const bounds = /h$/.test(made.op) ? `-${most}, ${most}` : `max=${most}`;
  const code = made.with(at, `clamp(${made.arg(at)}, ${bounds})`);
  const effect = `That changes the function past ${most}, and these results by at most 0.002 or 0.2%.`;
  return [{ span: spanOf(made), code, effect, keeps: 'values and gradients' }];
}

/** Keeps an operand from the edge of its domain; or failing that, keeps the gradient from it there. */
function guardsOf(made: Expression, { operand, guard }: Domain): Rewrite[] {
  const [span, x] = [spanOf(made), made.arg(operand)];
  return [
    {
      span,
      code: made.with(operand, guard(x, made.operands[operand].node.value.min)),
      effect: 'That changes the function here, and the gradient is that of the new one.',
      keeps: 'values',
      isGuard: true,
      keepsLimits: true,
    },
    {
      span,
      code: made.with(operand, `where(${bracketed(x)} == 0, detach(${x}), ${x})`),
      effect: 'It keeps the values, and passes no gradient at 0.',
      keeps: 'values and gradients',
      keepsLimits: true,
    },
  ];
}

/** For a NaN or an infinity that `culprit` made. */
export function rewritesOfFault(text: string, snapshot: Snapshot, culprit: number): Rewrite[] {
  const spoilt = descendants(snapshot, [culprit]);
  const downstream = [...spoilt].map((place) => new Expression({ text, snapshot }, place));
  const [made, ...users] = downstream;
  if (!made.args.length) return [];
  const span = spanOf(made);
  const identities = [...downstream, ...made.operands].flatMap((e) =>
    identitiesAt(e).flatMap(([code, effect]): Rewrite[] =>
      code ? [{ span: spanOf(e), code, effect, keeps: 'the function' }] : [],
    ),
  );

  const domain = domainOf(made.op);
  const [at, harmless] = [domain?.operand ?? 0, domain?.harmless ?? 0];
  const x = made.arg(at);
  // A choice says better what is needed than a factor that happens to be 0.
  const masks = users
    .sort((a, b) => Number(a.op === 'mul') - Number(b.op === 'mul'))
    .flatMap((user) => needsOf(user, spoilt))
    .map(
      ({ condition, isNeeded, isFactor }): Rewrite => ({
        span,
        code: made.with(at, `where(${condition}, ${isNeeded ? `${x}, ${harmless}` : `${harmless}, ${x}`})`),
        effect: isFactor
          ? `Where its result is multiplied by 0, ${made.op} then gets a harmless ${harmless}. The gradient there is that of the new function, even if the old one's slope is infinite or undefined.`
          : `Where its result is not needed, ${made.op} then gets a harmless ${harmless}, and passes no gradient.`,
        keepsLimits: isFactor,
        keeps: 'values and gradients',
      }),
    );

  return [...identities, ...masks, ...capsOf(made), ...(domain ? guardsOf(made, domain) : [])];
}

const constant = (e: Expression, code: string): Rewrite => ({
  span: spanOf(e),
  code,
  effect: 'That makes a constant of it, which adds zero to the derivative.',
  keeps: 'values',
});

/** A function with a gradient that is like a piecewise-constant op, and what it is. */
function surrogateOf(e: Expression): [code: string, what: string] | undefined {
  const { op, operands } = e;
  const gap = (more: number, less: number) =>
    operands[less].is(0) ? e.arg(more) : `${e.arg(more)} - ${bracketed(e.arg(less))}`;
  if (/^(round|floor|ceil|trunc|sign|to)$/.test(op)) return [e.arg(0), 'its operand'];
  if (op === 'div') return [`${bracketed(e.arg(0))} / ${bracketed(e.arg(1))}`, 'the plain quotient'];
  if (/^[gl][te]$/.test(op)) return [`sigmoid(${op[0] === 'g' ? gap(0, 1) : gap(1, 0)})`, 'a smooth step'];
  if (/^(eq|ne)$/.test(op)) return [`${op === 'ne' ? '-' : ''}exp(-${bracketed(gap(0, 1))} ^ 2)`, 'a smooth bump'];
  const { shape } = operands[0].node.value;
  if (/^arg(max|min)$/.test(op) && shape.length === 1)
    return [
      `sum(softmax(${op === 'argmin' ? negated(e.arg(0)) : e.arg(0)}) * arange(${shape}))`,
      'a weighted position',
    ];
}

/** For a gradient that `culprit` blocks. */
export function rewritesOfRefusal(text: string, snapshot: Snapshot, culprit: number): Rewrite[] {
  const e = new Expression({ text, snapshot }, culprit);
  if (!e.args.length) return [];
  const refusals = snapshot.steps.find(({ node }) => node === culprit)?.refusals ?? [];
  const leftOut = refusals.findIndex((refusal) => refusal?.kind === 'NotDifferentiated' && refusal.op === e.op);
  if (leftOut >= 0) {
    const prefix = `${e.node.operands[leftOut]}=`;
    const named = e.args.findIndex((arg) => arg.replace(/\s/g, '').startsWith(prefix));
    const at = named < 0 ? leftOut : named;
    return [constant(e, e.with(at, `${named < 0 ? '' : prefix}detach(${e.arg(at)})`))];
  }

  const [smooth, what] = surrogateOf(e) ?? [];
  if (!smooth) return [];
  const through = `${smooth} + detach(${bracketed(e.code)} - ${bracketed(smooth)})`;
  const effect = `It keeps the values, and takes the gradient of ${what}.`;
  // The condition of a `where` cannot be a float, so there the two branches are blended.
  const blends = snapshot.nodes.flatMap(({ op, inputs }, place) => {
    if (op !== 'where' || inputs[0] !== culprit) return [];
    const choice = new Expression(e.program, place);
    return { span: spanOf(choice), code: `lerp(${choice.arg(2)}, ${choice.arg(1)}, ${through})` };
  });
  return [{ span: spanOf(e), code: `(${through})` }, ...blends].map((edit) => ({ ...edit, effect, keeps: 'values' }));
}

/** For a higher derivative that some use of `op` blocks. Between its jumps, that derivative truly is zero. */
export function rewritesOfOrder(text: string, snapshot: Snapshot, op: string): Rewrite[] {
  return snapshot.nodes.flatMap(({ source, ...node }, place) => {
    if (node.op !== op || !source || linesOf(text)[source.line - 1].endsWith('detach(', source.column - 1)) return [];
    const e = new Expression({ text, snapshot }, place);
    return { ...constant(e, `detach(${e.code})`), keeps: 'values and gradients' };
  });
}
