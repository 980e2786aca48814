// npm run bench. docs/contributing/measuring.md has the flags and the method.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { Failure, main, say } from '../../scripts/lib/commands.mjs';
import { installDependencies } from '../../scripts/lib/dependencies.mjs';
import { fromRoot, readText, updateFile } from '../../scripts/lib/files.mjs';
import { buildPackage } from '../../scripts/lib/package.mjs';
import { ENGINES } from './engines.mjs';
import { timeInPyTorch } from './networks/pytorch.mjs';
import { PLATFORMS } from './platforms.mjs';
import { withHeadline, withResults } from './publish.mjs';
import { report } from './report.mjs';
import { measureAll } from './rounds.mjs';
import { ROWS, TABLES } from './tables.mjs';
import { MS } from './targets.mjs';

const DEFAULTS = { platform: 'chromium', tables: 'all', rows: 'all', engines: 'all', rounds: '3', ms: '400' };

function readFlags() {
  const options = Object.entries(DEFAULTS).map(([flag, value]) => [flag, { type: 'string', default: value }]);
  const { values } = parseArgs({
    options: { ...Object.fromEntries(options), baseline: { type: 'string' }, write: { type: 'boolean' } },
  });
  const refuse = (flag, expected) => {
    throw new Failure(`--${flag} takes ${expected}, not "${values[flag]}".`);
  };
  const one = (flag, known) => (known.includes(values[flag]) ? values[flag] : refuse(flag, `one of ${known}`));
  const some = (flag, known) => {
    const chosen = values[flag] === 'all' ? known : [...new Set(values[flag].split(','))];
    return chosen.every((name) => known.includes(name)) ? chosen : refuse(flag, `"all" or some of ${known}`);
  };
  const count = (flag) =>
    /^[1-9]\d*$/.test(values[flag]) ? Number(values[flag]) : refuse(flag, 'a positive whole number');
  const entry = (flag) => {
    const file = path.resolve(values[flag], 'index.js');
    return fs.existsSync(file) ? file : refuse(flag, 'the dist/ folder of a build');
  };
  const engines = Object.keys(ENGINES).filter((engine) => engine !== 'torch' || process.env.PYTHON);
  return {
    platform: one('platform', Object.keys(PLATFORMS)),
    tables: some('tables', Object.keys(TABLES)),
    rows: some('rows', Object.keys(ROWS)),
    engines: some('engines', engines),
    rounds: count('rounds'),
    budgetMs: count('ms'),
    baseline: values.baseline === undefined ? undefined : entry('baseline'),
    write: values.write,
  };
}

async function chooseParts({ tables, rows, engines, baseline }) {
  const exported = baseline && (await import(pathToFileURL(baseline)));
  const linesOf = (table) =>
    rows
      .filter((row) => table.rows.includes(row))
      .flatMap((row) => table.lines(row, engines, exported).map((line) => ({ ...line, row })));
  const parts = tables.map((name) => ({ table: TABLES[name], lines: linesOf(TABLES[name]) }));
  if (parts.some(({ lines }) => lines.length)) return parts.filter(({ lines }) => lines.length);
  throw new Failure(
    'Those tables have no line for those rows and engines. docs/contributing/measuring.md says what each needs.',
  );
}

function describe({ probe, engine, threads, peer, isBaseline, workload = {} }, row) {
  const changes = Object.entries(workload).filter(([key, value]) => value !== ROWS[row][key]);
  return [
    probe,
    peer ?? engine,
    isBaseline && 'baseline',
    threads > 1 && `threads=${threads}`,
    ...changes.map((change) => change.join('=')),
  ]
    .filter(Boolean)
    .join(' ');
}

function provenance(platform) {
  // Where the baseline lay means nothing to a reader.
  const flags = process.argv
    .slice(2)
    .filter((flag) => flag !== '--write')
    .map((flag, i, all) => (all[i - 1] === '--baseline' ? 'DIR' : flag.replace(/(?<=^--baseline=).*/, 'DIR')));
  const command = ['npm run bench', ...(flags.length ? ['--', ...flags] : [])].join(' ');
  const processor = os.cpus()[0]?.model.trim() ?? os.arch();
  return `From \`${command}\`, in ${platform.title}, on ${os.availableParallelism()} cores of ${processor}.`;
}

/** Writes the tables into the docs, each with the line that says where it is from. */
function publish(reports, source) {
  const rewrite = (file, change) => updateFile(fromRoot(file), change(readText(file)));
  const sections = reports.map(({ markdown }) => markdown.replace('\n', () => `\n\n${source}\n`));
  rewrite('docs/performance.md', (page) => withResults(page, sections));
  const speed = reports.find(({ table }) => table === TABLES.speed);
  if (speed) rewrite('README.md', (readme) => withHeadline(readme, speed.markdown));
}

await main(async () => {
  const flags = readFlags();
  const parts = await chooseParts(flags);
  await buildPackage();
  installDependencies(fromRoot('tests/bench'));
  const platform = await PLATFORMS[flags.platform](flags.baseline);

  const allLines = parts.flatMap(({ lines }) => lines);
  const roundsOf = await measureAll(allLines, flags.rounds, async (task, row, round) => {
    const crashed = (error) => ({ error: error.message.split('\n')[0] });
    const perform = task.engine === 'torch' ? timeInPyTorch : platform.perform;
    const result = await perform({ ...task, budgetMs: flags.budgetMs }).catch(crashed);
    say(`${row}, round ${round + 1}, ${describe(task, row)}: ${result.error ?? MS(result.ms)}`);
    return result;
  });
  await platform.close();

  const reports = parts.map(({ table, lines }) => ({ table, ...report(table, lines, roundsOf) }));
  say(`That took ${Math.round(process.uptime())} s.\n`);
  console.log([provenance(platform), ...reports.map(({ markdown }) => markdown)].join('\n\n'));
  if (flags.write)
    publish(
      reports.filter(({ hasVoid }) => !hasVoid),
      provenance(platform),
    );
  if (reports.some(({ hasVoid }) => hasVoid)) process.exitCode = 1;
});
