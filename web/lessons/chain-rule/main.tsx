import { useState } from 'preact/hooks';
import { ProgramEditor } from '../../editor/ProgramEditor';
import { FormulaField } from '../../formula/FormulaField';
import { ReadAs } from '../../formula/ReadAs';
import { formulaIn, readProgram } from '../../formula/reading';
import type { Span } from '../../tape/snapshot';
import { TapeView } from '../../tape/TapeView';
import { Figure } from '../../ui/Figure';
import { Listing } from '../../ui/Listing';
import { Slider } from '../../ui/Slider';
import { FAN_OUT, TAPE } from '../kit/inputs';
import { equation, m, showLesson } from '../kit/Lesson';
import { Question } from '../kit/Question';
import { useJob } from '../kit/useJob';

const PROGRAM = `input x: []
input y: []
a = x * y
b = sin(a)
loss = b + x`;

function Stepping() {
  const [text, setText] = useState(PROGRAM);
  const [x, setX] = useState(2);
  const [y, setY] = useState(0.5);
  const [position, setPosition] = useState<number | null>(0);
  const [mark, setMark] = useState<Span | null>(null);
  const job = useJob('recordTape', { text, x, y });
  const controls = (
    <div class="pair">
      <div class="stack">
        <ProgramEditor value={text} onChange={setText} problems={job.problems} mark={mark} />
        <ReadAs text={text} read={(typed) => readProgram(typed, TAPE)} />
      </div>
      <div class="stack">
        <Slider label="Input x" value={x} onChange={setX} min={-3} max={3} step={0.1} />
        <Slider label="Input y" value={y} onChange={setY} min={-3} max={3} step={0.1} />
      </div>
    </div>
  );
  return (
    <Figure label="A tape, step by step" job={job} controls={controls} controlsShowProblems>
      {(snapshot) => <TapeView snapshot={snapshot} position={position} onPosition={setPosition} onSource={setMark} />}
    </Figure>
  );
}

showLesson(
  'chain-rule',
  <>
    <p>
      However tangled a program is, it runs as a sequence of small operations, and each has a derivative that you know.
      So write them down as they happen. The list is called a <strong>tape</strong>, or a Wengert list.
    </p>
    <p>
      The <strong>gradient</strong> of a value is how sensitive the final result, the loss {m`L`}, is to it. If{' '}
      {m`b = \sin a`} and you know the gradient of {m`b`}, the chain rule gives you that of {m`a`}:
    </p>
    {equation`\frac{\partial L}{\partial a} = \frac{\partial L}{\partial b} \cdot \cos a`}
    <p>
      Every operation has such a rule. It takes the gradient that arrives at its output, called <code>g</code>,
      multiplies by its own slope, and hands the result to its inputs. Step through this tape to the end and back, and
      watch <code>x</code>.
    </p>
    <Stepping />
    <h2>Why backwards</h2>
    <p>
      At first only one gradient is known: that of the loss itself, which is 1. A rule can run only when its{' '}
      <code>g</code> is complete, which means after every operation that used its output. Those all come later on the
      tape. So reverse order is always safe, and one pass finds the gradient of every input at once.
    </p>
    <h2>Why fan-out adds</h2>
    <p>
      <code>x</code> is used twice, in the product and in the sum. Nudge it, and the nudge reaches the loss by both
      routes. Small effects add, so the gradient of <code>x</code> is the sum of what each use hands back. Change the
      last line to <code>loss = b + x * x</code>, and it gets three shares.
    </p>
    <h2>Exercise</h2>
    <Question
      check="checkFanOut"
      start=""
      solution="b + a * cos(a)"
      read={formulaIn(FAN_OUT)}
      hint="Start at the last line, with g = 1. The product hands each factor the value of the other. Then the sine passes b's gradient on to a."
      field={(props) => <FormulaField label="∂loss/∂a =" {...props} />}
    >
      <p>
        Be the tape. What is the gradient of <code>a</code> when the backward pass is over? Write a formula, with any of
        the program's names.
      </p>
      <Listing caption="The program" source={'input x: []\na = 3 * x\nb = sin(a)\nloss = a * b'} />
    </Question>
  </>,
);
