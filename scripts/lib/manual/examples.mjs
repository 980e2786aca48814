// Which of a page's JavaScript blocks can run in the site's sandbox, and which earlier blocks each one needs.
import vm from 'node:vm';
import { parser } from '@lezer/javascript';

/** The language's own globals, and those of a worker that need neither an origin nor a network. */
const GLOBALS = new Set([
  ...vm.runInNewContext('Object.getOwnPropertyNames(globalThis)'),
  ...['arguments', 'self', 'performance', 'crypto', 'structuredClone', 'queueMicrotask', 'atob', 'btoa'],
  ...['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'AbortController', 'AbortSignal'],
  ...['TextEncoder', 'TextDecoder', 'URL', 'URLSearchParams', 'Blob', 'File', 'Response'],
  ...['ReadableStream', 'CompressionStream', 'DecompressionStream'],
]);
const OF_NODE = ['process', 'Buffer', 'require', 'module', '__dirname'];

/** The modules that code imports, the names that it declares at any depth, and the others that it uses. */
function survey(code) {
  const [imported, declared, used] = [[], [], []];
  parser.parse(code).iterate({
    enter({ name, from, to, node }) {
      const text = code.slice(from, to);
      const parent = node.parent?.name;
      if (name === 'String' && /^(ImportDeclaration|DynamicImport)$/.test(parent)) imported.push(text.slice(1, -1));
      else if (name === 'VariableDefinition' || (name === 'PropertyName' && parent === 'PatternProperty'))
        declared.push(text);
      else if (name === 'VariableName' && parent !== 'ImportGroup') used.push(text);
    },
  });
  return { imported, declared, free: used.filter((name) => !declared.includes(name) && !GLOBALS.has(name)) };
}

/**
 * Gives a function to call with each block of a page in turn. A program runs from one `import * as wg` to the next. The
 * function gives either `obstacle`, which says in Markdown why the block cannot run, or `program`, the number that it
 * shares with the earlier blocks that must run first.
 * @returns {(code: string, file?: string) => { program?: number, obstacle?: string }}
 */
export function examplePlanner() {
  let program = 0;
  /** Each name that the program has declared, and whether its block can run. */
  let names = new Map();

  function obstacleTo({ imported, free }) {
    const module = imported.find((name) => name !== 'wengert');
    if (module) return `it imports \`${module}\`, which needs ${module.startsWith('node:') ? 'Node' : 'a project'}`;
    const name = free.find((name) => !names.get(name));
    if (!name) return;
    if (names.has(name)) return `it uses \`${name}\`, from an earlier example that cannot`;
    return `it uses \`${name}\`, which ${OF_NODE.includes(name) ? 'needs Node' : "this page's sandbox does not have"}`;
  }

  return (code, file) => {
    if (file) return { obstacle: 'it is one file of a project' };
    if (/^import \* as wg from 'wengert'/m.test(code)) [program, names] = [program + 1, new Map()];
    const found = survey(code);
    const obstacle = obstacleTo(found);
    for (const name of found.declared) names.set(name, names.get(name) || !obstacle);
    return obstacle ? { obstacle } : { program };
  };
}
