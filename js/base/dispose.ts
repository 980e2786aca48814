/// <reference lib="esnext.disposable" preserve="true" />

/** The key that `using` looks for. WebKit has no `Symbol.dispose`, and code that is lowered for it uses this one. */
export const DISPOSE: typeof Symbol.dispose =
  Symbol.dispose ?? /* @__PURE__ */ (Symbol.for('Symbol.dispose') as typeof Symbol.dispose);
