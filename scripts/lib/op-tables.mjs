// The generated parts of docs/ops.md and docs/onnx.md, from the engine's descriptors, the ops' test records and the table of
// ONNX's operators. Call wg.init() first.
import { UNSET } from '../../dist/engine/interface.js';
import { KINDS } from '../../dist/onnx/ops/index.js';
import { linkEveryOp } from '../../dist/ops/families.js';
import { withoutMarks } from '../../dist/ops/rule.js';
import { describeOps } from '../../dist/ops/signature.js';
import { families, records } from '../../tests/ops/harness/records.mjs';
import { fromRoot } from './files.mjs';

export const OPS_PAGE = fromRoot('docs/ops.md');
export const ONNX_PAGE = fromRoot('docs/onnx.md');

function withDefault({ name, kind, presence, fallback, choices }) {
  if (presence === 'required') return name;
  if (fallback === UNSET || (kind === 'int' && choices.length && !choices[fallback])) return `${name}?`;
  if (kind === 'flag') return `${name} = ${Boolean(fallback)}`;
  return `${name} = ${kind === 'int' && choices.length ? `'${choices[fallback]}'` : fallback}`;
}

function callOf({ name, params }) {
  const positional = params.filter((param) => param.presence !== 'named').map(withDefault);
  const options = params.filter((param) => param.presence === 'named').map(withDefault);
  return `${name}(${[...positional, ...(options.length ? [`{ ${options.join(', ')} }`] : [])].join(', ')})`;
}

const row = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
const table = (head, rows) => [head, head.map(() => '---'), ...rows].map(row).join('\n');

function opTables() {
  linkEveryOp('opTables');
  const ops = new Map(describeOps().map((op) => [op.name, op]));
  const rowOf = (op) => [`\`${callOf(op.extension ?? op)}\``, op.class, withoutMarks(op.rule)];
  const sectionOf = (record) => (record.isInternal ? 'internal' : record.family);
  return [...families, 'internal']
    .map((section) => {
      const rows = records.filter((record) => sectionOf(record) === section).map(({ name }) => rowOf(ops.get(name)));
      return `### ${section[0].toUpperCase()}${section.slice(1)}\n\n${table(['call', 'class', 'rule'], rows)}`;
    })
    .join('\n\n');
}

function differences() {
  const texts = [...new Set(records.flatMap((record) => record.differs ?? []))];
  const opsWith = (text) => records.filter((record) => record.differs === text).map(({ name }) => `\`${name}\``);
  return table(
    ['op', 'difference'],
    texts.map((text) => [opsWith(text).join(', '), text]),
  );
}

function operators() {
  const kinds = Object.entries(KINDS).map(([kind, rows]) => [kind, Object.keys(rows).sort()]);
  const rows = [...kinds, ['the graph', ['Constant', 'If', 'Loop', 'Scan']]];
  return table(
    ['kind', 'operators'],
    rows.map(([kind, names]) => [kind, names.map((name) => `\`${name}\``).join(', ')]),
  );
}

/** The page with the text between each pair of markers written afresh. */
export function withCurrentTables(page) {
  const parts = { ops: opTables, differences, operators };
  return page.replace(
    /(<!-- generated: (\w+) -->).*?(<!-- end -->)/gs,
    (_, start, name, end) => `${start}\n\n${parts[name]()}\n\n${end}`,
  );
}
