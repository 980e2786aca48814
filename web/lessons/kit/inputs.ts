// The inputs that the lessons' programs and formulas may use. A page and its job read a text with the same ones.

export const TAPE = { x: [], y: [] };
export const FAN_OUT = ['x', 'a', 'b', 'loss'];
export const LINEAR_LAYER = { x: [4, 3], w: [3, 2], b: [4, 1], g: [4, 2] };
export const RULE = { x: [4], y: [4], g: [4] };
export const HIDDEN_LAYER = { h: [250, 25], w: [25, 25] };
