//===- Anf.h - Gates as polynomials over GF(2) in their input bits --------===//
// The algebraic normal form is exact but dear. A simulation of the gates says where to ask for it.

#pragma once

#include "verifier/prover/Budget.h"
#include "verifier/prover/Gates.h"

namespace maskc::proof {

class Anf {
public:
  /// The gates of up to three inputs, the greatest first, and then zeros. {} is the constant 1.
  using Monomial = std::array<uint32_t, 3>;
  /// Sorted, and without repetitions.
  using Polynomial = std::vector<Monomial>;

  Anf(const Graph &graph, const Gates &gates, const Budget &budget);

  bool readsRandomness(uint32_t gate) const { return isRandom[gate]; }
  /// A guess: whether the gate is a function of the random bits plus one of the other inputs.
  bool seemsSeparable(uint32_t gate) const;
  bool isConstant(uint32_t gate);
  bool isZero(Bit bit) { return !((runs[bit / 2][0] ^ bit) & 1) && isConstant(bit / 2); }

  /// Gates whose sum is `gate`. It looks through each XOR that is not a leaf.
  SmallVector<uint32_t> summandsOf(uint32_t gate, llvm::function_ref<bool(uint32_t)> isLeaf) const;
  /// Gives nothing if some step has too high a degree or too many terms.
  std::optional<Polynomial> sumOf(ArrayRef<uint32_t> summands, unsigned depth = 0);

private:
  std::optional<Polynomial> polynomialOf(Bit bit, unsigned depth);

  const std::vector<Gate> &gates;
  const Budget &budget;
  std::vector<bool> isRandom;
  /// 64 runs each, for the four combinations of two sets of random bits and two of the others.
  std::vector<std::array<uint64_t, 4>> runs;
  llvm::DenseMap<uint32_t, std::optional<Polynomial>> known;
  size_t knownTerms = 0;
};

} // namespace maskc::proof
