// npm run check:wasm: the committed modules and the TypeScript of their interface are what the C builds, with no warning.
import fs from 'node:fs';
import { Failure, main, say } from './lib/commands.mjs';
import { fromRoot, readText } from './lib/files.mjs';
import { isToolchainPinned } from './lib/toolchain.mjs';
import { compileWasm, interfaceOf, isWasmFresh, MODULES } from './lib/wasm.mjs';

await main(() => {
  if (!isWasmFresh())
    throw new Failure('The C or a generated file has changed since wasm/ was built. Run `npm run build` and commit.');
  const folder = compileWasm('build/wasm-strict', ['-DWG_WERROR=ON']);
  const unlike = [...interfaceOf(folder)].filter(([file, text]) => readText(file) !== text).map(([file]) => file);
  const read = (place, file) => fs.readFileSync(fromRoot(place, file));
  const differs = (file) => !read('wasm', file).equals(read(folder, file));
  if (isToolchainPinned()) unlike.push(...MODULES.filter(differs).map((file) => `wasm/${file}`));
  else say('The modules were not compared with wasm/, since emcc is not the pinned one.');
  if (unlike.length)
    throw new Failure(
      `The C does not build to ${unlike.join(', ')}. Delete wasm/sources.sha256, run \`npm run build\` and commit.`,
    );
});
