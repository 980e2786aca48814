// Native PyTorch, which runs beside any platform when PYTHON names an interpreter that has it.
import { execFileSync } from 'node:child_process';
import { fromRoot } from '../../../scripts/lib/files.mjs';
import { CLASSES, LEARNING_RATE, NETWORKS, WORDS } from './index.mjs';

export async function timeInPyTorch({ workload, threads, budgetMs }) {
  const { layers, train: shape } = NETWORKS[workload.name];
  const input = JSON.stringify({
    layers,
    shape,
    threads,
    budgetMs,
    words: WORDS,
    classes: CLASSES,
    rate: LEARNING_RATE,
  });
  return { ms: Number(execFileSync(process.env.PYTHON, [fromRoot('tests/bench/networks/pytorch.py')], { input })) };
}
