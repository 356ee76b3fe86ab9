/* The C interface: NumPy's broadcasting ops on memory that the caller owns.
 *
 * Every call is reentrant, and reports a failure by its status alone. The output must have the
 * result's shape and dtype. It may overlap the inputs in any way, but not itself. */
#ifndef HALCAST_HALCAST_H_
#define HALCAST_HALCAST_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size) */

#define HALCAST_MAX_RANK 32

typedef enum halcast_status {
  HALCAST_OK,
  HALCAST_ERROR_INVALID,     /* A null pointer, an unknown op, an output that overlaps itself. */
  HALCAST_ERROR_SHAPE,       /* Shapes or axes that do not fit the op or each other. */
  HALCAST_ERROR_TYPE,        /* A dtype that the op does not take. */
  HALCAST_ERROR_VALUE,       /* A bad index or integer divisor; the output is then unspecified. */
  HALCAST_ERROR_UNSUPPORTED, /* An op, dtype or instruction set that this build or CPU lacks. */
  HALCAST_ERROR_MEMORY,      /* Too large for memory. */
  HALCAST_ERROR_INTERNAL     /* A defect in halcast. */
} halcast_status;

/* Describes this thread's latest failure, and stays valid until its next. Never null. */
const char* halcast_last_error(void);

/* clang-format off */
typedef int32_t halcast_dtype;
enum {
  HALCAST_BOOL,
  HALCAST_INT8, HALCAST_INT16, HALCAST_INT32, HALCAST_INT64,
  HALCAST_UINT8, HALCAST_UINT16, HALCAST_UINT32, HALCAST_UINT64,
  HALCAST_FLOAT16, HALCAST_BFLOAT16, HALCAST_FLOAT32, HALCAST_FLOAT64,
  HALCAST_DTYPE_COUNT
};

typedef int32_t halcast_op;
enum {
  /* generated: constants, by tools/write_tables.cpp */
  HALCAST_ADD, HALCAST_SUBTRACT, HALCAST_MULTIPLY, HALCAST_DIVIDE, HALCAST_FLOOR_DIVIDE,
  HALCAST_REMAINDER, HALCAST_FMOD, HALCAST_POWER, HALCAST_MINIMUM, HALCAST_MAXIMUM, HALCAST_EQUAL,
  HALCAST_NOT_EQUAL, HALCAST_LESS, HALCAST_LESS_EQUAL, HALCAST_GREATER, HALCAST_GREATER_EQUAL,
  HALCAST_ISNAN, HALCAST_ISINF, HALCAST_BITWISE_AND, HALCAST_BITWISE_OR, HALCAST_BITWISE_XOR,
  HALCAST_INVERT, HALCAST_LEFT_SHIFT, HALCAST_RIGHT_SHIFT, HALCAST_NEGATIVE, HALCAST_ABSOLUTE,
  HALCAST_SIGN, HALCAST_FLOOR, HALCAST_CEIL, HALCAST_RINT, HALCAST_TRUNC, HALCAST_SQRT,
  HALCAST_RECIPROCAL, HALCAST_EXP, HALCAST_EXPM1, HALCAST_LOG, HALCAST_LOG1P, HALCAST_LOG2,
  HALCAST_SIGMOID, HALCAST_TANH, HALCAST_ERF, HALCAST_ERFC, HALCAST_SIN, HALCAST_COS, HALCAST_TAN,
  HALCAST_ARCSIN, HALCAST_ARCCOS, HALCAST_ARCTAN, HALCAST_SINH, HALCAST_COSH, HALCAST_ARCSINH,
  HALCAST_ARCCOSH, HALCAST_ARCTANH, HALCAST_WHERE, HALCAST_CAST,
  /* end of generated */
  HALCAST_OP_COUNT
};

typedef int32_t halcast_reduction;
enum {
  HALCAST_SUM, HALCAST_PROD, HALCAST_MIN, HALCAST_MAX, HALCAST_MEAN, HALCAST_ARGMIN, HALCAST_ARGMAX
};
/* clang-format on */

typedef struct halcast_view {
  void* data; /* The element at index 0 on every axis. It need not be aligned. */
  halcast_dtype dtype;
  int32_t rank;           /* 0 for a scalar, whose `shape` may be null. */
  const int64_t* shape;   /* Outermost axis first. */
  const int64_t* strides; /* In elements; may be zero or negative. Null means row-major. */
} halcast_view;

