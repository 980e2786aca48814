import { formatPercent } from '../../web/training/Figures';
import { formatNumber } from '../../web/ui/format';
import type { PlaygroundView } from './demo';

/** The scores, by label. One that cannot be measured is empty. */
export function figures({
  classes,
  heldOutScore,
  trainScore,
  typicalError = NaN,
}: PlaygroundView): Record<string, string> {
  const shown = (value: number, format: (value: number) => string) => (Number.isNaN(value) ? '' : format(value));
  const rounded = (value: number) => formatNumber(value, 3);
  return classes
    ? { 'Held-out accuracy': shown(heldOutScore, formatPercent), 'Training accuracy': shown(trainScore, formatPercent) }
    : { 'Held-out R²': shown(heldOutScore, rounded), 'Held-out RMSE': shown(typicalError, rounded) };
}
