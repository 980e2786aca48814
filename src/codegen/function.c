#include "codegen/function.h"

#include <string.h>

wg_generated *wg_new_generated(const char *kind) {
  wg_generated *generated = wg_allocate(sizeof *generated);
  if (generated) *generated = (wg_generated){.kind = kind};
  return generated;
}

int wg_lanes_for(const wg_generated *g) {
  for (int m = 0; m < g->nodes.count; m++) {
    const wg_node *n = g->nodes.at[m];
    for (int i = 0; i <= n->count; i++)
      if ((i < n->count ? n->in[i] : n->out)->dtype == WG_FLOAT64) return 2;
  }
  return 4;
}

wg_function wg_begin_function(const wg_plan *plan, wg_module_text *module) {
  return (wg_function){plan, module, .levels[0].times = 1, .lanes = 1};
}

void wg_end_function(wg_function *f) {
  wg_add_function(f->module, &f->types, &f->levels[0].code);
  for (int level = 0; level < WG_MAX_LEVELS; level++) wg_bytes_free(&f->levels[level].code);
  wg_bytes_free(&f->types);
  wg_bytes_free(&f->table);
  wg_table_free(&f->known);
}

static wg_bytes *code_at(wg_function *f, int level) { return &f->levels[level].code; }

// ---- Values ----

int wg_new_local(wg_function *f, int type) {
  wg_put_byte(&f->types, type);
  return WG_PARAMETERS + f->types.count - 1;
}

static wg_value pop_as(wg_function *f, int level, int type) {
  wg_value value = {wg_new_local(f, type), level};
  wg_put_with(code_at(f, level), WASM_LOCAL_SET, value.local);
  f->cost += f->levels[level].times;
  return value;
}

wg_value wg_pop(wg_function *f, int level) { return pop_as(f, level, WASM_V128); }

static int innermost(int count, const wg_value *values) {
  int level = 0;
  for (int i = 0; i < count; i++) level = values[i].level > level ? values[i].level : level;
  return level;
}

// Writes the instruction, and gives its level.
static int instruct(wg_function *f, int opcode, int count, const wg_value *operands) {
  int level = innermost(count, operands);
  for (int i = 0; i < count; i++) wg_put_with(code_at(f, level), WASM_LOCAL_GET, operands[i].local);
  wg_put_simd(code_at(f, level), opcode);
  return level;
}

wg_value wg_simd(wg_function *f, int opcode, int count, const wg_value *operands) {
  return wg_pop(f, instruct(f, opcode, count, operands));
}

wg_value wg_shuffle(wg_function *f, wg_value a, wg_value b, int bytes, const uint8_t *lanes) {
  int level = instruct(f, SIMD_SHUFFLE, 2, (wg_value[]){a, b});
  for (int i = 0; i < 16; i++) wg_put_byte(code_at(f, level), lanes[i / bytes] * bytes + i % bytes);
  return wg_pop(f, level);
}

wg_value wg_vector(wg_function *f, const void *bytes) {
  wg_put_simd(code_at(f, 0), SIMD_CONST);
  wg_put(code_at(f, 0), bytes, 16);
  return wg_pop(f, 0);
}

wg_value wg_splat(wg_function *f, double number, wg_dtype dtype) {
  if (dtype == WG_FLOAT64) return wg_vector(f, (double[]){number, number});
  float single = (float)number;
  int32_t bits = dtype == WG_FLOAT32 ? 0 : (int32_t)number;
  if (dtype == WG_FLOAT32) memcpy(&bits, &single, sizeof bits);
  return wg_vector(f, (int32_t[]){bits, bits, bits, bits});
}

// A load or a store, with its hint of alignment and its offset.
static void put_access(wg_bytes *code, int opcode, uint32_t offset) {
  wg_put_simd(code, opcode);
  wg_put_with(code, 0, offset);
}

static void put_constant(wg_bytes *code, int32_t number) {
  wg_put_byte(code, WASM_I32_CONST);
  wg_put_signed(code, number);
}

wg_value wg_call(wg_function *f, wg_loop *loop, wg_dtype dtype, int count, const wg_value *operands) {
  enum { COST = 30 };
  int level = innermost(count, operands);
  wg_bytes *code = code_at(f, level);
  for (int i = 0; i < count; i++) {
    wg_put_with(code, WASM_LOCAL_GET, WG_SCRATCH);
    wg_put_with(code, WASM_LOCAL_GET, operands[i].local);
    put_access(code, SIMD_STORE, 16 * (i + 1));
  }
  put_constant(code, 16 / (int32_t)wg_itemsize(dtype));
  wg_put_with(code, WASM_LOCAL_GET, WG_SCRATCH);
  wg_put_with(code, WASM_LOCAL_GET, WG_SCRATCH);
  put_constant(code, offsetof(wg_scratchpad, in));
  wg_put_byte(code, WASM_I32_ADD);
  wg_put_with(code, WASM_CALL, wg_import_loop(f->module, loop));
  wg_put_with(code, WASM_LOCAL_GET, WG_SCRATCH);
  put_access(code, SIMD_LOAD, 0);
  f->cost += COST * f->levels[level].times;
  return wg_pop(f, level);
}

