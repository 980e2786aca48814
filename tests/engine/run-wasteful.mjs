// Runs one program of wasteful.mjs, and prints the most bytes that the process held.
import * as wg from 'wengert';
import { PROGRAMS } from './wasteful.mjs';

await wg.init();
await PROGRAMS[process.argv[2]]();
console.log(process.resourceUsage().maxRSS * 1024);
