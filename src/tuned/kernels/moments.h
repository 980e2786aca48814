// The sums of batch normalisation, down the columns of float32 [rows, channels]. The channels fill whole
// vectors.
#pragma once

#include <stdint.h>

typedef struct {
  int32_t rows, channels;
  const float *x;
  const float *g, *mean; // for the gradient; else NULL
  float *first, *second;
} wg_moments_job;

// first = mean(x) and second = sum((x - mean)^2); or with `g`, first = sum(g) and second = sum(g * (x -
// mean)).
void wg_column_moments(const wg_moments_job *job);
