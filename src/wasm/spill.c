// Exports and an import for js/spill/, which must not disturb the inbox.
#include "wasm/boundary.h"

bool WG_IMPORT(evict)(size_t bytes);

static bool evict(size_t bytes) { return wg_host_evict(bytes); }
__attribute__((constructor)) static void connect(void) { wg_evict = evict; }

char *WG_EXPORT(first_element)(wg_storage *storage) { return wg_first_element(storage); }

// A tensor for JS to lay out: on the storage of `sharer`, or if that is NULL on `bytes` of new storage.
wg_tensor *WG_EXPORT(blank)(wg_tensor *sharer, size_t bytes) {
  wg_mark mark = wg_mark_temporaries();
  wg_borrow(sharer); // or a full heap could evict it
  wg_tensor *t = wg_blank();
  if (wg_failed()) return wg_hand_over(mark, NULL);
  if (sharer)
    wg_share(t, sharer);
  else
    wg_back_with(t, bytes);
  return wg_hand_over(mark, t);
}
