#include "core/state.h"

#include "core/profile.h"
#include "kernels/map.h"

static wg_tensor *as_value_of(const wg_tensor *state, wg_tensor *t) {
  if (wg_failed()) return &wg_poison;
  t->key = t->version = state->key;
  t->requires_grad = state->requires_grad;
  t->name = wg_copy_text(state->name);
  return t;
}

static void point_to(wg_tensor *state, wg_tensor *value) {
  wg_tensor *old = state->current;
  state->current = wg_retain(value);
  state->writes++;
  wg_release(old);
}

// A value is row-major and fills its storage. It shares that with `t` if it can.
static wg_tensor *whole_copy(const wg_tensor *t, wg_dtype dtype) {
  if (wg_failed() || !wg_expect_values(t)) return &wg_poison;
  if (t->dtype == dtype && wg_is_dense(t) && t->storage->bytes == t->size * wg_itemsize(dtype))
    return wg_alias(t);
  wg_tensor *copy = wg_empty(t->shape, dtype);
  if (!wg_failed()) wg_copy(&t->shape, wg_view_of(copy), wg_view_of(t));
  return copy;
}

wg_tensor *wg_state_new(wg_tensor *t, bool requires_grad) {
  wg_tensor *state = wg_placeholder(t->shape, t->dtype, 0);
  if (wg_failed()) return state;
  state->requires_grad = requires_grad;
  state->name = wg_copy_text(t->name);
  wg_tensor *value = as_value_of(state, whole_copy(t, t->dtype));
  if (wg_failed()) return &wg_poison;
  point_to(state, value);
  wg_in_use.tensors--; // the pair counts as one
  return state;
}

void wg_retire(wg_tensor *state) { point_to(state, &wg_poison); }

void wg_set_requires_grad(wg_tensor *t, bool requires_grad) {
  t->requires_grad = requires_grad;
  if (t->current) t->current->requires_grad = requires_grad;
}

void wg_restore(wg_tensor *state, wg_tensor *earlier) {
  state->requires_grad = earlier->requires_grad;
  point_to(state, earlier);
}

void wg_make_private(wg_tensor *state) {
  if (wg_failed()) return;
  if (state->current->refs == 1 && state->current->storage->refs == 1) {
    state->current->version = state->key;
    state->writes++;
    return;
  }
  wg_mark mark = wg_mark_temporaries();
  wg_tensor *value = as_value_of(state, wg_copy_of(state->current));
  if (!wg_failed()) point_to(state, value);
  wg_drain(mark, NULL);
}

// ---- Under compilation ----

void wg_enlist(wg_tensor *state) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor *placeholder = as_value_of(state, wg_stand_in(wg_compiling, state, state->shape));
  if (!wg_failed()) {
    state->actual = state->current;
    state->current = wg_retain(placeholder);
    state->stage = placeholder->stage;
  }
  wg_drain(mark, NULL);
}

void wg_discharge(wg_trace *compiled, wg_list *finals) {
  for (int i = 0; i < compiled->values.count; i++) {
    wg_tensor *state = compiled->values.at[i];
    bool is_state = state && state->actual, is_retired = is_state && state->current == &wg_poison;
    if (finals)
      wg_list_push(finals, is_state && !is_retired && state->current != compiled->inputs.at[i]
                               ? state->current
                               : NULL);
    if (!is_state) continue;
    if (!is_retired && finals && state->requires_grad != state->actual->requires_grad)
      wg_fail(WG_TRACE,
              "freezing or unfreezing that lasts beyond the call cannot be replayed by jit. Undo it "
              "before the function returns, or do it outside the compiled function");
    if (!is_retired) wg_restore(state, state->actual);
    wg_release(state->actual);
    state->actual = NULL;
    state->stage = 0;
  }
}

static bool write_infer(wg_node *n) {
  n->out->dtype = ((const wg_write_attrs *)n->attrs)->dtype;
  return true;
}

static void write_kernel(const wg_node *n) {
  wg_copy(&n->out->shape, wg_view_of(n->out), wg_view_of(n->in[0]));
}

const wg_op wg_op_write = {.name = "write",
                           .class = WG_UNTRACKED,
                           .attrs_bytes = sizeof(wg_write_attrs),
                           .infer = write_infer,
                           .kernel = write_kernel,
                           .rule = "it writes state"};

// The second input is a placeholder, so that even a constant is written at every call.
static wg_tensor *next_value(wg_tensor *state, wg_tensor *value) {
  if (!wg_compiling) return as_value_of(state, whole_copy(value, state->dtype));
  wg_read(state);
  return as_value_of(state, WG_APPLY(write, (&(wg_write_attrs){state->key, state->dtype}), value,
                                     wg_compiling->inputs.at[0]));
}

// ---- Writes ----

static wg_obstacle assign_obstacle(const wg_node *n, int i, wg_mode mode) {
  (void)n, (void)mode;
  return (wg_obstacle){i ? WG_BLOCKED : WG_UNREACHED,
                       "the parameter is overwritten by a value that was not computed from it, so do that "
                       "before the differentiated function runs"};
}

const wg_op wg_op_assign = {.name = "assign",
                            WG_PASSES_FIRST_INPUT,
                            .obstacle = assign_obstacle,
                            .rule = "the new value gets g, and the old one nothing"};

