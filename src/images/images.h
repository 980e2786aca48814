// What the files of this family share.
#pragma once

#include "ops/windows.h"

static inline wg_dims wg_last_two(wg_dims dims) { return wg_dims_slice(dims, dims.count - 2, dims.count); }
