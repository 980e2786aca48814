// What the engine holds.
import { u8, u32, wasm } from '../engine/engine.js';
import { USAGE } from '../engine/layout.js';

/** A snapshot of the engine's memory. */
export interface MemoryUse {
  /** How many tensors the engine holds, for the program or for a tape. */
  tensors: number;
  /** The bytes of their elements. Views share theirs. */
  bytes: number;
  /** The most that `bytes` has been since `resetPeakMemory()`. */
  peakBytes: number;
  /** The size of the WebAssembly heap, which never shrinks. */
  heapBytes: number;
}

const field = (offset: number): number => (wasm.usage() + offset) >>> 2;

/** Says how much memory the engine holds. */
export function memory(): MemoryUse {
  const [tensors, bytes, peakBytes] = [USAGE.tensors, USAGE.bytes, USAGE.peakBytes].map(field).map((at) => u32[at]);
  return { tensors, bytes, peakBytes, heapBytes: u8.length };
}

/** Restarts `peakBytes` from what is held now. */
export function resetPeakMemory(): void {
  const { bytes } = memory();
  u32[field(USAGE.peakBytes)] = bytes;
}
