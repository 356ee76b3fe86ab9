// Scores two detections against a true box, with the model in examples/box_iou.onnxtxt.
#include <array>
#include <halcast/compiler.hpp>
#include <halcast/session.hpp>
#include <iostream>
#include <string_view>

int main(int argc, char** argv) {
  const bool compile = argc == 3 && std::string_view(argv[2]) == "--compile";
  if (argc != 2 && !compile) {
    std::cerr << "usage: box_overlap box_iou.onnxtxt [--compile]\n";
    return 2;
  }
  std::array<float, 8> found = {0, 0, 2, 2, 1, 1, 1, 1};
  std::array<float, 4> truth = {0, 0, 2, 2};
  try {
    const auto session = halcast::Session::from_file(
        argv[1], {.compiler = compile ? &halcast::default_compiler() : nullptr});
    const auto outputs = session.run({{"found", {found.data(), halcast::DType::Float32, {2, 4}}},
                                      {"truth", {truth.data(), halcast::DType::Float32, {1, 4}}}});
    for (const float iou : outputs[0].elements<float>()) std::cout << iou << '\n';
  } catch (const halcast::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
