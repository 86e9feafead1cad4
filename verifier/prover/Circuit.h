//===- Circuit.h - A gadget as the probing engine sees it -----------------===//

#pragma once

#include "verifier/prover/Graph.h"

namespace maskc::proof {

/// What a proof is about. `None` is the claim of code that makes none.
enum class Property { None, Probing, NI, SNI, PINI };
constexpr std::array<StringRef, 5> kPropertyNames{"none", "probing", "ni", "sni", "pini"};

inline StringRef nameOf(Property property) { return kPropertyNames[llvm::to_underlying(property)]; }
/// `None` for an unknown name.
inline Property propertyNamed(StringRef name) {
  return enumNamed<Property>(kPropertyNames, name).value_or(Property::None);
}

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
  /// For a probe on a source, the operation, which is opaque here.
  void *origin = nullptr;
  /// For a share of an input, which input. For one of an output, which share of every output.
  unsigned input = 0, share = 0;
  /// For a probe on linked code, the lifter's own number for it.
  unsigned tag = 0;
  /// If it lies in the expansion of one of the dialect's gadgets, the claim of that.
  Property builtin = Property::None;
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
  std::vector<Opening> openings;
  /// Whether those sums become shares of index 0, rather than public.
  bool recombines = false;
  /// Why the circuit stops short of the end of the code, if it does.
  std::string incomplete;

  /// The nodes that a proof starts from.
  SmallVector<NodeId> roots() const;
  /// Adds to `to` a secret and random words, and gives from them all shares of the input of
  /// `share`.
  NodeIds uniformSharing(Graph &to, const Node &share) const;
  /// Gets the new graph, an old node, that node with new operands, and the copies so far.
  using Remake = llvm::function_ref<NodeId(Graph &, NodeId, Node, ArrayRef<NodeId>)>;
  /// Copies what a proof needs, and `more`, into a new graph. Outputs and unpacked sharings are
  /// forgotten.
  void rebuild(Remake remake, MutableArrayRef<NodeId> more = {});
  /// Drops each probe that reveals no more than another one of the same price.
  void dropWeakerProbes();
  /// Equal for two circuits that must get the same verdict, whatever their names and places.
  std::string digest() const;
};

} // namespace maskc::proof
