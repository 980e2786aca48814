// Keeps the learner's code in the browser. docs/contributing/lessons.md has the format.
import { type Code, STEPS, type Step } from './steps';

export const KEY = 'wengert.lessons.your-own-tape';
const VERSION = 1;

/** Why code is not being kept. */
export type Obstacle = 'refused' | 'newer';

function parse(text: string | null): { version?: unknown; code?: Record<string, unknown> } {
  try {
    return JSON.parse(text ?? '') ?? {};
  } catch {
    return {};
  }
}

/** The steps that the learner has written in. */
export function load(): { code: Partial<Code>; obstacle?: Obstacle } {
  try {
    const { version, code } = parse(localStorage.getItem(KEY));
    if (typeof version === 'number' && version > VERSION) return { code: {}, obstacle: 'newer' };
    const written = STEPS.filter((step) => typeof code?.[step] === 'string');
    return { code: Object.fromEntries(written.map((step) => [step, code?.[step]])) };
  } catch {
    return { code: {}, obstacle: 'refused' };
  }
}

/** Stores one step, and leaves the others as they are stored, since another tab may have written them. */
export function save(step: Step, text: string): Obstacle | undefined {
  const { code, obstacle } = load();
  if (obstacle) return obstacle;
  try {
    localStorage.setItem(KEY, JSON.stringify({ version: VERSION, code: { ...code, [step]: text } }));
  } catch {
    return 'refused';
  }
}
