//===- Reductions.cpp - Conditional adds and Shoup's products -------------===//

#include "verifier/checker/Digits.h"
#include "verifier/checker/Idioms.h"

using namespace maskc;
using namespace maskc::checker;
using namespace maskc::proof;

namespace {

/// Multiples of nodes and a constant, mod 2^32.
struct Sum {
  std::map<NodeId, uint32_t> terms;
  uint32_t constant = 0;

  void add(const Sum &other, uint32_t factor) {
    constant += other.constant * factor;
    for (auto [term, multiple] : other.terms) {
      terms[term] += multiple * factor;
      if (terms[term] == 0)
        terms.erase(term);
    }
  }

  bool operator==(const Sum &) const = default;
};

/// A value that is a sum mod q of multiples of other nodes.
struct Residue {
  uint32_t q;
  SmallVector<std::pair<NodeId, int64_t>, 2> terms;
  int64_t constant = 0;
};

/// `ifNegative` if bit 31 of `of` is set, and otherwise 0.
struct Sign {
  NodeId of;
  uint32_t ifNegative;
};

class Matcher {
public:
  explicit Matcher(const Graph &graph) : graph(graph), sums(graph.size()) {}

  llvm::DenseMap<NodeId, Residue> residues;
  llvm::DenseMap<NodeId, HighDigit> highDigits;
  /// The q that each input was taken to be below.
  llvm::DenseMap<NodeId, uint32_t> assumed;

  void visit(NodeId id) {
    // Idioms are short, and a long sum would make every later one as long.
    constexpr size_t kMostTerms = 12;
    const Node &node = graph[id];
    sums[id].terms = {{id, 1}};
    if (node.kind == Node::Constant)
      sums[id] = {{}, static_cast<uint32_t>(node.value)};
    if (node.kind == Node::Resize && mostOf(node.operands[0]) <= lowBits(node.bits))
      sums[id] = sums[node.operands[0]];
    if (std::optional<Sign> sign = signOf(node))
      signs[id] = *sign;
    auto modulusOf = [&](NodeId number) { return residues.lookup(number).q; };
    if (std::optional<HighDigit> digit = highDigitAt(graph, id, modulusOf))
      highDigits[id] = *digit;
    std::optional<Sum> sum = uncutSum(node);
    if (!sum || sum->terms.size() > kMostTerms || matchConditionalAdd(id, *sum) ||
        matchLowDigit(id, *sum))
      return;
    if (node.bits == 32 || !mayBeCut(node))
      sums[id] = *sum;
  }

private:
  uint64_t mostOf(NodeId id) const {
    auto residue = residues.find(id);
    if (residue != residues.end())
      return residue->second.q - 1;
    if (auto digit = highDigits.find(id); digit != highDigits.end())
      return digit->second.base - 1;
    // A product by one bit needs no reduction.
    const Node &node = graph[id];
    for (unsigned side = 0; side < 2 && node.is(Opcode::Mul); ++side)
      if (graph[node.operands[side]].most <= 1)
        return std::min(node.most, mostOf(node.operands[1 - side]));
    return node.most;
  }

  bool mayBeCut(const Node &node) const {
    uint64_t left = mostOf(node.operands[0]), right = mostOf(node.operands[1]);
    return node.is(Opcode::Add)   ? left + right > lowBits(node.bits)
           : node.is(Opcode::Shl) ? left << right % 32 > lowBits(node.bits)
                                  : true;
  }

  /// What `node` is before it is cut to its width.
  std::optional<Sum> uncutSum(const Node &node) const {
    if (node.kind != Node::Binary || node.bits > 32 || graph[node.operands[0]].bits > 32)
      return std::nullopt;
    const Sum &lhs = sums[node.operands[0]], &rhs = sums[node.operands[1]];
    Sum sum;
    if (node.is(Opcode::Add) || node.is(Opcode::Sub)) {
      sum = lhs;
      sum.add(rhs, node.is(Opcode::Add) ? 1 : ~0U);
    } else if (node.is(Opcode::Mul) && (lhs.terms.empty() || rhs.terms.empty())) {
      sum.add(lhs.terms.empty() ? rhs : lhs, lhs.terms.empty() ? lhs.constant : rhs.constant);
    } else if (node.is(Opcode::Shl) && rhs.terms.empty()) {
      sum.add(lhs, 1U << rhs.constant % 32);
    } else {
      return std::nullopt;
    }
    return sum;
  }

  std::optional<Sign> signOf(const Node &node) const {
    auto width = static_cast<uint32_t>(lowBits(node.bits));
    if (node.is(Opcode::Sar) && graph.constantOf(node.operands[1]) == 31)
      return Sign{node.operands[0], width};
    for (unsigned side = 0; side < 2 && node.is(Opcode::And); ++side) {
      auto sign = signs.find(node.operands[side]);
      std::optional<uint64_t> mask = graph.constantOf(node.operands[1 - side]);
      if (sign != signs.end() && mask)
        return Sign{sign->second.of,
                    sign->second.ifNegative & width & static_cast<uint32_t>(*mask)};
    }
    return std::nullopt;
  }

  bool matchConditionalAdd(NodeId id, const Sum &sum) {
    for (auto [term, multiple] : sum.terms) {
      auto sign = signs.find(term);
      if (sign == signs.end() || multiple != 1)
        continue;
      uint32_t q = sign->second.ifNegative;
      Sum rest = sum;
      rest.terms.erase(term);
      if (q > INT32_MAX || llvm::popcount(q) < 2 || q > lowBits(graph[id].bits) ||
          rest != sums[sign->second.of])
        continue;
      if (std::optional<Residue> residue = boundedResidue(rest, q)) {
        residues[id] = *residue;
        return true;
      }
    }
    return false;
  }

