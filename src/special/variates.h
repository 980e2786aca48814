// One draw from a distribution whose sampler rejects, and so uses any number of uniform numbers.
#pragma once

#include "kernels/random.h"

// Each is a function of the key and the parameter alone, and gives NaN for a parameter that is negative or
// NaN.

// The logarithm of a draw from Gamma(shape, 1). The draw itself underflows where the shape is small.
double wg_log_gamma_variate(wg_key key, double shape);
double wg_poisson_variate(wg_key key, double rate);

// How y, the logarithm of a gamma variate, moves with the shape while its quantile is held.
double wg_log_gamma_variate_slope(double shape, double y);
