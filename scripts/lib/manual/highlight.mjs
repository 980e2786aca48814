// Code as HTML, with the classes of the site's listings.
import { highlightCode, tagHighlighter, tags } from '@lezer/highlight';
import { parser } from '@lezer/javascript';
import MarkdownIt from 'markdown-it';

export const { escapeHtml } = new MarkdownIt().utils;

const classes = tagHighlighter([
  { tag: tags.comment, class: 'comment' },
  { tag: tags.literal, class: 'literal' },
  { tag: tags.keyword, class: 'keyword' },
]);

const STRING = String.raw`'[^'\n]*'|"[^"\n]*"`;
const HASH_COMMENT = String.raw`(?<!\S)#.*`;
/** In other languages, only comments and strings are coloured. */
const COMMENTS = { sh: HASH_COMMENT, python: HASH_COMMENT, c: '//.*', html: '<!--.*?-->' };

const span = (text, kind) => (kind ? `<span class="${kind}">${escapeHtml(text)}</span>` : escapeHtml(text));

export function highlight(code, language) {
  if (/^[cm]?[jt]sx?$|^json$/.test(language)) {
    let html = '';
    const add = (text, kind) => {
      html += span(text, kind);
    };
    const tree = parser.configure({ dialect: language.includes('ts') ? 'ts' : '' }).parse(code);
    highlightCode(code, tree, classes, add, () => add('\n'));
    return html;
  }
  if (!Object.hasOwn(COMMENTS, language)) return escapeHtml(code);
  // Splitting on a pattern with one group puts its matches at the odd places.
  return code
    .split(new RegExp(`(${STRING}|${COMMENTS[language]})`))
    .map((part, i) => span(part, i % 2 && (/^['"]/.test(part) ? 'literal' : 'comment')))
    .join('');
}
