// The optimizers against PyTorch's documented formulas, one weight at a time in double.
#include <float.h>

#include "arrays.h"
#include "kernels/update.h"

typedef struct {
  double weight, moments[WG_MAX_MOMENTS];
} state;
typedef void reference(const wg_settings *s, const wg_update *u, state *x, double gradient);

static void sgd(const wg_settings *s, const wg_update *u, state *x, double gradient) {
  gradient += s->weight_decay * x->weight;
  if (u->moments[0]) {
    x->moments[0] = u->step == 1 ? gradient : s->momentum * x->moments[0] + (1 - s->dampening) * gradient;
    gradient = s->nesterov ? gradient + s->momentum * x->moments[0] : x->moments[0];
  }
  x->weight -= s->lr * gradient;
}

static void adam(const wg_settings *s, const wg_update *u, state *x, double gradient) {
  if (s->decoupled)
    x->weight -= s->lr * s->weight_decay * x->weight;
  else
    gradient += s->weight_decay * x->weight;
  x->moments[0] = s->beta1 * x->moments[0] + (1 - s->beta1) * gradient;
  x->moments[1] = s->beta2 * x->moments[1] + (1 - s->beta2) * gradient * gradient;
  x->moments[2] = fmax(x->moments[2], x->moments[1]);
  double mean = x->moments[0] / (1 - pow(s->beta1, u->step));
  double square = x->moments[u->moments[2] ? 2 : 1] / (1 - pow(s->beta2, u->step));
  x->weight -= s->lr * mean / (sqrt(square) + s->eps);
}

static void rmsprop(const wg_settings *s, const wg_update *u, state *x, double gradient) {
  gradient += s->weight_decay * x->weight;
  x->moments[0] = s->alpha * x->moments[0] + (1 - s->alpha) * gradient * gradient;
  if (u->moments[2]) x->moments[2] = s->alpha * x->moments[2] + (1 - s->alpha) * gradient;
  double move = gradient / (sqrt(x->moments[0] - x->moments[2] * x->moments[2]) + s->eps);
  if (u->moments[1]) move = x->moments[1] = s->momentum * x->moments[1] + move;
  x->weight -= s->lr * move;
}

enum { MOST_WEIGHTS = 14, STEPS = 5 };

// The optimizer needs its first `least` moments, and may have `most`.
static void test_optimizer(wg_update_kernel *kernel, reference *expected, int least, int most) {
  wg_settings settings = {.lr = 0.1,
                          .weight_decay = below(2) * 0.05,
                          .maximize = below(2),
                          .momentum = 0.8,
                          .dampening = below(2) * 0.25,
                          .nesterov = below(2),
                          .beta1 = 0.9,
                          .beta2 = 0.7,
                          .eps = 0.125,
                          .decoupled = below(2),
                          .alpha = 0.85};
  wg_dtype dtype = ONE_OF(WG_FLOAT32, WG_FLOAT64);
  int n = below(MOST_WEIGHTS + 1);
  array weights = new_vector(dtype, n), gradient = new_vector(dtype, n);
  wg_update update = {dtype, n, 0, weights.data, gradient.data};
  for (int i = 0; i < most; i++)
    update.moments[i] = i < least || below(2) ? calloc(n + !n, wg_itemsize(dtype)) : NULL;
  state states[MOST_WEIGHTS] = {0};
  for (int i = 0; i < n; i++) states[i].weight = get(&weights, i);

  int idle = below(3); // the steps before any weight has a gradient
  for (int step = 1; step <= STEPS; step++) {
    update.step = step;
    for (int i = 0; i < n; i++)
      put(&gradient, i, i / 4 % STEPS < step - idle && below(3) ? between(-2, 2) : 0);
    kernel(&settings, &update);
    for (int i = 0; i < n; i++) {
      expected(&settings, &update, &states[i], settings.maximize ? -get(&gradient, i) : get(&gradient, i));
      double tolerance = 8 * step * epsilon(dtype); // values stay below 8, and each step rounds them anew
      CHECK(fabs(get(&weights, i) - states[i].weight) <= tolerance);
      for (int j = 0; j < most; j++)
        if (update.moments[j])
          CHECK(fabs(element_value(update.moments[j], dtype, i) - states[i].moments[j]) <= tolerance);
    }
  }
  FREE(weights.block, gradient.block, update.moments[0], update.moments[1], update.moments[2]);
}

static void test_moments_flush(wg_update_kernel *kernel) {
  wg_settings settings = {.lr = 0.1, .momentum = 0.5, .beta1 = 0.5, .beta2 = 0.5, .eps = 1e-8, .alpha = 0.5};
  float weight = 1, gradient = 0, first = FLT_MIN, second = FLT_MIN;
  kernel(&settings, &(wg_update){WG_FLOAT32, 1, 2, &weight, &gradient, {&first, &second}});
  CHECK(weight == 1 && first == 0 && (second == 0 || kernel == wg_update_sgd));
}

int main(void) {
  for (int i = 0; i < 300; i++) {
    test_optimizer(wg_update_sgd, sgd, 0, 1);
    test_optimizer(wg_update_adam, adam, 2, 3);
    test_optimizer(wg_update_rmsprop, rmsprop, 1, 3);
  }
  test_moments_flush(wg_update_sgd);
  test_moments_flush(wg_update_adam);
  test_moments_flush(wg_update_rmsprop);
  return CHECK_DONE();
}
