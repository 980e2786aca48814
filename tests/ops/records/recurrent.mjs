// The two ops under the recurrent layers. tests/training/ holds the layers to PyTorch's own.
import { chance, givenIds, isFloat, N, real, small } from '../harness/inputs.mjs';

const lengths = givenIds([1, 2]);
const shared = {
  isInternal: true,
  refuses: (...dtypes) => dtypes.some((dtype) => dtype !== dtypes[0] || !isFloat(dtype)),
};
const rnn = [real(2, 1, 2), small(2, 2), real(1, 2)];
const rnnBack = [small(2, 1, 2), small(2, 2), real(2, 1, 2), real(2, 1, 2)];

export default {
  recur: {
    ...shared,
    torch: 'recur',
    cases: [
      [...rnn, { cell: 'tanh' }],
      [real(2, 2, 8), small(8, 1), real(2, 1), { c0: real(2, 2), projection: small(1, 2), lengths, reverse: true }],
      [real(2, 2, 3), small(3, 1), real(2, 1), { cell: 'gru', bias: real(3), lengths }],
      [real(1, N, 1), small(1, 1), real(N, 1), { cell: 'relu' }],
    ],
    invalid: {
      Shape: [
        [real(0, 1, 2), ...rnn.slice(1), { cell: 'tanh' }],
        [...rnn, { cell: 'gru' }],
        [...rnn, { cell: 'tanh', lengths }],
      ],
      Argument: [
        [real(2, 1, 4), small(4, 1), real(1, 1)],
        [...rnn, { cell: 'tanh', bias: real(2) }],
        [...rnn, { cell: 'tanh', lengths: givenIds([3]) }],
        [...rnn, { cell: 'tanh', lengths: givenIds([0]) }],
      ],
    },
  },
  recurBackward: {
    ...shared,
    torch: 'recur_backward',
    cases: [
      [...rnnBack, { cell: 'tanh' }],
      [
        chance(2, 2, 12),
        small(8, 1),
        real(2, 2, 2),
        real(2, 2, 1),
        { gc: real(2, 2, 2), projection: small(1, 2), lengths, reverse: true },
      ],
      [chance(2, 2, 4), small(3, 1), real(2, 2, 1), real(2, 2, 1), { cell: 'gru', lengths }],
      [real(1, N, 1), small(1, 1), real(1, N, 1), real(1, N, 1), { cell: 'relu' }],
    ],
    invalid: { Shape: [rnnBack], Argument: [[...rnnBack, { cell: 'tanh', gc: real(2, 1, 2) }]] },
  },
};
