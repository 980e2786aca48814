import { type Source, WengertError } from 'wengert';

/** Stops a job because of what was typed. The page shows the message as it shows the engine's own. */
export function complain(kind: WengertError['kind'], message: string, source?: Source): never {
  throw new WengertError(kind, 'run', message, source);
}
