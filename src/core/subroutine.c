#include "core/subroutine.h"

void (*wg_forget_rules)(int rules);

wg_subroutine *wg_subroutine_new(const char *name, int rules) {
  wg_subroutine *s = wg_failed() ? NULL : wg_allocate(sizeof *s);
  if (s)
    *s = (wg_subroutine){.refs = 1, .name = wg_copy_text(name), .rules = rules};
  else if (rules)
    wg_forget_rules(rules);
  return s;
}

void wg_subroutine_release(wg_subroutine *s) {
  if (!s || --s->refs) return;
  if (s->rules) wg_forget_rules(s->rules);
  if (s->plan) s->free_plan(s->plan);
  wg_subroutine_release(s->extends);
  wg_trace_free(s->body);
  wg_list_free(&s->results);
  wg_free_text(s->name);
  wg_free(s, sizeof *s);
}
