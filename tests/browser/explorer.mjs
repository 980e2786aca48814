// How the explorer's tests open the page and read it.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { numberIn } from './demo.mjs';

/** A link's fragment, made as docs/explorer.md says and not by the page's own code. */
export const fragmentOf = (state, version = 1) =>
  `#v=${version}&s=${Buffer.from(JSON.stringify(state)).toString('base64url')}`;

export const scalar = (value) => ({ shape: [], data: [value] });
export const vector = (...data) => ({ shape: [data.length], data });

/** Waits until `check` passes, since the page follows its workers. The deadline is only a guard against hanging. */
export async function eventually(check) {
  for (const deadline = Date.now() + 60_000; ; await sleep(40)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** A cell shows three significant digits. */
const isShownAs = (value, shown) =>
  Object.is(value, shown) || Math.abs(shown - value) <= 5.1e-3 * Math.abs(value) + 1e-7;

/** Waits until the heat maps inside `place` show these numbers. */
export const showsNumbers = (place, expected) =>
  eventually(async () => {
    const texts = await place
      .locator('.cell')
      .evaluateAll((cells) => cells.map((cell) => cell.value ?? cell.textContent));
    const agrees =
      texts.length === expected.length && expected.every((value, i) => isShownAs(value, numberIn(texts[i])));
    assert.ok(agrees, `${place} shows ${texts}, and not ${expected}`);
  });

/** Waits until the texts of all that `place` finds, joined by '|', are this text or match this pattern. */
export const showsText = (place, expected) =>
  eventually(async () => {
    const text = (await place.allTextContents()).join('|').replace(/\s+/g, ' ').trim();
    (expected instanceof RegExp ? assert.match : assert.equal)(text, expected);
  });

export async function openExplorer(site, t, fragment = '', options = {}) {
  const page = await site.newPage(t, { viewport: { width: 1360, height: 900 }, ...options });
  await page.goto(`${site.staticUrl}explorer/${fragment}`);
  const editor = page.getByRole('textbox', { name: 'Program', exact: true });
  return {
    page,
    editor,
    title: page.locator('.tape-title'),
    problems: page.locator('.program-problem'),
    gradient: (name) => page.locator(`[data-gradient="${name}"]`),
    cell: (name) => page.getByRole('textbox', { name, exact: true }),
    button: (name) => page.getByRole('button', { name, exact: true }),
    pick: (name) => page.getByRole('link', { name, exact: true }).click(),
    /** Pastes a program over the old one. */
    async write(text) {
      await editor.press('ControlOrMeta+a');
      await editor.evaluate((element, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData('text/plain', text);
        element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
      }, text);
    },
  };
}
