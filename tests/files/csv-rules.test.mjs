// Amounts, dates, totals and what only looks like a gap, and the visitor's say on each.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { importTypeScript } from '../typescript.mjs';

const { readTable, reviewTable, RULES } = await importTypeScript('web/files/csv/table.ts');
const { readTyped } = await importTypeScript('web/files/csv/typed.ts');

const read = (text, options) => readTable(Buffer.from(text), { rules: RULES, ...options });
const questionsIn = (text, options) => reviewTable(Buffer.from(text), { rules: RULES, ...options }).questions;
const range = (count, at) => Array.from({ length: count }, (_, i) => at(i));
const fileOf = (cells, name = 'x') => `n;${name}\n${cells.map((cell, i) => `${(i * 7) % 11};${cell}`).join('\n')}`;
const column = (cells, options, name) => read(fileOf(cells, name), options).columns[1].values;

function testColumns(cases) {
  for (const [cells, values] of cases) test(cells, () => assert.deepEqual(column(cells.split('|')), values));
}

describe('amounts', () => {
  testColumns(
    [
      ' $1,234.50 | $(150.00)| $-   ',
      '$1,234.50|($150.00)|$0.00',
      ' $ 1,234.50 | $ (150.00)| $ -   ',
      ' £1,234.50 |-£150.00 | £-   ',
      ' 1.234,50 € |-150,00 € | -   € ',
      ' 1\u202F234,50\u00A0€ |- 150,00\u00A0€ | -\u00A0€',
      ' € 1.234,50 | € 150,00-| € -   ',
      ' € 1.234,50 | € -150,00 | € –',
      '1.234,50 €|150,00- €|0,- €',
      '1 234,50 $ | (150,00) $ | -   $ ',
      '1 234,50 $ US|(150,00 $ US)|- $ US',
      ' R$ 1.234,50 |-R$ 150,00 | R$ -   ',
      " CHF 1'234.50 | CHF -150.00 | CHF -   ",
      'CHF 1’234.50|CHF-150.00|CHF 0.–',
      'Fr. 1’234.50|Fr. -150.–|Fr. -',
      ' kr. 1.234,50 | kr. (150,00)| kr. -   ',
      ' 1 234,50 kr |-150,00 kr | -   kr ',
      ' 1 234,50 zł |-150,00 zł | -   zł ',
      '1 234,50 руб.|-150,00 руб.|- руб.',
      ' Rp1.234,50 | Rp(150,00)| Rp -   ',
      ' R 1 234,50 |-R 150,00 | R -   ',
      ' ₹ 1,234.50 | ₹ (150.00)| ₹ -   ',
      'USD 1,234.50|USD (150.00)|USD -',
      '1,234.50|150.00-|0.00',
      ' 1,234.50 | -150.00 | -   ',
      ' 1,234.50 | -150 | - ',
      '1,234.50|(150.00)|-',
    ].map((cells) => [cells, [1234.5, -150, 0]]),
  );
  testColumns([
    ['12,- €|3,50 €', [12, 3.5]],
    ['5.0%|(2.5%)|(1.0)%', [0.05, -0.025, -0.01]],
    ['1.5|-|2.5', [1.5, null, 2.5]],
    ['R1|RM101|CAD-1|(5', ['R1', 'RM101', 'CAD-1', '(5']],
  ]);
  test('between commas, whole dollars need no question, but whole euros do', () => {
    assert.deepEqual(read('n,x\n1," $1,200 "\n5, $(150)\n2, $-   ').columns[1].values, [1200, -150, 0]);
    assert.throws(() => read('n,x\n1,1.200 €\n5,150 €\n2,30 €'), /may mean 1.2 or 1200/);
  });
  test('dashes for units under the header are no zeros', () => {
    assert.deepEqual(read('a,b\n-,-\n(1),2\n-,(7)\n5,3').columns[0].values, [-1, 0, 5]);
  });
  test('a dash in a file that pads every cell is missing', () => {
    assert.deepEqual(read('a , b , c\n1 , - , 3\n4 , 5 , 9\n7 , 2 , 1').columns[1].values, [null, 5, 2]);
  });
});

