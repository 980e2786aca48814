// Bytes to text, however an editor or a spreadsheet saved them. It needs no DOM.
import { describeOtherFormat } from './formats';
import { FileProblem, lineAt } from './problem';

export type Encoding = 'UTF-8' | 'UTF-16LE' | 'UTF-16BE' | 'Windows-1252';

export interface DecodedText {
  text: string;
  encoding: Encoding;
}

const BINARY = 'This is a binary file. Choose a text file.';
const MOST_CONTROLS = 0.02;
const SNIFFED_BYTES = 65536;

/** Bytes 0x80 to 0x9F. Some releases of Node decode them as Latin-1's control characters. */
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ';

const countMatches = (text: string, pattern: RegExp) => text.length - text.replace(pattern, '').length;

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes begin with one
const MARKS = /\uFEFF|\x1A$|\x1B\[[\d;]*m/g;

/** One spelling for what looks the same: line feeds, composed accents, and no byte-order marks or colour codes. */
export const normalizeText = (text: string) =>
  text
    .replace(MARKS, '')
    .replace(/\r\r\n|\r\n?/g, '\n')
    .normalize('NFC');

/** The byte order of UTF-16, from its mark, or else from the zero bytes of its spaces, line ends and Latin letters. */
function detectUtf16(bytes: Uint8Array): Encoding | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'UTF-16LE';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'UTF-16BE';
  // A space or a line feed outweighs a letter, whose bytes, swapped, may be a Chinese character's.
  const weigh = (low: number, high: number) => (high !== 0 || low === 0 ? 0 : low === 0x20 || low === 0x0a ? 100 : 1);
  const length = Math.min(bytes.length, SNIFFED_BYTES);
  let littleEndian = 0;
  for (let i = 0; i + 1 < length; i += 2) littleEndian += weigh(bytes[i], bytes[i + 1]) - weigh(bytes[i + 1], bytes[i]);
  if (Math.abs(littleEndian) <= length / 8) return undefined;
  return littleEndian > 0 ? 'UTF-16LE' : 'UTF-16BE';
}

function decodeStrictly(bytes: Uint8Array, encoding: Encoding): DecodedText | undefined {
  try {
    return { text: new TextDecoder(encoding, { fatal: true }).decode(bytes), encoding };
  } catch {
    return undefined;
  }
}

function refuseBinary(text: string): void {
  const controls = countMatches(text.replace(MARKS, ''), /[^\P{Cc}\s\x80-\x9F]/gu);
  if (controls > text.length * MOST_CONTROLS) throw new FileProblem(BINARY);
  if (text.includes('\0')) {
    const line = lineAt(text, text.indexOf('\0'));
    throw new FileProblem(
      `Line ${line} has a zero byte, so this is a binary file or a damaged one. Choose a text file.`,
    );
  }
}

/** Any bytes decode as Windows-1252, so first rule out those that would come out as nonsense. */
function decodeWindows1252(bytes: Uint8Array): DecodedText {
  const asUtf8 = new TextDecoder().decode(bytes);
  refuseBinary(asUtf8);
  if (countMatches(asUtf8, /[^\p{ASCII}\uFFFD]/gu) >= countMatches(asUtf8, /\uFFFD/g)) {
    const line = lineAt(asUtf8, asUtf8.indexOf('\uFFFD'));
    throw new FileProblem(`This is UTF-8 up to line ${line}, which is damaged or in another encoding. Mend that line.`);
  }
  const text = new TextDecoder('windows-1252')
    .decode(bytes)
    .replace(/[\x80-\x9F]/g, (control) => WINDOWS_1252[control.charCodeAt(0) - 0x80]);
  // Western languages have an accent here and there. Whole words of them are another script's bytes.
  if (countMatches(text, /(?=(.)(?!\1))\P{ASCII}{4,99}/gu) > countMatches(text, /\P{ASCII}/gu) / 2) {
    throw new FileProblem('This text is not in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.');
  }
  return { text, encoding: 'Windows-1252' };
}

/** Reads UTF-8, UTF-16 or Windows-1252, with or without a byte-order mark. Anything else throws a `FileProblem`. */
export function decodeText(bytes: Uint8Array): DecodedText {
  const otherFormat = describeOtherFormat(bytes);
  if (otherFormat) throw new FileProblem(otherFormat);

  const utf16 = detectUtf16(bytes);
  const decoded = utf16 ? decodeStrictly(bytes, utf16) : (decodeStrictly(bytes, 'UTF-8') ?? decodeWindows1252(bytes));
  if (!decoded)
    throw new FileProblem('This is a binary file, or UTF-16 that is damaged or cut short. Choose a text file.');
  refuseBinary(decoded.text);

  const text = normalizeText(decoded.text);
  if (text.trim() === '') throw new FileProblem('The file is empty.');
  return { text, encoding: decoded.encoding };
}
