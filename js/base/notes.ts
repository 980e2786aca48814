/** The faster paths that turned out not to be there after `init`, each with its latest reason. `info()` lists them. */
export const laterNotes = /* @__PURE__ */ new Map<string, string>();