// The state's next value. A gradient passes through it if the state is a parameter that a tape follows.
static wg_tensor *assigned(wg_tensor *state, wg_tensor *value) {
  if (wg_is_complex(state->dtype))
    value = wg_to(value, state->dtype);
  else if (wg_is_complex(value->dtype))
    wg_fail(WG_DTYPE, "the state is %s, but the new value is complex", wg_dtype_name(state->dtype));
  if (!state->requires_grad || !wg_is_taping()) return next_value(state, value);
  value = WG_APPLY(assign, NULL, wg_to(value, state->dtype), wg_read(state));
  wg_reveal_captures(); // the new value will be used outside them too
  wg_tensor *next = next_value(state, value);
  if (!wg_failed()) next->version = value->key;
  return next;
}

void wg_set_trainable(wg_tensor *state, bool is_trainable) {
  wg_tensor *old = wg_read(state);
  if (wg_failed() || state->requires_grad == is_trainable) return;
  wg_context outer = wg_now;
  wg_now.deferring = NULL; // the value stays the same, whichever branch is taken
  wg_tensor *next = next_value(state, old);
  wg_now = outer;
  if (wg_failed()) return;
  next->version = old->version;
  next->requires_grad = is_trainable;
  wg_restore(state, next);
}

static bool may_write(void) {
  for (int at = 0; at < wg_depth(); at++)
    if (wg_open_at(at)->kind == WG_STAGING && wg_open_at(at) != wg_compiling)
      return wg_fail(WG_TRACE,
                     "state cannot be written under vmap, where every example would write its own value, "
                     "nor inside scan, cond or whileLoop. "
                     "Return the values and write outside, or call eval() on a module that keeps statistics");
  return true;
}

void wg_assign(wg_tensor *const *states, wg_tensor *const *values, int count) {
  wg_tensor **fresh = wg_scratch(count, sizeof(wg_tensor *));
  if (!fresh || !may_write()) return;
  for (int i = 0; i < count; i++) {
    wg_tensor *value = wg_read(values[i]);
    if (WG_EXPECT(wg_same_dims(&states[i]->shape, &value->shape), WG_SHAPE,
                  "the state has the shape %s, but the new value has %s", wg_show(states[i]->shape),
                  wg_show(value->shape)))
      fresh[i] = assigned(states[i], value);
  }
  for (int i = 0; i < count && !wg_failed(); i++) point_to(states[i], fresh[i]);
}

// The update is the one op that changes its inputs: those from WEIGHTS on, which nothing else can see.
enum { GRADIENT, LR, WEIGHTS, STEP, MOMENTS, UPDATE_INPUTS = MOMENTS + WG_MAX_MOMENTS };

typedef struct {
  wg_settings settings;
  wg_update_kernel *kernel;
} update_attrs;

static bool update_infer(wg_node *n) {
  n->out->shape = WG_DIMS(0);
  return true;
}

static void update_kernel(const wg_node *n) {
  update_attrs attrs = *(const update_attrs *)n->attrs;
  wg_tensor *weights = n->in[WEIGHTS], *step = n->in[STEP];
  // The parts of a complex number are two weights, as in PyTorch.
  wg_update update = {wg_real_dtype(weights->dtype), weights->size << wg_is_complex(weights->dtype),
                      wg_item(step) + 1, weights->data, n->in[GRADIENT]->data};
  for (int m = 0; m < WG_MAX_MOMENTS; m++)
    update.moments[m] = n->in[MOMENTS + m] ? n->in[MOMENTS + m]->data : NULL;
  wg_set_item(step, update.step, step->dtype);
  attrs.settings.lr = wg_item(n->in[LR]);
  attrs.kernel(&attrs.settings, &update);
}

static const wg_op wg_op_update = {.name = "update",
                                   .class = WG_EFFECT,
                                   .attrs_bytes = sizeof(update_attrs),
                                   .infer = update_infer,
                                   .kernel = update_kernel,
                                   .dense = true,
                                   .rule = "it writes state"};

// A value of the state that may be changed in place.
static wg_tensor *writable(wg_tensor *state) {
  if (!state) return NULL;
  uint64_t version = wg_read(state)->version;
  wg_tensor *value = wg_compiling ? next_value(state, state->current) : NULL;
  if (value && !wg_failed())
    point_to(state, value);
  else
    wg_make_private(state);
  if (!wg_failed() && wg_is_taping()) state->current->version = version;
  return state->current;
}

void wg_optimize(wg_update_kernel *kernel, const wg_settings *settings, wg_tensor *lr,
                 const wg_trainee *trainees, int count) {
  // All that can fail comes first, and changes no value.
  wg_tensor *(*inputs)[UPDATE_INPUTS] = wg_scratch(count, sizeof *inputs);
  if (!inputs || !may_write()) return;
  for (int i = 0; i < count; i++) {
    wg_tensor *gradient = wg_read(trainees[i].gradient);
    // Held, so that no gradient is a value that changes.
    if (!wg_compiling && !wg_expect_values(gradient)) return;
    inputs[i][GRADIENT] = wg_borrow(wg_compiling ? gradient : wg_dense(gradient));
    inputs[i][LR] = wg_read(lr);
  }
  for (int i = 0; i < count; i++) {
    inputs[i][WEIGHTS] = writable(trainees[i].weights);
    inputs[i][STEP] = writable(trainees[i].step);
    for (int m = 0; m < WG_MAX_MOMENTS; m++) inputs[i][MOMENTS + m] = writable(trainees[i].moments[m]);
  }
  update_attrs attrs = {*settings, kernel};
  for (int i = 0; i < count && !wg_failed(); i++) {
    wg_node update = {&wg_op_update, UPDATE_INPUTS, inputs[i], &attrs, inputs[i][WEIGHTS]};
    if (wg_compiling)
      wg_apply(update.op, update.in, update.count, &attrs);
    else
      wg_run_timed(&update);
  }
}
