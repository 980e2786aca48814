// Finds the sections of the manual and the exports that match a query, each with a snippet.
import MiniSearch, { type Query } from 'minisearch';

export interface Section {
  /** Its address, from manual/. */
  place: string;
  page: string;
  title: string;
  /** The names that it seems to define. */
  names: string;
  /** A line for each paragraph, row of a table or line of code. */
  text: string;
  isForContributors?: boolean;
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
/** So many exports are listed, after the best section. */
const MOST_EXPORTS = 3;
const MOST_QUERY_LENGTH = 100;
const SNIPPET_LENGTH = 160;
const SNIPPET_LEAD = 50;
const WORD = /[\p{L}\p{N}][\p{L}\p{N}_]*/gu;
/** What comes before a name, such as `torch.nn.`. */
const QUALIFIER = /[\p{L}\p{N}_]+\.(?=\p{L})/gu;
/** The last two parts of a name such as `torch.nn.Linear`. `wg.` tells nothing. */
const DOTTED = /\b(?!wg\.)\w+\.\w+\b(?!\.)/;
const FILLERS = new Set('wg a an the of to in on is are i my do does can how what why for with and or it'.split(' '));

const wordsOf = (text: string) => text.match(WORD) ?? [];
const plain = (word: string) => word.toLowerCase().replaceAll('_', '');
const stem = (word: string) =>
  word.replace(/(?<=.{3}[iy])[sz](?=e|ing|ation)/, 's').replace(/(?<=.{3})((?<=is)ations?|ing|ed|es|e|(?<!s)s)$/, '');

/** `crossEntropy` is also found by "cross entropy" and `cross_entropy`, and "normalising" by "normalization". */
function termsOf(word: string): string[] {
  const parts = [word, ...word.split(/_|(?<=\p{Ll})(?=\p{Lu})/u)].map(plain).filter(Boolean);
  return [...new Set([...parts, ...parts.map(stem)])];
}

/** A word, give or take a letter or two. To swap two letters is one slip, though the edit distance counts two. */
function near(word: string): Query {
  const swaps = Array.from(word.slice(1), (letter, i) => word.slice(0, i) + letter + word[i] + word.slice(i + 2));
  const fuzzy = (term: string) => Math.min(2, term.length >> 2);
  return {
    combineWith: 'OR',
    queries: [
      { queries: [word], fuzzy },
      { queries: swaps, prefix: false },
    ],
  };
}

/** From the line that has the most of `terms`, and the earliest of them. */
function snippetOf(text: string, terms: string[]): string[] {
  const matchesIn = (line: string) =>
    [...line.matchAll(WORD)].filter(([word]) => termsOf(word).some((term) => terms.includes(term)));
  const worth = (line: string) => {
    const matches = matchesIn(line);
    return new Set(matches.map(([word]) => stem(plain(word)))).size + (matches[0]?.index === 0 ? 0.5 : 0);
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

/** Gives a function that finds the sections that match all of `queries`. Those that have `dotted` as written come first. */
function searcher(sections: Section[], boost: Record<string, number>, weightOf: (section: Section) => number) {
  const index = new MiniSearch<Section & { id: number }>({
    fields: Object.keys(boost),
    tokenize: wordsOf,
    processTerm: termsOf,
    searchOptions: {
      processTerm: (word) => stem(plain(word)),
      prefix: (term) => term.length > 1,
      weights: { prefix: 0.15, fuzzy: 0.2 },
      boost,
      boostDocument: (id) => weightOf(sections[id]),
    },
  });
  index.addAll(sections.map((section, id) => ({ ...section, id })));

  return (queries: Query[], dotted?: string) => {
    const results = index
      .search({ combineWith: 'AND', queries })
      .map(({ id, terms }) => ({ section: sections[id], terms }));
    const rank = ({ title, text }: Section) => Number(!(dotted && `${title} ${text}`.includes(dotted)));
    return results.sort((a, b) => rank(a.section) - rank(b.section));
  };
}

/** `exports` are the entries of the API reference, which are found by their names alone. */
export function finder(sections: Section[], exports: Section[]): (query: string) => Found {
  const inManual = searcher(sections, { title: 4, names: 3, page: 1.5, text: 1 }, (section) =>
    section.isForContributors ? 0.3 : 1,
  );
  // Of two names that hold a word, the shorter is more nearly that word.
  const inExports = searcher(exports, { names: 1 }, ({ names }) => 2 ** -names.length);

  return (query) => {
    const typed = query.slice(0, MOST_QUERY_LENGTH);
    const isTelling = (word: string) => !FILLERS.has(word.toLowerCase());
    const words = wordsOf(typed.replace(QUALIFIER, ''));
    const needed = words.some(isTelling) ? words.filter(isTelling) : words;
    const dotted = typed.match(DOTTED)?.[0];
    function search(queries: Query[]) {
      const results = inManual(queries, dotted);
      results.splice(1, 0, ...inExports(queries, dotted).slice(0, MOST_EXPORTS));
      return results.slice(0, MOST_HITS);
    }
    const exact = search(needed);
    const results = exact.length ? exact : search(needed.map(near));
    const hits = results.map(({ section, terms }) => ({ section, snippet: snippetOf(section.text, terms) }));
    return { hits, isNear: !exact.length };
  };
}
