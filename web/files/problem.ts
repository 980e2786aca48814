import { formatCount } from '../ui/format';

/** A fault in a visitor's file. The message is written for them: it names the cause, and the way out. */
export class FileProblem extends Error {
  override name = 'FileProblem';
}

const QUOTED_LENGTH = 40;

/** A piece of a file, as a message shows it. */
export const quote = (text: string) => `“${text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH)}…` : text}”`;

/** "1 row", "1,200 rows". */
export const counted = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** The line, from 1, that holds a position of a text. */
export const lineAt = (text: string, position: number) => text.slice(0, position).split('\n').length;
