//===- Carries.cpp - The carries of a sum within one word -----------------===//
// The networks work on *places*. Place 0 is the incoming carry, which propagates nothing, and place
// i + 1 is column i. Once a place spans all those below it, its own carry is that into column i.

#include "passes/Bitslice/Carries.h"

#include "passes/Bitslice/Costs.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

constexpr unsigned kHalf = kRegisterBits / 2;
constexpr uint32_t kEven = 0x55555555;
/// For so few places, a prefix network saves no gate.
constexpr unsigned kMostRippled = 3;

class Network {
public:
  Network(SharingBuilder &b, const Columns &columns, ShareSet among)
      : b(b), columns(columns), among(among) {}

  /// Bit i is the carry out of column i, if bit i of `carries` is that into it.
  Value step(Value carries) {
    return carries ? choose(columns.propagates, carries, columns.own)
                   : b.bitAnd(columns.own, b.invert(columns.propagates, among), among);
  }

  Value ripple(unsigned places) {
    Value carries = columns.carryIn;
    for (unsigned right = 1; right < places; ++right)
      carries = b.accumulate(columns.carryIn, b.shiftLeft(step(carries), 1));
    return carries ? carries : b.literal(0, columns.own.getType());
  }

  /// For up to 16 places: the propagate bits in the lower half of a word, and the carries above.
  /// What is shifted from one half into the other meets only places that no longer propagate.
  Value koggeStone(unsigned places) {
    Value propagates = columns.propagates;
    if (columns.count >= kHalf)
      propagates = b.select(propagates, lowBits(kHalf - 1));
    Value spans = b.bitXor(b.shiftLeft(propagates, 1), b.shiftLeft(ownCarries(), kHalf));
    return b.shiftRight(doubleSpans(spans, lowBits(kHalf), kHalf, 1, places), kHalf);
  }

  /// Joins the places in pairs, and runs Kogge-Stone on those. Only the odd bits are carries.
  Value oddCarries(unsigned places) {
    Value own = ownCarries(), propagates = b.select(columns.propagates, kEven);
    Value upper = b.bitXor(b.select(own, ~kEven), propagates);
    Value lower = b.bitXor(evenPropagates(), b.shiftLeft(b.select(own, kEven), 1));
    Value pairs = choose(b.bitXor(propagates, b.shiftLeft(propagates, 1)), lower, upper);
    return doubleSpans(pairs, kEven, 1, 2, places);
  }

  /// One more gate gives the even bits (Han and Carlson, ARITH 1987).
  Value hanCarlson(unsigned places) {
    Value odd = b.select(oddCarries(places), ~kEven);
    return b.bitXor(odd,
                    choose(evenPropagates(), b.shiftLeft(odd, 1), b.select(ownCarries(), kEven)));
  }

  /// Each level joins the upper half of each block to the last place of its lower half (Sklansky,
  /// IRE Trans. Electronic Computers 1960). The products of the propagate bits use that idle half.
  Value sklansky() {
    Value own = ownCarries(), propagates = b.shiftLeft(columns.propagates, 1);
    for (unsigned half = 1; half < kHalf; half *= 2) {
      uint32_t lower = ~0U / ((1U << half) + 1), last = lower & ~(lower >> 1);
      Value upper = b.select(propagates, ~lower);
      Value below = b.bitXor(b.select(propagates, last), b.shiftLeft(b.select(own, last), half));
      Value differs = b.bitXor(spreadDown(below, half), b.select(own, ~lower));
      differs = b.bitXor(differs, b.literal(lower, own.getType(), among));
      Value changes = b.bitAnd(b.bitXor(upper, b.shiftRight(upper, half)), differs, among);
      own = b.bitXor(own, b.select(changes, ~lower));
      propagates = b.bitXor(propagates, b.shiftLeft(b.select(changes, lower), half));
    }
    Value below = b.shiftLeft(b.select(own, 1U << (kHalf - 1)), kHalf);
    return choose(propagates, spreadDown(below, kHalf), own);
  }

private:
  Value choose(Value condition, Value whereSet, Value whereClear) {
    return b.bitXor(whereClear, b.bitAnd(condition, b.bitXor(whereClear, whereSet), among));
  }

  Value ownCarries() { return b.accumulate(columns.carryIn, b.shiftLeft(columns.own, 1)); }
  Value evenPropagates() { return b.select(b.shiftLeft(columns.propagates, 1), kEven); }

  /// Makes each bit that is set into a run of `length`.
  Value spreadDown(Value bits, unsigned length) {
    for (unsigned done = 1; done < length; done *= 2)
      bits = b.bitXor(bits, b.shiftRight(bits, done));
    return bits;
  }

  /// Kogge and Stone, IEEE Trans. Computers 1973. `spans` has its propagate bits in
  /// `propagateBits`, and the carry of each `distance` higher. Only the carries are right at the
  /// end.
  Value doubleSpans(Value spans, uint32_t propagateBits, unsigned distance, unsigned reach,
                    unsigned places) {
    for (; reach < places; reach *= 2) {
      bool isLast = 2 * reach >= places;
      Value propagates = isLast ? spans : b.select(spans, propagateBits);
      Value condition =
          b.accumulate(isLast ? nullptr : propagates, b.shiftLeft(propagates, distance));
      spans = choose(condition, b.shiftLeft(spans, reach), spans);
    }
    return spans;
  }

  SharingBuilder &b;
  const Columns &columns;
  ShareSet among;
};

Value buildPlaces(SharingBuilder &b, const Columns &columns, unsigned places, ShareSet among) {
  Network network(b, columns, among);
  if (places <= kMostRippled)
    return network.ripple(places);
  if (places <= kHalf)
    return network.koggeStone(places);
  return prefersSklansky(llvm::popcount(among)) ? network.sklansky() : network.hanCarlson(places);
}

} // namespace

Value mask::buildCarriesIn(SharingBuilder &b, const Columns &columns, ShareSet among) {
  return buildPlaces(b, columns, columns.count, among);
}

Value mask::buildCarryOut(SharingBuilder &b, const Columns &columns, Value carriesIn,
                          ShareSet among) {
  auto bitOf = [&](Value word, unsigned position) {
    return b.select(b.shiftRight(word, position), 1);
  };
  Network network(b, columns, among);
  unsigned count = columns.count;
  if (!carriesIn && count < kHalf)
    return bitOf(buildPlaces(b, columns, count + 1, among), count);
  if (!carriesIn && count % 2)
    return bitOf(network.oddCarries(count + 1), count);
  if (!carriesIn && count > kHalf && count < kRegisterBits) {
    // A further column that propagates moves the carry to an odd place.
    Columns longer = columns;
    longer.propagates =
        b.bitXor(columns.propagates, b.literal(1U << count, columns.own.getType(), among));
    ++longer.count;
    return buildCarryOut(b, longer, nullptr, among);
  }
  if (!carriesIn)
    carriesIn = count == kHalf ? network.koggeStone(count) : network.oddCarries(count);
  return bitOf(network.step(carriesIn), count - 1);
}
