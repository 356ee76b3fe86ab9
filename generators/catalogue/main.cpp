// The program that the build runs to make the prebuilt kernels.
#include <algorithm>
#include <exception>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "generators/catalogue/contents.hpp"
#include "generators/catalogue/names.hpp"
#include "generators/catalogue/table.hpp"
#include "runtime/fail.hpp"

namespace halcast::gen {
namespace {

constexpr std::string_view kUsage =
    R"(usage: halcast_generate TABLES.cpp ISAS OPS DTYPES
       halcast_generate KERNELS.o ISA OPS DTYPES SHARD SHARD_COUNT
Lists are names with commas between them, or "all".
)";

void generate(const std::vector<std::string>& arguments) {
  const std::string& path = arguments[0];
  const auto isas = parse<Isa>(arguments[1], kIsas, &IsaInfo::name);
  const auto ops = parse<Op>(arguments[2], kOps, &OpInfo::name);
  const std::set<KernelKey> keys =
      catalogue_keys({ops.begin(), ops.end()}, parse_dtypes(arguments[3]));

  if (arguments.size() == 4) {
    std::ofstream out(path);
    write_tables(out, keys, isas);
    if (!out.flush()) fail(ErrorKind::Invalid, "cannot write ", path);
    return;
  }
  const int shard = std::stoi(arguments[4]);
  const int shard_count = std::max(1, std::stoi(arguments[5]));
  std::vector<KernelDefinition> kernels;
  for (int place = 0; const KernelKey key : keys) {
    if (place++ % shard_count == shard) kernels.push_back(define_kernel(key, isas.at(0)));
  }
  compile_to_file(kernels, isas.at(0), path);
}

}  // namespace
}  // namespace halcast::gen

int main(int argc, char** argv) {
  if (argc != 5 && argc != 7) {
    std::cerr << halcast::gen::kUsage;
    return 2;
  }
  try {
    halcast::gen::generate({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "halcast_generate: " << error.what() << '\n';
    return 1;
  }
}
