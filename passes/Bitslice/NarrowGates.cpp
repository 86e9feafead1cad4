//===- NarrowGates.cpp - Gates on fewer shares ----------------------------===//

#include "dialect/Mask/Mask.h"
#include "mlir/Analysis/DataFlow/SparseAnalysis.h"
#include "mlir/Analysis/DataFlow/Utils.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_NARROWGATES
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// The shares of a value that may be other than zero.
struct Support {
  ShareSet shares = 0;

  static Support join(Support lhs, Support rhs) { return {lhs.shares | rhs.shares}; }
  bool operator==(const Support &) const = default;
  void print(raw_ostream &os) const { os << shares; }
};

using State = dataflow::Lattice<Support>;
constexpr Support kAny{~ShareSet{0}};

bool isGate(Operation *op) {
  auto product = dyn_cast<SecAndOp>(op);
  return product ? product.getVariant() == AndVariant::PINI : isa<SecAddOp, SecLessOp>(op);
}

class SupportAnalysis : public dataflow::SparseForwardDataFlowAnalysis<State> {
public:
  using SparseForwardDataFlowAnalysis::SparseForwardDataFlowAnalysis;

  LogicalResult visitOperation(Operation *op, ArrayRef<const State *> operands,
                               ArrayRef<State *> results) override {
    for (State *result : results)
      propagateIfChanged(result, result->join(supportOf(op, operands)));
    return success();
  }

  void setToEntryState(State *state) override { propagateIfChanged(state, state->join(kAny)); }

private:
  static Support supportOf(Operation *op, ArrayRef<const State *> operands) {
    if (auto isolate = dyn_cast<IsolateOp>(op))
      return {ShareSet{1} << isolate.getShare()};
    if (auto literal = dyn_cast<LiteralOp>(op))
      return {ShareSet{literal.getValue() != 0} << literal.getShare()};
    if (!isGate(op) && !isa<XorOp, AndOp, ShlOp, ShrOp, RotlOp, ResizeOp, SharewiseParityOp>(op))
      return kAny;
    // A public operand of an XOR goes into share 0.
    Support support{isa<XorOp>(op) && !isSecret(op->getOperand(1).getType())};
    for (auto [type, operand] : llvm::zip(op->getOperandTypes(), operands))
      if (isa<SharingType>(type))
        support = Support::join(support, operand->getValue());
    return support;
  }
};

struct NarrowGates : impl::NarrowGatesBase<NarrowGates> {
  void runOnOperation() override {
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      if (anyOpIn(function, [](IsolateOp) { return true; }) && failed(narrow(function)))
        return signalPassFailure();
  }

  static LogicalResult narrow(func::FuncOp function) {
    DataFlowSolver solver(DataFlowConfig().setInterprocedural(false));
    dataflow::loadBaselineAnalyses(solver);
    solver.load<SupportAnalysis>();
    if (failed(solver.initializeAndRun(function)))
      return failure();
    function.walk([&](Operation *op) {
      const State *state = isGate(op) ? solver.lookupState<State>(op->getResult(0)) : nullptr;
      // Code that the solver found dead has no shares at all, and is left as it is.
      ShareSet among = state ? state->getValue().shares & sharesAmong(op) : 0;
      if (among && among != sharesAmong(op))
        op->setAttr("among", Builder(op).getI32IntegerAttr(static_cast<int32_t>(among)));
    });
    return success();
  }
};

} // namespace
} // namespace maskc
