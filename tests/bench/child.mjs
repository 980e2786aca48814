// The entry point in Node. Its arguments are a task and, to time another build, that build's index.js.
import { register } from 'node:module';
import { perform } from './probes.mjs';

const [task, baseline] = process.argv.slice(2);
if (baseline) register('./baseline.mjs', import.meta.url, { data: baseline });
process.send(await perform(JSON.parse(task)), () => process.exit());
