#include "core/error.h"

#include "core/text.h"
#include "core/trace.h"

wg_error wg_first_error;
const char *wg_blamed;

bool wg_fail(wg_error_kind kind, const char *format, ...) {
  // An element-wise loop may fail on several threads at once. Only the first writes.
  wg_error_kind none = WG_OK;
  if (!__atomic_compare_exchange_n(&wg_first_error.kind, &none, kind, false, __ATOMIC_SEQ_CST,
                                   __ATOMIC_SEQ_CST))
    return false;
  wg_format(wg_first_error.op, sizeof wg_first_error.op, "%s", wg_blamed ? wg_blamed : "");
  wg_first_error.source = wg_now.source;
  va_list values;
  va_start(values, format);
  wg_format_list(wg_first_error.message, sizeof wg_first_error.message, format, values);
  va_end(values);
  return false;
}
