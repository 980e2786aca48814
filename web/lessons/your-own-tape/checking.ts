// Puts the learner's code and the probes together as a script, and makes sense of what comes back.
import type { Log, runScript, ScriptProblem } from '../../sandbox/script';
import { messageOf } from '../../ui/format';
import { expect, observe } from './probes';
import { type Failure, failureIn, type Result } from './slips';
import { type Code, STEPS, type Step } from './steps';
import { type Settings, TASKS, TRAINING, TRAINING_STEPS } from './task';
import { trialsOf } from './trials';

/** `runScript`, with its options given. */
export type Run = <Result>(parts: string[]) => ReturnType<typeof runScript<Result>>;

export interface Report {
  step: Step;
  logs: Log[];
  /** There is none if the step is right. */
  failure?: Failure;
  /** An error in the step's own code, for its editor to show. */
  problem?: ScriptProblem;
  /** Whether the check ended for a reason that says nothing of the code. */
  isCutShort?: boolean;
}

/** Why a script stopped. The parts after `steps` are ours. */
function explain({ kind, message, span, part }: ScriptProblem, steps: readonly Step[]): string {
  if (span && steps[part]) return `${kind} on line ${span.line} of ${steps[part]}: ${messageOf(message)}`;
  const isMisnamed = kind === 'ReferenceError' || kind === 'TypeError';
  return messageOf(message) + (isMisnamed ? ' Keep the names that the step began with.' : '');
}

async function checkStep(step: Step, code: Code, run: Run, trials = trialsOf(step)): Promise<Report> {
  const steps = STEPS.slice(0, STEPS.indexOf(step) + 1);
  const probe = `import * as wg from 'wengert';
    await wg.init();
    const own = { get tape() { return tape; }, ${steps} };
    export default ${JSON.stringify(trials)}.map((trial) =>
      ({ trial, got: (${observe})(own, trial), want: (${expect})(wg, trial) }));`;
  const { logs, result = [], problem } = await run<Result[]>([...steps.map((name) => code[name]), probe]);
  const report = { step, logs: logs.filter(({ part }) => part >= steps.length - 1) };
  if (!problem) {
    const failure = failureIn(step, result);
    // The logs of the trial that failed would be lost among the others', so it runs again alone.
    if (failure?.trial && report.logs.length && trials.length > 1)
      report.logs = (await checkStep(step, code, run, [failure.trial])).logs;
    return { ...report, failure };
  }
  return {
    ...report,
    failure: { why: explain(problem, steps) },
    problem: problem.span && steps[problem.part] === step ? problem : undefined,
    isCutShort: problem.kind === 'Stopped' || problem.kind === 'Download',
  };
}

/** Each is the code up to a step that was right. */
const passed = new Set<string>();

/** Checks a step. It rests on those before it, so the report is of the first of them that is wrong, if one is. */
export async function check(last: Step, code: Code, run: Run): Promise<Report> {
  for (let i = 0; ; i++) {
    const key = JSON.stringify(STEPS.slice(0, i + 1).map((step) => code[step]));
    if (STEPS[i] !== last && passed.has(key)) continue;
    const report = await checkStep(STEPS[i], code, run);
    if (!report.failure) passed.add(key);
    if (report.failure || STEPS[i] === last) return report;
  }
}

export interface Trained {
  losses: number[];
  answers: number[];
}

/** Trains the neuron on the learner's tape, or says why it cannot. */
export async function train({ task, rate }: Settings, code: Code, run: Run): Promise<Trained | { why: string }> {
  const { step, failure, isCutShort } = await check('descend', code, run);
  if (failure)
    return {
      why: isCutShort
        ? failure.why
        : `The neuron needs all six functions, and ${step} is not right yet. Check it, above.`,
    };
  const probe = `const { losses, answers } = train(...${JSON.stringify([TASKS[task], rate, TRAINING_STEPS])});
    export default { losses: losses.map(Number), answers: answers.map(Number) };`;
  const { result, problem } = await run<Trained>([...STEPS.map((name) => code[name]), TRAINING, probe]);
  return problem ? { why: explain(problem, STEPS) } : (result as Trained);
}
