// Which release of V8 runs, for the choices that depend on its compiler.

interface Host {
  process?: { versions?: { v8?: string } };
  navigator?: { userAgent?: string };
}

/** Whether this is a V8 older than that of the given Chrome. Chrome 136 has V8 13.6. */
export function isOlderV8(chrome: number, { process, navigator } = globalThis as Host): boolean {
  const v8 = process?.versions?.v8;
  return (v8 ? Number.parseFloat(v8) * 10 : Number(navigator?.userAgent?.match(/Chrome\/(\d+)/)?.[1])) < chrome;
}