/* Calls task(state, i) once for each i below `count`, on any threads, and returns when all have. */
typedef void (*halcast_parallel_for)(void* user, int count, void (*task)(void* state, int index),
                                     void* state);

/* How a large call spreads over threads. A null context means the calling thread alone. */
typedef struct halcast_context {
  int threads;                       /* The most to use; 0 means one for each usable core. */
  halcast_parallel_for parallel_for; /* Null means halcast's own pool. */
  void* user;
} halcast_context;

/* The shape that `count` views broadcast to. `shape` needs room for the highest of their ranks. */
halcast_status halcast_broadcast_shape(const halcast_view* const* views, int count, int64_t* shape,
                                       int32_t* rank);

/* Finds an op by the name of its call below, without the prefix: "add", "not_equal", "log2". */
halcast_status halcast_find_op(const char* name, halcast_op* op);

/* Any elementwise op. Its `count` inputs have one dtype, but for the bool condition of `where`, and
 * broadcast to the shape of `out`. Comparisons give bool; a cast gives the dtype of `out`. */
halcast_status halcast_map(const halcast_context* context, halcast_op op,
                           const halcast_view* const* inputs, int count, const halcast_view* out);

/* a + alpha * b and a - alpha * b. On integers, `alpha` must be whole and at most 2^53 in size. */
halcast_status halcast_add_alpha(const halcast_context* context, const halcast_view* a,
                                 const halcast_view* b, double alpha, const halcast_view* out);
halcast_status halcast_subtract_alpha(const halcast_context* context, const halcast_view* a,
                                      const halcast_view* b, double alpha, const halcast_view* out);

/* ONNX's three gathers. Indices are int32 or int64, from -extent to extent - 1. */
halcast_status halcast_gather(const halcast_context* context, const halcast_view* data,
                              const halcast_view* indices, int64_t axis, const halcast_view* out);
halcast_status halcast_gather_elements(const halcast_context* context, const halcast_view* data,
                                       const halcast_view* indices, int64_t axis,
                                       const halcast_view* out);
halcast_status halcast_gather_nd(const halcast_context* context, const halcast_view* data,
                                 const halcast_view* indices, int64_t batch_dims,
                                 const halcast_view* out);

/* Reduces along `axis_count` axes, or along all if `axes` is null. `out` may keep those axes, with
 * extent 1, or drop them all. It has the dtype of `x`, except in two cases. SUM, PROD and MEAN may
 * have another of 32 or 64 bits that is no narrower, and a float if `x` is, and then work in that.
 * ARGMIN and ARGMAX give the first such position as int64, along one axis or else in the flattened
 * array. */
halcast_status halcast_reduce(const halcast_context* context, halcast_reduction reduction,
                              const halcast_view* x, const int64_t* axes, int axis_count,
                              const halcast_view* out);

/* The elementwise ops by name: halcast_exp(context, x, out), halcast_add(context, a, b, out). */

static inline halcast_status halcast_where(const halcast_context* context,
                                           const halcast_view* condition, const halcast_view* a,
                                           const halcast_view* b, const halcast_view* out) {
  const halcast_view* inputs[] = {condition, a, b};
  return halcast_map(context, HALCAST_WHERE, inputs, 3, out);
}

#define HALCAST_UNARY_(name, op)                                                           \
  static inline halcast_status name(const halcast_context* context, const halcast_view* x, \
                                    const halcast_view* out) {                             \
    return halcast_map(context, op, &x, 1, out);                                           \
  }
#define HALCAST_BINARY_(name, op)                                                          \
  static inline halcast_status name(const halcast_context* context, const halcast_view* a, \
                                    const halcast_view* b, const halcast_view* out) {      \
    const halcast_view* inputs[] = {a, b};                                                 \
    return halcast_map(context, op, inputs, 2, out);                                       \
  }

