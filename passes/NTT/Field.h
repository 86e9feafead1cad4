//===- Field.h - Signed, lazy arithmetic mod q for butterflies ------------===//

#pragma once

#include "passes/NTT/Builder.h"

namespace maskc::mask {

/// One signed value that is right mod q, or two in the halves of a word.
struct Residue {
  Value word;
  /// The most that it can be from zero.
  uint64_t most;
  /// Whether it is from 0 to q - 1.
  bool isCanonical = false;
};

/// Plantard's product on 16 bits where q allows that (Huang et al., TCHES 2022), and otherwise
/// Montgomery's on 32. No step can overflow: an operand is reduced first where one could.
class Field {
public:
  Field(TransformBuilder &b, uint32_t q, unsigned lanes) : b(b), q(q), lanes(lanes) {}

  /// The bytes of one value. Only so many of a word's low bytes mean anything.
  static unsigned bytesFor(uint32_t q);
  /// The word that stands for the multiplier `w`.
  static uint32_t factorOf(uint32_t w, uint32_t q);

  /// The most that a value may be from zero.
  uint64_t capacity() const { return lowBits(8 * bytesFor(q) - 1); }
  /// The same for a product, or for a reduced value.
  uint64_t productBound() const { return isPlantard() ? q / 2 : 3 * uint64_t{q} / 4 + 1; }

  std::pair<Residue, Residue> sumAndDifference(Residue x, Residue y);
  Residue sum(Residue x, Residue y);
  Residue difference(Residue x, Residue y);
  /// A null `factor` is 1. Where `wantsCanonical` costs nothing, it is honoured.
  Residue multiply(Residue x, Value factor, bool wantsCanonical = false);
  Residue reduce(Residue x);
  Residue canonical(Residue x);

private:
  bool isPlantard() const { return bytesFor(q) == 2; }
  uint64_t differenceBound(Residue x, Residue y) const {
    return x.isCanonical && y.isCanonical ? q - 1 : x.most + y.most;
  }
  void makeRoom(Residue &x, Residue &y);
  Value plantard(Value word, Value factor, bool isCanonical);

  TransformBuilder &b;
  uint32_t q;
  unsigned lanes;
};

} // namespace maskc::mask
