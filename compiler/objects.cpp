#include "compiler/objects.hpp"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <future>
#include <thread>

#include "generators/catalogue/contents.hpp"
#include "generators/catalogue/table.hpp"
#include "generators/kernels/kernels.hpp"
#include "runtime/fail.hpp"

namespace halcast {
namespace {

constexpr size_t kKernelsInObject = 24;

std::string program_symbol(size_t at, Isa isa) {
  return text_of("halcast_", name_of(isa), "_program_", at);
}

void write_program_tables(std::ostream& out, const KernelOrder& order) {
  std::string cases;
  out << "\nnamespace halcast::standalone {\n";
  for (const Isa isa : order.isas) {
    std::string list;
    for (size_t at = 0; at < order.programs.size(); ++at) {
      out << "extern \"C\" std::remove_pointer_t<Kernel> " << program_symbol(at, isa) << ";\n";
      list += program_symbol(at, isa) + ", ";
    }
    out << "constexpr Kernel " << name_of(isa) << "_programs[] = {" << list << "nullptr};\n";
    cases += text_of("isa == Isa{", static_cast<int>(isa), "} ? ", name_of(isa), "_programs : ");
  }
  out << "const Kernel* compiled_kernels(Isa isa) { return " << cases << "nullptr; }\n}\n";
}

struct Object {
  Isa isa;
  std::vector<gen::KernelDefinition> kernels;
};

std::vector<Object> objects_of(const KernelOrder& order) {
  std::vector<Object> objects;
  for (const Isa isa : order.isas) {
    objects.push_back({isa});
    const auto add = [&](gen::KernelDefinition kernel) {
      if (objects.back().kernels.size() == kKernelsInObject) objects.push_back({isa});
      objects.back().kernels.push_back(std::move(kernel));
    };
    for (size_t at = 0; const Program& program : order.programs) {
      add(gen::define_kernel(program_symbol(at++, isa), program));
    }
    for (const KernelKey key : order.keys) add(gen::define_kernel(key, isa));
  }
  return objects;
}

}  // namespace

void halcast_write_kernels(const KernelOrder& order, const std::filesystem::path& folder) {
  std::ofstream out(folder / "catalogues.cpp");
  gen::write_tables(out, order.keys, order.isas);
  write_program_tables(out, order);
  if (!out.flush()) fail(ErrorKind::Invalid, "cannot write in ", folder.native());

  const std::vector<Object> objects = objects_of(order);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t at = next++; at < objects.size(); at = next++) {
      gen::compile_to_file(objects[at].kernels, objects[at].isa,
                           folder / text_of("kernels_", at, ".o"));
    }
  };
  std::vector<std::future<void>> workers(
      std::clamp<size_t>(std::thread::hardware_concurrency(), 1, objects.size()));
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();
}

}  // namespace halcast
