import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import fc from 'fast-check';
import { readText } from '../../scripts/lib/files.mjs';
import { importTypeScript } from '../typescript.mjs';

const { readTable } = await importTypeScript('web/files/csv/table.ts');

const read = (text, options) => readTable(Buffer.from(text), options);
const valuesOf = ({ columns }) => Object.fromEntries(columns.map(({ name, values }) => [name, values]));

describe('the penguins, however they are saved', () => {
  const CLEAN = readText('demos/playground/data/penguins.csv');
  const clean = read(CLEAN);
  const [header, ...rows] = CLEAN.trim().split('\n');
  const german = CLEAN.replaceAll(',', ';').replaceAll('.', ',');
  const eachCell = (change) => CLEAN.replace(/[^,\n]+/g, change);

  test('clean', () => {
    assert.deepEqual(
      clean.columns.map(({ name, kind, values }) => [name, kind, values.length, values[0], values[3]]),
      [
        ['species', 'text', 344, 'Adelie', 'Adelie'],
        ['island', 'text', 344, 'Torgersen', 'Torgersen'],
        ['bill_length_mm', 'number', 344, 39.1, null],
        ['bill_depth_mm', 'number', 344, 18.7, null],
        ['flipper_length_mm', 'number', 344, 181, null],
        ['body_mass_g', 'number', 344, 3750, null],
        ['sex', 'text', 344, 'male', null],
        ['year', 'number', 344, 2007, 2007],
      ],
    );
    assert.deepEqual([clean.leftOut, clean.notes, clean.lines[0]], [[], [], 2]);
  });

  const FORMS = {
    'semicolons and decimal commas': german,
    'quoted decimal commas': CLEAN.replace(/(\d+)\.(\d+)/g, '"$1,$2"'),
    'points for thousands': german.replace(/;(\d)(\d{3});/g, ';$1.$2;'),
    'commas for thousands': CLEAN.replace(/,(\d)(\d{3}),/g, ',"$1,$2",'),
    'narrow spaces for thousands': german.replace(/;(\d)(\d{3});/g, ';$1\u202F$2;'),
    units: CLEAN.replace(/,(\d{4}),/g, ',$1 g,'),
    tabs: CLEAN.replaceAll(',', '\t'),
    bars: CLEAN.replaceAll(',', ' | '),
    'aligned with spaces': eachCell((cell) => cell.padStart(20)).replaceAll(',', ''),
    'a sep= line': `sep=;\r\n${german}`,
    'a byte-order mark and CRLF': `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`,
    'UTF-16': Buffer.from(`\uFEFF${CLEAN.replaceAll(',', '\t')}`, 'utf16le'),
    quotes: eachCell('"$&"'),
    'each line as one quoted cell': eachCell('""$&""').replace(/.+/g, '"$&"'),
    'padded quotes': eachCell(' "$&" '),
    'padded cells': eachCell('\u00A0$&  '),
    'trailing delimiters': CLEAN.replaceAll('\n', ',,\n'),
    'trailing delimiters under the header only': `${header}\n${rows.join(',\n')},`,
    'an empty first column': CLEAN.replace(/^(?=.)/gm, ','),
    'blank rows': `\n\n${CLEAN.replaceAll('\n', '\n,,,,,,,\n\n')}`,
    'a title': `Penguins, Palmer Station\n\n${german}`,
    'a padded title and a date': `Penguins,,,,,,,\nExported,2024,,,,,,\n,,,,,,,\n${CLEAN}`,
    'a title with quotes': `"Palmer" penguins\n${CLEAN}`,
    comments: `# Made by a script, on Monday\n# ${header}\n${rows.join('\n# next, please\n')}`,
    'a row of units': `${header}\n,,mm,mm,mm,g,,\n${rows.join('\n')}`,
    'the header again': `${header}\n${rows.slice(0, 9).join('\n')}\n\n${header}\n${rows.slice(9).join('\n')}`,
    'a total and notes': `${CLEAN}Total,,15021.3,5865.7,68713,1437000,,\n\nSource: Gorman, Williams, Fraser\nn = 344\n`,
    'a second table': `${CLEAN}\nisland,area,height\nDream,3,40\nBiscoe,4,12\n`,
    ...Object.fromEntries(
      ['', 'n/a', '#N/A', 'NaN', 'null', '?', '-', '#DIV/0!', '#N/D', '#¡VALOR!', '#Н/Д', '#ЗНАЧ!'].map((mark) => [
        `“${mark}” for NA`,
        CLEAN.replaceAll('NA', mark),
      ]),
    ),
  };
  for (const [name, file] of Object.entries(FORMS)) {
    test(name, () => assert.deepEqual(read(file).columns, clean.columns));
  }

  test('what is left out is listed by line', () => {
    assert.deepEqual(read(`Penguins\n${FORMS['a total and notes']}`).leftOut, [
      { line: 1, why: 'above the table' },
      { line: 347, why: 'a total or an average' },
      { line: 349, why: 'under the table' },
      { line: 350, why: 'under the table' },
    ]);
  });

  test('no header', () => {
    for (const text of [rows.join('\n'), german.slice(german.indexOf('\n'))]) {
      const table = read(text);
      assert.equal(table.hasHeader, false);
      assert.deepEqual(
        table.columns,
        clean.columns.map((column, i) => ({ ...column, name: `column ${i + 1}` })),
      );
    }
  });
});

