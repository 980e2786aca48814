// Batch normalisation in training, on images whose channels come last. One kernel takes the sums, and the
// rest is element-wise, so it fuses with the activation that follows.
#include "ops/classes.h"
#include "ops/normalising.h"
#include "tuned/channels_last.h"
#include "tuned/kernels/moments.h"

extern wg_op wg_op_reshape, wg_op_permute, wg_op_sum, wg_op_standardise, wg_op_standardiseBackward;

static bool moments_infer(wg_node *n) {
  n->outs[0]->shape = n->outs[1]->shape = WG_DIMS(wg_extent(n->in[0], 3));
  return true;
}

static void moments_kernel(const wg_node *n) {
  wg_moments_job job = {n->in[0]->size / n->out->size, n->out->size, (float *)n->in[0]->data,
                        .first = (float *)n->outs[0]->data, .second = (float *)n->outs[1]->data};
  if (n->count > 1) job.g = (float *)n->in[1]->data, job.mean = (float *)n->in[2]->data;
  wg_column_moments(&job);
}

static const wg_op wg_op_moments = {.name = "moments",
                                    .class = WG_UNTRACKED,
                                    .form = WG_PIECES,
                                    .outputs = 2,
                                    .infer = moments_infer,
                                    .kernel = moments_kernel,
                                    .dense = true};

// Output j of that op. Its nodes are merged afterwards.
static wg_tensor *moment(int j, wg_tensor *x, wg_tensor *g, wg_tensor *mean) {
  wg_list results = {0};
  wg_apply_all(&wg_op_moments, (wg_tensor *[]){x, g, mean}, g ? 3 : 1, NULL, &results);
  wg_tensor **both = wg_list_take(&results);
  return wg_failed() ? &wg_poison : both[j];
}

static wg_tensor *before_reshapes(wg_tensor *t) {
  while (wg_made_by(t, &wg_op_reshape) && !wg_under_view(t)) t = t->node->in[0];
  return t;
}

// The image with the channels last that t[batch, channels, ...] has the elements of, if the kernel takes it.
static wg_tensor *image_in(wg_tensor *t) {
  wg_tensor *image = wg_under_view(before_reshapes(t));
  if (wg_made_by(image, &wg_op_detach)) image = image->node->in[0];
  return image && image->dtype == WG_FLOAT32 && image->size && wg_extent(image, 0) == wg_extent(t, 0) &&
                 wg_extent(image, 3) == wg_extent(t, 1) && wg_extent(image, 3) % 4 == 0
             ? image
             : NULL;
}

static bool normalise(const wg_node *n, wg_tensor **in, wg_list *results) {
  wg_norm_shape how = wg_norm_shape_of(n);
  wg_tensor *x = image_in(in[0]);
  if (!x || !how.by_set || !how.centred) return false;
  double samples = (double)how.runs * how.length;
  wg_tensor *mean = moment(0, x, NULL, NULL), *image;
  wg_tensor *precision = wg_rsqrt(wg_add(wg_div(moment(1, x, NULL, NULL), samples), how.eps));
  wg_tensor *scale = wg_mul(precision, in[1]), *g = NULL, *dw = NULL, *db = NULL;
  if (n->op == &wg_op_standardise) {
    image = wg_add(wg_mul(wg_sub(wg_identity(x), mean), scale), in[2]);
  } else {
    wg_dims shape = wg_channels_first(x)->shape;
    g = before_reshapes(in[2]);
    g = wg_channels_last(wg_reshape(g, shape));
    db = moment(0, x, g, mean), dw = wg_mul(moment(1, x, g, mean), precision);
    wg_tensor *trend = wg_mul(wg_sub(x, mean), wg_div(wg_mul(dw, precision), samples));
    image = wg_mul(wg_sub(wg_sub(g, wg_div(db, samples)), trend), scale);
  }
  wg_give(results, wg_reshape(wg_channels_first(image), n->out->shape));
  wg_give(results, dw), wg_give(results, db);
  return true;
}

// ---- The running statistics come from the same sums ----

// What a tensor sums for each channel, or NULL.
static wg_tensor *summed_by_channel(const wg_tensor *t) {
  const wg_node *n = wg_made_by(t, &wg_op_sum);
  return n && n->in[0]->shape.count == 4 && wg_reduced_dims(n) == 0xD ? n->in[0] : NULL;
}

// For sum(x) / samples.
static wg_tensor *mean_of(const wg_node *n, wg_tensor *sum) {
  wg_tensor *summed = summed_by_channel(sum), *x = summed ? image_in(summed) : NULL;
  const wg_tensor *samples = n->in[1];
  bool is_mean = x && !samples->stage && samples->size == 1 && wg_item(samples) * n->out->size == x->size &&
                 sum->size == n->out->size;
  return is_mean ? wg_reshape(moment(0, x, NULL, NULL), n->out->shape) : NULL;
}

// For sum(square(x - mean)).
static wg_tensor *squares_of(const wg_node *n, wg_tensor *squares) {
  const wg_node *square = wg_made_by(wg_under_view(squares), &wg_op_square);
  const wg_node *centred = square ? wg_made_by(square->in[0], &wg_op_sub) : NULL;
  if (!centred || wg_reduced_dims(n) != 0xD) return NULL;
  wg_tensor *x = centred->in[0], *mean = centred->in[1];
  if (wg_made_by(x, &wg_op_detach)) x = x->node->in[0];
  if (mean->size != wg_extent(mean, -1) || !wg_same_dims(&x->shape, &square->out->shape)) return NULL;
  while (mean->stage && mean->node && (mean->node->op == &wg_op_reshape || mean->node->op == &wg_op_permute))
    mean = mean->node->in[0];
  const wg_node *moments = wg_made_by(mean, &wg_op_moments);
  bool is_own_mean = moments && moments->count == 1 && moments->in[0] == x && moments->out == mean;
  return is_own_mean ? wg_reshape(moments->outs[1], n->out->shape) : NULL;
}

bool wg_normalise_channels_last(const wg_node *n, wg_tensor **in, wg_list *results) {
  if (n->op == &wg_op_standardise || n->op == &wg_op_standardiseBackward) return normalise(n, in, results);
  if (n->op == &wg_op_div) return wg_give(results, mean_of(n, in[0]));
  if (n->op == &wg_op_sum) return wg_give(results, squares_of(n, in[0]));
  // The way back from the [batch, channels, pixels] that a normalisation takes.
  wg_tensor *image = n->op == &wg_op_reshape ? before_reshapes(in[0]) : NULL;
  return wg_under_view(image) && wg_same_dims(&image->shape, &n->out->shape) && wg_give(results, image);
}
