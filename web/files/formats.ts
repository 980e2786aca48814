// What a file is, when it is not the plain text that was asked for.

const SHEET = 'Save the sheet as CSV';
const DOCUMENT = 'Save it as plain text';
const ARCHIVE = 'Unpack it first';
const OTHER = 'Choose a text file';

const SNIFFED_BYTES = 8192;

/** A pattern over the first bytes, one character each; what such a file is; and the way out. The first match wins. */
const FORMATS: [RegExp, string, string][] = [
  [/^PK\cC\cD.*xl\/(workbook|worksheets|_rels|theme|styles|sharedStrings)/s, 'an Excel workbook', SHEET],
  [/^PK\cC\cD.*opendocument\.spreadsheet/s, 'an OpenDocument spreadsheet', SHEET],
  [/^PK\cC\cD.*Index\/\w+\.iwa/s, 'a Numbers or Pages document', 'Export it as CSV or plain text'],
  [/^PK\cC\cD.*(word\/(document|_rels)|opendocument\.text)/s, 'a word processor’s document', DOCUMENT],
  [/^PK\cC\cD.*application\/epub/s, 'an EPUB book', DOCUMENT],
  [/^PK\cC\cD.*(\[Content_Types\]|docProps\/)/s, 'an Excel or Word file', 'Save it as CSV or plain text'],
  [/^PK(\cC\cD|\cE\cF)/, 'a zip archive', ARCHIVE],
  [/^\xD0\xCF\cQ\xE0/, 'an Excel or Word file', 'Save it as CSV or plain text'],
  [/^%PDF-\d/, 'a PDF document', DOCUMENT],
  [/^\{\\rtf\d/, 'a rich text document', DOCUMENT],
  [/^\x89PNG/, 'a PNG picture', OTHER],
  [/^\xFF\xD8\xFF/, 'a JPEG picture', OTHER],
  [/^(GIF8[79]a|RIFF.{4}WEBP|.{4}ftyp(hei|avif|mif1)|BM.{4}\0{4}|II\*\0|MM\0\*)/s, 'a picture', OTHER],
  [/^(.\x8B\cH|BZh\d1AY|\xFD7zXZ|7z\xBC\xAF|Rar!\cZ|\(\xB5\/\xFD)/s, 'a compressed archive', ARCHIVE],
  [/^PAR1\cU/, 'a Parquet table', 'Export it as CSV'],
  [/^SQLite format 3\0/, 'an SQLite database', 'Export a table as CSV'],
  [/^\x93NUMPY/, 'a NumPy array', 'Export it as CSV'],
  [/^.{4}\0{4}\{"/s, 'a safetensors file of weights', OTHER],
  [/^(\xFF\xFE\0\0|\0\0\xFE\xFF)/, 'text in UTF-32', 'Save it as UTF-8'],
  [/^version https:\/\/git-lfs/, 'a Git LFS pointer', 'Download the file that it stands for'],
];

function findFormat(bytes: Uint8Array) {
  const start = String.fromCharCode(...bytes.subarray(0, SNIFFED_BYTES));
  return FORMATS.find(([pattern]) => pattern.test(start));
}

/** What these bytes are, such as "a PNG picture", if they are of a known format other than plain text. */
export const nameFormat = (bytes: Uint8Array): string | undefined => findFormat(bytes)?.[1];

/** A message that says so, and what to do for a text. */
export function describeOtherFormat(bytes: Uint8Array): string | undefined {
  const format = findFormat(bytes);
  return format && `This is ${format[1]}. ${format[2]}.`;
}
