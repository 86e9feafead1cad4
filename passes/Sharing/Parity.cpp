//===- Parity.cpp - Short circuits for linear maps over GF(2) -------------===//
// A *fold* by s, a power of two, adds bit t + s to bit t wherever t & s is 0. It serves all the
// parities at once, and shrinks each mask that holds both bits. What is left of the masks is then
// gathered, with one AND and one shifted XOR for each distance that bits must move. Of the 32 sets
// of folds, the cheapest is taken.

#include "passes/Sharing/Parity.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

/// For each fold, the positions t where t & s is not 0.
constexpr std::array<uint32_t, 5> kUpper{0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00,
                                         0xffff0000};

struct Circuit {
  SmallVector<unsigned> folds;
  /// The bits that move right by each distance.
  std::map<int, uint32_t> moves;
  uint32_t read = 0;

  /// A fold needs no AND if nothing reads the bits that it would spoil.
  bool needsMask(unsigned fold) const { return read & kUpper[fold]; }

  size_t cost() const {
    return folds.size() + llvm::count_if(folds, [&](unsigned fold) { return needsMask(fold); }) +
           2 * moves.size();
  }
};

Circuit plan(ArrayRef<int64_t> masks, unsigned bits, unsigned foldSet) {
  Circuit circuit;
  for (unsigned fold = 0; fold < kUpper.size(); ++fold)
    if (foldSet >> fold & 1)
      circuit.folds.push_back(fold);
  for (auto [output, original] : llvm::enumerate(masks)) {
    auto positions = static_cast<uint32_t>(original);
    for (unsigned fold : circuit.folds)
      positions ^= (positions << (1U << fold)) & kUpper[fold];
    positions &= lowBits(bits);
    circuit.read |= positions;
    for (int position = 0; position < 32; ++position)
      if (positions >> position & 1)
        circuit.moves[position - static_cast<int>(output)] |= 1U << position;
  }
  return circuit;
}

} // namespace

Value mask::buildParities(WordBuilder &b, Value input, ArrayRef<int64_t> masks) {
  unsigned bits = bitsOf(input.getType());
  Circuit best = plan(masks, bits, 0);
  for (unsigned foldSet = 1; foldSet < 1U << llvm::Log2_32_Ceil(bits); ++foldSet)
    if (Circuit circuit = plan(masks, bits, foldSet); circuit.cost() < best.cost())
      best = circuit;

  Value word = b.resize(input, 32);
  for (unsigned fold : best.folds) {
    Value upper = best.needsMask(fold) ? b.apply(Opcode::And, word, kUpper[fold]) : word;
    word = b.apply(Opcode::Xor, word, b.apply(Opcode::Shr, upper, 1U << fold));
  }
  Value sum = b.resize(b.constant(0), 32);
  for (auto [distance, positions] : best.moves) {
    Value moved = b.apply(distance < 0 ? Opcode::Shl : Opcode::Shr,
                          b.apply(Opcode::And, word, positions), std::abs(distance));
    sum = b.apply(Opcode::Xor, sum, moved);
  }
  return b.resize(sum, masks.size());
}
