// Between signals x[..., length] and their frames [..., count, size], which start `hop` apart.
#pragma once

#include "core/tensor.h"

wg_tensor *wg_frames(wg_tensor *x, int32_t size, int32_t hop);
wg_tensor *wg_overlap_add(wg_tensor *frames, int32_t length, int32_t hop);
