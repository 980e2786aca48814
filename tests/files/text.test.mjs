import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { importTypeScript } from '../typescript.mjs';

const { decodeText } = await importTypeScript('web/files/text.ts');

const TEXT = 'It was the “best” café.\n\nIt cost €5 — naïve.\n';
const latin1 = (text) => Buffer.from(text, 'latin1');
const utf16 = (text) => Buffer.from(text, 'utf16le');

for (const [name, bytes, encoding] of [
  ['UTF-8', Buffer.from(TEXT), 'UTF-8'],
  ['a byte-order mark', Buffer.from(`\uFEFF${TEXT}`), 'UTF-8'],
  ['CRLF', Buffer.from(TEXT.replaceAll('\n', '\r\n')), 'UTF-8'],
  ['CR', Buffer.from(TEXT.replaceAll('\n', '\r')), 'UTF-8'],
  ['decomposed accents', Buffer.from(TEXT.normalize('NFD')), 'UTF-8'],
  ['colour codes and an end-of-file mark', Buffer.from(`\x1B[1;32m${TEXT}\x1B[0m\x1A`), 'UTF-8'],
  ['UTF-16LE', utf16(`\uFEFF${TEXT}`), 'UTF-16LE'],
  ['UTF-16BE', utf16(`\uFEFF${TEXT}`).swap16(), 'UTF-16BE'],
  ['UTF-16LE with no mark', utf16(TEXT), 'UTF-16LE'],
  ['UTF-16BE with no mark', utf16(TEXT).swap16(), 'UTF-16BE'],
  ['Windows-1252', latin1('It was the \x93best\x94 caf\xE9.\n\nIt cost \x805 \x97 na\xEFve.\n'), 'Windows-1252'],
]) {
  test(`text is read from ${name}`, () => assert.deepEqual(decodeText(bytes), { text: TEXT, encoding }));
}

test('other scripts are read from UTF-16 with no mark', () => {
  for (const text of ['Мороз и солнце; день чудесный!\n', '一一一二三，天地玄黄。\n宇宙洪荒\n', '😀 🐧\n']) {
    assert.equal(decodeText(utf16(text)).text, text);
    assert.equal(decodeText(utf16(text).swap16()).text, text);
  }
});

for (const [bytes, message] of [
  [latin1(''), /is empty/],
  [Buffer.from('\uFEFF \r\n'), /is empty/],
  [latin1('PK\x03\x04\x14\0[Content_Types].xml\0PK\x03\x04xl/workbook.xml'), /Excel workbook\. Save the sheet as CSV/],
  [latin1('PK\x03\x04\0mimetypeapplication/vnd.oasis.opendocument.spreadsheet'), /OpenDocument spreadsheet/],
  [latin1('PK\x03\x04\0word/document.xml'), /word processor/],
  [latin1('PK\x03\x04\0data.csv'), /zip archive/],
  [latin1('\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1'), /Excel or Word/],
  [latin1('%PDF-1.7\n'), /PDF/],
  [latin1('{\\rtf1\\ansi Hello}'), /rich text/],
  [latin1('\x89PNG\r\n\x1A\n'), /PNG picture/],
  [latin1('\xFF\xD8\xFF\xE0'), /JPEG picture/],
  [gzipSync(TEXT), /compressed archive/],
  [latin1('\xFF\xFE\0\0a\0\0\0'), /UTF-32/],
  [new Uint8Array(new Float32Array([0.1, 2, 3, -4.5]).buffer), /binary file/],
  [Buffer.from(`${TEXT.repeat(3)}a\0b`), /Line 10 has a zero byte/],
  [utf16(`\uFEFF${TEXT}`).subarray(0, -1), /UTF-16 that is damaged or cut short/],
  [Buffer.concat([Buffer.from(TEXT), latin1('caf\xE9\n')]), /UTF-8 up to line 4/],
  [Buffer.alloc(1e7, '\xE9\xE8', 'latin1'), /Save it as UTF-8/],
  [latin1('\xCC\xEE\xF0\xEE\xE7 \xE8 \xF1\xEE\xEB\xED\xF6\xE5'), /not in UTF-8, UTF-16 or Windows-1252/],
]) {
  test(`a file is refused with ${message}`, () => {
    assert.throws(() => decodeText(bytes), { name: 'FileProblem', message });
  });
}

test('noise is never taken for text', () => {
  const noise = fc.noBias(fc.uint8Array({ minLength: 2000, maxLength: 4000 }));
  fc.assert(
    fc.property(noise, (bytes) => assert.throws(() => decodeText(bytes), { name: 'FileProblem' })),
    { seed: 1, numRuns: 200 },
  );
});
