// Mistakes in a user's op are named. examples/custom_op tests one that works.
#include "generators/catalogue/custom_op.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <halcast/op.hpp>

namespace halcast::gen {
namespace {

using testing::HasSubstr;

std::string refusal(const std::string& dtype, Expr (*function)(Expr)) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(generate_op({testing::TempDir(), "mine", "custom", "Mine", "avx2", dtype}, function),
            1);
  return testing::internal::GetCapturedStderr();
}

TEST(CustomOp, AResultOfAnotherTypeIsRefused) {
  EXPECT_THAT(refusal("float64", [](Expr x) { return Halide::cast<float>(x); }),
              HasSubstr("given float64 it returns float32"));
}

TEST(CustomOp, AFractionIsNotTruncatedToAnInteger) {
  EXPECT_THAT(refusal("int32", [](Expr x) { return x * 0.5; }), HasSubstr("does not fit int32"));
}

TEST(CustomOp, MathOnIntegersIsRefused) {
  EXPECT_THAT(refusal("int32", [](Expr x) { return math::exp(x); }), HasSubstr("not int32"));
}

TEST(CustomOp, WhatNeedsHalidesRuntimeIsRefused) {
  EXPECT_THAT(refusal("int32", [](Expr x) { return Halide::print(x); }),
              HasSubstr("no Halide runtime"));
  EXPECT_THAT(refusal("uint8", [](Expr x) -> Expr { return Halide::Buffer<uint8_t>(256)(x); }),
              HasSubstr("Halide::Buffer"));
}

}  // namespace
}  // namespace halcast::gen
