//===- Eliminate.h - Removes the randomness that is used once -------------===//
// If a uniform word has one use, and that use is a bijection of it whatever the other operand is,
// then the result is uniform and independent of everything else. It can stand in for the random
// word, and its other operand is no longer seen. The joint distribution does not change.

#pragma once

#include "verifier/prover/Graph.h"

namespace maskc::proof {

/// Keeps its tables between runs, since one graph has millions of sets of probes.
class Eliminator {
public:
  explicit Eliminator(const Graph &graph) : graph(graph), states(graph.size()) {}

  void run(ArrayRef<NodeId> roots);
  /// Visits each variable that is still seen after `run`.
  void forEachVariable(llvm::function_ref<void(const Node &)> visit) const;
  /// What is left after `run`.
  Tuple rest(ArrayRef<NodeId> roots) const;

private:
  struct State {
    uint32_t uses = 0;
    /// The XOR of the users, which is the user itself once there is only one.
    NodeId users = 0;
    bool fresh = false, observed = false;
  };
  static constexpr NodeId kObserver = ~0U;

  void use(NodeId id, NodeId user);
  void release(NodeId id, NodeId user);
  bool isUniform(NodeId id) const { return graph[id].kind == Node::Random || states[id].fresh; }

  const Graph &graph;
  std::vector<State> states;
  SmallVector<NodeId> touched, candidates;
  SmallVector<std::pair<NodeId, NodeId>> pending;
};

} // namespace maskc::proof
