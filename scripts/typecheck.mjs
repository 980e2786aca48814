// npm run typecheck: js/, then web/ and demos/ against the declarations that a user of the package gets.
import { main, runTool } from './lib/commands.mjs';
import { installDependencies } from './lib/dependencies.mjs';
import { compileTypeScript } from './lib/package.mjs';

await main(async () => {
  installDependencies();
  await compileTypeScript();
  for (const project of ['web', 'demos/node']) runTool('typescript/bin/tsc', ['--project', project]);
});
