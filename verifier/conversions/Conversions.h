//===- Conversions.h - Proves that what is recombined is uniform ----------===//
// A leaf that recombines is proved with its secret as one more share of index 0 (Openings.h). That
// is right if the secret is x less every fresh share, or mod q plus every one, where x depends on
// none of them and no other secret has used them. docs/security.md has the argument.

#pragma once

#include "verifier/conversions/Lanes.h"
#include "llvm/ADT/StringMap.h"

#include <memory>

namespace maskc::proof {

/// What holds on all paths through a program.
class ConversionProver {
public:
  explicit ConversionProver(unsigned shares) : shares(shares) {}

  struct Outcome {
    enum Kind { Failed, Unfinished, Proved } kind;
    /// If the proof needs the converted value to be below the modulus, that modulus.
    uint32_t assumedBelow = 0;
  };
  Outcome prove(const Conversion &conversion);
  /// q, if `term` is a number that a conversion mod q has recombined, and so below q.
  std::optional<uint32_t> modulusOf(TermId term) const;

  Terms terms;

private:
  LaneSum check(const Lane &lane);

  unsigned shares;
  llvm::StringMap<LaneSum> checked;
  /// By its lowest bit: the modulus and the bits of each such number.
  std::map<TermBit, std::pair<uint32_t, std::vector<TermBit>>> residues;
};

/// The fresh shares that one path has drawn, and what it has used them for.
class Conversions {
public:
  /// `drawn` are the outputs of one run of a leaf, and get their terms. Each is uniform over its
  /// bits, or below its modulus.
  void draw(Terms &terms, MutableArrayRef<FreshShare> drawn, ArrayRef<uint64_t> ones);

  struct Recombination : ConversionProver::Outcome {
    /// For each sum: its recombined term, and the leaves that drew its fresh shares.
    SmallVector<std::pair<TermId, llvm::SmallSetVector<uint64_t, 2>>, 1> words = {};
  };
  /// `sums` are what one run of a leaf unmasks.
  Recombination recombine(ConversionProver &prover, ArrayRef<TermId> sums);

  /// Whether a value that `term` describes may depend on a fresh share that can still be used. If
  /// so, all that is computed from that value needs a term.
  bool dependsOnUsable(const Terms &terms, TermId term) const {
    return terms[term].latest >= firstUsable;
  }
  /// Whether some bits were recombined that are not yet known to be uniform.
  bool isUnfinished() const;
  bool isUnderWay() const { return !unused.empty() || isUnfinished(); }
  bool operator==(const Conversions &) const = default;
  /// Keeps what both paths may use. Fails if that leaves a conversion unfinished.
  LogicalResult join(const Conversions &other);

private:
  void findFirstUsable();
  LogicalResult dropForgotten(const Terms &terms);

  std::vector<FreshShare> unused;
  /// Those mod q that are unfinished, and the latest mod 2^k, which may yet get higher bits.
  SmallVector<std::shared_ptr<const Conversion>, 0> open;
  TermId firstUsable = ~TermId{0};
};

} // namespace maskc::proof
