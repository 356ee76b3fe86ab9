// Runs a model that uses the op between two of ONNX's own, and checks it against libm.
#include <cmath>
#include <cstdio>
#include <halcast/session.hpp>
#include <vector>

constexpr char kModel[] = R"(
  <ir_version: 10, opset_import: ["" : 21, "com.example" : 1]>
  capped (float[n] x) => (float[n] y) <float scale = {4}, float cap = {30}> {
    scaled = Mul (x, scale)
    capped = com.example.SoftCap (scaled, cap)
    y = Sub (capped, x)
  })";

int main() try {
  constexpr int64_t kCount = 1'000'003;
  std::vector<float> x(kCount);
  for (int64_t at = 0; at < kCount; ++at) x[at] = static_cast<float>(at % 801 - 400) / 16;

  // There is room for the output but for no other value, so the three nodes must run fused.
  const auto session = halcast::Session::from_bytes(kModel, {.memory_limit = 5 * kCount});
  const halcast::TensorView input{x.data(), halcast::DType::Float32, {kCount}};
  const halcast::Tensor y = session.run({{"x", input}})[0];

  for (int64_t at = 0; at < kCount; ++at) {
    const double wanted = 30 * std::tanh(4.0 * x[at] / 30) - x[at];
    if (std::abs(y.elements<float>()[at] - wanted) <= 1e-5) continue;
    std::printf("element %ld is %.9g, not %.9g\n", at, y.elements<float>()[at], wanted);
    return 1;
  }
  return 0;
} catch (const halcast::Error& error) {
  std::puts(error.what());
  return 1;
}
