//===- Parity.cpp - Short circuits for linear maps over GF(2) -------------===//
// A *fold* by s, a power of two, adds bit t + s to bit t wherever t & s is 0. It serves all the
// parities at once, and shrinks each mask that holds both bits. What is left of the masks is then
// gathered. Of the 32 sets of folds, and their mirror images, the cheapest is taken.

#include "passes/Sharing/Parity.h"

#include <map>

using namespace maskc;
using namespace maskc::mask;

namespace {

// Gathering moves scattered bits to their places. In one step, each distance takes an AND and a
// shifted XOR. Where distances differ by the same amount, an earlier step by that amount halves
// their number.

/// The bits that move right by each distance. As a step, it is the XOR of all that has moved.
using Moves = std::map<int, uint32_t>;
using Steps = SmallVector<Moves>;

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

/// About the number of instructions.
unsigned costOf(const Steps &steps) {
  unsigned cost = 0;
  for (const Moves &step : steps) {
    // The first term needs no XOR, but then has none to do its shift.
    cost += step.size() - step.contains(0);
    for (uint32_t positions : llvm::make_second_range(step))
      cost += costOfMask(positions);
  }
  return cost;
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

/// Steps that together do what `moves` does, to a word that is zero outside `present`.
Steps gather(const Moves &moves, uint32_t present) { return search(moves, present, kMaxDepth); }

/// For each fold, the positions t where t & s is not 0.
constexpr std::array<uint32_t, 5> kUpper{0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00,
                                         0xffff0000};
using Masks = std::array<uint32_t, kRegisterBits>;

Steps plan(const Masks &masks, uint32_t present, unsigned foldSet) {
  auto folds = llvm::filter_to_vector(llvm::seq<unsigned>(kUpper.size()),
                                      [&](unsigned fold) { return foldSet >> fold & 1; });
  Moves moves;
  uint32_t read = 0;
  for (auto [output, original] : llvm::enumerate(masks)) {
    uint32_t positions = original;
    for (unsigned fold : folds)
      positions ^= (positions << (1U << fold)) & kUpper[fold];
    positions &= present;
    read |= positions;
    for (int position = 0; position < 32; ++position)
      if (positions >> position & 1)
        moves[position - static_cast<int>(output)] |= 1U << position;
  }
  Steps steps;
  // A fold needs no AND if nothing reads the bits that it would spoil.
  for (unsigned fold : folds)
    steps.push_back({{0, ~0U}, {1 << fold, read & kUpper[fold] ? kUpper[fold] : ~0U}});
  llvm::append_range(steps, gather(moves, folds.empty() ? present : ~0U));
  return steps;
}

Steps mirrored(Steps steps) {
  for (Moves &step : steps) {
    Moves image;
    for (auto [distance, positions] : step)
      image[-distance] = llvm::reverseBits(positions);
    step = image;
  }
  return steps;
}

Steps cheapest(const Masks &masks, unsigned bits) {
  Steps best = plan(masks, lowBits(bits), 0);
  auto consider = [&](Steps steps) {
    if (costOf(steps) < costOf(best))
      best = std::move(steps);
  };
  Masks images;
  llvm::transform(llvm::reverse(masks), images.begin(), llvm::reverseBits<uint32_t>);
  for (unsigned foldSet = 1; foldSet < 1U << llvm::Log2_32_Ceil(bits); ++foldSet) {
    consider(plan(masks, lowBits(bits), foldSet));
    if (bits == kRegisterBits)
      consider(mirrored(plan(images, ~0U, foldSet)));
  }
  return best;
}

} // namespace

Value mask::buildParities(WordBuilder &b, Value input, ArrayRef<int64_t> masks) {
  Masks padded{};
  llvm::copy(masks, padded.begin());
  Value word = b.resize(input, 32);
  for (const Moves &step : cheapest(padded, bitsOf(input.getType()))) {
    Value sum = b.resize(b.constant(0), 32);
    for (auto [distance, positions] : step) {
      Value picked = positions == ~0U ? word : b.apply(Opcode::And, word, positions);
      sum = b.apply(Opcode::Xor, sum,
                    b.apply(distance < 0 ? Opcode::Shl : Opcode::Shr, picked, std::abs(distance)));
    }
    word = sum;
  }
  return b.resize(word, masks.size());
}
