// The keys of the methods that an optimizer shares with its base class. Being symbols, they are out of a caller's
// reach, and cannot clash with the methods of a caller's subclass.
export const CHECK_COUNTS = Symbol('checkCounts');
export const SAVED = Symbol('saved');
export const EXPECTED = Symbol('expected');
export const LOAD = Symbol('load');
export const ALLOCATE = Symbol('allocate');
export const DIFFERENTIATE = Symbol('differentiate');
