// The caller deals a job's chunks into a share for each thread. A thread claims its own chunks first, so
// that it meets the same part of a tensor in one kernel after another, and then those that others have left.
// So the caller waits for no worker that has not claimed a chunk.
#include "kernels/parallel.h"

#include <stddef.h>

#include "kernels/waiting.h"
#include "kernels/workers.h"

// Work of about 60 microseconds. A range is long, since each has its own set-up.
enum { RANGE_WORK = 3000000, MOST_RANGES_A_THREAD = 4 };
enum { CACHE_LINE = 128 };

// How long a thread spins before it sleeps: longer than most gaps between the kernels of one step.
static const double SPIN_MS = 0.25;

typedef struct {
  _Alignas(CACHE_LINE) atomic_int unclaimed;
  int32_t end;
  atomic_uint served; // by this share's thread, from any share
  bool is_held;       // its thread has claimed `held`, and must catch up before it can run it
  int32_t held;
  int known_pages, known_links; // the heap's size and the count of `links` that its thread has caught up with
  bool is_unlinked;             // it could not, and takes no chunk until that count changes
} share;

static share shares[WG_MAX_THREADS];

// A worker reads the plain fields only once it holds a chunk, and until that is done they cannot change.
static struct {
  _Alignas(CACHE_LINE) atomic_int number;
  void (*task)(void *context, int32_t chunk);
  void *context;
  int heap_pages;
  bool running;
  _Alignas(CACHE_LINE) atomic_int unfinished;
  atomic_bool caller_sleeps, abandoned;
  atomic_uint returned; // bit i: thread i has left its held chunk to the caller
} job;

static _Alignas(CACHE_LINE) atomic_int threads = 1, sleepers, links;
static bool may_sleep;

void wg_use_threads(int count, bool caller_may_sleep) { threads = count, may_sleep = caller_may_sleep; }
int wg_sleeping_workers(void) { return sleepers; }
void wg_relink_workers(void) { links++; }

uint32_t wg_chunks_served(void) {
  uint32_t total = 0;
  for (int thread = 1; thread < WG_MAX_THREADS; thread++) total += shares[thread].served;
  return total;
}

// ---- Any thread

static bool claim(share *from, int32_t *chunk) {
  for (int left = from->unclaimed; left > 0;)
    if (atomic_compare_exchange_weak(&from->unclaimed, &left, left - 1)) {
      *chunk = from->end - left;
      return true;
    }
  return false;
}

static void finish_chunk(void) {
  if (--job.unfinished == 0 && job.caller_sleeps) wg_wake_all(&job.unfinished);
}

static void run_chunk(int thread, int32_t chunk) {
  job.task(job.context, chunk);
  shares[thread].served++;
  finish_chunk();
}

// Gives whether the worker's instance can run a chunk as it is.
static bool catch_up(share *own) {
  if (own->known_pages != job.heap_pages) {
    wg_refresh_heap();
    own->known_pages = job.heap_pages;
    if (wg_heap_pages() < job.heap_pages) return false;
  }
  return own->known_links == links;
}

// Gives the number of chunks that it ran.
static int32_t run_chunks(int thread) {
  int32_t done = 0;
  share *own = &shares[thread];
  for (int i = 0, count = threads; i < count; i++)
    for (int32_t chunk; claim(&shares[(thread + i) % count], &chunk); done++) {
      if (thread > 0 && !catch_up(own)) {
        own->is_held = true, own->held = chunk;
        return done;
      }
      run_chunk(thread, chunk);
    }
  return done;
}

// Gives false if the word still has that value at the deadline.
static bool spin_while(atomic_int *word, int value, double deadline) {
  do {
    for (int i = 0; i < 256; i++)
      if (*word != value) return true;
  } while (wg_clock_ms() < deadline);
  return false;
}

// ---- A worker

bool wg_serve(int thread) {
  wg_kernel_scratch scratch;
  wg_adopt_scratch(&scratch);
  share *own = &shares[thread];
  if (own->is_held) own->is_held = false, run_chunk(thread, own->held);
  for (;;) {
    int seen = job.number;
    if (!own->is_unlinked || own->known_links != links) run_chunks(thread);
    if (own->is_held) {
      own->known_links = links, own->is_unlinked = false;
      return wg_heap_pages() < job.heap_pages;
    }
    if (spin_while(&job.number, seen, wg_clock_ms() + SPIN_MS)) continue;
    sleepers++;
    wg_sleep_while(&job.number, seen);
    sleepers--;
  }
}

