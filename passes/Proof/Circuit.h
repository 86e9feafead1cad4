//===- Circuit.h - A gadget as the probing engine sees it -----------------===//

#pragma once

#include "passes/Proof/Graph.h"

namespace maskc::proof {

using mask::Claim;

/// The shares of one secret.
struct Sharing {
  std::string name;
  NodeIds shares;
  bool isBoolean;
  /// 0 for 2^bits.
  uint32_t modulus;
};

/// Shared uniformly, and independently of the other inputs.
struct Input : Sharing {
  /// NI and SNI limit the share indices that are needed of each group.
  unsigned group;
};

/// What an adversary learns for the price of one probe.
struct Probe {
  enum Kind : uint8_t { InputShare, Value, Domain, Load, Store, OutputShare };

  Kind kind;
  NodeIds values;
  /// Null for a share of an input or an output.
  Operation *op = nullptr;
  /// For a share of an input, which input. For one of an output, which share of every output.
  unsigned input = 0, share = 0;
  /// For a probe on linked code, the lifter's own number for it.
  unsigned tag = 0;
  /// If it lies in the expansion of one of the dialect's gadgets, the claim of that.
  Claim builtin = Claim::None;
};

/// Input shares, in the order of their indices, whose sum a simulator may know (Openings.h).
struct Opening {
  NodeIds shares;
  bool isBoolean;
  /// The variable that stands for the sum.
  NodeId secret;
};

struct Circuit {
  Graph graph;
  unsigned shares = 0;
  std::vector<Input> inputs;
  std::vector<Sharing> outputs;
  /// Every sharing whose shares were taken apart.
  std::vector<Sharing> unpacked;
  /// In the order of execution, and then the outputs'.
  std::vector<Probe> probes;
  DenseMap<NodeId, Operation *> draws;
  std::vector<Opening> openings;
  /// Whether those sums become shares of index 0, rather than public.
  bool recombines = false;
  /// The leaves of mask.declassify that it contains, each of which stands for probes on single
  /// shares.
  llvm::SetVector<Operation *> unmaskings;
  /// Why the circuit stops short of the end of the code, if it does.
  std::string incomplete;

  /// The nodes that a proof starts from.
  SmallVector<NodeId> roots() const;
  /// Gets the new graph, an old node, that node with new operands, and the copies so far.
  using Remake = function_ref<NodeId(Graph &, NodeId, Node, ArrayRef<NodeId>)>;
  /// Copies what a proof needs, and `more`, into a new graph. Outputs, unpacked sharings and draws
  /// are forgotten.
  void rebuild(Remake remake, MutableArrayRef<NodeId> more = {});
  /// Drops each probe that reveals no more than another one of the same price.
  void dropWeakerProbes();
  /// Equal for two circuits that must get the same verdict, whatever their names and places.
  std::string digest() const;
};

/// The user's expression for what `loc` stands for, or nothing.
std::string wordsFor(Location loc);
FileLineColRange placeOf(Location loc);

} // namespace maskc::proof
