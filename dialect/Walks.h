//===- Walks.h - Questions about all that an operation holds --------------===//

#pragma once

#include "dialect/Upstream.h"

namespace maskc {

/// Walks the operations that `check` can take, `root` included, until one fails.
template <WalkOrder order = WalkOrder::PostOrder, typename Check>
LogicalResult checkEach(Operation *root, Check check) {
  using Op = llvm::function_traits<Check>::template arg_t<0>;
  return failure(root->walk<order>([&](Op op) { return WalkResult(check(op)); }).wasInterrupted());
}

template <typename Predicate>
bool anyOpIn(Operation *root, Predicate holds) {
  using Op = llvm::function_traits<Predicate>::template arg_t<0>;
  return failed(checkEach(root, [&](Op op) { return failure(holds(op)); }));
}

/// The values from outside that the regions of `op` use.
inline llvm::SetVector<Value> capturedBy(Operation *op) {
  llvm::SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  return captured;
}

/// The same, after the operands of `op`.
inline SmallVector<Value> valuesReadBy(Operation *op) {
  llvm::SetVector<Value> read(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), read);
  return SmallVector<Value>(read.getArrayRef());
}

inline auto operandsAndResultsOf(Operation *op) {
  return llvm::concat<Value>(op->getOperands(), op->getResults());
}

} // namespace maskc
