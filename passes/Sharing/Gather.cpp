//===- Gather.cpp - Move scattered bits of a word to their places ---------===//
// In one step, each distance takes an AND and a shifted XOR. Where distances differ by the same
// amount, an earlier step by that amount halves their number.

#include "passes/Sharing/Gather.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

constexpr uint32_t kEachByte = 0x01010101;
/// Steps before the last. Each may try several amounts.
constexpr unsigned kMaxDepth = 3, kMaxAmounts = 3;

uint32_t inEachByte(uint32_t bits) {
  return ((bits | bits >> 8 | bits >> 16 | bits >> 24) & 0xff) * kEachByte;
}

/// Other masks must be made in a register.
unsigned costOfMask(uint32_t bits) {
  bool isImmediate =
      bits == inEachByte(bits) || bits >> llvm::countr_zero(bits) <= 0xff || llvm::isMask_32(bits);
  return bits == ~0U ? 0 : isImmediate ? 1 : 2;
}

/// A step that moves `moved` by `amount` and leaves `kept`, after which `rest` is still to do.
struct Merge {
  int amount;
  uint32_t kept = 0, moved = 0;
  Moves rest = {};
};

Merge merge(const Moves &moves, int amount) {
  Merge result{amount};
  for (auto [distance, positions] : moves) {
    bool joins = result.rest.contains(distance - amount) && !(positions << (32 - amount));
    (joins ? result.moved : result.kept) |= positions;
    result.rest[distance - joins * amount] |= positions >> (joins * amount);
  }
  return result;
}

/// Those that leave the fewest distances.
SmallVector<Merge> bestMerges(const Moves &moves) {
  SmallVector<Merge> merges;
  for (int amount = 1; amount < 32; ++amount)
    if (Merge next = merge(moves, amount); next.moved && !(next.kept & next.moved >> amount))
      merges.push_back(next);
  llvm::stable_sort(
      merges, [](const Merge &lhs, const Merge &rhs) { return lhs.rest.size() < rhs.rest.size(); });
  merges.truncate(std::min<size_t>(merges.size(), kMaxAmounts));
  return merges;
}

Steps search(const Moves &moves, uint32_t present, unsigned depth) {
  Steps best{moves};
  for (const Merge &next : depth ? bestMerges(moves) : SmallVector<Merge>()) {
    auto consider = [&](Steps steps, uint32_t left) {
      llvm::append_range(steps, search(next.rest, left, depth - 1));
      if (costOf(steps) < costOf(best))
        best = std::move(steps);
    };
    uint32_t arrived = next.moved >> next.amount, wanted = next.kept | next.moved;
    consider({{{0, next.kept}, {next.amount, next.moved}}}, next.kept | arrived);
    // The whole word may move instead, if nothing else lands on a wanted bit.
    for (uint32_t cleaned : {~0U, inEachByte(wanted), wanted})
      if (uint32_t left = present & cleaned;
          !(left & arrived) && !(left >> next.amount & next.kept))
        consider({{{0, cleaned}}, {{0, ~0U}, {next.amount, ~0U}}}, left | left >> next.amount);
  }
  return best;
}

} // namespace

unsigned mask::costOf(const Steps &steps) {
  unsigned cost = 0;
  for (const Moves &step : steps) {
    // The first term needs no XOR, but then has none to do its shift.
    cost += step.size() - step.contains(0);
    for (uint32_t positions : llvm::make_second_range(step))
      cost += costOfMask(positions);
  }
  return cost;
}

Steps mask::gather(const Moves &moves, uint32_t present) {
  return search(moves, present, kMaxDepth);
}
