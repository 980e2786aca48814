// For kernels/each_float.h. A transform has a line in each lane, so its butterflies need no shuffles.

#define pairs TYPED(pairs)
#define places TYPED(places)
#define AND(...) , __VA_ARGS__

typedef struct {
  vec re, im;
} pairs;

// Where each lane's pair lies, in reals. Lanes that have none repeat the last one's, and store what it
// stores.
typedef struct {
  ptrdiff_t at[LANES];
} places;

WG_INLINE pairs TYPED(plus)(pairs a, pairs b) { return (pairs){a.re + b.re, a.im + b.im}; }
WG_INLINE pairs TYPED(minus)(pairs a, pairs b) { return (pairs){a.re - b.re, a.im - b.im}; }
WG_INLINE pairs TYPED(scaled)(pairs a, vec c) { return (pairs){a.re * c, a.im * c}; }

// a + i b, and a - i b
WG_INLINE pairs TYPED(plus_i)(pairs a, pairs b) { return (pairs){a.re - b.im, a.im + b.re}; }
WG_INLINE pairs TYPED(minus_i)(pairs a, pairs b) { return (pairs){a.re + b.im, a.im - b.re}; }

WG_INLINE pairs TYPED(times)(pairs a, pairs b) {
  return (pairs){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// The pairs that lie in a row from p, which is quicker than to gather them.
WG_INLINE pairs TYPED(load_pairs)(const real *p) {
  vec a = v_load(p), b = v_load(p + LANES);
  return (pairs){__builtin_shufflevector(a, b, 0, 2 BY_TYPE(AND(4, 6), )),
                 __builtin_shufflevector(a, b, 1, 3 BY_TYPE(AND(5, 7), ))};
}

WG_INLINE void TYPED(store_pairs)(real *p, pairs z) {
  v_store(p, __builtin_shufflevector(z.re, z.im, 0, LANES BY_TYPE(AND(1, 5), )));
  v_store(p + LANES, __builtin_shufflevector(z.re, z.im, LANES / 2, 3 * LANES / 2 BY_TYPE(AND(3, 7), )));
}

WG_INLINE pairs TYPED(reversed)(pairs z) { return (pairs){z.re.BY_TYPE(wzyx, yx), z.im.BY_TYPE(wzyx, yx)}; }

WG_INLINE pairs TYPED(gather)(const real *p, places where) {
  real row[2 * LANES];
  for (ptrdiff_t l = 0; l < LANES; l++) memcpy(row + 2 * l, p + where.at[l], 2 * sizeof(real));
  return TYPED(load_pairs)(row);
}

WG_INLINE void TYPED(scatter)(real *p, places where, pairs z) {
  real row[2 * LANES];
  TYPED(store_pairs)(row, z);
  for (ptrdiff_t l = 0; l < LANES; l++) memcpy(p + where.at[l], row + 2 * l, 2 * sizeof(real));
}

WG_OUTLINE void TYPED(tabulate)(void *out, int32_t count, const wg_roots *roots, int32_t step) {
  real *table = out;
  wg_roots own = *roots;
  for (int32_t j = 0; j < count; j++, table += 2) {
    f64x2 root = wg_root(&own, j * step);
    table[0] = (real)root.x, table[1] = (real)root.y;
  }
}

WG_INLINE pairs TYPED(in_every_lane)(const real *table, ptrdiff_t j) {
  return (pairs){(vec)table[2 * j], (vec)table[2 * j + 1]};
}

// ---- Stockham's algorithm, which needs no reordering: each pass goes from one buffer to the other. ----

// The transform of the `radix` values that lie `apart` in x. Root j of the radix is twiddle j * apart.
WG_INLINE void TYPED(butterfly)(int radix, pairs *y, const pairs *x, ptrdiff_t apart, const real *twiddles) {
  if (radix % 2 == 0) {
    pairs a = x[0], c = x[radix / 2 * apart], sum = TYPED(plus)(a, c), difference = TYPED(minus)(a, c);
    y[0] = sum, y[1] = difference;
    if (radix == 2) return;
    pairs b = x[apart], d = x[3 * apart], odd_sum = TYPED(plus)(b, d), odd_difference = TYPED(minus)(b, d);
    y[0] = TYPED(plus)(sum, odd_sum), y[1] = TYPED(minus_i)(difference, odd_difference);
    y[2] = TYPED(minus)(sum, odd_sum), y[3] = TYPED(plus_i)(difference, odd_difference);
    return;
  }
  // Values k and -k meet the same cosine, and opposite sines.
  pairs sums[WG_LARGEST_RADIX / 2], differences[WG_LARGEST_RADIX / 2], first = x[0], total = first;
  for (int k = 0; k < radix / 2; k++) {
    pairs a = x[(k + 1) * apart], b = x[(radix - 1 - k) * apart];
    sums[k] = TYPED(plus)(a, b), differences[k] = TYPED(minus)(a, b);
    total = TYPED(plus)(total, sums[k]);
  }
  y[0] = total;
  for (int j = 1; j <= radix / 2; j++) {
    pairs root = TYPED(in_every_lane)(twiddles, j * apart);
    pairs even = TYPED(plus)(first, TYPED(scaled)(sums[0], root.re));
    pairs odd = TYPED(scaled)(differences[0], root.im);
    for (int k = 1, turn = j; k < radix / 2; k++) {
      turn += turn + j < radix ? j : j - radix;
      root = TYPED(in_every_lane)(twiddles, turn * apart);
      even = TYPED(plus)(even, TYPED(scaled)(sums[k], root.re));
      odd = TYPED(plus)(odd, TYPED(scaled)(differences[k], root.im));
    }
    y[j] = TYPED(plus_i)(even, odd), y[radix - j] = TYPED(minus_i)(even, odd);
  }
}

// `done` is the product of the radices of the passes before. The first butterflies' twiddles are all 1.
WG_INLINE void TYPED(pass)(int radix, pairs *out, const pairs *in, ptrdiff_t apart, ptrdiff_t done,
                           const real *twiddles) {
  for (ptrdiff_t first = 0; first < apart; first += done, out += (radix - 1) * done) {
    for (const pairs *end = in + done; in < end; in++, out++) {
      pairs y[WG_LARGEST_RADIX];
      TYPED(butterfly)(radix, y, in, apart, twiddles);
      out[0] = y[0];
      if (first)
        for (int j = 1; j < radix; j++)
          out[j * done] = TYPED(times)(y[j], TYPED(in_every_lane)(twiddles, j * first));
      else
        for (int j = 1; j < radix; j++) out[j * done] = y[j];
    }
  }
}

// Gives the buffer that has the result.
WG_OUTLINE pairs *TYPED(transform)(pairs *x, pairs *spare, int32_t length, const real *twiddles) {
  for (int32_t done = 1, radix; done < length; done *= radix) {
    int32_t rest = length / done;
    for (radix = rest % 4 ? 2 : 4; rest % radix;) radix++;
    ptrdiff_t apart = length / radix;
    switch (radix) {
    case 2: TYPED(pass)(2, spare, x, apart, done, twiddles); break;
    case 3: TYPED(pass)(3, spare, x, apart, done, twiddles); break;
    case 4: TYPED(pass)(4, spare, x, apart, done, twiddles); break;
    case 5: TYPED(pass)(5, spare, x, apart, done, twiddles); break;
    default: TYPED(pass)(radix | 1, spare, x, apart, done, twiddles); // it is odd, as the compiler now knows
    }
    pairs *result = spare;
    spare = x, x = result;
  }
  return x;
}

// ---- Lines ----

WG_OUTLINE pairs TYPED(roots_at)(const wg_roots *roots, const int32_t *m, int32_t k) {
  pairs z;
  for (int l = 0; l < LANES; l++) {
    f64x2 root = wg_root(roots, m[l] * k);
    z.re[l] = (real)root.x, z.im[l] = (real)root.y;
  }
  return z;
}

// Multiplies x[k] by root m * k, for each lane's m.
static void TYPED(turn)(pairs *x, int32_t length, const wg_roots *roots, const int32_t *m) {
  enum { BLOCK = 16 };
  pairs fine[BLOCK];
  for (int32_t k = 0; k < smaller(BLOCK, length); k++) fine[k] = TYPED(roots_at)(roots, m, k);
  FOR_BLOCKS(first, count, length, BLOCK) {
    pairs coarse = TYPED(roots_at)(roots, m, first);
    for (int32_t k = 0; k < count; k++)
      x[first + k] = TYPED(times)(x[first + k], TYPED(times)(coarse, fine[k]));
  }
}

// The inverse is the same transform with the real and imaginary parts swapped, before and after.
// Both of these move whole vectors if the lanes' lines lie side by side, or if each is dense.

WG_INLINE bool TYPED(are_adjacent)(places where) {
  bool all = true;
  for (ptrdiff_t l = 1; l < LANES; l++) all &= where.at[l] == where.at[0] + 2 * l;
  return all;
}

WG_INLINE void TYPED(read_lines)(pairs *x, ptrdiff_t length, const real *in, places from, ptrdiff_t step,
                                 bool swaps) {
  vec *re = (vec *)x + swaps, *im = (vec *)x + !swaps;
  ptrdiff_t j = 0;
  if (TYPED(are_adjacent)(from)) {
    for (; j < length; j++) {
      pairs z = TYPED(load_pairs)(in + from.at[0] + 2 * j * step);
      re[2 * j] = z.re, im[2 * j] = z.im;
    }
  } else if (step == 1) {
    for (; j + LANES / 2 <= length; j += LANES / 2) {
      vec rows[LANES];
      for (int l = 0; l < LANES; l++) rows[l] = v_load(in + from.at[l] + 2 * j);
      v_transpose(rows);
      for (int l = 0; l < LANES; l += 2) re[2 * j + l] = rows[l], im[2 * j + l] = rows[l + 1];
    }
  }
  for (; j < length; j++) {
    pairs z = TYPED(gather)(in + 2 * j * step, from);
    re[2 * j] = z.re, im[2 * j] = z.im;
  }
}

WG_INLINE void TYPED(write_lines)(const pairs *x, ptrdiff_t length, real *out, places to, ptrdiff_t step,
                                  bool swaps, vec scale) {
  const vec *re = (const vec *)x + swaps, *im = (const vec *)x + !swaps;
  ptrdiff_t j = 0;
  if (TYPED(are_adjacent)(to)) {
    for (; j < length; j++)
      TYPED(store_pairs)(out + to.at[0] + 2 * j * step, (pairs){re[2 * j] * scale, im[2 * j] * scale});
  } else if (step == 1) {
    for (; j + LANES / 2 <= length; j += LANES / 2) {
      vec rows[LANES];
      for (int l = 0; l < LANES; l += 2) rows[l] = re[2 * j + l] * scale, rows[l + 1] = im[2 * j + l] * scale;
      v_transpose(rows);
      for (int l = 0; l < LANES; l++) v_store(out + to.at[l] + 2 * j, rows[l]);
    }
  }
  for (; j < length; j++)
    TYPED(scatter)(out + 2 * j * step, to, (pairs){re[2 * j] * scale, im[2 * j] * scale});
}

// A line in each lane, and the buffer that holds them.
typedef struct {
  places from, to;
  int32_t m[LANES];
  pairs *x;
} TYPED(group);

WG_INLINE void TYPED(find_lines)(TYPED(group) * group, const wg_lines *job, int32_t first) {
  int32_t across = job->middle * job->inner;
  for (int l = 0; l < LANES; l++) {
    int32_t line = smaller(first + l, job->outer * across - 1), within = line % across;
    ptrdiff_t outer = line / across, m = group->m[l] = within / job->inner;
    group->from.at[l] = 2 * (outer * job->in_stride + within);
    group->to.at[l] = 2 * (outer * job->out_stride + within + m * (job->length - 1) * job->inner);
  }
}

// Columns are moved several groups at a time, a few rows of each in turn, so that a cache line is fetched
// once.
static void TYPED(transform_groups)(void *context, int32_t start, int32_t total) {
  enum { MOST = 8, ROWS = 4, GAP = 10 }; // the gap keeps the buffers off the same sets of the cache
  _Static_assert(2 * sizeof(pairs) * (WG_LONGEST_LINE + GAP) <= WG_WORKSPACE_BYTES, "two buffers must fit");
  const wg_lines job = *(const wg_lines *)context;
  ptrdiff_t across = (ptrdiff_t)job.middle * job.inner, pitch = job.length + GAP;
  int32_t room = (int32_t)(WG_WORKSPACE_BYTES / sizeof(pairs) / pitch) - 1;
  int32_t most = across >= 64 ? smaller(MOST, room) : 1, rows = most > 1 ? ROWS : job.length;
  FOR_BLOCKS(first, count, total, most) {
    TYPED(group) groups[MOST];
    pairs *spare = (pairs *)wg_own_scratch()->workspace;
    for (int32_t g = 0; g < count; g++) {
      TYPED(find_lines)(&groups[g], &job, (start + first + g) * LANES);
      groups[g].x = spare + (g + 1) * pitch;
    }
    FOR_BLOCKS(j, some, job.length, rows) {
      const real *in = (const real *)job.in + 2 * across * j;
      for (int32_t g = 0; g < count; g++)
        TYPED(read_lines)(groups[g].x + j, some, in, groups[g].from, across, job.inverse);
    }
    for (int32_t g = 0; g < count; g++) {
      pairs *result = TYPED(transform)(groups[g].x, spare, job.length, job.twiddles);
      if (result == spare) spare = groups[g].x;
      groups[g].x = result;
      if (job.middle > 1) TYPED(turn)(result, job.length, job.roots, groups[g].m);
    }
    FOR_BLOCKS(k, some, job.length, job.inner > 1 ? rows : job.length) {
      real *out = (real *)job.out + 2 * (ptrdiff_t)job.inner * k;
      for (int32_t g = 0; g < count; g++)
        TYPED(write_lines)(groups[g].x + k, some, out, groups[g].to, job.inner, job.inverse, (real)job.scale);
    }
  }
}

// ---- Real rows, and products ----

// Bins k and half - k come of the same two values, and the other way round.
WG_INLINE void TYPED(untangle)(pairs *low, pairs *high, pairs root, vec weight, vec sign) {
  pairs a = TYPED(scaled)(*low, weight), b = TYPED(scaled)(*high, weight);
  pairs even = {a.re + b.re, a.im - b.im};
  pairs odd = TYPED(times)((pairs){a.re - b.re, a.im + b.im}, (pairs){root.re * sign, root.im});
  *low = TYPED(minus_i)(even, odd), *high = (pairs){even.re - odd.im, -even.im - odd.re};
}

static void TYPED(untangle_rows)(void *context, int32_t first, int32_t rows) {
  const wg_halves job = *(const wg_halves *)context;
  const real *roots = job.twiddles;
  vec weight = (real)(job.weight / 2), sign = (real)(job.inverse ? -1 : 1);
  ptrdiff_t half = job.half;
  for (ptrdiff_t row = first; row < first + rows; row++) {
    const real *in = (const real *)job.in + 2 * row * job.in_stride;
    real *out = (real *)job.out + 2 * row * job.out_stride, a = in[0], b = in[job.inverse ? 2 * half : 1];
    out[0] = a + b, out[1] = job.inverse ? a - b : 0;
    if (!job.inverse) out[2 * half] = a - b, out[2 * half + 1] = 0;
    ptrdiff_t k = 1;
    for (; k + LANES - 1 <= half / 2; k += LANES) {
      ptrdiff_t mirror = half - k - (LANES - 1);
      pairs low = TYPED(load_pairs)(in + 2 * k), high = TYPED(reversed)(TYPED(load_pairs)(in + 2 * mirror));
      TYPED(untangle)(&low, &high, TYPED(load_pairs)(roots + 2 * k), weight, sign);
      TYPED(store_pairs)(out + 2 * mirror, TYPED(reversed)(high));
      TYPED(store_pairs)(out + 2 * k, low);
    }
    for (; k <= half / 2; k++) { // in the first lane
      pairs low = TYPED(in_every_lane)(in, k), high = TYPED(in_every_lane)(in, half - k);
      TYPED(untangle)(&low, &high, TYPED(in_every_lane)(roots, k), weight, sign);
      out[2 * (half - k)] = high.re[0], out[2 * (half - k) + 1] = high.im[0];
      out[2 * k] = low.re[0], out[2 * k + 1] = low.im[0];
    }
  }
}

static void TYPED(modulate)(int32_t length, void *to, ptrdiff_t out_step, const void *from, ptrdiff_t in_step,
                            const void *by) {
  real *out = to;
  const real *in = from, *factors = by;
  ptrdiff_t j = 0;
  for (; in_step == 1 && out_step == 1 && j + LANES <= length; j += LANES) TYPED(store_pairs)
  (out + 2 * j, TYPED(times)(TYPED(load_pairs)(in + 2 * j), TYPED(load_pairs)(factors + 2 * j)));
  for (; j < length; j++) {
    real re = in[2 * j * in_step], im = in[2 * j * in_step + 1];
    out[2 * j * out_step] = re * factors[2 * j] - im * factors[2 * j + 1];
    out[2 * j * out_step + 1] = re * factors[2 * j + 1] + im * factors[2 * j];
  }
}

#undef pairs
#undef places
#undef AND
