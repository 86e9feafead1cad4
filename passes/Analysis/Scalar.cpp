//===- Scalar.cpp - One view of arithmetic on words and on public values --===//

#include "passes/Analysis/Scalar.h"

using namespace maskc;
using namespace maskc::mask;

std::optional<Opcode> mask::opcodeOf(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Opcode>>(op)
      .Case([](BinaryWordOp word) { return word.getOpcode(); })
      .Case([](arith::AndIOp) { return Opcode::And; })
      .Case([](arith::OrIOp) { return Opcode::Or; })
      .Case([](arith::XOrIOp) { return Opcode::Xor; })
      .Case([](arith::AddIOp) { return Opcode::Add; })
      .Case([](arith::SubIOp) { return Opcode::Sub; })
      .Case([](arith::MulIOp) { return Opcode::Mul; })
      .Case([](arith::ShLIOp) { return Opcode::Shl; })
      .Case([](arith::ShRUIOp) { return Opcode::Shr; })
      .Case([](arith::ShRSIOp) { return Opcode::Sar; })
      .Default(std::nullopt);
}

bool mask::isResize(Operation *op) {
  return isa<WordResizeOp, arith::ExtUIOp, arith::TruncIOp, arith::IndexCastOp,
             arith::IndexCastUIOp>(op);
}

DenseIntElementsAttr mask::contentsOf(memref::GetGlobalOp table) {
  auto global = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(table, table.getNameAttr());
  return dyn_cast_if_present<DenseIntElementsAttr>(global.getConstantInitValue());
}

/// Indices have 32 bits on the target, so the arithmetic wraps there.
static int64_t wrapped(uint64_t value) { return static_cast<int32_t>(value); }

void Affine::add(const Affine &other, int64_t factor) {
  constant = wrapped(constant + other.constant * factor);
  for (auto [value, multiple] : other.terms) {
    int64_t &sum = terms[value];
    sum = wrapped(sum + multiple * factor);
    if (sum == 0)
      terms.erase(value);
  }
}

static Affine affineWithin(Value index, unsigned depth) {
  Affine result;
  if (std::optional<uint64_t> known = constantOf(index)) {
    result.constant = wrapped(*known);
    return result;
  }
  Operation *op = index.getDefiningOp();
  auto isWholeWord = [](Type type) { return type.isIndex() || type.isInteger(32); };
  if (op && depth && isWholeWord(index.getType()) &&
      llvm::all_of(op->getOperandTypes(), isWholeWord)) {
    if (isResize(op))
      return affineWithin(op->getOperand(0), depth - 1);
    if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp>(op)) {
      Affine lhs = affineWithin(op->getOperand(0), depth - 1);
      Affine rhs = affineWithin(op->getOperand(1), depth - 1);
      if (isa<arith::AddIOp, arith::SubIOp>(op)) {
        lhs.add(rhs, isa<arith::AddIOp>(op) ? 1 : -1);
        return lhs;
      }
      if (isa<arith::MulIOp>(op) && lhs.terms.empty())
        std::swap(lhs, rhs);
      if (rhs.terms.empty()) {
        result.add(lhs, isa<arith::MulIOp>(op) ? rhs.constant : wrapped(1U << (rhs.constant & 31)));
        return result;
      }
    }
  }
  result.terms[index] = 1;
  return result;
}

Affine mask::affineOf(Value index) {
  // Operands may be shared, so an unbounded search could take exponential time.
  constexpr unsigned kDepth = 10;
  return affineWithin(index, kDepth);
}
