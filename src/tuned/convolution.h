// The convolutions of a plan, on images whose channels come last.
#pragma once

#include "tuned/rewrite.h"

// Whether a node is a convolution that the kernels here do better.
bool wg_is_tunable_convolution(const wg_node *n);

// Puts one of those kernels in its place.
wg_rewrite_rule wg_convolve_channels_last;

// The cost of a convolution by either kind of kernel, or of a change of layout. The kernels here lose on few
// channels, and where other ops keep turning the images back, so a plan takes them only if they win in all.
wg_cost_of wg_cost_of_images;

// Moves an element-wise op into the convolution that it follows: into the weights, the bias or the epilogue.
wg_rewrite_rule wg_join_convolution;

// Once that is done, gives each kernel its weights in the form that it reads.
bool wg_lacks_filter(const wg_node *n);
wg_rewrite_rule wg_prepare_filter;
