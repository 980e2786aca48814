import { serveTraining } from '../../web/training/serve';
import type { Physics } from './demo';
import { begin } from './run';

serveTraining<Physics, null>({
  load: () => null,
  begin: (_, settings) => begin(settings),
  title: ({ m, c, k }) => `mass ${m}, damping ${c}, stiffness ${k}`,
});
