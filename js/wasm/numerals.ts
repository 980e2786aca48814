// The engine's numbers to and from text, for src/core/text.c.
import { type Address, encodeText, readText, u8 } from '../engine/engine.js';

const EVERY_DIGIT = 17;

export const numeralImports = {
  read_number: (at: Address): number => Number(readText(at >>> 0)),
  write_number(at: Address, value: number, digits: number): void {
    u8.set(encodeText(String(digits < EVERY_DIGIT ? Number(value.toPrecision(digits)) : value)), at >>> 0);
  },
};