  bool matchLowDigit(NodeId id, const Sum &sum) {
    for (NodeId term : llvm::make_first_range(sum.terms)) {
      auto digit = highDigits.find(term);
      if (digit == highDigits.end())
        continue;
      auto [number, q] = digit->second;
      if (sum == Sum{{{number, 1}, {term, -q}}} && q <= lowBits(graph[id].bits)) {
        residues[id] = {q, {{number, 1}}};
        return true;
      }
    }
    return false;
  }

  /// Takes one of Shoup's products out of `sum`, and gives its x and f.
  std::optional<std::pair<NodeId, int64_t>> takeProduct(Sum &sum, uint32_t q) const {
    for (auto [term, multiple] : sum.terms) {
      const Node &node = graph[term];
      if (!node.is(Opcode::MulHi) || node.bits != 32 || multiple != -q)
        continue;
      for (unsigned side = 0; side < 2; ++side) {
        std::optional<uint64_t> m = graph.constantOf(node.operands[side]);
        uint64_t f = llvm::divideCeil(m.value_or(0) * q, uint64_t{1} << 32);
        if (!m || f >= q || (f << 32) / q != *m)
          continue;
        NodeId x = node.operands[1 - side];
        sum.terms.erase(NodeId{term});
        sum.add(sums[x], -static_cast<uint32_t>(f));
        return std::pair(x, f);
      }
    }
    return std::nullopt;
  }

  /// `sum` mod q, if as an integer it is from -q to q - 1.
  std::optional<Residue> boundedResidue(Sum sum, uint32_t q) {
    Residue residue{q};
    int64_t mostOfProduct = 0;
    if (auto product = takeProduct(sum, q)) {
      residue.terms.push_back(*product);
      mostOfProduct = 2 * int64_t{q} - 1;
    }
    residue.constant = static_cast<int32_t>(sum.constant);
    for (auto [term, multiple] : sum.terms)
      residue.terms.emplace_back(term, static_cast<int32_t>(multiple));

    auto needsBound = [&](NodeId id) {
      const Node &node = graph[id];
      return (node.kind == Node::Share || node.kind == Node::Public) && !node.modulus &&
             node.most >= q;
    };
    for (bool assumes : {false, true}) {
      __int128 least = residue.constant, most = mostOfProduct + residue.constant;
      for (auto [term, multiple] : sum.terms) {
        __int128 extreme = assumes && needsBound(term) ? q - 1 : mostOf(term);
        extreme *= static_cast<int32_t>(multiple);
        (extreme < 0 ? least : most) += extreme;
      }
      if (least < -int64_t{q} || most >= q)
        continue;
      for (NodeId term : llvm::make_first_range(sum.terms))
        if (assumes && needsBound(term))
          assumed[term] = std::min(q, assumed.lookup_or(term, q));
      return residue;
    }
    return std::nullopt;
  }

  const Graph &graph;
  std::vector<Sum> sums;
  llvm::DenseMap<NodeId, Sign> signs;
};

NodeId build(Graph &graph, const Residue &residue, ArrayRef<NodeId> copies) {
  int64_t q = residue.q;
  unsigned bits = llvm::bit_width(residue.q);
  auto apply = [&](Opcode opcode, NodeId lhs, NodeId rhs) {
    return graph.binary(opcode, lhs, rhs, bits, residue.q);
  };
  auto reduced = [&](int64_t number) { return graph.constant((number % q + q) % q, bits); };
  NodeId sum = reduced(residue.constant);
  // With what is added first, a difference is one operation, as it was in the source.
  for (bool subtracts : {false, true}) {
    for (auto [term, multiple] : residue.terms) {
      if (subtracts != (multiple < 0))
        continue;
      NodeId value = copies[term];
      if (std::abs(multiple) != 1 || graph[value].most >= residue.q)
        value = apply(Opcode::Mul, value, reduced(std::abs(multiple)));
      sum = apply(subtracts ? Opcode::Sub : Opcode::Add, sum, value);
    }
  }
  return sum;
}

} // namespace

llvm::DenseMap<NodeId, uint32_t> checker::liftReductions(Circuit &circuit,
                                                         MutableArrayRef<NodeId> more) {
  const Graph &old = circuit.graph;
  if (llvm::none_of(llvm::seq<NodeId>(old.size()),
                    [&](NodeId id) { return old[id].is(Opcode::Sar); }))
    return llvm::DenseMap<NodeId, uint32_t>();
  Matcher matcher(old);
  for (NodeId id = 0; id < old.size(); ++id)
    matcher.visit(id);
  circuit.rebuild(
      [&](Graph &graph, NodeId id, Node node, ArrayRef<NodeId> copies) {
        if (auto residue = matcher.residues.find(id); residue != matcher.residues.end())
          return build(graph, residue->second, copies);
        if (uint32_t q = matcher.highDigits.lookup(id).base) {
          unsigned bits = llvm::bit_width(q);
          NodeId quotient = graph.add(std::move(node));
          return graph.binary(Opcode::Mul, quotient, graph.constant(1, bits), bits, q);
        }
        if (uint32_t q = matcher.assumed.lookup(id)) {
          node.bits = llvm::bit_width(q);
          node.modulus = q;
        }
        return addNarrowly(graph, std::move(node), old, id);
      },
      more);
  return matcher.assumed;
}
