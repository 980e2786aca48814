import { useState } from 'preact/hooks';
import { FormulaField } from '../../formula/FormulaField';
import { formulaIn } from '../../formula/reading';
import { Figure } from '../../ui/Figure';
import { formatBytes, formatCount, formatNumber } from '../../ui/format';
import { Plot } from '../../ui/Plot';
import { Slider } from '../../ui/Slider';
import { HIDDEN_LAYER } from '../kit/inputs';
import { m, showLesson } from '../kit/Lesson';
import { Question } from '../kit/Question';
import { useJob } from '../kit/useJob';

const LAYERS = ['tanh(h @ w)', 'h + relu(h @ w)', 'h * sigmoid(h)', 'silu(h)'];

function Saved() {
  const [formula, setFormula] = useState(LAYERS[0]);
  const job = useJob('listSaved', formula);
  const controls = (
    <FormulaField
      label="layer ="
      value={formula}
      onChange={setFormula}
      read={formulaIn(['h', 'w'], HIDDEN_LAYER)}
      problems={job.problems}
      examples={LAYERS}
    />
  );
  return (
    <Figure label="What one layer leaves on the tape" job={job} controls={controls} controlsShowProblems>
      {({ rows, held }) => (
        <>
          <table class="table">
            <thead>
              <tr>
                <th scope="col">On the tape</th>
                <th scope="col">Its rule reads</th>
              </tr>
            </thead>
            <tbody class="mono">
              {rows.map(({ statement, reads }) => (
                <tr key={statement}>
                  <th scope="row">{statement}</th>
                  <td>{reads.join(', ') || 'nothing'}</td>
                </tr>
              ))}
            </tbody>
          </table>
          <p class="note">
            Beyond <code>h</code> and <code>w</code>, the tape holds <span class="reading">{formatBytes(held)}</span>.
          </p>
        </>
      )}
    </Figure>
  );
}

function Scales() {
  const [depth, setDepth] = useState(48);
  const [segment, setSegment] = useState(16);
  const job = useJob('weigh', { depth, segment });
  const controls = (
    <div class="fields">
      <Slider label="Layers" value={depth} onChange={setDepth} min={4} max={96} step={4} />
      <Slider label="Layers in a segment" value={segment} onChange={setSegment} min={1} max={48} step={1} />
    </div>
  );
  return (
    <Figure label="Memory during one gradient" job={job} controls={controls}>
      {({ depth, plain, checkpointed, difference }) => (
        <>
          <Plot
            label="The memory held after each layer, going forward and then backward"
            x={plain.held.map((_, i) => i)}
            xAxis={{ label: 'Layers, forward and back', whole: true }}
            yAxis={{ min: 0, format: formatBytes }}
            marker={depth}
            series={[
              { label: 'Plain tape', values: plain.held },
              { label: 'With checkpoints', values: checkpointed.held },
            ]}
          />
          <table class="table">
            <thead>
              <tr>
                <td />
                <th scope="col">Peak memory</th>
                <th scope="col">Matrix products</th>
              </tr>
            </thead>
            <tbody>
              {Object.entries({ 'Plain tape': plain, 'With checkpoints': checkpointed }).map(
                ([name, { peak, products }]) => (
                  <tr key={name}>
                    <th scope="row">{name}</th>
                    <td>{formatBytes(peak)}</td>
                    <td>{formatCount(products)}</td>
                  </tr>
                ),
              )}
            </tbody>
          </table>
          <p class="note">
            The two gradients differ by <span class="reading">{formatNumber(difference, 2)}</span> of their size.
          </p>
        </>
      )}
    </Figure>
  );
}

showLesson(
  'memory',
  <>
    <p>
      Backward rules need values from the forward pass. The rule for <code>a * b</code> reads both factors, and the rule
      for <code>tanh</code> reads its own output. A program that only predicts can forget each value once it is used. A
      tape must keep them until the backward pass comes by, and the first to be made is the last to be needed.
    </p>
    <p>
      Wengert's tape keeps the output of every operation. Here is one layer, with a batch of activations <code>h</code>{' '}
      and weights <code>w</code>. The last two examples are the same function, but as a single op it leaves half as much
      behind.
    </p>
    <Saved />
    <p>
      Stack many layers, and memory climbs all the way through the forward pass, and drains on the way back. It is often
      this peak, and not the weights, that decides how large a network you can train.
    </p>
    <h2>Forget, and compute again</h2>
    <p>
      <strong>Checkpointing</strong> cuts the network into segments, and keeps only what goes into each. When the
      backward pass reaches a segment, it runs that segment forward again, uses the values, and drops them.
    </p>
    <p>
      Each time you move a slider, the engine takes the gradient of a stack of <code>tanh(h @ w)</code> layers in both
      ways, and reads <code>wg.memory()</code> at every layer. Look for the segment that gives the lowest peak.
    </p>
    <Scales />
    <h2>The square root</h2>
    <p>
      With {m`n`} layers in segments of {m`k`}, you hold {m`n/k`} inputs, and the insides of one segment. Short segments
      make the first large, and long ones the second. The sum is least when the two are about equal, so the best {m`k`}{' '}
      grows like {m`\sqrt{n}`}, and so does the peak. Four times the depth needs only about twice the memory.
    </p>
    <p>
      The price does not depend on {m`k`}: every layer runs forward twice, which is about a third more work. And nothing
      is approximated, so the gradient is the same, apart from rounding. In Wengert you ask for this by wrapping a
      function in <code>wg.checkpoint</code>.
    </p>
    <h2>Exercise</h2>
    <Question
      check="checkSegment"
      start=""
      solution="10"
      read={formulaIn([])}
      hint={
        <>
          Each of these layers leaves two tensors on the tape, the product and its tanh. So make {m`200/k + 2k`} small.
        </>
      }
      field={(props) => <FormulaField label="k =" {...props} />}
    >
      <p>The same network now has 200 layers, and you have 1.2 MB. How many layers should a segment have?</p>
    </Question>
  </>,
);