/* generated: functions, by tools/write_tables.cpp */
HALCAST_BINARY_(halcast_add, HALCAST_ADD)
HALCAST_BINARY_(halcast_subtract, HALCAST_SUBTRACT)
HALCAST_BINARY_(halcast_multiply, HALCAST_MULTIPLY)
HALCAST_BINARY_(halcast_divide, HALCAST_DIVIDE)
HALCAST_BINARY_(halcast_floor_divide, HALCAST_FLOOR_DIVIDE)
HALCAST_BINARY_(halcast_remainder, HALCAST_REMAINDER)
HALCAST_BINARY_(halcast_fmod, HALCAST_FMOD)
HALCAST_BINARY_(halcast_power, HALCAST_POWER)
HALCAST_BINARY_(halcast_minimum, HALCAST_MINIMUM)
HALCAST_BINARY_(halcast_maximum, HALCAST_MAXIMUM)
HALCAST_BINARY_(halcast_equal, HALCAST_EQUAL)
HALCAST_BINARY_(halcast_not_equal, HALCAST_NOT_EQUAL)
HALCAST_BINARY_(halcast_less, HALCAST_LESS)
HALCAST_BINARY_(halcast_less_equal, HALCAST_LESS_EQUAL)
HALCAST_BINARY_(halcast_greater, HALCAST_GREATER)
HALCAST_BINARY_(halcast_greater_equal, HALCAST_GREATER_EQUAL)
HALCAST_UNARY_(halcast_isnan, HALCAST_ISNAN)
HALCAST_UNARY_(halcast_isinf, HALCAST_ISINF)
HALCAST_BINARY_(halcast_bitwise_and, HALCAST_BITWISE_AND)
HALCAST_BINARY_(halcast_bitwise_or, HALCAST_BITWISE_OR)
HALCAST_BINARY_(halcast_bitwise_xor, HALCAST_BITWISE_XOR)
HALCAST_UNARY_(halcast_invert, HALCAST_INVERT)
HALCAST_BINARY_(halcast_left_shift, HALCAST_LEFT_SHIFT)
HALCAST_BINARY_(halcast_right_shift, HALCAST_RIGHT_SHIFT)
HALCAST_UNARY_(halcast_negative, HALCAST_NEGATIVE)
HALCAST_UNARY_(halcast_absolute, HALCAST_ABSOLUTE)
HALCAST_UNARY_(halcast_sign, HALCAST_SIGN)
HALCAST_UNARY_(halcast_floor, HALCAST_FLOOR)
HALCAST_UNARY_(halcast_ceil, HALCAST_CEIL)
HALCAST_UNARY_(halcast_rint, HALCAST_RINT)
HALCAST_UNARY_(halcast_trunc, HALCAST_TRUNC)
HALCAST_UNARY_(halcast_sqrt, HALCAST_SQRT)
HALCAST_UNARY_(halcast_reciprocal, HALCAST_RECIPROCAL)
HALCAST_UNARY_(halcast_exp, HALCAST_EXP)
HALCAST_UNARY_(halcast_expm1, HALCAST_EXPM1)
HALCAST_UNARY_(halcast_log, HALCAST_LOG)
HALCAST_UNARY_(halcast_log1p, HALCAST_LOG1P)
HALCAST_UNARY_(halcast_log2, HALCAST_LOG2)
HALCAST_UNARY_(halcast_sigmoid, HALCAST_SIGMOID)
HALCAST_UNARY_(halcast_tanh, HALCAST_TANH)
HALCAST_UNARY_(halcast_erf, HALCAST_ERF)
HALCAST_UNARY_(halcast_erfc, HALCAST_ERFC)
HALCAST_UNARY_(halcast_sin, HALCAST_SIN)
HALCAST_UNARY_(halcast_cos, HALCAST_COS)
HALCAST_UNARY_(halcast_tan, HALCAST_TAN)
HALCAST_UNARY_(halcast_arcsin, HALCAST_ARCSIN)
HALCAST_UNARY_(halcast_arccos, HALCAST_ARCCOS)
HALCAST_UNARY_(halcast_arctan, HALCAST_ARCTAN)
HALCAST_UNARY_(halcast_sinh, HALCAST_SINH)
HALCAST_UNARY_(halcast_cosh, HALCAST_COSH)
HALCAST_UNARY_(halcast_arcsinh, HALCAST_ARCSINH)
HALCAST_UNARY_(halcast_arccosh, HALCAST_ARCCOSH)
HALCAST_UNARY_(halcast_arctanh, HALCAST_ARCTANH)
HALCAST_UNARY_(halcast_cast, HALCAST_CAST)
/* end of generated */

#undef HALCAST_UNARY_
#undef HALCAST_BINARY_

/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#ifdef __cplusplus
}
#endif

#endif /* HALCAST_HALCAST_H_ */
