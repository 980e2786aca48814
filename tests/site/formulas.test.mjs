// The reader of formulas: what it takes, how it says that it read it, and what it refuses.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import * as wg from 'wengert';
import { fromRoot } from '../../scripts/lib/files.mjs';
import { importTypeScript } from '../typescript.mjs';

await wg.init({ threads: 1 });
const { freeNames, readFormula, readModel, readProgram } = await importTypeScript('web/formula/reading.ts');
const { float64, parseFormula, scalarFunction } = await importTypeScript('web/formula/formula.ts');

const VARIABLES = ['x', 'y', 'a', 'b', 'g', 'loss'];
const SHAPES = { x: [4, 3], w: [3, 2], g: [4, 2], u: [4], v: [4] };
const read = (formula) => readFormula(formula, VARIABLES);

/** Each line is some spellings, and last their explicit form, with → between. */
const rowsOf = (table) =>
  table
    .trim()
    .split('\n')
    .map((line) => line.split('→').map((cell) => cell.trim()));

/** Draws the same whole numbers below `count` at every run. */
function drawing(seed = 1) {
  return (count) => {
    seed = (seed * 48271) % 2147483647;
    return seed % count;
  };
}

test('the notation of paper is read, and the explicit form reads as itself', () => {
  const table = String.raw`
    e^x → eˣ → E^x → \mathrm{e}^x → e**x → e^{x} → e^(x) → 𝑒^𝑥 → Exp(X) → exp x → exp(x)
    e^-x → e⁻ˣ → e^(−x) → exp(-x)
    e^(2x) → e^{2x} → e²ˣ → exp(2 * x)
    e^-x^2 → e^-x² → exp(-x ^ 2)
    xe^x → x e^x → x·eˣ → x * exp(x)
    ge^x/(1+e^x) → g * exp(x) / (1 + exp(x))
    e → exp(1)
    x² → xˆ2 → ｘ＾２ → $x^2$ → x**2 → x^{2} → x ^ 2
    x⁻¹ → x^-1 → x ^ (-1)
    2^3^2 → 2 ^ (3 ^ 2)
    3 × 10⁻⁴ → 3 * 10 ^ (-4)
    x^2y → x²y → x ^ 2 * y
    3x cos(3x) → 3xcos(3x) → 3x cos 3x → 3xcos3x → 3x\cos\left(3x\right) → 3 * x * cos(3 * x)
    b + a cos a → b+a·cos(a) → ∂loss/∂a = b + a cos(a) → f(x) = b + a cos(a); → b + a * cos(a)
    bcos(a) → b * cos(a)
    2(x+1) → 2{x+1} → 2 * (x + 1)
    (a)(b) → (a) * (b)
    xy → x y → x × y → x ⋅ y → x \cdot y → x * y
    x(1-x) → x (1 − x) → x * (1 - x)
    aloss → a * loss
    sin x → sinx → \sin x → sin{x} → Sin[x] → \operatorname{sin}(x) → sin(x)
    sin²(x) → sin^2(x) → sin^2 x → sin²x → sin(x)² → sin[x]^2 → sin(x) ^ 2
    sin x² → sin(x ^ 2)
    sin 2x → sin(2 * x)
    sin 2(x+1) → sin(2 * (x + 1))
    sin x cos x → sinxcosx → sin(x) * cos(x)
    sin x e^x → sin(x) * exp(x)
    sin x (1+x) → sin(x) * (1 + x)
    sin x/2 → sin(x) / 2
    sin⁻¹(x) → sin^-1 x → arcsin x → asin(x)
    sech²x → reciprocal(cosh(x)) ^ 2
    coth x → reciprocal(tanh(x))
    arctanh x → atanh(x)
    σ(x) → \sigma(x) → sigmoid(x)
    log_e x → log(x)
    (x+1)[x-1] → (x + 1) * [x - 1]
    ln|x| → ln(abs(x))
    log₂ x → log_2(x) → log2(x)
    √x → √(x) → \sqrt{x} → sqrt x → sqrt(x)
    √(x+1)² → sqrt(x + 1) ^ 2
    2√x y → 2 * sqrt(x) * y
    2πx → 2 pi x → 2 PI x → 2\pi x → 2 * pi * x
    |x||y| → abs(x) * abs(y)
    ||x|-1| → abs(abs(x) - 1)
    |x(2|y|)| → abs(x * (2 * abs(y)))
    x − ⌊x⌋ → x - floor(x)
    ½x → \frac{1}{2}x → (1 / 2) * x
    \frac{x+1}{2y} → ((x + 1) / (2 * y))
    1½x → (1 + 1 / 2) * x
    1e−3x → 1e–3x → 1e‑3x → 1e-3 * x
    x ÷ 2 ≥ 1 → x / 2 >= 1
    max(x,0) → maximum(x, 0)
    gelu(x,approximate="tanh") → gelu(x, approximate="tanh")
    sort([x,y]).values[0] # the less → sort([x, y]).values[0]`;
  for (const spellings of rowsOf(table)) {
    const explicit = spellings.at(-1);
    for (const typed of spellings) assert.equal(read(typed).text, explicit, typed);
    assert.deepEqual(read(explicit).changes, []);
    parseFormula(explicit, VARIABLES);
  }
});

