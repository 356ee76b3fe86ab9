// Loops, branches, memory and calls, in the kernel that this thread is generating. A Value made
// inside a body must not be used after it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "generators/exact.hpp"

namespace halcast::gen {

using Body = std::function<void()>;

// Passes the Int64 values from 0 up to `count`, which fits 31 bits.
void repeat(Value count, const std::function<void(Value)>& body);

// Conditions are scalar masks.
void when(Value condition, const Body& body, const Body& otherwise = nullptr);
// Marks a condition, so that what it guards is laid out, and spills registers, off the hot path.
Value rarely(Value condition);
// Runs only one of the two, which give the same dtype and lanes.
Value branch(Value condition, const std::function<Value()>& if_true,
             const std::function<Value()>& if_false);

// `usual`, with the lanes of `mask` taken from `rare`, which runs only if there are any.
Value patch_rare_lanes(Value mask, Value usual, const std::function<Value()>& rare);
// The same, calling libm for just those lanes. `function` is the name for double, such as "sin";
// float32 calls "sinf".
Value patch_with_libm(Value mask, Value usual, const std::string& function,
                      const Values& arguments);
// Calls libm for every lane.
Value call_libm(const std::string& function, const Values& arguments);

// Passes the number of each lane of `mask`, in order, and that lane of each of `values`.
void for_each_lane(Value mask, const Values& values,
                   const std::function<void(Value, const Values&)>& body);

// Calls a C function on scalars.
Value call(const std::string& function, DType result, const Values& arguments);

// Dense elements from `index` elements past `address`, both Int64 scalars. Lanes outside `mask`
// touch no memory, and load as zero.
Value load(DType dtype, Value address, Value index, int lanes = 1,
           const std::optional<Value>& mask = {});
void store(Value value, Value address, Value index, const std::optional<Value>& mask = {});
void prefetch(Value address);

// Keeps spilled vectors from straddling cache lines, for the price of a frame pointer.
void align_stack();

// A variable that can be assigned. It lives in registers unless a lane is picked at run time.
class Local {
 public:
  explicit Local(Value initial);

  Value get() const;
  void set(Value value) const;
  Value get_lane(Value lane) const;
  void set_lane(Value lane, Value value) const;

 private:
  friend Value branch(Value, const std::function<Value()>&, const std::function<Value()>&);
  Local(DType dtype, int lanes, int scopes_out);

  std::string name_;
  DType dtype_;
  int lanes_;
};

}  // namespace halcast::gen
