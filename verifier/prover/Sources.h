//===- Sources.h - The few words that each step of a product reveals ------===//
// A product by shifts and sums has dozens of steps, and each is a function of the two factors. A
// probe that sees the factors stands for all of them. Which words count as factors is a guess,
// since any choice only makes the adversary stronger.

#pragma once

#include "verifier/prover/Circuit.h"

#include <deque>

namespace maskc::proof {

/// Small sets of numbers, each stored once.
class NumberedSets {
public:
  using Id = uint32_t;
  static constexpr Id kEmpty = 0, kTooLarge = 1;

  Id single(uint32_t member) { return idOf({member}); }
  Id both(Id lhs, Id rhs);
  ArrayRef<uint32_t> operator[](Id id) const { return members[id]; }

private:
  Id idOf(std::vector<uint32_t> set);

  std::deque<std::vector<uint32_t>> members{2};
  llvm::DenseMap<ArrayRef<uint32_t>, Id> ids;
  llvm::DenseMap<std::pair<Id, Id>, Id> unions;
};

/// Each node is a function of its sources and of public values. A source is a share, a random word
/// or a sum that involves a random word.
class Sources {
public:
  /// Decides whether a sum is a source. `addsMask` is the default.
  using IsSource = llvm::function_ref<bool(NodeId sum, bool addsMask)>;

  explicit Sources(const Circuit &circuit, IsSource isSource = nullptr);

  /// Whether some product is computed in several steps.
  bool hasLongProduct = false;

  /// The probes of the circuit, each on the sources of its values, unless one has too many.
  std::optional<std::vector<Probe>> probes();

private:
  struct Info {
    NumberedSets::Id sources = NumberedSets::kEmpty;
    bool readsRandomness = false, holdsProduct = false;
    /// It is a source, with at most some bits cleared or flipped.
    bool isInPlace = false;
  };

  Info infoOf(NodeId id, IsSource isSource);

  const Circuit &circuit;
  NumberedSets sets;
  std::vector<Info> infos;
};

} // namespace maskc::proof
