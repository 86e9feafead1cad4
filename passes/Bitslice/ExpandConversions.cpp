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

/// The low bits of `difference`, plus `constant` if its top bit is set.
Term plusIfTopBit(SharingBuilder &b, Term difference, uint64_t constant) {
  unsigned bits = bitsOf(difference.value.getType()) - 1;
  auto topWhereOne = llvm::map_to_vector(llvm::seq(bits), [&](unsigned position) {
    return static_cast<int64_t>(constant >> position & 1) << bits;
  });
  Value addend = SharewiseParityOp::create(b, b.boolean(bits), difference.value, topWhereOne);
  return {b.add(b.sized(difference.value, bits), addend, difference.among), difference.among};
}

/// The sums of the words `first` to `end` - 1 of a sharing. Mod q, each word is below q.
class Sums {
public:
  Sums(SharingBuilder &b, Value words, std::optional<uint32_t> q)
      : b(b), words(words), q(q), bits(bitsOf(words.getType())) {}

  Term of(unsigned first, unsigned end) {
    if (end - first == 1)
      return {IsolateOp::create(b, words, first), ShareSet{1} << first};
    Term sum = unreduced(first, end);
    return q ? plusIfTopBit(b, sum, *q) : sum;
  }

private:
  /// Mod q, the two halves less q, with a bit for the sign.
  Term unreduced(unsigned first, unsigned end) {
    unsigned middle = (first + end + 1) / 2;
    Term lower = of(first, middle), upper = q ? lessQ(middle, end) : of(middle, end);
    ShareSet among = lower.among | upper.among;
    return {b.add(b.sized(lower.value, bitsOf(upper.value.getType())), upper.value, among), among};
  }

  /// The sum mod q, less q. That is negative, and takes no more adders than the sum itself.
  Term lessQ(unsigned first, unsigned end) {
    uint64_t sign = uint64_t{1} << bits;
    auto flipSign = [&](Term term) -> Term {
      Value longer = b.sized(term.value, bits + 1);
      return {b.bitXor(longer, b.literal(sign, longer.getType(), term.among)), term.among};
    };
    if (end - first > 1)
      return flipSign(plusIfTopBit(b, flipSign(unreduced(first, end)), sign - *q));
    auto [word, among] = of(first, end);
    return flipSign({b.add(word, b.literal(sign - *q, word.getType(), among), among), among});
  }

  SharingBuilder &b;
  Value words;
  std::optional<uint32_t> q;
  unsigned bits;
};

/// Share 0 of `first` and the others of `masks`. The rest of each is zero, so nothing is reduced.
Value joinShares(SharingBuilder &b, Value first, Value masks) {
  Type type = masks.getType();
  auto joined = SharewiseOp::create(b, type, ValueRange{first, masks});
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(joined.getBody());
  Value word = b.apply(Opcode::Or, joined.getShareArguments()[0], joined.getShareArguments()[1]);
  IntegerAttr q = b.getI32IntegerAttr(static_cast<int32_t>(*modulusOf(type)));
  YieldOp::create(b, Values{WordResizeOp::create(b, shareTypeOf(type), word, /*exact=*/true, q)});
  return joined.getResult(0);
}

Value toBoolean(SharingBuilder &b, Value x) {
  Value words = b.cast(x, b.boolean(bitsOf(x.getType())));
  if (b.shares == 1 || isa<BoolType>(x.getType()))
    return words;
  return Sums(b, words, modulusOf(x.getType())).of(0, b.shares).value;
}

/// `x` is Boolean, as wide as `type`, and below its modulus.
Value toArithmetic(SharingBuilder &b, Value x, Type type, bool isSerial) {
  if (b.shares == 1)
    return b.cast(x, type);
  ShareSet all = allSharesOf(type);
  if (std::optional<uint32_t> q = modulusOf(type)) {
    Value masks = FreshOp::create(b, type);
    Sums sums(b, b.cast(masks, x.getType()), q);
    unsigned longer = bitsOf(type) + 1;
    for (unsigned first = 1, step = isSerial ? 1 : b.shares - 1; first < b.shares; first += step) {
      Value sum = b.sized(sums.of(first, first + step).value, longer);
      x = plusIfTopBit(b, {b.add(b.sized(x, longer), sum, all, /*subtracts=*/true), all}, *q).value;
    }
    return joinShares(b, RecombineOp::create(b, x), masks);
  }
  Value masks = FreshOp::create(b, x.getType());
  Value sum = Sums(b, masks, std::nullopt).of(1, b.shares).value;
  Value rest = b.add(x, sum, all, /*subtracts=*/true);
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
