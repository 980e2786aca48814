// The special functions of one double. The methods need these, so they are in the core, and are written to be
// small. docs/numerics.md gives their measured errors.
#pragma once

#include <stdbool.h>

// By the loops of the ops, since the C library's logarithm would bring 4 KB of tables.
double wg_ln(double x);
double wg_ln1p(double x);

double wg_log_gamma(double x);

// The nth derivative of digamma, for n up to WG_MOST_POLYGAMMA, past which n! overflows.
enum { WG_MOST_POLYGAMMA = 170 };
double wg_polygamma(double x, int n);

// The x >= 0 at which erf(x) = y and erfc(x) = rest. The smaller of the two decides, and must be exact.
double wg_inverse_erf(double y, double rest);

// The modified Bessel function of the first kind, times exp(-|x|) if it is scaled. Past WG_MOST_BESSEL, its
// series would overflow before its expansion holds.
enum { WG_MOST_BESSEL = 32 };
double wg_bessel_i(double x, int n, bool is_scaled);
