import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

const text = (page, id) => page.locator(`#${id}`).textContent();
const figure = async (page, id) => Number.parseFloat((await text(page, id)).replaceAll(',', ''));
const press = (page, name) => page.getByRole('button', { name }).click();

/** Waits for a status, and fails at once if the page gives up instead. */
async function reach(page, status) {
  await page
    .getByRole('status')
    .filter({ hasText: new RegExp(`${status.source}|^Stopped`) })
    .waitFor();
  assert.match(await text(page, 'status'), status);
}

/** Opens the demo, and gives the names of the engine's builds that it downloaded. */
async function open(page, url) {
  const builds = [];
  page.on('request', (request) =>
    builds.push(...(request.url().match(/(?<=\/assets\/)(plain|relaxed)(?=-1-)/g) ?? [])),
  );
  await page.goto(url);
  await reach(page, /^Ready/);
  return builds;
}

async function trainAndCheck(t, page) {
  assert.ok((await figure(page, 'accuracy')) < 25, 'an untrained model is no better than chance');
  await press(page, 'Start');
  await reach(page, /^Finished/);
  const accuracy = await figure(page, 'accuracy');
  t.diagnostic(`test accuracy ${accuracy}%`);
  assert.ok(accuracy >= 82, `the test accuracy is only ${accuracy}%`);
  assert.ok((await figure(page, 'loss')) < 0.4);
  assert.ok((await figure(page, 'speed')) > 0);
  assert.equal(await page.locator('#predictions li').count(), 24);
  assert.ok((await page.locator('#predictions .right').count()) >= 17);
}

test('as npm start serves it, the page picks the relaxed build and learns', async (t) => {
  const page = await site.newPage(t);
  assert.deepEqual(await open(page, `${site.previewUrl}demos/images/`), ['relaxed']);
  assert.equal(await text(page, 'engine'), 'relaxed SIMD');
  await trainAndCheck(t, page);
});

test('on a static host, with relaxedSimd off, the page picks the plain build and learns', async (t) => {
  const page = await site.newPage(t);
  assert.deepEqual(await open(page, `${site.staticUrl}demos/images/?simd=plain`), ['plain']);
  assert.equal(await text(page, 'engine'), 'plain SIMD');
  await trainAndCheck(t, page);
});

test('pause holds the run, resume goes on with it, and reset gives back the first model and its memory', async (t) => {
  const page = await site.newPage(t);
  const progress = () => page.locator('#progress').evaluate((bar) => bar.value);
  const snapshot = () => Promise.all(['accuracy', 'loss', 'memory', 'predictions'].map((id) => text(page, id)));
  await open(page, `${site.previewUrl}demos/images/`);
  const untrained = await snapshot();

  await press(page, 'Start');
  await press(page, 'Pause');
  await reach(page, /^Paused/);
  const first = await progress();
  assert.ok(first > 0);

  await press(page, 'Resume');
  await press(page, 'Pause');
  await reach(page, /^Paused/);
  assert.ok((await progress()) > first);

  await press(page, 'Reset');
  await reach(page, /^Ready/);
  assert.equal(await progress(), 0);
  assert.deepEqual(await snapshot(), untrained);
});

for (const [fault, reply, message] of [
  ['the server fails', { status: 503 }, /answered 503 for .*train-labels/],
  [
    'a data file is something else',
    { body: '<!doctype html>' },
    /train-labels.* is not an IDX file: it is an HTML page/,
  ],
]) {
  test(`the page says why it stopped when ${fault}`, async (t) => {
    const page = await site.newPage(t);
    await page.context().route('**/train-labels*', (route) => route.fulfill(reply));
    await page.goto(`${site.previewUrl}demos/images/`);
    await reach(page, /^Stopped/);
    assert.match(await text(page, 'status'), message);
    assert.ok(await page.getByRole('button', { name: 'Start' }).isDisabled());
  });
}
