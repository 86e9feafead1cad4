//===- Decide.cpp - Whether one set of probes keeps to a property ---------===//

#include "verifier/prover/Decide.h"

#include "verifier/prover/Automaton.h"
#include "verifier/prover/Linear.h"
#include "verifier/prover/Openings.h"

using namespace maskc;
using namespace maskc::proof;

class Decider::Needs {
public:
  Needs(const Circuit &circuit, const Allowance &allowance)
      : circuit(circuit), allowance(allowance) {}

  void add(const Node &variable) {
    secret |= variable.kind == Node::Secret;
    if (variable.kind == Node::Share)
      needed[circuit.inputs[variable.value].group] |= 1U << variable.share;
  }

  bool areAllowed() const {
    return !secret && allowance.covers(llvm::to_vector<4>(llvm::make_second_range(needed)));
  }

private:
  const Circuit &circuit;
  const Allowance &allowance;
  llvm::SmallDenseMap<unsigned, ShareSet, 4> needed;
  bool secret = false;
};

static void simplify(Tuple &tuple) {
  do {
    Eliminator eliminator(tuple.graph);
    eliminator.run(tuple.roots);
    tuple = eliminator.rest(tuple.roots);
  } while (reduceSums(tuple));
}

/// Every share becomes a random word, except the first of an input of which all are seen.
Tuple Decider::withSecrets(const Tuple &tuple) const {
  llvm::DenseMap<uint64_t, unsigned> seen;
  for (NodeId id : tuple.cone())
    if (tuple.graph[id].kind == Node::Share)
      ++seen[tuple.graph[id].value];
  llvm::DenseMap<uint64_t, NodeIds> sharings;
  return Tuple::copy(tuple.graph, tuple.roots, nullptr, [&](Graph &graph, const Node &node) {
    if (node.kind != Node::Share)
      return graph.add(node);
    if (seen[node.value] < circuit.shares)
      return graph.variable(Node::Random, node.bits, node.modulus);
    NodeIds &shares = sharings[node.value];
    if (shares.empty())
      shares = circuit.uniformSharing(graph, node);
    return shares[node.share];
  });
}

/// Code that treats each bit alike and alone, on a single bit. That says all there is to say.
static std::optional<Tuple> onOneBit(const Tuple &tuple) {
  SmallVector<NodeId> cone = tuple.cone();
  unsigned bits = 0;
  for (NodeId id : cone)
    if (tuple.graph[id].isVariable())
      bits = tuple.graph[id].bits;
  for (NodeId id : cone) {
    const Node &node = tuple.graph[id];
    bool isBitwise = node.isVariable() || (node.kind == Node::Binary && node.opcode <= Opcode::Xor);
    if (node.kind == Node::Constant ? node.value != 0 && node.value != lowBits(bits)
                                    : !isBitwise || node.modulus || node.bits != bits)
      return std::nullopt;
  }
  return Tuple::copy(tuple.graph, tuple.roots, nullptr, [&](Graph &graph, Node node) {
    node.bits = 1;
    return node.kind == Node::Constant ? graph.constant(node.value, 1) : graph.add(node);
  });
}

/// In code that only combines bits of one position, two positions say the same if the same words
/// reach up to them and the constants agree there. Gives the code with one position of each kind.
static std::optional<Tuple> distinctPositions(const Tuple &tuple) {
  SmallVector<uint64_t> kinds{~uint64_t{0}};
  auto splitBy = [&](uint64_t positions) {
    for (size_t index = 0, before = kinds.size(); index < before; ++index)
      if (uint64_t rest = kinds[index] & ~positions; rest && rest != kinds[index]) {
        kinds[index] &= positions;
        kinds.push_back(rest);
      }
  };
  for (NodeId id : tuple.cone()) {
    const Node &node = tuple.graph[id];
    if (node.modulus || node.kind == Node::Lookup ||
        (node.kind == Node::Binary && node.opcode > Opcode::Xor))
      return std::nullopt;
    splitBy(lowBits(node.bits));
    if (node.kind == Node::Constant)
      splitBy(node.value);
  }
  auto kept =
      llvm::map_to_vector(kinds, [](uint64_t kind) -> unsigned { return llvm::countr_zero(kind); });
  llvm::sort(kept);
  return Tuple::copy(tuple.graph, tuple.roots, nullptr, [&](Graph &graph, Node node) {
    node.bits = llvm::lower_bound(kept, node.bits) - kept.begin();
    if (node.kind != Node::Constant)
      return graph.add(node);
    uint64_t value = 0;
    for (auto [bit, position] : llvm::enumerate(kept))
      value |= (node.value >> position & 1) << bit;
    return graph.constant(value, node.bits);
  });
}

