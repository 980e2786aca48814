// The derivatives of a loop, which are loops.
#include "control/control.h"
#include "core/table.h"

static bool is_flowing(wg_flow flow) { return flow.status == WG_FLOWING; }

// ---- Where flows go. This is what a sweep over the unrolled loop would find, but without the values. ----

// A placeholder for each of the body's inputs.
static wg_tensor **placeholders(const wg_node *n, wg_trace *staging) {
  wg_tensor **in = wg_tensors(n->count);
  for (int i = 0; i < n->count && !wg_failed(); i++)
    in[i] = wg_stand_in(staging, n->in[i], wg_loop_of(n)->body->body->inputs.at[i]->shape);
  return in;
}

// A reference to the body; or for a while loop, to a body that may also do nothing.
static wg_subroutine *one_iteration(const wg_node *n) {
  wg_subroutine *s = wg_loop_of(n)->body;
  if (!wg_loop_of(n)->stops) {
    s->refs++;
    return s;
  }
  wg_context outer = wg_now;
  wg_now.by_rule = n->by_rule;
  wg_list inputs = {0};
  wg_trace *staging = wg_open_body(true);
  wg_tensor **out = wg_step_unless_ended(s, placeholders(n, staging));
  wg_close_body(staging);
  s = wg_subroutine_from(staging, out, n->out_count, &inputs);
  wg_trace_free(staging);
  wg_list_free(&inputs);
  wg_now = outer;
  return s;
}

// The inputs that are reached, and the carries that may come to depend on them.
static bool *find_watched(const wg_node *n, const wg_subroutine *s, const wg_flow *flows) {
  bool *watched = wg_reached(flows, n->count);
  wg_table reached = {0};
  for (bool has_grown = true; has_grown && !wg_failed();) {
    for (int i = 0; i < n->count; i++)
      if (watched[i]) wg_table_add(&reached, (uintptr_t)s->body->inputs.at[i]);
    for (int at = 0; at < s->body->count; at++) {
      const wg_node *step = s->body->nodes[at];
      bool is_reached = false;
      for (int i = 0; i < step->count; i++)
        is_reached |= step->in[i] && wg_table_find(&reached, (uintptr_t)step->in[i]);
      for (int j = 0; j < wg_output_count(step) && is_reached && !wg_cuts_paths(step->op); j++)
        wg_table_add(&reached, (uintptr_t)wg_output(step, j));
    }
    has_grown = false;
    for (int j = 0; j < wg_loop_of(n)->carries; j++)
      if (!watched[j] && wg_table_find(&reached, (uintptr_t)s->results.at[j])) watched[j] = has_grown = true;
  }
  wg_table_free(&reached);
  return watched;
}

// The flows at the far end of one iteration.
static wg_flow *cross_once(const wg_node *n, const wg_subroutine *step, wg_mode mode, const bool *watched,
                           wg_flow *given) {
  wg_trace *staging = wg_open_body(true);
  wg_taped call = wg_call_on_tape(step, placeholders(n, staging), watched);
  for (int k = 0; k < (mode == WG_REVERSE ? call.outputs : call.inputs) && !wg_failed(); k++) {
    wg_tensor *t = mode == WG_REVERSE ? call.out[k] : call.in[k];
    given[k].value = is_flowing(given[k]) ? wg_carry_of(staging, t) : NULL;
  }
  wg_flow *found = wg_sweep(&call, mode, given);
  wg_close_body(staging);
  wg_trace_free(staging);
  return found;
}

typedef struct {
  bool *watched;
  wg_flow *found; // at the far end of the whole loop
  bool *carried;  // by carry: whether a derivative enters some iteration through it
  bool *passed;   // or leaves one
} survey;

static bool have_same_statuses(const wg_flow *a, const wg_flow *b, int count) {
  for (int k = 0; k < count; k++)
    if (a[k].status != b[k].status) return false;
  return true;
}

