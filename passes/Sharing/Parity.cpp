//===- Parity.cpp - Short circuits for linear maps over GF(2) -------------===//
// A *fold* by s, a power of two, adds bit t + s to bit t wherever t & s is 0. It serves all the
// parities at once, and shrinks each mask that holds both bits. What is left of the masks is then
// gathered (Gather.h). Of the 32 sets of folds, and their mirror images, the cheapest is taken.

#include "passes/Sharing/Parity.h"

#include "passes/Sharing/Gather.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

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
