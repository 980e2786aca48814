import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { readText } from '../../scripts/lib/files.mjs';
import { importTypeScript } from '../typescript.mjs';

await wg.init({ threads: 1 });
const { fit } = await importTypeScript('demos/curve-fit/fit.ts');
const { remarksOn, roundByError } = await importTypeScript('demos/curve-fit/report.ts');
const { openSheet } = await importTypeScript('demos/curve-fit/sheet.ts');
const { namesIn } = await importTypeScript('demos/curve-fit/names.ts');
const { plotOf } = await importTypeScript('demos/curve-fit/columns.ts');
const { RULES } = await importTypeScript('web/files/csv/options.ts');

/** The answer, with the tone and the text of the verdict that the page would show. */
function fitted(formula, x, y, { starts = {}, seconds = Infinity, variable = 'x', headings } = {}) {
  const points = { x: Float64Array.from(x), y: Float64Array.from(y) };
  const answer = wg.scope(() =>
    fit({ formula, variable, starts: Object.entries(starts), points, across: [0, 1], seconds }),
  );
  const [verdict, ...others] = remarksOn(answer, { points, headings }, Object.keys(starts).length > 0);
  return { ...answer.fit, ...verdict, others };
}

const range = (count) => Array.from({ length: count }, (_, i) => i);
const noise = (i) => ((Math.sin(i + 1) * 43758.5453) % 1) / 10;
const X = range(20);
const YEARS = X.map((x) => 2000 + x);
const noisy = (f, xs = X) => xs.map((x, i) => f(x) + noise(i));

for (const { formula, x, y, values, errors } of JSON.parse(readText('tests/fixtures/curve-fit/answers.json'))) {
  test(`${formula} gets SciPy's parameters and standard errors, with no starting values`, () => {
    const found = fitted(formula, x, y);
    assert.equal(found.verdict.kind, 'converged');
    for (const [i, error] of errors.entries()) {
      assert.ok(Math.abs(found.values[i] - values[i]) < 1e-4 * error, `${found.values} are not ${values}`);
      assert.ok(Math.abs(found.verdict.errors[i] / error - 1) < 1e-4, `${found.verdict.errors} are not ${errors}`);
    }
  });
}

test('every point counts, though the search sees only some', () => {
  const x = range(25_000).map((i) => i / 1000);
  const y = noisy((at) => 3 * at, x);
  const sum = (f) => x.reduce((total, at, i) => total + f(at, y[i]), 0);
  const { values, residuals, freedom } = fitted('a x', x, y);
  assert.ok(Math.abs(values[0] - sum((a, b) => a * b) / sum((a) => a * a)) < 1e-10);
  assert.ok(Math.abs(residuals.y.at(-1) - (y.at(-1) - values[0] * x.at(-1))) < 1e-10);
  assert.equal(freedom, x.length - 1);
});

const line = noisy((x) => 2 * x + 1);
const wave = noisy((x) => Math.sin(0.9 * x));
for (const [what, formula, x, y, tone, words, options] of [
  ['a good fit', 'mx + c', X, line, 'good', /^The fit converged\.$/],
  ['no scatter', 'a e^(bx)', X, X.map((x) => 3 * 2 ** x), 'good', /passes through every point/],
  ['as many points as parameters', 'mx + c', [1, 2], [3, 5], 'warning', /Too few points: 2 points for 2 parameters/],
  ['one point', 'a e^(bx) + c', [1], [3], 'warning', /Too few points: 1 point for 3/],
  ['a product of parameters', 'a b x + c', X, line, 'warning', /not identifiable: the parameters a and b cannot/],
  ['a shift that is a factor', 'a e^(x/9 + b)', X, line, 'warning', /not identifiable: the parameters a and b/],
  ['only one x', 'mx + c', [2, 2, 2, 2], [1, 2, 3, 4], 'warning', /not identifiable: the parameters m and c/],
  ['a minimum beyond float64', 'a e^(bx)', YEARS, X.map(Math.exp), 'error', /did not converge/],
  ['a level line', 'a e^(bx) + c', X, X.map(() => 5), 'warning', /not identifiable/],
  ['an exact 0', 'a x² + b x + c', X, X.map((x) => 0.1 * x), 'good', /passes through every point/],
  ['no trend', 'a e^(bx)', X, X.map((x) => 5 + (-1) ** x), 'warning', /level line.*local minimum/],
  ['the wrong formula', 'mx + c', X, noisy((x) => x * x), 'warning', /follow a pattern(?!.*local minimum)/],
  ['a bad start', 'sin(w x)', X, wave, 'warning', /local minimum/, { starts: { w: 2.5 } }],
  ['no time', 'sin(w x)', X, wave, 'warning', /local minimum/, { seconds: 0 }],
  ['no time, and no need of it', 'mx + c', X, line, 'good', /^The fit converged\.$/, { seconds: 0 }],
  ['an outlier', 'mx + c', X, line.with(7, line[7] + 1), 'warning', /The point at x = 7 is much further/],
  ['a point with no value', 'a ln(x)', X, line, 'error', /no finite value at 1 of 20 points: x = 0\./],
]) {
  test(`the verdict on ${what}`, () => {
    const found = fitted(formula, x, y, options);
    assert.match(found.text, words);
    assert.equal(found.tone, tone);
  });
}

test('whatever the verdict, it is said when the clock cut the work short', () => {
  for (const formula of ['sin(w x)', 'a b sin(w x)', 'sin(w x) / x']) {
    const isSaid = (seconds) =>
      fitted(formula, X, wave, { seconds }).others.some(({ text }) => /out of time/.test(text));
    assert.deepEqual([0, Infinity].map(isSaid), [true, false], formula);
  }
});

