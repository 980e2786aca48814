export { clipGradNorm, type Gradients } from './clip.js';
export type { Groups, ParameterGroup, Parameters } from './groups.js';
export { LBFGS, type LBFGSOptions } from './lbfgs.js';
export { type MinimizeOptions, Optimizer } from './optimizer.js';
export { Adam, type AdamOptions, AdamW, RMSprop, type RMSpropOptions, SGD, type SGDOptions } from './rules.js';
export { cosineSchedule, type Schedule, stepSchedule, warmupSchedule } from './schedules.js';
