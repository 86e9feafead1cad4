//===- LeafSums.h - What the output shares of a leaf add up to ------------===//
// The outputs of a bitwise leaf are multiplied out as polynomials. Those that have a random word in
// common are added up, and if the random words then cancel, what is left is factored. For an AND
// gate that gives the product of the sums of two sharings.

#pragma once

#include "verifier/conversions/Terms.h"
#include "verifier/prover/Graph.h"

namespace maskc::proof {

class LeafSums {
public:
  /// For an input that is another one XOR a constant, those two. A gate may get both x and ~x.
  using Aliases = std::map<NodeId, std::pair<NodeId, uint64_t>>;

  LeafSums() = default;
  /// Unless it `expands`, it finds only what each output depends on.
  LeafSums(const Graph &graph, ArrayRef<NodeId> outputs, bool expands, const Aliases &aliases = {});

  /// A term for each output of one run, whose shares and public values `termOf` gives. Of those
  /// that add up to something known, all but the first are opaque, and the first is the sum less
  /// the others.
  SmallVector<TermId> apply(Terms &terms, const Graph &graph,
                            llvm::function_ref<TermId(NodeId)> termOf) const;

  /// The XOR of these bits of each node, where `kOne` is all ones.
  using Linear = SmallVector<std::pair<NodeId, uint64_t>>;
  static constexpr NodeId kOne = ~NodeId{0};

private:
  struct Sum {
    /// The number of each output, and the bits that it may have.
    SmallVector<std::pair<unsigned, uint64_t>> outputs;
    SmallVector<std::pair<Linear, Linear>, 1> products;
    Linear rest;
  };

  void findParts(const Graph &graph, ArrayRef<NodeId> outputs);

  std::vector<Sum> sums;
  /// Gates that have no random word in common are gadgets of their own, even in one leaf. These are
  /// the shares that each such part reads, and the part of each output.
  std::vector<NodeIds> sharesOfPart;
  SmallVector<unsigned> partOfOutput;
  SmallVector<uint64_t> onesOfOutput;
};

} // namespace maskc::proof
