import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { DemoPage, numberIn } from './demo.mjs';
import { startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

const open = async (t) => DemoPage.open(await site.newPage(t), `${site.staticUrl}demos/gpt/`);
const give = (demo, name, content) => demo.choose('Choose a text file', [{ name, buffer: Buffer.from(content) }]);
const textOf = ({ page }, selector) => page.locator(selector).textContent();

async function openSmall(t) {
  const demo = await open(t);
  await demo.set('Width', 32);
  await demo.set('Blocks', 1);
  return demo;
}

/** What the model writes after a prompt. */
async function write(demo, prompt, temperature) {
  await demo.set('Prompt', prompt);
  await demo.set('Temperature', temperature);
  await demo.press('Write on');
  await demo.page.locator('button:enabled', { hasText: 'Write on' }).waitFor();
  return textOf(demo, '#written span');
}

test('with its default model it beats the bigram model, and shows its insides', async (t) => {
  const demo = await open(t);
  const bigram = await demo.figure('Bigram’s loss');
  assert.ok((await demo.figure('Held-out loss')) > bigram + 1);
  await demo.train(200);
  assert.ok((await demo.figure('Held-out loss')) < bigram - 0.1);

  assert.match(await textOf(demo, '#sample'), / the /);
  assert.ok((await demo.page.locator('.earlier').count()) > 0);
  assert.equal(await demo.page.locator('.heads canvas').count(), 8);
  const norms = await demo.page.locator('#norms tbody td:nth-of-type(2)').allTextContents();
  assert.equal(norms.filter((norm) => numberIn(norm) > 0).length, 6);

  await demo.press('Inspect this step');
  await demo.page.locator('dialog', { hasText: 'scaledDotProductAttention' }).waitFor();
});

test('it learns a pasted text, with emoji and markup, and keeps it over a reload', async (t) => {
  const demo = await openSmall(t);
  const line = '<img src=x> 🐧 went to sea 🌊\n';
  await demo.set('Or paste a text', line.repeat(60));
  await demo.press('Use the pasted text');
  assert.match(await textOf(demo, '#corpus'), /1,512 characters to train on/);
  await demo.train(200);
  await demo.reload();
  assert.equal(await demo.step(), 200);
  assert.ok((await write(demo, '<img src', 0)).startsWith(line.slice(8) + line));
  assert.equal(await demo.page.locator('main img').count(), 0);
  await demo.page.locator('#next .guess:first-child', { hasText: '=' }).waitFor();

  assert.equal([...(await write(demo, 'Ж 🦊 went', 2))].length, 400);
  await demo.page.locator('.notice', { hasText: 'has not learned Ж 🦊' }).waitFor();
  await demo.page.locator('#attended', { hasText: '�␣�␣went' }).waitFor();

  await demo.press('Back to Jane Austen');
  assert.match(await textOf(demo, '#corpus'), /^Pride and Prejudice/);
  assert.equal(await demo.page.locator('#written, .earlier').count(), 0);
});

test('a bad text gets a message and the run is kept, and a dropped one is taken', async (t) => {
  const demo = await openSmall(t);
  await demo.train(5);
  const weights = await demo.weights();
  for (const [content, message] of [
    ['Too short.', /has 10 characters, and training needs 1,000/],
    ['a'.repeat(5000), /one character over and over/],
    ['%PDF-1.7\n', /PDF document/],
    [Buffer.alloc(10_000_001, 'ab'), /limit is 10 MB/],
  ]) {
    await give(demo, 'bad.txt', content);
    assert.match(await demo.errors(), message);
  }
  await demo.set('Or paste a text', 'Hello');
  await demo.press('Use the pasted text');
  assert.match(await demo.errors(), /has 5 characters/);
  assert.deepEqual([await demo.step(), await demo.weights()], [5, weights]);

  const dataTransfer = await demo.page.evaluateHandle(() => {
    const text = Array.from({ length: 10_000 }, (_, i) => String.fromCodePoint(0x4e00 + (i % 3000)));
    const dropped = new DataTransfer();
    dropped.items.add(new File(text, '<b>many.txt'));
    return dropped;
  });
  await demo.page.locator('.drop-zone', { hasText: 'text file' }).dispatchEvent('drop', { dataTransfer });
  await demo.page.locator('#corpus', { hasText: /<b>many.txt.*of 3,000 kinds.*knows the 1,024 commonest/ }).waitFor();
  await demo.train();
});

test('weights are refused by a text of another alphabet, even one of the same size', async (t) => {
  const demo = await openSmall(t);
  await give(demo, 'abc.txt', 'abc '.repeat(300));
  await demo.train(3);
  const file = { name: 'abc.safetensors', buffer: await demo.weights() };
  for (const other of ['xyz ', 'abcde ']) {
    await give(demo, 'other.txt', other.repeat(300));
    await demo.choose('Upload weights', [file]);
    assert.match(await demo.errors(), /it is for another alphabet/);
  }
  await give(demo, 'cba.txt', 'cba '.repeat(300));
  await demo.choose('Upload weights', [file]);
  assert.deepEqual([await demo.errors(), await demo.weights()], ['', file.buffer]);
});