void wg_return_chunk(int thread) {
  shares[thread].is_held = false, shares[thread].is_unlinked = true;
  job.returned |= 1U << thread;
  finish_chunk();
}

void wg_abandon_chunk(void) {
  job.abandoned = true;
  finish_chunk();
}

// ---- The caller

// On busy cores a worker may be suspended in the middle of a chunk, and the caller loses more by waiting for
// it than it gained. So the caller keeps an account of the time saved, and works alone for a multiple of any
// debt.
static const double MOST_SAVED_MS = 10, REST_FOR_DEBT = 16, LONGEST_REST_MS = 250;
static double saved_ms = MOST_SAVED_MS, rest_until;

static void account(double saved_now, double now) {
  saved_ms = __builtin_fmin(saved_ms + saved_now, MOST_SAVED_MS);
  if (saved_ms >= 0) return;
  rest_until = now + __builtin_fmin(-saved_ms * REST_FOR_DEBT, LONGEST_REST_MS);
  saved_ms = 0;
}

static bool should_split(int32_t parts, double work) {
  return work >= WG_LEAST_PARALLEL_WORK && parts > 1 && threads > 1 && !job.running &&
         wg_clock_ms() >= rest_until;
}

static void publish(int32_t chunks) {
  job.unfinished = chunks, job.heap_pages = wg_heap_pages();
  for (int32_t i = 0, count = threads, first = 0; i < count; first = shares[i++].end) {
    shares[i].end = first + chunks / count + (i < chunks % count);
    shares[i].unclaimed = shares[i].end - first;
  }
  job.number++;
  if (sleepers > 0) wg_wake_all(&job.number);
}

static void await_workers(double deadline) {
  for (int left; (left = job.unfinished) > 0;) {
    if (spin_while(&job.unfinished, left, deadline) || !may_sleep) continue;
    job.caller_sleeps = true;
    wg_sleep_while(&job.unfinished, left);
    job.caller_sleeps = false;
  }
  if (job.abandoned) __builtin_trap();
  for (; job.returned; job.returned &= job.returned - 1)
    job.task(job.context, shares[__builtin_ctz(job.returned)].held);
}

static void split(void (*task)(void *context, int32_t chunk), void *context, int32_t chunks) {
  job.task = task, job.context = context, job.running = true;
  double asked = wg_clock_ms();
  publish(chunks);
  double begun = wg_clock_ms();
  int32_t own = run_chunks(0);
  double idle = wg_clock_ms();
  await_workers(idle + SPIN_MS);
  job.context = NULL, job.running = false;
  double done = wg_clock_ms(), alone = own ? (idle - begun) * chunks / own : 0;
  account(alone - (done - asked), done);
}

void wg_parallel(void (*task)(void *context, int32_t chunk), void *context, int32_t chunks, double work) {
  if (should_split(chunks, work))
    split(task, context, chunks);
  else
    for (int32_t chunk = 0; chunk < chunks; chunk++) task(context, chunk);
}

typedef struct {
  void (*task)(void *context, int32_t first, int32_t count);
  void *context;
  int64_t total, count;
} ranges;

static void run_range(void *context, int32_t chunk) {
  const ranges *r = context;
  int32_t first = (int32_t)(r->total * chunk / r->count);
  r->task(r->context, first, (int32_t)(r->total * (chunk + 1) / r->count) - first);
}

void wg_parallel_ranges(void (*task)(void *context, int32_t first, int32_t count), void *context,
                        int32_t total, double work) {
  if (should_split(total, work)) {
    int32_t count = threads * (int32_t)__builtin_fmin(1 + work / RANGE_WORK / threads, MOST_RANGES_A_THREAD);
    if (count > total) count = total;
    split(run_range, &(ranges){task, context, total, count}, count);
  } else if (total > 0) {
    task(context, 0, total);
  }
}
