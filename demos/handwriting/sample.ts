// The sample set. No word of a held-out line is in a training line.
import { write } from './hand';
import type { Line } from './line';

const TRAINING = `
  the quick brown fox | jumps over lazy dogs | pack my box with | five dozen jugs | meet me at the gate
  bring bread and milk | we leave on friday | a very cold night | six ripe plums | keep the door shut
  rain by evening | your coat is here | walk up the hill | just one more page | the size of an egg
  quite a good joke | next week will do | wash the blue cups | she plays the piano | old maps of the city
  fresh fish for lunch | ask about the bus | two equal halves | mix flour and sugar | a frozen lake
  they sang all day | look under the bed | many happy years | give him a job | black ink dries fast
  turn left at the park | visit the zoo again`;

const HELD_OUT = `
  dear uncle george | thank you so much | apples from market | water those roses | our train was late
  seven yellow boats | please write back | quiet winter morning | extra cheese pizza | enjoy each journey`;

const textsOf = (list: string) => list.trim().split(/\s*[|\n]\s*/);

export function sampleLines(): Line[] {
  const training = textsOf(TRAINING);
  const texts = [...training, ...textsOf(HELD_OUT)];
  return texts.map((text, i) => ({ picture: write(text, i), text, isHeldOut: i >= training.length }));
}
