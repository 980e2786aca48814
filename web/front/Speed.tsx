import readme from '../../README.md?raw';

/** The README's table of speed, read from there so that the two cannot disagree. */
export function Speed() {
  const section = readme.split(/^## /m).find((text) => text.startsWith('Speed')) ?? '';
  const cellsOf = (row: string) =>
    row
      .replaceAll('`', '')
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim());
  const [[, ...tasks], , ...modes] = (section.match(/^\|.*/gm) ?? ['']).map(cellsOf);
  return (
    <table class="table">
      <thead>
        <tr>
          <td />
          {modes.map(([mode]) => (
            <th key={mode} scope="col">
              {mode}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {tasks.map((task, i) => (
          <tr key={task}>
            <th scope="row">{task}</th>
            {modes.map(([mode, ...figures]) => (
              <td key={mode}>{figures[i]}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
