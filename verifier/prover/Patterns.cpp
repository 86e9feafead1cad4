//===- Patterns.cpp - Finds a certificate's identities, selections and sums ===//

#include "verifier/prover/Certify.h"
#include "verifier/prover/Linear.h"

#include <set>

using namespace maskc;
using namespace maskc::proof;

namespace {

struct Uses {
  std::vector<NodeIds> users;
  /// Whether a random word goes into the node.
  std::vector<bool> isMasked;

  explicit Uses(const Graph &graph) : users(graph.size()), isMasked(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      isMasked[id] = graph[id].kind == Node::Random;
      for (NodeId operand : graph[id].operands) {
        users[operand].push_back(id);
        isMasked[id] = isMasked[id] || isMasked[operand];
      }
    }
  }

  /// Visits the users of `starts` in order, and those of each node for which `visit` is true.
  void follow(ArrayRef<NodeId> starts, llvm::function_ref<bool(NodeId)> visit) const {
    constexpr size_t kMostVisits = 48;
    std::set<NodeId> pending;
    for (NodeId start : starts)
      pending.insert(users[start].begin(), users[start].end());
    for (size_t visits = 0; !pending.empty() && visits < kMostVisits; ++visits)
      if (NodeId id = pending.extract(pending.begin()).value(); visit(id))
        pending.insert(users[id].begin(), users[id].end());
  }
};

/// A random word, XORed with words that no random word goes into.
struct Blinded {
  NodeId mask;
  NodeIds terms;

  static std::optional<Blinded> of(const Graph &graph, const Uses &uses, NodeId id) {
    constexpr size_t kMostTerms = 3;
    NodeIds terms;
    while (graph[id].is(Opcode::Xor) && terms.size() < kMostTerms) {
      unsigned side = uses.isMasked[graph[id].operands[0]];
      if (uses.isMasked[graph[id].operands[side]])
        return std::nullopt;
      terms.push_back(graph[id].operands[side]);
      id = graph[id].operands[1 - side];
    }
    if (terms.empty() || graph[id].kind != Node::Random)
      return std::nullopt;
    return Blinded{id, terms};
  }
};

} // namespace

void proof::findIdentities(const Circuit &circuit, Certificate &certificate) {
  Graph graph = circuit.graph;
  Uses uses(graph);
  llvm::DenseSet<NodeId> replaced;
  auto shift = [&](NodeId x, NodeId blinded, const Blinded &parts) {
    unsigned bits = graph[parts.mask].bits;
    NodeId y = parts.terms.front();
    for (NodeId term : llvm::drop_begin(parts.terms))
      y = graph.binary(Opcode::Xor, y, term, bits);
    NodeId sum = graph.binary(Opcode::Xor, parts.mask, graph.binary(Opcode::And, x, y, bits), bits);
    // For each node that still depends on the mask in another way, what it is with the sum instead.
    llvm::DenseMap<NodeId, NodeId> shifted{{parts.mask, sum}, {blinded, sum}};
    uses.follow({parts.mask, blinded}, [&](NodeId id) {
      Node node = graph[id];
      if (!isBitwise(node) || shifted.contains(id) || replaced.contains(id))
        return false;
      for (NodeId &operand : node.operands)
        operand = shifted.lookup_or(operand, operand);
      Identity identity{id, graph.add(std::move(node))};
      auto isLeaf = [&](NodeId other) {
        return !isBitwise(graph[other]) ||
               (other != id && uses.isMasked[other] && !shifted.contains(other) &&
                (other > blinded || !Blinded::of(graph, uses, other) ||
                 Blinded::of(graph, uses, other)->mask != parts.mask));
      };
      for (NodeId other : graph.cone({id, blinded, x}, isLeaf))
        if (isLeaf(other) && !graph.constantOf(other))
          identity.leaves.push_back(other);
      if (!holds(graph, identity)) {
        shifted[id] = identity.equal;
        return identity.leaves.size() < 8;
      }
      replaced.insert(id);
      certificate.identities.push_back(identity);
      return false;
    });
  };
  for (NodeId id = 0; id < circuit.graph.size(); ++id) {
    const Node &node = circuit.graph[id];
    for (unsigned side = 0; side < 2 && node.is(Opcode::And); ++side)
      if (NodeId x = node.operands[side]; graph[x].hidden && !uses.isMasked[x])
        if (std::optional<Blinded> parts = Blinded::of(graph, uses, node.operands[1 - side]))
          shift(x, node.operands[1 - side], *parts);
  }
  for (NodeId id = circuit.graph.size(); id < graph.size(); ++id)
    certificate.nodes.push_back(graph[id]);
}

std::vector<Selection> proof::findSelections(const Graph &graph) {
  Uses uses(graph);
  std::vector<Selection> selections;
  for (NodeId product = 0; product < graph.size(); ++product) {
    for (unsigned side = 0; side < 2 && graph[product].is(Opcode::Mul); ++side) {
      NodeId bit = graph[product].operands[side], wire = graph[product].operands[1 - side];
      if (graph[bit].most > 1 || !graph[bit].hidden || !uses.isMasked[wire])
        continue;
      uses.follow(product, [&](NodeId id) {
        // Anything that reads more than the two has a cone that is not worth following.
        auto isKnown = [&](NodeId other) { return other == wire || other == bit; };
        bool readsMore = false;
        graph.cone(id, [&](NodeId other) {
          readsMore |= !isKnown(other) && other < std::max(wire, bit) && !graph.constantOf(other);
          return isKnown(other) || readsMore;
        });
        bool isSelection = !readsMore && holds(graph, Selection{id, wire, bit});
        if (isSelection)
          selections.push_back({id, wire, bit});
        return !readsMore && !isSelection;
      });
    }
  }
  return selections;
}

/// The values of `probe` that hold a share of `opening`, or a mask of one that does. Each has the
/// place of its share.
static NodeIds termsOf(const Circuit &circuit, const Probe &probe, const Opening &opening) {
  const Graph &graph = circuit.graph;
  const Node &secret = graph[opening.secret];
  Forms forms(graph, {opening.isBoolean, secret.bits, secret.modulus});
  std::map<unsigned, NodeId> byIndex;
  Form held;
  for (NodeId value : probe.values) {
    Form form = forms.of(value);
    for (NodeId share : opening.shares)
      if (form.contains(share) && byIndex.try_emplace(graph[share].share, value).second)
        held.insert(form.begin(), form.end());
  }
  unsigned gap = 0;
  for (NodeId value : probe.values) {
    while (byIndex.contains(gap))
      ++gap;
    if (!llvm::is_contained(llvm::make_second_range(byIndex), value) &&
        llvm::any_of(forms.of(value), [&](auto term) { return held.contains(term.first); }))
      byIndex[gap] = value;
  }
  return llvm::to_vector<4>(llvm::make_second_range(byIndex));
}

std::vector<OpenedSum> proof::findSums(const Circuit &circuit) {
  std::vector<OpenedSum> sums;
  for (unsigned opening = 0; opening < circuit.openings.size(); ++opening) {
    for (unsigned number = 0; number < circuit.probes.size(); ++number) {
      const Probe &probe = circuit.probes[number];
      size_t before = sums.size();
      for (NodeId value : probe.values)
        if (OpenedSum sum{number, opening, {value}}; holds(circuit, sum))
          sums.push_back(sum);
      if (sums.size() > before || probe.values.size() < circuit.shares)
        continue;
      OpenedSum sum{number, opening, termsOf(circuit, probe, circuit.openings[opening])};
      if (sum.terms.size() == circuit.shares && holds(circuit, sum))
        sums.push_back(sum);
    }
  }
  return sums;
}
