// Values as text, much as Node's console shows them.

const WIDTH = 72;
const MOST_DEPTH = 5;
const MOST_ITEMS = 100;
/** In one value, however it is nested. */
const MOST_VALUES = 5000;
const INSPECT = Symbol.for('nodejs.util.inspect.custom');

const quote = (text: string) => `'${JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
const showKey = (key: string) => (/^[A-Za-z_$][\w$]*$/.test(key) ? key : quote(key));

/** The rows of a tensor move over with its first. What is enclosed ends at the margin, and stays there. */
const labelled = (label: string, text: string) =>
  label + (/\n[\]}]$/.test(text) ? text : text.replaceAll('\n', `\n${' '.repeat(label.length)}`));

/** On one line if they fit. Otherwise short items fill lines, and long ones have a line each. */
function enclose(open: string, items: string[], close: string): string {
  const line = items.join(', ');
  if (line.length <= WIDTH && !line.includes('\n'))
    return close === '}' && line ? `${open} ${line} ${close}` : open + line + close;
  const lines: string[] = [];
  for (const item of items) {
    const fits = close === ']' && !/^[[{]|\n/.test(item) && `${lines.at(-1)}, ${item}`.length <= WIDTH;
    lines.push(fits && lines.length ? `${lines.pop()}, ${item}` : item);
  }
  return `${open}\n  ${lines.join(',\n').replaceAll('\n', '\n  ')}\n${close}`;
}

export function show(root: unknown): string {
  let budget = MOST_VALUES;

  function visit(value: unknown, parents: object[]): string {
    budget--;
    if (typeof value === 'string') return quote(value);
    if (typeof value === 'bigint') return `${value}n`;
    if (typeof value === 'function') return `[Function ${value.name || '(anonymous)'}]`;
    if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0' : String(value);
    if (parents.includes(value)) return '[Circular]';
    if (INSPECT in value) return String((value[INSPECT] as () => unknown)());
    if (value instanceof Error || value instanceof RegExp) return String(value);
    if (value instanceof Date) return value.toJSON() ?? 'Invalid Date';
    if (value instanceof ArrayBuffer) return `ArrayBuffer(${value.byteLength})`;

    const name = Object.getPrototypeOf(value)?.constructor?.name ?? 'Object';
    if (parents.length > MOST_DEPTH) return `[${name}]`;
    const inner = (item: unknown) => visit(item, [...parents, value]);
    function list<Item>(items: Iterable<Item>, count: number, each: (item: Item) => string): string[] {
      const shown: string[] = [];
      for (const item of items) {
        if (shown.length === MOST_ITEMS || budget <= 0) return [...shown, `… ${count - shown.length} more`];
        shown.push(each(item));
      }
      return shown;
    }

    if (Array.isArray(value)) return enclose('[', list(value, value.length, inner), ']');
    if (ArrayBuffer.isView(value) && !(value instanceof DataView)) {
      const items = value as Uint8Array;
      return enclose(`${name}(${items.length}) [`, list(items, items.length, inner), ']');
    }
    if (value instanceof Set) return enclose(`Set(${value.size}) {`, list(value, value.size, inner), '}');
    if (value instanceof Map) {
      const entries = list(value, value.size, ([key, item]) => labelled(`${inner(key)} => `, inner(item)));
      return enclose(`Map(${value.size}) {`, entries, '}');
    }
    const keys = Object.keys(value);
    const fields = list(keys, keys.length, (key) => {
      const { get, value: item } = Object.getOwnPropertyDescriptor(value, key) ?? {};
      return labelled(`${showKey(key)}: `, get ? '[Getter]' : inner(item));
    });
    return enclose(name === 'Object' ? '{' : `${name} {`, fields, '}');
  }

  return visit(root, []);
}

/** A value of several lines starts a line, so that the rows of a tensor are in line. */
const join = (texts: string[]) => texts.join(texts.some((text) => text.includes('\n')) ? '\n' : ' ');

/** The arguments of `console.log` as text. */
export function showAll(values: unknown[]): string {
  const plain = (value: unknown) => (typeof value === 'string' ? value : show(value));
  const [first, ...rest] = values;
  if (typeof first !== 'string' || !rest.length) return join(values.map(plain));
  const filled = first.replace(/%[sdifoOc%]/g, (mark) => {
    if (mark === '%%') return '%';
    if (!rest.length) return mark;
    const value = rest.shift();
    return mark === '%c' ? '' : plain(mark === '%i' ? Math.trunc(Number(value)) : value);
  });
  return join([filled, ...rest.map(plain)]);
}
