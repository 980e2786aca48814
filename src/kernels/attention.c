#include "kernels/attention.h"

#include "kernels/parallel.h"
#include "kernels/plane.h"
#include "kernels/random.h"
#include "kernels/scratch.h"
#include "kernels/vmath.h"

typedef struct {
  wg_attention of;
  void *out, *dk, *dv; // `out` is y, or in the backward pass dq
  wg_strided g;
} job;

// One head of each operand, as [positions, features].
typedef struct {
  const wg_attention *of;
  wg_matrix q, k, v, mask;
  bool skips; // the scores that causality hides are left out
  int32_t index;
} head;

// Head `index` of x[batch, positions, heads, features], where heads are numbered as [batch, heads].
WG_OUTLINE wg_matrix head_in(const wg_attention *of, wg_strided x, int32_t index) {
  if (!x.data) return (wg_matrix){0};
  ptrdiff_t first = index / of->heads * x.strides[0] + index % of->heads * x.strides[2];
  return (wg_matrix){element_at(x.data, x.dtype, first), x.strides[1], x.strides[3]};
}

WG_OUTLINE wg_matrix head_in_result(const wg_attention *of, void *data, int32_t positions, int32_t features,
                                    int32_t index) {
  int32_t row = of->heads * features;
  return head_in(of, (wg_strided){data, of->q.dtype, (int32_t[]){positions * row, row, features, 1}}, index);
}

// A hidden key has a weight of zero. That is the same as leaving it out, unless it meets NaN or an infinity.
WG_OUTLINE head head_of(const wg_attention *of, int32_t index) {
  head h = {of,
            head_in(of, of->q, index),
            head_in(of, of->k, index),
            head_in(of, of->v, index),
            head_in(of, of->mask, index),
            .index = index};
  h.skips = of->causal && wg_all_finite(of->v.dtype, of->keys, of->values, h.v);
  return h;
}

// How many keys matter to the queries before `end`.
static int32_t keys_seen(const head *h, int32_t end) {
  return h->skips ? smaller(h->of->keys, end) : h->of->keys;
}

enum {
  FORWARD_KEYS = 256,    // whose scores stay in the L1 cache
  FORWARD_QUERIES = 128, // of one chunk
  BACKWARD_KEYS = 1024,  // whose scores and their gradients fill the scratch
  DEPTH = 64,
};

// Draws the numbers for up to DEPTH weights of a query, from this key on, and gives where they start in
// `room`.
WG_OUTLINE const float *draw(const head *h, int32_t query, int32_t key, int32_t keys, float room[DEPTH + 4]) {
  const wg_attention *of = h->of;
  int32_t heads = of->batch / of->groups * of->heads;
  const uint32_t *words = strided_from(of->seeds, 0, h->index / heads).data;
  uint64_t first = ((uint64_t)(h->index % heads) * of->queries + query) * of->keys + key;
  int32_t skipped = (int32_t)(first % 4);
  wg_draw_uniform_part((wg_key){{words[0], words[of->seeds.strides[1]]}}, (uint32_t)(first / 4),
                       blocks_in(skipped + keys, 4), room);
  return room + skipped;
}

// What a weight that is not dropped is multiplied by.
static double boost_of(const wg_attention *of) { return of->dropout < 1 ? 1 / (1 - of->dropout) : 0; }

#define TEMPLATE "kernels/attention_template.h"
#include "kernels/each_float.h"

static double flops_in(const wg_attention *of) {
  return 2.0 * of->batch * of->heads * of->queries * of->keys * (of->features + of->values + WG_ELEMENT_WORK);
}

void wg_attend(const wg_attention *attention, void *y) {
  int32_t chunks = attention->batch * attention->heads * blocks_in(attention->queries, FORWARD_QUERIES);
  wg_parallel(FOR_DTYPE(attention->q.dtype, attend), &(job){*attention, y}, chunks, flops_in(attention));
}

void wg_attend_backward(const wg_attention *attention, void *dq, void *dk, void *dv, wg_strided g) {
  wg_parallel(FOR_DTYPE(g.dtype, backward), &(job){*attention, dq, dk, dv, g},
              attention->batch * attention->heads, 2.5 * flops_in(attention));
}