// Follows the flows that are `given` from one iteration to the next, until those of the carries repeat.
static survey take_survey(const wg_node *n, wg_mode mode, const wg_flow *at_inputs, const wg_flow *given) {
  const wg_loop_attrs *loop = wg_loop_of(n);
  int carries = loop->carries, near = mode == WG_REVERSE ? n->out_count : n->count,
      far = mode == WG_REVERSE ? n->count : n->out_count;
  int32_t length = loop->length == WG_UNSET ? INT32_MAX : loop->length;
  wg_subroutine *iteration = one_iteration(n);
  survey s = {find_watched(n, iteration, at_inputs), wg_flows(far), wg_scratch(carries, 1),
              wg_scratch(carries, 1)};
  wg_flow *entering = wg_flows(near);
  WG_ARRAY(const wg_flow *) history = {0};
  if (!wg_failed()) memcpy(entering, given, near * sizeof *given);
  for (const wg_flow *now = given; now && !wg_failed();) {
    int step = history.count, earlier = 0;
    while (earlier < step && !have_same_statuses(history.at[earlier], now, carries)) earlier++;
    if (earlier < step || step == length) {
      int last = earlier < step ? earlier + (length - earlier) % (step - earlier) : step;
      memcpy(s.found, last == step || last == earlier ? now : history.at[last], carries * sizeof *now);
      break;
    }
    WG_PUSH(history, now); // NOLINT(bugprone-sizeof-expression): the items are pointers
    memcpy(entering, now, carries * sizeof *now);
    now = cross_once(n, iteration, mode, s.watched, entering);
    for (int k = 0; now && k < far; k++) {
      s.found[k] = wg_stronger(s.found[k], now[k]);
      if (k < carries) s.carried[k] |= is_flowing(entering[k]), s.passed[k] |= is_flowing(now[k]);
    }
  }
  WG_FREE_ARRAY(history); // NOLINT(bugprone-sizeof-expression): the items are pointers
  wg_subroutine_release(iteration);
  for (int k = 0; k < far && !wg_failed(); k++) s.found[k].value = NULL;
  return s;
}

static bool has_tangent(const survey *s, int carry) { return s->carried[carry] || s->passed[carry]; }

static bool any_flowing(const wg_flow *flows, int count) {
  for (int k = 0; k < count; k++)
    if (is_flowing(flows[k])) return true;
  return false;
}

// One body serves every iteration, though some may refuse what others give. So it is swept without its
// obstacles: by the survey, no path through one ends in a derivative that is given.
static wg_flow *sweep_for_values(const wg_taped *call, wg_mode mode, const wg_flow *given) {
  wg_context outer = wg_now;
  wg_now.drops_obstacles = true;
  wg_flow *found = wg_sweep(call, mode, given);
  wg_now = outer;
  return found;
}

static wg_tensor *value_or_zeros(wg_flow flow, const wg_tensor *like) {
  return is_flowing(flow) ? flow.value : wg_zeros_like(like);
}

// ---- Forward mode: the tangents are further carries and rows ----

void wg_loop_forward(const wg_node *n, const wg_flow *flows, wg_flow *results) {
  wg_loop_attrs loop = *wg_loop_of(n);
  int carries = loop.carries, varying = carries + loop.rows, count = 0;
  survey s = take_survey(n, WG_FORWARD, flows, flows);
  wg_tensor **in = wg_tensors(n->count), **next = wg_tensors(carries + n->out_count);
  wg_flow *given = wg_flows(n->count);
  if (wg_failed()) return;
  for (int j = 0; j < n->out_count; j++)
    if (results[j].status) results[j] = s.found[j];
  if (!any_flowing(results, n->out_count)) return;

  wg_trace *staging = wg_open_body(loop.stops);
  for (int i = 0; i < carries; i++) in[i] = wg_carry_of(staging, n->in[i]);
  for (int i = 0; i < carries; i++) {
    if (!has_tangent(&s, i)) continue;
    wg_tensor *tangent =
        wg_carry_of(staging, is_flowing(flows[i]) ? flows[i].value : wg_zeros_like(n->in[i]));
    if (s.carried[i]) given[i] = (wg_flow){WG_FLOWING, tangent};
    loop.carries++;
  }
  for (int i = carries; i < n->count; i++) {
    in[i] = i < varying ? wg_row_of(staging, n->in[i]) : n->in[i];
    if (!is_flowing(flows[i])) continue;
    given[i] = (wg_flow){WG_FLOWING, i < varying ? wg_row_of(staging, flows[i].value) : flows[i].value};
    loop.rows += i < varying;
  }
  wg_taped call = wg_call_on_tape(loop.body, in, wg_reached(given, n->count));
  wg_flow *found = sweep_for_values(&call, WG_FORWARD, given);
  for (; found && count < carries; count++) next[count] = call.out[count];
  for (int j = 0; found && j < n->out_count; j++)
    if (j < carries ? has_tangent(&s, j) : is_flowing(results[j]))
      next[count++] = value_or_zeros(found[j], call.out[j]);
  wg_close_body(staging);
  wg_tensor **out = wg_loop_from(loop, staging, next, count);
  wg_trace_free(staging);

  for (int j = 0, at = carries; out && j < n->out_count; j++) {
    if (is_flowing(results[j])) results[j].value = out[at];
    at += j < carries ? has_tangent(&s, j) : is_flowing(results[j]);
  }
}

