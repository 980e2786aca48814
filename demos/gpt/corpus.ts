// A text as numbers: its alphabet, and its training and held-out parts.
import { counted, FileProblem } from '../../web/files/problem';
import { normalizeText } from '../../web/files/text';
import type { TextFacts } from './demo';
import { CONTEXT } from './model';

export const MIN_LENGTH = 1000;
export const MAX_ALPHABET = 1024;
const HELD_OUT_SHARE = 0.1;
const MOST_SCORED_WINDOWS = 64;
const EXCERPT_LENGTH = 44;
const PART_WORDS = /^\S{0,12}\s|\s\S{0,12}$/gu;

/** The id of every character that has none of its own. */
export const UNKNOWN = 0;
/** A window is the context and the character after it. */
export const WINDOW = CONTEXT + 1;

/** A character is a code point, so an emoji is never cut in half. */
export class Alphabet {
  /** By id. */
  readonly characters: string[];
  readonly dropped: number;
  readonly #ids: Map<string, number>;

  /** The commonest among the first characters of a text. */
  constructor(text: string, length: number) {
    const counts = new Map<string, number>();
    for (const character of text) {
      if (length-- === 0) break;
      counts.set(character, (counts.get(character) ?? 0) + 1);
    }
    const common = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MAX_ALPHABET);
    const known = common.map(([character]) => character).sort();
    this.characters = ['\uFFFD', ...known];
    this.dropped = counts.size - known.length;
    this.#ids = new Map(known.map((character, i) => [character, i + 1]));
  }

  get size(): number {
    return this.characters.length;
  }

  has(character: string): boolean {
    return this.#ids.has(character);
  }

  encode(text: string): Uint16Array {
    const ids = new Uint16Array(text.length);
    let length = 0;
    for (const character of text) ids[length++] = this.#ids.get(character) ?? UNKNOWN;
    return ids.subarray(0, length);
  }

  decode(ids: Iterable<number>): string {
    return Array.from(ids, (id) => this.characters[id]).join('');
  }
}

/** The windows that start at some places, one after another. */
export function windowsAt(ids: Uint16Array, starts: ArrayLike<number>): Int32Array {
  const windows = new Int32Array(starts.length * WINDOW);
  for (let i = 0; i < starts.length; i++) windows.set(ids.subarray(starts[i], starts[i] + WINDOW), i * WINDOW);
  return windows;
}

/** The last tenth of the text is held out, and has no say in the alphabet. */
export class Corpus {
  readonly alphabet: Alphabet;
  readonly train: Uint16Array;
  /** Windows spread evenly over the held-out part. The transformer and the bigram model are both scored on these. */
  readonly scored: Int32Array;
  readonly facts: TextFacts;

  constructor(given: string) {
    const text = normalizeText(given);
    let length = 0;
    for (const _ of text) length++;
    const cut = Math.floor((1 - HELD_OUT_SHARE) * length);
    const alphabet = new Alphabet(text, cut);
    const ids = alphabet.encode(text);
    if (ids.length < MIN_LENGTH) {
      throw new FileProblem(
        `The text is too short: it has ${counted(ids.length, 'character')}, and training needs ${counted(MIN_LENGTH, 'character')}.`,
      );
    }
    if (alphabet.size <= 2)
      throw new FileProblem('The text is one character over and over, so there is nothing to learn.');

    const heldOut = ids.subarray(cut);
    const count = Math.min(Math.floor((heldOut.length - 1) / CONTEXT), MOST_SCORED_WINDOWS);
    const starts = Array.from({ length: count }, (_, i) => i * Math.floor((heldOut.length - 1) / count));
    this.alphabet = alphabet;
    this.train = ids.subarray(0, cut);
    this.scored = windowsAt(heldOut, starts);
    this.facts = {
      trainLength: cut,
      heldOutLength: heldOut.length,
      known: alphabet.size - 1,
      dropped: alphabet.dropped,
      excerpt: alphabet.decode(heldOut.subarray(0, EXCERPT_LENGTH)).replace(PART_WORDS, ''),
    };
  }
}
