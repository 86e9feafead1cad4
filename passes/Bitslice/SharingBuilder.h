//===- SharingBuilder.h - Builds operations on whole sharings -------------===//

#pragma once

#include "passes/Utils/WordBuilder.h"

namespace maskc::mask {

class SharingBuilder : public WordBuilder {
public:
  /// Inserts before `op`, with its location. Sharings get as many shares as `like` has.
  SharingBuilder(Operation *op, Type like) : WordBuilder(op), shares(sharingIn(like).getShares()) {}

  const unsigned shares;

  Type boolean(unsigned bits) { return getType<BoolType>(bits, shares); }
  Value literal(uint64_t value, Type type, ShareSet among = 1);
  Value cast(Value input, Type type);
  /// Between i32 and index.
  Value castPublic(Value input, Type type);
  Value sized(Value input, unsigned bits);
  Value bitXor(Value lhs, Value rhs) { return XorOp::create(*this, lhs, rhs); }
  Value shiftLeft(Value input, unsigned amount);
  Value shiftRight(Value input, unsigned amount);
  /// On 32 bits. A negative amount rotates right.
  Value rotateLeft(Value input, int amount);
  /// Keeps only these bits, of up to 32.
  Value select(Value input, uint32_t bits);

  /// For both, null stands for a word of zeros.
  Value accumulate(Value sum, Value term);
  Value flip(Value input, uint32_t bits);

  /// Each keeps its result within the shares `among`, if its operands are.
  Value invert(Value input, ShareSet among);
  Value bitAnd(Value lhs, Value rhs, ShareSet among);
  Value add(Value lhs, Value rhs, ShareSet among, bool subtracts = false);

  /// Starts a sharewise region with no results, and moves into it. It runs on the shares `among`.
  SharewiseOp enterSharewise(ValueRange inputs, ShareSet among);

private:
  IntegerAttr attrOf(ShareSet among);
};

/// The user's words for `value`, in quotes.
std::string quote(Value value);

} // namespace maskc::mask
