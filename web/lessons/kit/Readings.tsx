/** Named figures, side by side. */
export function Readings({ of }: { of: Record<string, string> }) {
  return (
    <dl class="readings">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
