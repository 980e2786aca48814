import { complex, given, givenPairs, N, positive, real } from '../harness/inputs.mjs';

const ofOne = (torch) => ({ torch, cases: [[complex(2, 3)], [complex()], [complex(0, 2)], [complex(N)]] });
const alsoOfReals = (record) => ({ ...record, cases: [...record.cases, [real(3)]] });
const ofTwo = (torch, first) => ({
  torch,
  givesComplex: true,
  cases: [
    [first(2, 3), real(2, 3)],
    [first(2, 1), real(3)],
    [first(), real()],
    [first(0), real(0)],
    [first(N), real(N)],
  ],
  invalid: { Shape: [[real(2), real(3)]], DType: [[complex(2), complex(2)]] },
});

export default {
  complex: { ...ofTwo('torch.complex', real), edges: [[given([-0, Infinity, 1]), given([NaN, 0, -Infinity])]] },
  polar: {
    ...ofTwo('lambda abs, angle: torch.polar(*torch.broadcast_tensors(abs, angle))', positive),
    differs:
      'The gradient by a magnitude that is 0 or negative is the true one, where PyTorch gives 0 or its negative.',
  },
  real: alsoOfReals(ofOne('torch.real')),
  imag: { ...ofOne('torch.imag'), invalid: { DType: [[real(2)]] } },
  conj: alsoOfReals(ofOne('torch.conj')),
  angle: {
    ...alsoOfReals(ofOne('torch.angle')),
    edges: [[givenPairs([0, 0], [-1, 0], [-1, -0], [0, 2])], [given([0, -0, -2, 2])]],
  },
  viewAsReal: { ...ofOne('torch.view_as_real'), invalid: { DType: [[real(2)]] } },
  viewAsComplex: {
    torch: 'torch.view_as_complex',
    differs: 'It takes any strides, and copies if it must.',
    givesComplex: true,
    cases: [[real(2, 3, 2)], [real(2)], [real(0, 2)], [real(N, 2)]],
    invalid: { Shape: [[real(2, 3)], [real()]], DType: [[complex(2)]] },
  },
};
