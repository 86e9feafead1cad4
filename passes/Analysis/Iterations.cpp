//===- Iterations.cpp - How often a loop may run --------------------------===//

#include "passes/Analysis/Iterations.h"

#include "passes/Analysis/Bounds.h"
#include "passes/Analysis/Scalar.h"

using namespace maskc;
using namespace maskc::mask;

/// For the unsigned minimum, or the AND, of a value and a constant: that constant.
static std::optional<uint64_t> ceilingOf(Value value) {
  if (auto widened = value.getDefiningOp<arith::IndexCastOp>())
    return ceilingOf(widened.getIn());
  if (auto masked = value.getDefiningOp<arith::AndIOp>())
    return constantOf(masked.getRhs());
  auto select = value.getDefiningOp<arith::SelectOp>();
  auto less = select ? select.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!less || less.getPredicate() != arith::CmpIPredicate::ult ||
      less.getLhs() != select.getTrueValue() || less.getRhs() != select.getFalseValue())
    return std::nullopt;
  return constantOf(less.getRhs());
}

std::optional<uint32_t> mask::mostIterations(scf::ForOp loop) {
  Affine span = affineOf(loop.getUpperBound());
  span.add(affineOf(loop.getLowerBound()), -1);
  int64_t most = span.constant;
  for (auto [value, multiple] : span.terms) {
    std::optional<uint64_t> ceiling = ceilingOf(value);
    if (!ceiling || multiple != 1 || *ceiling >= kLoopLimit)
      return std::nullopt;
    most += static_cast<int64_t>(*ceiling);
  }
  // A sum that may wrap bounds nothing.
  std::optional<uint64_t> step = constantOf(loop.getStep());
  if (!step || most > UINT32_MAX || (!span.terms.empty() && span.constant < 0))
    return std::nullopt;
  return llvm::divideCeil(std::max<int64_t>(most, 1), *step);
}
