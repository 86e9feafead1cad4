//===- Cancel.h - Which inputs are left of sums and lookups ---------------===//
// Lookups become formulas (Tables.h), and words become carry forms (Carries.h), from which the bits
// that a random bit hides are dropped. The work on a value is kept for the next set of probes.

#pragma once

#include "verifier/prover/Budget.h"
#include "verifier/prover/Carries.h"
#include "verifier/prover/Circuit.h"
#include "verifier/prover/Tables.h"

namespace maskc::proof {

class Canceller {
public:
  /// With `overSecrets`, the shares of each input are a uniform sharing of its secret.
  Canceller(const Circuit &circuit, const Budget &budget, bool overSecrets)
      : circuit(circuit), budget(budget), overSecrets(overSecrets) {}

  /// The distribution of `values` depends on no variable but these. Gives nothing for arithmetic
  /// mod q, for products of words, and for what is too large.
  std::optional<SmallVector<Node, 0>> variablesLeft(ArrayRef<NodeId> values);
  /// A tuple whose distribution depends on the same inputs as that of `values`.
  std::optional<Tuple> tupleLeft(ArrayRef<NodeId> values);

private:
  struct Work {
    Graph graph;
    TableFormulas tables;
    CarryForms forms;
    /// Nothing stands for a value that has no form.
    llvm::DenseMap<NodeId, std::optional<NodeId>> copies;
    llvm::DenseMap<uint64_t, NodeIds> sharings;

    explicit Work(size_t maxTerms) : tables(graph, maxTerms), forms(graph, maxTerms) {}
  };

  std::optional<NodeId> copy(NodeId id);
  std::optional<Bits> addToWork(ArrayRef<NodeId> values);
  /// Starts afresh if the earlier work leaves no room.
  std::optional<Bits> bitsOf(ArrayRef<NodeId> values);

  const Circuit &circuit;
  const Budget &budget;
  bool overSecrets, isTooLarge = false;
  std::optional<Work> work;
};

} // namespace maskc::proof
