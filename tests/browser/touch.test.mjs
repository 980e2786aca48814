// A finger on a phone: a swipe scrolls the page wherever it starts, and only a tap or a sideways drag moves a figure.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { listPages, settle, startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

async function openOnPhone(t, path) {
  const page = await site.newPage(t, { viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true });
  await page.goto(site.staticUrl + path, { waitUntil: 'networkidle' });
  await settle(page);
  // Room to scroll, whichever figure is in the middle of the screen.
  await page.addStyleTag({ content: 'body { padding-bottom: 100vh }' });
  const device = await page.context().newCDPSession(page);

  /** Lands on the middle of an element, moves so far, and lifts. Gives how far the page scrolled. */
  async function touch(element, across, down) {
    await element.evaluate((node) => node.scrollIntoView({ block: 'center', behavior: 'instant' }));
    const [box, before] = [await element.boundingBox(), await page.evaluate(() => scrollY)];
    const at = (part) => [{ x: box.x + box.width / 2 + part * across, y: box.y + box.height / 2 + part * down }];
    const send = (type, touchPoints) => device.send('Input.dispatchTouchEvent', { type, touchPoints });
    await send('touchStart', at(0));
    // It rests before it lifts, so that the page does not coast.
    for (const part of across || down ? [0.05, 0.2, 0.5, 1, 0.99, 1, 0.99, 1] : []) await send('touchMove', at(part));
    await send('touchEnd', []);
    await settle(page);
    return (await page.evaluate(() => scrollY)) - before;
  }
  return { page, touch };
}

/** Drawing pads are left out: there a stroke in any direction is ink. */
const FIGURES =
  'main :is(.plot > div, canvas:not(.plot *, .pad, .pad *), svg:not(svg *, .writing-pad, button *, .katex *), input[type="range"], .heatmap)';

for (const path of listPages().filter((path) => !/^(api|manual)\//.test(path))) {
  test(`on /${path} a swipe that starts on a figure scrolls, and changes nothing`, async (t) => {
    const { page, touch } = await openOnPhone(t, path);
    const kinds = new Set();
    for (const figure of await page.locator(FIGURES).filter({ visible: true }).all()) {
      const kind = await figure.evaluate((node) => [node.parentElement.className, node.tagName, node.classList].join());
      if (kinds.has(kind)) continue;
      kinds.add(kind);
      // Those that are there now: a demo adds controls as its worker answers.
      const controls = await page.evaluateHandle(() => [...document.querySelectorAll('input, select')]);
      const state = async () => [await controls.evaluate((all) => all.map(({ value }) => value)), page.url()];
      const before = await state();
      assert.ok((await touch(figure, 15, -120)) > 50, `${kind} did not scroll`);
      assert.deepEqual(await state(), before, kind);
    }
    assert.ok(kinds.size || ['lessons/', 'demos/', 'demos/images/fine-tune/'].includes(path), 'it has no figure');
  });
}

test('a tap on a plot picks a point, and so does a sideways drag', async (t) => {
  const { page, touch } = await openOnPhone(t, 'lessons/sensitivity/');
  const [plot, slider] = [page.locator('.plot.pickable > div').first(), page.getByRole('slider').first()];
  const first = Number(await slider.inputValue());
  await touch(plot, 0, 0);
  const tapped = Number(await slider.inputValue());
  assert.notEqual(tapped, first);
  assert.equal(await touch(plot, -90, 5), 0);
  assert.ok(Number(await slider.inputValue()) < tapped);
});

test('a tap on a slider sets it, and so does a sideways drag, and the keyboard after a swipe', async (t) => {
  const { page, touch } = await openOnPhone(t, 'lessons/sensitivity/');
  const slider = page.getByRole('slider').first();
  const shown = async () => Number((await slider.getAttribute('aria-valuetext')).replace('−', '-'));
  assert.ok((await shown()) > 0);
  await touch(slider, 0, 0);
  assert.equal(await shown(), 0);
  await touch(slider, -90, 5);
  const dragged = await shown();
  assert.ok(dragged < 0);
  await touch(slider, 0, -120);
  await slider.press('ArrowRight');
  await settle(page);
  assert.ok((await shown()) > dragged && (await shown()) < 0);
});
