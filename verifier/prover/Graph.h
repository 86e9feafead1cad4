//===- Graph.h - Words as functions of shares and randomness --------------===//

#pragma once

#include "support/Operations.h"

namespace maskc::proof {

using NodeId = uint32_t;
using NodeIds = SmallVector<NodeId, 4>;

struct Node {
  enum Kind : uint8_t { Constant, Share, Secret, Public, Random, Resize, Binary, Lookup };

  Kind kind;
  Opcode opcode = Opcode::And;
  unsigned bits;
  /// 0 for 2^bits.
  uint32_t modulus = 0;
  /// A constant's value, or which input a share or a secret is of.
  uint64_t value = 0;
  unsigned share = 0;
  /// For a lookup, the index and then the entries.
  SmallVector<NodeId, 2> operands;
  /// Whether it depends on a share, a secret or a random word.
  bool hidden = false;
  /// No value is greater than `most`, or has a bit outside `ones`.
  uint64_t most = 0, ones = 0;

  bool isVariable() const { return kind >= Share && kind <= Random; }
  bool is(Opcode wanted) const { return kind == Binary && opcode == wanted; }
  /// All of it but its value and its operands.
  uint64_t shape() const {
    return uint64_t{modulus} << 32 | share << 24 | bits << 16 | static_cast<unsigned>(opcode) << 8 |
           kind;
  }
};

/// Equal expressions are one node, and a node comes after its operands.
class Graph {
public:
  const Node &operator[](NodeId id) const { return nodes[id]; }
  size_t size() const { return nodes.size(); }
  /// Nodes and their operands: a measure of the memory that it takes.
  size_t weight() const { return nodes.size() + edges; }

  /// Folds what it can. Each random or public variable is a new one.
  NodeId add(Node node);
  NodeId constant(uint64_t value, unsigned bits);
  NodeId variable(Node::Kind kind, unsigned bits, uint32_t modulus = 0);
  NodeId resize(NodeId input, unsigned bits);
  NodeId binary(Opcode opcode, NodeId lhs, NodeId rhs, unsigned bits, uint32_t modulus = 0);
  std::optional<uint64_t> constantOf(NodeId id) const;
  /// The value of a binary node, given those of its operands.
  uint64_t apply(const Node &node, uint64_t lhs, uint64_t rhs) const {
    return evaluate(node.opcode, lhs, rhs, node.bits,
                    node.modulus ? std::optional(node.modulus) : std::nullopt,
                    nodes[node.operands[0]].bits);
  }

  /// The roots and all that they are computed from, in order. It stops at nodes that `isCut`.
  SmallVector<NodeId> cone(ArrayRef<NodeId> roots,
                           llvm::function_ref<bool(NodeId)> isCut = nullptr) const;

private:
  std::optional<NodeId> fold(const Node &node);
  void bound(Node &node) const;

  std::vector<Node> nodes;
  llvm::DenseMap<std::tuple<uint64_t, uint64_t, uint64_t>, NodeId> known;
  size_t edges = 0;
};

/// Values that are observed together, in a graph of their own.
struct Tuple {
  Graph graph;
  NodeIds roots;

  /// Copies `roots`. A node that `isFresh` becomes a random word. `rebuild` makes each other node,
  /// whose operands have been copied.
  static Tuple copy(const Graph &from, ArrayRef<NodeId> roots,
                    llvm::function_ref<bool(NodeId)> isFresh,
                    llvm::function_ref<NodeId(Graph &, Node)> rebuild = nullptr);
  SmallVector<NodeId> cone() const { return graph.cone(roots); }
};

} // namespace maskc::proof
