// The build writes the code for this file, from the modules in wasm/. See scripts/lib/embed.mjs.

/** Imports a module's text. */
export type Build = () => Promise<{ default: string }>;

export declare const plain: Build;
export declare const relaxed: Build;
