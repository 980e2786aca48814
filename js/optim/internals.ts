// The keys of the members that an optimizer shares with its base class. Being symbols, they are out of a caller's
// reach, and cannot clash with those of a caller's subclass.
export const CHECK_COUNTS = Symbol('checkCounts');
export const SAVED = Symbol('saved');
export const EXPECTED = Symbol('expected');
export const LOAD = Symbol('load');
export const ALLOCATE = Symbol('allocate');
export const DIFFERENTIATE = Symbol('differentiate');
export const RATES = Symbol('rates');
export const PARTS = Symbol('parts');