// ---- Loops ----

int wg_open_loop(wg_function *f, int first, int end, int32_t step, double times) {
  wg_level *level = &f->levels[++f->depth];
  level->times = level[-1].times * times;
  level->first = first, level->end = end, level->step = step;
  return level->counter = wg_new_local(f, WASM_I32);
}

void wg_close_loop(wg_function *f) {
  const wg_level *closed = &f->levels[f->depth];
  wg_bytes *code = code_at(f, --f->depth);
  wg_put_with(code, WASM_LOCAL_GET, closed->first);
  wg_put_with(code, WASM_LOCAL_SET, closed->counter);
  wg_put_with(code, WASM_LOOP, WASM_NO_RESULT);
  wg_put(code, closed->code.at, closed->code.count);
  wg_put_with(code, WASM_LOCAL_GET, closed->counter);
  put_constant(code, closed->step);
  wg_put_byte(code, WASM_I32_ADD);
  wg_put_with(code, WASM_LOCAL_TEE, closed->counter);
  wg_put_with(code, WASM_LOCAL_GET, closed->end);
  wg_put_byte(code, WASM_I32_LT_S);
  wg_put_with(code, WASM_BR_IF, 0);
  wg_put_byte(code, WASM_END);
}

// ---- What the function has already ----

// SplitMix64's finaliser, which is one to one, and which leaves no pattern for the next word to undo.
static uint64_t mixed(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
  x = (x ^ x >> 27) * 0x94d049bb133111ebu;
  return x ^ x >> 31;
}

uint64_t wg_mix(uint64_t hash, uint64_t word) { return mixed(hash * 0x9e3779b97f4a7c15u + word + 1); }

// An id for `offset` within what has this address.
static uint64_t id_of(const void *whole, const wg_affine *offset) {
  uint64_t id = mixed((uint64_t)(uintptr_t)whole << 32 | (uint32_t)offset->constant);
  for (uint64_t level = 1; level < WG_MAX_LEVELS; level++)
    if (offset->per[level]) id = mixed(id + (level << 32 | (uint32_t)offset->per[level]));
  return id;
}

static wg_value recall(const wg_function *f, uint64_t id) {
  const wg_entry *entry = wg_table_find(&f->known, id);
  return entry ? (wg_value){entry->mark / WG_MAX_LEVELS, entry->mark % WG_MAX_LEVELS} : (wg_value){0};
}

static wg_value remember(wg_function *f, uint64_t id, wg_value value) {
  wg_table_add(&f->known, id)->mark = value.local * WG_MAX_LEVELS + value.level;
  return value;
}

static const void *whole_of(const wg_function *f, const wg_tensor *t) {
  const wg_buffer *buffer = wg_buffer_of(f->plan, t);
  return buffer ? (const void *)buffer : t->data;
}

wg_value wg_recall(const wg_function *f, const wg_tensor *t, const wg_affine *offset) {
  return recall(f, id_of(whole_of(f, t), offset));
}

void wg_remember(wg_function *f, const wg_tensor *t, const wg_affine *offset, wg_value value) {
  remember(f, id_of(whole_of(f, t), offset), value);
}

// ---- Addresses ----

wg_affine wg_offset_in(const wg_function *f, const wg_tensor *t) {
  const wg_place *place = wg_place_of(f->plan, t);
  return (wg_affine){place ? (int32_t)(place->offset / (ptrdiff_t)wg_itemsize(t->dtype)) : 0};
}

void wg_add_multiple(wg_affine *sum, const wg_affine *term, int32_t times) {
  sum->constant += times * term->constant;
  for (int level = 1; level < WG_MAX_LEVELS; level++) sum->per[level] += times * term->per[level];
}

typedef wg_address address;

// Where the plan keeps the address of the tensor's buffer, or NULL if that never moves.
static char **slot_of(const wg_function *f, const wg_tensor *t) {
  const wg_buffer *buffer = wg_buffer_of(f->plan, t),
                  *root = buffer ? &f->plan->buffers.at[buffer->same_as] : NULL;
  return root && root->kind != WG_IN_ARENA ? &f->plan->addresses[wg_address_of(f->plan, root)] : NULL;
}

static void put_word_load(wg_bytes *code, uint32_t offset) {
  wg_put_with(code, WASM_I32_LOAD, 0);
  wg_put_unsigned(code, offset);
}

