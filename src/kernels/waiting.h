// What a pool of threads needs from its platform: a clock, and sleep until a word changes. The native
// definitions exist so that sanitizers can run the same pool.
#pragma once

#include <stdatomic.h>

#ifdef __wasm__
// In milliseconds, from an origin of the calling thread's own.
__attribute__((import_module("env"), import_name("now"))) double wg_clock_ms(void);

// It may return early.
static inline void wg_sleep_while(atomic_int *word, int value) {
  __builtin_wasm_memory_atomic_wait32((int *)word, value, -1);
}

static inline void wg_wake_all(atomic_int *word) { __builtin_wasm_memory_atomic_notify((int *)word, -1); }

static inline int wg_heap_pages(void) { return (int)__builtin_wasm_memory_size(0); }

// An engine may tell other threads late that a heap has grown, and until then check their copies against its
// old size. Growing it by nothing brings V8 up to date. The JavaScriptCore of Safari 26.2 needs a new
// instance (WebKit bug 303387).
static inline void wg_refresh_heap(void) { __builtin_wasm_memory_grow(0, 0); }
#else
#include <sched.h>
#include <time.h>

static inline double wg_clock_ms(void) {
  struct timespec now;
  (void)timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline void wg_sleep_while(atomic_int *word, int value) {
  while (*word == value) sched_yield();
}

static inline void wg_wake_all(atomic_int *word) { (void)word; }
static inline int wg_heap_pages(void) { return 0; }
static inline void wg_refresh_heap(void) {}
#endif
