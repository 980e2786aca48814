// npm run bench:demos. docs/contributing/demos.md has the flags and the method.
import os from 'node:os';
import { parseArgs } from 'node:util';
import { Failure, main, say } from '../../../scripts/lib/commands.mjs';
import { buildPackage } from '../../../scripts/lib/package.mjs';
import { buildSite } from '../../../scripts/lib/site.mjs';
import { DemoPage } from '../../browser/demo.mjs';
import { startSite } from '../../browser/site.mjs';
import { judgeRaces, RACE_HEAD, race } from './race.mjs';
import { SOAK_HEAD, soak } from './soak.mjs';
import { TARGETS } from './targets.mjs';

const NAMES = [...new Set(TARGETS.map(({ demo }) => demo))];

function readFlags() {
  const text = (value) => ({ type: 'string', default: value });
  const { values } = parseArgs({ options: { demos: text(NAMES.join()), seeds: text('3'), soak: text('0') } });
  const flags = { demos: values.demos.split(','), seeds: Number(values.seeds), minutes: Number(values.soak) };
  if (!flags.demos.every((name) => NAMES.includes(name))) throw new Failure(`--demos takes some of ${NAMES}.`);
  if (!Number.isInteger(flags.seeds) || flags.seeds < 1) throw new Failure('--seeds takes a positive whole number.');
  if (!(flags.minutes >= 0)) throw new Failure('--soak takes a number of minutes.');
  return flags;
}

/** Does some work on a demo, in a browser profile of its own, on the static host. */
async function visit(site, { demo: name, prepare }, work) {
  const endings = [];
  const page = await site.newPage({ after: (ending) => endings.push(ending) });
  try {
    const demo = await DemoPage.open(page, `${site.staticUrl}demos/${name}/`);
    await prepare?.(demo);
    return await work(demo);
  } finally {
    for (const ending of endings) await ending();
  }
}

async function raceAll(site, { demos, seeds }) {
  const lines = [];
  for (const target of TARGETS.filter(({ demo }) => demos.includes(demo))) {
    const results = [];
    for (let seed = 0; seed < seeds; seed++) {
      say(`${target.demo}, ${target.goal}, seed ${seed}`);
      results.push(await visit(site, target, (demo) => race(demo, target, seed)));
    }
    lines.push(judgeRaces(target, results));
  }
  return { head: [...RACE_HEAD, 'met'], lines };
}

async function soakAll(site, { demos, minutes }) {
  const lines = [];
  for (const name of demos) {
    say(`${name}, for ${minutes} minutes`);
    lines.push(await visit(site, { demo: name }, (demo) => soak(demo, name, minutes)));
  }
  return { head: [...SOAK_HEAD, 'flat'], lines };
}

await main(async () => {
  const flags = readFlags();
  await buildPackage();
  await buildSite();
  const site = await startSite();
  const { head, lines } = await (flags.minutes ? soakAll : raceAll)(site, flags).finally(() => site.close());

  const body = lines.map(({ cells, isMet }) => [...cells, isMet ? 'yes' : '**no**']);
  for (const cells of [head, head.map(() => '---'), ...body]) console.log(`| ${cells.join(' | ')} |`);
  console.log(`\nIn Chromium, on ${os.availableParallelism()} cores of ${os.cpus()[0]?.model.trim() ?? os.arch()}.`);
  if (lines.some(({ isMet }) => !isMet)) process.exitCode = 1;
});
