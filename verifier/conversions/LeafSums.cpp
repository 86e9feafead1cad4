//===- LeafSums.cpp - What the output shares of a leaf add up to ----------===//

#include "verifier/conversions/LeafSums.h"

#include "llvm/ADT/IntEqClasses.h"

using namespace maskc;
using namespace maskc::proof;

namespace {

constexpr NodeId kOne = LeafSums::kOne;

/// The AND of up to three nodes, in order, and then `kOne`. The third occurs only on the way, where
/// one cross term is in the mask of the next.
using Monomial = std::array<NodeId, 3>;
/// Each monomial that occurs, in order, with the bits in which it does.
using Polynomial = std::vector<std::pair<Monomial, uint64_t>>;

Monomial alone(NodeId id) { return {id, kOne, kOne}; }

Polynomial collected(Polynomial all, uint64_t bits = ~uint64_t{0}) {
  llvm::sort(all);
  Polynomial sum;
  for (auto [monomial, ones] : all)
    if (!sum.empty() && sum.back().first == monomial)
      sum.back().second ^= ones & bits;
    else
      sum.emplace_back(monomial, ones & bits);
  std::erase_if(sum, [](const auto &own) { return !own.second; });
  return sum;
}

Polynomial plus(Polynomial lhs, const Polynomial &rhs) {
  llvm::append_range(lhs, rhs);
  return collected(std::move(lhs));
}

/// Nothing if its degree may be above three.
std::optional<Polynomial> times(const Polynomial &lhs, const Polynomial &rhs) {
  constexpr size_t kMostProducts = 1 << 14;
  if (lhs.size() * rhs.size() > kMostProducts)
    return std::nullopt;
  Polynomial all;
  for (auto [left, first] : lhs) {
    for (auto [right, second] : rhs) {
      SmallVector<NodeId, 7> nodes{left[0], left[1], left[2], right[0], right[1], right[2], kOne};
      llvm::sort(nodes);
      nodes.erase(llvm::unique(nodes), nodes.end());
      if (nodes.size() > 4 && first & second)
        return std::nullopt;
      nodes.resize(3, kOne);
      all.push_back({{nodes[0], nodes[1], nodes[2]}, first & second});
    }
  }
  return collected(std::move(all));
}

/// Whatever is not bitwise counts as a variable.
class Expansion {
public:
  Expansion(const Graph &graph, ArrayRef<NodeId> roots, const LeafSums::Aliases &aliases)
      : isRandom(graph.size()), graph(graph), aliases(aliases), expanded(graph.size()) {
    for (NodeId id : graph.cone(roots)) {
      isRandom[id] = graph[id].kind == Node::Random ||
                     llvm::any_of(graph[id].operands, [&](NodeId own) { return isRandom[own]; });
      expanded[id] = collected(expand(id).value_or(Polynomial{{alone(id), graph[id].ones}}),
                               lowBits(graph[id].bits));
    }
  }

  const Polynomial &operator[](NodeId id) const { return expanded[id]; }
  /// Whether a random word is behind each node.
  std::vector<bool> isRandom;

private:
  std::optional<Polynomial> expand(NodeId id) const {
    const Node &node = graph[id];
    if (auto alias = aliases.find(id); alias != aliases.end()) {
      auto [other, difference] = alias->second;
      return Polynomial{{alone(other), graph[other].ones}, {alone(kOne), difference}};
    }
    if (node.kind == Node::Constant)
      return Polynomial{{alone(kOne), node.value}};
    if (node.kind == Node::Resize)
      return expanded[node.operands[0]];
    if (node.kind != Node::Binary || node.opcode > Opcode::Xor || node.modulus)
      return std::nullopt;
    const Polynomial &lhs = expanded[node.operands[0]], &rhs = expanded[node.operands[1]];
    if (node.is(Opcode::Xor))
      return plus(lhs, rhs);
    std::optional<Polynomial> product = times(lhs, rhs);
    return product && node.is(Opcode::Or) ? plus(plus(*product, lhs), rhs) : product;
  }

  const Graph &graph;
  const LeafSums::Aliases &aliases;
  std::vector<Polynomial> expanded;
};

/// What `node` is multiplied by, in the `bits` of a quadratic `sum`.
Polynomial cofactor(const Polynomial &sum, NodeId node, uint64_t bits) {
  Polynomial factor;
  for (auto [monomial, ones] : sum)
    if (monomial[0] == node || monomial[1] == node)
      factor.emplace_back(alone(monomial[0] ^ monomial[1] ^ node), ones);
  return collected(std::move(factor), bits);
}

LeafSums::Linear linear(const Polynomial &sum) {
  LeafSums::Linear parts;
  for (auto [monomial, ones] : sum)
    parts.emplace_back(monomial[0], ones);
  return parts;
}

} // namespace

