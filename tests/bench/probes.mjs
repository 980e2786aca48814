// What runs in a page, or in a Node process. Each does one task with one engine, so that none disturbs another.
import { ENGINES } from './engines.mjs';
import { multiplyAddLoop } from './fma.mjs';
import { fiveSteps, time, timeOnce } from './time.mjs';

const load = ({ engine }) => import(`./engines/${ENGINES[engine].adapter}.mjs`);

async function started(task) {
  const adapter = await load(task);
  await adapter.start(task);
  return adapter;
}

const stepOf = async (task) => (await started(task)).stepper(task.workload, task.engine, task.peer);

const PROBES = {
  time: async (task) => time(await stepOf(task), task.budgetMs),
  unscoped: async (task) => time((await started(task)).unscopedStepper(task.workload, task.engine), task.budgetMs),
  text: async (task) => time((await started(task)).textStepper(task.workload), task.budgetMs),
  losses: async (task) => fiveSteps(await stepOf(task)),
  memory: async (task) => (await started(task)).memory(task.workload, task.engine),
  async init(task) {
    const { start } = await load(task);
    return { ms: (await timeOnce(() => start(task))).ms };
  },
  async compile(task) {
    const { compiler } = await started(task);
    return { ms: (await timeOnce(compiler(task.workload))).ms };
  },
  async firstCall(task) {
    const { stepper } = await started(task);
    return { ms: (await timeOnce(() => stepper(task.workload, task.engine)())).ms };
  },
  async limit({ budgetMs }) {
    const { isFused, call } = await multiplyAddLoop();
    return { isFused, ms: (await time(call, budgetMs)).ms };
  },
};

export async function perform(task) {
  try {
    return await PROBES[task.probe](task);
  } catch (error) {
    return { error: error.message };
  }
}
