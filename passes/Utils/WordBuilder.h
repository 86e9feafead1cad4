//===- WordBuilder.h - Builds share-level code ----------------------------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

using Values = SmallVector<Value>;

class WordBuilder : public ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, with its location.
  explicit WordBuilder(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value constant(uint32_t value);
  Value index(int64_t value);
  Value random(unsigned bits, std::optional<uint32_t> modulus = std::nullopt);
  Value resize(Value input, unsigned bits, bool exact = false);
  Value apply(Opcode opcode, Value lhs, Value rhs, unsigned bits,
              std::optional<uint32_t> modulus = std::nullopt);
  /// The result is as wide as `lhs`.
  Value apply(Opcode opcode, Value lhs, Value rhs) {
    return apply(opcode, lhs, rhs, bitsOf(lhs.getType()));
  }
  Value apply(Opcode opcode, Value lhs, uint32_t rhs) { return apply(opcode, lhs, constant(rhs)); }

  Values unpack(Value sharing) { return UnpackOp::create(*this, sharing).getShares(); }
  Value pack(Type sharing, ValueRange shares) { return PackOp::create(*this, sharing, shares); }

  /// Each puts what `body` builds into the scope, and gives back what it returns.
  Values domain(function_ref<Values()> body) { return scope<DomainOp>(body, IntegerAttr()); }
  Values domainOn(unsigned share, function_ref<Values()> body) {
    return scope<DomainOp>(body, getI32IntegerAttr(static_cast<int32_t>(share)));
  }
  Values leaf(Claim claim, bool builtin, function_ref<Values()> body) {
    return scope<LeafOp>(body, claim, builtin, /*recombines=*/false, /*shares=*/nullptr);
  }
  Value domainOfOne(function_ref<Value()> body) {
    return domain([&] { return Values{body()}; }).front();
  }

private:
  template <typename Scope, typename... Attributes>
  Values scope(function_ref<Values()> body, Attributes... attributes) {
    auto *block = new Block;
    Values results;
    {
      InsertionGuard guard(*this);
      setInsertionPointToEnd(block);
      results = body();
      YieldOp::create(*this, results);
    }
    auto op = Scope::create(*this, TypeRange(ValueRange(results)), attributes...);
    op.getBodyRegion().push_back(block);
    return op.getOutputs();
  }
};

} // namespace maskc::mask
