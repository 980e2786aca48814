// The kernels' working memory that is too large for the stack. It is the only state that they have, and it
// holds nothing between calls, so a thread needs only a copy of its own.
#pragma once

enum { WG_PANEL_BYTES = 256 << 10, WG_PATCH_BYTES = 128 << 10, WG_WORKSPACE_BYTES = 2 << 20 };

typedef struct {
  _Alignas(64) unsigned char panels[WG_PANEL_BYTES]; // a product's packed right operand
  union {
    unsigned char patches[WG_PATCH_BYTES];               // a convolution's unfolded tile
    float workspace[WG_WORKSPACE_BYTES / sizeof(float)]; // the same for the kernels of src/tuned/
  };
} wg_kernel_scratch;

// The calling thread's. A task asks for it itself, and does not take it from its caller.
wg_kernel_scratch *wg_own_scratch(void);

// Gives a worker its own.
void wg_adopt_scratch(wg_kernel_scratch *scratch);