// ---- Reverse mode ----
//
// The body is called in one trace, and swept in another inside that. What the sweep takes from the first are
// the residuals. One scan stacks them, and a second, which is the sweep, runs over the stacks the other way.

// A costly function of a tiny residual, such as the cosine for a sine, is left out of the backward body and
// applied to the whole stack, where it fills its vectors.
static bool is_for_the_stack(const wg_node *step, const wg_table *varying) {
  return step->op->class == WG_ELEMENTWISE && step->op->types & WG_TO_FLOAT && step->count == 1 &&
         step->out->size < 4 && wg_table_find(varying, (uintptr_t)step->in[0]);
}

// Gives the nodes of the sweep, after those of the call that it had better compute again than have stacked:
// what is the same in every iteration, and what is cheap and takes less room as its operands.
static wg_trace *with_recomputation(const wg_node *n, const wg_trace *call, const wg_trace *sweep) {
  const wg_loop_attrs *loop = wg_loop_of(n);
  wg_trace *both = wg_trace_new(WG_STAGING);
  wg_table room = {0}; // by address, for what varies: a mark is how many elements must be stacked to have it
  for (int i = 0; i < loop->carries + loop->rows && !wg_failed(); i++)
    wg_table_add(&room, (uintptr_t)call->inputs.at[i])->mark = i < loop->carries ? n->in[i]->size : 0;
  for (int at = 0; !wg_failed() && at < call->count; at++) {
    wg_node *step = call->nodes[at];
    int64_t operands = 0;
    bool varies = false;
    for (int i = 0; i < step->count; i++) {
      const wg_entry *entry = step->in[i] ? wg_table_find(&room, (uintptr_t)step->in[i]) : NULL;
      if (entry) operands += entry->mark, varies = true;
    }
    bool is_cheap =
        step->op->view ? operands <= step->out->size : step->op->loop && 2 * operands <= step->out->size;
    if (step->op->class != WG_EFFECT && (is_cheap || !varies)) wg_trace_append(both, step);
    for (int j = 0; varies && j < wg_output_count(step); j++)
      wg_table_add(&room, (uintptr_t)wg_output(step, j))->mark =
          is_cheap ? (int32_t)operands : wg_output(step, j)->size;
  }
  for (int at = 0; !wg_failed() && at < sweep->count; at++)
    if (!is_for_the_stack(sweep->nodes[at], &room)) wg_trace_append(both, sweep->nodes[at]);
  for (int i = 0; !wg_failed() && i < sweep->inputs.count; i++)
    wg_bind(both, sweep->inputs.at[i], sweep->values.at[i]);
  wg_table_free(&room);
  return both;
}

// The position of `t` among the node's rows and constants as the call sees them, or -1.
static int position_in(const wg_node *n, const wg_trace *call, const wg_tensor *t) {
  for (int i = wg_loop_of(n)->carries; i < n->count; i++)
    if (call->inputs.at[i] == t) return i;
  return -1;
}

// Gives a stack for each residual. A plan runs this scan in the place of the node's, so it gives all that the
// node does too, unless it is about to run by itself.
static wg_tensor **stack_residuals(const wg_node *n, const wg_trace *call, wg_tensor **out,
                                   wg_tensor **residuals, int count) {
  wg_loop_attrs loop = *wg_loop_of(n);
  int first = n->out->stage ? n->out_count : loop.carries;
  wg_tensor **results = wg_tensors(first + count);
  if (!results || !count) return results;
  for (int j = 0; j < first + count; j++) results[j] = j < first ? out[j] : residuals[j - first];
  wg_list inputs = {0};
  loop.body = wg_subroutine_from(call, results, first + count, &inputs);
  if (loop.body && first == n->out_count) {
    loop.body->extends = wg_loop_of(n)->body;
    loop.body->extends->refs++;
  }
  wg_tensor **stacks = wg_apply_loop(loop, inputs.at, inputs.count);
  wg_list_free(&inputs);
  return stacks ? stacks + first : NULL;
}

static void move_back(wg_list *list, int from, int to) {
  wg_tensor *moved = list->at[from];
  memmove(list->at + to + 1, list->at + to, (from - to) * sizeof(wg_tensor *));
  list->at[to] = moved;
}

