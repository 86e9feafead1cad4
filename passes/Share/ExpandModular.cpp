//===- ExpandModular.cpp - Arithmetic mod q on 32-bit words ---------------===//
// Requires: share-level code.
// Ensures:  no operation has a modulus. Each became a domain, since the values inside a reduction
//           reveal no more than its operands do together.

#include "passes/Passes.h"
#include "passes/Support/WordBuilder.h"

namespace maskc {
#define GEN_PASS_DEF_EXPANDMODULAR
#include "passes/Passes.h.inc"

namespace {
using namespace mask;
using enum Opcode;

class Residues {
public:
  Residues(WordBuilder &b, uint32_t q) : b(b), q(q) {}

  Value add(Value x, Value y) { return subtract(wide(Add, x, y), b.constant(q)); }

  /// For x - y from -q to q - 1.
  Value subtract(Value x, Value y) {
    Value difference = wide(Sub, x, y);
    return wide(Add, difference, b.apply(And, b.apply(Sar, difference, 31), q));
  }

  Value multiply(Value x, Value y) {
    if (constantOf(x))
      std::swap(x, y);
    if (std::optional<uint64_t> factor = constantOf(y))
      return scale(x, *factor % q);
    Value low = scale(wide(Mul, x, y), 1);
    if (bitsOf(x.getType()) + bitsOf(y.getType()) <= 32)
      return low;
    return add(low, scale(wide(MulHi, x, y), (uint64_t{1} << 32) % q));
  }

  /// A random number of at least 40 bits more than q has, reduced: its bias is below 2^-40.
  Value draw() {
    constexpr unsigned kSpareBits = 40;
    Value sum = scale(b.random(32), 1);
    uint64_t weight = 1;
    for (unsigned bits = 32; bits < llvm::Log2_32_Ceil(q) + kSpareBits; bits += 32) {
      weight = (weight << 32) % q;
      sum = add(sum, scale(b.random(32), weight));
    }
    return sum;
  }

private:
  Value wide(Opcode opcode, Value x, Value y) { return b.apply(opcode, x, y, 32); }

  /// Shoup's method, for any 32-bit x. The estimate of the quotient is exact or one too small.
  Value scale(Value x, uint64_t factor) {
    Value quotient = wide(MulHi, x, b.constant((factor << 32) / q));
    Value product = factor == 1 ? x : wide(Mul, x, b.constant(factor));
    Value belowTwoQ = wide(Sub, product, b.apply(Mul, quotient, q));
    return subtract(belowTwoQ, b.constant(q));
  }

  WordBuilder &b;
  uint32_t q;
};

struct ExpandModular : impl::ExpandModularBase<ExpandModular> {
  void runOnOperation() override {
    getOperation().walk([](RandomOp op) {
      if (!op.getModulus())
        return;
      WordBuilder b(op);
      op.replaceAllUsesWith(b.domainOfOne([&] {
        return b.resize(Residues(b, *op.getModulus()).draw(), op.getType().getBits(),
                        /*exact=*/true);
      }));
      op.erase();
    });
    getOperation().walk([](BinaryWordOp op) {
      if (!op.getModulus())
        return;
      WordBuilder b(op);
      Residues residues(b, *op.getModulus());
      Value x = op->getOperand(0), y = op->getOperand(1), result = op->getResult(0);
      result.replaceAllUsesWith(b.domainOfOne([&] {
        Value reduced = op.getOpcode() == Add   ? residues.add(x, y)
                        : op.getOpcode() == Sub ? residues.subtract(x, y)
                                                : residues.multiply(x, y);
        return b.resize(reduced, bitsOf(result.getType()), /*exact=*/true);
      }));
      op.erase();
    });
  }
};

} // namespace
} // namespace maskc
