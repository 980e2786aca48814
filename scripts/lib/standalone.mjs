// A Vite plugin for the script of a worker that can fetch nothing.
import path from 'node:path';
import { build } from 'vite';

const SUFFIX = '?standalone';

/**
 * `import url from './file.ts?standalone'` gives the address of that module, bundled with all its imports, the dynamic
 * ones too, as one classic script.
 * @type {import('vite').Plugin}
 */
export const standalone = {
  name: 'standalone',
  enforce: 'pre',
  async load(id) {
    if (!id.endsWith(SUFFIX)) return;
    const input = id.slice(0, -SUFFIX.length);
    // Names are kept, because a script may log an object, which is shown with the name of its class.
    const rolldownOptions = { input, output: { format: 'iife', keepNames: true }, checks: { bundlerTimings: false } };
    const { output } = await build({
      configFile: false,
      publicDir: false,
      logLevel: 'error',
      build: { write: false, target: 'es2022', modulePreload: false, rolldownOptions },
    });
    const file = this.emitFile({ type: 'asset', name: `${path.parse(input).name}.js`, source: output[0].code });
    return `export default import.meta.ROLLUP_FILE_URL_${file};`;
  },
};
