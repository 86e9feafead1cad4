//===- Prove.cpp - Prove a property of the entry --------------------------===//
// It first proves each leaf, and composes them. A probe in a PINI leaf or in sharewise code needs
// one share index, the same of all its sources (Flow.h). A probe in an SNI leaf needs one index of
// each input. So t probes need at most t indices of any source, provided that the inputs of an SNI
// leaf have no source in common. That is NI, and so probing security. It is SNI if no output
// reaches an input of the entry, and PINI if at most one input of each SNI leaf does. A leaf that
// is SNI with the same indices for all its inputs has, in effect, only one.
//
// Where those rules do not apply, it proves each path through the entry as one circuit (Paths.h),
// or looks for a witness (Instances.h).

#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Steering.h"
#include "passes/Passes.h"
#include "passes/Utils/Output.h"
#include "passes/Verify/Flow.h"
#include "passes/Verify/Freshness.h"
#include "passes/Verify/Instances.h"
#include "passes/Verify/Leaves.h"
#include "passes/Verify/Paths.h"
#include "passes/Verify/Polynomials.h"
#include "passes/Verify/Recombinations.h"
#include "support/Diagnostic.h"
#include "verifier/prover/Openings.h"
#include "verifier/prover/Proofs.h"

#include "llvm/ADT/SetOperations.h"
#include "llvm/Support/SaveAndRestore.h"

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

