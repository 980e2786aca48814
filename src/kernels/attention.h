// Attention that keeps no matrix of scores: y = dropout(softmax(q @ transpose(k) * scale + mask)) @ v,
// for each head.
#pragma once

#include "kernels/array.h"

enum { WG_MOST_HEAD_FEATURES = 256 };

// q: [batch, queries, heads, features]
// k: [batch, keys, heads, features]
// v: [batch, keys, heads, values]
// y: [batch, queries, heads, values]
// mask: [batch, queries, heads, keys], of the operands' dtype, or else bool and true where a query may look
// seeds: [groups, 2], the words of a random key for each of as many equal parts of the batch
//
// Operands have any strides, and results are row-major. No extent is zero, and neither `features` nor
// `values` is above WG_MOST_HEAD_FEATURES. A query whose scores are all -infinity gets zeros if there is a
// mask, and NaN if there is not. The data of `mask` is NULL if there is none, and that of `seeds` if nothing
// is dropped. A weight is dropped where its group's uniform draw of [batch, heads, queries, keys] is below
// `dropout`.
typedef struct {
  int32_t batch, heads, queries, keys, features, values;
  bool causal; // query i sees the keys up to i
  double scale;
  wg_strided q, k, v, mask, seeds;
  int32_t groups;
  double dropout;
} wg_attention;

void wg_attend(const wg_attention *attention, void *y);

// The gradients of q, k and v, where g is that of y.
void wg_attend_backward(const wg_attention *attention, void *dq, void *dk, void *dv, wg_strided g);
