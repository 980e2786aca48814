import { useState } from 'preact/hooks';
import { ProgramEditor } from '../../editor/ProgramEditor';
import { readProgram } from '../../formula/reading';
import { factorOf } from '../../tape/rules';
import { Figure } from '../../ui/Figure';
import { formatNumber } from '../../ui/format';
import { Heatmap } from '../../ui/Heatmap';
import { LINEAR_LAYER } from '../kit/inputs';
import { equation, m, showLesson } from '../kit/Lesson';
import { Question } from '../kit/Question';
import { useJob } from '../kit/useJob';
import type { Values } from './jobs';

const vector = (...data: number[]): Values => ({ data, shape: [data.length] });
const matrix = (...rows: number[][]): Values => ({ data: rows.flat(), shape: [rows.length, rows[0].length] });

interface RuleProps {
  label: string;
  expression: string;
  /** The inputs, and `g`. */
  start: Record<string, Values>;
  wrt: string;
}

/** One operation forward and backward. Pointing at an element of the gradient shows the elements of g that it came from. */
function Rule({ label, expression, start, wrt }: RuleProps) {
  const [tensors, setTensors] = useState(start);
  const [pointed, setPointed] = useState(0);
  const job = useJob('pullBack', { expression, tensors, wrt });

  function editable(name: string, marked?: (index: number) => boolean) {
    const { shape, below } = tensors[name];
    const change = (data: number[]) => {
      const allowed = below ? data.map((index) => Math.max(0, Math.min(index, below - 1))) : data;
      setTensors({ ...tensors, [name]: { ...tensors[name], data: allowed } });
    };
    return (
      <Heatmap
        key={name}
        label={name}
        data={tensors[name].data}
        shape={shape}
        step={below ? 1 : 0.5}
        limit={below && Infinity}
        onChange={change}
        marked={marked}
      />
    );
  }

  return (
    <Figure label={label} job={job}>
      {({ y, gradient, weights }) => {
        const terms = weights[pointed].flatMap((weight, j) =>
          weight === 0 ? [] : `${factorOf(tensors.g.data[j])}${weight === 1 ? '' : ` × ${factorOf(weight)}`}`,
        );
        return (
          <div class="pair">
            <div class="stack">
              <h3>
                Forward: <code>y = {expression}</code>
              </h3>
              <div class="maps">
                {Object.keys(tensors).map((name) => name !== 'g' && editable(name))}
                <Heatmap label="y" {...y} />
              </div>
            </div>
            <div class="stack">
              <h3>
                Backward: from <code>g</code> to <code>d{wrt}</code>
              </h3>
              <div class="maps">
                {editable('g', (j) => weights[pointed][j] !== 0)}
                <Heatmap
                  label={`d${wrt}`}
                  {...gradient}
                  marked={(i) => i === pointed}
                  onPoint={(i) => i !== null && setPointed(i)}
                />
              </div>
              <p class="note">
                The outlined element of d{wrt} is{' '}
                <span class="reading working">
                  {terms.length
                    ? `${terms.join(' + ')} = ${formatNumber(gradient.data[pointed])}`
                    : '0: y does not depend on it'}
                </span>
              </p>
            </div>
          </div>
        );
      }}
    </Figure>
  );
}

const INPUTS = `input x: [4, 3]
input w: [3, 2]
input b: [4, 1]
input g: [4, 2]  # the gradient of y = x @ w + b
`;

showLesson(
  'tensors',
  <>
    <p>
      A network has millions of numbers, and a tape with a line for each would be hopelessly slow. So one line handles a
      whole <strong>tensor</strong>, an array of numbers with a shape. The calculus is the same as before, and one fact
      keeps you out of most trouble: <strong>a gradient has the shape of its value.</strong>
    </p>
    <p>
      In each figure, <code>g</code> is the gradient that arrives at the output. Type over any underlined number, or
      drag it sideways. Point at an element of the resulting gradient to see where it came from.
    </p>
    <h2>A broadcast turns into a sum</h2>
    <p>
      Add a row <code>b</code> to a matrix, and it is copied to every row. That is fan-out, and fan-out adds. So the
      gradient of <code>b</code> is <code>sum(g, 0)</code>, the sum along the dimension in which it was copied.
      Dimension 0 runs down a column, and dimension 1 along a row.
    </p>
    <Rule
      label="Broadcasting"
      expression="x + b"
      wrt="b"
      start={{ x: matrix([1, 2], [3, 4], [5, 6]), b: vector(10, -10), g: matrix([1, -2], [0.5, 1], [2, -1]) }}
    />
    <h2>A gather turns into a scatter-add</h2>
    <p>
      An embedding looks up rows of a table. Going back, each row of <code>g</code> returns to the row that it came
      from. A row that was picked twice gets the sum of both, and one that was never picked gets zeros. Try changing the{' '}
      <code>ids</code>, which count the rows from 0 to 2.
    </p>
    <Rule
      label="Gathering"
      expression="embedding(ids, table)"
      wrt="table"
      start={{
        ids: { ...vector(0, 2, 0), below: 3 },
        table: matrix([1, 2], [3, 4], [5, 6]),
        g: matrix([1, -2], [0.5, 1], [2, -1]),
      }}
    />
    <h2>A product turns into a product</h2>
    <p>
      In the matrix product {m`Y = XW`}, the element {m`X_{ik}`} reaches every {m`Y_{ij}`} in its row, multiplied by{' '}
      {m`W_{kj}`}. Add up those routes, and you have another matrix product:
    </p>
    {equation`\frac{\partial L}{\partial X_{ik}} = \sum_j G_{ij} W_{kj} = (G\,W^\top)_{ik}`}
    <Rule
      label="A matrix product"
      expression="x @ w"
      wrt="x"
      start={{ x: matrix([1, 2], [-1, 0.5]), w: matrix([2, -1, 3], [0.5, 4, -2]), g: matrix([1, -2, 0.5], [2, 1, -1]) }}
    />
    <p>
      In a program, that rule is <code>dx = g @ transpose(w, 0, 1)</code>, and here you may also write{' '}
      <code>g w^T</code>. If you forget it, the shapes will remind you: there is usually only one way to multiply{' '}
      <code>g</code> and <code>w</code> into the shape of <code>x</code>.
    </p>
    <h2>Exercise</h2>
    <Question
      check="checkLayer"
      start={`${INPUTS}dw = g\ndb = g`}
      solution={`${INPUTS}dw = transpose(x, 0, 1) @ g\ndb = sum(g, 1, keepdim=true)`}
      read={(typed) => readProgram(typed, LINEAR_LAYER)}
      hint={
        <>
          <code>dw</code> is a product of <code>x</code> and <code>g</code>, with one of them transposed. A sum drops
          its dimension, unless you write <code>sum(g, dim, keepdim=true)</code>.
        </>
      }
      field={(props) => <ProgramEditor label="Your gradients" {...props} />}
    >
      <p>
        Mend the last two lines, so that they give the gradients of <code>w</code> and <code>b</code>. Look closely at
        the shape of <code>b</code>.
      </p>
    </Question>
  </>,
);