test('the formulas of earlier versions keep their values', () => {
  const x = 0.7;
  for (const [typed, value] of [
    ['−x² + x⁻¹²', -(x ** 2) + x ** -12],
    ['e ^ -x * π + e', Math.exp(-x) * Math.PI + Math.E],
    ['e^x^2 - e**2*x', Math.exp(x ** 2) - Math.exp(2) * x],
    ['max(x, 1) – min (x, 0)', 1],
    ['2e-1 × x ÷ 4 · 3', 0.15 * x],
    ['sin(x)² / 2 * x', (Math.sin(x) ** 2 / 2) * x],
    ['[x, 2][1] + (x ≥ .5);', 3],
  ])
    assert.ok(Math.abs(scalarFunction(typed, ['x'])(float64(x)).item() - value) < 1e-12, typed);
});

test('text that could mean two things says which it was taken for', () => {
  const cases = [
    ['1/2x', '(1 / 2) * x', /below the line/],
    ['a/b(x+1)', '(a / b) * (x + 1)', /below the line/],
    ['1/2√x', '(1 / 2) * sqrt(x)', /below the line/],
    ['e^2x', 'exp(2) * x', /in the power/],
    ['e^-ax', 'exp(-a) * x', /in the power/],
    ['2^3x', '2 ^ 3 * x', /in the power/],
    ['2e-x', '2 * exp(1) - x', /no power/],
    ['acos(a)', 'acos(a)', /arc cosine.*a \* cos/],
    ['b + asin a', 'b + asin(a)', /arc sine/],
    ...['acosa', 'aCos(a)', '𝑎cos(𝑎)'].map((typed) => [typed, 'acos(a)', /arc cosine/]),
    ['3xacos(a)', '3 * x * acos(a)', /arc cosine/],
    ['x^1/2', 'x ^ 1 / 2', /before the division/],
    ['3e^-4', '3 * exp(-4)', /power of ten/],
    ['3 e-4', '3 * exp(1) - 4', /power of ten/],
  ];
  for (const [typed, text, note] of cases) {
    assert.equal(read(typed).text, text);
    assert.match(read(typed).notes.join(), note);
  }
  assert.deepEqual(read('sin 2x').changes, ['sin(2 * x)']);
  assert.deepEqual(readFormula('acos(x)', ['x']).notes, []);
  for (const typed of ['arccos(a)', 'x^2 / 20', '3e^(-4x)']) assert.deepEqual(read(typed).notes, [], typed);
  for (const typed of ['xᵀ * g', 'u · v', 'uᵀ * v'])
    assert.match(readFormula(typed, Object.keys(SHAPES), SHAPES).notes.join(), /element by element/, typed);
  for (const typed of ['u[1 - v]', '[u - v] / 2'])
    assert.match(readFormula(typed, Object.keys(SHAPES), SHAPES).notes.join(), /Square brackets/, typed);
});

test('what has no reading is refused with its cause', () => {
  const cases = [
    ['0,5', /with a point/],
    ['x + 0,5', /with a point/],
    ['sin(0,5)', /point/],
    ['1 000', /side by side/],
    ['1.2.3', /side by side/],
    ['x2', /"x2" means nothing/],
    ['xz', /"xz" means nothing/],
    ['sine(x)', /no function "sine"/],
    ['sin', /needs an argument/],
    ['log^-1(x)', /inverse/],
    ['x = 2', /right-hand side/],
    ['log(y) = x', /right-hand side/],
    ['x^2 + y^2 = 1', /right-hand side/],
    ['|x', /a \| should be/],
    ['(x', /a \) should be/],
    ['x)', /"\)" stands/],
    ['x +', /ends where/],
    ['0 < x < 1', /do not chain/],
    ['5%', /decimal/],
    ['\\sqrt[3]{x}', /as a power/],
    ['∛x', /as a power/],
    ['x².5', /all of a power/],
    ['sin(30°)', /radians/],
    ["x' g", /transpose/],
    ['constructor', /means nothing/],
    ['('.repeat(400), /levels deep/],
    ['  ', /nothing here/],
  ];
  for (const [typed, why] of cases) assert.throws(() => parseFormula(typed, VARIABLES), why, typed);
});

