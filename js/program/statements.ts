// A program's text, parsed by the engine for as long as one call needs it.

import type { Source } from '../base/errors.js';
import {
  type Address,
  check,
  encodeText,
  readAddress,
  readInt,
  readInts,
  readSource,
  readText,
} from '../engine/engine.js';
import { A_CALL, FORMS, INPUT_TYPES, type ProgramExports } from '../engine/interface.js';
import { EXPR, PROGRAM, SOURCE, STATEMENT } from '../engine/layout.js';
import { send } from '../tensor/transfer.js';
import { program as family } from '../wasm/families.js';
import { linker } from '../wasm/family.js';
import { withCaret } from './diagnostics.js';

const link = /* @__PURE__ */ linker(family);

/** One `input` statement of a program. */
export interface ProgramInput {
  /** Its name, which is its key in `run`. */
  readonly name: string;
  /** The shape that was declared, or `null` if it is open. */
  readonly shape: readonly number[] | null;
  /** What its elements are. */
  readonly type: 'float' | 'int' | 'bool';
  /** The line that declares it, from 1. */
  readonly line: number;
}

export interface Statement {
  name: string;
  source: Source;
  form: (typeof FORMS)[number];
  input: ProgramInput | null;
  /** Its first function or name that means nothing. */
  unknown: { name: string; isCall: boolean; column: number } | null;
}

function statementAt(address: Address): Statement {
  const name = readText(readAddress(address + STATEMENT.name));
  const source = readSource(address + STATEMENT.source) as Source;
  const unknown = readAddress(address + STATEMENT.unknown);
  const shape = address + STATEMENT.shape;
  return {
    name,
    source,
    form: FORMS[readInt(address + STATEMENT.form)],
    input: readAddress(address + STATEMENT.value)
      ? null
      : Object.freeze({
          name,
          shape: readInt(shape) < 0 ? null : Object.freeze(readInts(shape)),
          type: INPUT_TYPES[readInt(address + STATEMENT.type)],
          line: source.line,
        }),
    unknown: unknown
      ? {
          name: readText(readAddress(unknown + EXPR.text)),
          isCall: readInt(unknown + EXPR.kind) === A_CALL,
          column: readInt(unknown + EXPR.source + SOURCE.column),
        }
      : null,
  };
}

/** The addresses of a parsed program's statements. */
export function addressesIn(program: Address): Address[] {
  const addresses: Address[] = [];
  for (let at = readAddress(program + PROGRAM.first); at; at = readAddress(at + STATEMENT.next)) addresses.push(at);
  return addresses;
}

export const statementsOf = (program: Address): Statement[] => addressesIn(program).map(statementAt);

/** Parses the text, and frees the tree once `use` has returned. So a Program holds nothing in the engine. */
export function withParsed<T>(op: string, text: string, use: (program: Address, wasm: ProgramExports) => T): T {
  const wasm = link(op);
  let program: Address;
  try {
    send(op, [], text);
    program = check(op, wasm.program_parse(encodeText(text).length - 1));
  } catch (error) {
    throw withCaret(error, text);
  }
  try {
    return use(program, wasm);
  } finally {
    wasm.program_free(program);
  }
}
