//===- PublicValues.h - The public nodes of a graph, under one sample -----===//
// The graph keeps public inputs as variables. This gives each a value, so that a branch or an index
// can be decided, and looks for other values by inverting one operation at a time. That search may
// miss a solution, but what it returns has been evaluated.

#pragma once

#include "verifier/prover/Graph.h"

#include <random>

namespace maskc::proof {

/// What steers one run of the code.
struct Sample {
  /// Names an input in every run: its place in the code, its index, and how many came before it.
  using Key = std::tuple<const void *, uint64_t, unsigned>;
  enum Fill : uint8_t { Large, Zeros, Ones, Small, Random };

  /// For the inputs that `values` lacks.
  Fill fill = Large;
  unsigned seed = 0;
  DenseMap<Key, uint64_t> values;
  /// The operations that go one way, whatever their operands.
  llvm::MapVector<Operation *, bool> forced;
};

struct Constraint {
  NodeId node;
  uint64_t value;
};

class PublicValues {
public:
  using Predicate = arith::CmpIPredicate;

  PublicValues(Graph &graph, Sample sample)
      : graph(graph), current(std::move(sample)), rng(current.seed) {}

  const Sample &sample() const { return current; }
  /// The nodes that have been evaluated, as a measure of time.
  size_t work() const { return evaluations; }

  /// If `node` is an input without a key, gives it one.
  void name(NodeId node, const void *place, uint64_t index = 0);
  /// The graph has no operation for these three, and holds a variable for each.
  NodeId compare(Predicate predicate, NodeId lhs, NodeId rhs);
  NodeId select(NodeId condition, NodeId ifTrue, NodeId ifFalse);
  NodeId entry(DenseIntElementsAttr table, NodeId index);

  uint64_t of(NodeId node);
  /// The run has relied on the value of `node`, so the inputs behind it may no longer change.
  void fix(NodeId node);
  bool dependsOnFixed(NodeId node) const;
  /// Changes inputs that are not fixed, so that all of `goals` hold.
  bool satisfy(ArrayRef<Constraint> goals);
  /// Another sample in which `goal` and `needs` hold, and if possible `wishes` too.
  std::optional<Sample> sampleWhere(Constraint goal, ArrayRef<Constraint> needs,
                                    ArrayRef<Constraint> wishes);

private:
  struct Derived {
    enum Kind : uint8_t { Compare, Select, Entry } kind;
    NodeIds operands;
    Predicate predicate = Predicate::eq;
    DenseIntElementsAttr table;
  };

  NodeId derive(const Derived &how, unsigned bits);
  ArrayRef<NodeId> operandsOf(NodeId node) const;
  uint64_t inputValue(NodeId node);
  uint64_t apply(NodeId node, ArrayRef<uint64_t> operands) const;
  /// Values of one operand that may give `goal`, if the others keep theirs.
  SmallVector<uint64_t> inverses(Constraint goal, size_t operand);
  bool invert(Constraint goal);
  void scatterInputsOf(NodeId node);
  /// Leaves the solution in `changes`.
  bool solve(ArrayRef<Constraint> constraints);
  void dropChanges();

  Graph &graph;
  Sample current;
  DenseMap<NodeId, Sample::Key> keys;
  DenseMap<std::pair<const void *, uint64_t>, unsigned> namesGiven;
  DenseMap<NodeId, Derived> derived;
  std::map<std::tuple<Derived::Kind, Predicate, const void *, NodeIds>, NodeId> known;
  DenseMap<NodeId, uint64_t> cache, changes, fixed;
  bool keepsFixed = true;
  unsigned fuel = 0;
  size_t evaluations = 0, lastEvaluation = 0;
  std::mt19937 rng;
};

} // namespace maskc::proof
