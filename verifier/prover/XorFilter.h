//===- XorFilter.h - A fast first test for sets of probes -----------------===//
// Most values of a Boolean gadget are an XOR of random words and of terms without them. Gaussian
// elimination on those bounds the shares that a set needs, and its state passes from a set to each
// set that extends it. It only ever says "secure"; all else goes to the Decider.

#pragma once

#include "verifier/prover/Decide.h"

namespace maskc::proof {

class XorFilter {
public:
  struct State {
    /// The random words that have a row in `pivots`.
    uint64_t used = 0;
    /// One bit for each share of each group of inputs.
    uint64_t needed = 0;
  };

  /// Gives nothing for a circuit with too many inputs, random words or terms.
  static std::optional<XorFilter> of(const Circuit &circuit);

  /// `state` must be that of the set which was last extended at this depth or above.
  State extend(State state, size_t probe) {
    state.needed |= probes[probe].needed;
    for (Row row : probes[probe].rows) {
      while (row.randoms & -row.randoms & state.used)
        row ^= pivots[llvm::countr_zero(row.randoms)];
      if (row.randoms) {
        pivots[llvm::countr_zero(row.randoms)] = row;
        state.used |= row.randoms & -row.randoms;
      } else {
        state.needed |= needsOf(row);
      }
    }
    return state;
  }

  bool passes(State state, const Allowance &allowance) const {
    std::array<ShareSet, 64> needed;
    for (unsigned group = 0; group < groups; ++group)
      needed[group] = state.needed >> group * shares & lowBits(shares);
    return allowance.covers(ArrayRef(needed.data(), groups));
  }

private:
  static constexpr size_t kTermWords = 3;

  struct Row {
    uint64_t randoms = 0;
    std::array<uint64_t, kTermWords> terms{};

    void operator^=(const Row &other) {
      randoms ^= other.randoms;
      for (size_t word = 0; word < kTermWords; ++word)
        terms[word] ^= other.terms[word];
    }
  };

  struct Rows {
    uint64_t needed = 0;
    SmallVector<Row, 2> rows;
  };

  uint64_t needsOf(const Row &row) const {
    uint64_t needed = 0;
    for (size_t word = 0; word < kTermWords; ++word)
      for (uint64_t terms = row.terms[word]; terms; terms &= terms - 1)
        needed |= needsOfTerm[64 * word + llvm::countr_zero(terms)];
    return needed;
  }

  unsigned shares = 0, groups = 0;
  std::vector<Rows> probes;
  std::vector<uint64_t> needsOfTerm;
  std::array<Row, 64> pivots;
};

} // namespace maskc::proof
