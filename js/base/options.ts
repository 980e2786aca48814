// Options objects, each read by a table that gives every option its default and its check.
import {
  checkChoice,
  checkFlag,
  checkNoMore,
  checkNumber,
  checkOptions,
  checkWhole,
  describe,
  isPlainObject,
} from './checks.js';
import { fail } from './errors.js';

/** Checks what was given for an option, which may be `undefined`, and gives the value to use. */
export type Option<T> = (op: string, name: string, given: unknown) => T;

/** An option that is `fallback` unless it is given. */
export const option =
  <T, Fallback = T>(fallback: Fallback, check: Option<T>): Option<T | Fallback> =>
  (op, name, given) =>
    given === undefined ? fallback : check(op, name, given);

/** An option that may also be `null`, PyTorch's `None`. */
export const nullable =
  <T>(other: Option<T>): Option<T | null> =>
  (op, name, given) =>
    given === null ? null : other(op, name, given);

export const flag = (fallback: boolean): Option<boolean> => option(fallback, checkFlag);

export const real = <Fallback extends number | null>(fallback: Fallback, least = 0, most = Infinity) =>
  option(fallback, (op, name, given) => checkNumber(op, name, given, least, most));

export const whole = <Fallback extends number | null>(fallback: Fallback, least = 1, most = Infinity) =>
  option(fallback, (op, name, given) => checkNumber(op, name, checkWhole(op, name, given, least), least, most));

/** One of some words. One that PyTorch spells like 'fan_in' may also be given as 'fanIn'. */
export const oneOf =
  <const T extends string>(...words: T[]): Option<T> =>
  (op, name, given) =>
    words.find((word) => word.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()) === given) ??
    checkChoice(op, name, given, words);

/** One of some words, by default the first. */
export const choice = <const T extends string>(...words: T[]): Option<T> => option(words[0], oneOf(...words));

/** The value of every option in a table. */
export type Settings<Table extends Record<string, Option<unknown>>> = {
  [Name in keyof Table]: ReturnType<Table[Name]>;
};

/** Reads the last argument of a call, and refuses any that come after it. */
export function readOptions<Table extends Record<string, Option<unknown>>>(
  op: string,
  options: object | undefined,
  surplus: readonly unknown[],
  table: Table,
): Settings<Table> {
  checkNoMore(op, surplus);
  const given = checkOptions(op, options as Record<string, unknown> | undefined, Object.keys(table));
  const settings = Object.entries(table).map(([name, read]) => [name, read(op, name, given[name])]);
  return Object.fromEntries(settings);
}

/**
 * `readOptions` for layers and optimizers, whose options PyTorch also takes by position. Where an argument is out of
 * place, the error shows the call. `leading` has the arguments that come before the options.
 */
export function readCall<Table extends Record<string, Option<unknown>>>(
  op: string,
  leading: Record<string, unknown>,
  options: object | undefined,
  surplus: readonly unknown[],
  table: Table,
  callee = `new ${op}`,
): Settings<Table> {
  const refuse = (fault: string): never => {
    const names = Object.keys(table).join(', ');
    const parts = Object.keys(leading).concat(names ? `{ ${names} }` : []);
    return fail('Argument', op, `${fault}. The call is ${callee}(${parts.join(', ')})`);
  };
  for (const [name, value] of Object.entries(leading)) {
    // An optimizer's parameters are the one record that is not options.
    if (name === 'parameters' ? typeof value !== 'object' : isPlainObject(value))
      refuse(`it was given ${describe(value)} in the place of ${name}`);
  }
  if (options !== undefined && !isPlainObject(options))
    refuse(`the options must be an object, but it was given ${describe(options)}`);
  if (surplus.length) refuse(`it was given a surplus argument: ${describe(surplus[0])}`);
  return readOptions(op, options, [], table);
}

/** The same for a layer whose settings may also come by position, in the table's order, before its options. */
export function readEither<Table extends Record<string, Option<unknown>>>(
  op: string,
  args: readonly unknown[],
  table: Table,
): Settings<Table> {
  const names = Object.keys(table);
  const last = args[args.length - 1];
  const [leading, options]: [readonly unknown[], Record<string, unknown>] = isPlainObject(last)
    ? [args.slice(0, -1), { ...last }]
    : [args, {}];
  for (const [i, name] of names.entries()) {
    if (leading[i] === undefined) continue;
    if (options[name] !== undefined) fail('Argument', op, `${name} is given twice. Give it by position or by name`);
    options[name] = leading[i];
  }
  return readCall(op, {}, options, leading.slice(names.length), table);
}
