import { Heatmap } from '../../web/ui/Heatmap';
import { BEHIND_TEXT, signedColor } from '../../web/ui/scale';

/** With more classes than this, the counts show one at a time. */
const MAX_WRITTEN = 12;

/** Right guesses are blue and wrong ones orange. A square root keeps the few wrong ones visible. */
export function Confusion({ classes, confusion }: { classes: string[]; confusion: Int32Array }) {
  const count = classes.length;
  if (count > MAX_WRITTEN)
    return <Heatmap label="Confusion matrix" data={confusion} shape={[count, count]} hideLabel />;
  const limit = Math.sqrt(Math.max(...confusion));
  return (
    <table class="confusion" aria-label="Confusion matrix">
      <thead>
        <tr>
          <td />
          {classes.map((name) => (
            <th key={name} scope="col">
              <span>{name}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {classes.map((name, truth) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            {Array.from(confusion.subarray(truth * count, (truth + 1) * count), (images, guess) => {
              const background = signedColor((guess === truth ? -1 : 1) * Math.sqrt(images), limit, BEHIND_TEXT);
              return (
                <td key={classes[guess]} class={images ? '' : 'none'} style={{ background }}>
                  {images}
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
