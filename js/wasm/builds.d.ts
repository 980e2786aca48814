// The build writes the code for this file, from the modules in wasm/. See scripts/lib/embed.mjs.

/** Starts to import each part of a module's text. */
export type Build = () => Promise<{ default: string }>[];

export declare const plain: Build;
export declare const relaxed: Build;
