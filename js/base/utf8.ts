// Text to and from UTF-8.

type Coders = Pick<typeof globalThis, 'TextDecoder' | 'TextEncoder'>;

/** Jest's jsdom hides the global ones, but not Node's module. */
function coders(): Coders {
  const { process } = globalThis as { process?: { getBuiltinModule?(name: 'util'): Coders } };
  return (typeof TextDecoder === 'undefined' && process?.getBuiltinModule?.('util')) || globalThis;
}

export const encodeUtf8 = (text: string): Uint8Array => new (coders().TextEncoder)().encode(text);

/** @internal */
export const utf8Decoder = (options: TextDecoderOptions): TextDecoder => new (coders().TextDecoder)('utf-8', options);
