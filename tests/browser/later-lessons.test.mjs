// The lessons that are driven otherwise than by formulas: a tape is written, and a throw is aimed.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { holdTimeLimit, seriousFindings, settle, startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

const PHONE = { viewport: { width: 320, height: 700 }, hasTouch: true, colorScheme: 'dark' };
const KEY = 'wengert.lessons.your-own-tape';

async function open(page, name) {
  await holdTimeLimit(page);
  await page.goto(`${site.staticUrl}lessons/${name}/`);
  await settle(page);
  return page;
}

async function press(page, within, name) {
  await within.getByRole('button', { name, exact: true }).click();
  await settle(page);
}

function exercise(page, step) {
  const editor = page.getByRole('textbox', { name: `Your ${step}` });
  const card = page.locator('.question').filter({ has: editor });
  return {
    card,
    editor,
    async check(code) {
      if (code) await editor.fill(code);
      await press(page, card, 'Check');
      return card.locator('.verdict').textContent();
    },
    async fillIn() {
      await card.getByText('Hint').click();
      await press(page, card, 'Fill in an answer');
    },
  };
}

const addWith = (sign) =>
  `const add = (a, b) => { const c = value(a.data + b.data);\nc.back = () => { a.grad ${sign} c.grad; b.grad ${sign} c.grad; };\nreturn c; };`;

test('9: a tape is written, survives a reload, and trains a neuron', async (t) => {
  const page = await open(await site.newPage(t, PHONE), 'your-own-tape');
  const [value, add, mul] = ['value', 'add', 'mul'].map((step) => exercise(page, step));
  const neuron = page.getByRole('figure', { name: 'Training a neuron' });

  assert.match(await add.check(addWith('=')), /^Not yet.*rests on value.*gave undefined/);
  await value.fillIn();
  const logging = addWith('=').replace('return', 'console.log(a === b); return');
  assert.match(await add.check(logging), /^Not yet.*x\.grad is 2, and the engine's is 4.*\+=.*add\(x, x\)/s);
  assert.equal(await add.card.locator('.listing:has-text("logged in that trial") pre').textContent(), 'true');
  assert.match(await add.check(`${addWith('+=')}\nconsole.log('<b>', value(7).data);`), /^Right/);
  await add.card.getByText('<b> 7', { exact: true }).waitFor();

  assert.match(await mul.check('function mul(a, b) {\nreturn a +* b;\n}'), /error, on line 2/);
  assert.match(await mul.check('function mul(a, b) {\n\nreturn mine;\n}'), /error, on line 3/);
  assert.match(await mul.card.locator('.program-problem').textContent(), /ReferenceError.*mine/);
  assert.deepEqual(await seriousFindings(page), []);
  await press(page, neuron, 'Train');
  assert.match(await neuron.textContent(), /mul is not right yet/);

  for (const step of ['mul', 'tanh', 'backward', 'descend']) await exercise(page, step).fillIn();
  await page.reload();
  await settle(page);
  assert.match(await mul.editor.textContent(), /out\.back.*\/\/ return mine;/);
  await press(page, neuron, 'Train');
  assert.match(await neuron.textContent(), /agreed with the engine at every step/);
  await neuron.getByLabel('Task').selectOption('XOR');
  await neuron.getByText('one neuron cannot learn them').waitFor();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
});

test('9: an endless loop can be stopped, and a newer record is left alone', async (t) => {
  const page = await open(await site.newPage(t), 'your-own-tape');
  const newer = '{"version":2,"code":{}}';
  await page.evaluate(([key, text]) => localStorage.setItem(key, text), [KEY, newer]);
  const value = exercise(page, 'value');
  await value.editor.fill('const tape = []; function value() { for (;;); }');
  await value.editor.press('ControlOrMeta+Enter');
  await press(page, value.card, 'Stop');
  assert.match(await value.card.textContent(), /newer version.*You stopped it/);
  await page.evaluate(() => delete window.runOut);
  await value.editor.press('ControlOrMeta+Enter');
  await page.waitForFunction(() => window.runOut);
  await page.evaluate(() => window.runOut());
  await settle(page);
  assert.match(await value.card.locator('.verdict').textContent(), /^Not yet.*loop or an await that never ends/);
  await value.fillIn();
  assert.match(await value.check(), /^Right/);
  assert.equal(await page.evaluate((key) => localStorage.getItem(key), KEY), newer);
});

test('9: two tabs keep what is written in either', async (t) => {
  const first = await open(await site.newPage(t), 'your-own-tape');
  const [second] = await Promise.all([
    first.waitForEvent('popup'),
    first.evaluate(() => void window.open(location.href)),
  ]);
  await exercise(second, 'add').editor.fill('// from the second');
  await exercise(first, 'add').editor.getByText('from the second').waitFor();
  await exercise(first, 'mul').editor.fill('// from the first');
  assert.deepEqual(JSON.parse(await first.evaluate((key) => localStorage.getItem(key), KEY)), {
    version: 1,
    code: { add: '// from the second', mul: '// from the first' },
  });
});

test('10: a throw is aimed, and a gradient explodes', async (t) => {
  const page = await open(await site.newPage(t, PHONE), 'simulation');
  const [aiming, chaos] = ['Aiming a throw', 'The gradient of a chaotic system'].map((name) =>
    page.getByRole('figure', { name }),
  );
  async function set(figure, label, value) {
    await figure.getByLabel(label, { exact: true }).fill(String(value));
    await settle(page);
    return figure.getByRole('status').textContent();
  }

  assert.match(await set(aiming, 'Learning rate', -3), /too low/);
  assert.match(await set(aiming, 'Learning rate', 1), /too high/);
  assert.match(await set(aiming, 'Learning rate', -0.7), /A hit/);
  await set(aiming, 'Step', 2);
  assert.equal(await aiming.locator('polyline').count(), 3);
  await aiming.getByRole('button', { name: 'Play' }).click();
  await aiming.locator('polyline').nth(4).waitFor({ state: 'attached' });
  const field = aiming.locator('svg.throws');
  await field.tap({ position: { x: (await field.boundingBox()).width - 4, y: 4 } });
  await aiming.getByText('The hoop is out of reach').waitFor();

  await set(aiming, "Hoop's distance", 7);
  assert.match(await set(aiming, "Hoop's height", 2), /A hit, at step 0/);

  assert.match(await set(chaos, 'Growth r', 4), /chaos.*tenfold every 3\.3 steps/);
  assert.match(await set(chaos, 'Horizon n', 18), /At step 1,02\d it overflows/);
  assert.match(await set(chaos, 'Growth r', 2.5), /calm.*underflows/);
  assert.deepEqual(await seriousFindings(page), []);
});
