//===- Proofs.cpp - Proves each distinct circuit once ---------------------===//

#include "verifier/prover/Proofs.h"

#include "verifier/prover/Batch.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace maskc;
using namespace maskc::proof;
namespace json = llvm::json;

std::optional<Proof> Proofs::recall(StringRef key) const {
  auto file = llvm::MemoryBuffer::getFile(pathOf(key));
  if (cacheFolder.empty() || !file)
    return std::nullopt;
  std::optional<json::Value> value = llvm::expectedToOptional(json::parse((*file)->getBuffer()));
  json::Object *report = value ? value->getAsObject() : nullptr;
  if (!report || report->getString("verdict") != nameOf(Verdict::Proved))
    return std::nullopt;
  (*report)["cached"] = true;
  return Proof{key.str(), Verdict::Proved, *report};
}

/// A cache that cannot be written only costs time.
void Proofs::remember(const Proof &proof) const {
  if (!cacheFolder.empty())
    llvm::consumeError(llvm::writeToOutput(pathOf(proof.key), [&](raw_ostream &os) {
      os << json::Value(json::Object(proof.report));
      return llvm::Error::success();
    }));
}

Proof Proofs::prove(Circuit circuit, Property property, json::Object place, Annotate annotate) {
  // An output is one of the values, and only simulation tells it from them.
  if (property == Property::Probing)
    llvm::erase_if(circuit.probes,
                   [](const Probe &probe) { return probe.kind == Probe::OutputShare; });
  circuit.dropWeakerProbes();
  if (property != Property::Probing)
    dropRepeatedParts(circuit, property);
  std::string key = circuit.digest() + "-" + nameOf(property).str() + circuit.incomplete;
  if (auto earlier = known.find(key); earlier != known.end())
    return earlier->second;

  std::optional<Proof> proof = circuit.incomplete.empty() ? recall(key) : std::nullopt;
  if (!proof) {
    Verdict verdict = search(circuit, property, budget, patience);
    proof = {key, verdict.kind, describe(circuit, verdict, annotate)};
    if (verdict.kind == Verdict::Proved)
      remember(*proof);
  }
  if (circuit.recombines && proof->holds()) {
    proof->kind = Verdict::Cited;
    proof->report["verdict"] = nameOf(Verdict::Cited);
  }
  proof->report["property"] = nameOf(property);
  proof->report["place"] = std::move(place);
  return known.try_emplace(key, *proof).first->second;
}

Verdict::Kind Proofs::worst() const {
  Verdict::Kind kind = Verdict::Proved;
  for (const auto &[key, proof] : kept)
    kind = std::max(kind, proof.kind);
  return kind;
}

bool Proofs::areAllSampled() const {
  return llvm::all_of(llvm::make_second_range(kept), [](const Proof &proof) {
    return proof.holds() || proof.report.get("sampled_sets");
  });
}

json::Array Proofs::parts() const {
  json::Array reports;
  for (const auto &[key, proof] : kept)
    reports.push_back(json::Object(proof.report));
  return reports;
}
