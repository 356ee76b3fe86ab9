#include "generators/catalogue/contents.hpp"

#include <vector>

#include "generators/kernels/formula.hpp"
#include "generators/kernels/kernels.hpp"
#include "runtime/compounds.hpp"
#include "runtime/fail.hpp"

namespace halcast::gen {
namespace {

using Kind = Instruction::Kind;

void add_op_keys(const OpInfo& info, DType dtype, DTypeSet dtypes, std::set<KernelKey>& keys) {
  if (!contains(info.dtypes, dtype)) return;
  if (info.op == Op::Cast) {
    for (const DTypeInfo& to : kDTypes) {
      if (to.dtype != dtype && contains(dtypes, to.dtype))
        keys.insert(map_key(Op::Cast, dtype, to.dtype, 0));
    }
    return;
  }
  const DType working = has_trait(info.op, kCostly) ? widened(dtype) : dtype;
  for (unsigned uniform = 0; uniform + 1 < 1U << info.arity; ++uniform) {
    keys.insert(map_key(info.op, working, working, uniform));
  }
  if (has_trait(info.op, kReduces)) keys.insert(reduce_key(info.op, widened(dtype)));
}

void add_move_keys(int size, std::set<KernelKey>& keys) {
  for (const GatherForm form : kGatherForms) keys.insert(gather_key(size, form));
  for (const KernelKey key : copy_keys(size)) keys.insert(key);
  for (int columns = kMaxStep + 1; size >= 4 && columns <= kMaxInterleaved; ++columns) {
    keys.insert(copy_key(KernelKind::Interleave, size, columns));
  }
}

Instruction load_of(uint16_t port, DType dtype) {
  return {Kind::Load, Op::Add, dtype, dtype, port};
}

// From the last token back, so that an op finds its operands on the stack.
Program compound_program(const Compound& compound) {
  constexpr DType kType = DType::Float32;
  Program program;
  for (const auto [kind, op, dtype] : compound.tokens()) {
    if (kind < Compound::Kind::Map) {
      program.inputs.push_back({kType, kind == Compound::Kind::Dense ? kDense : kUniform});
    }
  }
  auto port = static_cast<uint16_t>(program.inputs.size());
  std::vector<uint16_t> stack;
  for (size_t at = compound.size; at-- > 0;) {
    const auto [kind, op, dtype] = compound.all[at];
    if (kind == Compound::Kind::Reduce) {
      program.reduce = op;
      break;
    }
    const KernelKey key = map_key(op, dtype, dtype, 0);
    Instruction instruction{Kind::Map, op, key.dtype, key.result};
    if (kind != Compound::Kind::Map) instruction = load_of(--port, kType);
    for (size_t arg = 0; kind == Compound::Kind::Map && arg < info_of(op).arity; ++arg) {
      instruction.args[arg] = stack.back();
      stack.pop_back();
    }
    stack.push_back(static_cast<uint16_t>(program.instructions.size()));
    program.instructions.push_back(instruction);
  }
  program.outputs.push_back({stack.back(), compound.all[0].dtype});
  return program;
}

void add_compound_keys(const std::set<Op>& ops, std::set<KernelKey>& keys) {
  for (size_t at = 0; at < kCompounds.size(); ++at) {
    const auto wanted = [&](Compound::Token token) {
      return token.kind < Compound::Kind::Map || ops.contains(token.op);
    };
    if (std::ranges::all_of(kCompounds[at].tokens(), wanted)) keys.insert(compound_key(at));
  }
}

ModuleBuilder generator_of(KernelKey key) {
  using enum KernelKind;
  const int size = size_of(key.dtype);
  switch (key.kind) {
    case Map: return map(program_of(key.op, key.dtype, key.result, key.variant));
    case Reduce: return reduce(reduction_of(key.op, key.dtype));
    case Count: return count();
    case Gather: return gather(size, static_cast<GatherForm>(key.variant));
    case KernelKind::Compound:
      return gen::generator_of(compound_program(kCompounds.at(key.variant)));
    case CopyRows: return copy(size, CopyForm::Rows);
    case Fill: return copy(size, CopyForm::Fill);
    case Deinterleave:
      return map({{{key.dtype, key.variant}}, {load_of(0, key.dtype)}, {{0, key.dtype}}});
    case Interleave: return interleave(size, key.variant);
    case Transpose: return transpose(size);
    case CopyAny: return copy(size, CopyForm::Any);
    case Compiled: break;
  }
  fail(ErrorKind::Invalid, "a compiled kernel has no key of its own");
}

}  // namespace

std::set<KernelKey> catalogue_keys(const std::set<Op>& ops, DTypeSet dtypes) {
  // Comparisons give bool, and 16-bit floats do part of their work as float32.
  dtypes |= kBool;
  for (const DTypeInfo& type : kDTypes) {
    if (contains(dtypes, type.dtype)) dtypes |= set_of(widened(type.dtype));
  }
  // The planner holds indices, and the constants that it casts, in these.
  const DTypeSet held = dtypes | kIndices | set_of(DType::Float64);

  std::set<KernelKey> keys = {count_key()};
  const auto add = [&](Op op, DType dtype) { add_op_keys(info_of(op), dtype, held, keys); };
  for (const DTypeInfo& type : kDTypes) {
    if (!contains(held, type.dtype)) continue;
    add_move_keys(type.size, keys);
    add(Op::Cast, type.dtype);
    add(Op::Index, type.dtype);
    if (!contains(dtypes, type.dtype)) continue;
    for (const Op op : ops) add(op, type.dtype);
    // A square, and a division by a power of two, become products.
    if (ops.contains(Op::Pow) || ops.contains(Op::Div)) add(Op::Mul, type.dtype);
  }
  if (contains(dtypes, DType::Float32)) add_compound_keys(ops, keys);
  // Gathers sum their offsets, and ArgMin and ArgMax choose among positions.
  add(Op::Add, DType::Int64);
  for (const Op op : {Op::Min, Op::Max, Op::Where}) {
    add(op, DType::Int32);
    add(op, DType::Int64);
  }
  return keys;
}

std::set<KernelKey> op_keys(Op op, DTypeSet dtypes) {
  std::set<KernelKey> keys;
  for (const DTypeInfo& type : kDTypes) {
    if (contains(dtypes, type.dtype)) add_op_keys(info_of(op), type.dtype, dtypes, keys);
  }
  return keys;
}

std::string symbol_of(KernelKey key, Isa isa) {
  return text_of("halcast_", name_of(isa), "_", name_of(key), "_", key.dtype,
                 key.op == Op::Cast ? text_of("_", key.result) : "", "_",
                 key.variant < 0 ? "back" : to_text(key.variant));
}

KernelDefinition define_kernel(KernelKey key, Isa isa) {
  return {symbol_of(key, isa), generator_of(key)};
}

}  // namespace halcast::gen
