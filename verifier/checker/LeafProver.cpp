//===- LeafProver.cpp - Proves each run of a leaf -------------------------===//

#include "verifier/checker/LeafProver.h"

#include "verifier/checker/Digits.h"
#include "verifier/prover/Openings.h"

#include "llvm/Support/SaveAndRestore.h"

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

Property LeafProver::prove(Leaf &leaf) {
  constexpr size_t kMostTranscriptBytes = 64 << 20;
  (leaf.isAlone ? hasLoneLeaf : hasComposedLeaf) = true;
  if (transcriptBytes > kMostTranscriptBytes) {
    transcripts.clear();
    withOneInput.clear();
    transcriptBytes = 0;
  }
  std::string transcript = leaf.transcript(seen.origins);
  auto [entry, isNew] =
      transcripts.try_emplace(transcript, Summary{leaf.isAlone ? property : leaf.claim});
  Summary &summary = entry->second;
  if (isNew) {
    proveAnew(leaf, summary);
    transcriptBytes += transcript.size();
  }
  for (auto [input, bound] : summary.needs)
    if (leaf.wordOf(input).range().most >= bound)
      stop(leaf, "a word that enters the gadget is not known to be below " + std::to_string(bound));
  for (auto [output, most] : llvm::zip(leaf.outputs, summary.mostOfOutputs))
    output.second.second.limit({0, static_cast<int64_t>(most)});
  leaf.draws = summary.draws;
  leaf.sums = summary.sums;
  Property proved = summary.property;
  // A failed try at an invariant forgets its obstacle, so the next run must meet it again.
  if (!seen.obstacle.empty())
    transcripts.erase(entry);
  return proved;
}

bool LeafProver::isSniWithOneInput(Leaf &leaf) {
  if (property != Property::PINI)
    return false;
  llvm::SaveAndRestore joined(leaf.joinsInputs, true);
  llvm::SaveAndRestore obstacle(seen.obstacle);
  auto [entry, isNew] = withOneInput.try_emplace(leaf.transcript(seen.origins));
  std::optional<Summary> &proved = entry->second;
  if (isNew) {
    Summary summary{Property::SNI};
    if (std::optional<Proof> proof = proveAs(leaf, summary); proof && proof->holds())
      proved = summary;
    transcriptBytes += entry->getKeyLength();
  }
  return proved && llvm::all_of(proved->needs, [&](auto need) {
           return leaf.wordOf(need.first).range().most < need.second;
         });
}

std::optional<Proof> LeafProver::proveAs(const Leaf &leaf, Summary &summary) {
  // The first two adversaries see more than the processor shows, so their leak is not yet one of
  // the code. The last may see less, so only its leak counts.
  bool rawMatters = false;
  for (auto [useDomains, raw] : {std::pair(true, RawWords::SeeTheDraw),
                                 {false, RawWords::SeeTheDraw},
                                 {false, RawWords::SeeNothing}}) {
    Lifted lifted = leaf.lift(seen.origins, useDomains, summary.property);
    std::optional<Proof> proof = prove(leaf, lifted, summary, raw, rawMatters);
    bool leaks = proof && proof->kind == Verdict::Leak;
    if (leaks && raw == RawWords::SeeTheDraw && (useDomains || rawMatters))
      continue;
    if (proof && raw == RawWords::SeeNothing && !leaks)
      break;
    return proof;
  }
  stop(leaf, "a probe on a part of a random value is neither proved secure nor a leak");
  return std::nullopt;
}

void LeafProver::proveAnew(const Leaf &leaf, Summary &summary) {
  std::optional<Proof> proof = proveAs(leaf, summary);
  if (!proof)
    return;
  // Either property composes, and the claim of a user's gadget may name the other one.
  if (!proof->holds() && !leaf.isBuiltin && !leaf.isAlone && leaf.revealed.empty()) {
    Summary other{summary.property == Property::SNI ? Property::PINI : Property::SNI};
    if (std::optional<Proof> second = proveAs(leaf, other); second && second->holds()) {
      proof = second;
      summary = other;
    }
  }
  proofs.keep(*proof);
  if (proof->kind == Verdict::Leak)
    stop(leaf, "the rest was not followed");
}

std::optional<Proof> LeafProver::prove(const Leaf &leaf, Lifted &lifted, Summary &summary,
                                       RawWords raw, bool &rawMatters) {
  Circuit &circuit = lifted.circuit;
  NodeIds sums = leaf.revealed;
  for (const auto &[serial, output] : leaf.outputs)
    if (leaf.recombines && output.first == 0)
      sums.push_back(leaf.nodes.lookup(serial));
  // The outputs go along, to be found again in the rebuilt graph.
  for (uint64_t serial : llvm::make_first_range(leaf.outputs))
    sums.push_back(leaf.nodes.lookup(serial));
  summary.needs.clear();
  llvm::append_range(summary.needs, liftReductions(circuit, sums));
  rawMatters = liftDraws(circuit, sums, raw);
  liftDigits(circuit, sums);
  if (!leaf.isAlone && (leaf.isBuiltin || !leaf.revealed.empty()))
    splitInputs(circuit, sums);
  if (leaf.isBuiltin && !leaf.isAlone)
    for (auto [input, bits] : narrowInputs(circuit, sums, program.narrowWidths))
      summary.needs.emplace_back(leaf.shareOf(input), 1U << bits);
  summary.mostOfOutputs.clear();
  summary.draws.clear();
  for (NodeId output : ArrayRef(sums).take_back(leaf.outputs.size())) {
    const Node &node = circuit.graph[output];
    summary.mostOfOutputs.push_back(node.most);
    if (node.kind == Node::Random)
      summary.draws.push_back({output, node.ones, node.modulus});
  }
  sums.pop_back_n(leaf.outputs.size());
  if (!leaf.isBuiltin || leaf.claim != Property::PINI || !sums.empty() ||
      summary.draws.size() != leaf.outputs.size() || !takeFreshSharesAsInputs(circuit))
    summary.draws.clear();
  if (llvm::any_of(sums, [&](NodeId sum) { return failed(openSum(circuit, sum)); })) {
    stop(leaf, "it unmasks a value that is not known to be the sum of a sharing");
    return std::nullopt;
  }
  auto annotate = [&](const Probe &probe, json::Object &object) {
    if (probe.kind != Probe::InputShare && probe.kind != Probe::OutputShare)
      object["meeting"] = describe(lifted.transitions[probe.tag]);
  };
  return proofs.prove(std::move(circuit), summary.property, json::Object{{"address", leaf.address}},
                      annotate);
}
