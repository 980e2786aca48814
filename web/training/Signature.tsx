interface End {
  name: string;
  /** Less the batch. */
  shape: number[];
  about: string;
  /** What each place along the last dim stands for. */
  labels?: string[];
}

/** What a downloaded ONNX file takes and gives. Both are float32. */
export function Signature({ input, output }: { input: End; output: End }) {
  return (
    <dl class="signature">
      {Object.entries({ Input: input, Output: output }).map(([side, { name, shape, about, labels }]) => (
        <div key={side}>
          <dt>{side}</dt>
          <dd>
            <code>{name}</code>, float32 [{['batch', ...shape].join(', ')}]: {about}
            {labels && (
              <ol start={0} aria-label={`${side}s in order`}>
                {labels.map((label, i) => (
                  <li key={i}>{label}</li>
                ))}
              </ol>
            )}
          </dd>
        </div>
      ))}
    </dl>
  );
}
