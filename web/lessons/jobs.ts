// Every lesson's use of the engine. A page calls these by name, through `useJob`.
import * as chainRule from './chain-rule/jobs';
import * as descent from './descent/jobs';
import * as jacobians from './jacobians/jobs';
import * as memory from './memory/jobs';
import * as noGradient from './no-gradient/jobs';
import * as sensitivity from './sensitivity/jobs';
import * as simulation from './simulation/jobs';
import * as tensors from './tensors/jobs';
import * as yourOwnRule from './your-own-rule/jobs';
import * as yourOwnTape from './your-own-tape/jobs';

export const jobs = {
  ...sensitivity,
  ...chainRule,
  ...tensors,
  ...jacobians,
  ...yourOwnRule,
  ...noGradient,
  ...descent,
  ...memory,
  ...yourOwnTape,
  ...simulation,
};

export type Jobs = typeof jobs;

export interface Request {
  job: keyof Jobs;
  input: unknown;
}
