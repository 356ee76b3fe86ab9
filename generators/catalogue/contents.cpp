#include "generators/catalogue/contents.hpp"

#include <vector>

#include "generators/schedule/copies.hpp"
#include "generators/schedule/program_kernel.hpp"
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

Program map_program(KernelKey key) {
  Program program;
  const uint16_t arity = info_of(key.op).arity;
  for (uint16_t at = 0; at < arity; ++at) {
    const DType dtype = operand_dtype(key.op, key.dtype, at);
    program.inputs.push_back({dtype, (key.variant >> at & 1) != 0 ? kUniform : kDense});
    program.instructions.push_back(load_of(at, dtype));
  }
  program.instructions.push_back({Kind::Map, key.op, key.dtype, key.result, 0, {0, 1, 2}});
  program.outputs.push_back({arity, std::nullopt, key.result});
  return program;
}

Program gather_program(DType dtype, GatherForm form) {
  const Step table = form == GatherForm::Rows  ? kDense
                     : form == GatherForm::Any ? kAnyStep
                                               : kUniform;
  return {{{dtype, table}, {DType::Int64, form == GatherForm::Rows ? kUniform : kDense}},
          {load_of(1, DType::Int64), {Kind::Gather, Op::Add, dtype, dtype, 0, {0}}},
          {{1, std::nullopt, dtype}}};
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
  std::optional<Op> reduce;
  for (size_t at = compound.size; at-- > 0;) {
    const auto [kind, op, dtype] = compound.all[at];
    if (kind == Compound::Kind::Reduce) {
      reduce = op;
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
  program.outputs.push_back({stack.back(), reduce, compound.all[0].dtype});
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

Program program_of(KernelKey key) {
  const DType dtype = key.dtype;
  switch (key.kind) {
    case KernelKind::Map: return map_program(key);
    case KernelKind::Compound: return compound_program(kCompounds.at(key.variant));
    case KernelKind::Reduce: return {{{dtype, kDense}}, {load_of(0, dtype)}, {{0, key.op, dtype}}};
    case KernelKind::Gather: return gather_program(dtype, static_cast<GatherForm>(key.variant));
    default:
      return {
          {{dtype, kAnyStep}}, {{Kind::Count, Op::Add, dtype, dtype}}, {{0, std::nullopt, dtype}}};
  }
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

std::string symbol_of(KernelKey key, Isa isa) {
  return text_of("halcast_", name_of(isa), "_", name_of(key), "_", key.dtype,
                 key.op == Op::Cast ? text_of("_", key.result) : "", "_",
                 key.variant < 0 ? "back" : to_text(key.variant));
}

KernelDefinition define_kernel(KernelKey key, Isa isa) {
  const std::string symbol = symbol_of(key, isa);
  if (key.kind >= KernelKind::CopyRows) {
    return {symbol, [key](const KernelArguments& arguments) { emit_copy(key, arguments); }};
  }
  KernelDefinition general = define_kernel(symbol, program_of(key));
  if (key != gather_key(size_of(key.dtype), GatherForm::Rows)) return general;
  return {symbol, [key, general](const KernelArguments& arguments) {
            emit_row_gather(key.dtype, arguments, [&] { general.emit(arguments); });
          }};
}

}  // namespace halcast::gen
