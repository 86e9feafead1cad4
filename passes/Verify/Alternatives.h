//===- Alternatives.h - Inputs that take a run down another path ----------===//

#pragma once

#include "passes/Verify/SampledRun.h"

namespace maskc::proof {

/// Goes through the decisions of a run, in order.
class Alternatives {
public:
  struct Goal {
    Constraint constraint;
    /// Equal for two goals that lead the same way. It ignores the values of indices into secrets,
    /// and counts only which of them are equal.
    uint64_t name;
    /// How many conditions and equalities come before it.
    size_t conditions, equalities;
  };

  explicit Alternatives(std::unique_ptr<SampledRun> finished);

  const std::unique_ptr<SampledRun> run;

  /// What is worth trying in place of `decision`, which is the next one.
  SmallVector<Goal> to(const Decision &decision);
  /// A sample that satisfies `goal`, and takes the same branches until then. `onAnyPath` settles
  /// for one that does not.
  std::optional<Sample> sampleFor(const Goal &goal, bool onAnyPath);
  /// Moves on, and gives the name of the goal that `decision` satisfied.
  uint64_t pass(const Decision &decision);

private:
  static constexpr size_t kAlone = SIZE_MAX;

  uint64_t nameOf(const Decision &decision, uint64_t outcome) const;
  /// The position of the first index other than `node` that is `value`, or else `kAlone`.
  size_t partnerOf(NodeId node, uint64_t value);
  SmallVector<Goal> toElement(const Decision &decision);

  uint64_t path = 0;
  /// For each value among the run's indices, the positions of the first two nodes that have it.
  std::map<uint64_t, SmallVector<size_t, 2>> firstPositions;
  /// What the branches so far need, and what keeps their loops as long and their indices equal.
  llvm::SmallMapVector<NodeId, uint64_t, 4> conditions, equalities;
};

} // namespace maskc::proof
