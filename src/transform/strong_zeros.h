// Strong zeros: a zero cotangent gives a zero share, even through a partial that is infinite or NaN.
//
// A rule is linear in its cotangents, so it can spoil a zero only where it multiplies or divides something
// that came from them. Those values are followed through the ops that the rule applies, and each such product
// is mended. So no rule knows of this, not even the caller's own. Tangents go the same way.
#pragma once

#include "core/trace.h"

typedef struct {
  wg_table followed;
  wg_context outer;
} wg_following;

// Follows these cotangents, of which some may be NULL. Each is replaced by a fresh identity, since it may be
// an operand too.
void wg_follow_zeros(wg_following *following, wg_tensor **g, int count);
void wg_stop_following(wg_following *following);
