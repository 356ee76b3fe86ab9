// Ops that halcast cannot run, but that its rewrites must know.
#include "graph/ops/row.hpp"

namespace halcast::ops {
namespace {

Answer mat_mul_shape(const Site& site) {
  if (!site.input(1).shape) return std::nullopt;
  const std::span<const Expr> a = site.shape();
  const std::span<const Expr> b = *site.input(1).shape;
  if (a.empty() || b.empty()) return std::nullopt;
  const auto batch = [](auto all) { return Exprs(all.first(std::max<size_t>(all.size(), 2) - 2)); };
  Exprs shape = symbolic::broadcast(site.symbols, batch(a), batch(b));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  return shape;
}

Answer gemm_shape(const Site& site) {
  const Answer& b = site.input(1).shape;
  if (site.shape().size() != 2 || !b || b->size() != 2) return std::nullopt;
  return Exprs{site.shape()[site.integer("transA", 0) != 0 ? 1 : 0],
               (*b)[site.integer("transB", 0) != 0 ? 0 : 1]};
}

constexpr Row kRows[] = {
    {.op_type = "Gemm", .inference = gemm_shape},
    {.op_type = "MatMul", .inference = mat_mul_shape},
    {.op_type = "Bernoulli", .traits = kRandom},
    {.op_type = "Multinomial", .traits = kRandom},
    {.op_type = "RandomNormal", .traits = kRandom},
    {.op_type = "RandomNormalLike", .traits = kRandom},
    {.op_type = "RandomUniform", .traits = kRandom},
    {.op_type = "RandomUniformLike", .traits = kRandom},
};

}  // namespace

std::span<const Row> foreign_rows() { return kRows; }

}  // namespace halcast::ops
