// One direction of one layer of an LSTM, a GRU or a plain RNN, over a whole sequence. Arrays are row-major.
#pragma once

#include "recurrent/kernels/factor.h"

// What a step keeps for the backward pass is its `gates`, a block of `hidden` numbers for each name here.
typedef enum {
  WG_LSTM,     // input, forget, candidate, output; tanh(c); and with a projection, what is projected
  WG_GRU,      // reset, update, the state's term of the candidate; the candidate
  WG_TANH_RNN, // h
  WG_RELU_RNN, // h
} wg_cell;

// How many blocks the terms and the weight have, and how many the gates have.
static inline int32_t wg_term_blocks(wg_cell cell) { return cell == WG_LSTM ? 4 : cell == WG_GRU ? 3 : 1; }
static inline int32_t wg_gate_blocks(wg_cell cell, bool is_projected) {
  return cell == WG_LSTM ? 5 + is_projected : cell == WG_GRU ? 4 : 1;
}

typedef struct {
  wg_cell cell;
  wg_dtype dtype;
  int32_t steps, batch;
  int32_t hidden, width;  // of c and of h, which differ only with a projection; both are positive
  bool is_reversed;       // it runs from the last step to the first
  const int32_t *lengths; // [batch], or NULL. At a step past its length, an example's state stays as it is.

  // Going forward these are the transposes of weight[blocks * hidden, width] and projection[width, hidden],
  // and going back they are those matrices. The second has no data if there is no projection.
  wg_factor weight, projection;
} wg_recurrence;

typedef struct {
  const void *terms;   // [steps, batch, blocks * hidden]: what the input and the biases add to the gates
  const void *bias;    // [blocks * hidden] or NULL: what a GRU adds to the state's terms
  const void *h0, *c0; // [batch, width] and, for an LSTM, [batch, hidden]
  void *h, *c;         // the state after each step
  void *gates;         // zeros past an example's length
  wg_loop *sigmoid, *activation; // the second is tanh, or a plain RNN's relu
} wg_forward_pass;

void wg_recur(const wg_recurrence *r, const wg_forward_pass *pass);

typedef struct {
  const void *gates;
  const void *before;  // [steps, batch, hidden]: the state before each step; c for an LSTM, and else h
  const void *gh, *gc; // the cotangents of h and, unless it is NULL, of c
  void *dterms, *dh0, *dc0;

  // The cotangents of the one product that `dterms` does not cover: of a GRU's product with the weight, or
  // of an LSTM's with the projection. Others have none.
  void *dproduct;
} wg_backward_pass;

void wg_recur_backward(const wg_recurrence *r, const wg_backward_pass *pass);
