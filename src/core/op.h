// Op descriptors, and wg_apply, through which every operation passes.
#pragma once

#include "core/tensor.h"
#include "kernels/map.h"

typedef struct wg_op wg_op;
struct wg_plan;

// One application of an op. It lives on the stack while it is computed, and is copied to the heap if
// a trace records it; from then on it never changes.
struct wg_node {
  const wg_op *op;
  int count;
  wg_tensor **in;   // NULL where an optional operand was not given
  void *attrs;      // the op's own struct
  wg_tensor *out;   // the output, or the first of them
  wg_tensor **outs; // all of them, if the op gives several; else NULL
  int out_count;
  wg_node *origin;  // in a derivative, the forward node whose rule made this one
  wg_source source; // what it was written as; in a derivative, what its origin was
  int refs;
  wg_loop *finish;       // in a plan, a unary loop for the kernel to apply to its output
  bool tracked;          // some input requires a gradient
  bool by_rule;          // a step inside a derivative rule, which never causes a refusal
  bool is_complex;       // an input is, or the dtype that the attributes ask for
  uint8_t default_dtype; // as it was then, which holds for its replays and its rules too
};

static inline int wg_output_count(const wg_node *n) { return n->outs ? n->out_count : 1; }
static inline wg_tensor *wg_output(const wg_node *n, int j) { return n->outs ? n->outs[j] : n->out; }

// How a derivative stands at one tensor. When paths meet, the later status in this list wins.
typedef enum {
  WG_UNREACHED, // no path: the derivative is zero
  WG_BLOCKED,   // every path crosses a piecewise-constant op
  WG_FLOWING,   // `value` is the derivative
  WG_LEFT_OUT,  // some path enters an operand that its rule leaves out
  WG_NO_RULE,   // some path crosses an op that has no rule
} wg_status;

typedef struct {
  wg_status status;
  wg_tensor *value;
  const char *op, *why; // the obstacle
  wg_source source;     // and where it stands
} wg_flow;

// What an op itself has against a path through one of its inputs. WG_UNREACHED stands for nothing.
typedef struct {
  wg_status status;
  const char *why;
} wg_obstacle;

typedef enum { WG_REVERSE, WG_FORWARD } wg_mode;

// ---- Signatures. JS reads them to marshal a call, so each argument is described once. ----

typedef enum {
  WG_OPERAND,   // a tensor, brought to the op's common dtype
  WG_LIST,      // an array of them, which takes the rest of the inputs
  WG_POSITIONS, // an int32 or uint8 tensor
  WG_MASK,      // a bool tensor
  WG_AS_IS,     // a tensor whose dtype the op looks at itself
  WG_LABELS,    // the same, but whole numbers from JS become int32
  WG_KEY,       // the key of a random draw, which the engine supplies
  WG_INT,       // int32_t; with `choices`, a word stands for its position there
  WG_INTS,      // a count, then that many int32_t; with `choices`, word k makes the count WG_FIRST_WORD - k
  WG_REAL,
  WG_REALS, // a wg_reals
  WG_FLAG,
  WG_TEXT,
} wg_param_kind;

typedef struct {
  int32_t count;
  double at[3];
} wg_reals;

// An optional argument goes by position or by name, and a named one by name alone.
typedef enum { WG_REQUIRED, WG_OPTIONAL, WG_NAMED } wg_presence;

// The fallback that says "not given": a NULL tensor, this very number, or a list whose count is WG_NOT_GIVEN.
enum { WG_UNSET = INT32_MIN };

// The counts of a list that has no entries, since it was not given or a word was given for it.
enum { WG_NOT_GIVEN = -1, WG_FIRST_WORD = -2 };

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the macros below give the fields in this order
typedef struct {
  const char *name;
  wg_presence presence;
  double fallback;
  wg_param_kind kind;
  int offset, bytes; // of an attribute's field
  const char *choices;
  const char *meaning; // for messages, where the name does not say it
  const char *alias;   // PyTorch's name for it, if that is another
} wg_param;

#define WG_FIELD(type, field) \
  _Generic(((type *)0)->field, int32_t : WG_INT, double : WG_REAL, bool : WG_FLAG, char * : WG_TEXT,         \
           wg_reals : WG_REALS, default : WG_INTS), offsetof(type, field), sizeof(((type *)0)->field)

