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
// witness. The attribute `proof.whole` on the module asks for that from the start.

#include "passes/Passes.h"
#include "passes/Proof/Flow.h"
#include "passes/Proof/Openings.h"
#include "passes/Proof/Promises.h"
#include "passes/Proof/Proofs.h"
#include "passes/Support/Effects.h"
#include "passes/Support/Output.h"

#include <set>

namespace maskc {
#define GEN_PASS_DEF_PROVE
#include "passes/Passes.h.inc"

namespace {
using namespace proof;
using mask::LeafOp;
namespace json = llvm::json;

/// What tells the check of the binary which facts it may take from this source.
json::Object describeForBinary(ArrayRef<LeafOp> leaves) {
  bool spreadsSigns = false;
  std::set<unsigned> widths;
  for (LeafOp leaf : leaves) {
    if (!leaf.getBuiltin()) {
      leaf.walk([&](mask::WordSarOp) { spreadsSigns = true; });
      continue;
    }
    for (Value input : Boundary::of(leaf).inputs)
      if (!mask::modulusOf(input.getType()))
        widths.insert(mask::bitsOf(input.getType()) % mask::kRegisterBits);
  }
  widths.erase(0);
  return json::Object{{"spreads_signs", spreadsSigns}, {"narrow_widths", json::Array(widths)}};
}

class Prover {
public:
  Prover(ModuleOp module, Budget budget, double patience, StringRef cacheFolder)
      : module(module), budget(budget), proofs(budget, patience, cacheFolder) {}

  json::Object run(Claim property) {
    bool asWhole = module->hasAttr("proof.whole");
    SmallVector<LeafOp> leaves = outermostLeaves(module);
    // A gadget that is written share by share is all that its entry holds.
    bool isOneLeaf = leaves.size() == 1 && !leaves.front().getBuiltin() &&
                     leaves.front().getClaim() != Claim::SNI &&
                     leaves.front().getClaim() != Claim::PINI;
    std::string obstacle = asWhole     ? "the whole was asked for"
                           : isOneLeaf ? "it is one leaf"
                                       : compose(leaves, property);
    json::Object result{{"method", "composition"}};
    if (!obstacle.empty()) {
      result = json::Object{{"method", "whole"}, {"not_composed", obstacle}};
      proveWhole(property);
    }
    json::Array declassified;
    module.walk([&](LeafOp leaf) {
      if (isUnmasking(leaf) && !mask::isUnmasked(leaf))
        declassified.push_back(describePlace(leaf.getLoc()));
    });
    if (proofs.worst() == Verdict::Cited)
      result["fresh_shares"] = json::Array(freshShares);
    result["for_binary"] = describeForBinary(leaves);
    result["verdict"] = nameOf(proofs.worst());
    result["only_too_large"] =
        proofs.worst() == Verdict::Undecided && hasSeenAll && proofs.areAllSampled();
    result["parts"] = proofs.parts();
    result["declassified"] = std::move(declassified);
    return result;
  }

private:
  /// If the proof holds, or `always`, it becomes a part of the verdict.
  Verdict::Kind prove(Operation *code, Claim property, bool always) {
    Circuit circuit = extract(code, budget);
    if (auto leaf = dyn_cast<LeafOp>(code); leaf && leaf.getBuiltin() && circuit.inputs.empty()) {
      uint32_t modulus = circuit.outputs.empty() ? 0 : circuit.outputs.front().modulus;
      if (takeFreshSharesAsInputs(circuit)) {
        freshLeaves.insert(code);
        freshShares.insert(modulus ? "modq" : "mod2k");
      }
    }
    llvm::SetVector<Operation *> unmaskings = circuit.unmaskings;
    Proof proof = proofs.prove(std::move(circuit), property, describePlace(code->getLoc()));
    if (proof.holds() || always)
      proofs.keep(proof);
    else if (proof.kind == Verdict::Undecided)
      unproved = proof;
    Verdict::Kind kind = proof.kind;
    for (Operation *unmasking : unmaskings)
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
      if (kind <= Verdict::Cited)
        return property;
      if (kind == Verdict::Undecided || isRecombining(leaf) || freshLeaves.contains(leaf))
        break;
    }
    return Claim::None;
  }

  static std::string at(Operation *op) {
    FileLineColRange place = placeOf(op->getLoc());
    return place ? "the gadget at line " + std::to_string(place.getStartLine()) : "a gadget";
  }

  /// Returns why the rules do not give `property`, or nothing if they do.
  std::string compose(ArrayRef<LeafOp> leaves, Claim property) {
    if (Operation *op = findBrokenPromise(module, leaves))
      return at(op) + " passes one array twice, or gives a share mod q that may not be reduced";
    DenseSet<Operation *> sni;
    bool needsFlow = property == Claim::SNI;
    for (LeafOp leaf : leaves) {
      Claim proved = proveLeaf(leaf);
      if (proved == Claim::None)
        return at(leaf) + " was not proved SNI or PINI";
      needsFlow |= isRecombining(leaf);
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
    auto isFresh = [&](Operation *leaf) { return freshLeaves.contains(leaf); };
    for (LeafOp leaf : llvm::make_filter_range(leaves, isRecombining))
      for (Value input : Boundary::of(leaf).inputs)
        if (llvm::none_of(flow.leavesBehind(input), isFresh))
          return at(leaf) + " recombines a secret that no fresh shares are known to hide";
    func::FuncOp entry = mask::entryOf(module);
    for (BlockArgument argument : entry.getArguments())
      if (property == Claim::SNI && mask::directionOf(entry, argument.getArgNumber()) != "in" &&
          reachesEntry(argument))
        return "an input may reach an output without passing an SNI gadget";
    return "";
  }

  void proveWhole(Claim property) {
    proofs.keepNone();
    // A leaf that used up the time says more about the coverage than a whole that had none.
    hasSeenAll = !unproved || !budget.isSpent();
    if (!hasSeenAll)
      proofs.keep(*unproved);
    else
      prove(mask::entryOf(module), property, /*always=*/true);
  }

  ModuleOp module;
  Budget budget;
  Proofs proofs;
  std::optional<Proof> unproved;
  bool hasSeenAll = true;
  /// The leaves that draw the shares of a conversion, and the kinds of those shares.
  DenseSet<Operation *> freshLeaves;
  std::set<std::string> freshShares;
};

struct Prove : impl::ProveBase<Prove> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto write = [&](raw_ostream &os) -> LogicalResult {
      FailureOr<Claim> wanted = propertyNamed(property, module.getLoc());
      if (failed(wanted))
        return failure();
      if (!mask::entryOf(module))
        return emitError(module.getLoc(), "there is no entry: run mask-wrap-entry first");
      Prover prover(module, Budget::of(seconds, mebibytes), patience, cache);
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