/// Whether one position of a word may depend on those below it.
static bool hasCarries(const Tuple &tuple) {
  return llvm::any_of(tuple.cone(), [&](NodeId id) {
    const Node &node = tuple.graph[id];
    return node.kind == Node::Lookup || node.is(Opcode::Add) || node.is(Opcode::Sub) ||
           node.is(Opcode::Mul) || node.is(Opcode::Shl);
  });
}

Outcome Decider::enumerate(const Tuple &tuple, const Allowance &allowance) {
  return outcomeOf(enumerator.dependenceOf(tuple), allowance);
}

Outcome Decider::outcomeOf(Dependence dependence, const Allowance &allowance) const {
  Needs possible(circuit, allowance), certain(circuit, allowance);
  for (const Node &variable : dependence.possible)
    possible.add(variable);
  for (const Evidence &evidence : dependence.certain)
    certain.add(evidence.variable);
  if (!certain.areAllowed())
    return {.kind = Outcome::Leak, .evidence = std::move(dependence.certain)};
  return {possible.areAllowed() ? Outcome::Secure : Outcome::Unknown};
}

bool Decider::simplifies(Tuple &tuple, const Allowance &allowance) const {
  auto isAllowed = [&] {
    Needs needs(circuit, allowance);
    for (NodeId id : tuple.cone())
      needs.add(tuple.graph[id]);
    return needs.areAllowed();
  };
  simplify(tuple);
  if (!isAllowed() && allowance.property == Property::Probing) {
    tuple = withSecrets(tuple);
    simplify(tuple);
  }
  return isAllowed();
}

Outcome Decider::enumerateAtAnyWidth(const Tuple &tuple, const Allowance &allowance) {
  if (budget.isSpent())
    return {Outcome::Unknown};
  if (std::optional<Tuple> bit = onOneBit(tuple))
    return enumerate(*bit, allowance);
  // A witness must be in the words' own bits, so this may only confirm.
  if (std::optional<Tuple> fewer = distinctPositions(tuple))
    if (enumerate(*fewer, allowance).kind == Outcome::Secure)
      return {Outcome::Secure};
  return enumerate(tuple, allowance);
}

Outcome Decider::decideCarries(ArrayRef<NodeId> values, const Tuple &tuple,
                               const Allowance &allowance) {
  bool overSecrets = allowance.property == Property::Probing;
  std::unique_ptr<Canceller> &canceller = cancellers[overSecrets];
  if (!canceller)
    canceller = std::make_unique<Canceller>(circuit, budget, overSecrets);
  if (std::optional<SmallVector<Node, 0>> left = canceller->variablesLeft(values)) {
    Needs needs(circuit, allowance);
    for (const Node &variable : *left)
      needs.add(variable);
    if (needs.areAllowed())
      return {Outcome::Secure};
  }
  // Up to here counting is faster, and the enumerator remembers its results.
  constexpr unsigned kFewBits = 12;
  unsigned bits = 0;
  bool looksUp = false;
  for (NodeId id : tuple.cone()) {
    bits += tuple.graph[id].isVariable() ? tuple.graph[id].bits : 0;
    looksUp |= tuple.graph[id].kind == Node::Lookup;
  }
  if (bits <= kFewBits || budget.isSpent())
    return {Outcome::Unknown};
  // The code's own wires make the smaller automaton, unless it must remember a whole table.
  std::optional<Dependence> dependence =
      looksUp ? std::nullopt : dependenceByAutomaton(tuple, budget);
  if (std::optional<Tuple> left = dependence ? std::nullopt : canceller->tupleLeft(values))
    dependence = dependenceByAutomaton(*left, budget);
  return dependence ? outcomeOf(std::move(*dependence), allowance) : Outcome{Outcome::Unknown};
}