// clang-format off
#define WG_PARAMS(...)                           .params = (const wg_param[]){__VA_ARGS__, {0}}
#define WG_INPUT(name, kind)                     {#name, WG_REQUIRED, WG_UNSET, kind}
#define WG_TENSOR(name)                          WG_INPUT(name, WG_OPERAND)
#define WG_TENSOR_OR_NONE(name, ...)             {#name, WG_OPTIONAL, WG_UNSET, WG_OPERAND, __VA_ARGS__}
#define WG_TENSOR_OPTION(name, kind, fallback)   {#name, WG_NAMED, fallback, kind}
#define WG_ARG(type, field)                      {#field, WG_REQUIRED, WG_UNSET, WG_FIELD(type, field)}
#define WG_ARG_IS(type, field, meaning)          {#field, WG_REQUIRED, WG_UNSET, WG_FIELD(type, field), NULL, meaning}
#define WG_ARG_OR(type, field, fallback, ...)    {#field, WG_OPTIONAL, fallback, WG_FIELD(type, field), __VA_ARGS__}
#define WG_OPTION(type, field, fallback)         {#field, WG_NAMED, fallback, WG_FIELD(type, field)}
#define WG_CHOICE(type, field, fallback, words)  {#field, WG_NAMED, fallback, WG_FIELD(type, field), words}
// clang-format on

#define WG_DTYPE_WORD(id, name, ...) " " name
#define WG_DTYPE_WORDS (&WG_DTYPES(WG_DTYPE_WORD)[1])

// The fallback of a dtype option that follows the default dtype.
enum { WG_DEFAULT_DTYPE = -1 };

// ---- Descriptors ----

// How an op's operands come to one dtype. With no flag they promote as in PyTorch.
enum {
  WG_TO_FLOAT = 1,   // whole numbers become the default dtype
  WG_FLOAT_ONLY = 2, // whole numbers are an error
  WG_NO_BOOL = 4,
  WG_STRICT = 8,          // operands of different dtypes are an error
  WG_WIDEN = 16,          // whole numbers give int32, and fail where the result does not fit
  WG_COMPARE = 32,        // the result is bool
  WG_PICKS = 64,          // the result holds its operands' values, so a plain number must fit the dtype
  WG_TAKES_COMPLEX = 128, // as it is. Without this or `complex_steps`, complex numbers are an error
};

typedef enum {
  WG_ELEMENTWISE, // "element-wise"
  WG_LINEAR,
  WG_BILINEAR,
  WG_REDUCTION,
  WG_COMPOSITE,
  WG_STEPWISE,  // "piecewise constant": `rule` says why there is no gradient
  WG_UNTRACKED, // cuts the path on purpose
  WG_EFFECT,    // untracked, and run for what it does: a check, or an optimizer's update
  WG_MACRO,     // no node of its own: what it applies is recorded in its place
  WG_CUSTOM,    // its rules are the caller's
} wg_class;

// What an op gives: a tensor, or several as a named pair or as a list.
typedef enum {
  WG_ONE, // "tensor"
  WG_VALUES_AND_INDICES,
  WG_PIECES,
} wg_form;

// The elements start, start + step, ... along one dim.
typedef struct {
  int32_t dim, start, step, count;
} wg_part;

// `g` times the partial derivative by input i, or the transpose's work on `g`.
typedef wg_tensor *wg_rule(const wg_node *n, int i, wg_tensor *g);

struct wg_op {
  const char *name;

  // The derivative in words, where g is the cotangent and y the output. It is clauses, joined by "; ". One
  // that starts with "dx = " is the gradient of the operand x. In a clause, a name is a symbol unless it is
  // called, English goes in braces, and the first comma outside brackets starts a remark. A clause with no
  // "=" and no braces is all English. For example: "dx = g / n, {for a mean of} n {elements}".
  const char *rule;

  wg_class class;
  const wg_param *params;
  const wg_op *extends; // see ops/extensions.h
  wg_form form;
  int outputs;     // how many its kernel fills, if that is not one and no subroutine says
  int subroutines; // how many pointers to a wg_subroutine its attributes start with
  unsigned types;
  wg_obstacle (*obstacle)(const wg_node *n, int i, wg_mode mode);

  // The value. `infer` checks the operands and sets the shape and dtype of each output, which start as the
  // first input's shape and the common dtype. It may put n->attrs in a normal form. Then `view`
  // points n->out into input 0 if it can, or else `kernel` fills the outputs.
  bool (*infer)(wg_node *n);
  bool (*view)(const wg_node *n);
  void (*kernel)(const wg_node *n);
  bool dense;            // the kernel is handed row-major inputs
  wg_loop *const *loops; // of an element-wise op, by dtype
  int variant;           // which of the ops that share these functions it is

  // What the compiler, the profiler and strong zeros need to know of the kernel.
  wg_loop *(*loop)(const wg_node *n); // it is this loop, over the broadcast inputs
  bool finishes;                      // it applies n->finish
  bool is_cheap;                      // it costs about as little as such a loop
  bool can_fail;                      // on some values, such as an index out of range
  bool by_columns;                    // each column of its result, or vector, comes from that of input 1
  double (*flops)(const wg_node *n);
  void (*prepare)(struct wg_plan *plan, int step); // compiles the subroutines that it runs

  // The op in terms of others. It gives the value where there is no `infer`, and every rule that is NULL.
  wg_tensor *(*decompose)(const wg_node *n);
  void (*decompose_all)(const wg_node *n, wg_list *results); // for several outputs, and for a macro
  wg_tensor *(*complex_steps)(const wg_node *n); // the value of a complex node, in the place of all the above
  bool (*draws)(const void *attrs);              // whether a WG_KEY is needed; always, if this is NULL

