// An array as strides over the term beneath its views: what array operations are written with.
#pragma once

#include "runtime/terms/array.hpp"
#include "runtime/terms/term.hpp"

namespace halcast {

struct Strided {
  TermId source;
  Sizes strides;  // One for each axis; 0 where the extent is 1.
  Size offset = 0;
};

// Looks through a view where strides on x's own axes can say it. `x` is not empty.
Strided strided(const Array& x);

// The same, broadcast to `shape`.
Strided strided(const Array& x, SizeList shape);

// The array that `view` describes under `shape`, with the builder and dtype of `like`.
Array view_of(const Array& like, const Strided& view, Sizes shape);

// The dtype of the elements of x's term: float32 if it is held.
inline DType stored_dtype(const Array& x) { return is_held(x) ? DType::Float32 : x.dtype; }

// Adds a term whose elements are picked from those of `like`, and so are held if those are.
Array add_picked(const Array& like, Term term, Sizes shape);

// An array of `shape`, which has no elements.
Array empty_array(Builder& builder, DType dtype, Sizes shape);

}  // namespace halcast
