// The explorer as a beginner meets it: troubles and their mends, slips of the keys, undoing, and a finger.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { eventually, fragmentOf, openExplorer, scalar, showsNumbers, showsText, vector } from './explorer.mjs';
import { seriousFindings, settle, startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

const showsValue = (field, text) => eventually(async () => assert.equal(await field.inputValue(), text));

test('a trouble is mended by its button, at any order, and a slip gets a pointer', async (t) => {
  const link = fragmentOf({ program: 'input x: [2]\ny = sqrt(sum(x ^ 2))', values: { x: vector(0, 0) } });
  const { page, editor, write, button, cell, gradient } = await openExplorer(site, t, link);
  await button('Show sqrt on line 2').waitFor();
  await button('Mend the program').waitFor();
  await showsText(page.locator('.method dl > :last-child dd'), 'none to measure|none to measure|none to measure');
  assert.deepEqual(await seriousFindings(page), []);
  await button('Mend the program').click();
  await showsText(editor, /y = norm\(x\)$/);
  await showsNumbers(gradient('x'), [0, 0]);

  await write('input x: []\ny = x * (x > 0)');
  await showsNumbers(page.locator('#backward'), [1]);
  await button('Differentiate again').click();
  await button('Mend the program').click();
  await showsText(page.locator('#backward h3'), /^Second/);
  await showsNumbers(page.locator('#backward'), [0]);

  await write('input x: []\ny = sigmoid(x)');
  await cell('x').fill('8');
  await showsText(page.locator('.tape-formula:has([data-share]) .cell'), /^1\|0\.99966\d*\|0\.99966\d*\|3\.35e−4$/);
  await write('input x: []\ny = max(x, 0)');
  await showsText(page.locator('.workbench .notice'), /write maximum\(x, 0\)/);
  await write('x = 2');
  await showsText(page.locator('.findings > .notice code'), 'input x: []');
});

test('a cell takes what is typed, or says why not and shows what it holds', async (t) => {
  const program = 'input x: []\ninput m: [] bool\ny = x * x * m';
  const { page, cell, gradient } = await openExplorer(site, t, fragmentOf({ program, values: { m: scalar(1) } }));
  const complaint = page.locator('.number-complaint:not(:empty)');
  async function type(name, text) {
    await cell(name).selectText();
    await cell(name).pressSequentially(text);
    await cell(name).blur();
  }
  await type('x', '1.0004');
  await showsValue(cell('x'), '1.0004');
  await type('x', '0,5');
  await showsText(complaint, /with a point.* x is 1\.0004\.$/);
  await showsValue(cell('x'), '1.0004');
  await type('x', '1e-50');
  await showsText(page.locator('.inputs .note'), 'The tape is in float32, where 1e−50 is 0.');
  await type('x', '1/3');
  await showsNumbers(gradient('x'), [2 / 3]);
  await showsText(complaint, '');
  await cell('m').fill('7');
  await showsValue(cell('m'), '1');
  await showsText(complaint, 'It cannot be 7 here. m is 1.');
});

test('Ctrl+Z after an example brings back the program with its numbers, and a new program starts afresh', async (t) => {
  const state = { program: 'input x: []\ninput w: []\nh = w * x\ny = h * h', values: { x: scalar(7), w: scalar(3) } };
  const { page, editor, pick, write, button, gradient } = await openExplorer(
    site,
    t,
    fragmentOf({ ...state, held: ['w'] }),
  );
  await showsNumbers(page.locator('.inputs'), [7, 126, 3]);
  await pick('A neuron');
  await gradient('b').waitFor();
  await page.keyboard.press('ControlOrMeta+z');
  await showsNumbers(page.locator('.inputs'), [7, 126, 3]);
  await editor.press('ControlOrMeta+a');
  await editor.pressSequentially('input w');
  await showsNumbers(page.locator('.inputs'), [3, 1]);
  while (!(await editor.textContent()).includes('h * h')) await editor.press('ControlOrMeta+z');
  await showsNumbers(page.locator('.inputs'), [7, 126, 3]);
  await pick('A neuron');
  await gradient('b').waitFor();
  await page.keyboard.press('ControlOrMeta+z');
  await showsNumbers(page.locator('.inputs'), [7, 126, 3]);
  await page.keyboard.press('ControlOrMeta+Shift+z');
  await showsText(page.locator('.hint'), /^Press play/);

  await page.getByLabel('Differentiate by b').uncheck();
  await page.getByLabel('Output to differentiate').selectOption('y');
  await button('Differentiate again').click();
  await write('input x: []\ninput b: []\ny = x * b\nz = y + b');
  await showsNumbers(page.locator('#backward'), [0.7, 3]);
  await showsText(page.locator('#backward h3'), 'First derivatives: the gradient of z');
  assert.equal(await page.locator('.hint').count(), 0);
});

test('on a phone a shared step is in view, a swipe scrolls, and a sideways drag and two fingers pan', async (t) => {
  const link = fragmentOf({ program: 'input x: [2]\ny = sum(sin(exp(cos(x))))', step: 2 });
  const phone = { viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true };
  const { page, title, cell } = await openExplorer(site, t, link, phone);
  await eventually(async () => {
    const { y, height } = await title.boundingBox();
    assert.ok(y >= 0 && y + height <= 700);
  });
  await settle(page);
  const [frame, zoom] = [page.locator('.tape-frame'), await page.locator('.tape-zoom').boundingBox()];
  const box = await frame.boundingBox();
  assert.ok(zoom.y >= box.y + box.height - 0.5, 'the buttons cover no node');

  const device = await page.context().newCDPSession(page);
  /** Whether the page scrolled, and whether what `read` gives changed. */
  async function drag(element, read, across, down, fingers = [0]) {
    await element.evaluate((node) => node.scrollIntoView({ block: 'center', behavior: 'instant' }));
    const [{ x, y, width, height }, top, before] = [
      await element.boundingBox(),
      await page.evaluate('scrollY'),
      await read(),
    ];
    const at = (part) =>
      fingers.map((id) => ({ id, x: x + width / 2 + 40 * id + part * across, y: y + height / 2 + part * down }));
    const send = (type, touchPoints) => device.send('Input.dispatchTouchEvent', { type, touchPoints });
    await send('touchStart', at(0));
    for (const part of [0.2, 0.5, 1, 0.99, 1, 0.99, 1]) await send('touchMove', at(part));
    await send('touchEnd', []);
    await settle(page);
    return { scrolled: (await page.evaluate('scrollY')) !== top, changed: (await read()) !== before };
  }
  const camera = () => page.locator('.tape-sheet').getAttribute('style');
  const number = () => cell('x[0]').inputValue();
  for (const [element, read] of [
    [frame, camera],
    [cell('x[0]'), number],
  ]) {
    assert.deepEqual(await drag(element, read, 80, 10), { scrolled: false, changed: true });
    assert.deepEqual(await drag(element, read, 40, -120), { scrolled: true, changed: false });
  }
  assert.deepEqual(await drag(frame, camera, 0, -60, [0, 1]), { scrolled: false, changed: true });
  await page.locator('.tape-node[data-name="v₁"]').tap();
  await showsText(title, /^Forward v₁/);
});
