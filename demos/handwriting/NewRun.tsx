import type { ComponentChildren } from 'preact';
import { counted } from '../../web/files/problem';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { Confirm } from '../../web/ui/Confirm';
import type { Handwriting } from './demo';

interface Props {
  training: Training<Handwriting>;
  class: string;
  disabled?: boolean;
  begin(): Promise<void>;
  children: ComponentChildren;
}

/** A button that begins a run on other lines. It asks first, if the present run has learnt anything. */
export function NewRun({ training, disabled, begin, ...attributes }: Props) {
  const progress = useTraining(training, 'progress');
  const question = progress?.step ? `This replaces the present run, of ${counted(progress.step, 'step')}.` : null;
  return (
    <Confirm
      {...attributes}
      disabled={disabled || !progress}
      question={question}
      yes="Replace it"
      onConfirm={() => training.attempt(begin)}
    />
  );
}
