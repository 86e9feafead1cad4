//===- certify.cpp - Certificates and the search, side by side ------------===//
// Reads one circuit a line, as test_certificates.py writes them, and answers with one line of JSON.
// For each property it says whether the certificate that was found is accepted, and what the search
// finds alone. It also corrupts certificates, and counts those that are still accepted.

#include "verifier/prover/Certify.h"
#include "verifier/prover/Search.h"

#include <iostream>
#include <random>

using namespace maskc;
using namespace maskc::proof;
namespace json = llvm::json;

namespace {

constexpr uint64_t kMebibytes = 1024;

/// A step is [operation, bits, modulus, value, operands].
Circuit circuitOf(const json::Object &request) {
  Circuit circuit;
  circuit.shares = *request.getInteger("shares");
  NodeIds nodes;
  auto nodesOf = [&](const json::Value &positions) {
    return llvm::map_to_vector<4>(*positions.getAsArray(),
                                  [&](const json::Value &at) { return nodes[*at.getAsInteger()]; });
  };
  for (const json::Value &step : *request.getArray("steps")) {
    const json::Array &fields = *step.getAsArray();
    StringRef name = *fields[0].getAsString();
    Node node{.kind = name == "share"      ? Node::Share
                      : name == "random"   ? Node::Random
                      : name == "constant" ? Node::Constant
                      : name == "resize"   ? Node::Resize
                      : name == "lookup"   ? Node::Lookup
                                           : Node::Binary,
              .opcode = enumNamed<Opcode>(kOpcodeNames, name).value_or(Opcode::And),
              .bits = static_cast<unsigned>(*fields[1].getAsInteger()),
              .modulus = static_cast<uint32_t>(*fields[2].getAsInteger()),
              .value = static_cast<uint64_t>(*fields[3].getAsInteger())};
    llvm::append_range(node.operands, nodesOf(fields[4]));
    if (node.kind == Node::Share) {
      node.value = nodes.size() / circuit.shares;
      node.share = nodes.size() % circuit.shares;
      if (node.share == 0)
        circuit.inputs.push_back({{"", {}, true, node.modulus}, static_cast<unsigned>(node.value)});
    }
    nodes.push_back(circuit.graph.add(node));
    if (node.kind == Node::Share)
      circuit.inputs.back().shares.push_back(nodes.back());
  }
  for (const json::Value &values : *request.getArray("probes"))
    circuit.probes.push_back({.kind = Probe::Value, .values = nodesOf(values)});
  for (auto [share, value] : llvm::enumerate(nodesOf(*request.get("output"))))
    circuit.probes.push_back(
        {.kind = Probe::OutputShare, .values = {value}, .share = static_cast<unsigned>(share)});
  if (std::optional<bool> isBoolean = request.getBoolean("opens")) {
    const Node share = circuit.graph[nodes.front()];
    circuit.openings.push_back({circuit.inputs[0].shares, *isBoolean,
                                circuit.graph.variable(Node::Public, share.bits, share.modulus)});
  }
  circuit.dropWeakerProbes();
  return circuit;
}

class Corrupter {
public:
  explicit Corrupter(unsigned seed) : chance(seed) {}

  /// Changes one field. Gives the kind of change, or nothing if it drew one that does not apply.
  StringRef corrupt(Certificate &certificate, const Circuit &circuit) {
    if (certificate.parts.empty())
      return "";
    auto part = std::next(certificate.parts.begin(), below(certificate.parts.size()));
    std::vector<Step> &steps = pick(part->second.derivations);
    Price &price = pick(part->second.prices);
    Step none{}, &step = steps.empty() ? none : pick(steps);
    size_t nodes = circuit.graph.size() + 2;
    switch (below(16)) {
    case 0:
      return change(price.owner, circuit.shares + 1, "owner");
    case 1:
      return step.rule == Step::Split
                 ? change(part->second.prices[step.probes[0]].partner, circuit.shares, "partner")
                 : "";
    case 2:
      return change(price.rank, circuit.probes.size(), "rank");
    case 3:
      return change(step.gate, nodes, "gate");
    case 4:
      return step.rule == Step::Solve ? change(step.wire, nodes, "wire") : "";
    case 5:
      step.rule = static_cast<Step::Rule>((step.rule + 1 + below(2)) % 3);
      return "rule";
    case 6:
      return step.premises.empty() ? "" : change(pick(step.premises), steps.size() + 1, "premise");
    case 7:
      return drop(step.premises, "no premise");
    case 8:
      return step.probes.empty() ? "" : change(pick(step.probes), circuit.probes.size(), "probe");
    case 9:
      if (steps.empty())
        return "";
      steps.pop_back();
      return "no last step";
    case 10:
      certificate.parts.erase(part);
      return "no part";
    case 11:
      return certificate.identities.empty()
                 ? ""
                 : change(pick(certificate.identities).equal, nodes, "identity");
    case 12:
      return certificate.selections.empty()
                 ? ""
                 : change(pick(certificate.selections).bit, nodes, "selection");
    case 13:
      return certificate.sums.empty() ? "" : drop(pick(certificate.sums).terms, "no term");
    case 14:
      return drop(part->second.derivations, "no derivation");
    default:
      if (step.rule != Step::Pigeonhole)
        return "";
      llvm::fill(step.premises, step.premises.front());
      return "one way only";
    }
  }

private:
  size_t below(size_t bound) { return chance() % bound; }

  template <typename Items>
  typename Items::value_type &pick(Items &items) {
    return items[below(items.size())];
  }

  StringRef change(unsigned &number, size_t bound, StringRef kind) {
    return std::exchange(number, below(bound)) == number ? "" : kind;
  }

  template <typename Items>
  StringRef drop(Items &items, StringRef kind) {
    if (items.empty())
      return "";
    items.erase(items.begin() + below(items.size()));
    return kind;
  }

  std::mt19937 chance;
};

json::Object answer(const json::Object &request, Property property) {
  Circuit circuit = circuitOf(request);
  // The certificate of a mutant's original fits it best, so it is the hardest to refuse.
  Circuit original =
      request.getObject("original") ? circuitOf(*request.getObject("original")) : circuit;
  Property shown = propertyNamed(request.getString("shown").value_or(nameOf(property)));
  Budget budget = Budget::of(60, kMebibytes);
  Certificate own = findCertificate(circuit, property, budget);
  Certificate borrowed = findCertificate(original, shown, budget);
  json::Object result{{"accepted", check(circuit, property, own)},
                      {"borrowed", check(circuit, property, borrowed)}};

  json::Object corruptions;
  Corrupter corrupter(circuit.graph.size());
  for (int64_t left = request.getInteger("corruptions").value_or(0); left > 0; --left) {
    Certificate corrupted = left % 2 ? own : borrowed;
    if (StringRef kind = corrupter.corrupt(corrupted, circuit); !kind.empty())
      corruptions.try_emplace(kind, json::Array())
          .first->second.getAsArray()
          ->push_back(check(circuit, property, corrupted));
  }
  result["corrupted"] = std::move(corruptions);

  if (std::optional<double> seconds = request.getNumber("seconds")) {
    result["search"] = nameOf(search(circuit, property, Budget::of(*seconds, kMebibytes), 0).kind);
  }
  return result;
}

} // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    json::Value request = llvm::cantFail(json::parse(line));
    json::Object answers;
    for (const json::Value &name : *request.getAsObject()->getArray("properties"))
      answers[name.getAsString()->str()] =
          answer(*request.getAsObject(), propertyNamed(*name.getAsString()));
    llvm::outs() << json::Value(std::move(answers)) << "\n";
  }
}
