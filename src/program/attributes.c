// A call's arguments that are not tensors, to and from the op's struct. js/ops/attributes.ts does so for JS.
#include "program/run.h"

#include "core/text.h"
#include "ops/reductions.h"

#include <math.h>
#include <string.h>

static bool is_dtype(const wg_param *p) { return !strcmp(p->name, "dtype"); }
static bool is_listed(const wg_param *p) { return p->kind == WG_INTS || p->kind == WG_REALS; }
static bool is_real(const wg_param *p) { return p->kind == WG_REAL || p->kind == WG_REALS; }
static int item_bytes(const wg_param *p) { return p->kind == WG_FLAG ? 1 : is_real(p) ? 8 : 4; }

// A list's items follow its count, which takes the room of one.
static char *item_at(const wg_param *p, const void *attrs, int i) {
  return (char *)attrs + p->offset + (ptrdiff_t)(i + is_listed(p)) * item_bytes(p);
}

static int32_t *count_in(const wg_param *p, const void *attrs) {
  return (int32_t *)((char *)attrs + p->offset);
}

// In a program, the default dtype is its own float.
static double default_of(const wg_param *p) {
  return is_dtype(p) && p->fallback == WG_DEFAULT_DTYPE ? wg_default_float() : p->fallback;
}

// Word `index` of the choices, which ends at a space; NULL if there are not so many.
static const char *choice(const wg_param *p, int index) {
  const char *word = p->choices;
  for (; word && index; index--)
    if ((word = strchr(word, ' '))) word++;
  return word;
}

static size_t word_length(const char *word) { return strcspn(word, " "); }

// ---- To the struct ----

static void write_item(const wg_param *p, void *attrs, int i, double value) {
  void *item = item_at(p, attrs, i);
  if (p->kind == WG_FLAG)
    *(bool *)item = value;
  else if (is_real(p))
    *(double *)item = value;
  else
    *(int32_t *)item = (int32_t)value;
}

static int index_of_word(const wg_param *p, const wg_expr *e) {
  const char *given = e->kind == WG_A_STRING ? e->text : "", *word;
  if (is_dtype(p) && !strcmp(given, "float")) return wg_default_float();
  if (is_dtype(p) && !strcmp(given, "int")) return WG_INT32;
  for (int index = 0; (word = choice(p, index)); index++)
    if (strlen(given) == word_length(word) && !strncmp(given, word, strlen(given))) return index;
  wg_fail(WG_ARGUMENT, "%s must be one of these words, in quotes: %s", wg_param_name(p), p->choices);
  return 0;
}

static void write_numbers(const wg_machine *m, const wg_expr *e, const wg_param *p, void *attrs) {
  wg_tensor *t = e->kind == WG_A_STRING ? NULL : wg_tensor_of(m, e, WG_FLOAT64);
  const char *name = wg_param_name(p);
  if (!t || t->shape.count > is_listed(p) || (t->dtype == WG_BOOL) != (p->kind == WG_FLAG))
    wg_fail(WG_ARGUMENT, "%s must be %s%s", name, p->kind == WG_FLAG ? "true or false" : "a number",
            is_listed(p) ? " or a list of them" : "");
  else if (t->stage || wg_is_tracked(t))
    wg_fail(WG_ARGUMENT, "%s is a setting, so it cannot depend on what is differentiated or traced", name);
  else if (t->size > p->bytes / item_bytes(p) - is_listed(p))
    wg_fail(WG_LIMIT, "%s has %d entries, which is too many", name, t->size);
  else
    t = wg_dense(wg_to(t, WG_FLOAT64));
  for (int i = 0; t && i < t->size && !wg_failed(); i++) {
    double value = ((const double *)t->data)[i];
    if (is_real(p) ||
        (WG_EXPECT(value == trunc(value), WG_ARGUMENT, "%s must be whole, but is %g", name, value) &&
         WG_EXPECT(fabs(value) <= INT32_MAX, WG_LIMIT, "%s must fit 32 bits, but is %g", name, value)))
      write_item(p, attrs, i, value);
  }
  if (t && is_listed(p)) *count_in(p, attrs) = t->size;
}

void wg_write_attribute(const wg_machine *m, const wg_expr *e, const wg_param *p, void *attrs) {
  if (!e) {
    if (is_listed(p)) *count_in(p, attrs) = p->fallback == WG_UNSET ? WG_NOT_GIVEN : 1;
    if (!is_listed(p) || p->fallback != WG_UNSET) write_item(p, attrs, 0, default_of(p));
  } else if (p->kind == WG_TEXT) {
    if (WG_EXPECT(e->kind == WG_A_STRING, WG_ARGUMENT, "%s must be a string", p->name) &&
        wg_format(item_at(p, attrs, 0), p->bytes, "%s", e->text) >= p->bytes)
      wg_fail(WG_LIMIT, "%s may be %d bytes long at most", p->name, p->bytes - 1);
  } else if (p->choices && p->kind == WG_REAL && e->kind == WG_A_STRING) {
    write_item(p, attrs, 0, WG_REAL_WORD(index_of_word(p, e)));
  } else if (p->choices && p->kind == WG_INT) {
    write_item(p, attrs, 0, index_of_word(p, e));
  } else if (p->choices && e->kind == WG_A_STRING) {
    *count_in(p, attrs) = WG_FIRST_WORD - index_of_word(p, e);
  } else {
    write_numbers(m, e, p, attrs);
  }
}

// ---- From the struct ----

const char *wg_dtype_word(wg_dtype dtype) { return dtype == WG_FLOAT64 ? "float" : wg_dtype_name(dtype); }

static double read_item(const wg_param *p, const void *attrs, int i) {
  const void *item = item_at(p, attrs, i);
  return p->kind == WG_FLAG ? *(const bool *)item
         : is_real(p)       ? *(const double *)item
                            : *(const int32_t *)item;
}

static wg_expr *word_at(wg_program *program, const wg_param *p, int index) {
  const char *word = is_dtype(p) ? wg_dtype_word(index) : choice(p, index);
  return wg_expr_new(program, WG_A_STRING, wg_program_text(program, word, word_length(word)));
}

static wg_expr *item_as_expr(wg_program *program, const wg_param *p, const void *attrs, int i) {
  wg_expr *e = wg_expr_new(program, p->kind == WG_FLAG ? WG_A_FLAG : WG_A_NUMBER, NULL);
  e->number = read_item(p, attrs, i);
  return e;
}

wg_expr *wg_read_attribute(wg_program *program, const wg_param *p, const void *attrs) {
  if (p->kind == WG_TEXT)
    return wg_expr_new(program, WG_A_STRING,
                       wg_program_text(program, item_at(p, attrs, 0), strlen(item_at(p, attrs, 0))));
  int count = is_listed(p) ? *count_in(p, attrs) : 1;
  if (count <= WG_FIRST_WORD) return word_at(program, p, WG_FIRST_WORD - count);
  if (count == WG_NOT_GIVEN) return NULL;
  if (count == 1 && p->presence != WG_REQUIRED && read_item(p, attrs, 0) == default_of(p)) return NULL;
  if (p->choices && p->kind == WG_INT) return word_at(program, p, (int)read_item(p, attrs, 0));
  if (count == 1 && !(is_listed(p) && p->presence == WG_REQUIRED)) return item_as_expr(program, p, attrs, 0);
  wg_expr *list = wg_expr_new(program, WG_A_LIST, NULL);
  for (int i = 0; i < count; i++) wg_adopt(list, item_as_expr(program, p, attrs, i));
  return list;
}