test('every op is still called by its name', () => {
  const ops = [...fs.readFileSync(fromRoot('docs/ops.md'), 'utf8').matchAll(/^\| `(\w+)\(/gm)].map(([, name]) => name);
  assert.ok(ops.length > 200);
  for (const op of ops) assert.equal(readFormula(`${op}(x)`, [...VARIABLES, 'h', 'w']).text, `${op}(x)`);
});

test('matrices side by side are a matrix product, and subscripts are elements', () => {
  const table = String.raw`
    x^T g → xᵀg → x^Tg → X^T G → x.T @ g → x^{\top} g → xᵀ·g → x^⊤ @ g → transpose(x, 0, 1) @ g
    G\,W^\top → g wᵀ → g @ transpose(w, 0, 1)
    2xᵀg → 2 * transpose(x, 0, 1) @ g
    (gᵀx)ᵀ → transpose((transpose(g, 0, 1) @ x), 0, 1)
    tanh(xw) → tanh(x @ w)
    x · x → x ⊙ x → x * x
    u v → u_i v_i → uᵢvᵢ → u * v
    uᵀv → u @ v
    outer(u, v)ᵀ u → t(outer(u, v)) @ u
    Σ_j (u_j - 1) v_j → sum((u - 1) * v)
    Σ_j (u_j)² → sum((u) ^ 2)
    Σ_j u_j v_i → Σ_j (u_j) v → sum(u) * v
    Σ_j u_j v_j / Σ_k v_k → Σ_j u_j v_j / Σ_j v_j → sum(u * v) / sum(v)
    Σ_j u_j 2^-1 v_j - v_i → sum(u * 2 ^ (-1) * v) - v
    Σ_j u_j v_j → ∑ⱼ uⱼvⱼ → \sum_j u_j v_j → Σ(u v) → Σ u v → sum(u * v)`;
  for (const spellings of rowsOf(table))
    for (const typed of spellings)
      assert.equal(readFormula(typed, Object.keys(SHAPES), SHAPES).text, spellings.at(-1), typed);
  assert.throws(() => readFormula('u vᵀu', ['u', 'v'], SHAPES), /inner product in brackets/);
  assert.throws(() => readFormula('Σ_j v_i u_j', ['u', 'v'], SHAPES), /Take v_i out/);
});

test('a model has its other names as parameters', () => {
  const table = `
    a*exp(-b*x)+c → a * exp(-b * x) + c → a b c
    A sin(ωx + φ) → A * sin(ω * x + φ) → A ω φ
    Asin(2πfx) → A * sin(2 * pi * f * x) → A f
    Vmax x/(Km + x) → Vmax * x / (Km + x) → Vmax Km
    b1*(1-exp(-b2*x)) → b1 * (1 - exp(-b2 * x)) → b1 b2
    y = mx + c → m * x + c → m c
    Ae^(-kx) + y0 → A * exp(-k * x) + y0 → A k y0
    axe^(-x/tau) → a * x * exp(-x / tau) → a tau
    L/(1+e^(-k(x-x0))) → L / (1 + exp(-k * (x - x0))) → L k x0
    b0 + b1x + b_2x² → b0 + b1 * x + b_2 * x ^ 2 → b0 b1 b_2
    cx² + dx + e → c * x ^ 2 + d * x + e → c d e
    rate^2 (x - xc) + alnx → rate ^ 2 * (x - xc) + a * ln(x) → rate xc a
    A e^(-(x-μ)²/(2σ²)) + a → A * exp(-(x - μ) ^ 2 / (2 * σ ^ 2)) + a → A μ σ a`;
  for (const [typed, text, names] of rowsOf(table)) {
    assert.equal(readModel(typed, ['x']).text, text);
    assert.deepEqual(freeNames(typed, ['x']), names.split(' '));
    const all = ['x', ...names.split(' ')];
    assert.equal(readFormula(typed, all).text, text, 'it reads the same once the parameters are known');
    assert.ok(Number.isFinite(scalarFunction(typed, all)(...all.map(() => float64(0.5))).item()));
  }
  assert.match(readModel('ab^x', ['x']).notes[0], /ab is one name/);
  assert.match(readModel('asin(bx)', ['x']).notes[0], /arc sine/);
});

test('a program is read line by line, and its places lead back to what was typed', () => {
  const typed = 'input x: [4, 3]  # data\r\ninput g\n\nt = xᵀ; dw = 2t g\nm = max(x, 0)';
  const { text, changes, typedAt } = readProgram(typed, SHAPES);
  assert.equal(text, 'input x: [4, 3]\ninput g\n\nt = transpose(x, 0, 1); dw = 2 * t @ g\nm = max(x, 0)');
  assert.deepEqual(changes, ['t = transpose(x, 0, 1)', 'dw = 2 * t @ g']);
  assert.deepEqual(typedAt({ line: 4, column: 30, endColumn: 39 }), { line: 4, column: 14, endColumn: 18 });
  assert.throws(() => readProgram('input x\ny = (x', SHAPES), { source: { line: 2, column: 7, endColumn: 8 } });
});

/** What a program gives, or `null` if it is refused. */
function resultOf(text) {
  try {
    return wg.scope(() => {
      const inputs = { x: float64(0.7), u: float64([0.5, -2, 3]) };
      return wg.parseProgram(text).run(inputs).f.toArray();
    });
  } catch (error) {
    if (error instanceof wg.WengertError) return null;
    throw error;
  }
}

test('a program that the engine takes as it is means the same to the reader', () => {
  const check = (lines) => {
    const typed = `input x: []\ninput u: [3]\n${lines}`;
    const expected = resultOf(typed);
    if (expected !== null) assert.deepEqual(resultOf(readProgram(typed, { x: [], u: [3] }).text), expected, lines);
    return expected !== null;
  };
  for (const lines of [
    'e = exp(x); f = e^2 + e',
    'pi = 3; σ = 2; E = 5; f = pi * σ ^ E',
    'n = arange(4); f = n[2]',
    'm = outer(u, u); f = m[1][2]',
    'p = split(u, 2); f = p[0][1]',
    'max = max(u); norm = norm(u); f = max(-u) + norm(2 * u) + max * norm',
    'm = outer(u, u + 1); mᵀ = transpose(m, 0, 1); f = mᵀ · m',
    'Σ = sum(u); f = u / Σ',
    'Tu = 2; f = x^Tu + x^True',
    'U = 2 * u; u_i = 3; T = 2; f = U^T + u_i',
  ])
    assert.ok(check(lines), lines);

  const draw = drawing();
  const pick = (choices) => choices[draw(choices.length)];
  const FORMS = '-_ (_) _+_ _−_ _*_ _·_ _/_ _^_ _**_ _@_ _>_ [_] [_,_] _[0] _[-1] sin(_) sum(_) max(_,0) outer(_,_)';
  const expression = (depth) =>
    depth && draw(5)
      ? pick(FORMS.split(' ')).replace(/_/g, () => expression(depth - 1))
      : pick(['x', 'u', 'u', 'e', '2', '.5', '1e-1', 'pi', 'eye(3)']);
  const taken = Array.from({ length: 1500 }, () => check(`e = ${expression(1)}\nf = ${expression(3)}`));
  assert.ok(taken.filter(Boolean).length > 300);
});

test('any string of symbols is read or refused, and a reading reads as itself', () => {
  const pieces = [...'xya2e()|^-+*/,.[]{}²ᵀ√Σπ= ', 'sin', 'max', '\\frac', '⁻¹', '_j', '"'];
  const draw = drawing();
  let readable = 0;
  for (let i = 0; i < 10_000; i++) {
    const typed = Array.from({ length: 1 + draw(7) }, () => pieces[draw(pieces.length)]).join('');
    let program;
    try {
      program = String(parseFormula(typed, VARIABLES));
    } catch (error) {
      assert.ok(error instanceof wg.WengertError, `${typed}: ${error}`);
      continue;
    }
    readable++;
    assert.equal(String(parseFormula(read(typed).text, VARIABLES)), program, typed);
  }
  assert.ok(readable > 200);
});
