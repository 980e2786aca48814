import { FormulaField } from '../../formula/FormulaField';
import { formulaIn } from '../../formula/reading';
import { Listing } from '../../ui/Listing';
import { equation, m, showLesson } from '../kit/Lesson';
import { Question } from '../kit/Question';
import { Aiming } from './Aiming';
import { Butterfly } from './Butterfly';
import source from './ball.ts?raw';
import { TOP_SPEED } from './setting';

showLesson(
  'simulation',
  <>
    <p>
      A tape does not know what a neural network is. It records arithmetic, and a simulation is arithmetic in a loop. So
      you can ask how the end of a simulation depends on its start, and then change the start to get the end you want.
    </p>
    <p>
      Throw a ball so that, two seconds later, it is in a hoop. In a vacuum that is a school exercise. But besides
      gravity, {m`g`}, air drags on the ball with the square of its speed,
    </p>
    {equation`\frac{dv}{dt} = g - k\,\lVert v \rVert\, v`}
    <p>
      and no simple formula gives the path. We can still follow it in small ticks of time. <code>scan</code> is the
      loop: it hands each tick's state to the next, and the gradient goes back through every one.
    </p>
    <Listing caption="The TypeScript that the figure runs" source={source} />
    <p>
      The rest is lesson 7. Throw, take the gradient of the squared miss with respect to the launch velocity, step
      against it, and throw again. An arm manages only {TOP_SPEED} m/s, so a faster launch is slowed to that, and the
      shaded region is all that it can reach. There is no ground to stop the ball. Press Play, then press on the field
      to move the hoop.
    </p>
    <Aiming />
    <p>
      Nobody told it about angles, or to allow for the air. One backward pass says how both parts of the velocity should
      change, and would do the same for a thousand controls. Raise the rate until the throws land on either side of the
      hoop, and then until they never settle.
    </p>
    <h2>A long product</h2>
    <p>
      That worked because a slightly different throw lands in a slightly different place. Not every system is so kind.
      Here is a population {m`x`}, between 0 and 1, that breeds at a rate {m`r`} and starves when it is crowded. It is
      called the <strong>logistic map</strong>:
    </p>
    {equation`x_{t+1} = r\,x_t\,(1 - x_t)`}
    <p>
      By the chain rule, the gradient through {m`n`} steps is a product of {m`n`} slopes:
    </p>
    {equation`\frac{dx_n}{dx_0} = \prod_{t=0}^{n-1} r\,(1 - 2x_t)`}
    <p>
      A long product seldom stays near 1. Its size goes like {m`e^{\lambda n}`}, where {m`\lambda`}, the{' '}
      <strong>Lyapunov exponent</strong>, is the average logarithm of a slope's size. On a log scale that is a straight
      line, and {m`\lambda`} sets how steep it is. Drag the horizon slowly to the right, and watch both plots.
    </p>
    <Butterfly />
    <h2>Right, and of no use</h2>
    <p>
      With {m`\lambda < 0`} the system forgets a nudge to its start, and the gradient <strong>vanishes</strong>. With{' '}
      {m`\lambda > 0`} it is <strong>chaotic</strong>, and the gradient <strong>explodes</strong>. Try {m`r = 3.83`}, an
      island of calm in the chaos.
    </p>
    <p>
      The finite difference, with {m`h = 10^{-9}`}, follows the exploding gradient for a while and then goes flat. Two
      populations can differ by 1 at most, so it can never report more than {m`1/h`}. A smaller {m`h`} only puts that
      off. A vanishing gradient defeats it too: the two runs round to the same number, as in lesson 1.
    </p>
    <p>
      The huge gradient is no mistake: the curve in the second plot really is that steep, and soon has more wrinkles
      than can be drawn. But the gradient is the slope of one wrinkle, about {m`e^{-\lambda n}`} wide, and says nothing
      of the next. A step of descent that is short enough to trust goes nowhere, and a longer one lands at random. In
      the end even rounding is nudge enough: at {m`r = 3.9`}, past some 75 steps, a float64 gets the trend right and
      none of the digits.
    </p>
    <p>
      A recurrent network is a loop like this one, and has both troubles. The usual remedies are to differentiate
      through a short stretch at a time, to clip a gradient that is too large, and to build steps whose slope is near 1,
      as residual connections and the gates of an LSTM do.
    </p>
    <h2>Exercise</h2>
    <Question
      check="checkHorizon"
      start=""
      solution="33"
      read={formulaIn([])}
      hint={
        <>
          While it is small, the gap grows as the gradient does: by about {m`e^\lambda = 2`} a step. Ten doublings make
          about a thousand.
        </>
      }
      field={(props) => <FormulaField label="steps =" {...props} />}
    >
      <p>
        At {m`r = 4`}, the exponent is {m`\lambda = \ln 2`}. Two runs start at 0.3 and at {m`0.3 + 10^{-12}`}. After how
        many steps has the gap between them grown to about 0.01? Any gap from 0.001 to 0.1 is close enough.
      </p>
    </Question>
  </>,
);
