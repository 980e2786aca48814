// The structs, enums and constants that JS knows. No module includes this file. The build compiles it alone,
// and writes js/engine/layout.ts and js/engine/interface.ts from what the compiler says of it.

#include "core/link.h"
#include "kernels/update.h"
#include "kernels/workers.h"
#include "program/program.h"
#include "wasm/boundary.h"

// The offset of each field of a struct, by its name in camelCase, and `sizeof`.
#define WG_OFFSETS(name, type) type offsets_##name

// The names of a struct's fields, in order.
#define WG_FIELDS(name, type) type fields_##name

// A word for each value of an enum that counts from 0. That of WG_LEFT_OUT is "left out", unless the comment
// after it starts with another in quotes. A last WG_..._COUNT has none.
#define WG_WORDS(name, type) type words_##name

// The value of WG_<name>.
#define WG_CONSTANT(name) const int32_t constant_##name = WG_##name

WG_OFFSETS(CODE, wg_code);
WG_OFFSETS(ENTRY, wg_entry);
WG_OFFSETS(ERROR, wg_error);
WG_OFFSETS(EXPR, wg_expr);
WG_OFFSETS(FLOW, wg_flow);
WG_OFFSETS(INBOX, wg_inbox_layout);
WG_OFFSETS(MODULE, wg_module);
WG_OFFSETS(NODE, wg_node);
WG_OFFSETS(OP, wg_op);
WG_OFFSETS(PARAM, wg_param);
WG_OFFSETS(PROGRAM, wg_program);
WG_OFFSETS(RANGE, wg_range);
WG_OFFSETS(SLOT, wg_slot);
WG_OFFSETS(SOURCE, wg_source);
WG_OFFSETS(STATEMENT, wg_statement);
WG_OFFSETS(STORAGE, wg_storage);
WG_OFFSETS(TENSOR, wg_tensor);
WG_OFFSETS(USAGE, wg_usage);

WG_FIELDS(SETTINGS, wg_settings);

WG_WORDS(CLASSES, wg_class);
WG_WORDS(DTYPES, wg_dtype);
WG_WORDS(ERROR_KINDS, wg_error_kind);
WG_WORDS(FORMS, wg_form);
WG_WORDS(INPUT_TYPES, wg_input_type);
WG_WORDS(PARAM_KINDS, wg_param_kind);
WG_WORDS(PRESENCES, wg_presence);
WG_WORDS(STATUSES, wg_status);
WG_WORDS(TRACE_KINDS, wg_trace_kind);
WG_WORDS(UPDATE_KINDS, wg_update_kind);

WG_CONSTANT(A_CALL);
WG_CONSTANT(FIRST_WORD);
WG_CONSTANT(MAX_DIMS);
WG_CONSTANT(MAX_REFUSAL);
WG_CONSTANT(MAX_THREADS);
WG_CONSTANT(NOT_GIVEN);
WG_CONSTANT(SLOT_NUMBER);
WG_CONSTANT(UNSET);