for (const [cells, values] of [
  ['−1.5 | –2 | +3 | (4) | 5- | .5 | 6.', [-1.5, -2, 3, -4, -5, 0.5, 6]],
  ['1,5E-3 | 2e+2 | ,5', [0.0015, 200, 0.5]],
  ["1,234.5 | 1,234 | 12,34,567 | 1'000 | 1 000", [1234.5, 1234, 1234567, 1000, 1000]],
  ['1.234,5 | 1.234 | 1,234', [1234.5, 1234, 1.234]],
  ['0,125 | 1,234', [0.125, 1.234]],
  ['1,5 | 2.5', [1.5, 2.5]],
  ['$1,200.50 | -$3 | $-4 | ($5) | 6', [1200.5, -3, -4, -5, 6]],
  ['12,5 € | 3 €', [12.5, 3]],
  ['12.3% | 7 % | 0', [0.123, 0.07, 0]],
  ['="007" | \'8 | ９', [7, 8, 9]],
  ['1 | 2 | none | 3', [1, 2, null, 3]],
  ['2024-01-02 | 01.02.2024 | 1/2 | 12:30 | 0x1F', ['2024-01-02', '01.02.2024', '1/2', '12:30', '0x1F']],
  ['1st | 2nd | 3rd', ['1st', '2nd', '3rd']],
  ['0 | 1 | 3+ | 0 | 3+', ['0', '1', '3+', '0', '3+']],
  ['+ | - | None | A | a', ['+', '-', 'None', 'A', 'a']],
  ['Male | male | MALE.', ['Male', 'Male', 'Male']],
  ['"a;b" | "say ""hi""" | "two\nlines" | 5" nail', ['a;b', 'say "hi"', 'two lines', '5" nail']],
]) {
  test(`the cells ${JSON.stringify(cells)}`, () => {
    const rows = cells.split(' | ').map((cell, i) => `${i * 7};${cell}`);
    assert.deepEqual(valuesOf(read(`n;x\n${rows.join('\n')}`)).x, values);
  });
}