/// An unmasked function has no leaf whose proof could be wrong for that.
bool passesAnArrayTwice(func::CallOp call) {
  if (isUnmasked(calleeOf(call)))
    return false;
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

/// Whether the verdict lists the assumption that a converted value is below `q`.
bool assumesBelow(ModuleOp module, uint32_t q) {
  DictionaryAttr interface = kInterfaceAttr.of(module);
  ArrayAttr moduli = interface ? interface.getAs<ArrayAttr>("assumed_moduli") : nullptr;
  return moduli && llvm::any_of(moduli.getAsValueRange<IntegerAttr>(),
                                [&](const APInt &own) { return own == q; });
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

/// The widths of the built-in gadgets' inputs, from which the check of the binary makes guesses.
json::Array narrowWidthsOf(ArrayRef<LeafOp> leaves) {
  std::set<unsigned> widths;
  for (LeafOp leaf : leaves)
    for (Value input : leaf.getBuiltin() ? Boundary::of(leaf).inputs : SmallVector<Value>())
      if (!modulusOf(input.getType()))
        widths.insert(bitsOf(input.getType()) % kRegisterBits);
  widths.erase(0);
  return json::Array(widths);
}

/// Whether what each hand-written leaf gives is a sharing of a function of its inputs' secrets.
bool leavesIgnoreMasks(ArrayRef<LeafOp> leaves, const Budget &budget) {
  for (LeafOp leaf : leaves) {
    if (leaf.getBuiltin())
      continue;
    for (Paths paths(leaf, budget); std::optional<SourceCircuit> circuit = paths.next();)
      if (!circuit->unmaskings.empty() || !outputsIgnoreMasks(*circuit, budget))
        return false;
  }
  return true;
}

void locate(const Probe &probe, json::Object &object) {
  for (auto &[key, value] : opOf(probe) ? describePlace(opOf(probe)->getLoc()) : json::Object())
    object.try_emplace(key, value);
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
    // Unrolling such a leaf may take all the time.
    bool leaks = llvm::any_of(leaves, sweepsAnArray) && findsWitness(property);
    std::string obstacle = asWhole     ? "the whole was asked for"
                           : isOneLeaf ? "it is one leaf"
                           : leaks     ? "it leaks"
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
    if (!declassified.empty() && proofs.worst() != Verdict::Leak)
      result["leaves_ignore_masks"] = leavesIgnoreMasks(leaves, budget);
    result["for_binary"] = json::Object{{"narrow_widths", narrowWidthsOf(leaves)},
                                        {"assumed_moduli", json::Array(assumedModuli)}};
    result["verdict"] = nameOf(proofs.worst());
    result["parts"] = proofs.parts();
    result["declassified"] = std::move(declassified);
    return result;
  }

private:
  /// If the proof holds, or `always`, it becomes a part of the verdict.
  Verdict::Kind prove(Operation *code, Property property, bool always, scf::ForOp loop = nullptr) {
    Verdict::Kind kind = Verdict::Proved;
    SmallVector<Proof, 1> held;
    Paths paths(code, budget, loop);
    while (std::optional<SourceCircuit> circuit =
               kind == Verdict::Proved ? paths.next() : std::nullopt) {
      llvm::SetVector<Operation *> unmaskings = circuit->unmaskings;
      Proof proof = provePath(std::move(*circuit), code, property);
      if (always && proof.kind == Verdict::Leak && (!paths.isExact() || !assumedModuli.empty())) {
        proof.report["verdict"] = nameOf(proof.kind = Verdict::Undecided);
        proof.report["reason"] =
            paths.isExact() ? "it may leak, but perhaps only for a value that is not reduced"
                            : "it may leak on a path, but no input was found that takes it";
        proof.report.erase("witness");
      }
      if (proof.holds() || always)
        held.push_back(proof);
      else if (proof.kind == Verdict::Undecided)
        unproved = proof;
      kind = std::max(kind, proof.kind);
      for (Operation *unmasking : unmaskings)
        kind = std::max(kind, prove(unmasking, Property::PINI, always));
    }
    for (const Proof &proof : kind == Verdict::Proved || always ? held : ArrayRef<Proof>())
      proofs.keep(proof);
    return kind;
  }

  Proof provePath(SourceCircuit circuit, Operation *code, Property property) {
    if (auto leaf = dyn_cast<LeafOp>(code); leaf && leaf.getBuiltin() && circuit.inputs.empty() &&
                                            property == Property::PINI &&
                                            takeFreshSharesAsInputs(circuit))
      freshLeaves.insert(code);
    if (code == withOneInput)
      for (Input &input : circuit.inputs)
        input.group = 0;
    return proofs.prove(std::move(circuit), property, describePlace(code->getLoc()), locate);
  }

  /// Looks for one only once.
  bool findsWitness(Property property) {
    constexpr unsigned kInstances = 96;
    constexpr double kPatience = 0.25;
    // The search also tries values that the source has assumed away.
    if (std::exchange(hasSought, true) || !assumedModuli.empty())
      return witness.has_value();
    Budget own = budget;
    own.deadline = Clock::now() + (budget.deadline - Clock::now()) / 4;
    Proofs trials(own, kPatience, "");
    func::FuncOp entry = entryOf(module);
    for (unsigned number = 0; number < kInstances && !witness && !own.isSpent(); ++number) {
      Instance instance = Instance::of(entry, number, own);
      Proof proof = trials.prove(std::move(instance.circuit), property,
                                 describePlace(entry.getLoc()), locate);
      if (proof.kind == Verdict::Leak) {
        json::Array values;
        for (const auto &[name, value] : instance.publicValues)
          values.push_back(json::Object{{"name", jsonText(name)}, {"value", value}});
        (*proof.report.getObject("witness"))["public_inputs"] = std::move(values);
        witness = proof;
      } else if (instance.publicValues.empty()) {
        break;
      }
    }
    return witness.has_value();
  }

  /// What is proved of `leaf` that composes: SNI, PINI, or nothing.
  Property proveLeaf(LeafOp leaf) {
    if (propertyOf(leaf) == Property::Probing)
      return Property::None;
    bool isSni = propertyOf(leaf) == Property::SNI;
    for (Property property :
         {isSni ? Property::SNI : Property::PINI, isSni ? Property::PINI : Property::SNI}) {
      Verdict::Kind kind = prove(leaf, property, /*always=*/false);
      if (kind == Verdict::Proved)
        return property;
      if (kind == Verdict::Undecided || leaf.getRecombines() || freshLeaves.contains(leaf))
        break;
    }
    return Property::None;
  }

  /// Whether `leaf` is SNI if the indices that are needed of all its inputs count together.
  bool isSniWithOneInput(LeafOp leaf) {
    llvm::SaveAndRestore<Operation *> joined(withOneInput, leaf);
    return prove(leaf, Property::SNI, /*always=*/false) == Verdict::Proved;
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
    // It follows each call, so it is asked only where the flow does not suffice.
    std::optional<Freshness> freshness;
    auto isStale = [&](Value value, LeafOp reader = nullptr) {
      if (!freshness && !budget.isSpent())
        freshness = Freshness::of(module, [&](LeafOp leaf) { return sni.contains(leaf); }, budget);
      return !freshness || (reader ? freshness->staleInputs.contains({reader, value})
                                   : freshness->staleArguments.contains(value));
    };
    auto unlessLate = [&](std::string why) {
      return freshness ? std::move(why) : "the time limit was reached";
    };
    auto reachesEntry = [&](Value value) { return flow.reachesEntry(value); };
    for (LeafOp leaf :
         llvm::make_filter_range(leaves, [&](LeafOp leaf) { return sni.contains(leaf); })) {
      SmallVector<Value> inputs = Boundary::of(leaf).inputs;
      if (flow.overlapAmong(inputs)) {
        if (isSniWithOneInput(leaf))
          continue;
        return at(leaf) + " is SNI, and its inputs may depend on each other";
      }
      if (property == Property::PINI && llvm::count_if(inputs, reachesEntry) > 1 &&
          llvm::count_if(inputs, [&](Value input) { return isStale(input, leaf); }) > 1)
        return unlessLate(at(leaf) +
                          " is SNI, and needs a refresh on all its inputs but one to be PINI");
    }
    if (std::string obstacle = proveConversions(leaves, flow); !obstacle.empty())
      return obstacle;
    for (BlockArgument argument : entryOf(module).getArguments())
      if (property == Property::SNI && directionOf(argument) != Direction::In &&
          reachesEntry(argument) && isStale(argument))
        return unlessLate("an input may reach an output without passing an SNI gadget");
    return "";
  }

  /// Returns why a recombined secret may not be uniform, or nothing.
  std::string proveConversions(ArrayRef<LeafOp> leaves, const Flow &flow) {
    Recombinations found = proveRecombinations(leaves, freshLeaves, budget);
    if (found.unproved)
      return at(found.unproved) +
             " recombines what is not known to be a secret less all its fresh shares";
    for (auto [leaf, q] : found.assumedBelow) {
      if (!assumesBelow(module, q))
        return at(leaf) + " converts a value that is not known to be below " + std::to_string(q);
      assumedModuli.insert(q);
    }
    // The probes that can unmask it must all count against each leaf that drew its fresh shares.
    for (const auto &[leaf, fresh] : found.freshLeaves)
      for (Value input : Boundary::of(leaf).inputs)
        if (!llvm::set_is_subset(
                fresh, llvm::SetVector<Operation *>(llvm::from_range, flow.leavesBehind(input))))
          return at(leaf) + " gets its fresh shares only through an SNI gadget";
    return "";
  }

  void proveWhole(Property property) {
    func::FuncOp entry = entryOf(module);
    auto isPassedOn = [](BlockArgument argument) {
      return isSecret(argument.getType()) && directionOf(argument) == Direction::InOut;
    };
    // Under PINI, one probe could need another index in each iteration. Under SNI, the elements
    // that the loop does not reach matter too.
    bool oneIterationSuffices =
        property != Property::PINI &&
        (property != Property::SNI || llvm::none_of(entry.getArguments(), isPassedOn));
    scf::ForOp loop =
        oneIterationSuffices && holdsSteered(entry) ? elementwiseLoopOf(entry) : nullptr;
    if (!witness && (loop || !sweepsAnArray(module) || !findsWitness(property)))
      provePaths(property, loop);
    if (witness ||
        (proofs.worst() == Verdict::Undecided && holdsSteered(entry) && findsWitness(property))) {
      proofs.keepNone();
      proofs.keep(*witness);
    }
  }

  void provePaths(Property property, scf::ForOp loop) {
    proofs.keepNone();
    // A leaf that used up the time says more about the coverage than a whole that had none.
    if (unproved && budget.isSpent())
      proofs.keep(*unproved);
    else
      prove(entryOf(module), property, /*always=*/true, loop);
  }

  ModuleOp module;
  Budget budget;
  Proofs proofs;
  std::optional<Proof> unproved, witness;
  bool hasSought = false;
  Operation *withOneInput = nullptr;
  /// The leaves that draw the shares of a conversion.
  DenseSet<Operation *> freshLeaves;
  /// Those that a converted value is taken to be below.
  std::set<uint32_t> assumedModuli;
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
      Prover prover(module, Budget::of(seconds, mebibytes), seconds, cache);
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
