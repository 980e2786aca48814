#include "tuned/kernels/convolve.h"

#include "kernels/common.h"
#include "kernels/parallel.h"

void wg_finish_image(const wg_epilogue *last, float *image, ptrdiff_t first, int32_t count) {
  image += first;
  const float *residual = last->residual ? last->residual + first : NULL;
  f32x4 least = last->least, most = last->most;
  if (residual || last->least > -INFINITY || last->most < INFINITY) {
    int32_t i = 0;
    for (; i <= count - 4; i += 4) {
      f32x4 sum = residual ? v_load(image + i) + v_load(residual + i) : v_load(image + i);
      v_store(image + i, v_at_most(v_at_least(sum, least), most));
    }
#pragma clang loop vectorize(disable)
    for (; i < count; i++) {
      f32x4 sum = residual ? image[i] + residual[i] : image[i];
      image[i] = v_at_most(v_at_least(sum, least), most)[0];
    }
  }
  if (last->activation) last->activation(count, image, (const void *[]){image});
}

void wg_run_blocks(void (*task)(void *context, int32_t block), void *context, int32_t blocks, double work) {
  enum { MANY_BLOCKS = 6 };
  wg_parallel(task, context, blocks, blocks < MANY_BLOCKS ? 0 : work);
}
