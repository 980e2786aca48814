// npm run check:wasm: the committed modules are what the C builds, with no warning. Leaves wasm/ alone.
import fs from 'node:fs';
import { Failure, main, say } from './lib/commands.mjs';
import { fromRoot } from './lib/files.mjs';
import { isToolchainPinned } from './lib/toolchain.mjs';
import { compileWasm, isWasmFresh, MODULES } from './lib/wasm.mjs';

await main(() => {
  if (!isWasmFresh())
    throw new Failure('The C has changed since wasm/ was built. Run `npm run build` and commit wasm/.');
  const folder = compileWasm('build/wasm-strict', ['-DWG_WERROR=ON']);
  if (!isToolchainPinned()) return say('The modules were not compared with wasm/, since emcc is not the pinned one.');
  const read = (place, file) => fs.readFileSync(fromRoot(place, file));
  const unlike = MODULES.filter((file) => !read('wasm', file).equals(read(folder, file)));
  if (unlike.length)
    throw new Failure(
      `In wasm/, the C does not build to ${unlike.join(', ')}. Delete wasm/sources.sha256, run \`npm run build\` and commit wasm/.`,
    );
});
