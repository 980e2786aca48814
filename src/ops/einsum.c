// einsum, as a chain of matrix products from left to right.
#include "ops/classes.h"

#include <ctype.h>

typedef struct {
  char spec[128];
} einsum_attrs;

// A label is a letter's code, or for a dim under "...", its distance from the last such dim.
enum { LABELS = 128 };

typedef struct {
  wg_tensor *tensor;
  wg_dims labels;
  bool is_wide; // PyTorch would hold it in int64, as it does a sum of whole numbers
} term;

static int position(const wg_dims *labels, int label) {
  for (int d = 0; d < labels->count; d++)
    if (labels->at[d] == label) return d;
  return -1;
}

static wg_dims appended(wg_dims labels, int label) { return wg_dims_insert(labels, labels.count, label); }

// Reads one term, up to a comma, an arrow or the end. `dots` is where "..." stood, or -1.
static wg_dims read_letters(const char **text, int *dots) {
  wg_dims letters = {0};
  *dots = -1;
  for (; **text && **text != ',' && strncmp(*text, "->", 2) != 0 && !wg_failed(); ++*text) {
    unsigned char c = **text;
    if (c < LABELS && isalpha(c)) {
      letters = appended(letters, c);
    } else if (*dots < 0 && strncmp(*text, "...", 3) == 0) {
      *dots = letters.count;
      *text += 2;
    } else if (c != ' ') {
      wg_fail(WG_ARGUMENT, "cannot read the spec at \"%s\": a term has letters, and at most one \"...\"",
              *text);
    }
  }
  return letters;
}

static wg_dims with_dots(wg_dims letters, int dots, int count) {
  for (int label = 0; dots >= 0 && label < count; label++) letters = wg_dims_insert(letters, dots, label);
  return letters;
}

typedef struct {
  int32_t extents[LABELS];
  int uses[LABELS]; // by the terms that are still to come, and by the output
  int dotted;       // how many dims the widest "..." stands for
} survey;

static void read_term(const char **text, term *t, int i, survey *seen) {
  const wg_dims *shape = &t->tensor->shape;
  int dots;
  wg_dims letters = read_letters(text, &dots);
  int rest = shape->count - letters.count;
  if (rest < 0 || (rest > 0 && dots < 0))
    wg_fail(WG_SHAPE, "the spec gives operand %d %d letters, but its shape is %s", i, letters.count,
            wg_show(*shape));
  t->labels = with_dots(letters, dots, rest);
  if (rest > seen->dotted) seen->dotted = rest;
  for (int d = 0; d < t->labels.count && !wg_failed(); d++) {
    int label = t->labels.at[d], first = position(&t->labels, label);
    int32_t *extent = &seen->extents[label];
    if (!seen->uses[label]++ || *extent == 1) *extent = shape->at[d];
    if (shape->at[d] != shape->at[first] || (shape->at[d] != *extent && shape->at[d] != 1))
      wg_fail(WG_SHAPE, "dim %d of operand %d, of shape %s, shares its label with a dimension of extent %d",
              d, i, wg_show(*shape), first < d ? shape->at[first] : *extent);
  }
}

// Without an arrow, the output is "..." and then the letters that occur once, in order.
static wg_dims read_output(const char *text, const survey *seen) {
  wg_dims letters = {0};
  int dots = 0;
  if (*text) {
    text += strlen("->");
    letters = read_letters(&text, &dots);
    if (*text) wg_fail(WG_ARGUMENT, "cannot read the spec at \"%s\": the output is one term", text);
  } else {
    for (int label = 'A'; label < LABELS; label++)
      if (seen->uses[label] == 1) letters = appended(letters, label);
  }
  for (int d = 0; d < letters.count; d++)
    if (!seen->uses[letters.at[d]] || position(&letters, letters.at[d]) != d)
      wg_fail(WG_ARGUMENT, "the output's letter %c must stand in it once, and in some operand",
              letters.at[d]);
  return with_dots(letters, dots, seen->dotted);
}

static term without_dim(term t, int d, wg_tensor *squeezable) {
  return (term){wg_reshape(squeezable, wg_dims_erase(t.tensor->shape, d)), wg_dims_erase(t.labels, d)};
}

// Leaves each label at most once, at its full extent.
static term simplified(term t, const survey *seen) {
  for (int d = t.labels.count - 1; d >= 0 && !wg_failed(); d--) {
    int label = t.labels.at[d], first = position(&t.labels, label);
    if (wg_extent(t.tensor, d) != seen->extents[label])
      t = without_dim(t, d, t.tensor);
    else if (first < d)
      t = (term){wg_move_dim(wg_diagonal(t.tensor, 0, first, d), -1, first), wg_dims_erase(t.labels, d)};
  }
  return t;
}

