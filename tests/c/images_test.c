// Resampling and sampling against one element at a time, and CTC against a sum over every path.
#include "arrays.h"
#include "images/kernels/ctc.h"
#include "images/kernels/sample.h"
#include "kernels/resample.h"

static void test_taps(wg_dtype dtype) {
  wg_lanes in = {ONE_OF(0, 1, 3, 33, 70), 1 + below(6), ONE_OF(0, 1, 1, 2, 7, 8, 11, 34)}, to = in;
  to.length = 1 + below(6);
  array x = new_vector(dtype, in.outer * in.length * in.inner),
        out = new_vector(dtype, to.outer * to.length * to.inner);
  sprinkle_specials(&x);
  double *expected = values_of(&out);
  wg_tap taps[12];
  int count = below(COUNT_OF(taps));
  for (int k = 0; k < count; k++) {
    taps[k] = (wg_tap){below(to.length), below(in.length), (below(9) - 4) / 4.0};
    for (int lane = 0; lane < in.outer * in.inner; lane++)
      expected[in_lane(to, lane, taps[k].to)] += taps[k].weight * get(&x, in_lane(in, lane, taps[k].from));
  }
  wg_add_taps(&(wg_tapping){dtype, in, to.length, out.data, x.data, taps, count});
  CHECK(holds(&out, expected));
  FREE(x.block, out.block, expected);
}

static void test_sampling(wg_dtype dtype, wg_sampled made) {
  int batch = below(3), channels = below(4), length = 1 + below(7), taps = 1 + below(4), points = below(11);
  int sizes[] = {batch * channels * length, batch * taps * points, batch * channels * points};
  array of[3], ids = new_vector(WG_INT32, sizes[WG_SAMPLED_W]);
  for (int k = 0; k < 3; k++) of[k] = new_vector(dtype, sizes[k]);
  double *expected = values_of(&of[made]);
  memset(expected, 0, sizes[made] * sizeof(double));
  for (int i = 0; i < sizes[WG_SAMPLED_W]; i++) {
    int id = (int)get(&ids, i), b = i / points / taps;
    for (int c = 0; c < channels && id >= 0 && id < length; c++) {
      int at[] = {(b * channels + c) * length + id, i, (b * channels + c) * points + i % points};
      expected[at[made]] +=
          get(&of[(made + 1) % 3], at[(made + 1) % 3]) * get(&of[(made + 2) % 3], at[(made + 2) % 3]);
    }
  }
  wg_sample(&(wg_sampling){
      made, dtype, batch, channels, length, taps, points, {of[0].data, of[1].data, of[2].data}, ids.data});
  CHECK(holds(&of[made], expected));
  FREE(of[0].block, of[1].block, of[2].block, ids.block, expected);
}

// Whether the path, which has a digit for each frame, gives the labels once its repeats and blanks are gone.
static bool spells(int path, const wg_ctc_batch *batch, const wg_ctc_example *e) {
  int found = 0;
  for (int t = 0, before = -1; t < e->frames; t++, before = path % batch->classes, path /= batch->classes) {
    int class = path % batch->classes;
    if (class == before || class == batch->blank) continue;
    if (found == e->label_count || e->labels[found++] != class) return false;
  }
  return found == e->label_count;
}

static void test_ctc(wg_dtype dtype) {
  int classes = ONE_OF(2, 3, 5), frames = below(classes == 5 ? 5 : 8), blank = below(classes), labels[4];
  for (int k = 0; k < COUNT_OF(labels); k++) labels[k] = (blank + 1 + below(classes - 1)) % classes;
  array x = new_vector(dtype, frames * classes), slopes = new_vector(dtype, frames * classes),
        loss = new_vector(dtype, 1);
  wg_ctc_example e = {x.data, NULL, slopes.data, labels, frames, below(5)};
  wg_ctc_batch batch = {dtype, 1, classes, classes, blank, false, &e};
  double total = 0, *expected = values_of(&slopes);
  memset(expected, 0, sizeof(double) * frames * classes);
  for (int path = 0, paths = (int)pow(classes, frames); path < paths; path++) {
    if (!spells(path, &batch, &e)) continue;
    double sum = 0;
    for (int t = 0, rest = path; t < frames; t++, rest /= classes)
      sum += get(&x, t * classes + rest % classes);
    for (int t = 0, rest = path; t < frames; t++, rest /= classes)
      expected[t * classes + rest % classes] += exp(sum);
    total += exp(sum);
  }
  for (int i = 0; i < frames * classes; i++) expected[i] = exp(get(&x, i)) - expected[i] / total;
  for (int pass = 0; pass < 2; pass++, e.loss = loss.data, e.slopes = NULL) {
    array work = new_vector(dtype, (int)wg_ctc_work(&e));
    e.work = work.data;
    wg_ctc(&batch);
    free(work.block);
  }
  CHECK(is_near(&slopes, expected, 100 * epsilon(dtype)));
  CHECK(total > 0 ? is_near(&loss, &(double){-log(total)}, 100 * epsilon(dtype)) : get(&loss, 0) == INFINITY);
  FREE(x.block, slopes.block, loss.block, expected);
}

int main(void) {
  FOR_EACH_DTYPE(dtype, wg_is_float) {
    for (int i = 0; i < 300; i++) test_taps(dtype), test_sampling(dtype, i % 3), test_ctc(dtype);
  }
  return CHECK_DONE();
}
