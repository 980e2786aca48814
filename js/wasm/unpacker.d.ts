// The build writes the code for this file, from wasm/unpacker.wasm. See scripts/lib/embed.mjs.

/** Its bytes. */
export declare const unpacker: number[];
