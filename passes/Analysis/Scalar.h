//===- Scalar.h - One view of arithmetic on words and on public values ----===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// The opcode of a binary word operation, or of the arith operation that means the same.
std::optional<Opcode> opcodeOf(Operation *op);

/// Whether `op` only extends its operand with zeros, or cuts it.
bool isResize(Operation *op);

/// Whether `op` computes its result from its operands alone.
inline bool isArithmetic(Operation *op) {
  return opcodeOf(op) || isResize(op) || isa<arith::CmpIOp, arith::SelectOp>(op);
}

/// A comparison of two 32-bit values.
inline bool holds(arith::CmpIPredicate predicate, uint32_t lhs, uint32_t rhs) {
  return arith::applyCmpPredicate(predicate, APInt(32, lhs), APInt(32, rhs));
}

/// Null unless it is a constant table of integers.
DenseIntElementsAttr contentsOf(memref::GetGlobalOp table);

/// A sum of multiples of values, and a constant.
struct Affine {
  llvm::SmallMapVector<Value, int64_t, 4> terms;
  int64_t constant = 0;

  void add(const Affine &other, int64_t factor);
};

/// Looks through the additions and the multiplications by constants that make a public index.
Affine affineOf(Value index);

} // namespace maskc::mask
