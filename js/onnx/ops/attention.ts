// Attention, its linear form, and rotary embeddings.
import { scan } from '../../compile/control.js';
import { cat, scaledDotProductAttention, stack, where, zeros } from '../../ops/all.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { Node, Operators } from '../operator.js';
import { constant, count, expect, padded, trailing } from './dims.js';

/** [batch, length, heads * width] as [batch, heads, length, width]. */
const apart = (x: Tensor, heads: number) => (x.ndim === 3 ? x.unflatten(2, [heads, -1]).transpose(1, 2) : x);

const together = (y: Tensor, like: Tensor) => (like.ndim === 3 ? y.transpose(1, 2).flatten(2) : y);

function attend(node: Node) {
  node.ignore('softmax_precision');
  const [qHeads, kvHeads] = [node.int('q_num_heads', 0), node.int('kv_num_heads', 0)];
  const [isCausal, cap, given] = [node.flag('is_causal'), node.float('softcap', 0), node.float('scale', NaN)];
  const shown = node.int('qk_matmul_output_mode', 0);
  if (shown < 0 || shown > 3) node.refuse('with this qk_matmul_output_mode is not supported');
  return (
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask?: Tensor,
    pastKey?: Tensor,
    pastValue?: Tensor,
    lengths?: Tensor,
  ) => {
    const extended = (x: Tensor, past?: Tensor) => (past ? cat([past, apart(x, kvHeads)], 2) : apart(x, kvHeads));
    const [q, k, v] = [apart(query, qHeads), extended(key, pastKey), extended(value, pastValue)];
    const [, heads, queries, width] = q.shape;
    const scale = Number.isNaN(given) ? width ** -0.5 : given;
    const isFused = !cap && node.outputs < 4;
    const isPlain = isFused && !mask && !pastKey && !lengths;

    const keys = count(k.shape[2]);
    const asBias = (x: Tensor) => (x.dtype === 'bool' ? where(x, constant(0, q.dtype), -Infinity) : x.to(q.dtype));
    const biases = mask ? [padded(asBias(mask), [0, keys.size - mask.shape[mask.ndim - 1]], { value: -Infinity })] : [];
    if (lengths) biases.push(asBias(keys.lt(trailing(lengths, 3))));
    if (isCausal && !isPlain) {
      const earlier = pastKey?.shape[2] ?? (lengths ? trailing(lengths, 3).sub(queries) : 0);
      biases.push(asBias(keys.le(count(queries).unsqueeze(1).add(earlier))));
    }
    const attnMask = biases.length ? biases.reduce((a, b) => a.add(b)) : undefined;
    if (isFused) {
      const options = { attnMask, scale, isCausal: isCausal && isPlain, enableGqa: heads !== k.shape[1] };
      return [together(scaledDotProductAttention(q, k, v, options), query), k, v];
    }

    const shared = (x: Tensor) => x.repeatInterleave(heads / x.shape[1], 1);
    const scores = q.matmul(shared(k).mT).mul(scale);
    const capped = cap ? scores.div(cap).tanh().mul(cap) : scores;
    const masked = capped.add(attnMask ?? 0);
    const isBlind = masked.eq(-Infinity).all(-1, { keepdim: true });
    const weights = where(isBlind, 0, where(isBlind, 0, masked).softmax());
    return [together(weights.matmul(shared(v)), query), k, v, [scores, capped, masked, weights][shown]];
  };
}

/** The state of each head is a matrix, which decays, and takes in an outer product at each step. */
function linearAttention(node: Node) {
  node.ignore('chunk_size');
  const [qHeads, heads, given] = [node.int('q_num_heads'), node.int('kv_num_heads'), node.float('scale', 0)];
  const needs = node.choice('update_rule', {
    gated_delta: 'true,true',
    linear: 'false,false',
    gated: 'true,false',
    delta: 'false,true',
  });
  if (needs !== `${[!!node.types[4], !!node.types[5]]}`) node.refuse('has not the inputs that its update_rule needs');
  return (query: Tensor, key: Tensor, value: Tensor, past?: Tensor, decay?: Tensor, beta?: Tensor) => {
    const [batch, width] = [query.shape[0], query.shape[2] / qHeads];
    const steps = (x: Tensor, ...shape: number[]) => x.unflatten(2, shape).transpose(0, 1);
    const rows = {
      q: steps(query, heads, qHeads / heads, width),
      k: steps(key, heads, width, 1),
      v: steps(value, heads, 1, -1),
      ...(decay && { decay: steps(decay.exp(), heads, -1, 1) }),
      ...(beta && { beta: steps(beta, -1, 1, 1) }),
    };
    const advance = (old: Tensor, row: typeof rows): [Tensor, Tensor] => {
      const state = row.decay ? old.mul(row.decay) : old;
      const next = state.add(row.k.mul(row.beta ? row.v.sub(row.k.mT.matmul(state)).mul(row.beta) : row.v));
      return [next, row.q.matmul(next)];
    };
    const [state, y] = scan(
      advance,
      past ?? zeros([batch, heads, width, rows.v.shape[4]], { dtype: query.dtype }),
      rows,
    );
    return [
      y
        .transpose(0, 1)
        .flatten(2)
        .mul(given || width ** -0.5),
      state,
    ];
  };
}

function rotaryEmbedding(node: Node) {
  const [isInterleaved, heads, stated] = [
    node.flag('interleaved'),
    node.int('num_heads', 0),
    node.int('rotary_embedding_dim', 0),
  ];
  return (input: Tensor, cosines: Tensor, sines: Tensor, positions?: Tensor) => {
    const x = apart(input, heads);
    const width = stated || x.shape[3];
    expect(width % 2 === 0, 'RotaryEmbedding turns an even number of elements');
    const [cos, sin] = [cosines, sines].map((table) =>
      (positions?.embedding(table) ?? table).slice(-1, 0, width / 2).unsqueeze(1),
    );
    const dim = isInterleaved ? -1 : -2;
    const [a, b] = x
      .slice(3, 0, width)
      .unflatten(3, isInterleaved ? [-1, 2] : [2, -1])
      .unbind(dim);
    const turned = stack([a.mul(cos).sub(b.mul(sin)), a.mul(sin).add(b.mul(cos))], dim).flatten(3);
    return together(width < x.shape[3] ? cat([turned, x.slice(3, width)], 3) : turned, input);
  };
}

export const attention: Operators = {
  Attention: ['data data data data? data? data? fixed?', attend],
  LinearAttention: ['data data data data? data? data?', linearAttention],
  RotaryEmbedding: ['data fixed fixed fixed?', rotaryEmbedding],
};
