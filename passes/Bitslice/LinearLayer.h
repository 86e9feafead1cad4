//===- LinearLayer.h - Words whose bits are given sums of other bits ------===//

#pragma once

#include "passes/Bitslice/Forms.h"
#include "passes/Bitslice/SharingBuilder.h"

namespace maskc::mask {

/// A word that is wanted: what each of its 32 positions is to hold.
using Target = std::array<Form, kRegisterBits>;
using Targets = std::vector<Target>;

/// The words that atoms are bits of. Each is zero outside its `present` positions.
class Words {
public:
  /// The bits of a sharing or of a public value, as it is.
  Forms addValue(Value value);
  /// Planes with the same lanes are a *family*. Returns the atom at position 0 of the first; each
  /// further plane is 32 atoms on. `layer` tells the S-boxes that they come from, or is 0.
  Atom addPlanes(ArrayRef<Value> planes, uint32_t lanes, unsigned layer);

  bool isOnPlane(Atom atom) const { return wordOf(atom).family != 0; }
  unsigned layerOf(Atom atom) const { return wordOf(atom).layer; }

  /// A word that is no plane is taken to hold cells of `cellBits` bits.
  Values build(SharingBuilder &b, Targets targets, unsigned cellBits);
  /// The instructions that this takes for each share, at most.
  uint64_t estimate(Targets targets, unsigned cellBits);

private:
  struct Word {
    Value value;
    /// Which half of a wide value it is.
    bool isHigh = false;
    uint32_t present = 0;
    /// The number of the family's first word, or 0.
    unsigned family = 0;
    unsigned layer = 0;
  };

  /// Words that are made first, by moving bits, and that the targets are then written in.
  struct Moves {
    SmallVector<unsigned> words;
    Targets targets;
  };

  const Word &wordOf(Atom atom) const { return words[atom / kRegisterBits]; }
  uint64_t countTerms(const Targets &targets) const;
  Moves moveLanesFirst(Targets &targets, unsigned cellBits);
  Moves move(const DenseMap<Atom, std::pair<unsigned, unsigned>> &places, Targets &targets);
  Values buildSums(SharingBuilder &b, const Targets &targets);
  Values buildInPairs(SharingBuilder &b, const Targets &targets);

  std::vector<Word> words{1};
};

} // namespace maskc::mask
