// Each lesson as a learner meets it: move the figure and read its numbers, then answer wrongly, and then rightly.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { seriousFindings, settle, startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

const numberIn = (text) => Number(text.replaceAll('−', '-'));
const assertNear = (actual, expected, tolerance) =>
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not ${expected}`);

async function openLesson(t, name) {
  const page = await site.newPage(t);
  await page.goto(`${site.staticUrl}lessons/${name}/`);
  await settle(page);
  const figure = (label) => page.getByRole('figure', { name: label, exact: true });
  return {
    page,
    figure,
    async set(label, value, within = page.getByRole('figure')) {
      await within.getByLabel(label, { exact: true }).fill(String(value));
      await settle(page);
    },
    reading: (name, within = page) => within.locator(`dt:text-is("${name}") + dd`).textContent(),
    cells: async (label, within) =>
      (await within.locator(`.heatmap[data-label="${label}"] .cell`).allTextContents()).map(numberIn),
    row: (name) => page.locator(`tr:has(th:text-is("${name}")) td`).allTextContents(),

    /** Hands in an answer to a question, and gives what the page says of it. */
    async answer(text, index = 0) {
      const question = page.locator('.question').nth(index);
      await question.getByRole('textbox').fill(text);
      await question.getByRole('button', { name: 'Check' }).click();
      await settle(page);
      return (await question.locator('.notice, .program-problem').allTextContents()).join(' ');
    },
  };
}

test('1: a finite difference fails at both ends', async (t) => {
  const { set, reading, answer } = await openLesson(t, 'sensitivity');
  await set('f(x) =', 'x ^ 3');
  await set('Point x', 2);
  assert.deepEqual(
    [await reading('f(x)'), await reading('Derivative'), await reading('Estimate, float32')],
    ['8', '12', '19'],
  );
  await set('Step h', -3);
  assertNear(numberIn(await reading('Estimate, float32')), 12.006, 0.003);
  await set('Step h', -9);
  assert.deepEqual([await reading('Estimate, float32'), await reading('Error')], ['0', '12']);

  assert.match(await answer('0.1'), /^Not yet.*estimate is 70\.27.*derivative is 60\.2566.*too large/);
  assert.match(await answer('2^-12'), /^Right/);
});

test('2: the tape adds the shares of a value that is used twice', async (t) => {
  const { page, set, answer } = await openLesson(t, 'chain-rule');
  await set('Input y', 1.5);
  await page.locator('.tape').getByRole('slider').press('End');
  // y cos(xy) + 1, and x cos(xy), at x = 2.
  assert.match(await page.locator('.tape').textContent(), /−0\.485.*−1\.98/);

  assert.match(await answer('a * cos(a)'), /^Not yet.*yours is 0\.4348.*tape's is 1\.367.*directly/);
  assert.match(await answer('b + a cos a'), /^Right.*Read as b \+ a \* cos\(a\)/);
  assert.match(await answer('b + acos(a)'), /^Not yet.*acos is read as the arc cosine/);
  assert.match(await answer('sin(a) + cos(a) * a'), /^Right.*0\.932.*0\.4348/);
});

test('3: the three rules follow their inputs', async (t) => {
  const { page, figure, set, cells, answer } = await openLesson(t, 'tensors');
  const [broadcast, gather, product] = ['Broadcasting', 'Gathering', 'A matrix product'].map(figure);
  assert.deepEqual(await cells('db', broadcast), [3.5, -2]);
  await set('g[0, 0]', 4, broadcast);
  assert.deepEqual(await cells('db', broadcast), [6.5, -2]);

  await broadcast.getByLabel('g[2, 1]').scrollIntoViewIfNeeded();
  const { x, y } = await broadcast.getByLabel('g[2, 1]').boundingBox();
  await page.mouse.move(x + 5, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + 5 + 26, y + 5);
  await page.mouse.up();
  await settle(page);
  assert.deepEqual(await cells('db', broadcast), [6.5, 0], 'a drag of four steps adds 2');

  assert.deepEqual(await cells('dtable', gather), [3, -3, 0, 0, 0.5, 1]);
  for (const [typed, used] of [
    [7, 2],
    [-1, 0],
    [99, 2],
  ]) {
    await set('ids[2]', typed, gather);
    assert.equal(await gather.getByLabel('ids[2]').inputValue(), String(used));
    assert.deepEqual((await cells('y', gather)).slice(4), [2 * used + 1, 2 * used + 2]);
    await gather.getByText(`ids[2] is ${used}.`).waitFor();
  }
  assert.deepEqual(await cells('dtable', gather), [1, -2, 0, 0, 2.5, 0]);
  assert.deepEqual(await cells('dx', product), [5.5, -8.5, 0, 7]);
  await product.locator('[data-label="dx"] .cell').last().hover();
  assert.equal(await product.locator('.working').textContent(), '2 × 0.5 + 1 × 4 + (−1) × (−2) = 7');

  const program = (db) => `input x\ninput g\ndw = xᵀg\ndb = ${db}`;
  assert.match(await answer(program('sum(g, 0)')), /db has the shape \[2\], and b has \[4, 1\]/);
  assert.match(await answer(program('unsqueeze(sum(g, 1), 1)')), /^Right.*all 10 numbers/);
});

test('4: columns and rows fill in the same Jacobian', async (t) => {
  const { page, set, cells, answer } = await openLesson(t, 'jacobians');
  const [forward, reverse] = ['forward mode', 'reverse mode'].map((name) => page.getByRole('region', { name }));
  const known = async (mode) => (await cells('J', mode)).map((value) => Number(Number.isFinite(value))).join('');
  assert.deepEqual([await known(forward), await known(reverse)], ['10001000', '11110000']);
  await set('Outputs', 5);
  await set('Passes', 5);
  assert.equal(await known(forward), '1'.repeat(20));
  assert.deepEqual(await cells('J', forward), await cells('J', reverse));
  assert.match(await forward.textContent(), /finished in 4 passes/);

  assert.match(await answer('[1, 0, -1]'), /^Not yet.*ends at the outputs/);
  await page.getByLabel('Mode', { exact: true }).first().selectOption('reverse');
  assert.match(await answer('[1, 0, -1, 0]'), /^Right/);
  assert.match(await answer('0, 2, 1', 1), /^Not yet.*mode is right/);
  assert.match(await answer('0, 2, -1', 1), /^Right/);
});

test('5: gradcheck judges a rule', async (t) => {
  const { figure, set, answer } = await openLesson(t, 'your-own-rule');
  const verdict = () => figure('An op and its rule').locator('.notice').textContent();
  assert.match(await verdict(), /fails/);
  await set('dx =', 'sin(x) + x * cos(x)');
  assert.match(await verdict(), /fails.*error is 1\.5/); // the rule gives s where -2s is due
  await set('dx =', 'g * (sin(x) + x * cos(x))');
  assert.match(await verdict(), /passes.*e−(9|1\d)/);

  const rule = (dx) => `input x\ninput y\ninput g\ndx = ${dx}`;
  assert.match(await answer(rule('sigmoid(x)')), /^Not yet.*ignores g/);
  assert.match(await answer(rule('g * sigmoid(x)')), /^Right/);
  assert.match(await answer(rule('g / sum(x)'), 1), /^Not yet.*two terms/);
  assert.match(await answer(rule('(g - g @ y) / sum(x)'), 1), /^Right/);
});

test('6: a refusal, a straight-through gradient and a NaN', async (t) => {
  const { page, figure, reading, answer } = await openLesson(t, 'no-gradient');
  const [stairs, through, hidden] = ['Staircases', 'Straight through', 'A hidden NaN'].map(figure);
  const shown = async (within) => [await reading('Value', within), await reading('Gradient', within)];
  assert.deepEqual(
    [await shown(stairs), await shown(through), await shown(hidden)],
    [
      ['−1', 'refused'],
      ['−1', '1'],
      ['0', 'NaN'],
    ],
  );
  assert.match(await hidden.locator('.notice').textContent(), /sqrt/);
  await hidden.getByRole('button').last().click();
  await settle(page);
  assert.deepEqual(await shown(hidden), ['0', '0']);

  assert.match(await answer('x + detach(sign(x) - x)'), /^Not yet.*gradient is 1, and it should be 0\.03238/);
  assert.match(await answer('sign(x) + tanh(x) - detach(tanh(x))'), /^Right/);
  assert.match(await answer('where(x > 0, x * log(x), 0)', 1), /^Not yet.*NaN/);
  assert.match(await answer('x * log(where(x > 0, x, 1))', 1), /^Right/);
});

test('7: the optimizers race on a typed surface', async (t) => {
  const { page, set, row, answer } = await openLesson(t, 'descent');
  await set('f(x, y) =', '(x - 1)^2 + 2 * (y + 1)^2 + 3');
  await set('Start x', 2);
  await set('Start y', 1);
  await set('SGD rate', -1);
  await set('Step', 1);
  assert.deepEqual(
    [await row('SGD'), await row('Newton')],
    [
      ['1.8', '0.2', '6.52'],
      ['1', '−1', '3'],
    ],
  );
  await set('SGD rate', 0);
  await set('Step', 97);
  await page.getByRole('button', { name: 'Play' }).click();
  await page.getByText('At step 100').waitFor();
  assert.deepEqual(await row('SGD'), ['diverged']);

  assert.match(await answer('0.01'), /^Not yet.*loss is 1\.19.*too low/); // 4 × 0.98⁶⁰
  assert.match(await answer('0.08'), /^Right.*1\.15e−4/); // 4 × 0.84⁶⁰
});

test('8: checkpoints lower the peak, for one more forward pass', async (t) => {
  const { page, set, row, answer } = await openLesson(t, 'memory');
  const held = () => page.getByText('the tape holds').textContent();
  assert.deepEqual([await row('v1 = matmul(h, w)'), await row('v2 = tanh(v1)')], [['h, w'], ['v2']]);
  assert.match(await held(), /50 kB/); // two tensors of 250 × 25 floats
  await set('layer =', 'silu(h)');
  assert.match(await held(), /25 kB/);

  await set('Layers', 64);
  await set('Layers in a segment', 6);
  const [[plainPeak, plainProducts], [peak, products]] = [await row('Plain tape'), await row('With checkpoints')];
  assert.deepEqual([plainProducts, products], ['191', '255']); // three a layer, less the input's gradient; then 64 more
  assert.match(plainPeak, /^3\.\d+ MB$/); // 128 tensors of 25 kB, and a few more
  assert.match(peak, /^[5-7]\d\d kB$/);
  assertNear(numberIn(await page.getByText('gradients differ').locator('.reading').textContent()), 0, 1e-6);

  assert.match(await answer('2'), /^Not yet.*peak was 2\.\d+ MB.*too short/);
  assert.match(await answer('10'), /^Right/);
});

test('the links lead through all ten lessons, and each answer that they offer is right', async (t) => {
  const { page } = await openLesson(t, 'sensitivity');
  for (let number = 1; number <= 10; number++) {
    await page.getByText(`Lesson ${number} of`).waitFor();
    const questions = await page.locator('.question').all();
    assert.ok(questions.length > 0);
    for (const question of questions) {
      await question.getByText('Hint').click();
      await question.getByRole('button', { name: 'Fill in an answer' }).click();
      await question.getByRole('button', { name: 'Check' }).click();
      await settle(page);
      assert.match(await question.locator('.verdict').textContent(), /^Right/);
    }
    if (number < 10) await page.locator('[rel="next"]').click();
  }
});

test('whatever is typed gets a message, and the lesson carries on', async (t) => {
  const { page, set, reading } = await openLesson(t, 'sensitivity');
  const cases = [
    ['sum(ones([9000, 9000])) * x', /too large/],
    ['sum(ones([99999, 99999])) * x', /past the limit/],
    ['x * ones([2, 2])', /shape \[2, 2\]/],
    ['x + '.repeat(50_000), /400 characters/],
    ['<b>x</b>', /./],
    ['sine(x)', /sine/],
  ];
  for (const [formula, message] of cases) {
    await set('f(x) =', formula);
    assert.match(await page.getByRole('alert').textContent(), message);
  }
  assert.deepEqual(await seriousFindings(page), []);
  await set('f(x) =', 'e^2x');
  assert.match(await page.getByRole('figure').locator('.read-as').textContent(), /exp\(2\) \* x.*write e\^\(2x\)/);
  await set('f(x) =', 'log(-1 - x ^ 2)');
  assert.equal(await reading('Derivative'), 'NaN');
  await set('f(x) =', '1e300 * exp(x ^ 9)');
  await set('f(x) =', '5 * x');
  assert.equal(await reading('Derivative'), '5');
});

for (const [part, file] of Object.entries({
  'the worker': /worker-[^/]*\.js$/,
  'the engine': /(plain|relaxed)-[^/]*\.js$/,
})) {
  test(`Check and the figures try again after ${part} failed to download`, async (t) => {
    const page = await site.newPage(t);
    let isDown = true;
    await page.context().route(file, (route) => (isDown ? route.abort() : route.continue()));
    // The page's own retries wait for seconds. They are held here, to tell them from those of Check.
    await page.addInitScript(() => {
      const setTimer = setTimeout;
      window.held = [];
      window.setTimeout = (fn, ms, ...rest) => (ms >= 2000 ? void window.held.push(fn) : setTimer(fn, ms, ...rest));
    });
    await page.goto(`${site.staticUrl}lessons/sensitivity/`);
    const [figure, question] = [page.getByRole('figure'), page.locator('.question')];
    await question.getByRole('textbox').fill('3e-4');
    await question.getByRole('button', { name: 'Check' }).click();
    for (const part of [figure, question]) await part.getByText('could not be downloaded').waitFor();

    isDown = false;
    const retries = await page.evaluateHandle(() => [...window.held]);
    await question.getByRole('button', { name: 'Check' }).click();
    await question.getByText('Right.').waitFor();
    await retries.evaluate((held) => held.forEach((retry) => void retry()));
    await figure.getByText('Estimate, float32').waitFor();
    assert.equal(await page.getByRole('alert').count(), 0);
  });
}

test('on a phone, a swipe over the map scrolls the page, and a tap moves the start', async (t) => {
  const page = await site.newPage(t, { viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true });
  await page.goto(`${site.staticUrl}lessons/descent/`);
  const map = page.locator('.race-map');
  await map.evaluate((element) => element.scrollIntoView({ block: 'center', behavior: 'instant' }));
  await settle(page);
  const start = () => Promise.all(['Start x', 'Start y'].map((label) => page.getByLabel(label).inputValue()));
  const session = await page.context().newCDPSession(page);
  const touch = (type, ...touchPoints) => session.send('Input.dispatchTouchEvent', { type, touchPoints });
  const { x, y, width } = await map.boundingBox();
  const centre = { x: x + width / 2, y: y + width / 2 };

  await touch('touchStart', centre);
  await touch('touchEnd');
  await settle(page);
  assert.deepEqual(await start(), ['0', '0']);

  const before = await page.evaluate(() => scrollY);
  await touch('touchStart', { x: centre.x + 80, y: centre.y + 80 });
  for (let i = 1; i <= 10; i++) await touch('touchMove', { x: centre.x + 80 + i, y: centre.y + 80 - 15 * i });
  await touch('touchEnd');
  await page.waitForFunction((before) => scrollY > before + 50, before);
  await settle(page);
  assert.deepEqual(await start(), ['0', '0']);
});
