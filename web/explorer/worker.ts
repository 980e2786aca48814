import { serveSandbox } from '../sandbox/serve';
import { compare } from './compare';
import { derive } from './derive';
import { mend } from './mend';
import { record } from './record';

const JOBS = { record, compare, derive, mend };

export type Jobs = typeof JOBS;

serveSandbox(({ job, request }: { job: keyof Jobs; request: never }) => JOBS[job](request));
