// node scripts/list-imports.mjs NAME.wasm OUT.c, a step of CMake's build. It writes the C with which the core gives the
// address of each import of a family, in their order. So the core keeps what the family needs, and holds no names.
import fs from 'node:fs';
import path from 'node:path';

/** What js/wasm/link.ts supplies by name, as it does all that is imported from `host`. */
const SUPPLIED = ['memory', '__indirect_function_table', '__stack_pointer', '__memory_base', '__table_base', 'now'];

const [family, output] = process.argv.slice(2);
const imports = WebAssembly.Module.imports(new WebAssembly.Module(fs.readFileSync(family)));
const declarations = new Map();
const addresses = imports.map(({ module, name }) => {
  if (module === 'host' || SUPPLIED.includes(name)) return '0';
  // Only an address is taken, so the type does not matter.
  declarations.set(name, `extern char at_${name}${module === 'GOT.mem' ? '[]' : '(void)'} __asm__("${name}");`);
  return `(uintptr_t)at_${name}`;
});

const getter = `imports_of_${path.basename(family, '.wasm')}`;
fs.writeFileSync(
  output,
  `#include <stdint.h>
${[...declarations.values()].join('\n')}
static const uintptr_t list[] = {${[addresses.length, ...addresses].join(', ')}};
__attribute__((export_name("${getter}"), used)) const uintptr_t *${getter}(void) { return list; }
`,
);