for (const [name, text, expected] of [
  [
    'repeated and empty names',
    'a,a,,__proto__\n1,2,3,4\n',
    { a: [1], 'a (2)': [2], 'column 3': [3], ['__proto__']: [4] },
  ],
  ['an index from pandas', ',v\n0,5\n1,7\n', { 'column 1': [0, 1], v: [5, 7] }],
  ['row names from R', '"a" "b"\n"1" 5 6\n"2" 7 8\n', { 'column 1': [1, 2], a: [5, 7], b: [6, 8] }],
  ['years for names', 'land,2019,2020\nFiji,5,9\nChad,4,2\n', { land: ['Fiji', 'Chad'], 2019: [5, 4], 2020: [9, 2] }],
  ['only words', 'sky,play\nsun,yes\nrain,no\n', { sky: ['sun', 'rain'], play: ['yes', 'no'] }],
  ['semicolons in cells', 'x,tags\n1,a;b\n2,c;d\n', { x: [1, 2], tags: ['a;b', 'c;d'] }],
  ['commas in cells', 'who;x\nDoe, J;1,5\nRoe, K;2,5\n', { who: ['Doe, J', 'Roe, K'], x: [1.5, 2.5] }],
  ['decimal commas and no header', '1,5;2,5\n3,5;4,5\n', { 'column 1': [1.5, 3.5], 'column 2': [2.5, 4.5] }],
  ['backslashes before quotes', 'x,y\n1,"a \\"b\\" c"\n', { x: [1], y: ['a "b" c'] }],
  ['facts above two columns', 'Author,Jo\nYear,2024\n\nx,y\n1,2\n3,4\n5,9\n', { x: [1, 3, 5], y: [2, 4, 9] }],
  [
    'a category named Average',
    'q,x\nGood,1\nPoor,2\nAverage,3\nAverage,7\n',
    { q: ['Good', 'Poor', 'Average', 'Average'], x: [1, 2, 3, 7] },
  ],
  [
    'a title over words',
    'Sky, 2020\n\na,b,c\nsun,no,up\nrain,yes,up\n',
    { a: ['sun', 'rain'], b: ['no', 'yes'], c: ['up', 'up'] },
  ],
  ['a title of as many cells as the header', 'Sales, by region\nx,y\n1,2\n3,4\n', { x: [1, 3], y: [2, 4] }],
  ['titles of more cells', 'Oats, rye, and hay\nKent, Essex\nx,y\n1,2\n3,4\n5,7\n', { x: [1, 3, 5], y: [2, 4, 7] }],
  [
    'a title of as many cells, over words',
    `Weather, by day\nsky,play\n${'sun,yes\n'.repeat(4)}`,
    { sky: Array(4).fill('sun'), play: Array(4).fill('yes') },
  ],
  ['spaces in the header alone', 'sky, play\nsun,yes\nrain,no\n', { sky: ['sun', 'rain'], play: ['yes', 'no'] }],
  ['spaces in all rows but the units', 'x, y\nmm,kg\n1, 2\n3, 4\n', { x: [1, 3], y: [2, 4] }],
  ['more notes than rows', 'x,y\n1,2\n3,4\n\nIn mm\nBy ruler\nIn May\n', { x: [1, 3], y: [2, 4] }],
  ['no header, and NA first', 'NA,x\n1,y\n3,x\n', { 'column 1': [null, 1, 3], 'column 2': ['x', 'y', 'x'] }],
  ['no header, and 1, 2, 3 first', '1,2,3\n4,9,6\n', { 'column 1': [1, 4], 'column 2': [2, 9], 'column 3': [3, 6] }],
  ['numbered columns from pandas', '0,1,2\n4,9,6\n', { 0: [4], 1: [9], 2: [6] }],
  ['a Markdown table', '| x | y |\n|---|--:|\n| 1 | 2 |\n', { x: [1], y: [2] }],
]) {
  test(name, () => assert.deepEqual(valuesOf(read(text)), expected));
}

test('ragged rows and stray words are reported, by the line on which the row starts', () => {
  const table = read('a,b,c\n1,2,"x\ny"\n3,4\n5,6,y,7\n8,<9,z\n9,5,z\n2,7,z\n');
  assert.deepEqual(valuesOf(table), { a: [1, 3, 8, 9, 2], b: [2, 4, null, 5, 7], c: ['x y', null, 'z', 'z', 'z'] });
  assert.deepEqual(table.leftOut, [{ line: 5, why: 'longer than the other rows' }]);
  assert.match(table.notes[0], /missing at the end of 1 row, first on line 4/);
  assert.match(table.notes[1], /In “b”, 1 cell .* “<9” on line 6/);
});

