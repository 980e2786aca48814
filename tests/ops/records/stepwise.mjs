import { given, real } from '../harness/inputs.mjs';
import { binary, unary } from '../harness/patterns.mjs';

const halves = { edges: [[given([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 8388609, 1e20])]] };
const logical = (torch) => binary(torch, real, real, { needsTensors: true });

export default {
  floor: unary('torch.floor', real, halves),
  ceil: unary('torch.ceil', real, halves),
  round: unary('torch.round', real, {
    ...halves,
    cases: [
      [real(5), { decimals: 2 }],
      [given([149, -251, 30]), { decimals: -2 }],
    ],
  }),
  trunc: unary('torch.trunc', real, halves),
  sign: unary('torch.sign'),
  eq: binary('torch.eq'),
  ne: binary('torch.ne'),
  lt: binary('torch.lt'),
  le: binary('torch.le'),
  gt: binary('torch.gt'),
  ge: binary('torch.ge'),
  logicalAnd: logical('torch.logical_and'),
  logicalOr: logical('torch.logical_or'),
  logicalNot: unary('torch.logical_not'),
  isnan: unary('torch.isnan'),
  isfinite: unary('torch.isfinite'),
};