Tuple Decider::simplified(ArrayRef<NodeId> values) {
  eliminator.run(values);
  Tuple tuple = eliminator.rest(values);
  simplify(tuple);
  return tuple;
}

Outcome Decider::decide(ArrayRef<NodeId> values, const Allowance &allowance) {
  eliminator.run(values);
  Needs needs(circuit, allowance);
  eliminator.forEachVariable([&](const Node &variable) { needs.add(variable); });
  if (needs.areAllowed())
    return {Outcome::Secure};
  Tuple tuple = eliminator.rest(values);
  if (!circuit.openings.empty())
    return decideOpened(tuple, allowance);
  auto decide = [&](Tuple own) {
    if (simplifies(own, allowance))
      return Outcome{Outcome::Secure};
    Outcome outcome =
        hasCarries(own) ? decideCarries(values, own, allowance) : Outcome{Outcome::Unknown};
    return outcome.kind == Outcome::Unknown ? enumerateAtAnyWidth(own, allowance) : outcome;
  };
  Outcome outcome = decide(tuple);
  if (outcome.kind == Outcome::Unknown && tuple.roots.size() > 1 && !budget.isSpent())
    if (std::optional<Tuple> simpler = withoutCancelledMasks(tuple))
      return decide(std::move(*simpler));
  return outcome;
}

/// Results that were computed under the same masks are too large to enumerate together. One that is
/// the same for all masks can be computed with masks of zero instead.
std::optional<Tuple> Decider::withoutCancelledMasks(const Tuple &tuple) {
  // Adds `root` again to a copy of the tuple's graph, with `replace` for each random word.
  auto copyInto = [&](Graph &graph, NodeId root, llvm::function_ref<NodeId(NodeId)> replace) {
    llvm::DenseMap<NodeId, NodeId> copies;
    for (NodeId id : tuple.graph.cone(root)) {
      Node node = tuple.graph[id];
      for (NodeId &operand : node.operands)
        operand = copies.lookup(operand);
      copies[id] = node.kind == Node::Random ? replace(id)
                   : node.isVariable()       ? id
                                             : graph.add(std::move(node));
    }
    return copies.lookup(root);
  };
  Tuple simpler = tuple;
  for (NodeId &root : simpler.roots) {
    unsigned bits = 0;
    for (NodeId id : tuple.graph.cone(root))
      bits += tuple.graph[id].isVariable() ? tuple.graph[id].bits : 0;
    if (bits > budget.exactBits)
      continue;
    Tuple difference{tuple.graph, {}};
    Graph &graph = difference.graph;
    NodeId unmasked =
        copyInto(graph, root, [&](NodeId id) { return graph.constant(0, graph[id].bits); });
    NodeId masked = copyInto(graph, root, [&](NodeId id) {
      return graph.add({.kind = Node::Secret,
                        .bits = graph[id].bits,
                        .modulus = graph[id].modulus,
                        .value = id});
    });
    difference.roots = {graph.binary(Opcode::Xor, masked, unmasked, graph[root].bits)};
    if (enumerator.dependenceOf(difference).possible.empty())
      root = copyInto(simpler.graph, root,
                      [&](NodeId id) { return simpler.graph.constant(0, tuple.graph[id].bits); });
  }
  if (simpler.roots == tuple.roots)
    return std::nullopt;
  return Tuple::copy(simpler.graph, simpler.roots, nullptr);
}

/// A simulator leaves out some index, and the secrets stand in for the shares of that one. Without
/// index 0, it has no recombined secret.
Outcome Decider::decideOpened(const Tuple &tuple, const Allowance &allowance) {
  SmallVector<Tuple, 0> views;
  for (unsigned share = 0; share < circuit.shares; ++share) {
    views.push_back(circuit.recombines && share == 0 ? tuple
                                                     : withSecretsKnown(circuit, tuple, share));
    if (simplifies(views.back(), allowance))
      return {Outcome::Secure};
  }
  Outcome outcome;
  bool leaks = opensExactly(circuit, allowance.property);
  for (const Tuple &view : views) {
    outcome = enumerateAtAnyWidth(view, allowance);
    if (outcome.kind == Outcome::Secure)
      return outcome;
    leaks &= outcome.kind == Outcome::Leak;
  }
  return leaks ? outcome : Outcome{Outcome::Unknown};
}
