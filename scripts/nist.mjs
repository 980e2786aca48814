// node scripts/nist.mjs FOLDER
// Runs leastSquares on NIST's Statistical Reference Datasets for nonlinear regression: the .dat files in FOLDER.
import fs from 'node:fs';
import path from 'node:path';
import * as wg from 'wengert';
import { Failure, main } from './lib/commands.mjs';

const DIGITS = 4;

/** A file's equation, `y = f(b1, ..., x) + e`, as a tensor program that gives the residuals. */
function programOf(text, names) {
  const [, left, right] = /^ *(y|log\[y\]) *=(.*?)\+ +e\s/ms.exec(text);
  const residuals = `(${right}) - ${left}`
    .replace(/\s+/g, ' ')
    .replaceAll('[', '(')
    .replaceAll(']', ')')
    .replaceAll('**', '^')
    .replaceAll('arctan', 'atan')
    .replaceAll('pi', Math.PI);
  return wg.parseProgram([...names.map((name) => `input ${name}`), `r = ${residuals}`].join('\n'));
}

function readProblem(file) {
  const text = fs.readFileSync(file, 'utf8');
  const words = (line) => line.trim().split(/\s+/);
  // A row has two starting values, the certified one, and its standard deviation.
  const unknowns = Array.from(text.matchAll(/^ *(b\d+) *=(.*)/gm), ([, name, row]) => [name, words(row).map(Number)]);
  const [names, ...rows] = text.split('Data:').at(-1).trim().split('\n').map(words);
  const data = Object.fromEntries(names.map((name, i) => [name, wg.tensor(rows.map((row) => Number(row[i])))]));
  const program = programOf(text, [...names, ...unknowns.map(([name]) => name)]);
  return { unknowns, residuals: (b) => program.run({ ...data, ...b }).r };
}

/** How many digits of the worst value are right. */
const digits = (found, certified) =>
  Math.min(...certified.map((value, i) => -Math.log10(Math.abs(found[i] / value - 1))));

await main(async () => {
  const folder = process.argv[2];
  if (!folder) throw new Failure('Give the folder that has the .dat files.');
  await wg.init();
  wg.setDefaultDtype('float64');
  const results = [];
  for (const file of fs.readdirSync(folder).filter((name) => name.endsWith('.dat'))) {
    const { unknowns, residuals } = readProblem(path.join(folder, file));
    const column = (i) => unknowns.map(([, row]) => row[i]);
    for (const start of [0, 1]) {
      const x0 = Object.fromEntries(unknowns.map(([name, row]) => [name, wg.tensor(row[start])]));
      const { x, covariance, converged, iterations } = wg.solvers.leastSquares(residuals, x0);
      const parameters = digits(wg.stack(Object.values(x)).data(), column(2));
      const deviations = digits(covariance.diagonal().sqrt().data(), column(3));
      results.push({ file, start: start + 1, converged, iterations, parameters, deviations });
    }
  }
  const round = (number) => Math.round(10 * number) / 10;
  console.table(
    results.map((row) => ({ ...row, parameters: round(row.parameters), deviations: round(row.deviations) })),
  );
  for (const name of ['parameters', 'deviations'])
    console.log(
      `${name} to ${DIGITS} digits: ${results.filter((row) => row[name] >= DIGITS).length} of ${results.length}`,
    );
});
