//===- Prove.cpp - Prove a property of the entry --------------------------===//
// It first proves each leaf, and composes them. A probe in a PINI leaf or in sharewise code needs
// one share index, the same of all its sources (Flow.h). A probe in an SNI leaf needs one index of
// each input. So t probes need at most t indices of any source, provided that the inputs of an SNI
// leaf have no source in common. That is NI, and so probing security. It is SNI if no output
// reaches an input of the entry, and PINI if at most one input of each SNI leaf does.
//
// Where those rules do not apply, it proves the whole entry as one circuit.

#include "passes/Analysis/Effects.h"
#include "passes/Passes.h"
#include "passes/Utils/Output.h"
#include "passes/Verify/Flow.h"
#include "passes/Verify/Interpreter.h"
#include "support/Diagnostic.h"
#include "verifier/prover/Openings.h"
#include "verifier/prover/Proofs.h"

#include <set>

namespace maskc {
#define GEN_PASS_DEF_PROVE
#include "passes/Passes.h.inc"

namespace {
using namespace proof;
using namespace mask;
namespace json = llvm::json;
/// The modulus of the operand of a sharewise region that `value` is a share or a row of.
std::optional<uint32_t> modulusBehind(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto region = argument ? dyn_cast<SharewiseOp>(argument.getOwner()->getParentOp()) : nullptr;
  if (!region || argument.getArgNumber() == 0)
    return std::nullopt;
  return modulusOf(sharingIn(region.getOperand(argument.getArgNumber() - 1).getType()));
}

bool isBelow(Value word, uint32_t q) {
  llvm::SetVector<Value> origins;
  origins.insert(word);
  for (size_t next = 0; next < origins.size(); ++next) {
    Value value = origins[next];
    Operation *op = value.getDefiningOp();
    auto binary = dyn_cast_if_present<BinaryWordOp>(op);
    auto resize = dyn_cast_if_present<WordResizeOp>(op);
    std::optional<uint32_t> modulus =
        binary   ? binary.getModulus()
        : resize ? resize.getModulus()
                 : modulusBehind(isa_and_present<memref::LoadOp>(op) ? op->getOperand(0) : value);
    if (modulus ? *modulus <= q : constantOf(value).value_or(lowBits(bitsOf(value.getType()))) < q)
      continue;
    auto loop = dyn_cast<scf::ForOp>(op ? op : value.getParentBlock()->getParentOp());
    if (resize && isSecret(op->getOperand(0).getType())) {
      origins.insert(op->getOperand(0));
    } else if (loop && value != loop.getInductionVar()) {
      unsigned number = op ? cast<OpResult>(value).getResultNumber()
                           : cast<BlockArgument>(value).getArgNumber() - 1;
      origins.insert(loop.getInitArgs()[number]);
      origins.insert(loop.getYieldedValues()[number]);
    } else if (isa_and_present<scf::IfOp, DomainOp>(op)) {
      for (Region &region : op->getRegions())
        origins.insert(
            region.front().getTerminator()->getOperand(cast<OpResult>(value).getResultNumber()));
    } else {
      return false;
    }
  }
  return true;
}

bool keepsSharesReduced(SharewiseOp region) {
  for (auto [type, word] :
       llvm::zip(region.getResultTypes(), region.getBody()->getTerminator()->getOperands()))
    if (modulusOf(type) && !isBelow(word, *modulusOf(type)))
      return false;
  // Only the compiler stores whole words in such a row, and it keeps them in range.
  auto storesUnreduced = [](memref::StoreOp store) {
    std::optional<uint32_t> q = modulusBehind(store.getMemRef());
    return q && !isBelow(store.getValue(), *q);
  };
  // The expansion of a sum sizes its words for operands below q.
  auto addsUnreduced = [](BinaryWordOp op) {
    std::optional<uint32_t> q = op.getModulus();
    return q && op.getOpcode() != Opcode::Mul &&
           !llvm::all_of(op->getOperands(), [&](Value word) { return isBelow(word, *q); });
  };
  return !anyOpIn(region, storesUnreduced) && !anyOpIn(region, addsUnreduced);
}

bool passesAnArrayTwice(func::CallOp call) {
  for (auto [index, array] : llvm::enumerate(call.getOperands()))
    if (isa<MemRefType>(array.getType()) && llvm::count(call.getOperands(), array) > 1 &&
        mayWrite(calleeOf(call).getArgument(index)))
      return true;
  return false;
}

/// A leaf is proved for arrays that are apart, and for shares mod q that are below q. Returns a
/// call or a sharewise region that may give it others, or null.
Operation *findBrokenAssumption(ModuleOp module, ArrayRef<LeafOp> leaves) {
  bool leavesTakeArrays = llvm::any_of(leaves, [](LeafOp leaf) { return !leaf.getBuiltin(); });
  Operation *culprit = nullptr;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    auto region = dyn_cast<SharewiseOp>(op);
    if ((call && leavesTakeArrays && passesAnArrayTwice(call)) ||
        (region && !keepsSharesReduced(region)))
      culprit = op;
    return isa<LeafOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  return culprit;
}

json::Object describePlace(Location loc) {
  json::Object place{{"text", jsonText(expressionAt(loc))}};
  if (FileLineColRange range = placeOf(loc)) {
    place["file"] = jsonText(range.getFilename());
    place["line"] = range.getStartLine();
    place["column"] = range.getStartColumn();
  }
  return place;
}

/// What tells the check of the binary which facts it may take from this source.
json::Object describeForBinary(ArrayRef<LeafOp> leaves) {
  bool spreadsSigns = false;
  std::set<unsigned> widths;
  for (LeafOp leaf : leaves) {
    if (!leaf.getBuiltin()) {
      leaf.walk([&](WordSarOp) { spreadsSigns = true; });
      continue;
    }
    for (Value input : Boundary::of(leaf).inputs)
      if (!modulusOf(input.getType()))
        widths.insert(bitsOf(input.getType()) % kRegisterBits);
  }
  widths.erase(0);
  return json::Object{{"spreads_signs", spreadsSigns}, {"narrow_widths", json::Array(widths)}};
}

class Prover {
public:
  Prover(ModuleOp module, Budget budget, double patience, StringRef cacheFolder)
      : module(module), budget(budget), proofs(budget, patience, cacheFolder) {}

