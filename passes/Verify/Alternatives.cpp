//===- Alternatives.cpp - Inputs that take a run down another path --------===//

#include "passes/Verify/Alternatives.h"

#include "passes/Verify/Shape.h"

using namespace maskc;
using namespace maskc::proof;

using Predicate = PublicValues::Predicate;

Alternatives::Alternatives(std::unique_ptr<SampledRun> finished) : run(std::move(finished)) {
  for (auto [position, index] : llvm::enumerate(run->indices)) {
    SmallVector<size_t, 2> &firsts = firstPositions[run->values.of(index)];
    if (firsts.empty() || (firsts.size() == 1 && run->indices[firsts.front()] != index))
      firsts.push_back(position);
  }
}

size_t Alternatives::partnerOf(NodeId node, uint64_t value) {
  for (size_t position : firstPositions[value])
    if (run->indices[position] != node)
      return position;
  return kAlone;
}

uint64_t Alternatives::nameOf(const Decision &decision, uint64_t outcome) const {
  return hashOf({path, decision.kind, outcome});
}

/// Two shares of one element can be combined only if two nearby accesses have equal indices.
SmallVector<Alternatives::Goal> Alternatives::toElement(const Decision &decision) {
  constexpr size_t kNeighbours = 24;
  size_t count = run->indices.size(), own = decision.position;
  // The nearest come first, since not all may get their iteration.
  SmallVector<size_t> positions;
  for (size_t distance : llvm::seq(kNeighbours))
    positions.append({own - std::min(own, distance), std::min(own + distance, count - 1)});
  llvm::append_range(positions, llvm::seq(std::min(kNeighbours, count)));
  SmallVector<Goal> goals;
  llvm::SmallDenseSet<NodeId, 16> seen{decision.node};
  for (size_t position : positions) {
    NodeId other = run->indices[position];
    if (!seen.insert(other).second)
      continue;
    uint64_t value = run->values.of(other);
    bool isEqual = value == decision.value;
    goals.push_back({{run->values.compare(Predicate::eq, decision.node, other), !isEqual},
                     nameOf(decision, isEqual ? kAlone : partnerOf(decision.node, value)),
                     conditions.size(),
                     equalities.size()});
  }
  return goals;
}

SmallVector<Alternatives::Goal> Alternatives::to(const Decision &decision) {
  uint64_t value = decision.value, ones = run->circuit.graph[decision.node].ones;
  SmallVector<uint64_t> others;
  if (decision.kind == Decision::Element)
    return toElement(decision);
  if (decision.kind == Decision::Branch) {
    others = {!value};
  } else if (decision.kind == Decision::Operand) {
    others = {0, 1, ones};
  } else if (decision.kind == Decision::Index) {
    others = {(value + 1) % decision.limit, 0, decision.limit - 1};
  } else if (decision.kind == Decision::Span) {
    constexpr uint64_t kShort = 8, kMedium = 32, kLong = 1 << 12;
    uint64_t step = *mask::constantOf(cast<scf::ForOp>(decision.op).getStep());
    others = {1, ones & lowBits(31)};
    for (uint64_t count = 1; count <= kShort; ++count)
      others.push_back(count * step);
    if (value < kMedium * step)
      others.append({value + step, value + 1});
    if (value < kLong * step)
      others.push_back(2 * value + step % 2);
  }
  return llvm::map_to_vector(others, [&](uint64_t other) {
    return Goal{
        {decision.node, other}, nameOf(decision, other), conditions.size(), equalities.size()};
  });
}

std::optional<Sample> Alternatives::sampleFor(const Goal &goal, bool onAnyPath) {
  auto latestOf = [](const auto &values, size_t count) {
    constexpr size_t kMost = 48;
    return llvm::map_to_vector(
        values.getArrayRef().take_front(count).take_back(kMost),
        [](const auto &entry) { return Constraint{entry.first, entry.second}; });
  };
  auto before = latestOf(conditions, goal.conditions);
  std::optional<Sample> sample =
      run->values.sampleWhere(goal.constraint, before, latestOf(equalities, goal.equalities));
  return sample || !onAnyPath ? sample : run->values.sampleWhere(goal.constraint, {}, {});
}

uint64_t Alternatives::pass(const Decision &decision) {
  uint64_t outcome = decision.value;
  if (decision.kind == Decision::Element) {
    outcome = partnerOf(decision.node, decision.value);
    if (outcome != kAlone)
      equalities[run->values.compare(Predicate::eq, decision.node, run->indices[outcome])] = 1;
  } else {
    bool isCondition = decision.kind == Decision::Branch || decision.kind == Decision::Guard;
    (isCondition ? conditions : equalities)[decision.node] = decision.value;
  }
  return path = nameOf(decision, outcome);
}
