// Splitting a kernel between threads.
//
// `work` is roughly the flops in all, at the pace of a matrix product, so an element that is only moved
// counts as WG_ELEMENT_WORK. Tasks run on the calling thread alone when the work is small, when there is one
// thread, or when the caller is itself a task. They allocate nothing, write to no memory that another one
// touches, and use at most 256 KiB of stack.
#pragma once

#include <stdint.h>

enum { WG_ELEMENT_WORK = 8 };

// Less than this, which takes about 8 microseconds, is never split.
enum { WG_LEAST_PARALLEL_WORK = 400000 };

// Runs chunks [0, chunks) in any order, and returns when all are done. Results cannot depend on the number
// of threads, since the chunks do not.
void wg_parallel(void (*task)(void *context, int32_t chunk), void *context, int32_t chunks, double work);

// Covers [0, total) with ranges, or with a single one where it is not split. It is for a task whose results
// are the same wherever the ranges are cut.
void wg_parallel_ranges(void (*task)(void *context, int32_t first, int32_t count), void *context,
                        int32_t total, double work);
