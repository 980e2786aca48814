// The ops as the engine describes them. src/core/op.h explains the fields.

import { type Address, f64, readAddress, readInt, readText, wasm } from '../engine/engine.js';
import { CLASSES, FORMS, PARAM_KINDS, PRESENCES } from '../engine/interface.js';
import { OP, PARAM } from '../engine/layout.js';

export interface Param {
  name: string;
  kind: (typeof PARAM_KINDS)[number];
  presence: (typeof PRESENCES)[number];
  isTensor: boolean;
  fallback: number;
  /** Of an attribute's field, in bytes. */
  offset: number;
  size: number;
  choices: string[];
  /** What it is, where its name does not say. */
  meaning: string;
  /** What it may be called in the options object. */
  keys: string[];
}

export interface Signature {
  address: Address;
  name: string;
  class: (typeof CLASSES)[number];
  rule: string;
  form: (typeof FORMS)[number];
  /** Whether it gives a list of tensors, as a macro and an op with several outputs do. */
  givesList: boolean;
  params: Param[];
  /** For each key that the options object may have, the position of its param. */
  keys: Map<string, number>;
  /** The op of the same name that a call goes to if it gives any of that op's further arguments. */
  extension: Signature | null;
}

const camelCase = (name: string): string => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

function paramAt(at: Address): Param {
  const kind = readInt(at + PARAM.kind);
  const [field, choices, meaning, alias] = [PARAM.name, PARAM.choices, PARAM.meaning, PARAM.alias].map((offset) =>
    readAddress(at + offset) ? readText(readAddress(at + offset)) : '',
  );
  const name = camelCase(field);
  const presence = PRESENCES[readInt(at + PARAM.presence)];
  return {
    name,
    kind: PARAM_KINDS[kind],
    presence,
    isTensor: kind < PARAM_KINDS.indexOf('int'),
    fallback: f64[(at + PARAM.fallback) >>> 3],
    offset: readInt(at + PARAM.offset),
    size: readInt(at + PARAM.bytes),
    choices: choices ? choices.split(' ') : [],
    meaning,
    keys: [alias, presence !== 'required' || name.startsWith('dim') ? name : ''].filter(Boolean),
  };
}

const signatures = new Map<Address, Signature>();

export function signatureAt(address: Address): Signature {
  const known = signatures.get(address);
  if (known) return known;
  const params: Param[] = [];
  for (let at = readAddress(address + OP.params); at && readAddress(at + PARAM.name); at += PARAM.sizeof) {
    const param = paramAt(at);
    if (param.kind !== 'key') params.push(param); // the engine supplies those
  }
  const kind = CLASSES[readInt(address + OP.class)];
  const form = FORMS[readInt(address + OP.form)];
  const signature = {
    address,
    name: readText(readAddress(address + OP.name)),
    class: kind,
    form,
    givesList: form !== 'tensor' || (kind === 'macro' && !readAddress(address + OP.decompose)),
    rule: readText(readAddress(address + OP.rule)),
    params,
    keys: new Map(params.flatMap((param, i) => param.keys.map((key) => [key, i]))),
    extension: null,
  };
  signatures.set(address, signature);
  return signature;
}

const addresses = new Map<string, Address>();
let newest: Address = 0;

/** The engine lists its ops from the newest, and a family adds its own when it is linked. */
function addressesByName(): Map<string, Address> {
  const first = wasm.next_op(0) >>> 0;
  for (let op = first; op !== newest; op = wasm.next_op(op) >>> 0) {
    const base = readAddress(op + OP.extends);
    if (base) signatureAt(base).extension = signatureAt(op);
    else addresses.set(readText(readAddress(op + OP.name)), op);
  }
  newest = first;
  return addresses;
}

export const signatureOf = (name: string): Signature => signatureAt(addressesByName().get(name) as Address);

/** Every op of the engine, the internal ones too. */
export const describeOps = (): Signature[] => [...addressesByName().values()].map(signatureAt);
