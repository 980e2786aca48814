import { counted } from '../../web/files/problem';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { formatNumber } from '../../web/ui/format';
import type { TinyGpt } from './demo';

/** The last step's gradient, as the checkpointer holds it. */
export function GradientNorms({ training }: { training: Training<TinyGpt> }) {
  const gradients = useTraining(training, 'view')?.gradients;
  const { microBatches } = useTraining(training, 'settings');
  if (!gradients) return <p class="card padded note">They show after the next step.</p>;
  const largest = Math.max(...gradients.layers.map(({ norm }) => norm)) || 1;
  return (
    <div class="card padded stack">
      <table class="table norms" id="norms">
        <thead>
          <tr>
            <th scope="col">Layer</th>
            <th scope="col" colSpan={2}>
              Norm
            </th>
            <th scope="col">Change</th>
          </tr>
        </thead>
        <tbody>
          {gradients.layers.map(({ layer, norm, change }) => (
            <tr key={layer}>
              <th scope="row">{layer}</th>
              <td class="bar">
                <i style={{ width: `${(100 * norm) / largest}%` }} />
              </td>
              <td>{norm.toFixed(3)}</td>
              <td>{change?.toFixed(3) ?? '–'}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <p class="note">
        The mean of {counted(microBatches, 'gradient')} had a norm of {formatNumber(gradients.norm, 3)} before clipping.
        The change is the distance from the gradient of the step before.
      </p>
    </div>
  );
}