describe('what only looks like a gap or a unit', () => {
  testColumns([
    ['EU|NA|APAC|NA', ['EU', 'NA', 'APAC', 'NA']],
    ['DE|FR|NA||N/A', ['DE', 'FR', 'NA', null, null]],
    ['Europe|NA|Asia', ['Europe', 'NA', 'Asia']],
    ['K|Na|Ca', ['K', 'Na', 'Ca']],
    ['None|Mild|Severe|None', ['None', 'Mild', 'Severe', 'None']],
    ['red|NA|blue', ['red', null, 'blue']],
    ['M|F|NA', ['M', 'F', null]],
    ['YES|NO|NA', ['YES', 'NO', null]],
    ['1 day|2 days|5 Days|1 day', [1, 2, 5, 1]],
    ['4th|5th|6th|4th|7th|1st', ['4th', '5th', '6th', '4th', '7th', '1st']],
    ['3A|4A|5A|6A|7A|8A|3B', ['3A', '4A', '5A', '6A', '7A', '8A', '3B']],
  ]);
  test('many ranks are numbers, with the first three', () => {
    const ranks = range(23, (i) => `${i + 1}${(i < 10 || i > 19 ? ['st', 'nd', 'rd'][i % 10] : null) ?? 'th'}`);
    assert.deepEqual(
      column(ranks),
      range(23, (i) => i + 1),
    );
  });
  test('“NA” among numbers too makes it a gap among codes, unless the column is named for places', () => {
    const rows = '\n1,RL\nNA,RM\n3,NA\n9,RL';
    assert.equal(read(`size,zoning${rows}`).columns[1].values[2], null);
    assert.equal(read(`size,country${rows}`).columns[1].values[2], 'NA');
  });
});

describe('totals', () => {
  const people = range(30, (i) => [`P${i}`, 20 + ((i * 7) % 31), 50.25 + ((i * 13) % 41)]);
  const sum = (j, rows = people) => rows.reduce((total, row) => total + row[j], 0);
  const csv = (rows, header = 'name,age,score') => [header, ...rows].join('\n');
  const leftOut = (text) => read(text).leftOut.map(({ line }) => line);
  const means = [(sum(1) / 30).toFixed(1), (sum(2) / 30).toFixed(2)];

  for (const [name, foot] of Object.entries({
    sums: [['', sum(1), sum(2)]],
    'one sum': [['', '', sum(2)]],
    'rounded sums': [['', Math.round(sum(1) / 100) * 100, Math.round(sum(2))]],
    'sums that are out of date': [['', sum(1) + 40, sum(2) + 70]],
    averages: [['', ...means]],
    'rounded averages': [['', ...means.map(Math.round)]],
    'an average and a sum': [['', means[0], sum(2)]],
    'sums, then averages': [
      ['', sum(1), sum(2)],
      ['', ...means],
    ],
    'sums under any label': [['Alle', sum(1), sum(2)]],
    'a labelled total that does not add up': [['Total', 7, 9]],
    'statistics under a total': [
      ['Sum', sum(1), sum(2)],
      ['Max', 50, 90],
      ['Std Dev', 9, 12],
    ],
  })) {
    test(`${name} are left out`, () =>
      assert.deepEqual(
        leftOut(csv([...people, ...foot])),
        foot.map((_, i) => 32 + i),
      ));
  }

  test('in a table of numbers alone, with decimal commas, and above the rows', () => {
    const numbers = csv([...people.map((row) => row.slice(1)), [sum(1), sum(2)]], 'age,score');
    assert.deepEqual(leftOut(numbers), [32]);
    assert.deepEqual(leftOut(numbers.replaceAll(',', ';').replaceAll('.', ',')), [32]);
    assert.deepEqual(leftOut(csv([['Total', sum(1), sum(2)], ...people])), [2]);
  });

  test('repeated totals that add up are left out, and those that do not are a category', () => {
    const groups = range(3, (i) => people.slice(10 * i, 10 * i + 10));
    for (const label of [() => 'Total', (i) => `Team ${i} Total`]) {
      const rows = groups.flatMap((group, i) => [...group, [label(i), sum(1, group), sum(2, group)]]);
      assert.deepEqual(leftOut(csv([...rows, ['Grand Total', sum(1), sum(2)]])), [12, 23, 34, 35]);
    }
    for (const label of ['Total', 'Average', 'Total knee']) {
      const rows = people.map(([, ...numbers], i) => [i % 3 === 2 ? label : 'Partial', ...numbers]);
      assert.deepEqual(leftOut(csv(rows)), []);
      assert.deepEqual(leftOut(csv([...rows, ['Total', sum(1), sum(2)]])), [32]);
    }
    assert.deepEqual(leftOut(csv(people.with(9, ['Total', 31, 60]))), []);
  });

  test('a last row that merely lacks its name, or is the largest, is a row', () => {
    for (const last of [
      ['', 41, 52.25],
      ['Max', 90, 200],
    ])
      assert.deepEqual(read(csv([...people, last])).review.lines, []);
    assert.deepEqual(
      read(
        csv(
          range(12, (i) => [i + 1, 2 ** i]),
          'x,y',
        ),
      ).review.lines,
      [],
    );
  });

  test('a last answer on a short scale is a row, although it is the rounded average throughout', () => {
    const answers = range(40, (i) => range(4, (j) => 1 + ((i * (j + 1) + j) % 5)));
    assert.deepEqual(leftOut(csv([...answers, [3, 3, 3, 3]], 'a,b,c,d')), []);
  });

  test('a repeated “Total” that adds up just once is a category', () => {
    assert.deepEqual(leftOut('op,a,b\nTotal,4,1\nPartial,7,5\nNone,3,9\nTotal,10,2\nPartial,6,7\nNone,2,12'), []);
  });

  test('a sum by chance in a tiny table is kept and listed, and can be left out', () => {
    const text = 'x,y\n1,2\n2,4\n3,6\n6,12';
    assert.equal(read(text).lines.length, 4);
    assert.match(read(text).review.lines.find(({ line }) => line === 5).why, /perhaps by chance/);
    assert.deepEqual(read(text, { lines: { 5: false } }).lines, [2, 3, 4]);
  });
});

