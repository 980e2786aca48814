// Builds dist/. Files are replaced one by one and only if they changed, so running tests are not disturbed.
import fs from 'node:fs';
import { Failure, say } from './commands.mjs';
import { installDependencies } from './dependencies.mjs';
import { embed, isEmbedding } from './embed.mjs';
import { fromRoot, hashFiles, listFiles, readText, root, updateFile } from './files.mjs';
import { withLock } from './lock.mjs';
import { CORES, compileWasm, FAMILIES, readModules, refreshWasm, updateInterface } from './wasm.mjs';

const STAMP_FILE = 'build/dist.sha256';

/**
 * Writes files, and removes those of the old ones that are not among them.
 * @param {string[]} old
 * @param {Map<string, string>} files by absolute path
 */
function replaceFiles(old, files) {
  for (const [file, text] of files) updateFile(file, text);
  for (const file of old) if (!files.has(fromRoot(file))) fs.rmSync(fromRoot(file));
}

/** Installs what is missing, and brings the wasm and dist/ up to date. */
export function buildPackage() {
  return withLock('package', async () => {
    installDependencies();
    // Drafts, and modules with names, are for work in progress, so they go into dist/ but never into wasm/.
    const options = ['WG_NAMES', 'WG_DRAFT'].filter((name) => process.env[name] === '1');
    const definitions = options.map((name) => `-D${name}=ON`);
    const folder = options.length
      ? updateInterface(compileWasm(`build/wasm-${options.join('-')}`, definitions))
      : refreshWasm();
    await compileTypeScript();
    const { unpacker, ...cores } = readModules(folder, ['unpacker', ...CORES]);
    const embedded = embed(cores, readModules(`${folder}/families`, FAMILIES), unpacker);
    const files = Array.from(embedded, ([file, text]) => [fromRoot('dist', file), text]);
    replaceFiles(listFiles('dist').filter(isEmbedding), new Map(files));
  });
}

/** Compiles js/ into dist/. A type error leaves dist/ as it was. */
export async function compileTypeScript() {
  const listOutputs = () => listFiles('dist').filter((file) => !isEmbedding(file));
  const inputs = hashFiles(['tsconfig.json', 'package-lock.json', ...listFiles('js')]);
  const stamp = () => `${inputs} ${hashFiles(listOutputs())}`;
  if (readText(STAMP_FILE) === stamp()) return;

  say('Compiling js/ into dist/');
  replaceFiles(listOutputs(), await emit());
  updateFile(STAMP_FILE, stamp());
}

/** @returns {Promise<Map<string, string>>} the compiler's output, by absolute path */
async function emit() {
  const { default: ts } = await import('typescript');
  const { config } = ts.readConfigFile(fromRoot('tsconfig.json'), ts.sys.readFile);
  const { fileNames, options, errors } = ts.parseJsonConfigFileContent(config, ts.sys, root);
  const program = ts.createProgram(fileNames, options);
  const problems = [...errors, ...ts.getPreEmitDiagnostics(program)];
  if (problems.length) throw new Failure(ts.formatDiagnostics(problems, ts.createCompilerHost(options)).trimEnd());
  const outputs = new Map();
  program.emit(undefined, (file, text) => outputs.set(fromRoot(file), text));
  return outputs;
}
