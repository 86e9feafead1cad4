//===- Proofs.cpp - Proves each distinct circuit once ---------------------===//

#include "verifier/prover/Proofs.h"

#include "support/Diagnostic.h"
#include "verifier/prover/Batch.h"
#include "verifier/prover/Certify.h"
#include "verifier/prover/Multiplexers.h"
#include "verifier/prover/Products.h"
#include "verifier/prover/UniformState.h"
#include "llvm/Support/MemoryBuffer.h"

#include <set>

using namespace maskc;
using namespace maskc::proof;
namespace json = llvm::json;

namespace {

/// In nodes. Such a circuit has too many rounds for the search.
constexpr size_t kLargeCircuit = 4096;

std::string nameOfShare(const Circuit &circuit, uint64_t input, unsigned share) {
  return jsonText(llvm::formatv("share {0} of {1}", share, circuit.inputs[input].name).str());
}

/// The shares that the values are computed from, which tells apart two runs of one line.
json::Array sharesBehind(const Circuit &circuit, const Probe &probe) {
  json::Array names;
  for (NodeId id : circuit.graph.cone(probe.values))
    if (const Node &node = circuit.graph[id]; node.kind == Node::Share)
      names.push_back(nameOfShare(circuit, node.value, node.share));
  return names;
}

json::Object describeProbe(const Circuit &circuit, const Probe &probe) {
  json::Object object;
  object["kind"] = std::array{"input", "value", "domain", "load", "store", "output"}[probe.kind];
  if (probe.kind == Probe::InputShare)
    object["text"] = nameOfShare(circuit, probe.input, probe.share);
  else if (probe.kind == Probe::OutputShare)
    object["text"] = llvm::formatv("share {0} of the output", probe.share).str();
  else
    object["from"] = sharesBehind(circuit, probe);
  return object;
}

json::Object describeWitness(const Circuit &circuit, const Verdict &verdict) {
  auto nameOfVariable = [&](const Node &node) {
    return node.kind == Node::Secret ? jsonText(circuit.inputs[node.value].name)
                                     : nameOfShare(circuit, node.value, node.share);
  };
  std::set<std::string> needed;
  const Evidence *shown = nullptr;
  for (const Evidence &evidence : verdict.evidence) {
    if (evidence.variable.kind != Node::Public) {
      needed.insert(nameOfVariable(evidence.variable));
      shown = &evidence;
    }
  }
  json::Object first;
  json::Array publicValues;
  for (const auto &[variable, value] : shown->values) {
    if (variable.kind == Node::Public)
      publicValues.push_back(value);
    else
      first[nameOfVariable(variable)] = value;
  }
  json::Object second = first;
  second[nameOfVariable(shown->variable)] = shown->otherValue;
  for (const auto &[variable, value] : shown->alsoChanged)
    second[nameOfVariable(variable)] = value;
  return json::Object{{"depends_on", json::Array(needed)},
                      {"allowed_shares", verdict.limit},
                      {"first", std::move(first)},
                      {"second", std::move(second)},
                      {"public", std::move(publicValues)}};
}

/// The verdict, its coverage, and its witness if it has one.
json::Object describe(const Circuit &circuit, const Verdict &verdict, Annotate annotate) {
  json::Object object{{"verdict", nameOf(verdict.kind)},
                      {"decided_sets", verdict.decidedSets},
                      {"total_sets", verdict.totalSets},
                      {"secure_up_to", verdict.secureUpTo}};
  if (verdict.kind == Verdict::Undecided)
    object["reason"] = verdict.reason;
  if (verdict.kind == Verdict::Leak)
    object["runs"] = verdict.runs;
  json::Array probes;
  for (size_t probe : verdict.probes) {
    json::Object described = describeProbe(circuit, circuit.probes[probe]);
    if (annotate)
      annotate(circuit.probes[probe], described);
    probes.push_back(std::move(described));
  }
  if (verdict.kind == Verdict::Leak) {
    json::Object witness = describeWitness(circuit, verdict);
    witness["probes"] = std::move(probes);
    object["witness"] = std::move(witness);
  } else if (!probes.empty()) {
    object["stuck_at"] = std::move(probes);
  }
  return object;
}

/// The report on a circuit that a certificate proves. NI implies probing security, and is shown
/// with the `outputs` among the probes.
std::optional<json::Object> certify(const Circuit &circuit, Property property,
                                    ArrayRef<Probe> outputs, Budget budget) {
  // At order 1 the search takes one probe at a time, so it is as fast.
  if (circuit.shares < 3 || !circuit.incomplete.empty())
    return std::nullopt;
  Circuit own = circuit;
  if (property == Property::Probing) {
    llvm::append_range(own.probes, outputs);
    dropRepeatedParts(own, property = Property::NI, budget);
  }
  budget.deadline = Clock::now() + (budget.deadline - Clock::now()) / 2;
  Certificate certificate = findCertificate(own, property, budget);
  if (!check(own, property, certificate))
    return std::nullopt;
  double sets = countSets(circuit);
  json::Object report = describe(
      circuit, {.decidedSets = sets, .totalSets = sets, .secureUpTo = circuit.shares - 1}, nullptr);
  report["certificate_steps"] = certificate.size();
  return report;
}

/// Calls of one permutation often differ only in the constants that it refreshes, such as a nonce.
/// A proof for all values of those serves each call. Gives nothing where that would save little.
std::optional<Circuit> withAnyConstantsUnderMasks(const Circuit &circuit) {
  const Graph &old = circuit.graph;
  auto masksAConstant = [&](NodeId id) {
    return old[id].is(Opcode::Xor) && old[old[id].operands[0]].kind == Node::Constant &&
           old[old[id].operands[1]].kind == Node::Random;
  };
  if (circuit.shares != 2 || !circuit.incomplete.empty() || old.size() < kLargeCircuit ||
      llvm::none_of(llvm::seq<NodeId>(old.size()), masksAConstant))
    return std::nullopt;
  Circuit general = circuit;
  general.rebuild([&](Graph &graph, NodeId id, Node node, ArrayRef<NodeId>) {
    if (masksAConstant(id))
      node.operands[0] = graph.variable(Node::Public, node.bits);
    return graph.add(std::move(node));
  });
  // The constants themselves are still in that graph.
  general.rebuild(
      [](Graph &graph, NodeId, Node node, ArrayRef<NodeId>) { return graph.add(std::move(node)); });
  return general;
}

Proof proofOf(const Circuit &circuit, const Verdict &verdict, bool usesUniformState,
              Annotate annotate) {
  Proof proof{"", verdict.kind, describe(circuit, verdict, annotate)};
  if (usesUniformState)
    proof.report["uniform_state"] = true;
  return proof;
}

std::optional<Proof> proveByUniformState(Circuit circuit, Property property, const Budget &budget) {
  const Verdict whole = provedAtOnce(circuit);
  dropProbesOnUniformState(circuit, property, budget);
  if (!circuit.probes.empty())
    return std::nullopt;
  return proofOf(circuit, whole, /*usesUniformState=*/true, nullptr);
}

/// A mistake in a round shows first where the least is computed. Later probes would take the search
/// all its time.
std::optional<Proof> findEarlyLeak(Circuit circuit, Property property, Budget budget,
                                   const Verdict &whole, Annotate annotate) {
  constexpr size_t kEarliest = 32;
  constexpr double kSeconds = 2, kPatience = 0.1;
  const double dropped = whole.totalSets - countSets(circuit);
  std::ranges::stable_sort(circuit.probes, {},
                           [](const Probe &probe) { return std::ranges::max(probe.values); });
  circuit.probes.resize(std::min(circuit.probes.size(), kEarliest));
  budget.deadline = std::min(budget.deadline, Budget::after(kSeconds));
  Verdict verdict = search(circuit, property, budget, kPatience);
  if (verdict.kind != Verdict::Leak)
    return std::nullopt;
  verdict.decidedSets += dropped;
  verdict.totalSets = whole.totalSets;
  return proofOf(circuit, verdict, /*usesUniformState=*/true, annotate);
}

/// Tries each method in turn.
Proof decide(Circuit &circuit, Property property, ArrayRef<Probe> outputs, const Budget &budget,
             double patience, Annotate annotate) {
  const Verdict whole = provedAtOnce(circuit);
  dropProbesOnUniformState(circuit, property, budget);
  const double dropped = whole.totalSets - countSets(circuit);
  if (dropped > 0 && circuit.probes.empty() && circuit.incomplete.empty())
    return proofOf(circuit, whole, /*usesUniformState=*/true, nullptr);
  if (dropped > 0 && circuit.graph.size() >= kLargeCircuit)
    if (std::optional<Proof> leak = findEarlyLeak(circuit, property, budget, whole, annotate))
      return *leak;
  if (std::optional<json::Object> report = certify(circuit, property, outputs, budget))
    return {"", Verdict::Proved, std::move(*report)};
  if (provesByProducts(circuit, property, outputs, budget))
    return proofOf(circuit, whole, dropped > 0, nullptr);
  if (provesByMultiplexers(circuit, property, budget))
    return proofOf(circuit, whole, dropped > 0, nullptr);
  Verdict verdict = search(circuit, property, budget, patience);
  verdict.decidedSets += dropped;
  verdict.totalSets += dropped;
  return proofOf(circuit, verdict, dropped > 0, annotate);
}

} // namespace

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
  auto isOutput = [](const Probe &probe) { return probe.kind == Probe::OutputShare; };
  auto outputs = llvm::filter_to_vector<0>(circuit.probes, isOutput);
  if (property == Property::Probing)
    llvm::erase_if(circuit.probes, isOutput);
  circuit.dropWeakerProbes();
  if (property != Property::Probing)
    dropRepeatedParts(circuit, property, budget);
  // `make` may give up, and is not asked if the proof is known.
  auto once = [&](const Circuit &own, llvm::function_ref<std::optional<Proof>()> make) {
    std::string key = own.digest() + "-" + nameOf(property).str() + own.incomplete;
    if (auto earlier = known.find(key); earlier != known.end())
      return std::optional(earlier->second);
    std::optional<Proof> proof = own.incomplete.empty() ? recall(key) : std::nullopt;
    if (!proof) {
      proof = make();
      if (!proof)
        return proof;
      proof->key = key;
      if (proof->holds())
        remember(*proof);
    }
    if (own.recombines)
      proof->report["recombines"] = true;
    proof->report["property"] = nameOf(property);
    proof->report["place"] = json::Object(place);
    return std::optional(known.try_emplace(key, *proof).first->second);
  };
  if (std::optional<Circuit> general = withAnyConstantsUnderMasks(circuit)) {
    std::optional<Proof> proof =
        once(*general, [&] { return proveByUniformState(*general, property, budget); });
    if (proof && proof->holds())
      return *proof;
  }
  return *once(circuit, [&]() -> std::optional<Proof> {
    return decide(circuit, property, outputs, budget, patience, annotate);
  });
}

Verdict::Kind Proofs::worst() const {
  Verdict::Kind kind = Verdict::Proved;
  for (const auto &[key, proof] : kept)
    kind = std::max(kind, proof.kind);
  return kind;
}

json::Array Proofs::parts() const {
  json::Array reports;
  for (const auto &[key, proof] : kept)
    reports.push_back(json::Object(proof.report));
  return reports;
}