describe('dates', () => {
  const BOTH = ['2024-01-31', '2024-02-03'];
  testColumns([
    ...[
      '1/31/2024|2/3/2024',
      '31/01/2024|03/02/2024',
      '31.01.2024|3.2.2024',
      '31. 1. 2024|3. 2. 2024',
      '31-01-24|03-02-24',
      '01/31/24|02/03/24',
      '2024.01.31|2024/2/3',
      '31 Jan 2024|3 February 2024',
      'Jan 31, 2024|Feb. 3rd, 2024',
      '31-Jan-24|03-FEB-24',
      '31JAN2024|2024-Feb-03',
      'Wednesday, January 31, 2024|Sat 3 Feb 2024',
      '31. Januar 2024|3 févr. 2024',
      '31 de enero de 2024|2024-02-03',
    ].map((cells) => [cells, BOTH]),
    ['1/31/2024 1:05 PM|2/3/2024 12:00:09 AM', ['2024-01-31 13:05:00', '2024-02-03 00:00:09']],
    ['31.01.2024, 13:05|2024-02-03T04:05:06.789Z', ['2024-01-31 13:05:00', '2024-02-03 04:05:06.789']],
    ['Jan 2024|02/2024|2024-03', ['2024-01-01', '2024-02-01', '2024-03-01']],
    ['31/12/99|15/03/85|29/02/00', ['1999-12-31', '1985-03-15', '2000-02-29']],
    ['1/1/2024|2/2/2024', ['2024-01-01', '2024-02-02']],
    ['2009-10|2010-11|2011-12|2012-13', ['2009-10', '2010-11', '2011-12', '2012-13']],
    ['May|June|Mark 12', ['May', 'June', 'Mark 12']],
  ]);

  test('impossible dates are missing, and reported', () => {
    for (const bad of ['30/02/2024', '29/02/2023', '2024-13-01', '31 Apr 2024', '13/01/2024 25:00', 'soon']) {
      const { columns, notes } = read(fileOf(['31/01/2024', bad, '03/02/2024']));
      assert.deepEqual(columns[1].values, [BOTH[0], null, BOTH[1]]);
      assert.match(notes[0], /1 cell could not be read as a date.* on line 3/);
    }
  });

  test('an order that nothing settles is asked for, and the answer can be changed', () => {
    const text = fileOf(['01/02/2024', '03/02/2024'], '__proto__');
    assert.throws(() => read(text), { name: 'FileProblem', message: /“01\/02\/2024” on line 2/ });
    const [{ answers }] = questionsIn(text);
    assert.deepEqual(
      answers.map(({ label, options }) => [label, read(text, options).columns[1].values[0]]),
      [
        ['Day first: 1 February 2024', '2024-02-01'],
        ['Month first: 2 January 2024', '2024-01-02'],
        ['Not dates', '01/02/2024'],
      ],
    );
    const [answered] = read(text, answers[1].options).review.questions;
    assert.deepEqual(
      answered.answers.map(({ isChosen }) => isChosen),
      [false, true, false],
    );
  });

  test('a short year may come first', () => {
    const [{ answers }] = questionsIn(fileOf(['24-01-30', '24-01-31', '24-02-01']));
    assert.deepEqual(
      answers.slice(0, 2).map(({ label }) => label),
      ['Day first: 24 January 1930', 'Year first: 30 January 2024'],
    );
  });

  test('another column settles the order, and the page shows that it did', () => {
    const { columns, review } = read('from,to,n\n01/02/2024,25/02/2024,5\n03/02/2024,04/02/2024,9');
    assert.deepEqual([columns[0].values[0], review.questions[0].answers[0].isChosen], ['2024-02-01', true]);
  });

  test('a column that contradicts itself is never guessed', () => {
    const cells = ['13/01/2024', '14/01/2024', '02/03/2024', '01/15/2024'];
    assert.throws(
      () => column(cells),
      /“13\/01\/2024” on line 2 has the day first, but “01\/15\/2024” on line 5 has the month first/,
    );
    assert.deepEqual(column(cells, { dates: { x: 'day first' } }), ['2024-01-13', '2024-01-14', '2024-03-02', null]);
  });
});

