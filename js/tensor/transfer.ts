// Passes tensors to the engine through its inbox, and takes results from its outbox. See src/wasm/boundary.h.

import type { Source } from '../base/errors.js';
import {
  type Address,
  encodeText,
  f64,
  openInbox,
  readAddress,
  readInt,
  readKey,
  readSource,
  readText,
  slotAt,
  u8,
  u32,
  wasm,
} from '../engine/engine.js';
import { SLOT_NUMBER, STATUSES } from '../engine/interface.js';
import { ENTRY, FLOW, SLOT } from '../engine/layout.js';
import { clock, makeRoom } from '../memory/clock.js';
import { addressAmongOthers, adopt, type Tensor } from './tensor.js';

export type Slot = Tensor | number | null;

/** Fills the inbox's slots, and puts `text` after them. Gives the inbox, whose attributes are the caller's to write. */
export function send(op: string, slots: readonly Slot[], text?: string): Address {
  makeRoom(op);
  const bytes = text === undefined ? undefined : encodeText(text);
  const box = openInbox(slots.length, bytes?.length);
  for (let i = 0; i < slots.length; i++) put(op, slotAt(box, i), slots[i]);
  if (bytes) u8.set(bytes, slotAt(box, slots.length));
  return box;
}

function put(op: string, at: Address, slot: Slot): void {
  if (typeof slot === 'number') f64[(at + SLOT.number) >>> 3] = slot;
  const tensor = typeof slot === 'number' ? SLOT_NUMBER : slot ? addressAmongOthers(op, slot) : 0;
  u32[(at + SLOT.tensor) >>> 2] = tensor;
}

/** How a derivative stands at one tensor. */
export interface Flow {
  key: number;
  status: (typeof STATUSES)[number];
  value: Tensor | null;
  /** The obstacle, for the statuses that have one. */
  op: string;
  why: string;
  source: Source | null;
}

/** Empties the outbox. */
export function receive(): Flow[] {
  const first = wasm.outbox() >>> 0;
  const text = (at: Address) => (readAddress(at) ? readText(readAddress(at)) : '');
  const flows: Flow[] = [];
  for (let i = 0, count = wasm.take_outbox(); i < count; i++) {
    const entry = first + i * ENTRY.sizeof;
    const at = entry + ENTRY.flow;
    const value = readAddress(at + FLOW.value);
    flows.push({
      key: readKey(entry + ENTRY.id),
      status: STATUSES[readInt(at + FLOW.status)],
      value: value ? adopt(value) : null,
      op: text(at + FLOW.op),
      why: text(at + FLOW.why),
      source: readSource(at + FLOW.source),
    });
  }
  clock.due -= flows.length; // one call may make many tensors
  return flows;
}

/** Empties an outbox that holds only tensors. */
export function receiveTensors(): Tensor[] {
  const first = (wasm.outbox() >>> 0) + ENTRY.flow + FLOW.value;
  const tensors: (Tensor | null)[] = [];
  for (let i = 0, count = wasm.take_outbox(); i < count; i++) {
    const value = readAddress(first + i * ENTRY.sizeof);
    tensors.push(value ? adopt(value) : null);
  }
  clock.due -= tensors.length;
  return tensors as Tensor[];
}
