//===- Prove.cpp - Prove a property of the entry --------------------------===//
// Requires: the mask-prepare-proof pipeline has run, so regions are fused as they will be compiled.
// Ensures:  a verdict in JSON. The IR is unchanged.
//
// It first proves each leaf, and composes them. A probe in a PINI leaf or in sharewise code needs
// one share index, the same of all its sources (Flow.h). A probe in an SNI leaf needs one index of
// each input. So t probes need at most t indices of any source, provided that the inputs of an SNI
// leaf have no source in common. That is NI, and so probing security. It is SNI if no output
// reaches an input of the entry, and PINI if at most one input of each SNI leaf does.
//
// Where those rules do not apply, it proves the whole entry as one circuit, which also gives a
// witness.

#include "passes/Passes.h"
#include "passes/Proof/Flow.h"
#include "passes/Proof/Report.h"
#include "passes/Support/Effects.h"
#include "passes/Support/Output.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

namespace maskc {
#define GEN_PASS_DEF_PROVE
#include "passes/Passes.h.inc"

namespace {
using namespace proof;
using mask::LeafOp;
namespace json = llvm::json;

struct Proof {
  Verdict::Kind kind;
  json::Object report;

  bool holds() const { return kind <= Verdict::Narrowed; }
};

class Prover {
public:
  Prover(ModuleOp module, Budget budget, double patience, StringRef cacheFolder)
      : module(module), budget(budget), patience(patience), cacheFolder(cacheFolder) {}

  json::Object run(Claim property) {
    SmallVector<LeafOp> leaves = outermostLeaves(module);
    // A gadget that is written share by share is all that its entry holds.
    bool isOneLeaf = leaves.size() == 1 && !leaves.front().getBuiltin() &&
                     leaves.front().getClaim() != Claim::SNI &&
                     leaves.front().getClaim() != Claim::PINI;
    std::string obstacle = isOneLeaf ? "it is one leaf" : compose(leaves, property);
    json::Object result{{"method", "composition"}};
    if (!obstacle.empty()) {
      result = json::Object{{"method", "whole"}, {"not_composed", obstacle}};
      proveWhole(property);
    }
    Verdict::Kind kind = Verdict::Proved;
    json::Array reports, declassified;
    for (auto &[key, proof] : parts) {
      kind = std::max(kind, proof.kind);
      reports.push_back(std::move(proof.report));
    }
    module.walk([&](LeafOp leaf) {
      if (isUnmasking(leaf))
        declassified.push_back(describePlace(leaf.getLoc()));
    });
    result["verdict"] = nameOf(kind);
    result["parts"] = std::move(reports);
    result["declassified"] = std::move(declassified);
    return result;
  }

private:
  std::string pathOf(StringRef key) const { return (cacheFolder + "/" + key + ".json").str(); }

  std::optional<Proof> recall(StringRef key) const {
    auto file = llvm::MemoryBuffer::getFile(pathOf(key));
    if (cacheFolder.empty() || !file)
      return std::nullopt;
    std::optional<json::Value> value = llvm::expectedToOptional(json::parse((*file)->getBuffer()));
    json::Object *report = value ? value->getAsObject() : nullptr;
    if (!report || report->getString("verdict") != nameOf(Verdict::Proved))
      return std::nullopt;
    (*report)["cached"] = true;
    return Proof{Verdict::Proved, *report};
  }

  /// A cache that cannot be written only costs time.
  void remember(StringRef key, const json::Object &report) const {
    if (!cacheFolder.empty())
      llvm::consumeError(llvm::writeToOutput(pathOf(key), [&](raw_ostream &os) {
        os << json::Value(json::Object(report));
        return llvm::Error::success();
      }));
  }

  /// If the proof holds, or `always`, it becomes a part of the verdict.
  Verdict::Kind prove(Operation *code, Claim property, bool always) {
    Circuit circuit = extract(code, budget.maxWeight);
    // An output is one of the values, and only simulation tells it from them.
    if (property == Claim::Probing)
      llvm::erase_if(circuit.probes,
                     [](const Probe &probe) { return probe.kind == Probe::OutputShare; });
    circuit.dropWeakerProbes();
    std::string key = circuit.digest() + "-" + stringifyClaim(property).str();
    if (!circuit.incomplete.empty())
      key += circuit.incomplete;
    if (!known.contains(key)) {
      std::optional<Proof> proof = circuit.incomplete.empty() ? recall(key) : std::nullopt;
      if (!proof) {
        Verdict verdict = search(circuit, property, budget, patience);
        proof = {verdict.kind, describe(circuit, verdict)};
        if (verdict.kind == Verdict::Proved)
          remember(key, proof->report);
      }
      proof->report["property"] = stringifyClaim(property);
      proof->report["place"] = describePlace(code->getLoc());
      known.try_emplace(key, *proof);
    }
    Proof proof = known.at(key);
    if (proof.holds() || always)
      parts.try_emplace(key, proof);
    Verdict::Kind kind = proof.kind;
    for (Operation *unmasking : circuit.unmaskings)
      kind = std::max(kind, prove(unmasking, Claim::PINI, always));
    return kind;
  }

