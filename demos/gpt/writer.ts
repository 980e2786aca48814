// What a model writes, and what it looks at while it reads.
import * as wg from 'wengert';
import { normalizeText } from '../../web/files/text';
import { type Alphabet, UNKNOWN } from './corpus';
import type { Attention, Request } from './demo';
import { CONTEXT, type Gpt } from './model';

const LIKELIEST = 5;

export class Writer {
  readonly #gpt: Gpt;
  readonly #alphabet: Alphabet;
  /** The context is always padded to its full length, so one plan serves. No place can see the padding after it. */
  readonly #logitsAt: wg.Compiled<[context: wg.Tensor, place: wg.Tensor], wg.Tensor>;

  constructor(gpt: Gpt, alphabet: Alphabet) {
    this.#gpt = gpt;
    this.#alphabet = alphabet;
    this.#logitsAt = wg.jit((context: wg.Tensor, place: wg.Tensor) => {
      const logits = gpt.forward(context.unsqueeze(0)).indexSelect(1, place).flatten();
      return logits.maskedFill(wg.arange(alphabet.size).eq(UNKNOWN), -Infinity);
    });
  }

  /** What follows a prompt. */
  write({ prompt, length, temperature, seed }: Request): string {
    wg.manualSeed(seed);
    const ids = this.#encode(prompt);
    for (let i = 0; i < length; i++) {
      const seen = ids.slice(-CONTEXT);
      const context = new Int32Array(CONTEXT);
      context.set(seen);
      wg.scope(() => {
        const logits = this.#logitsAt(wg.tensor(context), wg.tensor(Int32Array.of(seen.length - 1)));
        ids.push((temperature > 0 ? wg.multinomial(logits.div(temperature).softmax(0), 1) : logits.argmax()).item());
      });
    }
    return this.#alphabet.decode(ids.slice(ids.length - length));
  }

  /** The characters of a text that the model takes for one unknown character. */
  unknownIn(text: string): string[] {
    return [...new Set(normalizeText(text))].filter((character) => !this.#alphabet.has(character));
  }

  attend(text: string): Attention {
    const ids = this.#encode(text);
    const { characters, size } = this.#alphabet;
    const maps: wg.Tensor[] = [];
    const logits = this.#gpt.forward(wg.tensor(Int32Array.from(ids)).unsqueeze(0), maps).squeeze(0);
    const { values, indices } = logits.softmax(1).topk(Math.min(LIKELIEST, size), 1);
    const chances = values.toArray() as number[][];
    return {
      characters: ids.map((id) => characters[id]),
      maps: maps.map((layer) => layer.split(1, 1).map((head) => head.data() as Float32Array)),
      next: (indices.toArray() as number[][]).map((likeliest, place) =>
        likeliest.map((id, rank) => ({ character: characters[id], chance: chances[place][rank] })),
      ),
    };
  }

  /** The end of a text, as far as the model can see. No text is the start of a line, where the model knows of lines. */
  #encode(text: string): number[] {
    const start = this.#alphabet.has('\n') ? '\n' : this.#alphabet.characters[UNKNOWN + 1];
    return [...this.#alphabet.encode(normalizeText(text) || start).slice(-CONTEXT)];
  }

  dispose(): void {
    this.#logitsAt.dispose();
  }
}
