// What comes to the explorer from outside: links, hostile text, and programs that are too large.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { readText } from '../../scripts/lib/files.mjs';
import { fragmentOf, openExplorer, scalar, showsNumbers, showsText } from './explorer.mjs';
import { startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

test('a copied link opens the same program, values, choices and step', async (t) => {
  const teacher = await openExplorer(site, t, '', { permissions: ['clipboard-read', 'clipboard-write'] });
  await teacher.write('# Größe ∂\ninput p: []\ninput q: []\ny = p * exp(q)');
  await teacher.cell('p').fill('4');
  await teacher.cell('q').fill('1');
  await teacher.page.getByLabel('Differentiate by p').uncheck();
  await showsText(teacher.page.locator('.tape-node[data-name="p"]'), /constant/);
  await teacher.button('Step back').click();
  await teacher.button('Copy link').click();
  await showsText(teacher.page.locator('.share span'), 'Copied.');
  const link = await teacher.page.evaluate(() => navigator.clipboard.readText());

  const pupil = await openExplorer(site, t, new URL(link).hash);
  await showsNumbers(pupil.page.locator('.inputs'), [4, 1, 4 * Math.E]);
  await showsText(pupil.title, 'Backward y = p * v₁ line 4');
  await showsText(pupil.editor, /^# Größe ∂/);
});

test('a link opens with the punctuation of its sentence, and Back finds an edit made just before a click', async (t) => {
  const link = fragmentOf({ program: 'input x: []\ny = x * x', values: { x: scalar(3) } });
  const { page, gradient, cell } = await openExplorer(site, t, `${link}).`);
  await showsNumbers(gradient('x'), [6]);
  await cell('x').evaluate(async (field) => {
    field.value = '5';
    field.dispatchEvent(new Event('input'));
    await new Promise((resolve) => setTimeout(resolve));
    document.querySelector('.examples a').click();
  });
  await gradient('w').waitFor();
  await page.goBack();
  await showsNumbers(gradient('x'), [10]);
  await page.goForward();
  await gradient('w').waitFor();
});

test('a link of version 1 opens, with the defaults that it was made with', async (t) => {
  const { page, title, gradient } = await openExplorer(
    site,
    t,
    readText('tests/fixtures/links/explorer-v1.txt').trim(),
  );
  const [x, w, c] = [[2, -1], [-0.8, 0.9], 0.8];
  const byX = x.map((x, i) => 3 * c * w[i] * x * x);
  const byW = x.map((x) => c * x ** 3);
  await showsNumbers(page.locator('.inputs'), [...x, ...byX, ...w, ...byW, c, 0, 1]);
  assert.equal(await gradient('c').count(), 0);
  await showsText(title, /^Forward v₂ = x \^ 3/);
  await showsNumbers(page.locator('[data-method="differences"]'), [
    ...byX.map((slope, i) => slope + 0.01 * c * w[i]),
    ...byW,
  ]);
  await showsNumbers(page.locator('#backward'), [...x.map((x, i) => 6 * c * w[i] * x), ...x.map((x) => 3 * c * x * x)]);
});

test('a link that cannot be opened gets a message, and the page works', async (t) => {
  const { page, gradient } = await openExplorer(site, t);
  const program = 'input x: []\ny = x';
  const links = [
    [fragmentOf({ program }, 2), /version 2, from a newer Wengert/],
    [fragmentOf({ program }).slice(0, -9), /damaged/],
    [fragmentOf([program]), /holds no program/],
    [fragmentOf({ program: 7 }), /"program"/],
    [fragmentOf({ program, values: { x: { shape: [1e9], data: [1] } } }), /"values"/],
    [fragmentOf({ program, h: 0 }), /"h"/],
    [fragmentOf({ program, again: Array(1000).fill('x') }), /"again"/],
    [fragmentOf({ program: '#'.repeat(1_520_000) }), /too long/],
  ];
  for (const [fragment, message] of links) {
    await page.evaluate((fragment) => location.assign(fragment), fragment);
    await showsText(page.getByRole('alert'), message);
    await gradient('w').waitFor();
  }
});

test('hostile text stays text, and names that JS objects have are ordinary names', async (t) => {
  const html = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
  const { page, editor, problems, write, gradient, cell } = await openExplorer(
    site,
    t,
    fragmentOf({ program: `# ${html}\ninput x: []`, output: html, held: [html] }),
  );
  await showsText(problems, /^UnknownOutput.*<img src=x/);
  await showsText(editor, /<script>document.title=1/);
  await write(`input x: []\ny = gelu(x, approximate="<img src=x onerror=alert(1)>")`);
  await showsText(problems, /^Argument/);
  await write('y = constructor.constructor("document.title=1")()');
  await showsText(problems, /^(Parse|Unrecognized)/);
  assert.equal(await page.locator('main :is(img, script)').count(), 0);
  assert.match(await page.title(), /^Tape explorer/);

  await page.evaluate(
    (fragment) => location.assign(fragment),
    fragmentOf({ program: 'input __proto__: []\ninput constructor: []\ntoString = __proto__ * constructor' }),
  );
  await cell('__proto__').fill('6');
  await cell('constructor').fill('7');
  await showsNumbers(gradient('__proto__'), [7]);
  for (const place of ['[data-method="forward"]', '#backward']) await showsNumbers(page.locator(place), [7, 6]);
});

test('a program that is too large is refused, and the page goes on', async (t) => {
  const { problems, write, gradient } = await openExplorer(
    site,
    t,
    fragmentOf({ program: 'input x: []', values: { x: scalar(3) } }),
  );
  const chain = (count, next) => Array.from({ length: count }, (_, i) => `h${i + 1} = ${next(`h${i}`)}`).join('\n');
  const programs = [
    [`input h0: []\n${chain(1500, (h) => `sin(${h})`)}`, /1,500 operations/],
    [`input x: []\ny = stack([${Array(5000).fill('x')}])`, /5,000 operands/],
    ['input x: [30000, 30000]\ny = x', /900,000,000 numbers/],
    ['input x: [1000000000, 0]\ny = x', /numbers in its inputs/],
    ['input x: []\ny = x * zeros([30000, 30000])', /^Limit/],
    ['input x: []\ny = x * randn([15000, 15000])', /256 MiB/],
    // 54 TFLOP, in little memory.
    [`m = randn([3000, 3000])\nh0 = 0\n${chain(1000, (h) => `${h} + sum(m @ m)`)}`, /stopped after 5 seconds/],
  ];
  for (const [i, [program, message]] of programs.entries()) {
    await write(program);
    await showsText(problems, message);
    await write(`input x: []\ny = x ^ ${i + 2}`);
    await showsNumbers(gradient('x'), [(i + 2) * 3 ** (i + 1)]);
  }
});