// Where element 0 of the tensor's buffer is. Until there is an arena, any address serves to count the cost.
static address start_of(wg_function *f, const wg_tensor *t) {
  const wg_place *place = wg_place_of(f->plan, t);
  char **slot = slot_of(f, t);
  if (!slot) return (address){.bytes = (uint32_t)((uintptr_t)t->data - (place ? place->offset : 0))};
  uint64_t id = id_of(slot, &(wg_affine){0});
  if (recall(f, id).local) return (address){recall(f, id)};
  put_constant(code_at(f, 0), 0);
  put_word_load(code_at(f, 0), (uint32_t)(uintptr_t)slot);
  return (address){remember(f, id, pop_as(f, 0, WASM_I32))};
}

static void put_pointer(wg_bytes *code, wg_value pointer) {
  if (pointer.local)
    wg_put_with(code, WASM_LOCAL_GET, pointer.local);
  else
    put_constant(code, 0);
}

// pointer + bytes + step * the index of that level's loop
static wg_value advanced(wg_function *f, address from, int level, int32_t step) {
  wg_affine key = {(int32_t)from.bytes};
  key.per[level] = step;
  uint64_t id = mixed(id_of(f, &key) + from.pointer.local);
  if (recall(f, id).local) return recall(f, id);
  wg_bytes *code = code_at(f, level);
  put_pointer(code, from.pointer);
  put_constant(code, (int32_t)from.bytes);
  wg_put_byte(code, WASM_I32_ADD);
  wg_put_with(code, WASM_LOCAL_GET, f->levels[level].index);
  put_constant(code, step);
  wg_put_byte(code, WASM_I32_MUL);
  wg_put_byte(code, WASM_I32_ADD);
  return remember(f, id, pop_as(f, level, WASM_I32));
}

// Of one lane. Elements that lie at a fixed distance share a pointer. An instruction's own offset does not
// wrap round, so that is only where the pointer cannot fall below the start.
static address address_of(wg_function *f, address start, wg_dtype dtype, const wg_affine *offset, int lane) {
  uint32_t size = (uint32_t)wg_itemsize(dtype);
  int32_t constant = offset->constant + lane * offset->per[f->vector_level];
  bool only_rises = constant >= 0;
  for (int level = 1; level < WG_MAX_LEVELS; level++) only_rises &= offset->per[level] >= 0;
  if (!only_rises) start.bytes += constant * size;
  for (int level = 1; level < WG_MAX_LEVELS; level++)
    if (offset->per[level])
      start = (address){advanced(f, start, level, (int32_t)(offset->per[level] * size))};
  if (only_rises) start.bytes += constant * size;
  return start;
}

// ---- Loads and stores ----

static int log2_of(size_t bytes) { return __builtin_ctz((unsigned)bytes); }

// How the lanes lie in memory: all in one place, side by side, or each by itself.
typedef struct {
  int pieces;
  size_t bytes; // of each
  address at[4];
} spread;

static spread spread_of(wg_function *f, const wg_tensor *t, bool is_partial, const wg_affine *offset) {
  address start = is_partial ? (address){{WG_PARTIAL}} : start_of(f, t);
  int32_t stride = offset->per[f->vector_level];
  spread how = {stride == 0 || stride == 1 ? 1 : f->lanes,
                wg_itemsize(t->dtype) * (stride == 1 ? f->lanes : 1)};
  for (int lane = 0; lane < how.pieces; lane++) how.at[lane] = address_of(f, start, t->dtype, offset, lane);
  return how;
}

static wg_bytes *code_to_access(wg_function *f, int level, const spread *how) {
  if (how->pieces > 1 && level > f->gathers) f->gathers = level;
  return code_at(f, level);
}

static wg_value load(wg_function *f, wg_dtype dtype, const spread *how) {
  int level = how->at[0].pointer.level;
  wg_bytes *code = code_to_access(f, level, how);
  wg_value value = {0};
  for (int lane = 0; lane < how->pieces; lane++) {
    address at = how->at[lane];
    if (at.pointer.local)
      put_pointer(code, at.pointer);
    else // V8 folds a constant into the load of a lane, but not an offset
      put_constant(code, (int32_t)at.bytes), at.bytes = 0;
    if (lane) {
      wg_put_with(code, WASM_LOCAL_GET, value.local);
      put_access(code, SIMD_LOAD_LANE + log2_of(how->bytes), at.bytes);
      wg_put_byte(code, lane);
    } else {
      put_access(code, how->bytes == 16 ? SIMD_LOAD : SIMD_LOAD_SPLAT + log2_of(how->bytes), at.bytes);
    }
    value = wg_pop(f, level);
  }
  if (dtype != WG_BOOL) return value;
  value = wg_simd(f, SIMD_I8_NEG, 1, &value); // 1 becomes all ones
  return wg_shuffle(f, value, value, 1, (uint8_t[]){0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3});
}

