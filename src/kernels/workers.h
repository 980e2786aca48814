// The host's side of parallel.h. Thread 0 is the caller, which runs everything but tasks; the rest are
// workers.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernels/scratch.h"

enum { WG_MAX_THREADS = 16 };

// A worker keeps its scratch memory on its stack.
enum { WG_WORKER_STACK_BYTES = sizeof(wg_kernel_scratch) + (512 << 10) };

// Splits work between this many threads from now on. A page's main thread may not sleep.
void wg_use_threads(int count, bool caller_may_sleep);

// The life of a worker, whose number is from 1. It returns, holding a chunk, when the worker must catch up
// with the modules of core/link.h, which cannot change meanwhile. It gives true if the worker first needs a
// new instance, since this one cannot see all of the heap. It must then be called again at once.
bool wg_serve(int thread);

// Makes each worker catch up before its next chunk.
void wg_relink_workers(void);

// For a worker that could not. The caller runs its chunk, and it takes no more until the modules change.
void wg_return_chunk(int thread);

// For a worker that has trapped. The caller then traps too, as it would have alone, and does not hang.
void wg_abandon_chunk(void);

// How many chunks the workers have run, modulo 2^32, and how many of them are asleep.
uint32_t wg_chunks_served(void);
int wg_sleeping_workers(void);
