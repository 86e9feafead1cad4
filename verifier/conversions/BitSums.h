//===- BitSums.h - Each bit of a term as the XOR of bits of others --------===//
// This sees through transpositions, and makes the masks of a sharing cancel in its sum.

#pragma once

#include "verifier/conversions/Terms.h"

#include <deque>

namespace maskc::proof {

struct BitSum {
  /// Each bit i of `mask` has bit i - `shift` of the atom.
  struct Piece {
    TermId atom;
    int shift;
    uint64_t mask;
  };

  /// In the order of their atoms and shifts.
  std::vector<Piece> pieces;
  uint64_t constant = 0;

  /// The bits that are not constant.
  uint64_t varying() const;
  uint64_t ones() const { return varying() | constant; }
};

/// An atom is a term that is not looked into. That of an AND or an OR that is looked into stands
/// for the AND of its operands, and that of a sum or a difference for its carries or borrows.
class BitSums {
public:
  /// It looks into each bitwise operation after `horizon`, and into the sums that are `wanted`.
  /// Before that, it follows only operations by a constant.
  BitSums(const Terms &terms, TermId horizon, const llvm::DenseSet<TermId> &wanted)
      : terms(terms), horizon(horizon), wanted(wanted) {}

  const BitSum &operator[](TermId id);
  bool hasLookedInto(TermId id) const { return opened.contains(id); }

private:
  bool looksInto(TermId id, const Term &term) const;
  BitSum expand(TermId id, const Term &term) const;

  const Terms &terms;
  TermId horizon;
  const llvm::DenseSet<TermId> &wanted;
  std::deque<BitSum> sums;
  llvm::DenseMap<TermId, const BitSum *> known;
  llvm::DenseSet<TermId> opened;
  /// The first variable that was seen with each name.
  llvm::DenseMap<uint64_t, TermId> named;
  size_t pieces = 0;
};

} // namespace maskc::proof
