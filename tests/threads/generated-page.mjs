// The page starts by itself, because a driver's scripts are not held to its Content Security Policy.
import { runGenerated } from './generated.mjs';

globalThis.outcome = runGenerated({ threads: 2, programs: 200 });