describe('overrules', () => {
  test('every line that is left out can be kept, and stays listed', () => {
    const text = 'Survey\na,b\n1,2\n3,4,5\n# 5,6\n8,1\n2,7\n4,4\nTotal,90\nThe end';
    const { review } = read(text);
    assert.deepEqual(
      review.lines.map(({ line, text }) => `${line}: ${text}`),
      ['1: Survey', '4: 3,4,5', '5: # 5,6', '9: Total,90', '10: The end'],
    );
    const kept = read(text, { lines: Object.fromEntries(review.lines.map(({ line }) => [line, true])) });
    assert.deepEqual([kept.lines, kept.leftOut, kept.review.lines], [[1, 3, 4, 5, 6, 7, 8, 9, 10], [], review.lines]);
  });

  test('cells are overruled by column, by text or by line, and the narrowest wins', () => {
    const cells = ['1', '<5', '', '2', '<5', '7', 'none', '3', '9', '8', '4', '6'];
    const doubts = read(fileOf(cells)).review.columns[0].cells;
    assert.deepEqual(
      doubts.map(({ text, lines, likely }) => [text, lines, likely]),
      [
        ['<5', [3, 6], 5],
        ['', [4], null],
        ['none', [8], 0],
      ],
    );
    const overrules = [{ text: '<5', line: 6, value: 4 }, { text: '<5', value: 2.5 }, { value: 0 }];
    const values = column(cells, { cells: overrules.map((overrule) => ({ column: 'x', ...overrule })) });
    assert.deepEqual(values.slice(0, 7), [1, 2.5, 0, 2, 4, 7, 0]);
  });

  test('a word makes categories of numbers, and a category can be made missing', () => {
    const as = (text, value) => ({ cells: [{ column: 'x', text, value }] });
    assert.deepEqual(column(['1', 'None', '2'], as('None', 'None')), ['1', 'None', '2']);
    assert.deepEqual(column(['red', 'NA', 'blue'], as('NA', 'NA')), ['red', 'NA', 'blue']);
    assert.deepEqual(column(['EU', 'NA', 'US'], as('NA', null)), ['EU', null, 'US']);
  });

  test('what is typed for a cell is never guessed at', () => {
    const typed = (holds, ...texts) => texts.map((text) => readTyped(text, holds));
    assert.deepEqual(typed('numbers', ' ', '0,5', '1.250', '1,250', '1..2', 'few'), [
      null,
      0.5,
      1.25,
      undefined,
      undefined,
      'few',
    ]);
    assert.deepEqual(typed('dates', '31.1.2024', '1/2/2024', '2024-02-30'), ['2024-01-31', undefined, undefined]);
  });

  test('rules from a newer release are refused', () => {
    assert.throws(() => read('a,b\n1,2', { rules: RULES + 1 }), /newer release/);
  });
});
