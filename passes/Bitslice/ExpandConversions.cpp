//===- ExpandConversions.cpp - Conversions as sums of single shares -------===//
// The algorithms are those of Bronchain and Cassiers, "Bitslicing Arithmetic/Boolean Masking
// Conversions for Fun and Profit", TCHES 2022. Each share keeps its index, so none is refreshed,
// and a sum of some of the shares is computed among those indices alone.

#include "passes/Bitslice/SharingBuilder.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_EXPANDCONVERSIONS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// A Boolean sharing, and the shares of it that may be other than zero.
struct Term {
  Value value;
  ShareSet among;
};

/// Mod q, both must be below q. It is cheapest if `rhs` has the fewer shares.
Term plus(SharingBuilder &b, Term lhs, Term rhs, std::optional<uint32_t> q) {
  ShareSet among = lhs.among | rhs.among;
  if (!q)
    return {b.add(lhs.value, rhs.value, among), among};
  unsigned bits = bitsOf(lhs.value.getType());
  Value longer = b.sized(rhs.value, bits + 1);
  Value lessQ =
      b.add(longer, b.literal((uint64_t{2} << bits) - *q, longer.getType(), rhs.among), rhs.among);
  Value difference = b.add(b.sized(lhs.value, bits + 1), lessQ, among);
  auto signWhereQHasOne = llvm::map_to_vector(llvm::seq(bits), [&](unsigned position) {
    return static_cast<int64_t>(*q >> position & 1) << bits;
  });
  Value qIfNegative = SharewiseParityOp::create(b, b.boolean(bits), difference, signWhereQHasOne);
  return {b.add(b.sized(difference, bits), qIfNegative, among), among};
}

/// The sum of the words `first` to `end` - 1 of `words`.
Term sumOf(SharingBuilder &b, Value words, unsigned first, unsigned end,
           std::optional<uint32_t> q) {
  if (end - first == 1)
    return {IsolateOp::create(b, words, first), ShareSet{1} << first};
  unsigned middle = (first + end + 1) / 2;
  Term lower = sumOf(b, words, first, middle, q);
  return plus(b, lower, sumOf(b, words, middle, end, q), q);
}

Value toBoolean(SharingBuilder &b, Value x) {
  Value words = b.cast(x, b.boolean(bitsOf(x.getType())));
  if (b.shares == 1 || isa<BoolType>(x.getType()))
    return words;
  return sumOf(b, words, 0, b.shares, modulusOf(x.getType())).value;
}

/// `x` is Boolean, as wide as `type`, and below its modulus.
Value toArithmetic(SharingBuilder &b, Value x, Type type, bool isSerial) {
  if (b.shares == 1)
    return b.cast(x, type);
  ShareSet all = allSharesOf(type);
  if (std::optional<uint32_t> q = modulusOf(type)) {
    Value masks = FreshOp::create(b, type);
    Value words = b.cast(masks, x.getType());
    Term sum{x, all};
    for (unsigned first = 1, step = isSerial ? 1 : b.shares - 1; first < b.shares; first += step)
      sum = plus(b, sum, sumOf(b, words, first, first + step, q), q);
    return SubOp::create(b, b.cast(RecombineOp::create(b, sum.value), type), masks);
  }
  Value masks = FreshOp::create(b, x.getType());
  Value rest = b.add(x, sumOf(b, masks, 1, b.shares, std::nullopt).value, all, /*subtracts=*/true);
  return b.cast(b.bitXor(RecombineOp::create(b, rest), masks), type);
}

/// In digits that are each below q.
Value toResidue(SharingBuilder &b, Value x, ModQType type, bool isSerial) {
  unsigned bits = bitsOf(x.getType()), digitBits = type.getBits() - 1;
  Value sum;
  for (unsigned start = 0; start < bits; start += digitBits) {
    Value digit = b.sized(b.shiftRight(x, start), std::min(digitBits, bits - start));
    Value term = toArithmetic(b, b.sized(digit, type.getBits()), type, isSerial);
    if (sum)
      term = MulOp::create(b, term, b.constant((uint64_t{1} << start) % type.getModulus()));
    sum = sum ? AddOp::create(b, sum, term) : term;
  }
  return sum;
}

Value buildConversion(ConvertOp op) {
  Type type = op.getType();
  SharingBuilder b(op, type);
  if (op.getInput().getType() == type)
    return op.getInput();
  Value x = toBoolean(b, op.getInput());
  if (isa<BoolType>(type))
    return x;
  // The proof knows that x is below q only by its width, or by the source's assumption.
  if (modulusOf(type) && !op.getReduced())
    return toResidue(b, x, cast<ModQType>(type), op.getSerial());
  return toArithmetic(b, b.sized(x, bitsOf(type)), type, op.getSerial());
}

struct ExpandConversions : impl::ExpandConversionsBase<ExpandConversions> {
  void runOnOperation() override {
    auto expand = [](ConvertOp op) -> LogicalResult {
      if (isa<UIntType>(op.getType()) || isa<UIntType>(op.getInput().getType()) ||
          !op.getType().getShares())
        return op.emitOpError("is still open: run mask-set-order and mask-choose-sharings first");
      op.replaceAllUsesWith(buildConversion(op));
      op.erase();
      return success();
    };
    if (failed(checkEach(getOperation(), expand)))
      signalPassFailure();
  }
};

} // namespace
} // namespace maskc
