// The page starts by itself, because a driver's scripts are not held to its Content Security Policy.
import { runLinking } from './linking.mjs';

globalThis.outcome = runLinking({ threads: 2 });