test('normal scatter is seldom taken for an outlier, however few the points', async () => {
  const { outlierOf } = await importTypeScript('demos/curve-fit/judge.ts');
  const random = (await importTypeScript('demos/curve-fit/points.ts')).seeded(1);
  const normal = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  for (const count of [2, 3, 5, 20, 200]) {
    const alarms = range(3000).filter(() => {
      const y = Float64Array.from(range(count), normal);
      const mean = y.reduce((sum, value) => sum + value) / count;
      const residuals = y.map((value) => value - mean);
      return outlierOf(residuals, count - 1) !== undefined;
    });
    assert.ok(alarms.length <= 6, `${alarms.length} of 3,000 with ${count} points`);
  }
});

test('the variable is x, or was chosen, or is plain from the formula and the column', () => {
  for (const [formula, label, chosen, variable, parameters] of [
    ['a x + b t', 't', 't', 'x', 'a b t'],
    ['X exp(-k x)', 'x', '', 'x', 'X k'],
    ['aX + b', 'x', '', 'X', 'a b'],
    ['A e^(-t/tau)', 'x', '', 't', 'A tau'],
    ['x = A cos(2πt/T) + x0', 't (s)', '', 't', 'A T x0'],
    ['Vmax*S/(Km+S)', 'S (mM)', '', 'S', 'Vmax Km'],
    ['Vmax*S/(Km+S)', 'x', 'S', 'S', 'Vmax Km'],
    ['Vmax*S/(Km+S)', 'x', 'T', undefined, 'Vmax S Km'],
    ['a dose + b', 'Dose', '', 'dose', 'a b'],
    ['a t + b', 'a', '', undefined, 'a t b'],
    ['a t +', 'x', '', undefined, ''],
  ]) {
    const found = namesIn(formula, label, chosen);
    assert.deepEqual([found.variable, found.parameters.join(' ')], [variable, parameters], formula);
  }
  const { values } = fitted(
    'A sin(2πt/T)',
    X,
    X.map((t) => 3 * Math.sin(0.2 * Math.PI * t)),
    { variable: 't' },
  );
  assert.deepEqual(
    values.map((value) => value.toFixed(8)),
    ['3.00000000', '10.00000000'],
  );
});

test('a parameter with the name of a column is pointed out', () => {
  const { others } = fitted('a x + temp', X, line, { headings: ['x', 'y', 'temp (K)'] });
  assert.deepEqual(
    others.map(({ text }) => text.split('.')[0]),
    ['temp is a parameter here'],
  );
});

test('a polynomial that is lost in rounding gets advice that mends it', () => {
  const formula = 'a + bx + c x^2 + d x^3 + f x^4 + g x^5';
  const { tone, others } = fitted(formula, YEARS, wave);
  assert.notEqual(tone, 'good');
  const [, shifted] = /Try (.*) in place of x/.exec(others[0].text);
  assert.equal(fitted(formula.replaceAll('x', ` ${shifted}`), YEARS, wave).verdict.kind, 'converged');
});

test('a formula that cannot be fitted is refused with its cause', () => {
  assert.throws(() => fitted('p[0]*x + p[1]', X, line), /Write p0 for p\[0\]/);
  assert.throws(() => fitted('a (x - mean(x)) + b x', X, line), /one point at a time.*mean/);
  assert.throws(() => fitted('a x + max(x)', X, line), /one point at a time.*max/);
  assert.equal(fitted('a max(x, 0) + b', X, line).tone, 'good');
  assert.throws(() => fitted('2x', X, line), /no parameter/);
  assert.throws(() => fitted('a x + y', X, line), /y cannot stand in it/);
  assert.throws(() => fitted('floor(a x)', X, line), /gradient for a is refused.*floor/);
});

test('a value is rounded to the second digit of its error', () => {
  assert.deepEqual(roundByError(5.02012, 0.04149), ['5.020', '0.041']);
  assert.deepEqual(roundByError(-1.20304e-9, 4.1e-12), ['−1.2030e−9', '0.0041e−9']);
  assert.deepEqual(roundByError(-0.0001, 0.0996), ['0.00', '0.10']);
});

const plotted = (text) => plotOf(openSheet(new TextEncoder().encode(text), { rules: RULES }).sheet);

test('the columns that are chosen at first', () => {
  for (const [header, x, y] of [
    ['t,x,v', 't', 'x'],
    ['Time (s),x (m),v', 'Time (s)', 'x (m)'],
    ['t,x,y', 'x', 'y'],
    ['x err,x,y', 'x', 'y'],
    ['x_m,y_err,y_m', 'x_m', 'y_m'],
    ['y,dose,age', 'dose', 'y'],
  ])
    assert.deepEqual(plotted(`${header}\n1,2,4\n2,5,3\n4,1,9\n`).labels, { x, y });
});

test('fractions of a second count', () => {
  const { x } = plotted(
    't,v\n2024-01-01T23:59:59.250Z,1\n2024-01-01T23:59:59.75Z,2\n2024-01-02T00:00:10.000Z,4\n',
  ).points;
  assert.deepEqual(
    Array.from(x, (days) => (days * 86400).toFixed(6)),
    ['0.000000', '0.500000', '10.750000'],
  );
});

test('a table gives points: row numbers are passed over, dates are days, and rows with gaps are listed', () => {
  const text = 'id,day,mass\n1,2024-02-27,1.5\n2,2024-02-28,\n3,2024-03-01,2.5\n';
  const { points, labels, lines } = plotted(text);
  assert.deepEqual(points, { x: Float64Array.of(0, 3), y: Float64Array.of(1.5, 2.5) });
  assert.deepEqual(labels, { x: 'day, in days since 2024-02-27', y: 'mass' });
  assert.deepEqual(lines, { used: [2, 4], lacking: [3] });
});
