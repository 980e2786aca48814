// node demos/node/char-lstm.mjs
// Teaches an LSTM to spell the numbers below 1,000, a character at a time. They differ in length, so a batch is padded.
import * as wg from 'wengert';

const { nn } = wg;
const [STEPS, BATCH, LONGEST] = [300, 32, 27];
const LETTERS = '. -abcdefghijklmnopqrstuvwxyz'; // the full stop starts and ends a word
const IGNORED = -100;

const SMALL = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
  seventeen eighteen nineteen`.split(/\s+/);
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');

/** @type {(n: number) => string} */
const spell = (n) => {
  if (n < 20) return SMALL[n];
  if (n < 100) return TENS[Math.floor(n / 10) - 2] + (n % 10 ? `-${spell(n % 10)}` : '');
  return `${spell(Math.floor(n / 100))} hundred${n % 100 ? ` ${spell(n % 100)}` : ''}`;
};
const words = Array.from({ length: 1000 }, (_, n) => spell(n));

class CharLSTM extends nn.Module {
  embed = new nn.Embedding(LETTERS.length, 16);
  lstm = new nn.LSTM(16, 64, { batchFirst: true });
  head = new nn.Linear(64, LETTERS.length);

  /**
   * @param {wg.Tensor} tokens
   * @param {[wg.Tensor, wg.Tensor] | null} state
   * @param {wg.Tensor} [lengths]
   */
  forward(tokens, state, lengths) {
    const [output, next] = this.lstm.forward(this.embed.forward(tokens), state, { lengths });
    return { logits: this.head.forward(output), state: next };
  }
}

await wg.init();
wg.manualSeed(0);

/** @type {(texts: string[], padding: number) => wg.Tensor} */
const encode = (texts, padding) => {
  const pad = (/** @type {string} */ text) =>
    Array.from({ length: LONGEST + 1 }, (_, i) => (text[i] ? LETTERS.indexOf(text[i]) : padding));
  return wg.tensor(texts.map(pad), { dtype: 'int32' });
};
const inputs = encode(
  words.map((word) => `.${word}`),
  0,
);
const targets = encode(
  words.map((word) => `${word}.`),
  IGNORED,
);
const lengths = targets.ne(IGNORED).sum(1);

const model = new CharLSTM();
const adam = new wg.optim.Adam(model.parameters(), { lr: 0.01 });

// The lengths are a tensor, so this is compiled once for all batches.
const step = wg.jit(() =>
  adam.minimize(() => {
    const picks = wg.randint(0, words.length, [BATCH]);
    const [x, y, length] = [inputs, targets, lengths].map((all) => all.indexSelect(0, picks));
    return wg.crossEntropy(model.forward(x, null, length).logits.flatten(0, 1), y.flatten());
  }),
);
for (let i = 1; i <= STEPS; i++) {
  const loss = step().item();
  if (i % 50 === 0) console.log(`step ${i}: loss ${loss.toFixed(3)}`);
}

function sample() {
  let [text, token] = ['', wg.zeros([1, 1], { dtype: 'int32' })];
  /** @type {[wg.Tensor, wg.Tensor] | null} */
  let state = null;
  while (!text.endsWith('.') && text.length <= LONGEST) {
    const next = model.forward(token, state);
    [token, state] = [wg.multinomial(next.logits.select(1, 0).softmax(-1), 1), next.state];
    text += LETTERS[token.item()];
  }
  return text.slice(0, -1);
}
const samples = Array.from({ length: 100 }, () => wg.scope(sample));
console.log(samples.slice(0, 5).join('\n'));
console.log(`samples that are numbers: ${samples.filter((text) => words.includes(text)).length}%`);