// Applies the backward scan, whose `inputs` are as the sweep saw them. Those that vary become rows: the
// call's own, and the sweep's functions of them, which have a later stage.
static wg_tensor **scan_back(const wg_node *n, wg_loop_attrs back, const wg_trace *call, wg_tensor **out,
                             wg_list *inputs) {
  wg_tensor **in = wg_tensors(inputs->count), **residuals = wg_tensors(inputs->count);
  int first = back.carries + back.rows, count = 0;
  for (int i = first; i < inputs->count && !wg_failed(); i++) {
    wg_tensor *t = inputs->at[i];
    int position = position_in(n, call, t);
    if (t->stage < call->serial || position >= wg_loop_of(n)->carries + wg_loop_of(n)->rows) continue;
    if (position < 0) residuals[count++] = t->stage == call->serial ? t : t->node->in[0];
    move_back(inputs, i, back.carries + back.rows);
    move_back(&back.body->body->inputs, i, back.carries + back.rows++);
  }
  wg_tensor **stacks = stack_residuals(n, call, out, residuals, count);
  for (int i = 0; stacks && i < inputs->count; i++) {
    wg_tensor *t = inputs->at[i];
    int position = position_in(n, call, t);
    in[i] = position >= 0 ? n->in[position] : t->stage >= call->serial ? *stacks++ : t;
    if (t->stage > call->serial) in[i] = wg_apply(t->node->op, &in[i], 1, t->node->attrs);
  }
  return wg_apply_loop(back, in, inputs->count);
}

// The backward scan carries the cotangents of carries and the sums for constants, and gives those of rows.
static void pull_back(const wg_node *n, const survey *s, const wg_flow *arriving, wg_flow *shares) {
  const wg_loop_attrs *loop = wg_loop_of(n);
  int carries = loop->carries, varying = carries + loop->rows, count = 0;
  int *served = wg_scratch(n->count, sizeof(int)); // for each result, the input whose share it is
  wg_tensor **next = wg_tensors(n->count);
  wg_flow *given = wg_flows(n->out_count);
  if (wg_failed()) return;
  for (int i = 0; i < n->count; i++)
    if (i < carries ? has_tangent(s, i) : i >= varying && is_flowing(shares[i])) served[count++] = i;
  wg_loop_attrs back = {NULL, loop->length, count, .reverse = !loop->reverse};
  for (int i = carries; i < varying; i++)
    if (is_flowing(shares[i])) served[count++] = i;

  wg_trace *forward = wg_open_body(false);
  wg_taped call = wg_call_on_tape(loop->body, placeholders(n, forward), s->watched);
  wg_trace *sweep = wg_open_body(true);
  for (int k = 0; k < back.carries; k++) {
    int i = served[k];
    bool arrives = i < carries && is_flowing(arriving[i]);
    next[k] = wg_carry_of(sweep, arrives ? arriving[i].value : wg_zeros_like(n->in[i]));
    if (i < carries && s->carried[i]) given[i] = (wg_flow){WG_FLOWING, next[k]};
  }
  for (int j = carries; j < n->out_count; j++)
    if (is_flowing(arriving[j]))
      given[j] = (wg_flow){WG_FLOWING, wg_row_of(sweep, arriving[j].value)}, back.rows++;
  wg_flow *found = sweep_for_values(&call, WG_REVERSE, given);
  for (int k = 0; found && k < count; k++) {
    int i = served[k];
    wg_tensor *share = value_or_zeros(found[i], call.in[i]);
    next[k] = i < varying ? share : wg_add(next[k], share);
  }
  wg_stage_of(next, count); // fails if a custom rule gave a tensor of a trace that has ended
  wg_close_body(sweep);
  wg_close_body(forward);

  wg_list inputs = {0};
  wg_trace *both = with_recomputation(n, forward, sweep);
  if (both) both->first_key = sweep->first_key;
  back.body = wg_subroutine_from(both, next, count, &inputs);
  wg_tensor **out = scan_back(n, back, forward, call.out, &inputs);
  for (int k = 0; out && k < count; k++)
    if (is_flowing(shares[served[k]])) shares[served[k]].value = out[k];
  wg_list_free(&inputs);
  wg_trace_free(both);
  wg_trace_free(sweep);
  wg_trace_free(forward);
}

bool wg_loop_reverse(const wg_node *n, const wg_flow *arriving, wg_flow *shares) {
  const wg_loop_attrs *loop = wg_loop_of(n);
  if (loop->checkpoint || (loop->stops && loop->length != WG_UNSET)) return false;
  survey s = take_survey(n, WG_REVERSE, shares, arriving);
  const char *why = "reverse mode needs a bound on the steps, so pass { maxSteps }";
  for (int i = 0; i < n->count && !wg_failed(); i++) {
    if (shares[i].status) shares[i] = s.found[i];
    if (loop->stops && is_flowing(shares[i]))
      shares[i] = (wg_flow){WG_NO_RULE, NULL, n->op->name, why, n->source};
  }
  if (any_flowing(shares, n->count)) pull_back(n, &s, arriving, shares);
  return true;
}
