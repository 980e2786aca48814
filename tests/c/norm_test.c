// Normalisation and its gradients, against their formulas in double.
#include "arrays.h"
#include "kernels/norm.h"

// The number of element i of a set, and that of its weight.
static int element_of(const wg_norm_shape *s, int set, int i) {
  return (i / s->length * s->sets + set) * s->length + i % s->length;
}
static int weight_of(const wg_norm_shape *s, int set, int i) { return s->by_set ? set : i; }

// `slopes` starts as zeros.
static void reference(const wg_norm_shape *s, double *y, double *slopes, const array *x, const array *w,
                      const array *b, const array *g) {
  int size = s->runs * s->length;
  double *dw = slopes + elements_in(&x->shape), *db = dw + elements_in(&w->shape);
  for (int set = 0; set < s->sets; set++) {
    double mean = 0, variance = 0, mean_h = 0, mean_hz = 0;
    for (int i = 0; s->centred && i < size; i++) mean += get(x, element_of(s, set, i)) / size;
    for (int i = 0; i < size; i++) variance += pow(get(x, element_of(s, set, i)) - mean, 2) / size;
    double scale = 1 / sqrt(variance + s->eps);
    for (int i = 0; i < size; i++) {
      int at = element_of(s, set, i), weight = weight_of(s, set, i);
      double z = (get(x, at) - mean) * scale, h = get(g, at) * get(w, weight);
      y[at] = z * get(w, weight) + get(b, weight);
      dw[weight] += get(g, at) * z, db[weight] += get(g, at);
      mean_h += s->centred ? h / size : 0, mean_hz += h * z / size;
    }
    for (int i = 0; i < size; i++) {
      int at = element_of(s, set, i);
      double z = (get(x, at) - mean) * scale, h = get(g, at) * get(w, weight_of(s, set, i));
      slopes[at] = (h - mean_h - z * mean_hz) * scale;
    }
  }
}

static void test_norm(wg_norm_shape s) {
  int size = s.runs * s.sets * s.length, weights = s.by_set ? s.sets : s.length;
  array x = new_vector(s.dtype, size), g = new_vector(s.dtype, size), y = new_vector(s.dtype, size);
  array w = new_vector(s.dtype, weights), b = new_vector(s.dtype, weights);
  array slopes = new_vector(s.dtype, size + 2 * weights);
  if (size && !below(4)) put(&x, below(size), NAN);
  double *expected_y = values_of(&y), *expected_slopes = values_of(&slopes);
  memset(expected_slopes, 0, sizeof(double) * (size + 2 * weights));
  reference(&s, expected_y, expected_slopes, &x, &w, &b, &g);
  wg_standardise(&s, y.data, x.data, w.data, b.data);
  char *dw = (char *)slopes.data + size * wg_itemsize(s.dtype);
  wg_standardise_backward(&s, slopes.data, dw, dw + weights * wg_itemsize(s.dtype), x.data, w.data, g.data);
  // In float64 the reference, which adds in order, is the less exact.
  double tolerance = s.dtype == WG_FLOAT32 ? 2e-6 : 1e-12;
  CHECK(is_near(&y, expected_y, tolerance));
  CHECK(is_near(&slopes, expected_slopes, tolerance));
  FREE(x.block, g.block, y.block, w.block, b.block, slopes.block, expected_y, expected_slopes);
}

// However the sum of equal elements rounds, they are centred to zero.
static void test_equal_elements(void) {
  float x[7], y[7], one = 1, zero = 0;
  for (int i = 0; i < 7; i++) x[i] = 1000.1f;
  wg_standardise(&(wg_norm_shape){WG_FLOAT32, 1, 1, 7, true, true, 1e-5}, y, x, &one, &zero);
  for (int i = 0; i < 7; i++) CHECK(y[i] == 0);
}

int main(void) {
  FOR_EACH_DTYPE(dtype, wg_is_float) {
    for (int i = 0; i < 500; i++) {
      bool by_set = below(2);
      test_norm((wg_norm_shape){dtype, by_set ? below(4) : 1, ONE_OF(0, 1, 2, 3, 7, 19),
                                ONE_OF(0, 1, 2, 3, 4, 5, 7, 8, 17, 64, 515), below(2), by_set, 0.5});
    }
    // Rows too long for each part to have a copy of the weights' gradients.
    test_norm((wg_norm_shape){dtype, 1, 9, 7001, true, false, 0.5});
    test_norm((wg_norm_shape){dtype, 1, 3, 21001, true, false, 0.5});
  }
  test_equal_elements();
  return CHECK_DONE();
}
