// How docs/ becomes the site's manual, and what its search finds.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { fromRoot, readText } from '../../scripts/lib/files.mjs';
import { listPages, placeOf } from '../../scripts/lib/manual/contents.mjs';
import { examplePlanner } from '../../scripts/lib/manual/examples.mjs';
import { makeManual } from '../../scripts/lib/manual/index.mjs';
import { renderPage } from '../../scripts/lib/manual/markdown.mjs';
import { PAGES } from '../manual.mjs';
import { importTypeScript } from '../typescript.mjs';

const { finder } = await importTypeScript('web/manual/find.ts');
const { files, sections } = makeManual();
const template = readText('web/manual/page.html');
const html = new Map(Array.from(files, ([served, fill]) => [`/${served.replace(/index\.html$/, '')}`, fill(template)]));

test('every page of docs/ is there, and every link, picture and result of a search leads somewhere', () => {
  for (const page of PAGES) assert.ok(html.has(`/manual/${placeOf(page)}`), page);
  const check = (from, address) => {
    const { origin, pathname, hash } = new URL(address, `http://site${from}`);
    if (origin !== 'http://site' || pathname === '/api/') return;
    const found = hash ? html.get(pathname)?.includes(` id="${decodeURI(hash.slice(1))}"`) : html.has(pathname);
    assert.ok(found, `${from}: ${address}`);
  };
  for (const [place, page] of html) {
    for (const [link] of page.matchAll(/<a\b.*?>/g)) check(place, link.match(/href="(.*?)"/)?.[1] ?? 'nowhere');
    for (const [, picture] of page.matchAll(/<img src="\/(.*?)"/g)) assert.ok(fs.existsSync(fromRoot(picture)));
  }
  for (const { place } of sections) check('/manual/', place);
});

test("pages come in the README's order, then those that it lacks, and then those for contributors", () => {
  const readme = `See [x](docs/a.md).\n## One\n| [C](docs/contributing/c.md) | c |\n| [B](docs/b.md) | see [A](docs/a.md) |
## Two\r\n| [A](docs/a.md) | a |\r\n| [Gone](docs/gone.md) | g |`;
  const pages = listPages(readme, ['docs/a.md', 'docs/b.md', 'docs/contributing/c.md', 'docs/tensors.md']);
  assert.deepEqual(
    pages.map(({ group, name }) => `${group}: ${name}`),
    ['One: Overview', 'One: B', 'Two: A', 'More: Tensors', 'For contributors: C'],
  );
});

test("headings have GitHub's anchors, and code stays text", () => {
  const text = '# A\n## `wg.jit` and Co.\n## Twice\n### Twice\n## Größe, 2×\n```js\n"<b>"\n```\n```html\n<b>\n```';
  const page = renderPage(text, (address) => address);
  assert.deepEqual(
    page.sections.map(({ anchor }) => anchor),
    ['a', 'wgjit-and-co', 'twice', 'twice-1', 'größe-2'],
  );
  assert.doesNotMatch(page.html, /<b>/);
  assert.match(html.get('/manual/contributing/site/'), /<code>\{root\}/);
});

test('a block runs unless it needs what the sandbox lacks, and then the reason names that', () => {
  const plan = examplePlanner();
  const START = "import * as wg from 'wengert';\n";
  for (const [code, expected, file] of [
    [`${START}const { a, b: [c] } = wg; class D {}`, 1],
    ['for (const e of [a, c]) try { new D(e.process, "fetch()"); } catch (f) { console.log(f) } // document', 1],
    ["import { tensor as t } from 'wengert'; t(new TextEncoder())", 1],
    ["import fs from 'node:fs'; const bytes = fs.readFileSync('x'), a = 1", /`node:fs`, which needs Node/],
    ['wg.load(bytes)', /`bytes`, from an earlier example/],
    ["await import('./model.js')", /`.\/model.js`, which needs a project/],
    ['process.exit()', /`process`, which needs Node/],
    ["await fetch('model.onnx')", /`fetch`, which this page's sandbox/],
    ['document.body', /`document`/],
    ['a', /one file of a project/, 'main.js'],
    ['a', 1],
    [START, 2],
    ['a', /`a`/],
  ]) {
    const { program, obstacle } = plan(code, file);
    if (expected instanceof RegExp) assert.match(obstacle, expected);
    else assert.deepEqual([program, obstacle], [expected, undefined], code);
  }
});

const find = finder(sections, []);

test('both spellings of a word find the same', () => {
  for (const [one, other] of [
    ['optimizer', 'optimiser'],
    ['normalization', 'normalising'],
  ])
    assert.deepEqual(find(other), { hits: find(one).hits, isNear: false });
});

test('a search finds names however they are written, and plain words', () => {
  for (const [place, ...queries] of [
    ['ops/', 'crossEntropy', 'wg.crossEntropy()', 'cross_entropy', 'cross entropy', 'CROSSENT', 'conv2d'],
    ['jit/', 'wg.jit', 'jit'],
    ['control-flow/', 'scan', 'whileLoop'],
    ['autodiff/', 'vmap', 'jacobians'],
    ['linear-algebra/', 'wg.linalg.cholesky'],
    ['training/', 'AdamW'],
    ['threads/', 'how do I use threads'],
    ['migrating/', 'migrate'],
  ]) {
    for (const query of queries) {
      const { hits, isNear } = find(query);
      const best = hits.slice(0, 3).map(({ section }) => section.place);
      assert.ok(!isNear && best.some((one) => one.startsWith(place)), `${query}: ${best}`);
    }
  }
});

test('a snippet is a piece of its section, with the match marked', () => {
  const { hits } = find('crossEntropy');
  assert.ok(hits.length > 1);
  for (const { section, snippet } of hits) {
    assert.match(snippet[1], /crossEntropy/i);
    assert.ok(section.text.includes(snippet.join('').replace(/^… | …$/g, '')));
  }
});

test('a slip finds the nearest, and nonsense finds nothing', () => {
  const { hits, isNear } = find('cholesly');
  assert.ok(isNear && /cholesky/i.test(hits[0].snippet[1]));
  for (const query of ['zzyzxq', '(*[\\', '🙂', 'q'.repeat(5000), 'tensor zzyzxq'])
    assert.deepEqual(find(query).hits, []);
});
