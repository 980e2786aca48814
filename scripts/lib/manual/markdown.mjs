// A page of Markdown as HTML, and as the sections that the search looks through.
import Slugger from 'github-slugger';
import MarkdownIt from 'markdown-it';
import { examplePlanner } from './examples.mjs';
import { escapeHtml, highlight } from './highlight.mjs';

/** A cell with more characters than this is kept wide on a phone. */
const LONG_CELL = 40;

const markdown = new MarkdownIt({ html: true });

export const renderInline = (text) => markdown.renderInline(text);

/** What scrolls sideways is a stop for the keyboard. */
export const renderCode = (code, language) =>
  `<pre tabindex="0"><code>${highlight(code.trimEnd(), language)}</code></pre>`;

Object.assign(markdown.renderer.rules, {
  table_open: () => '<div class="scrolls" tabindex="0"><table>',
  table_close: () => '</table></div>',
  td_open(tokens, i, options, _, renderer) {
    if (textOf(tokens[i + 1]).length > LONG_CELL) tokens[i].attrSet('class', 'long');
    return renderer.renderToken(tokens, i, options);
  },
  heading_close(tokens, i) {
    const { tag, attrs } = tokens[i - 2];
    const label = `Link to ${escapeHtml(textOf(tokens[i - 1]))}`;
    const link = `<a class="anchor" href="#${Object.fromEntries(attrs).id}" aria-label="${label}">#</a>`;
    return tag === 'h1' ? '</h1>' : `</${tag}>${link}</div>`;
  },
  heading_open: (tokens, i, options, _, renderer) =>
    (tokens[i].tag === 'h1' ? '' : '<div class="heading">') + renderer.renderToken(tokens, i, options),
  fence(tokens, i, _, { plan }) {
    const { info, content } = tokens[i];
    const [language, file] = info.trim().split(/\s+/);
    const { program, obstacle } = language === 'js' ? plan(content, file) : {};
    return [
      `<figure class="card listing"${program === undefined ? '' : ` data-program="${program}"`}>`,
      file ? `<figcaption>${escapeHtml(file)}</figcaption>` : '',
      renderCode(content, language),
      program === undefined ? '' : '<div class="example"></div>',
      obstacle ? `<p class="obstacle">This cannot run here: ${renderInline(obstacle)}.</p>` : '',
      '</figure>',
    ].join('');
  },
});

const textOf = ({ children }) =>
  children.map(({ type, content }) => (type.endsWith('break') ? ' ' : type === 'html_inline' ? '' : content)).join('');

/** Gives each heading GitHub's anchor, and gathers the text under it: a line for each paragraph, row or line of code. */
function gatherSections(tokens) {
  const slugger = new Slugger();
  const sections = [];
  let row;
  for (const [i, token] of tokens.entries()) {
    const section = sections.at(-1);
    if (token.type === 'heading_open') {
      const title = textOf(tokens[i + 1]);
      const anchor = slugger.slug(title);
      token.attrSet('id', anchor);
      sections.push({ level: Number(token.tag[1]), title, anchor, lines: [], names: [] });
    } else if (token.type === 'tr_open') row = [];
    else if (token.type === 'tr_close') {
      section?.lines.push(row.filter(Boolean).join(' · '));
      row = undefined;
    } else if (token.type === 'fence') section?.lines.push(...token.content.split('\n').filter(Boolean));
    else if (token.type === 'inline' && tokens[i - 1].type !== 'heading_open') {
      // Code that begins a row or a paragraph is most likely what that defines.
      const code = token.children.filter(({ type }) => type === 'code_inline');
      const defined = row ? (row.length ? [] : code) : code.filter((first) => first === token.children[0]);
      section?.names.push(...defined.map(({ content }) => content.split('(')[0]));
      (row ?? section?.lines)?.push(textOf(token));
    }
  }
  return sections;
}

/**
 * @param {string} text
 * @param {(address: string, isPicture: boolean) => string | undefined} relink gives nothing for a link that leads nowhere,
 *   which is then shown as plain text
 */
export function renderPage(text, relink) {
  const tokens = markdown.parse(text, {});
  for (const token of tokens.flatMap(({ children }) => children ?? [])) {
    const name = { link_open: 'href', image: 'src' }[token.type];
    if (!name) continue;
    const address = relink(token.attrGet(name), name === 'src');
    if (address) token.attrSet(name, address);
    else token.attrs.splice(token.attrIndex(name), 1);
  }
  const sections = gatherSections(tokens);
  return { html: markdown.renderer.render(tokens, markdown.options, { plan: examplePlanner() }), sections };
}
