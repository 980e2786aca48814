// Finds the sections of the manual that match a query, each with a snippet.
import MiniSearch, { type SearchOptions } from 'minisearch';

export interface Section {
  /** Its address, from manual/. */
  place: string;
  page: string;
  title: string;
  /** The names that it seems to define. */
  names: string;
  /** A line for each paragraph, row of a table or line of code. */
  text: string;
  isForContributors: boolean;
}

export interface Hit {
  section: Section;
  /** A piece of its text, split so that the words that matched are at the odd places. */
  snippet: string[];
}

export interface Found {
  hits: Hit[];
  /** Whether nothing had the words as they were typed, so that these are the nearest. */
  isNear: boolean;
}

const MOST_HITS = 20;
const MOST_QUERY_WORDS = 12;
const SNIPPET_LENGTH = 160;
const SNIPPET_LEAD = 50;
const WORD = /[\p{L}\p{N}]+/gu;
const FILLERS = new Set('wg a an the of to in on is are i my do does can how what why for with and or it'.split(' '));

const wordsOf = (text: string) => text.match(WORD) ?? [];
const stem = (word: string) => word.replace(/(?<=.{3})(ing|ed|es|e|(?<!s)s)$/, '');

/** `crossEntropy` is also found by "cross entropy" and `cross_entropy`, and "saving" by "save". */
function termsOf(word: string): string[] {
  const parts = [word, ...word.split(/(?<=\p{Ll})(?=\p{Lu})/u)].map((part) => part.toLowerCase());
  return [...new Set([...parts, ...parts.map(stem)])];
}

/** From the line that has the most of `terms`, and the earliest of them. */
function snippetOf(text: string, terms: string[]): string[] {
  const matchesIn = (line: string) =>
    [...line.matchAll(WORD)].filter(([word]) => termsOf(word).some((term) => terms.includes(term)));
  const worth = (line: string) => {
    const matches = matchesIn(line);
    return new Set(matches.map(([word]) => stem(word.toLowerCase()))).size + (matches[0]?.index === 0 ? 0.5 : 0);
  };
  const line = text
    .split('\n')
    .map((line) => ({ line: line.trim(), worth: worth(line) }))
    .reduce((best, other) => (other.worth > best.worth ? other : best)).line;

  const first = matchesIn(line)[0]?.index ?? 0;
  const from = first > SNIPPET_LEAD ? Math.min(line.indexOf(' ', first - SNIPPET_LEAD) + 1 || first, first) : 0;
  const to = line.indexOf(' ', from + SNIPPET_LENGTH);
  const shown = (from ? '… ' : '') + (to < 0 ? line.slice(from) : `${line.slice(from, to)} …`);
  const pieces: string[] = [];
  let at = 0;
  for (const { 0: word, index } of matchesIn(shown)) {
    pieces.push(shown.slice(at, index), word);
    at = index + word.length;
  }
  return [...pieces, shown.slice(at)];
}

export function finder(sections: Section[]): (query: string) => Found {
  const index = new MiniSearch<Section & { id: number }>({
    fields: ['page', 'title', 'names', 'text'],
    tokenize: wordsOf,
    processTerm: termsOf,
    searchOptions: {
      combineWith: 'AND',
      processTerm: (word) => stem(word.toLowerCase()),
      prefix: (term) => term.length > 1,
      weights: { prefix: 0.15, fuzzy: 0.2 },
      boost: { title: 4, names: 3, page: 1.5 },
      boostDocument: (id) => (sections[id].isForContributors ? 0.3 : 1),
    },
  });
  index.addAll(sections.map((section, id) => ({ ...section, id })));

  return (query) => {
    const words = wordsOf(query).slice(0, MOST_QUERY_WORDS);
    const telling = words.filter((word) => !FILLERS.has(word.toLowerCase()));
    const search = (options?: SearchOptions) => index.search((telling.length ? telling : words).join(' '), options);
    const exact = search();
    const results = exact.length
      ? exact
      : search({ fuzzy: (term) => term.length > 3 && Math.min(2, term.length >> 2) });
    const hits = results
      .slice(0, MOST_HITS)
      .map(({ id, terms }) => ({ section: sections[id], snippet: snippetOf(sections[id].text, terms) }));
    return { hits, isNear: !exact.length };
  };
}
