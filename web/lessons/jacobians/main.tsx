import { useState } from 'preact/hooks';
import { FormulaField } from '../../formula/FormulaField';
import { Figure } from '../../ui/Figure';
import { Heatmap } from '../../ui/Heatmap';
import { Select } from '../../ui/Select';
import { Slider } from '../../ui/Slider';
import { equation, m, showLesson } from '../kit/Lesson';
import { type AnswerProps, Question } from '../kit/Question';
import { useJob } from '../kit/useJob';
import type { Mode, Pass } from './jobs';
import { readSeed } from './seed';

const MOST = 6;

interface SweepProps {
  mode: Mode;
  jacobian: number[];
  shape: [outputs: number, inputs: number];
  passes: number;
}

/** What one mode knows of the Jacobian after some passes. */
function Sweep({ mode, jacobian, shape: [outputs, inputs], passes }: SweepProps) {
  const isForward = mode === 'forward';
  const needed = isForward ? inputs : outputs;
  const done = Math.min(passes, needed);
  const passOf = (index: number) => (isForward ? index % inputs : Math.floor(index / inputs));
  const seed = Array.from({ length: needed }, (_, i) => Number(i === done - 1));
  return (
    <section class="stack" aria-label={`${mode} mode`}>
      <h3>
        {isForward ? 'Forward' : 'Reverse'} mode:{' '}
        {done < needed
          ? `${done} of ${needed} ${isForward ? 'columns' : 'rows'}`
          : `finished in ${needed} ${needed > 1 ? 'passes' : 'pass'}`}
      </h3>
      <Heatmap
        label={isForward ? 'latest seed v' : 'latest seed u'}
        data={seed}
        shape={[needed]}
        unknown={() => done === 0}
      />
      <Heatmap
        label="J"
        data={jacobian}
        shape={[outputs, inputs]}
        unknown={(index) => passOf(index) >= done}
        marked={(index) => passOf(index) === passes - 1}
      />
    </section>
  );
}

function Race() {
  const [inputs, setInputs] = useState(4);
  const [outputs, setOutputs] = useState(2);
  const [passes, setPasses] = useState(1);
  const job = useJob('jacobians', { inputs, outputs });
  const controls = (
    <div class="fields">
      <Slider label="Inputs" value={inputs} onChange={setInputs} min={1} max={MOST} step={1} />
      <Slider label="Outputs" value={outputs} onChange={setOutputs} min={1} max={MOST} step={1} />
      <Slider label="Passes" value={passes} onChange={setPasses} min={0} max={MOST} step={1} />
    </div>
  );
  return (
    <Figure label="A Jacobian by columns and by rows" job={job} controls={controls}>
      {(result) => (
        <div class="pair">
          {(['forward', 'reverse'] as const).map((mode) => (
            <Sweep
              key={mode}
              mode={mode}
              jacobian={result[mode]}
              shape={[result.outputs, result.inputs]}
              passes={passes}
            />
          ))}
        </div>
      )}
    </Figure>
  );
}

const passField = ({ value, onChange, problems }: AnswerProps<Pass>) => (
  <>
    <Select<Mode>
      label="Mode"
      value={value.mode}
      options={['forward', 'reverse']}
      onChange={(mode) => onChange({ ...value, mode })}
    />
    <FormulaField
      label="seed ="
      value={value.seed}
      onChange={(seed) => onChange({ ...value, seed })}
      problems={problems}
    />
  </>
);

showLesson(
  'jacobians',
  <>
    <p>
      A function with {m`n`} inputs and {m`m`} outputs has {m`m \times n`} sensitivities. Set out as a table, with a row
      for each output and a column for each input, they are its <strong>Jacobian</strong>:
    </p>
    {equation`J_{ij} = \frac{\partial y_i}{\partial x_j}`}
    <p>
      An engine does not compute this table directly. It multiplies the table by a vector, the <strong>seed</strong>, in
      one pass that costs a small multiple of running the function. There are two ways round.
    </p>
    <ul>
      <li>
        <strong>Forward mode</strong> starts with a nudge {m`v`} to the inputs, carries it along with the values, and
        ends with {m`Jv`}: how every output moves. Nudge one input alone, and you get one <em>column</em>.
      </li>
      <li>
        <strong>Reverse mode</strong> starts with a weight {m`u`} on the outputs, carries it back along the tape, and
        ends with {m`u^\top J`}: how every input matters. Weight one output alone, and you get one <em>row</em>.
      </li>
    </ul>
    <p>
      Here both work on the same small layer. Add passes, and see which finishes first. Then change the layer's shape.
    </p>
    <Race />
    <h2>The shape decides</h2>
    <p>
      Both arrive at the same numbers. Forward mode needs a pass for each input, and reverse mode a pass for each
      output. A network has millions of inputs, its weights, and one output, the loss. Its Jacobian is a single row, so
      one reverse pass does the work of millions of forward ones. That pass is backpropagation.
    </p>
    <p>
      Forward mode wins when the table is tall, as when one setting of a simulation moves a thousand results. In Wengert
      the two passes are <code>jvp</code> and <code>vjp</code>, and the whole tables are <code>jacfwd</code> and{' '}
      <code>jacrev</code>.
    </p>
    <h2>Exercise</h2>
    <p>
      A seed can hold any numbers. A function has three inputs, {m`x_0, x_1, x_2`}, and four outputs,{' '}
      {m`y_0, \dots, y_3`}. Answer each question with a single pass, and write its seed as a list, such as{' '}
      <code>[1, 0, 0]</code>.
    </p>
    <Question
      check="checkGradientPass"
      start={{ mode: 'forward', seed: '' }}
      solution={{ mode: 'reverse', seed: '[1, 0, -1, 0]' }}
      hint="You want row 0 of the Jacobian minus row 2. Which mode mixes rows?"
      read={({ seed }) => readSeed(seed)}
      field={passField}
    >
      <p>What is the gradient of {m`y_0 - y_2`}?</p>
    </Question>
    <Question
      check="checkDirectionPass"
      start={{ mode: 'forward', seed: '' }}
      solution={{ mode: 'forward', seed: '[0, 2, -1]' }}
      hint="The seed is the speed of each input, and one of them stands still."
      read={({ seed }) => readSeed(seed)}
      field={passField}
    >
      <p>
        If {m`x_1`} rises by 2 a second while {m`x_2`} falls by 1 a second, how fast does each output change?
      </p>
    </Question>
  </>,
);
