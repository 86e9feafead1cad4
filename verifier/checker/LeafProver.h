//===- LeafProver.h - Proves each run of a leaf ---------------------------===//

#pragma once

#include "verifier/checker/Idioms.h"
#include "verifier/checker/Tracker.h"
#include "verifier/prover/Proofs.h"

namespace maskc::checker {

class LeafProver {
public:
  using Describe = std::function<llvm::json::Object(const Transition &)>;

  /// `property` is asked of the leaves that claim none that composes.
  LeafProver(const Program &program, proof::Proofs &proofs, Observations &seen,
             proof::Property property, Describe describe)
      : program(program), proofs(proofs), seen(seen), property(property),
        describe(std::move(describe)) {}

  /// Adds the proof to the verdict, and returns the property that it is about.
  proof::Property prove(Leaf &leaf);
  /// A share that only meets one of its values is an input too, as is the other half of a word that
  /// it loads. This proof adds nothing to the verdict, and is tried only for PINI.
  bool isSniWithOneInput(Leaf &leaf);

  bool hasLoneLeaf = false, hasComposedLeaf = false;

private:
  /// What a proof needs of the inputs of a run, and what it shows of its outputs.
  struct Summary {
    proof::Property property;
    /// Each input that must be below a bound, with that bound.
    std::vector<std::pair<NodeId, uint32_t>> needs;
    std::vector<uint64_t> mostOfOutputs;
    SmallVector<Leaf::Draw, 0> draws;
    std::shared_ptr<Leaf::Sums> sums = std::make_shared<Leaf::Sums>();
  };

  /// Nothing if it cannot be tried.
  std::optional<proof::Proof> prove(const Leaf &leaf, Lifted &lifted, Summary &summary,
                                    RawWords raw, bool &rawMatters);
  std::optional<proof::Proof> proveAs(const Leaf &leaf, Summary &summary);
  void proveAnew(const Leaf &leaf, Summary &summary);
  void stop(const Leaf &leaf, StringRef obstacle);

  const Program &program;
  proof::Proofs &proofs;
  Observations &seen;
  proof::Property property;
  Describe describe;
  llvm::StringMap<Summary> transcripts;
  llvm::StringMap<std::optional<Summary>> withOneInput;
  size_t transcriptBytes = 0;
};

} // namespace maskc::checker
