import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { DemoPage } from './demo.mjs';
import { startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

test('it solves the spring, and then by itself the over-damped one that a slider makes of it', async (t) => {
  const page = await site.newPage(t);
  const demo = await DemoPage.open(page, `${site.staticUrl}demos/physics/`);
  assert.equal(await page.locator('.equation').textContent(), '1 x″ + 0.8 x′ + 20 x = 0Under-damped');
  assert.ok((await demo.figure('Relative error')) > 50);
  await demo.train(600);
  assert.ok((await demo.figure('Relative error')) < 2);
  const first = await demo.weights();

  await demo.set('Damping', 11);
  assert.equal(await demo.stopped(), 'Finished');
  assert.equal(await page.locator('.equation').textContent(), '1 x″ + 11 x′ + 20 x = 0Over-damped');
  assert.ok((await demo.figure('Relative error')) < 2);
  assert.notDeepEqual(await demo.weights(), first);
});

test('after a quick drag, the run has the last value of the slider', async (t) => {
  const page = await site.newPage(t);
  const demo = await DemoPage.open(page, `${site.staticUrl}demos/physics/`);
  await page.getByLabel('Stiffness').evaluate(async (slider) => {
    for (let value = 21; value <= 40; value++) {
      slider.value = value;
      slider.dispatchEvent(new Event('input'));
      await new Promise((next) => setTimeout(next));
    }
  });
  await demo.settle();
  await demo.reload();
  assert.equal(await page.getByLabel('Stiffness').inputValue(), '40');
});
