//===- CheckSeparation.cpp - Refuse code that combines shares -------------===//
// Samples.h picks the paths to follow, and Attacks.h checks the values on each.

#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Steering.h"
#include "passes/Passes.h"
#include "passes/Verify/Attacks.h"
#include "passes/Verify/Flow.h"
#include "passes/Verify/Interpreter.h"
#include "passes/Verify/Samples.h"
#include "verifier/prover/UniformState.h"

#include <set>

namespace maskc {
#define GEN_PASS_DEF_CHECKSEPARATION
#include "passes/Passes.h.inc"

namespace {
using namespace proof;
using mask::LeafOp;

/// For paths that reach no new code: through the entry, and through all leaves together.
constexpr size_t kSpareSteps = 200'000, kFewestSpareSteps = 5'000;
/// A longer leaf is not followed if a uniform state proves it.
constexpr unsigned kManySteps = 4'096;

/// The sharings that a leaf takes, once for each operand of a built-in gadget.
SmallVector<Value> operandsOf(LeafOp leaf) {
  llvm::SetVector<Operation *> unpacks;
  for (Value word : capturedBy(leaf))
    if (auto unpack = word.getDefiningOp<mask::UnpackOp>())
      unpacks.insert(unpack);
  if (leaf.getBuiltin())
    return llvm::map_to_vector(unpacks, [](Operation *unpack) { return unpack->getOperand(0); });
  return llvm::filter_to_vector(Boundary::of(leaf).inputs,
                                [](Value input) { return !isa<MemRefType>(input.getType()); });
}

LogicalResult checkIndependence(ModuleOp module, ArrayRef<LeafOp> leaves) {
  auto isSni = [](LeafOp leaf) { return leaf.getClaim() == mask::Claim::SNI; };
  auto needsIt = [&](LeafOp leaf) {
    // Refreshes that run in step have one operand for each result, and never combine them.
    size_t results = leaf.getBuiltin() ? Boundary::of(leaf).outputs.size() : 0;
    return isSni(leaf) && operandsOf(leaf).size() > std::max<size_t>(results, 1);
  };
  if (llvm::none_of(leaves, needsIt))
    return success();
  // With two shares, a linear refresh is the SNI one.
  Flow flow(module, [&](LeafOp leaf) {
    SmallVector<Value> operands = operandsOf(leaf);
    return isSni(leaf) || (leaf.getBuiltin() && operands.size() == 1 &&
                           mask::sharingIn(operands.front().getType()).getShares() == 2);
  });
  for (LeafOp leaf : llvm::make_filter_range(leaves, needsIt)) {
    std::optional<Flow::Overlap> overlap = flow.overlapAmong(operandsOf(leaf));
    if (!overlap)
      continue;
    std::string source = sourceNameOf(overlap->source), second = sourceNameOf(overlap->second);
    InFlightDiagnostic error = emitError(leaf.getLoc())
                               << "this multiplies dependent sharings: '"
                               << sourceNameOf(overlap->first) << "' and '" << second
                               << "' may both depend on the shares of '" << source
                               << "', so one probe on a product can reveal two of them";
    error.attachNote(overlap->source.getLoc()) << "'" << source << "' comes from here";
    error.attachNote(leaf.getLoc())
        << "write refresh(" << second << ") for that operand, or use a gadget that is PINI";
    return error;
  }
  return success();
}

LogicalResult refuseUnfollowed(LeafOp leaf, const Coverage &coverage) {
  InFlightDiagnostic error = emitError(coverage.stoppedAt->getLoc())
                             << "cannot check that this code keeps its shares apart: "
                             << coverage.reason;
  error.attachNote(leaf.getLoc())
      << "this gadget handles shares one by one, so all of it must be followed; move that work "
         "into small gadgets on sharings, and call them from one that takes none apart";
  return error;
}

/// Over many rounds, that proof takes much less time than the search for an attack.
bool isPiniByUniformState(LeafOp leaf) {
  constexpr Budget kBudget{.maxGates = 1 << 19, .maxWeight = 1 << 19};
  auto isProduct = [](mask::WordAndOp op) {
    return llvm::all_of(op->getOperandTypes(), mask::isSecret);
  };
  if (!anyOpIn(leaf, isProduct) || sweepsAnArray(leaf))
    return false;
  SourceCircuit circuit = extract(leaf, kBudget);
  if (!circuit.incomplete.empty())
    return false;
  dropProbesOnUniformState(circuit, Property::PINI, kBudget);
  return circuit.probes.empty();
}

LogicalResult checkValues(ModuleOp module, ArrayRef<LeafOp> leaves, unsigned shares) {
  CodeFacts facts;
  SmallVector<LeafOp> handWritten;
  for (LeafOp leaf : leaves) {
    if (leaf.getBuiltin())
      continue;
    if (shares == 2 && isPiniByUniformState(leaf))
      facts.provedLeaves.insert(leaf);
    else
      handWritten.push_back(leaf);
  }
  if (handWritten.empty())
    return success();
  // The others may swap the shares that a proved leaf takes, or combine its results with those.
  for (LeafOp leaf : leaves)
    if (facts.provedLeaves.contains(leaf) && facts.stepsOf(leaf, kManySteps) < kManySteps)
      facts.provedLeaves.erase(leaf);
  AttackSearch search;
  std::set<std::string> checked;
  auto checkAll = [&](Operation *code, size_t spareSteps) {
    bool isWhole = !isa<LeafOp>(code);
    return checkPaths(code, facts, spareSteps, [&](SourceCircuit &circuit) {
      circuit.shares = shares;
      bool isKnown = !isWhole && !checked.insert(circuit.digest()).second;
      return isKnown ? success() : search.check(circuit, isWhole);
    });
  };
  // Only the whole shows what a gadget is called with, but it may be too long to follow.
  FailureOr<Coverage> whole = checkAll(mask::entryOf(module), kSpareSteps);
  if (failed(whole) || (whole->isExhaustive && !search.hasDeferred()))
    return whole;
  for (LeafOp leaf : handWritten) {
    FailureOr<Coverage> own =
        checkAll(leaf, std::max(kSpareSteps / handWritten.size(), kFewestSpareSteps));
    if (failed(own))
      return failure();
    if (own->stoppedAt)
      return refuseUnfollowed(leaf, *own);
  }
  return success();
}

struct CheckSeparation : impl::CheckSeparationBase<CheckSeparation> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    func::FuncOp entry = mask::requireEntry(module);
    if (!entry)
      return signalPassFailure();
    unsigned shares = 1;
    for (Type type : entry.getArgumentTypes())
      if (mask::SharingType sharing = mask::sharingIn(type))
        shares = std::max(shares, sharing.getShares());
    SmallVector<LeafOp> leaves = outermostLeaves(module);
    if (shares > 1 &&
        (failed(checkIndependence(module, leaves)) || failed(checkValues(module, leaves, shares))))
      return signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace maskc
