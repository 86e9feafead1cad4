//===- Bounds.cpp - What indices and the bounds of loops must stay within -===//

#include "passes/Analysis/Bounds.h"

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Lengths.h"

using namespace maskc;
using namespace maskc::mask;

std::optional<Indexing> Indexing::of(Operation *op) {
  if (auto row = dyn_cast<RowOp>(op))
    return Indexing{&row.getShareMutable(), row.getArray(), rowCount(row.getArray().getType()),
                    "shares"};
  std::optional<Access> access = Access::of(op);
  if (!access || hasRunTimeLength(access->array))
    return std::nullopt;
  auto type = cast<MemRefType>(access->array.getType());
  return Indexing{&op->getOpOperands().back(), access->array,
                  type.getNumElements() * elementBytes(type) / access->bytes,
                  isa<LoadWordOp, StoreWordOp>(op) ? "whole words" : "elements"};
}

static uint64_t largestWithin(Value word, unsigned depth) {
  uint64_t largest = lowBits(bitsOf(word.getType()));
  Operation *op = word.getDefiningOp();
  if (std::optional<uint64_t> known = constantOf(word))
    return *known & largest;
  if (!op || !depth)
    return largest;
  if (auto modulus = op->getAttrOfType<IntegerAttr>("modulus"))
    return modulus.getInt() - 1;
  auto operand = [&](unsigned number) { return largestWithin(op->getOperand(number), depth - 1); };
  auto eitherWidth = [&] { return lowBits(llvm::bit_width(operand(0) | operand(1))); };
  uint64_t found =
      TypeSwitch<Operation *, uint64_t>(op)
          .Case([&](UnpackOp unpack) {
            std::optional<uint32_t> modulus = modulusOf(unpack.getInput().getType());
            return modulus ? *modulus - 1 : largest;
          })
          .Case([&](DomainOp domain) {
            unsigned number = cast<OpResult>(word).getResultNumber();
            return largestWithin(domain.getBody()->getTerminator()->getOperand(number), depth);
          })
          .Case([&](WordResizeOp) { return operand(0); })
          .Case([&](WordAndOp) { return std::min(operand(0), operand(1)); })
          .Case<WordOrOp, WordXorOp>([&](auto) { return eitherWidth(); })
          .Case([&](WordAddOp) { return llvm::SaturatingAdd(operand(0), operand(1)); })
          .Case([&](WordMulOp) { return llvm::SaturatingMultiply(operand(0), operand(1)); })
          .Case([&](WordShrOp shift) {
            return operand(0) >> constantOf(shift.getRhs()).value_or(0) % kRegisterBits;
          })
          .Default(largest);
  return std::min(found, largest);
}

uint64_t mask::largestOf(Value word) {
  // Operands may be shared, so an unbounded search could take exponential time.
  constexpr unsigned kDepth = 6;
  return largestWithin(word, kDepth);
}

static bool isInvariant(Value value, scf::ForOp loop, unsigned depth) {
  Operation *op = value.getDefiningOp();
  return loop.isDefinedOutsideOfLoop(value) ||
         (depth && op && isa<arith::ArithDialect>(op->getDialect()) &&
          llvm::all_of(op->getOperands(),
                       [&](Value operand) { return isInvariant(operand, loop, depth - 1); }));
}

bool mask::permutesCounter(Value value, scf::ForOp loop, uint64_t trips) {
  constexpr unsigned kDepth = 6;
  while (value != loop.getInductionVar()) {
    Operation *op = value.getDefiningOp();
    if (!op || !llvm::isPowerOf2_64(trips) || bitsOf(value.getType()) < kRegisterBits)
      return false;
    if (isa<arith::IndexCastOp>(op)) {
      value = op->getOperand(0);
      continue;
    }
    if (op->getNumOperands() != 2)
      return false;
    bool isFirst = isInvariant(op->getOperand(1), loop, kDepth);
    Value other = op->getOperand(isFirst ? 1 : 0);
    uint64_t constant = constantOf(other).value_or(0);
    bool isBijection = isa<arith::AddIOp, arith::SubIOp, arith::XOrIOp>(op) ||
                       (isa<arith::MulIOp>(op) && constant % 2) ||
                       (isa<arith::AndIOp>(op) && constant % trips == trips - 1);
    if (!isBijection || !isInvariant(other, loop, kDepth))
      return false;
    value = op->getOperand(isFirst ? 0 : 1);
  }
  return true;
}
