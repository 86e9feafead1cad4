//===- LeafProver.cpp - Proves each run of a leaf -------------------------===//

#include "verifier/checker/LeafProver.h"

#include "verifier/prover/Openings.h"

using namespace maskc;
using namespace maskc::checker;
using namespace maskc::proof;
namespace json = llvm::json;

void LeafProver::stop(const Leaf &leaf, StringRef obstacle) {
  if (seen.obstacle.empty()) {
    seen.obstacle = obstacle;
    seen.obstacleAt = leaf.address;
  }
}

Property LeafProver::prove(const Leaf &leaf) {
  constexpr size_t kMostTranscriptBytes = 64 << 20;
  (leaf.isAlone ? hasLoneLeaf : hasComposedLeaf) = true;
  Property wanted = leaf.isAlone ? property : leaf.claim;
  std::string transcript = leaf.transcript(seen.origins);
  if (transcripts.insert(transcript).second) {
    proveAnew(leaf, wanted);
    transcriptBytes += transcript.size();
    if (transcriptBytes > kMostTranscriptBytes) {
      transcripts.clear();
      transcriptBytes = 0;
    }
  }
  // The probes that can unmask a recombined secret must all count against one origin.
  auto isHidden = [&](const std::pair<unsigned, Word> &output) {
    return llvm::any_of(leaf.originsBehind(leaf.nodes.lookup(output.second.serial), seen.origins),
                        [&](uint32_t origin) { return freshLeaves.contains(origin); });
  };
  if (leaf.recombines && !llvm::all_of(llvm::make_second_range(leaf.outputs), isHidden))
    stop(leaf, "it recombines a secret that no fresh shares are known to hide");
  return wanted;
}

void LeafProver::proveAnew(const Leaf &leaf, Property wanted) {
  // The first two adversaries see more than the processor shows, so their leak is not yet one of
  // the code. The last may see less, so only its leak counts.
  bool rawMatters = false;
  for (auto [useDomains, raw] : {std::pair(true, RawWords::SeeTheDraw),
                                 {false, RawWords::SeeTheDraw},
                                 {false, RawWords::SeeNothing}}) {
    Lifted lifted = leaf.lift(seen.origins, useDomains);
    std::optional<Proof> proof = prove(leaf, lifted, wanted, raw, rawMatters);
    if (!proof)
      return;
    bool leaks = proof->kind == Verdict::Leak;
    if (raw == RawWords::SeeNothing && !leaks)
      return stop(leaf, "a probe on a part of a random value is neither proved secure nor a leak");
    if (leaks && raw == RawWords::SeeTheDraw && (useDomains || rawMatters))
      continue;
    proofs.keep(*proof);
    hasLooseTransitions |= lifted.hasLooseTransitions;
    if (leaks)
      stop(leaf, "the rest was not followed");
    return;
  }
}

std::optional<Proof> LeafProver::prove(const Leaf &leaf, Lifted &lifted, Property wanted,
                                       RawWords raw, bool &rawMatters) {
  Circuit &circuit = lifted.circuit;
  NodeIds sums = leaf.revealed;
  for (const auto &[serial, output] : leaf.outputs)
    if (leaf.recombines && output.first == 0)
      sums.push_back(leaf.nodes.lookup(serial));
  for (uint32_t q : liftReductions(circuit, sums))
    seen.facts.insert({Fact::Reduced, leaf.address, q, leaf.isBuiltin});
  rawMatters = liftDraws(circuit, sums, raw);
  if (leaf.isBuiltin && !leaf.isAlone)
    for (unsigned bits : narrowInputs(circuit, sums, program.narrowWidths))
      seen.facts.insert({Fact::Fits, leaf.address, bits});
  if (failed(open(leaf, circuit, sums)))
    return std::nullopt;
  auto annotate = [&](const Probe &probe, json::Object &object) {
    if (probe.kind != Probe::InputShare && probe.kind != Probe::OutputShare)
      object["meeting"] = describe(lifted.transitions[probe.tag]);
  };
  return proofs.prove(std::move(circuit), wanted, json::Object{{"address", leaf.address}},
                      annotate);
}

LogicalResult LeafProver::open(const Leaf &leaf, Circuit &circuit, ArrayRef<NodeId> sums) {
  if (leaf.recombines)
    seen.facts.insert({Fact::Recombines, leaf.address});
  for (NodeId sum : sums) {
    if (failed(openSum(circuit, sum))) {
      stop(leaf, "it unmasks a value that is not known to be the sum of a sharing");
      return failure();
    }
  }
  if (leaf.isBuiltin && leaf.claim == Property::PINI && sums.empty() &&
      takeFreshSharesAsInputs(circuit))
    freshLeaves.insert(leaf.address);
  return success();
}
