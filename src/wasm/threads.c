// Exports that set up the pool of threads. js/threads/ is the other side.
//
// Each worker has an instance of the module on the same memory. Only the caller's instance allocates, so the
// C library is the one without locks.
#include "core/memory.h"
#include "kernels/workers.h"
#include "wasm/boundary.h"

#ifdef __wasm__
#define THREAD_LOCAL_BYTES __builtin_wasm_tls_size()
void __wasm_init_tls(void *block); // the linker's
#define PLACE_THREAD_LOCALS __wasm_init_tls
#else
#define THREAD_LOCAL_BYTES 0
#define PLACE_THREAD_LOCALS (void)
#endif

enum { STACK_ALIGNMENT = 16 };

size_t WG_EXPORT(worker_bytes)(void) { return WG_WORKER_STACK_BYTES + THREAD_LOCAL_BYTES; }

// Gives the top of a worker's stack, above which its thread-local variables lie. It is never freed.
char *WG_EXPORT(new_stack)(void) {
  char *block = wg_allocate(WG_WORKER_STACK_BYTES + THREAD_LOCAL_BYTES);
  return block ? block + WG_WORKER_STACK_BYTES - (uintptr_t)block % STACK_ALIGNMENT : NULL;
}

void WG_EXPORT(use_threads)(int threads, bool may_sleep) { wg_use_threads(threads, may_sleep); }

// A worker calls this once it has moved to its own stack.
bool WG_EXPORT(serve)(int thread, char *stack_top) {
  PLACE_THREAD_LOCALS(stack_top);
  return wg_serve(thread);
}

void WG_EXPORT(return_chunk)(int thread) { wg_return_chunk(thread); }
void WG_EXPORT(abandon_chunk)(void) { wg_abandon_chunk(); }
uint32_t WG_EXPORT(chunks_served)(void) { return wg_chunks_served(); }
int WG_EXPORT(sleeping_workers)(void) { return wg_sleeping_workers(); }