static void store(wg_function *f, int level, wg_dtype dtype, const spread *how, wg_value value) {
  if (dtype == WG_BOOL) {
    value = wg_shuffle(f, value, value, 1, (uint8_t[16]){0, 4, 8, 12});
    value = wg_simd(f, SIMD_I8_NEG, 1, &value);
  }
  wg_bytes *code = code_to_access(f, level, how);
  for (int lane = 0; lane < how->pieces; lane++) {
    put_pointer(code, how->at[lane].pointer);
    wg_put_with(code, WASM_LOCAL_GET, value.local);
    put_access(code, how->bytes == 16 ? SIMD_STORE : SIMD_STORE_LANE + log2_of(how->bytes),
               how->at[lane].bytes);
    if (how->bytes < 16) wg_put_byte(code, lane);
    f->cost += f->levels[level].times;
  }
}

wg_value wg_load(wg_function *f, const wg_tensor *t, bool is_partial, const wg_affine *offset) {
  spread how = spread_of(f, t, is_partial, offset);
  return load(f, t->dtype, &how);
}

void wg_store(wg_function *f, int level, const wg_tensor *t, bool is_partial, const wg_affine *offset,
              wg_value value) {
  spread how = spread_of(f, t, is_partial, offset);
  store(f, level, t->dtype, &how, value);
}

// ---- Columns ----

static uint32_t offset_of(const wg_function *f, const wg_tensor *t) {
  return (uint32_t)(slot_of(f, t) ? (uintptr_t)wg_place_of(f->plan, t)->offset : (uintptr_t)t->data);
}

// An entry counts from the least, so the columns of a point's coordinates are one. If the tensors do not all
// move together, each has a second entry, for its slot. The last tensor fills the lanes that are left over.
wg_column wg_add_column(wg_function *f, wg_tensor *const *tensors, int count) {
  static char *const no_slot;
  uint32_t least = UINT32_MAX, first = f->table.count, words = 1;
  for (int k = 0; k < count; k++) {
    if (offset_of(f, tensors[k]) < least) least = offset_of(f, tensors[k]);
    if (slot_of(f, tensors[k]) != slot_of(f, tensors[0])) words = 2;
  }
  wg_value base = words == 1 ? start_of(f, tensors[0]).pointer : (wg_value){0};
  uint64_t id = wg_mix(words, base.local);
  for (int k = 0; k < count || k % f->lanes; k++) {
    const wg_tensor *t = tensors[k < count ? k : count - 1];
    uint32_t entry[] = {offset_of(f, t) - least,
                        (uint32_t)(uintptr_t)(slot_of(f, t) ? slot_of(f, t) : &no_slot)};
    wg_put(&f->table, entry, words * sizeof *entry);
    id = wg_mix(id, (uint64_t)entry[1] << 32 | entry[0]);
  }
  if (recall(f, id).local) f->table.count = (int)first;

  wg_column column;
  wg_bytes *code = code_at(f, 1);
  wg_value row = advanced(f, (address){{WG_PARTIAL}}, 1, (int32_t)(4 * words * f->lanes));
  for (int lane = 0; lane < f->lanes; lane++, id++, first += 4 * words) {
    if (!recall(f, id).local) {
      put_pointer(code, row);
      put_word_load(code, first);
      put_pointer(code, words == 1 ? base : row);
      if (words == 2) put_word_load(code, first + 4), put_word_load(code, 0);
      wg_put_byte(code, WASM_I32_ADD);
      remember(f, id, pop_as(f, 1, WASM_I32));
    }
    column.lanes[lane] = (address){recall(f, id), least};
  }
  return column;
}

static spread element_of(const wg_function *f, const wg_column *column, wg_dtype dtype, int32_t element) {
  spread how = {f->lanes, wg_itemsize(dtype)};
  for (int lane = 0; lane < f->lanes; lane++) {
    how.at[lane] = column->lanes[lane];
    how.at[lane].bytes += element * how.bytes;
  }
  return how;
}

wg_value wg_load_column(wg_function *f, const wg_column *column, wg_dtype dtype, int32_t element) {
  spread how = element_of(f, column, dtype, element);
  uint64_t id = wg_mix(wg_mix(how.at[0].pointer.local, how.at[0].bytes), dtype);
  return recall(f, id).local ? recall(f, id) : remember(f, id, load(f, dtype, &how));
}

void wg_store_column(wg_function *f, const wg_column *column, wg_dtype dtype, int32_t element,
                     wg_value value) {
  spread how = element_of(f, column, dtype, element);
  store(f, 1, dtype, &how, value);
}