test('the visitor settles whether there is a header', () => {
  assert.deepEqual(valuesOf(read('10,20\n1,2\n', { hasHeader: true })), { 10: [1], 20: [2] });
  assert.equal(read('a,b\nc,d\n', { hasHeader: false }).lines.length, 2);
});

test('a number that could mean two things is refused, until the visitor settles it', () => {
  for (const [text, point, comma] of [
    ['x;y\n1;1.250\n', 1.25, 1250],
    ['x,y\n1,"1,250"\n', 1250, 1.25],
    ['x\ty\n1\t1,250\n', 1250, 1.25],
  ]) {
    assert.throws(() => read(text), {
      message: new RegExp(`line 2, in the column “y”, may mean ${point} or ${comma}`),
    });
    assert.deepEqual(valuesOf(read(text, { decimal: '.' })).y, [point]);
    assert.deepEqual(valuesOf(read(text, { decimal: ',' })).y, [comma]);
  }
  assert.throws(() => read('x;y\n1;1.5\n2;2,5\n3;1,250\n'), /may mean/);
  assert.deepEqual(valuesOf(read('x,y\n1,1.250\n')).y, [1.25]);
  assert.match(read('x;y\n0,5;1.250\n').notes[0], /“1.250” is read as 1250, since other columns have a decimal comma/);
});

for (const [text, message] of [
  ['x,y\n', /no rows under its header/],
  ['x\n1\n2\n', /No table of two or more columns/],
  ['x\n1,5\n2,25\n3,5\n', /header on line 1 has 1 cell, but most rows have 2/],
  ['x,y\n1,5,2,5\n3,5,4,5\n', /header on line 1 has 2 cells, but most rows have 4/],
  ['x,y\n1,a\n2,"b\n3,c\n', /line 3 opens a quote/],
  [readText('demos/gpt/data/pride-and-prejudice.txt'), /No table|opens a quote/],
  [readText('LICENSE'), /No table/],
  ['<!DOCTYPE html>\n<p>1,2</p>', /web page/],
  ['[{"x": 1, "y": 2},\n{"x": 3, "y": 4}]', /JSON/],
  [`${'1,'.repeat(1000)}1`, /1,001 columns, and the limit is 1,000/],
  [`x,y\n1,2\n3,"${'4\n5,'.repeat(50_000)}`, /row on line 3 is too long.*may open a quote/],
  [`${'a,'.repeat(999)}a\n${'1,2\n'.repeat(3000)}`, /limit is 3,000,000 cells/],
]) {
  test(`refused with ${message}`, () => assert.throws(() => read(text), { name: 'FileProblem', message }));
}

test('quotes and line numbers hold wherever a large file is cut into chunks', () => {
  const rows = Array.from({ length: 6000 }, (_, i) => `"${i}","a ""${i}"",\nb"`);
  for (let shift = 0; shift < 26; shift++) {
    const { columns, lines } = read(`${'x'.repeat(shift + 1)},y\n${rows.join('\n')}\n`);
    assert.ok(columns[1].values.every((value, i) => value === `a "${i}", b` && lines[i] === 2 * i + 2));
    assert.equal(lines.length, 6000);
  }
});

test('any text gives a rectangular table or a message', () => {
  const piece = fc.constantFrom(...',,,;;\t\n\n\n" #', '1', '2.5', '1,000', 'a', 'NA', 'Total', '1e999', 'sep=');
  const property = fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), (pieces) => {
    try {
      const { columns, lines } = read(pieces.join(''));
      for (const { values } of columns) {
        assert.equal(values.length, lines.length);
        assert.ok(values.every((value) => typeof value !== 'number' || Number.isFinite(value)));
      }
    } catch (error) {
      if (error.name !== 'FileProblem') throw error;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
