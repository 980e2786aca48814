import { complain } from '../../formula/complain';
import { type Reading, readFormula } from '../../formula/reading';

const MOST_ENTRIES = 20;

/** A list of numbers, parted by commas, semicolons or spaces. It may have brackets, and a transpose after them. */
export function readSeed(seed: string): Reading & { entries: string[] } {
  const list = seed
    .replace(/^\s*\w+\s*=/, '')
    .trim()
    .replace(/^[[({⟨](.*)[\])}⟩](ᵀ|\^[T⊤]|\^\\top|\.T)?$/, '$1')
    .trim();
  const typed = list.replace(/[,;]$/, '').split(/[,;]/.test(list) ? /[,;]/ : /\s+/);
  if (typed.length > MOST_ENTRIES)
    complain('Argument', 'That is far more numbers than this function has inputs or outputs.');
  if (list && typed.some((entry) => entry.trim() === '')) complain('Parse', 'A number is missing from the list.');
  const readings = typed.map((entry) => readFormula(entry, []));
  const entries = readings.map(({ text }) => text);
  const text = `[${entries.join(', ')}]`;
  const isAsTyped = readings.every(({ changes }) => changes.length === 0) && !/\d,\d.*[\s;]|[\s;].*\d,\d/.test(list);
  return {
    text,
    entries,
    changes: isAsTyped ? [] : [text],
    notes: [...new Set(readings.flatMap(({ notes }) => notes))],
  };
}
