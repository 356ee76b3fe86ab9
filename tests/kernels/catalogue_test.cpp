#include "runtime/catalogue.hpp"

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <string>

#include "halcast/error.hpp"
#include "tests/kernels/matrix.hpp"

extern const char constants_begin[] asm("__start_halcast_constants") __attribute__((weak));
extern const char constants_end[] asm("__stop_halcast_constants") __attribute__((weak));

namespace halcast::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// Chooses with HALCAST_ISA set to `name`.
Isa choose(std::string_view name, std::span<const Catalogue* const> catalogues) {
  setenv("HALCAST_ISA", std::string(name).c_str(), 1);
  const std::shared_ptr<void> reset(nullptr, [](void*) { unsetenv("HALCAST_ISA"); });
  return choose_catalogue(catalogues).isa;
}

TEST(Catalogue, TheBestSupportedIsTheDefault) {
  const Isa chosen = choose("", built_catalogues());
  EXPECT_TRUE(cpu_supports(chosen));
  for (const Catalogue* catalogue : usable_catalogues())
    EXPECT_GE(info_of(chosen).vector_bytes, info_of(catalogue->isa).vector_bytes);
}

TEST(Catalogue, ChoosingOneMapsTheConstantsThatKernelsLoadUnderAMask) {
  if (choose("", built_catalogues()) != Isa::Avx512) GTEST_SKIP() << "needs AVX-512";
  const auto first = reinterpret_cast<uintptr_t>(constants_begin) / 4096;
  const auto last = (reinterpret_cast<uintptr_t>(constants_end) - 1) / 4096;
  ASSERT_NE(first, 0);
  std::ifstream pages;
  pages.rdbuf()->pubsetbuf(nullptr, 0);  // The file is read only in whole entries.
  pages.open("/proc/self/pagemap", std::ios::binary);
  pages.seekg(static_cast<std::streamoff>(first * sizeof(uint64_t)));
  for (uintptr_t page = first; page <= last; ++page) {
    uint64_t entry = 0;
    pages.read(reinterpret_cast<char*>(&entry), sizeof entry);
    EXPECT_EQ(entry >> 63, 1) << "page " << page - first << " is not present";
  }
}

TEST(Catalogue, TheEnvironmentNamesOne) {
  for (const Catalogue* catalogue : usable_catalogues()) {
    EXPECT_EQ(choose(name_of(catalogue->isa), built_catalogues()), catalogue->isa);
  }
}

TEST(Catalogue, AnUnknownNameIsAnError) {
  EXPECT_THAT([] { choose("mmx", built_catalogues()); },
              ThrowsMessage<Error>(HasSubstr("\"mmx\"")));
}

TEST(Catalogue, OneThatTheCpuLacksIsAnError) {
  const Catalogue foreign = {cpu_supports(Isa::Neon) ? Isa::Avx2 : Isa::Neon, {}};
  const std::array catalogues = {&foreign};
  EXPECT_THAT([&] { choose(name_of(foreign.isa), catalogues); },
              ThrowsMessage<Error>(HasSubstr("this CPU lacks")));
  EXPECT_THAT([&] { choose("", catalogues); }, ThrowsMessage<Error>(HasSubstr("HALCAST_ISAS")));
}

TEST(Catalogue, AMissingKernelIsNamed) {
  EXPECT_THAT([] { usable_catalogues()[0]->find(map_key(Op::Exp, DType::Int8, DType::Int8, 0)); },
              ThrowsMessage<Error>(HasSubstr("exp on int8")));
}

}  // namespace
}  // namespace halcast::test
