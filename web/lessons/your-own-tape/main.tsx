import { Listing } from '../../ui/Listing';
import { equation, m, showLesson } from '../kit/Lesson';
import { Exercise } from './Exercise';
import { Neuron } from './Neuron';
import { TRAINING } from './task';
import { Workbench } from './Workbench';

const GOAL = `const x = value(3);
const y = add(mul(x, x), x);
backward(y);
console.log(y.data, x.grad); // 12 7`;

showLesson(
  'your-own-tape',
  <Workbench>
    <p>
      You have watched a tape at work. Now write one. It takes six small functions of plain JavaScript, on single
      numbers, and at the end it will train a neuron. This is what you are aiming for:
    </p>
    <Listing caption="The derivative of x² + x, at 3" source={GOAL} />
    <p>
      Each function can use those above it. Check runs yours beside the engine and compares the numbers, so write in any
      style you like, and use <code>console.log</code> to look inside. Your code is kept in this browser.
    </p>
    <h2>1. A value on a tape</h2>
    <p>
      A plain number forgets where it came from, so we wrap it. A <strong>value</strong> has its number,{' '}
      <code>data</code>; a place for its gradient, <code>grad</code>; and a rule, <code>back</code>, that hands the
      gradient on to the values it was made from. The <strong>tape</strong> is just the list of all values, oldest
      first.
    </p>
    <Exercise
      step="value"
      hint={
        <>
          An array grows at its end with <code>push</code>.
        </>
      }
      moral="A value is always later on the tape than those it was made from, and that order is all that we shall need."
    >
      Finish <code>value(data)</code>. It makes a value with a gradient of 0 and a rule that does nothing, puts it at
      the end of <code>tape</code>, and returns it.
    </Exercise>
    <h2>2. A sum</h2>
    <p>
      An operation does two things. It computes its result, <code>out</code>, at once. And it leaves a rule for later,
      when <code>out.grad</code> will say how sensitive the loss {m`L`} is to that result. Every rule is the chain rule:
      an operand's <strong>share</strong> is that sensitivity, times the operation's own slope.
    </p>
    {equation`\text{share of } a = \frac{\partial L}{\partial\,\text{out}} \cdot \frac{\partial\,\text{out}}{\partial a}`}
    <p>A value may be used many times, and its gradient is the sum of all its shares.</p>
    <Exercise
      step="add"
      hint={
        <>
          Nudge either operand, and the sum moves by just as much, so both slopes are 1. What should happen in{' '}
          <code>add(x, x)</code>?
        </>
      }
      moral="Because the shares add up, add(x, x) gives x both of them."
    >
      Finish the rule of <code>add(a, b)</code>. Calling <code>out.back()</code> must bring <code>a.grad</code> and{' '}
      <code>b.grad</code> up to date.
    </Exercise>
    <h2>3. A product</h2>
    <p>
      This rule needs numbers from the forward pass. A JavaScript function remembers the variables around it, so they
      are still there when it runs. That is the memory that lesson 8 measured.
    </p>
    <Exercise
      step="mul"
      hint={
        <>
          It has the shape of <code>add</code>. Nudge {m`a`} by {m`h`}, and {m`ab`} moves by {m`bh`}.
        </>
      }
      moral="You never wrote that the slope of x² is 2x, and yet mul(x, x) finds it."
    >
      Write <code>mul(a, b)</code>, which returns the product as a new value, with its rule.
    </Exercise>
    <h2>4. A bend</h2>
    <p>
      A neuron squashes its sum into the range from {m`-1`} to {m`1`}. The slope of the squashing is most easily had
      from its result:
    </p>
    {equation`t = \tanh a \qquad \frac{dt}{da} = 1 - t^2`}
    <Exercise
      step="tanh"
      hint={
        <>
          There is one operand, so there is one share. {m`t`} is <code>out.data</code>, and a square is{' '}
          <code>t * t</code>.
        </>
      }
      moral="Any function whose slope you know can join in the same way."
    >
      Write <code>tanh(a)</code>, which returns a new value, with its rule.
    </Exercise>
    <h2>5. The backward pass</h2>
    <p>
      Now set the rules off. It takes three moves. <strong>Clear</strong> what an earlier pass left, since rules only
      ever add. <strong>Seed</strong> the output with its sensitivity to itself. Then <strong>run</strong> each rule
      once, in an order such that no value hands its gradient on before it has had all its shares.
    </p>
    <Exercise
      step="backward"
      hint={
        <>
          Set every <code>grad</code> on the tape to 0, and then <code>out.grad</code> to 1. Whatever uses a value comes
          after it on the tape, so start from the end.
        </>
      }
      moral="That is reverse mode, whole: one sweep gives the gradient of every input, however many there are."
    >
      Write <code>backward(out)</code>. Afterwards, the <code>grad</code> of each value on the tape must be the
      derivative of <code>out</code> with respect to it. It may be called again, and on any value.
    </Exercise>
    <h2>6. A step downhill</h2>
    <p>A gradient says which way the loss rises. To learn is to go a little the other way, and ask again.</p>
    <Exercise
      step="descend"
      hint={
        <>
          For each weight, {m`w \leftarrow w - \text{rate} \cdot \text{grad}`}. This is not part of the loss, so change{' '}
          <code>data</code> directly, and make no new value.
        </>
      }
      moral="You have all the parts. Now train the neuron."
    >
      Write <code>descend(weights, rate)</code>, which takes one step of gradient descent on each value in the array{' '}
      <code>weights</code>, in place.
    </Exercise>
    <h2>Train a neuron</h2>
    <p>
      The neuron is {m`\tanh(w_1 x_1 + w_2 x_2 + b)`}, and its task is a little logic, with {m`1`} for true and {m`-1`}{' '}
      for false. This loop calls nothing but your functions. The dashed line is the engine's loss on the same neuron,
      and your line should follow it exactly.
    </p>
    <Listing caption="The code that Train runs" source={TRAINING} />
    <Neuron />
    <p>
      Each weight is used four times in the loss, and each error twice, so your <code>+=</code> is hard at work. Try XOR
      too: it takes a second layer of neurons, and your tape could train those without a change.
    </p>
    <p>
      What does a real engine add? Its values are whole tensors, so that one entry on the tape stands for a million
      multiplications. It has many more rules, and it frees what no rule will read. The idea is the one that you have
      just written.
    </p>
  </Workbench>,
);