  json::Object run(Property property, bool asWhole) {
    SmallVector<LeafOp> leaves = outermostLeaves(module);
    // A gadget that is written share by share is all that its entry holds.
    bool isOneLeaf = leaves.size() == 1 && !leaves.front().getBuiltin() &&
                     propertyOf(leaves.front()) != Property::SNI &&
                     propertyOf(leaves.front()) != Property::PINI;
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
      if (isUnmasking(leaf) && !isUnmasked(leaf))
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
  Verdict::Kind prove(Operation *code, Property property, bool always) {
    SourceCircuit circuit = extract(code, budget);
    if (auto leaf = dyn_cast<LeafOp>(code); leaf && leaf.getBuiltin() && circuit.inputs.empty()) {
      uint32_t modulus = circuit.outputs.empty() ? 0 : circuit.outputs.front().modulus;
      if (takeFreshSharesAsInputs(circuit)) {
        freshLeaves.insert(code);
        freshShares.insert(modulus ? "modq" : "mod2k");
      }
    }
    llvm::SetVector<Operation *> unmaskings = circuit.unmaskings;
    auto locate = [](const Probe &probe, json::Object &object) {
      for (auto &[key, value] : opOf(probe) ? describePlace(opOf(probe)->getLoc()) : json::Object())
        object.try_emplace(key, value);
    };
    Proof proof = proofs.prove(std::move(circuit), property, describePlace(code->getLoc()), locate);
    if (proof.holds() || always)
      proofs.keep(proof);
    else if (proof.kind == Verdict::Undecided)
      unproved = proof;
    Verdict::Kind kind = proof.kind;
    for (Operation *unmasking : unmaskings)
      kind = std::max(kind, prove(unmasking, Property::PINI, always));
    return kind;
  }

  /// What is proved of `leaf` that composes: SNI, PINI, or nothing.
  Property proveLeaf(LeafOp leaf) {
    if (propertyOf(leaf) == Property::Probing)
      return Property::None;
    bool isSni = propertyOf(leaf) == Property::SNI;
    for (Property property :
         {isSni ? Property::SNI : Property::PINI, isSni ? Property::PINI : Property::SNI}) {
      Verdict::Kind kind = prove(leaf, property, /*always=*/false);
      if (kind <= Verdict::Cited)
        return property;
      if (kind == Verdict::Undecided || leaf.getRecombines() || freshLeaves.contains(leaf))
        break;
    }
    return Property::None;
  }

  static std::string at(Operation *op) {
    FileLineColRange place = placeOf(op->getLoc());
    return place ? "the gadget at line " + std::to_string(place.getStartLine()) : "a gadget";
  }

  /// Returns why the rules do not give `property`, or nothing if they do.
  std::string compose(ArrayRef<LeafOp> leaves, Property property) {
    if (Operation *op = findBrokenAssumption(module, leaves))
      return at(op) + " passes one array twice, or gives a share mod q that may not be reduced";
    DenseSet<Operation *> sni;
    bool needsFlow = property == Property::SNI;
    for (LeafOp leaf : leaves) {
      Property proved = proveLeaf(leaf);
      if (proved == Property::None)
        return at(leaf) + " was not proved SNI or PINI";
      needsFlow |= leaf.getRecombines();
      if (proved == Property::SNI) {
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
      if (property == Property::PINI && llvm::count_if(inputs, reachesEntry) > 1)
        return at(leaf) + " is SNI, and needs a refresh on all its inputs but one to be PINI";
    }
    auto isFresh = [&](Operation *leaf) { return freshLeaves.contains(leaf); };
    auto recombines = [](LeafOp leaf) { return leaf.getRecombines(); };
    for (LeafOp leaf : llvm::make_filter_range(leaves, recombines))
      for (Value input : Boundary::of(leaf).inputs)
        if (llvm::none_of(flow.leavesBehind(input), isFresh))
          return at(leaf) + " recombines a secret that no fresh shares are known to hide";
    for (BlockArgument argument : entryOf(module).getArguments())
      if (property == Property::SNI && directionOf(argument) != Direction::In &&
          reachesEntry(argument))
        return "an input may reach an output without passing an SNI gadget";
    return "";
  }

  void proveWhole(Property property) {
    proofs.keepNone();
    // A leaf that used up the time says more about the coverage than a whole that had none.
    hasSeenAll = !unproved || !budget.isSpent();
    if (!hasSeenAll)
      proofs.keep(*unproved);
    else
      prove(entryOf(module), property, /*always=*/true);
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
      Property wanted = propertyNamed(property);
      if (wanted == Property::None)
        return emitError(module.getLoc(), "the property must be probing, ni, sni or pini");
      if (!requireEntry(module))
        return failure();
      Prover prover(module, Budget::of(seconds, mebibytes), patience, cache);
      os << llvm::formatv("{0:2}\n", json::Value(prover.run(wanted, whole)));
      return success();
    };
    if (failed(writeFile(module, output, write)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace maskc
