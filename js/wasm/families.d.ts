// The build writes the code for this file, from the modules in wasm/families/. See scripts/lib/embed.mjs.

export interface Family {
  name: string;
  /** The room that it needs in the table, and for its static variables. */
  slots: number;
  dataBytes: number;
  /** Its module, for `unpack`. */
  text: string;
}

// One for each of the families in CMakeLists.txt.
export declare const program: Family;
