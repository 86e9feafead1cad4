//===- ChooseGates.cpp - ISW in place of PINI gates -----------------------===//
// An ISW gate passes no probe on to its operands, so choosing one never makes two other values
// dependent. The gates can therefore be chosen one by one.

#include "passes/Bitslice/ChooseGates.h"

#include "passes/Analysis/Effects.h"
#include "passes/Bitslice/Costs.h"
#include "passes/Passes.h"
#include "passes/Utils/AndGates.h"

namespace maskc {
#define GEN_PASS_DEF_CHOOSEGATES
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// Whether it is the compiler's to choose. On only some of the shares, ISW is not SNI.
bool isOpen(SecAndOp gate) {
  return gate.getVariant() == AndVariant::PINI && kPlainAttr.isOn(gate) &&
         sharesAmong(gate) == allSharesOf(gate.getType()) && !gate->getParentOfType<LeafOp>();
}

void makeIsw(SecAndOp gate, bool explain) {
  gate.setVariant(AndVariant::ISW);
  if (explain)
    emitRemark(gate.getLoc()) << "chose an ISW gate, since the operands are shared independently";
}

/// The open gates of its own block that `value` is a linear function of.
SmallVector<SecAndOp> lastGatesBefore(Value value) {
  SmallVector<SecAndOp> gates;
  llvm::SetVector<Value> terms;
  terms.insert(value);
  for (size_t next = 0; next < terms.size(); ++next) {
    Operation *op = terms[next].getDefiningOp();
    if (!op || op->getBlock() != value.getParentBlock())
      continue;
    if (auto gate = dyn_cast<SecAndOp>(op); gate && isOpen(gate))
      gates.push_back(gate);
    else if (isa<LinearOp, ResizeOp, SharewiseParityOp>(op))
      terms.insert_range(op->getOperands());
  }
  return gates;
}

struct ChooseGates : impl::ChooseGatesBase<ChooseGates> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!entryOf(module) || !leavesCompose(module))
      return;
    Claim claim = claimOfEntry(module);
    // A program that claims nothing stays safe to compose.
    bool staysPini = claim != Claim::NI && claim != Claim::SNI;
    std::optional<Dependencies> dependencies;
    module.walk([&](SecAndOp gate) {
      // With two shares, the two gates cost the same.
      if (!isOpen(gate) || sharingIn(gate.getType()).getShares() < 3 || canSaveAWord(gate))
        return;
      if (!dependencies)
        dependencies.emplace(module);
      // In a loop, an operand may come from the gate itself.
      dependencies->setSni(gate, true);
      if (allowsIsw(*dependencies, gate.getLhs(), gate.getRhs(), staysPini))
        makeIsw(gate, explain);
      else
        dependencies->setSni(gate, false);
    });
  }

  /// A conversion is proved only if each probe on its sum counts against its fresh shares.
  static bool allowsIsw(const Dependencies &dependencies, Value x, Value y, bool staysPini) {
    return !(staysPini && dependencies.dependsOnInput(x) && dependencies.dependsOnInput(y)) &&
           !dependencies.dependsOnFreshShares(x) && !dependencies.dependsOnFreshShares(y) &&
           !dependencies.commonOrigin(x, y);
  }
};

} // namespace

bool mask::shieldByIsw(Dependencies &dependencies, Value output, bool explain) {
  SmallVector<SecAndOp> gates = lastGatesBefore(output);
  // If the loop is sliced, each bit of a gate draws for itself.
  auto isWider = [&](SecAndOp gate) { return bitsOf(gate.getType()) > bitsOf(output.getType()); };
  uint64_t furtherWords = llvm::count_if(gates, canSaveAWord);
  if (gates.empty() || llvm::any_of(gates, isWider) ||
      furtherWords >= costOfGate(sharingIn(output.getType()).getShares()))
    return false;
  for (SecAndOp gate : gates)
    dependencies.setSni(gate, true);
  bool shields = !dependencies.dependsOnInput(output) && llvm::none_of(gates, [&](SecAndOp gate) {
    return static_cast<bool>(dependencies.commonOrigin(gate.getLhs(), gate.getRhs()));
  });
  for (SecAndOp gate : gates)
    if (shields)
      makeIsw(gate, explain);
    else
      dependencies.setSni(gate, false);
  return shields;
}

} // namespace maskc
