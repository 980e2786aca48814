// All the arithmetic that a backward step prints, for every op and option, is done again from its text by the engine.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { linkEveryOp } from '../../dist/ops/families.js';
import { callOf, exported } from '../ops/harness/calls.mjs';
import { records } from '../ops/harness/records.mjs';
import { samplesOf } from '../ops/harness/samples.mjs';
import { importTypeScript } from '../typescript.mjs';

const { compile } = await importTypeScript('web/tape/arithmetic.ts');
const { digitsOfCall, digitsOfRule, digitsOfSum } = await importTypeScript('web/tape/digits.ts');
const { digitsOf, isWritten } = await importTypeScript('web/tape/preview.ts');
const { clauseFor, writeOut } = await importTypeScript('web/tape/rules.ts');
const { takeSnapshot } = await importTypeScript('web/tape/snapshot.ts');
const { symbolsOf } = await importTypeScript('web/tape/symbols.ts');
const { workOut } = await importTypeScript('web/tape/worked.ts');
const { formatNumber } = await importTypeScript('web/ui/format.ts');
await wg.init({ threads: 1 });
linkEveryOp('test');

const float64 = (data, shape) => wg.tensor(data, { shape, dtype: 'float64' });
const plain = (text) => text.replaceAll('−', '-').replaceAll('∞', 'inf').replaceAll('NaN', 'nan');
const printed = (value, digits) => Number(plain(formatNumber(value, digits)).replace('inf', 'Infinity'));