  // The rules, written as ops. A cotangent may come back broadcast; the sweep sums it to shape.
  wg_rule *partial; // what an element-wise op's or a reduction's vjp and jvp are made from
  wg_rule *vjp;
  wg_tensor *(*jvp)(const wg_node *n, wg_tensor **tangents); // a NULL tangent is zero

  // The same from all the outputs to all the inputs at once, and back. A NULL cotangent is zero.
  void (*vjp_all)(const wg_node *n, wg_tensor **g, wg_flow *shares);
  void (*jvp_all)(const wg_node *n, wg_tensor **tangents, wg_list *results);

  // The same in flows, for an op whose subroutines decide what becomes of each. See wg_is_transparent.
  // `reverse` may give false, and leave the work to the decomposition.
  bool (*reverse)(const wg_node *n, const wg_flow *arriving, wg_flow *shares);
  void (*forward)(const wg_node *n, const wg_flow *flows, wg_flow *results);

  // For an op that only takes a part of its input. The sweep puts many such cotangents in place at once.
  wg_part (*part)(const wg_node *n);

  // The op on `in`, where some inputs have one more dimension than in `n`: a leading batch of `size`.
  wg_tensor *(*batch)(const wg_node *n, wg_tensor **in, int32_t size);
  void (*batch_all)(const wg_node *n, wg_tensor **in, int32_t size, wg_list *results);

  // Worked out from `params` by wg_register.
  size_t attrs_bytes;
  unsigned positions, masks, as_is; // bit i: input i is of that kind
  const wg_param *dtype_option;     // or NULL
  bool takes_key;
  const wg_op *next;
};

static inline bool wg_cuts_paths(const wg_op *op) {
  return op->class == WG_UNTRACKED || op->class == WG_EFFECT;
}

enum { WG_MAX_ATTRS_BYTES = 192 };

void wg_register(wg_op *op);
const wg_op *wg_first_op(void);

// What a node goes by in errors and on tapes: its op's name, or that of the caller's function.
const char *wg_name_of(const wg_node *n);

// Defines wg_op_<id>, and makes it known by name.
#define WG_OP(id, ...)                           \
  wg_op wg_op_##id = {.name = #id, __VA_ARGS__}; \
  __attribute__((constructor)) static void register_##id(void) { wg_register(&wg_op_##id); }

// For an op whose value is input 0, and whose other inputs are there only to meet its `obstacle`.
wg_tensor *wg_first_input(const wg_node *n);
wg_tensor *wg_first_input_vjp(const wg_node *n, int i, wg_tensor *g);
wg_tensor *wg_first_input_jvp(const wg_node *n, wg_tensor **tangents);
wg_tensor *wg_first_input_batch(const wg_node *n, wg_tensor **in, int32_t size);

#define WG_PASSES_FIRST_INPUT                                                                            \
  .class = WG_LINEAR, .decompose = wg_first_input, .vjp = wg_first_input_vjp, .jvp = wg_first_input_jvp, \
  .batch = wg_first_input_batch

// Checks and converts the operands, computes the result unless one is a placeholder, and records the
// node on the open traces. It may overwrite `in`.
wg_tensor *wg_apply(const wg_op *op, wg_tensor **in, int count, const void *attrs);

#define WG_APPLY(id, attrs, ...)                      \
  wg_apply(&wg_op_##id, (wg_tensor *[]){__VA_ARGS__}, \
           sizeof((wg_tensor *[]){__VA_ARGS__}) / sizeof(wg_tensor *), attrs)

// The same for any op, a macro too. Its outputs go into `results`, which must be empty.
void wg_apply_all(const wg_op *op, wg_tensor **in, int count, const void *attrs, wg_list *results);

// Records a node whose values are known already. `results` holds them, and then the node's own outputs.
void wg_apply_known(const wg_op *op, wg_tensor **in, int count, void *attrs, wg_list *results);

// Brings the inputs to the dtypes that the op works in, and gives the common one.
wg_dtype wg_conform(wg_node *n);

// The part of that which a macro needs too: sets n->is_complex, and fails if the op does not take it.
void wg_admit_complex(wg_node *n);

// For an op with a `dtype_option`. It may be WG_UNSET or WG_DEFAULT_DTYPE.
static inline int32_t wg_dtype_asked_of(const wg_node *n) {
  return *(const int32_t *)((const char *)n->attrs + n->op->dtype_option->offset);
}

// Whether the kernel can fail on some values of these inputs.
bool wg_can_fail(const wg_node *n);

// Fails if a plain number would wrap or saturate in the dtype.
void wg_expect_to_fit(double number, wg_dtype dtype);

// The one op that the core itself applies.
wg_tensor *wg_to(wg_tensor *x, wg_dtype dtype);