void LeafSums::findParts(const Graph &graph, ArrayRef<NodeId> outputs) {
  llvm::IntEqClasses parts(graph.size());
  std::vector<bool> isRandom(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    isRandom[id] = graph[id].kind == Node::Random;
    for (NodeId operand : graph[id].operands) {
      if (isRandom[operand]) {
        isRandom[id] = true;
        parts.join(id, operand);
      }
    }
  }
  llvm::MapVector<unsigned, NodeIds> nodesOfPart;
  for (NodeId output : outputs) {
    auto *part = nodesOfPart.try_emplace(parts.findLeader(output)).first;
    partOfOutput.push_back(part - nodesOfPart.begin());
    onesOfOutput.push_back(graph[output].ones);
  }
  for (NodeId id = 0; id < graph.size(); ++id)
    if (auto *part = nodesOfPart.find(parts.findLeader(id)); part != nodesOfPart.end())
      part->second.push_back(id);
  for (const NodeIds &nodes : llvm::make_second_range(nodesOfPart))
    sharesOfPart.push_back(llvm::filter_to_vector<4>(
        graph.cone(nodes), [&](NodeId id) { return graph[id].kind == Node::Share; }));
}

LeafSums::LeafSums(const Graph &graph, ArrayRef<NodeId> outputs, bool expands,
                   const Aliases &aliases) {
  findParts(graph, outputs);
  if (!expands)
    return;
  Expansion expansion(graph, outputs, aliases);
  auto isRandom = [&](NodeId id) { return id != kOne && expansion.isRandom[id]; };
  llvm::IntEqClasses sharings(outputs.size());
  llvm::DenseMap<NodeId, unsigned> firstUser;
  for (auto [number, output] : llvm::enumerate(outputs))
    for (const Monomial &monomial : llvm::make_first_range(expansion[output]))
      for (NodeId id : monomial)
        if (isRandom(id))
          sharings.join(number, firstUser.try_emplace(id, number).first->second);

  sharings.compress();
  for (unsigned sharing = 0; sharing < sharings.getNumClasses(); ++sharing) {
    Sum sum;
    Polynomial rest;
    for (auto [number, output] : llvm::enumerate(outputs)) {
      if (sharings[number] != sharing)
        continue;
      rest = plus(std::move(rest), expansion[output]);
      uint64_t &ones = sum.outputs.emplace_back(number, 0).second;
      for (uint64_t own : llvm::make_second_range(expansion[output]))
        ones |= own;
    }
    if (llvm::any_of(llvm::make_first_range(rest),
                     [&](Monomial own) { return own[2] != kOne || llvm::any_of(own, isRandom); }))
      continue;
    // Where x y occurs, the product of their cofactors has all the monomials with x or y.
    auto isProduct = [](const auto &own) { return own.first[1] != kOne; };
    for (auto next = llvm::find_if(rest, isProduct); next != rest.end();
         next = llvm::find_if(rest, isProduct)) {
      Polynomial lhs = cofactor(rest, next->first[1], next->second),
                 rhs = cofactor(rest, next->first[0], next->second);
      std::optional<Polynomial> product = times(lhs, rhs);
      if (!product)
        return;
      rest = plus(std::move(rest), *product);
      sum.products.emplace_back(linear(lhs), linear(rhs));
    }
    sum.rest = linear(rest);
    sums.push_back(std::move(sum));
  }
}

SmallVector<TermId> LeafSums::apply(Terms &terms, const Graph &graph,
                                    llvm::function_ref<TermId(NodeId)> termOf) const {
  constexpr unsigned kDeepest = 8;
  auto origins = llvm::map_to_vector(sharesOfPart, [&](const NodeIds &shares) {
    TermId all = 0;
    for (NodeId share : shares)
      all = terms.both(all, termOf(share));
    return all;
  });
  // That of the sum which is being built.
  TermId origin = 0;
  auto copy = [&](auto &self, NodeId id, unsigned depth) -> TermId {
    const Node &node = graph[id];
    if (node.kind == Node::Constant)
      return terms.constant(node.value);
    if (node.isVariable())
      return termOf(id);
    if (node.kind == Node::Lookup || node.modulus || depth == kDeepest)
      return terms.opaque(node.ones, origin);
    TermId lhs = self(self, node.operands[0], depth + 1);
    if (node.kind == Node::Resize)
      return terms.binary(Opcode::And, lhs, terms.constant(node.ones), node.bits);
    return terms.binary(node.opcode, lhs, self(self, node.operands[1], depth + 1), node.bits,
                        graph[node.operands[0]].bits);
  };
  auto add = [&](TermId &sum, TermId term) {
    sum = sum ? terms.binary(Opcode::Xor, sum, term, 64) : term;
  };
  auto build = [&](const Linear &parts) {
    TermId sum = 0;
    for (auto [node, ones] : parts) {
      TermId part = node == kOne ? terms.constant(ones) : copy(copy, node, 0);
      bool isWhole = !(terms[part].ones & ~ones);
      add(sum, isWhole ? part : terms.binary(Opcode::And, part, terms.constant(ones), 64));
    }
    return sum;
  };

  SmallVector<TermId> outputs(partOfOutput.size());
  for (const Sum &sum : sums) {
    origin = origins[partOfOutput[sum.outputs.front().first]];
    TermId first = build(sum.rest);
    for (const auto &[lhs, rhs] : sum.products) {
      TermId left = build(lhs);
      add(first, terms.binary(Opcode::And, left, build(rhs), 64));
    }
    for (auto [number, ones] : llvm::drop_begin(sum.outputs))
      add(first, outputs[number] = terms.opaque(ones, origin));
    outputs[sum.outputs.front().first] = first ? first : terms.constant(0);
  }
  for (auto [output, part, ones] : llvm::zip(outputs, partOfOutput, onesOfOutput))
    output = output ? output : terms.opaque(ones, origins[part]);
  return outputs;
}
