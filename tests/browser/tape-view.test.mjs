// The view of tapes that no tensor program can make: loops, branches and checkpoints.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { build } from 'vite';
import * as wg from 'wengert';
import { fromRoot } from '../../scripts/lib/files.mjs';
import { importTypeScript } from '../typescript.mjs';
import { showsNumbers, showsText } from './explorer.mjs';
import { seriousFindings, startSite } from './site.mjs';

const { takeSnapshot } = await importTypeScript('web/tape/snapshot.ts');
await wg.init({ threads: 1 });
const site = await startSite();
after(() => site.close());

const lib = { entry: fromRoot('tests/browser/tape-view.ts'), formats: ['iife'], name: 'tapeView' };
const [{ output: files }] = await build({ configFile: false, logLevel: 'warn', build: { lib, write: false } });

function snapshotOfControlFlow() {
  const [x, xs] = [2, [3, 4]].map((data) => wg.tensor(data, { requiresGrad: true }));
  const tape = new wg.Tape();
  const names = tape.run(() => {
    const [last, ys] = wg.scan((carry, row) => [carry.mul(row), carry.add(1)], x, xs);
    const chosen = wg.cond(last.lt(0), wg.sin, wg.neg, last);
    const y = wg.checkpoint(() => chosen.add(ys.sum()))();
    return { x, xs, last, ys, chosen, y };
  });
  return takeSnapshot(tape, names.y, { names });
}

for (const width of [1100, 360]) {
  test(`a loop, a branch and a checkpoint show their bodies in both passes, at a width of ${width}`, async (t) => {
    const page = await site.newPage(t, { viewport: { width, height: 900 } });
    await page.goto(`${site.staticUrl}lessons/`);
    for (const { code, source } of files)
      await (code ? page.addScriptTag({ content: code }) : page.addStyleTag({ content: String(source) }));
    await page.evaluate((snapshot) => window.tapeView.show(snapshot), snapshotOfControlFlow());
    const part = (name) => page.locator('.tape-part', { hasText: name });

    await showsText(page.locator('.tape-title'), 'Backward last, ys = scan(x, xs)');
    await showsText(page.locator('.tape-node.has-body b'), 'last|ys|chosen|y');
    await showsText(part('Body').locator('li span'), /^u₁ = x, at first\|u₂ = each row of xs\|u₃ = u₁ \* u₂\|/);
    // y = -x * xs[0] * xs[1] + (x + 1) + (x * xs[0] + 1)
    await showsNumbers(page.locator('[data-share="x"]'), [-8]);
    await showsNumbers(page.locator('[data-share="xs"]'), [-6, -6]);
    assert.deepEqual(await seriousFindings(page), []);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);

    await page.getByRole('button', { name: 'First step' }).click();
    await page.getByRole('button', { name: 'List' }).click();
    await page.locator('tr[data-name="chosen"] button').click();
    await showsText(part('If true (not taken)').locator('li span'), 'u₁ = sin(last)|chosen = u₁');
    await showsText(part('If false (taken)').locator('li span'), 'u₂ = neg(last)|chosen = u₂');
    await page.locator('tr[data-name="y"] button').click();
    await showsText(part('Body').locator('li span'), 'u₁ = sum(ys)|u₂ = chosen + u₁|y = u₂');
  });
}
