// Connectionist temporal classification, by the forward-backward algorithm on logarithms.
#pragma once

#include "kernels/array.h"

// One example. Its rows of `classes` log-probabilities, and of slopes, lie `step` elements apart.
typedef struct {
  const void *log_probs;
  void *loss, *slopes; // one of these is NULL
  const int32_t *labels;
  int32_t frames, label_count;
  void *work; // wg_ctc_work elements
} wg_ctc_example;

typedef struct {
  wg_dtype dtype;
  int32_t count, classes, step, blank;
  bool zero_infinity;
  const wg_ctc_example *examples;
} wg_ctc_batch;

double wg_ctc_work(const wg_ctc_example *example);

// loss = -log of the probability of all the paths that spell the labels. In its first `frames` rows,
// slopes = exp(log_probs) - the share of those paths that has each class there, as in PyTorch.
void wg_ctc(const wg_ctc_batch *batch);