  /// What is proved of `leaf` that composes: SNI, PINI, or nothing.
  Claim proveLeaf(LeafOp leaf) {
    if (leaf.getClaim() == Claim::Probing)
      return Claim::None;
    bool isSni = leaf.getClaim() == Claim::SNI;
    for (Claim property : {isSni ? Claim::SNI : Claim::PINI, isSni ? Claim::PINI : Claim::SNI}) {
      Verdict::Kind kind = prove(leaf, property, /*always=*/false);
      if (kind <= Verdict::Narrowed)
        return property;
      if (kind == Verdict::Undecided) {
        unproved = {leaf, property};
        break;
      }
    }
    return Claim::None;
  }

  static std::string at(Operation *op) {
    FileLineColRange place = placeOf(op->getLoc());
    return place ? "the gadget at line " + std::to_string(place.getStartLine()) : "a gadget";
  }

  /// Returns why the rules do not give `property`, or nothing if they do.
  std::string compose(ArrayRef<LeafOp> leaves, Claim property) {
    DenseSet<Operation *> sni;
    bool needsFlow = property == Claim::SNI;
    for (LeafOp leaf : leaves) {
      Claim proved = proveLeaf(leaf);
      if (proved == Claim::None)
        return at(leaf) + " was not proved SNI or PINI";
      if (proved == Claim::SNI) {
        sni.insert(leaf);
        needsFlow |= Boundary::of(leaf).inputs.size() > 1;
      }
    }
    if (!needsFlow)
      return "";

    Flow flow(module, [&](LeafOp leaf) { return sni.contains(leaf); });
    auto reachesEntry = [&](Value value) { return flow.reachesEntry(value); };
    for (LeafOp leaf :
         llvm::make_filter_range(leaves, [&](LeafOp leaf) { return sni.contains(leaf); })) {
      SmallVector<Value> inputs = Boundary::of(leaf).inputs;
      if (flow.overlapAmong(inputs))
        return at(leaf) + " is SNI, and its inputs may depend on each other";
      if (property == Claim::PINI && llvm::count_if(inputs, reachesEntry) > 1)
        return at(leaf) + " is SNI, and needs a refresh on all its inputs but one to be PINI";
    }
    func::FuncOp entry = mask::entryOf(module);
    for (BlockArgument argument : entry.getArguments())
      if (property == Claim::SNI && mask::directionOf(entry, argument.getArgNumber()) != "in" &&
          reachesEntry(argument))
        return "an input may reach an output without passing an SNI gadget";
    return "";
  }

  void proveWhole(Claim property) {
    parts.clear();
    // A leaf that used up the time says more about the coverage than a whole that had none.
    if (unproved.first && budget.isSpent())
      prove(unproved.first, unproved.second, /*always=*/true);
    else
      prove(mask::entryOf(module), property, /*always=*/true);
  }

  ModuleOp module;
  Budget budget;
  double patience;
  StringRef cacheFolder;
  llvm::StringMap<Proof> known;
  std::map<std::string, Proof> parts;
  std::pair<Operation *, Claim> unproved;
};

Budget budgetOf(double seconds, uint64_t mebibytes) {
  // Generous estimates of the bytes for each point, gate and node, with room for all three at once.
  constexpr uint64_t kPerPoint = 256, kPerGate = 2048, kPerNode = 1024;
  constexpr unsigned kExactBits = 24, kSearchBits = 18;
  uint64_t bytes = std::max<uint64_t>(mebibytes, 1) << 20;
  unsigned exactBits = std::min(kExactBits, llvm::Log2_64(bytes / kPerPoint));
  return {.deadline = Budget::after(seconds),
          .exactBits = exactBits,
          .searchBits = std::min(kSearchBits, exactBits),
          .maxGates = bytes / kPerGate,
          .maxWeight = bytes / kPerNode};
}

struct Prove : impl::ProveBase<Prove> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto write = [&](raw_ostream &os) -> LogicalResult {
      std::optional<Claim> wanted = mask::symbolizeClaim(property);
      if (!wanted || wanted == Claim::None)
        return emitError(module.getLoc(), "the property must be probing, ni, sni or pini");
      if (!mask::entryOf(module))
        return emitError(module.getLoc(), "there is no entry: run mask-wrap-entry first");
      Prover prover(module, budgetOf(seconds, mebibytes), patience, cache);
      os << llvm::formatv("{0:2}\n", json::Value(prover.run(*wanted)));
      return success();
    };
    if (failed(writeFile(module, output, write)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace maskc
