// The kernel calls that a tile gets.
#include <gmock/gmock.h>

#include "runtime/run/stream.hpp"
#include "tests/planner/planner.hpp"

namespace halcast::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using Calls = Planner;

TEST_F(Calls, AShortFormulaIsOneCompoundKernel) {
  EXPECT_THAT(calls_of(input({5000}) * input({5000}) + input({5000})), ElementsAre("add_multiply"));
}

TEST_F(Calls, AResultGoesStraightToItsPartOfAConcatenation) {
  const std::array parts{sqrt(input({64, 100})), abs(input({64, 200}))};
  EXPECT_THAT(calls_of(concat(parts, 1)), testing::UnorderedElementsAre("sqrt", "absolute"));
}

TEST_F(Calls, ShortRowsBecomeLongOnes) {
  const Plan plan = plan_of(input({100'000, 3}) * input({3}));
  const Nest& nest = plan.nests.back();
  const KernelCall& last = nest.calls.back();
  ASSERT_EQ(name_of(last), "multiply");
  const int64_t block = last.columns.loop < 0 ? 1 : nest.loops[last.columns.loop].block;
  EXPECT_GE(last.columns.unit.now() * block, 64);
}

TEST_F(Calls, WorkOnARowAloneIsNotRepeatedForEachTile) {
  const Plan plan = plan_of(input({4096, 256}) * exp(input({256})));
  int calls = 0;
  for (const Nest& nest : plan.nests) {
    for (const KernelCall& call : nest.calls) {
      if (name_of(call) != "exp") continue;
      ++calls;
      EXPECT_TRUE(nest.tiles == 1 || call.level < 0);
    }
  }
  EXPECT_EQ(calls, 1);
}

TEST_F(Calls, EachLayoutHasItsOwnCopy) {
  EXPECT_THAT(calls_of(transpose(input({64, 64}), Dims{1, 0})), ElementsAre("transpose"));
  EXPECT_THAT(calls_of(transpose(input({3, 500}), Dims{1, 0})), ElementsAre("interleave"));
  EXPECT_THAT(calls_of(slice(input({1000}), 0, 1, 500, 2)), ElementsAre("deinterleave"));
  EXPECT_THAT(calls_of(expand(input({20, 1}), Sizes{20, 50})), ElementsAre("fill"));
}

TEST_F(Calls, AShortRowIsOneWiderElementOnlyIfItsStrideIsWhole) {
  EXPECT_THAT(calls_of(slice(input({500, 4}), 1, 0, 2)), ElementsAre("deinterleave"));
  EXPECT_THAT(calls_of(slice(input({500, 3}), 1, 0, 2)), ElementsAre("copy_rows"));
}

TEST_F(Calls, OnlyDataBeyondTheCacheIsPrefetchedAndStreamed) {
  for (const bool beyond : {false, true}) {
    const int64_t count = beyond ? 1 << 23 : 1 << 19;
    const Array result = sqrt(abs(input({count}))) - input({count});
    const Nest nest = plan_of(result).nests[0];
    EXPECT_EQ(!nest.prefetches.empty(), beyond);
    EXPECT_EQ(nest.streams, beyond && stream_kernel(options.catalogue->isa) != nullptr);
  }
}

// Notes what it is asked for, and leaves the work to the prebuilt kernels.
struct Recorder : KernelCompiler {
  Kernel compile(const Program& program) override {
    programs.push_back(program);
    return nullptr;
  }
  std::vector<Program> programs;
};

TEST_F(Calls, AReductionIsCompiledWithTheOpsThatItAloneReads) {
  Recorder recorder;
  options.compiler = &recorder;
  const Array centred = abs(input({4, 300})) - 1;
  EXPECT_THAT(calls_of(centred / reduce(Op::Add, exp(centred), Dims{1}, true)), Contains("exp"));
  ASSERT_EQ(recorder.programs.size(), 2);
  const auto ops_of = [](const Program& program) {
    std::vector<Op> ops;
    for (const Instruction& instruction : program.instructions) {
      if (instruction.kind == Instruction::Kind::Map) ops.push_back(instruction.op);
    }
    return ops;
  };
  EXPECT_THAT(ops_of(recorder.programs[0]), ElementsAre(Op::Abs, Op::Sub));
  EXPECT_EQ(recorder.programs[0].reduce, std::nullopt);
  EXPECT_THAT(ops_of(recorder.programs[1]), ElementsAre(Op::Exp));
  EXPECT_EQ(recorder.programs[1].reduce, Op::Add);
}

}  // namespace
}  // namespace halcast::test
