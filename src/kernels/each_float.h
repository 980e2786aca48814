// Includes the file that TEMPLATE names once for each float type. In that file `real` is the element, `vec`
// a vector of LANES of them, `vec_mask` the result of a comparison and `vec_bits` its unsigned twin.
// TYPED(name) is f32x4_name or f64x2_name, and BY_TYPE chooses between two values.
#include "kernels/simd.h"

#define real float
#define vec f32x4
#define vec_mask i32x4
#define vec_bits u32x4
#define LANES 4
#define TYPED(name) f32x4_##name
#define BY_TYPE(for_float, for_double) for_float
#include TEMPLATE
#undef real
#undef vec
#undef vec_mask
#undef vec_bits
#undef LANES
#undef TYPED
#undef BY_TYPE

#define real double
#define vec f64x2
#define vec_mask i64x2
#define vec_bits u64x2
#define LANES 2
#define TYPED(name) f64x2_##name
#define BY_TYPE(for_float, for_double) for_double
#include TEMPLATE
#undef real
#undef vec
#undef vec_mask
#undef vec_bits
#undef LANES
#undef TYPED
#undef BY_TYPE

#undef TEMPLATE

// The instance of a TYPED function for a float dtype.
#define FOR_DTYPE(dtype, name) WG_BY_FLOAT(dtype, f32x4_##name, f64x2_##name)
