// Lets a test in Node import the site's TypeScript.
import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { build } from 'vite';
import { fromRoot } from '../scripts/lib/files.mjs';

/**
 * Bundles a module, by its path in the checkout, and imports it. It shares the test's own `wengert`.
 * @param {string} file
 */
export async function importTypeScript(file) {
  fs.mkdirSync(fromRoot('build'), { recursive: true });
  const outDir = fs.mkdtempSync(fromRoot('build/module-'));
  try {
    const rolldownOptions = { external: ['wengert'], output: { entryFileNames: 'module.mjs' } };
    await build({ configFile: false, logLevel: 'warn', build: { ssr: fromRoot(file), outDir, rolldownOptions } });
    return await import(pathToFileURL(`${outDir}/module.mjs`));
  } finally {
    fs.rmSync(outDir, { recursive: true });
  }
}
