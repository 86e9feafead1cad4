//===- Report.cpp - Verdicts as JSON, for the driver ----------------------===//

#include "verifier/prover/Report.h"

#include "support/Diagnostic.h"

#include <set>

using namespace maskc;
using namespace maskc::proof;
namespace json = llvm::json;

StringRef proof::nameOf(Verdict::Kind kind) {
  return std::array{"proved", "reduced", "cited", "undecided", "leak"}[kind];
}

static std::string nameOfShare(const Circuit &circuit, uint64_t input, unsigned share) {
  return jsonText(llvm::formatv("share {0} of {1}", share, circuit.inputs[input].name).str());
}

/// The shares that the values are computed from, which tells apart two runs of one line.
static json::Array sharesBehind(const Circuit &circuit, const Probe &probe) {
  json::Array names;
  for (NodeId id : circuit.graph.cone(probe.values))
    if (const Node &node = circuit.graph[id]; node.kind == Node::Share)
      names.push_back(nameOfShare(circuit, node.value, node.share));
  return names;
}

static json::Object describeProbe(const Circuit &circuit, const Probe &probe) {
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

static json::Object describeWitness(const Circuit &circuit, const Verdict &verdict) {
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

json::Object proof::describe(const Circuit &circuit, const Verdict &verdict, Annotate annotate) {
  json::Object object{{"verdict", nameOf(verdict.kind)},
                      {"decided_sets", verdict.decidedSets},
                      {"total_sets", verdict.totalSets},
                      {"secure_up_to", verdict.secureUpTo}};
  if (verdict.kind == Verdict::Narrowed)
    object["bits"] = verdict.bits;
  if (verdict.kind == Verdict::Undecided)
    object["reason"] = verdict.reason;
  if (verdict.sampledSets)
    object["sampled_sets"] = verdict.sampledSets;
  if (verdict.sampledSets || verdict.kind == Verdict::Leak)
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
