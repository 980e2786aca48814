// Turns modules into one function. A worker with no origin cannot load a module, nor could one module see another's names.
import { type Identifier, type Literal, type Program, parse, type Token, tokTypes } from 'acorn';

/** What the function is called with. */
export interface Host {
  /** Awaited before each part. */
  begin(part: number): Promise<void>;
  /** Gives a module's namespace, or throws if there is no such module or it lacks one of the names on `line`. */
  require(specifier: string, names: string[], line: number): object;
  import(specifier: string): Promise<object>;
  /** Given the value of each call that is a statement, so that a `main()` with no `await` is waited for. */
  track(value: unknown): void;
  meta: object;
  result?: unknown;
}

export interface Linked {
  /** An expression, whose value is a function from a `Host` to a promise. Each line of a part is one line of it. */
  code: string;
  /** Where a line of `code` came from. */
  locate(line: number): { part: number; line: number } | undefined;
}

/** An error in the text itself, or in what it imports. */
export class ParseError extends SyntaxError {
  constructor(
    message: string,
    readonly part: number,
    readonly line: number,
  ) {
    super(message);
  }
}

const HOST = '$sandbox';
export const LINE_BREAK = /\r\n|[\n\r\u2028\u2029]/g;

const nameOf = (node: Identifier | Literal) => String(node.type === 'Identifier' ? node.name : node.value);
const quote = JSON.stringify;

/** A part as statements, with the same lines. */
function rewrite(source: string, part: number): string {
  const tokens: Token[] = [];
  let program: Program;
  try {
    program = parse(source, { ecmaVersion: 'latest', sourceType: 'module', locations: true, onToken: tokens });
  } catch (error) {
    const { message, loc } = error as SyntaxError & { loc?: { line: number } };
    throw new ParseError(message.replace(/ \(\d+:\d+\)$/, ''), part, loc?.line ?? 1);
  }

  const edits: [start: number, end: number, text: string][] = [];
  /** They go before the first statement, as a module's do. */
  let imports = '';
  for (const node of program.body) {
    if (node.type === 'ImportDeclaration') {
      const named = node.specifiers.flatMap((one) =>
        one.type === 'ImportNamespaceSpecifier'
          ? []
          : { name: one.type === 'ImportSpecifier' ? nameOf(one.imported) : 'default', local: one.local.name },
      );
      const whole = node.specifiers.find(({ type }) => type === 'ImportNamespaceSpecifier')?.local.name;
      const pattern = `{${named.map(({ name, local }) => `${quote(name)}: ${local}`)}}`;
      const request = [node.source.value, named.map(({ name }) => name), node.loc?.start.line];
      const module = `${HOST}.require(...${quote(request)})`;
      imports += `const ${whole ? `${whole} = ${module}, ` : ''}${pattern} = ${module};`;
      edits.push([node.start, node.end, ';']);
    } else if (node.type === 'ExportDefaultDeclaration') {
      const { declaration } = node;
      const keyword = tokens[tokens.findIndex(({ start }) => start === node.start) + 1];
      const id = declaration.type.endsWith('Declaration') && (declaration as { id: Identifier | null }).id;
      edits.push([node.start, keyword.end, id ? ';' : `;${HOST}.result =`], [node.end, node.end, ';']);
    } else if (node.type === 'ExportNamedDeclaration' || node.type === 'ExportAllDeclaration') {
      edits.push([node.start, ('declaration' in node && node.declaration?.start) || node.end, ';']);
    } else if (node.type === 'ExpressionStatement' && node.expression.type === 'CallExpression') {
      const { start, end } = node.expression;
      edits.push([start, start, `${HOST}.track(`], [end, end, ')']);
    }
  }
  for (const [i, { type, start, end }] of tokens.entries()) {
    const next = type === tokTypes._import && tokens[i + 1].type;
    if (next === tokTypes.parenL) edits.push([start, end, `${HOST}.import`]);
    if (next === tokTypes.dot) edits.push([start, end, HOST]);
  }

  let code = source;
  for (const [start, end, text] of edits.sort(([a, aEnd], [b, bEnd]) => b - a || bEnd - aEnd))
    code = code.slice(0, start) + text + (code.slice(start, end).match(LINE_BREAK) ?? []).join('') + code.slice(end);
  return imports + code.replace(/^#!/, '//');
}

/** Each part is a function inside the one before, so it sees the earlier names and may declare them again. */
export function link(parts: readonly string[]): Linked {
  const bodies = parts.map(
    (source, part) => `;await ${HOST}.begin(${part}); await (async () => {${rewrite(source, part)}\n`,
  );
  return {
    code: `(async function (${HOST}) {'use strict'${bodies.join('')}${'})();'.repeat(parts.length)}})`,
    locate(line) {
      for (const [part, body] of bodies.entries()) {
        const count = body.match(LINE_BREAK)?.length ?? 0;
        if (line <= count) return { part, line };
        line -= count;
      }
    },
  };
}
