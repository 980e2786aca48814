// The explorer's numbers, each against a derivative worked out in plain JS or on paper.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { numberIn } from './demo.mjs';
import { eventually, fragmentOf, openExplorer, scalar, showsNumbers, showsText, vector } from './explorer.mjs';
import { seriousFindings, settle, startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

const sum = (values) => values.reduce((a, b) => a + b);
const softmax = (row) => row.map((x) => Math.exp(x) / sum(row.map(Math.exp)));

function neuron(x, w, b) {
  const y = Math.tanh(w * x + b);
  const db = 2 * (y - 0.5) * (1 - y * y);
  return { x: [db * w], w: [db * x], b: [db] };
}

/** The attention example's gradients, by central differences in float64. */
function attention() {
  const inputs = { q: [1, 0, 0, 2, -1, 1], k: [1, -1, 0.5, 1, -1, 0.5], v: [1, 2, -1, 0, 0.5, -2] };
  const rows = [0, 2, 4];
  const loss = ({ q, k, v }) =>
    sum(
      rows.flatMap((i) => {
        const p = softmax(rows.map((j) => (q[i] * k[j] + q[i + 1] * k[j + 1]) / Math.SQRT2));
        return [0, 1].map((d) => sum(rows.map((j, n) => p[n] * v[j + d])) ** 2);
      }),
    );
  const at = (name, i, by) => loss({ ...inputs, [name]: inputs[name].with(i, inputs[name][i] + by) });
  return Object.fromEntries(
    Object.entries(inputs).map(([name, x]) => [name, x.map((_, i) => (at(name, i, 1e-6) - at(name, i, -1e-6)) / 2e-6)]),
  );
}

const showsGradients = ({ gradient }, expected) =>
  Promise.all(Object.entries(expected).map(([name, values]) => showsNumbers(gradient(name), values)));

test('each example shows its gradients, and the three methods and the backward program agree', async (t) => {
  const explorer = await openExplorer(site, t);
  const { page } = explorer;
  const examples = {
    'A neuron': neuron(2, -0.5, 0.7),
    'Fan-out': { x: [3 * Math.sin(1.5) + 2.25 * Math.cos(1.5)] },
    Broadcasting: { x: [2, 2, 2, -3, -3, -3], row: [-1, -1, -1], column: [6, 15] },
    Matmul: { a: [6, 8, 2, -4, -2, 2], b: [4, -2, 10, -10, -7, 11] },
    'Softmax and cross-entropy': { logits: softmax([2, 1, 0.1, -1]).map((p, i) => p - (i === 1)) },
    'An embedding': { table: [1, -2, 0, 0, -8, 4, 0, 0] },
    Attention: attention(),
  };
  await page.getByLabel('Precision').waitFor();
  for (const [title, gradients] of Object.entries(examples)) {
    await explorer.pick(title);
    await showsGradients(explorer, gradients);
    await page.getByLabel('Precision').selectOption('float64');
    for (const place of [
      '[data-method="reverse"]',
      '[data-method="forward"]',
      '[data-method="differences"]',
      '#backward',
    ])
      await showsNumbers(page.locator(place), Object.values(gradients).flat());
  }
});

test('the keys step forward and then backward, and each step shows its rule with the numbers', async (t) => {
  const { page, title, button } = await openExplorer(
    site,
    t,
    fragmentOf({ program: 'input x: []\na = x * 5\ny = a * x', values: { x: scalar(3) } }),
  );
  const panel = page.locator('.tape-panel');
  const step = async (key, expected) => {
    await page.keyboard.press(key);
    await showsText(title, expected);
  };
  await showsText(title, 'Backward a = x * 5 line 2');
  await step('ArrowLeft', 'Backward y = a * x line 3');
  await page.getByRole('group', { name: /^The tape as a graph/ }).focus();
  await step('Home', /^Start/);
  await showsText(page.locator('.tape-node .tape-value'), '3||');
  await step('ArrowRight', 'Forward a = x * 5 line 2');
  await showsNumbers(panel, [3, 5, 15]);
  await showsText(page.locator('.workbench .cm-markedLine'), 'a = x * 5');
  await step('ArrowRight', 'Forward y = a * x line 3');
  await step('ArrowRight', /^Turn round/);
  await step('ArrowRight', 'Backward y = a * x line 3');
  await showsText(panel.locator('.tape-rule'), 'da = g * x; dx = g * a');
  await showsNumbers(panel, [1, ...[1, 3, 3], ...[1, 15, 15]]);
  await showsText(page.locator('.tape-node .tape-gradient'), '15|3|1');
  await step('End', 'Backward a = x * 5 line 2');
  await showsNumbers(panel, [3, ...[3, 15], ...[15, 15, 30]]);
  await showsText(page.locator('.tape-node .tape-gradient'), '30|3|1');

  await step('Space', /^(Start|Forward)/);
  await button('Pause').click();
  await page.getByRole('slider', { name: 'Step', exact: true }).fill('3');
  await showsText(title, /^Turn round/);
  await button('Play').click();
  await showsText(page.locator('.tape-count'), '5 / 5');
  await button('Play').waitFor();
  await button('Step back').press('Enter');
  await showsText(page.locator('.tape-count'), '4 / 5');
});

test('the list, the graph and the text point at each other, and a heat map tells its values', async (t) => {
  const { page, title, button, pick } = await openExplorer(site, t);
  await pick('Matmul');
  await showsText(title, 'Backward c = a @ b line 3');
  await page.locator('[data-share="b"] .cell').nth(2).hover();
  await showsText(page.locator('[data-share="b"] .heatmap-value'), 'db[1, 0] = 10');
  await showsText(page.locator('.tape-worked').last(), 'db[1, 0] = 2 * 4 + (−2) * (−1) = 10');

  await page.locator('.tape-node[data-name="b"]').click();
  await showsNumbers(page.locator('.tape-panel'), [1, -1, 2, 0, 1, 1, 4, -2, 10, -10, -7, 11]);
  await showsText(page.locator('.workbench .cm-markedLine'), 'input b: [3, 2]');
  await page.locator('.workbench .cm-line').getByText('sum', { exact: true }).click();
  await showsText(title, 'Backward v₂ = sum(v₁) line 4');

  await button('List').click();
  await showsText(
    page.locator('.tape-list tbody th'),
    'a input|b input|c = a @ b|v₁ = c ^ 2|v₂ = sum(v₁)|loss = v₂ / 2',
  );
  await showsText(page.locator('.tape-list [data-name="loss"] td'), '4|[]|15|1');
  await button('v₁ = c ^ 2').press('Enter');
  await showsText(title, 'Backward v₁ = c ^ 2 line 4');

  await pick('An embedding');
  await page.locator('[data-share="table"] .cell').nth(4).hover();
  await showsText(page.locator('.tape-worked'), 'dtable[2, 0] = (−4) + (−4) = −8');
});

test('all follows an input that is typed, nudged or dragged, and the choice of output and inputs', async (t) => {
  const explorer = await openExplorer(site, t);
  const { page, cell, gradient } = explorer;
  await cell('x').fill('-1.25');
  await showsGradients(explorer, neuron(-1.25, -0.5, 0.7));
  await cell('b').press('ArrowDown');
  await showsGradients(explorer, neuron(-1.25, -0.5, 0.6));

  const box = await cell('w').boundingBox();
  await page.mouse.move(box.x + 10, box.y + 10);
  await page.mouse.down();
  await page.mouse.move(box.x + 70, box.y + 10, { steps: 4 });
  await showsGradients(explorer, neuron(-1.25, 0.5, 0.6));
  await page.mouse.up();

  await page.getByLabel('Output to differentiate').selectOption('y');
  await page.getByLabel('Differentiate by x').uncheck();
  const slope = 1 - Math.tanh(-0.025) ** 2;
  await showsNumbers(page.locator('[data-method="forward"]'), [-1.25 * slope, slope]);
  assert.equal(await gradient('x').count(), 0);

  await explorer.write('input m\ny = sum(m ^ 2)');
  await page.getByLabel('Edit m as text').click();
  await cell('m as text').fill('[[1, 2], [3]]');
  await showsText(page.locator('.input-text p'), /equal length/);
  await cell('m as text').fill('[[1, 2], [3, -4]]');
  await showsNumbers(gradient('m'), [2, 4, 6, -8]);
});

test('while a line is typed the last tape stays, Tab takes a suggestion, and Enter does not', async (t) => {
  const { page, editor, gradient, problems } = await openExplorer(
    site,
    t,
    fragmentOf({ program: 'input e: []\n', values: { e: scalar(0.5) } }),
  );
  await showsNumbers(gradient('e'), [1]);
  await editor.press('ControlOrMeta+End');
  await page.keyboard.type('a = 3 * e');
  await page.getByRole('option', { name: /^erfinv/ }).waitFor();
  await page.keyboard.press('Enter');
  await showsNumbers(gradient('e'), [3]);
  await page.keyboard.type('b = sigmo');
  await showsText(problems, /^Unrecognized line 3/);
  await showsText(page.locator('.is-old .tape-title'), /a = 3 \* e/);
  await page.getByRole('option', { name: /^sigmoid/ }).waitFor();
  await page.keyboard.press('Tab');
  await page.keyboard.type('(a)');
  await showsNumbers(gradient('e'), [(3 * Math.exp(-1.5)) / (1 + Math.exp(-1.5)) ** 2]);
});

test("the methods' errors and op counts", async (t) => {
  const state = {
    program: 'input x: [3]\ny = sum(x ^ 3)',
    values: { x: vector(1, 2, 3) },
    h: 0.1,
    precision: 'float64',
  };
  const { page, write } = await openExplorer(site, t, fragmentOf(state));
  const figures = (method) => page.locator(`[data-method="${method}"] dd`);
  // The central difference of x³ is 3x² + h², and takes two runs of two ops for each element.
  await showsNumbers(page.locator('[data-method="differences"]'), [3.01, 12.01, 27.01]);
  await showsText(figures('differences'), /^6\|12\|\d+ flop\|0\.01$/);
  await showsText(figures('forward'), /^3\|\d+\|\d+ flop\|0$/);
  await showsText(figures('reverse'), /^1\|\d+\|\d+ flop\|0$/);
  const ops = async (method) => numberIn(await figures(method).nth(1).textContent());
  const reverseOps = await ops('reverse');
  assert.ok(reverseOps > 2 && (await ops('forward')) > reverseOps);

  // In float32, x + 1e-12 is x.
  await page.getByLabel('Precision').selectOption('float32');
  await page.getByLabel('Step h').fill('-12');
  await showsNumbers(page.locator('[data-method="differences"]'), [0, 0, 0]);
  await showsText(figures('differences').last(), '27');

  await write('input x: [100, 100]\ny = sum(x ^ 3)');
  await showsText(figures('differences'), /^20,000\|40,000\|/);
  await showsText(page.locator('#methods > .note'), /tried the first \d+ of the 10,000/);
  assert.equal(await ops('reverse'), reverseOps);
});

test('the backward program is differentiated again, and opens in the editor', async (t) => {
  const state = { program: 'input x: []\ninput w: []\ny = w * x ^ 4', values: { x: scalar(2), w: scalar(3) } };
  const { page, button, gradient } = await openExplorer(site, t, fragmentOf(state));
  const section = page.locator('#backward');
  await showsNumbers(section, [96, 16]);
  await button('Differentiate again').click();
  await showsNumbers(section, [144, 32]);
  await page.getByLabel('Gradient to go on with').selectOption('w');
  await button('Differentiate again').click();
  await showsNumbers(section, [48, 0]);
  await showsText(section.locator('h3'), /^Third/);
  await button('One order back').click();
  await showsNumbers(section, [144, 32]);
  await page.getByLabel('Gradient to go on with').selectOption('x');
  await button('Open it in the editor').click();
  await showsNumbers(page.locator('.output'), [144]);
  await showsNumbers(gradient('x'), [144]);
  await page.goBack();
  await showsNumbers(gradient('x'), [96]);
});

test('the gradient of an output of several elements is named as that of their sum', async (t) => {
  const program = 'input x: [2]\nz = x * x\ny = z';
  const { gradient } = await openExplorer(site, t, fragmentOf({ program, values: { x: vector(1, 3) } }));
  await showsNumbers(gradient('x'), [2, 6]);
  await showsText(gradient('x').locator('.tape-values-label'), '∂sum(y) / ∂x');
});

test('a long name stays clear of its button, and lines keep their numbers out of view', async (t) => {
  const name = 'weights_'.repeat(9);
  const program = `input ${name}: [2]\ny = sum(${name} ^ 2)`;
  const { page, button } = await openExplorer(site, t, fragmentOf({ program }), {
    viewport: { width: 360, height: 400 },
  });
  // A machine's fonts are unknown, so a wide and a narrow one are tried too.
  for (const font of ['', 'monospace', 'serif']) {
    await page.evaluate((font) => document.documentElement.style.setProperty('--sans', font), font);
    const shape = await page.locator('.inputs label span').boundingBox();
    assert.ok(shape.x + shape.width <= (await button(`Edit ${name} as text`).boundingBox()).x, font);
  }
  const lines = page.locator('#backward .cm-line');
  await showsText(lines, /^input .*\|d_weights/);
  const numbers = await lines.evaluateAll((lines) => lines.map((line) => getComputedStyle(line, '::before').content));
  assert.deepEqual(
    numbers.map((content) => content.split('"')[1]),
    ['1', '2'],
  );
});

test('each refusal and the NaN are shown in place, and go when their hints are followed', async (t) => {
  const explorer = await openExplorer(site, t);
  const { page, pick, write, problems, gradient } = explorer;
  const names = (state) =>
    page.locator(`.tape-node.${state}`).evaluateAll((nodes) => nodes.map((node) => node.dataset.name).join(' '));
  async function lightsUp(kind, culprit, path) {
    await pick(kind);
    await showsText(page.locator('.tape > .notice strong'), `${kind}.`);
    await eventually(async () =>
      assert.deepEqual([await names('is-culprit'), await names('is-on-path')], [culprit, path]),
    );
  }
  const underlined = page.locator('.cm-lintRange-error');

  await lightsUp('NaN', 'root', 'x root');
  await showsNumbers(gradient('x'), [0.25, Number.NaN, 0.5]);
  await write('input x: [3]\ny = sum(where(x > 0, sqrt(where(x > 0, x, 1)), 0))');
  await showsNumbers(gradient('x'), [0.25, 0, 0.5]);

  // The tape does not record what depends on no ticked input, and the op is found all the same.
  await write('input x: [3]\nc = 1 + log(-1)\ny = sum(x * c)');
  await showsText(underlined, 'log(-1)');

  await lightsUp('NoGradient', 'steps', 'w s steps v₁ v₂ loss');
  await showsText(gradient('w'), /refused: NoGradient/);
  await showsNumbers(page.locator('[data-method="differences"]'), [0, 3]);
  await write('input w: []\ninput x: []\ns = 4 * w\nsteps = s + detach(round(s) - s)\nloss = (steps * x - 1) ^ 2');
  await showsGradients(explorer, { w: [2], x: [3] });

  await lightsUp('NotDifferentiated', 'y', 'angle v₁ v₂ y total');
  await page.getByLabel('Differentiate by angle').uncheck();
  await showsNumbers(page.locator('#backward'), [Math.cos(0.5) + Math.sin(0.5), Math.cos(0.5) - Math.sin(0.5)]);

  await lightsUp('Shapeless', 'b', 'b y v₁ loss');
  await showsText(page.locator('#backward .notice'), /^Shapeless/);

  await pick('UnknownOutput');
  await showsText(problems, /^UnknownOutput.*loss/);
  await page.getByLabel('Output to differentiate').selectOption('y');
  await showsNumbers(gradient('x'), [2, -4, 6]);

  await pick('Unrecognized');
  await showsText(underlined, 'sigmod|hiden');
  await showsText(page.locator('.no-tape'), /^Unrecognized/);
  await pick('Parse');
  await showsText(underlined, '*');
  await write('input x: [2, 3]\ny = 1 + x @ x');
  await showsText(problems, /^Shape line 2/);
  await showsText(underlined, /@/);
});

test('a tape of 200 nodes can be stepped through, panned and zoomed', async (t) => {
  const lines = Array.from({ length: 100 }, (_, i) => `h${i + 1} = sin(h${i}) + x`);
  const { page, gradient, title, button } = await openExplorer(
    site,
    t,
    fragmentOf({ program: ['input x: []', 'h0 = 2 * x', ...lines].join('\n'), values: { x: scalar(0.25) } }),
  );
  const [, slope] = lines.reduce(([h, dh]) => [Math.sin(h) + 0.25, Math.cos(h) * dh + 1], [0.5, 2]);
  await showsNumbers(gradient('x'), [slope]);
  await showsText(page.locator('.tape-size'), '201 operations');

  const frame = await page.locator('.tape-frame').boundingBox();
  const boxOf = (name) => page.locator(`.tape-node[data-name="${name}"]`).boundingBox();
  const isInView = ({ x, y, width, height }) =>
    x >= frame.x && x + width <= frame.x + frame.width && y >= frame.y && y + height <= frame.y + frame.height;
  await page.getByRole('slider', { name: 'Step', exact: true }).fill('121');
  await showsText(title, /^Forward h60 /);
  const before = await eventually(async () => {
    const box = await boxOf('h60');
    assert.ok(isInView(box) && box.width > 80, 'the current node is in view, and can be read');
    return box;
  });
  await showsText(page.locator('.workbench .cm-markedLine'), 'h60 = sin(h59) + x');

  await page.mouse.move(frame.x + 200, frame.y + 8);
  await page.mouse.down();
  await page.mouse.move(frame.x + 150, frame.y + 8);
  await page.mouse.up();
  assert.equal(Math.round(before.x - (await boxOf('h60')).x), 50);
  await button('Zoom in').click();
  assert.ok((await boxOf('h60')).width > 1.2 * before.width);
  await button('Fit the whole graph').click();
  assert.ok(isInView(await boxOf('x')) && isInView(await boxOf('h100')));
});

test('the views of a fault have no serious axe finding, and fit a phone', async (t) => {
  const { page, pick, button } = await openExplorer(site, t, '', { viewport: { width: 360, height: 740 } });
  const views = [
    ['NaN', 'dark', () => button('List').click()],
    ['NoGradient', 'light', () => button('Graph').click()],
    ['Unrecognized', 'dark', () => page.locator('.no-tape strong').waitFor()],
  ];
  for (const [example, colorScheme, arrange] of views) {
    await page.emulateMedia({ colorScheme });
    await pick(example);
    await showsText(page.locator('main strong'), new RegExp(example));
    await arrange();
    await settle(page);
    assert.deepEqual(await seriousFindings(page), []);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  }
});

test('split and sort are one step each way, with all their outputs, on a phone too', async (t) => {
  const program = 'input x: [3]\ns = sort(x)\np = split(s.values, 1)\ny = sum(p[0] * p[2] ^ 2)';
  // A link counts each output, so step 4 is among the pieces.
  const link = fragmentOf({ program, values: { x: vector(5, 2, 3) }, step: 4, again: ['x'] });
  for (const width of [1360, 360]) {
    const { page, title, button, gradient } = await openExplorer(site, t, link, { viewport: { width, height: 900 } });
    const part = (name) => page.locator('.tape-part', { hasText: name });
    await showsText(title, 'Forward p[0], p[1], p[2] = split(s.values) line 3');
    await showsNumbers(part('Computed'), [2, 3, 5, 2, 3, 5]);
    await showsText(page.locator('.tape-node.is-current b'), 'p[0]|p[1]|p[2]');
    await showsText(page.locator('.tape-size'), '5 operations');
    assert.equal(await page.locator('.tape-outputs').count(), 2);
    await showsNumbers(gradient('x'), [20, 25, 0]);
    await showsNumbers(page.locator('#backward'), [14, 10, 0]);

    await button('Last step').click();
    await showsText(title, 'Backward s.values, s.indices = sort(x) line 2');
    await showsText(part('Incoming'), /from p\[0\], p\[1\], p\[2\].*s.indices holds whole numbers/);
    await button('List').click();
    await page.locator('tr[data-name="p[1]"] button').click();
    await showsText(title, /^Backward p\[0\], p\[1\], p\[2\]/);
    await showsNumbers(part('Incoming'), [25, 0, 20]);
    await showsText(part('Incoming'), /∂p\[1\], zeros, since no gradient reached it/);
    await showsNumbers(page.locator('[data-share="s.values"]'), [25, 0, 20]);
    assert.deepEqual(await seriousFindings(page), []);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);

    await eventually(() => assert.ok(!page.url().endsWith(link)));
    await page.reload();
    await showsText(title, /^Backward p\[0\], p\[1\], p\[2\]/);
  }
});
