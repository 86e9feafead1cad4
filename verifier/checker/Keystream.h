//===- Keystream.h - The values of ChaCha8, as terms in its seed ----------===//

#pragma once

#include "support/Generator.h"
#include "verifier/prover/Graph.h"

namespace maskc::checker {

/// Says which value of ChaCha8 a node is. Operands may come in either order, and a rotation may be
/// put off. Any other way to compute a value is not recognised.
class Keystream {
public:
  struct Value {
    /// For a mask, its position in the stream.
    std::optional<uint32_t> position;
    /// For the counter, how far it has come.
    std::optional<uint32_t> blocks;
    bool dependsOnCounter = false;
  };
  /// A value's number times 32, plus a rotation to the left.
  using Term = uint64_t;

  /// The first `blocks` blocks from the words `seed`.
  Keystream(ArrayRef<proof::NodeId> seed, uint32_t blocks);

  /// Nothing if it is none of their values. Its operands must have been asked for before it.
  std::optional<Term> learn(const proof::Graph &graph, proof::NodeId id);
  std::optional<Term> termOf(proof::NodeId id) const;
  const Value &operator[](Term term) const { return values[term / 32]; }
  static bool isRotated(Term term) { return term % 32; }

private:
  Term make(Value value);
  Term define(Opcode opcode, Term lhs, Term rhs);
  void defineBlock(std::array<Term, generator::kBlockWords> input, uint32_t number);
  std::optional<Term> match(const proof::Graph &graph, const proof::Node &node) const;

  std::vector<Value> values;
  std::vector<Term> counters;
  std::map<std::tuple<Opcode, Term, Term>, Term> results;
  llvm::DenseMap<proof::NodeId, Term> terms;
};

} // namespace maskc::checker
