// Running loops and branches. A body is a plan of its own, which is pointed at its operands.
#include "codegen/function.h"
#include "compile/plan.h"
#include "control/control.h"
#include "core/profile.h"
#include "core/state.h"

// ---- Compiling ----

// As in any plan, input 0 is never read.
static wg_plan *compile_body(const wg_subroutine *s) {
  wg_mark mark = wg_mark_temporaries();
  wg_context outer = wg_now;
  const char *blamed = wg_blamed;
  wg_now = (wg_context){.floor = wg_depth(), .default_dtype = outer.default_dtype, .widens = outer.widens};
  wg_blamed = NULL;
  wg_plan draft = {.argument_count = s->body->inputs.count};
  wg_trace source = {.nodes = s->body->nodes, .count = s->body->count};
  for (int i = 0; i <= draft.argument_count; i++) {
    wg_bind(&source, i ? s->body->inputs.at[i - 1] : wg_placeholder(WG_NO_DIMS, WG_BOOL, WG_IN_A_BODY), NULL);
    wg_list_push(&draft.finals, NULL);
  }
  for (int j = 0; j < s->results.count; j++) wg_list_push(&draft.results, s->results.at[j]);
  wg_plan *plan = wg_plan_new(draft, &source);
  wg_list_free(&source.inputs);
  wg_list_free(&source.values);
  wg_now = outer;
  wg_blamed = blamed;
  wg_drain(mark, NULL);
  return plan;
}

// A dense copy counts as what it copies.
static const wg_tensor *original(const wg_tensor *t) {
  return t->node && t->node->op == &wg_op_write && t->node->count == 1 ? t->node->in[0] : t;
}

static bool extends(const wg_plan *plan, const wg_node *later, const wg_node *n) {
  if (later->op != n->op || later->count != n->count ||
      wg_subroutine_of(later, 0)->extends != wg_subroutine_of(n, 0) ||
      wg_loop_of(later)->length != wg_loop_of(n)->length)
    return false;
  for (int i = 0; i < n->count; i++)
    if (original(later->in[i]) != original(n->in[i])) return false;
  for (int j = 0; j < n->out_count; j++)
    if (wg_buffer_of(plan, later->outs[j])->readers) return false;
  return true;
}

static void swap(wg_tensor **a, wg_tensor **b) {
  wg_tensor *first = *a;
  *a = *b, *b = first;
}

// A backward pass repeats a scan in order to stack its residuals. That one does the work of both.
static void absorb_repeats(wg_plan *plan, int step) {
  wg_step *steps = plan->steps.at;
  for (int at = step + 1; at < plan->steps.count; at++) {
    wg_node *n = steps[step].node, *later = steps[at].node;
    if (!extends(plan, later, n)) continue;
    for (int i = 0; i < n->count; i++) swap(&n->in[i], &later->in[i]);
    for (int j = 0; j < n->out_count; j++) {
      swap(&n->outs[j], &later->outs[j]);
      n->outs[j]->node = n, later->outs[j]->node = later;
    }
    swap(&n->out, &later->out);
    steps[step].node = later;
    memmove(steps + at, steps + at + 1, (--plan->steps.count - at) * sizeof *steps);
    at = step;
  }
}

void wg_prepare_bodies(wg_plan *plan, int step) {
  if (wg_subroutine_of(plan->steps.at[step].node, 0)->refs > 1) absorb_repeats(plan, step);
  const wg_node *n = plan->steps.at[step].node;
  for (int k = 0; k < n->op->subroutines; k++) {
    wg_subroutine *s = wg_subroutine_of(n, k);
    if (!s->plan) s->plan = compile_body(s), s->free_plan = wg_plan_free;
  }
}

// ---- Running. Outside a plan, a body is compiled for the one call. ----

// Writing a node's code takes about as long as interpreting it this often.
enum { WORTH_GENERATING = 1024 };

// How often the node is sure to run its innermost body.
static double runs_of(const wg_node *n) {
  if (n->op->kernel != wg_run_loop || wg_loop_of(n)->stops) return 1;
  const wg_trace *body = wg_loop_of(n)->body->body;
  double most = 1;
  for (int at = 0; at < body->count; at++) {
    double runs = runs_of(body->nodes[at]);
    if (runs > most) most = runs;
  }
  return most * wg_loop_of(n)->length;
}

static wg_plan *plan_for(const wg_node *n, const wg_subroutine *s) {
  if (s->plan) return s->plan;
  const wg_code_generator *outer = wg_generator_of_code;
  wg_generator_of_code = runs_of(n) >= WORTH_GENERATING ? wg_linked_generator : NULL;
  wg_plan *plan = compile_body(s);
  wg_generator_of_code = outer;
  return plan;
}

static void done_with(wg_plan *plan, const wg_subroutine *s) {
  if (plan != s->plan) wg_plan_free(plan);
}

