import { serveSandbox } from '../sandbox/serve';
import { jobs, type Request } from './jobs';

serveSandbox(({ job, input }: Request) => jobs[job](input as never));
