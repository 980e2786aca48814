import { useState } from 'preact/hooks';
import { fragmentOf } from '../explorer/state';
import { CurvePlot } from '../formula/CurvePlot';
import { FormulaField } from '../formula/FormulaField';
import { formulaIn } from '../formula/reading';
import { useSandbox } from '../sandbox/useSandbox';
import { Figure } from '../ui/Figure';
import { Listing } from '../ui/Listing';
import type { differentiate } from './derivative';

const EXAMPLES = ['sin(x ^ 2)', 'x * sigmoid(x)', 'sin(4 * x) / x', 'floor(x)'];

const startWorker = () => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });

/** A formula to type, with its derivative as a curve and as a program. */
export function Live() {
  const [formula, setFormula] = useState(EXAMPLES[0]);
  const job = useSandbox<string, ReturnType<typeof differentiate>>(startWorker, formula);
  const controls = (
    <FormulaField
      label="f(x) ="
      value={formula}
      onChange={setFormula}
      read={formulaIn(['x'])}
      problems={job.problems}
      examples={EXAMPLES}
    />
  );
  return (
    <Figure label="Differentiate a formula" job={job} controls={controls} controlsShowProblems>
      {({ curve, forward, backward }) => (
        <>
          <CurvePlot curve={curve} height={210} />
          <Listing
            source={backward}
            caption={
              <>
                Its derivative, as a program{' '}
                <a href={`explorer/${fragmentOf({ program: forward })}`}>Step through it</a>
              </>
            }
          />
        </>
      )}
    </Figure>
  );
}
