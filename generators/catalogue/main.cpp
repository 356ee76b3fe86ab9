// The program that the build runs to make the prebuilt kernels.
#include <algorithm>
#include <exception>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "generators/catalogue/contents.hpp"
#include "generators/catalogue/table.hpp"
#include "runtime/fail.hpp"

namespace halcast::gen {
namespace {

constexpr std::string_view kUsage =
    R"(usage: halcast_generate TABLES.cpp ISAS OPS DTYPES
       halcast_generate KERNELS.{o,s,ll} ISA OPS DTYPES SHARD SHARD_COUNT
Lists are names with commas between them, or "all".
)";

// The values of an enumeration that `list` names, given the table of all their names.
template <typename Enum>
std::vector<Enum> parse(const std::string& list, const auto& table, auto name_in_row) {
  std::vector<std::string_view> names;
  for (const auto& row : table) names.push_back(std::invoke(name_in_row, row));
  std::string all;
  for (const std::string_view name : names) all += text_of(all.empty() ? "" : ",", name);

  std::vector<Enum> values;
  std::istringstream stream(list == "all" ? all : list);
  for (std::string name; std::getline(stream, name, ',');) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) fail(ErrorKind::Invalid, "\"", name, "\" is not one of ", all);
    values.push_back(static_cast<Enum>(found - names.begin()));
  }
  return values;
}

void generate(const std::vector<std::string>& arguments) {
  const std::string& path = arguments[0];
  const auto isas = parse<Isa>(arguments[1], kIsaNames, std::identity());
  const auto ops = parse<Op>(arguments[2], kOps, &OpInfo::name);
  DTypeSet dtypes = 0;
  for (const DType dtype : parse<DType>(arguments[3], kDTypes, &DTypeInfo::name))
    dtypes |= set_of(dtype);
  const std::set<KernelKey> keys = catalogue_keys({ops.begin(), ops.end()}, dtypes);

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
