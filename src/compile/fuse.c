// Joins steps, so that a value is used while it is still in the first-level cache and is often never stored.
#include "compile/plan.h"
#include "core/state.h"
#include "ops/classes.h"

// ---- A unary op on a product's output becomes its epilogue ----

static bool try_to_finish(const wg_plan *plan, wg_step *producer, const wg_node *n) {
  wg_node *product = producer->node;
  if (!product->op->finishes || producer->finish || !n->op->loop || n->count != 1 ||
      n->in[0] != product->out || n->out->dtype != product->out->dtype ||
      wg_buffer_of(plan, product->out)->readers != 1)
    return false;
  producer->finish = n;
  product->finish = n->op->loop(n);
  product->out->node = NULL;
  wg_release(product->out); // `n` still holds it
  product->out = wg_retain(n->out);
  return true;
}

// ---- Chains. One is open at a time; steps that do not depend on it go ahead of it. ----

typedef struct {
  wg_plan *plan;
  int placed; // the steps before this are settled
  wg_chain open;
} fusion;

static int member_making(const wg_chain *chain, const wg_tensor *t) {
  for (int m = 0; m < chain->count; m++)
    if (chain->nodes[m]->out == t) return m;
  return -1;
}

static int input_number(const wg_chain *chain, const wg_tensor *t) {
  for (int i = 0; i < chain->input_count; i++)
    if (chain->inputs[i] == t) return i;
  return -1;
}

// Whether `t` is the result of a member, or a view of one.
static bool comes_from(const fusion *f, const wg_tensor *t) {
  const wg_buffer *buffer = wg_buffer_of(f->plan, t);
  for (int m = 0; buffer && m < f->open.count; m++)
    if (wg_buffer_of(f->plan, f->open.nodes[m]->out) == buffer) return true;
  return false;
}

static bool can_join(const fusion *f, const wg_node *n) {
  const wg_chain *chain = &f->open;
  if (!chain->count) return true;
  for (int i = 0; i < n->count; i++)
    if (comes_from(f, n->in[i]) && member_making(chain, n->in[i]) < 0) return false;
  return chain->count < WG_MAX_CHAIN_STEPS && chain->input_count + n->count <= WG_MAX_CHAIN_INPUTS &&
         wg_same_dims(&n->out->shape, &chain->nodes[0]->out->shape);
}

static void join(wg_chain *chain, const wg_node *n) {
  for (int i = 0; i < n->count; i++) {
    if (member_making(chain, n->in[i]) >= 0 || input_number(chain, n->in[i]) >= 0) continue;
    wg_broadcast_strides(n->in[i], &n->out->shape, chain->strides[chain->input_count]);
    chain->inputs[chain->input_count++] = n->in[i];
  }
  chain->nodes[chain->count++] = n;
}

// Numbers the operands, and stores only the results that something outside the chain reads.
static void wire(const wg_plan *plan, wg_chain *chain) {
  int reads[WG_MAX_CHAIN_STEPS] = {0};
  for (int m = 0; m < chain->count; m++) {
    const wg_node *n = chain->nodes[m];
    chain->steps[m] = (wg_chain_step){n->op->loop(n), n->count, .dtype = n->out->dtype};
    for (int i = 0; i < n->count; i++) {
      int member = member_making(chain, n->in[i]);
      chain->steps[m].operands[i] = member < 0 ? input_number(chain, n->in[i]) : chain->input_count + member;
      if (member >= 0) reads[member]++;
    }
  }
  for (int m = 0; m < chain->count; m++)
    chain->is_stored[m] = wg_buffer_of(plan, chain->nodes[m]->out)->readers > reads[m];
}

static void close_chain(fusion *f) {
  if (!f->open.count) return;
  wg_chain *chain = wg_allocate(sizeof *chain);
  if (chain) {
    *chain = f->open;
    wire(f->plan, chain);
    f->plan->steps.at[f->placed++] = (wg_step){(wg_node *)chain->nodes[chain->count - 1], chain};
  }
  f->open = (wg_chain){0};
}

static bool must_wait_for_chain(const fusion *f, const wg_step *step) {
  bool depends = step->node->op->class == WG_EFFECT || step->node->op == &wg_op_write;
  for (int i = 0; i < wg_read_count(step) && !depends; i++) depends = comes_from(f, wg_read_by(step, i));
  return depends;
}

static bool is_one_kernel(const wg_step *step) { return !step->chain && !step->generated; }

// Gives whether the step has become part of another.
static bool merge(fusion *f, const wg_step *step) {
  const wg_node *n = step->node;
  wg_step *last = f->placed ? &f->plan->steps.at[f->placed - 1] : NULL;
  if (last && is_one_kernel(last) && try_to_finish(f->plan, last, n)) return true;
  // A scalar on the side is not worth breaking a chain for.
  if (!n->op->loop || (n->out->size == 1 && !can_join(f, n) && !must_wait_for_chain(f, step))) return false;
  if (!can_join(f, n)) close_chain(f);
  join(&f->open, n);
  return true;
}

static void place(fusion *f, wg_step step) {
  if (is_one_kernel(&step) && merge(f, &step)) return;
  if (must_wait_for_chain(f, &step)) close_chain(f);
  f->plan->steps.at[f->placed++] = step;
}

void wg_fuse(wg_plan *plan) {
  fusion f = {plan};
  for (int at = 0; at < plan->steps.count; at++) place(&f, plan->steps.at[at]);
  close_chain(&f);
  plan->steps.count = f.placed;
}