void wg_run_branch(const wg_node *n) {
  const wg_subroutine *s = wg_subroutine_of(n, !*n->in[0]->data);
  wg_plan *plan = plan_for(n, s);
  if (!plan) return;
  for (int i = 1; i < n->count; i++) plan->addresses[i] = n->in[i]->data;
  for (int j = 0; j < n->out_count; j++) plan->addresses[n->count + j] = n->outs[j]->data;
  wg_plan_execute(plan);
  done_with(plan, s);
}

static size_t bytes_of(const wg_tensor *t) { return t->size * wg_itemsize(t->dtype); }
static size_t padded(size_t bytes) { return (bytes + 15) / 16 * 16; }

// How the addresses move after each iteration. A row's goes on by the same stride. A carry's goes to and fro
// between two buffers, so its stride changes sign, as its entry in `turns` says by being -1.
typedef struct {
  char **addresses;
  intptr_t *strides, *turns; // one after the other, each padded to whole vectors
} cursors;

typedef uintptr_t lanes __attribute__((vector_size(16), aligned(sizeof(uintptr_t)), may_alias));

// The last vector may reach into the plan's keys, which lie after its addresses, and adds zeros to them.
static inline void advance(cursors c) {
  lanes *address = (lanes *)c.addresses, *stride = (lanes *)c.strides;
  const lanes *turn = (lanes *)c.turns;
  for (; stride < (lanes *)c.turns; address++, stride++, turn++) {
    lanes by = *stride;
    *address += by;
    *stride = (by ^ *turn) - *turn;
  }
}

static void alternate(const cursors *c, int k, char *now, const char *next) {
  c->addresses[k] = now, c->strides[k] = (intptr_t)((uintptr_t)next - (uintptr_t)now), c->turns[k] = -1;
}

static void walk(const cursors *c, int k, const wg_tensor *stack, const wg_loop_attrs *loop) {
  intptr_t row = (intptr_t)(bytes_of(stack) / loop->length);
  c->addresses[k] = stack->data + (loop->reverse ? row * (loop->length - 1) : 0);
  c->strides[k] = loop->reverse ? -row : row;
}

// A body that is one function of straight-line code may take only nanoseconds, so it is called directly.
static void iterate(const wg_plan *plan, cursors c, const wg_loop_attrs *loop) {
  const wg_generated *code = plan->steps.count == 1 && !wg_profiler ? plan->steps.at[0].generated : NULL;
  bool is_direct = code && !code->is_nest && !code->repeats, stops = loop->stops,
       is_bounded = loop->length != WG_UNSET;
  wg_scratchpad pad;
  wg_set_up(&pad);
  for (int32_t left = loop->length; left && (!stops || *c.addresses[1]); left -= is_bounded) {
    if (is_direct) {
      code->function(&pad, NULL, 0, code->iterations);
    } else {
      wg_plan_execute(plan);
      if (wg_failed()) return;
    }
    advance(c);
  }
}

static void run_loop(const wg_node *n, const wg_plan *plan) {
  const wg_loop_attrs *loop = wg_loop_of(n);
  int results = 1 + n->count;
  size_t moves = padded(plan->address_count * sizeof(intptr_t));
  int64_t bytes = 2 * (int64_t)moves;
  for (int j = 0; j < loop->carries; j++) bytes += (int64_t)padded(bytes_of(n->in[j]));
  char *space = wg_empty(WG_DIMS(wg_narrow_extent(bytes)), WG_UINT8)->data;
  if (wg_failed()) return;
  memset(space, 0, 2 * moves);
  cursors c = {plan->addresses, (intptr_t *)space, (intptr_t *)(space + moves)};
  space += 2 * moves;

  for (int j = 0; j < loop->carries; space += padded(bytes_of(n->in[j++]))) {
    memcpy(n->outs[j]->data, n->in[j]->data, bytes_of(n->in[j]));
    alternate(&c, 1 + j, n->outs[j]->data, space);
    alternate(&c, results + j, space, n->outs[j]->data);
  }
  for (int i = loop->carries; i < n->count; i++) {
    if (i < loop->carries + loop->rows)
      walk(&c, 1 + i, n->in[i], loop);
    else
      c.addresses[1 + i] = n->in[i]->data;
  }
  for (int j = loop->carries; j < n->out_count; j++) walk(&c, results + j, n->outs[j], loop);
  iterate(plan, c, loop);
  for (int j = 0; j < loop->carries; j++)
    if (c.addresses[1 + j] != n->outs[j]->data)
      memcpy(n->outs[j]->data, c.addresses[1 + j], bytes_of(n->in[j]));
}

void wg_run_loop(const wg_node *n) {
  wg_mark mark = wg_mark_temporaries();
  wg_plan *plan = plan_for(n, wg_loop_of(n)->body);
  if (plan) run_loop(n, plan);
  done_with(plan, wg_loop_of(n)->body);
  wg_drain(mark, NULL);
}