// Sums over the labels that neither `other` nor anything later has.
static term summed(term t, const wg_dims *other, const survey *seen) {
  unsigned dims = 0;
  for (int d = 0; d < t.labels.count; d++)
    if (!seen->uses[t.labels.at[d]] && position(other, t.labels.at[d]) < 0) dims |= 1u << d;
  if (!dims) return t;
  t.tensor = wg_sum(t.tensor, dims);
  for (int d = t.labels.count - 1; d >= 0; d--)
    if (dims >> d & 1) t = without_dim(t, d, t.tensor);
  t.is_wide = wg_is_whole(t.tensor->dtype);
  return t;
}

// The product in int32 is right unless it has wrapped, which takes it far from that in float64.
static wg_tensor *wide_product(wg_tensor *left, wg_tensor *right) {
  wg_tensor *product = wg_matmul(wg_to(left, WG_INT32), wg_to(right, WG_INT32));
  wg_tensor *estimate = wg_matmul(wg_to(left, WG_FLOAT64), wg_to(right, WG_FLOAT64));
  wg_forbid(wg_gt(wg_abs(wg_sub(estimate, product)), 0x1p31), WG_DTYPE, "einsum", WG_PAST_INT32);
  return product;
}

static wg_dims extents_of(wg_dims labels, const survey *seen) {
  for (int d = 0; d < labels.count; d++) labels.at[d] = seen->extents[labels.at[d]];
  return labels;
}

static wg_tensor *arranged(term t, wg_dims labels) {
  for (int d = 0; d < labels.count; d++) labels.at[d] = position(&t.labels, labels.at[d]);
  return wg_permute(t.tensor, labels);
}

// The term as a stack of matrices, [batch..., rows, columns].
static wg_tensor *as_matrices(term t, wg_dims batch, wg_dims rows, wg_dims columns) {
  wg_tensor *x = arranged(t, wg_dims_join(wg_dims_join(batch, rows), columns));
  int split = batch.count + rows.count;
  return wg_reshape(x, WG_DIMS(wg_span(&x->shape, 0, batch.count), wg_span(&x->shape, batch.count, split),
                               wg_span(&x->shape, split, WG_MAX_DIMS)));
}

static term contracted(term a, term b, const survey *seen) {
  a = summed(a, &b.labels, seen);
  b = summed(b, &a.labels, seen);
  wg_dims batch = {0}, rows = {0}, shared = {0}, columns = {0};
  for (int d = 0; d < a.labels.count; d++) {
    int label = a.labels.at[d];
    wg_dims *role = position(&b.labels, label) < 0 ? &rows : seen->uses[label] ? &batch : &shared;
    *role = appended(*role, label);
  }
  for (int d = 0; d < b.labels.count; d++)
    if (position(&a.labels, b.labels.at[d]) < 0) columns = appended(columns, b.labels.at[d]);
  wg_tensor *left = as_matrices(a, batch, rows, shared), *right = as_matrices(b, batch, shared, columns);
  wg_dims labels = wg_dims_join(wg_dims_join(batch, rows), columns);
  bool is_wide = a.is_wide || b.is_wide;
  wg_tensor *product = is_wide        ? wide_product(left, right)
                       : shared.count ? wg_matmul(left, right)
                                      : wg_mul(left, right);
  return (term){wg_reshape(product, extents_of(labels, seen)), labels, is_wide};
}

static wg_tensor *einsum_steps(const wg_node *n) {
  const char *spec = ((const einsum_attrs *)n->attrs)->spec, *text = spec;
  term *terms = wg_scratch(n->count, sizeof(term));
  survey seen = {0};
  int count = 0;
  for (; count < n->count && !wg_failed() && (!count || *text == ','); count++) {
    text += count > 0;
    terms[count].tensor = n->in[count];
    read_term(&text, &terms[count], count, &seen);
  }
  if (!count || count < n->count || *text == ',')
    wg_fail(WG_ARGUMENT, "the spec \"%s\" does not have one term for each of the %d operands", spec,
            n->count);
  if (wg_failed()) return &wg_poison;
  wg_dims output = read_output(text, &seen);
  for (int d = 0; d < output.count; d++) seen.uses[output.at[d]]++;

  term result = {&wg_poison};
  for (int i = 0; i < count && !wg_failed(); i++) {
    for (int d = 0; d < terms[i].labels.count; d++) seen.uses[terms[i].labels.at[d]]--;
    term next = simplified(terms[i], &seen);
    result = i ? contracted(result, next, &seen) : next;
  }
  return arranged(summed(result, &WG_NO_DIMS, &seen), output);
}

WG_COMPOSITE_OP(
    einsum,
    WG_PARAMS(WG_ARG_IS(einsum_attrs, spec, "a string such as 'ij,jk->ik'"), WG_INPUT(operands, WG_LIST)),
    .types = WG_NO_BOOL,
    .rule =
        "{an operand's gradient is the same einsum with} g {in its place}, {and its labels as the output}")
