import { useTraining } from '../../web/training/hooks';
import { Signature } from '../../web/training/Signature';
import type { Training } from '../../web/training/training';
import type { Playground } from './demo';

const INPUT = 'in the data’s own units. A category is 1 if it applies and 0 if not, and a date is in years, as 2024.5.';

/** What the ONNX file takes and gives. */
export function OnnxNote({ training }: { training: Training<Playground> }) {
  const view = useTraining(training, 'view');
  if (!view) return null;
  const { inputNames, targetName, classes } = view;
  return (
    <Signature
      input={{ name: 'values', shape: [inputNames.length], about: INPUT, labels: inputNames }}
      output={
        classes
          ? { name: 'probabilities', shape: [classes.length], about: 'one for each class.', labels: classes }
          : { name: 'prediction', shape: [1], about: `${targetName}, in its own units.` }
      }
    />
  );
}
