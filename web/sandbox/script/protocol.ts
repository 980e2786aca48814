// What a script's worker tells the page, and the limits that it runs under.
import type { Problem } from '../../editor/problems';

export interface Log {
  /** `error` and `warn` are the console's methods, and `limit` is the sandbox's word that it shows no more. */
  level: 'log' | 'warn' | 'error' | 'limit';
  text: string;
  /** The part that was running, from 0. */
  part: number;
}

export interface ScriptProblem extends Problem {
  /** The part that `span` is in, or else the one that was running. */
  part: number;
}

export type Report =
  | { type: 'part'; part: number }
  | { type: 'log'; log: Log }
  | { type: 'end'; result?: unknown; problem?: ScriptProblem };

export const MOST_SCRIPT_SECONDS = 10;
/** For each part. */
export const MOST_LOGS = 500;
export const MOST_CHARACTERS = 50_000;
