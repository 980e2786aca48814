import { useLayoutEffect, useState } from 'preact/hooks';
import { Figure } from '../../ui/Figure';
import { formatNumber } from '../../ui/format';
import { Notice } from '../../ui/Notice';
import { Plot } from '../../ui/Plot';
import { Select } from '../../ui/Select';
import { useJob } from '../kit/useJob';
import { type Trained, train } from './checking';
import { isSame } from './slips';
import { RATES, type Settings, TASKS, type Task } from './task';
import { useRunner, useWork } from './Workbench';

function Answers({ task, answers }: { task: Task; answers?: number[] }) {
  return (
    <table class="table">
      <thead>
        <tr>
          {['x₁', 'x₂', 'Target', 'Your neuron'].map((name) => (
            <th key={name} scope="col">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {TASKS[task].map((example, i) => (
          <tr key={i}>
            {example.map((cell, column) => (
              <td key={column}>{formatNumber(cell)}</td>
            ))}
            <td>{answers ? formatNumber(Number(answers[i].toFixed(2))) : '?'}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Comparison({ task, yours, engines }: { task: Task; yours: number[]; engines: number[] }) {
  const parting = engines.findIndex((loss, step) => !isSame(yours[step], loss));
  if (parting >= 0)
    return (
      <Notice tone="warning">
        At step {parting} your loss is {formatNumber(yours[parting], 8)}, and the engine's is{' '}
        {formatNumber(engines[parting], 8)}. Each function passed alone, so look for something that one of them keeps
        from call to call, or that depends on the length of the tape.
      </Notice>
    );
  return (
    <Notice tone="good">
      Your tape took the loss from {formatNumber(yours[0], 3)} to {formatNumber(yours[yours.length - 1], 3)}, and agreed
      with the engine at every step.{' '}
      {task === 'XOR' &&
        'The gradients are right, but no straight line separates these targets, so one neuron cannot learn them.'}
    </Notice>
  );
}

export function Neuron() {
  const { code } = useWork();
  const [settings, setSettings] = useState<Settings>({ task: 'AND', rate: 0.03 });
  const job = useJob('trainNeuron', settings);
  const { outcome, isBusy, start } = useRunner<Trained | { why: string }>(JSON.stringify([code, settings]));
  const shown = isBusy || job.isBusy ? undefined : outcome;
  const trained = shown && 'losses' in shown ? shown : undefined;

  const [hasTrained, setHasTrained] = useState(false);
  const change = (changes: Partial<Settings>) => setSettings({ ...settings, ...changes });

  function startTraining(): void {
    setHasTrained(true);
    start((run) => train(settings, code, run));
  }
  useLayoutEffect(() => {
    if (hasTrained) startTraining();
  }, [settings]);

  const controls = (
    <div class="fields">
      <Select
        label="Task"
        value={settings.task}
        options={Object.keys(TASKS) as Task[]}
        onChange={(task) => change({ task })}
      />
      <Select label="Learning rate" value={settings.rate} options={RATES} onChange={(rate) => change({ rate })} />
    </div>
  );
  return (
    <Figure label="Training a neuron" job={{ ...job, isBusy: job.isBusy || isBusy }} controls={controls}>
      {(engines) => (
        <>
          <div class="pair">
            <Plot
              label="The loss by step, on your tape and on the engine"
              x={engines.map((_, step) => step)}
              xAxis={{ label: 'Step', whole: true }}
              yAxis={{ label: 'Loss', min: 0 }}
              series={[
                { label: 'Your tape', values: trained?.losses ?? engines.map(() => null), color: 'warm', width: 5 },
                { label: 'The engine', values: engines, color: 'text', dashed: true },
              ]}
            />
            <Answers task={settings.task} answers={trained?.answers} />
          </div>
          <div class="row">
            <button type="button" class="button primary" onClick={startTraining}>
              Train
            </button>
            {isBusy && <span class="note">Training…</span>}
          </div>
          {trained && <Comparison task={settings.task} yours={trained.losses} engines={engines} />}
          {shown && 'why' in shown && <Notice tone="warning">{shown.why}</Notice>}
        </>
      )}
    </Figure>
  );
}
