// The optimizers for each float type (see each_float.h and update.c). Settings and pointers come by value,
// so that the compiler knows that they hold for the whole loop, and works out their products before it.

// A rule works in whole vectors, and these are the one at element `i`.
#define LOAD(array) v_load((const real *)(array) + i)
#define STORE(array, x) v_store((real *)(array) + i, x)
#define STORE_MOMENT(array, x) STORE(array, v_select(v_abs(x) < BY_TYPE(FLT_MIN, DBL_MIN), 0, x))

// The direction to descend. Without decay, an infinite weight must not make it NaN.
WG_INLINE vec TYPED(slope)(vec gradient, vec weight, double maximize, double decay) {
  vec slope = gradient * (real)(maximize != 0 ? -1 : 1);
  return decay != 0 ? v_fma(weight, (real)decay, slope) : slope;
}

static void TYPED(sgd)(wg_settings s, wg_update u) {
  real undamped = (real)(u.step == 1 ? 1 : 1 - s.dampening);
  for (int32_t i = 0; i < u.n; i += LANES) {
    vec weight = LOAD(u.weights), slope = TYPED(slope)(LOAD(u.gradient), weight, s.maximize, s.weight_decay);
    if (u.moments[0]) {
      vec velocity = v_fma(LOAD(u.moments[0]), (real)s.momentum, slope * undamped);
      STORE_MOMENT(u.moments[0], velocity);
      slope = s.nesterov != 0 ? v_fma(velocity, (real)s.momentum, slope) : velocity;
    }
    STORE(u.weights, v_fma(slope, (real)-s.lr, weight));
  }
}

static void TYPED(adam)(wg_settings s, wg_update u) {
  double coupled_decay = s.decoupled != 0 ? 0 : s.weight_decay;
  real shrink = (real)(s.decoupled != 0 ? 1 - s.lr * s.weight_decay : 1);
  // Both bias corrections move out of the loop, into the rate and epsilon.
  double correction = sqrt(1 - u.powers[1]);
  real rate = (real)(-s.lr * correction / (1 - u.powers[0])), eps = (real)(s.eps * correction);
  // A weight that has never had a gradient, as in most rows of an embedding, need not be read or written.
  bool can_rest = s.weight_decay == 0 && eps > 0;
  for (int32_t i = 0; i < u.n; i += LANES) {
    vec gradient = LOAD(u.gradient), mean = LOAD(u.moments[0]), square = LOAD(u.moments[1]);
    if (can_rest && !v_any((vec_bits)gradient | (vec_bits)mean | (vec_bits)square)) continue;
    vec weight = LOAD(u.weights), slope = TYPED(slope)(gradient, weight, s.maximize, coupled_decay);
    mean = v_fma(slope - mean, (real)(1 - s.beta1), mean);
    square = v_fma(square, (real)s.beta2, slope * (real)(1 - s.beta2) * slope);
    STORE_MOMENT(u.moments[0], mean);
    STORE_MOMENT(u.moments[1], square);
    if (u.moments[2]) {
      square = v_max(LOAD(u.moments[2]), square);
      STORE_MOMENT(u.moments[2], square);
    }
    STORE(u.weights, v_fma(mean / (v_sqrt(square) + eps), rate, weight * shrink));
  }
}

static void TYPED(rmsprop)(wg_settings s, wg_update u) {
  for (int32_t i = 0; i < u.n; i += LANES) {
    vec weight = LOAD(u.weights), slope = TYPED(slope)(LOAD(u.gradient), weight, s.maximize, s.weight_decay);
    vec square = v_fma(LOAD(u.moments[0]), (real)s.alpha, slope * (real)(1 - s.alpha) * slope);
    STORE_MOMENT(u.moments[0], square);
    if (u.moments[2]) {
      vec mean = LOAD(u.moments[2]);
      mean = v_fma(slope - mean, (real)(1 - s.alpha), mean);
      STORE_MOMENT(u.moments[2], mean);
      square = v_fma(-mean, mean, square);
    }
    vec move = slope / (v_sqrt(square) + (real)s.eps);
    if (u.moments[1]) {
      move = v_fma(LOAD(u.moments[1]), (real)s.momentum, move);
      STORE_MOMENT(u.moments[1], move);
    }
    STORE(u.weights, v_fma(move, (real)-s.lr, weight));
  }
}

#undef LOAD
#undef STORE
#undef STORE_MOMENT
