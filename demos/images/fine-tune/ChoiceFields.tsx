import { useId } from 'preact/hooks';
import { formatShape } from '../../../web/ui/format';
import { Select } from '../../../web/ui/Select';
import type { Choices, Size, Survey } from './demo';
import { SIDES } from './pixels';

const NORMALISATIONS: Choices['normalisation'][] = ['ImageNet', '0 to 1', '−1 to 1', '0 to 255'];
const PARTS: { value: Choices['trains']; label: string }[] = [
  { value: 'head', label: 'The new head alone' },
  { value: 'all', label: 'The whole model' },
];

/** A file does not say how its pixels were scaled, so this goes by what models of its kind mostly have. */
export function usualChoices({ input, features }: Survey): Choices {
  const { height, width, channels, isChannelsLast, takesBytes } = input;
  const ofColour = isChannelsLast ? '−1 to 1' : 'ImageNet';
  const ofFloats = channels === 1 ? '0 to 1' : ofColour;
  return { height, width, features, normalisation: takesBytes ? '0 to 255' : ofFloats, trains: 'head' };
}

interface Props {
  survey: Survey;
  choices: Choices;
  onChange(change: Partial<Choices>): void;
}

function Side({ side, label, survey, choices, onChange }: Props & { side: keyof Size; label: string }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        id={id}
        type="number"
        {...SIDES}
        disabled={survey.isFixed[side]}
        value={choices[side] || ''}
        onInput={({ currentTarget }) => onChange({ [side]: currentTarget.valueAsNumber })}
      />
    </div>
  );
}

export function ChoiceFields(props: Props) {
  const { survey, choices, onChange } = props;
  const values = survey.values.map(({ name, op, shape }) => ({
    value: name,
    label: `${op} ${formatShape(shape)}: ${name}${name === survey.features ? ' (suggested)' : ''}`,
  }));
  return (
    <>
      <div class="fields">
        <Side side="height" label="Height" {...props} />
        <Side side="width" label="Width" {...props} />
        <Select
          label="Normalisation"
          value={choices.normalisation}
          options={NORMALISATIONS}
          disabled={survey.input.takesBytes}
          onChange={(normalisation) => onChange({ normalisation })}
        />
        <Select label="Train" value={choices.trains} options={PARTS} onChange={(trains) => onChange({ trains })} />
      </div>
      <Select
        label="Features for the new head"
        value={choices.features}
        options={values.reverse()}
        onChange={(features) => onChange({ features })}
      />
      <p class="note">
        Use the normalisation that the model was trained with. The head alone is quick, since each picture goes through
        the model once.
      </p>
    </>
  );
}
