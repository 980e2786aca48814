// The API reference, which TypeDoc makes from the doc comments in js/.
import fs from 'node:fs';
import { Failure, say } from './commands.mjs';
import { fromRoot, hashFiles, listFiles, readText, updateFile } from './files.mjs';

const FOLDER = 'build/api';
const STAMP_FILE = 'build/api.sha256';
const PLUGINS = ['scripts/lib/reference-plugin.mjs', 'scripts/lib/manual/exports.mjs'];

const OPTIONS = {
  name: 'Wengert API',
  entryPoints: ['js/index.ts'],
  readme: 'web/api/introduction.md',
  favicon: 'web/shell/logo.svg',
  customCss: 'web/api/api.css',
  plugin: PLUGINS.map((file) => fromRoot(file)),
  disableSources: true,
  excludeExternals: true,
  excludeInternal: true,
  githubPages: false,
  hideGenerator: true,
  includeHierarchySummary: false,
  navigation: { includeCategories: true },
  sort: ['alphabetical'],
  validation: { notExported: false },
  useFirstParagraphOfCommentAsSummary: true,
  visibilityFilters: { inherited: true },
  skipErrorChecking: true, // the package's build has done that
  logLevel: 'Warn',
};

async function generate() {
  const { Application, TSConfigReader } = await import('typedoc');
  const app = await Application.bootstrapWithPlugins(OPTIONS, [new TSConfigReader()]);
  const project = await app.convert();
  if (project) {
    app.validate(project);
    await app.generateDocs(project, fromRoot(FOLDER));
  }
  if (app.logger.hasErrors()) throw new Failure('TypeDoc failed.');
}

/**
 * Puts the reference into a folder. It is made again only if what it is made from has changed.
 * @param {string} destination
 */
export async function buildReference(destination) {
  const inputs = ['js', 'web/api', 'scripts/lib/reference.mjs', ...PLUGINS, 'package-lock.json'].flatMap(listFiles);
  const stamp = hashFiles(inputs);
  if (readText(STAMP_FILE) !== stamp || !fs.existsSync(fromRoot(FOLDER))) {
    say('Generating the API reference');
    fs.rmSync(fromRoot(STAMP_FILE), { force: true });
    await generate();
    updateFile(STAMP_FILE, stamp);
  }
  fs.cpSync(fromRoot(FOLDER), fromRoot(destination), { recursive: true });
}