/** The rules' notation, as a program that is run in float64. */
function calculate(text, tensors = {}, dims = []) {
  const code = plain(text)
    .replace(/\|(.*?)\|/g, 'abs($1)')
    .replace(/where\(([^,<]+) (<=?) ([^,<]+) (<=?) ([^,<]+),/g, 'where(logicalAnd($1 $2 $3, $3 $4 $5),')
    .replace(/where\(([^,<>=]+),/g, 'where($1 != 0,')
    .replace(/(?<![\w.])(\d[\d.]*(e-?\d+)?)(?![\w.\]])/g, '(one * $1)')
    .replaceAll('DIMS', dims.some(Number.isNaN) || !dims.length ? 'null' : `[${dims}]`);
  const inputs = { ...tensors, one: float64(1) };
  const declared = Object.keys(inputs).map((name) => `input ${name}`);
  return wg.parseProgram([...declared, `result = ${code}`].join('\n')).run(inputs).result;
}

function assertComesTo(found, { values, dtype }, place, digits, what) {
  const [held, result] = [dtype === 'float32' ? Math.fround(found) : found, printed(values[place], digits)];
  const isTrue = Object.is(held, result) || Math.abs(held - result) <= 10 ** (1 - digits) * Math.abs(result);
  assert.ok(isTrue, `${what} is ${found}, and is printed as ${result}`);
}

function* sharesOf(f, tensors) {
  const tape = new wg.Tape();
  const y = tape.run(() => f(...tensors));
  if (!y?.requiresGrad || y.size > 64 || y.dtype.startsWith('complex')) return;
  const seed = wg.linspace(0.7, 2, y.size).reshape(y.shape).to(y.dtype);
  const { nodes, steps } = takeSnapshot(tape, y, { seed });
  for (const step of steps) {
    const [node, symbols] = [nodes[step.node], symbolsOf(nodes, step.node, step.cotangents)];
    for (const [at, share] of step.shares.entries()) {
      const clause = share && clauseFor(node, at);
      if (clause?.operand) yield { nodes, node, symbols, clause, share: share.added };
    }
  }
}

/** A filled rule in the numbers that its cells show, summed or spread to the shape of the share. */
function calculateRule({ nodes, node, symbols, clause, share }, digits) {
  const { shape } = nodes[node.inputs[0]].value;
  const hasLabels = 'ignoreIndex' in node.attributes;
  const all = node.class === 'reduction' ? [...shape.keys()] : [];
  const dims = [node.attributes.dim ?? (hasLabels ? Math.min(1, shape.length - 1) : all)]
    .flat()
    .map((dim) => (dim + shape.length) % shape.length);
  const tensors = {};
  const text = writeOut(clause.formula, (symbol) => {
    const { kind, label, value } = symbols.tensors.get(symbol) ?? {};
    if (!value || kind === 'literal') return label ?? (symbol === 'pi' ? 'pi' : `(${symbols.settings.get(symbol)})`);
    const isReduced = dims.length > 0 && value.shape.length === shape.length - dims.length;
    const cells = value.values.map((x) => printed(x, digitsOf(value, digits)));
    tensors[`${symbol}_`] = float64(
      cells,
      isReduced ? shape.map((n, dim) => (dims.includes(dim) ? 1 : n)) : value.shape,
    );
    return `${symbol}_`;
  });
  if (hasLabels) {
    const classes = shape.map((n, dim) => (dim === dims[0] ? n : 1));
    tensors.classes = float64([...Array(shape[dims[0]]).keys()], classes);
  }
  const code = text
    .replace(/\b(sum|mean)\(([^(),]*)(, \([^()]*\))?\)/g, '$1($2, DIMS, keepdim=true)')
    .replace(/softmax\((\w+)\)/, 'exp($1 - logsumexp($1, DIMS, keepdim=true))')
    .replace(/oneHot\(([^()]+)\)/, '($1 == classes)');
  const operands = dims.length ? [shape] : node.inputs.map((input) => nodes[input].value.shape);
  const spread = operands.reduce((sum, shape) => sum.add(wg.zeros(shape)), calculate(code, tensors, dims));
  return wg
    .grad((x) => x.mul(spread).sum())(wg.zeros(share.shape, { dtype: 'float64' }))
    .data();
}

function checkShare(found, counts) {
  const { nodes, node, symbols, clause, share } = found;
  const what = `${node.op} ${JSON.stringify(node.attributes)}`;
  for (const place of new Set([0, share.values.length - 1].filter((place) => place in share.values))) {
    const terms = workOut(node, clause, symbols, share, place)?.terms;
    if (!terms?.length) continue;
    assertComesTo(calculate(terms.join(' + ')).item(), share, place, 4, `${what}: ${terms}`);
    counts.worked.add(node.op);
  }
  const isArithmetic = clause.formula.length > 1 && clause.formula.every(({ kind }) => kind !== 'words');
  const isShown = [share, ...[...symbols.tensors.values()].map(({ value }) => value)].every(isWritten);
  const digits = isArithmetic && isShown && share.values.length && digitsOfRule(nodes, node, clause, symbols, share);
  // A product of matrices is checked by its elements, above.
  if (!digits || ['matmul', 'linear'].includes(node.op)) return;
  for (const [place, value] of calculateRule(found, digits).entries()) assertComesTo(value, share, place, 3, what);
  counts.filled.add(node.op);
}

test('for every op and option, at ordinary and at saturating inputs, what is printed is true as printed', () => {
  const counts = { worked: new Set(), filled: new Set() };
  for (const record of records) {
    for (const { args } of samplesOf(record).filter(({ kind }) => kind !== 'dtype')) {
      for (const scale of [1, 9]) {
        wg.scope(() => {
          const { f, draw, free } = callOf(record, args);
          const drawn = draw();
          if (drawn.some(({ size, dtype }) => size > 32 || dtype === 'float64' || dtype.startsWith('complex'))) return;
          const tensors = drawn.map((x, i) => (free.includes(i) ? wg.parameter(x.mul(scale)) : x));
          const first = (...tensors) => {
            try {
              return f(...tensors)[0];
            } catch (error) {
              // The larger numbers are outside the domains of some ops.
              if (scale === 1 || !(error instanceof wg.WengertError)) throw error;
            }
          };
          for (const found of sharesOf(first, tensors)) checkShare(found, counts);
        });
      }
    }
  }
  // Printing nothing would be true too.
  assert.ok(counts.worked.size >= 55, `${counts.worked.size} ops are worked out`);
  assert.ok(counts.filled.size >= 70, `${counts.filled.size} ops are filled in`);
});

const variable = (data) => wg.tensor(data, { requiresGrad: true });

function digitsFor(f, x) {
  const [{ nodes, node, symbols, clause, share }] = sharesOf(f, [variable(x)]);
  return digitsOfRule(nodes, node, clause, symbols, share);
}

test('a rule has three digits, and more only where they cancel', () => {
  assert.equal(digitsFor(wg.sigmoid, 0.5), 3);
  assert.ok(digitsFor(wg.sigmoid, 8) >= 6);
  assert.ok(digitsFor(wg.logsumexp, [1000, 1001]) >= 6);
  assert.equal(
    digitsFor((x) => wg.gelu(x, { approximate: 'tanh' }), 1),
    null,
  );
});

test('each reduction of a loss is filled in, with its divisor', () => {
  const target = wg.tensor([0.2, 0.3, 0.5, 0.1, 0.6, 0.3], { shape: [2, 3] });
  const x = [
    [0.1, 0.7, 0.4],
    [0.9, 0.5, 0.2],
  ];
  for (const loss of ['mseLoss', 'l1Loss', 'huberLoss', 'klDiv', 'binaryCrossEntropy', 'binaryCrossEntropyWithLogits'])
    for (const reduction of ['none', 'sum', 'mean', ...(loss === 'klDiv' ? ['batchmean'] : [])])
      assert.ok(
        digitsFor((x) => exported.get(loss)(x, target, { reduction }), x),
        `${loss} ${reduction}`,
      );
});

test('a forward step and a sum of shares have the digits that their results need', () => {
  const tape = new wg.Tape();
  const { nodes } = takeSnapshot(
    tape,
    tape.run(() => variable(1 / 3).sub(0.333)),
  );
  assert.ok(digitsOfCall(nodes, nodes.at(-1)) >= 6);
  const [a, b, sum] = nodes.map(({ value }) => value);
  assert.ok(digitsOfSum([a, { ...b, values: [-0.333] }], sum) >= 6);
});

test('text with an unknown name, or that is cut short, is not calculated', () => {
  assert.equal(compile('-2^2 + 2^-1 * where(0 < 3 < 2, 1, |−4|)')([]), -2);
  for (const text of ['cdf(1)', '1 * s', '(1', '1 @ 2', '1 +', '']) assert.equal(compile(text), null, text);
});
