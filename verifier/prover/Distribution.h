//===- Distribution.h - Counts every outcome of a small circuit -----------===//

#pragma once

#include "verifier/prover/Budget.h"
#include "verifier/prover/Gates.h"

namespace maskc::proof {

/// A value for each variable that is not random.
using Assignment = SmallVector<uint64_t, 4>;

/// Two assignments that differ in one variable, and give different distributions.
struct Contrast {
  unsigned variable;
  Assignment first;
  uint64_t otherValue;
};

/// Some output bits with all that they depend on, numbered afresh, so that equal parts compare
/// equal.
class Part {
public:
  Part(const Graph &graph, const Gates &whole, ArrayRef<Bit> outputs);

  /// The variables that are not random, in the order that assignments use.
  NodeIds variables;

  /// The logarithm of the work for one assignment, and for all.
  size_t randomBits() const { return isAffine ? kAffineBits : randoms.size(); }
  size_t totalBits() const { return randomBits() + fixed.size(); }
  std::vector<uint32_t> key() const;

  /// One contrast for each variable that the distribution depends on, unless the time runs out.
  std::optional<SmallVector<Contrast>> contrastAll(const Budget &budget) const;
  /// The same, as far as a few assignments show: each is as certain, but some may be missing.
  SmallVector<Contrast> contrastSome(const Budget &budget) const;

private:
  struct FixedBit {
    uint32_t gate, variable, position;
  };

  /// A number for the distribution under each of `count` assignments; equal ones get equal numbers.
  /// `plane` gives a fixed bit for 64 consecutive points, each assignment having 2^`shift` of them.
  std::optional<std::vector<uint32_t>>
  classify(uint64_t count, unsigned shift, const Budget &budget,
           llvm::function_ref<uint64_t(size_t, uint64_t)> plane) const;
  /// The same, where each distribution is uniform on an affine space: one pass finds that.
  std::optional<std::vector<uint32_t>>
  classifySpaces(uint64_t count, unsigned shift, const Budget &budget,
                 llvm::function_ref<uint64_t(size_t, uint64_t)> plane) const;
  bool findIsAffine() const;
  /// Computes all gates from the planes of the inputs, and gives the outputs in each of `lanes`
  /// points.
  std::array<uint64_t, 64> evaluate(MutableArrayRef<uint64_t> planes, unsigned lanes) const;
  Assignment assignmentOf(uint64_t fixedBits) const;

  static constexpr size_t kAffineBits = 6;

  bool isAffine = false;
  std::vector<Gate> gates;
  SmallVector<uint32_t> randoms;
  SmallVector<FixedBit> fixed;
  Assignment greatest;
  Bits outputs, conditions;
};

} // namespace maskc::proof
