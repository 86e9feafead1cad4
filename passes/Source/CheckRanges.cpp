//===- CheckRanges.cpp - Indices, outputs and public integers -------------===//

#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Lengths.h"
#include "passes/Analysis/Names.h"
#include "passes/Passes.h"
#include "passes/Source/Guards.h"
#include "passes/Source/PythonIntegers.h"
#include "passes/Utils/WordBuilder.h"

namespace maskc {
#define GEN_PASS_DEF_CHECKRANGES
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

InFlightDiagnostic describe(const Fault &fault) {
  auto where = static_cast<int64_t>(fault.where.lo);
  switch (fault.kind) {
  case Fault::Outside:
    return refuseIndex(fault.op, fault.where);
  case Fault::UnwrittenOutput:
    if (Reach::of(fault.op))
      return fault.op->emitError("this reads an output before it is written; write it first, or "
                                 "declare the array \"inout\"");
    return fault.op->emitError() << "element " << where
                                 << " of an output is read before it is written; write it first, "
                                    "or declare the array \"inout\"";
  case Fault::UnwrittenEntry:
    return fault.op->emitError() << "this may read entry " << where
                                 << " of a Table, which has not been written; write every entry "
                                    "that the index can reach, or resize() the index";
  case Fault::DoubtfulEntry:
    return fault.op->emitError()
           << "this may read entry " << where
           << " of a Table, which is not shown to be written by then; first "
              "set every entry in order, as with 'for i in loop(len(t)): t[i] = 0'";
  }
  llvm_unreachable("unknown fault");
}

void report(const Fault &fault) {
  InFlightDiagnostic error = describe(fault);
  for (Operation *call : llvm::reverse(fault.calls))
    error.attachNote(call->getLoc()) << "called from here";
}

/// An element that no path writes is a mistake. One that only some do, as when a length is an
/// input, starts as zero.
LogicalResult completeOutputs(func::CallOp call, const Findings &findings) {
  func::FuncOp gadget = calleeOf(call);
  for (auto [argument, element] : findings.incomplete) {
    if (!element) {
      WordBuilder b(call);
      WipeOp::create(b, call.getOperand(argument), IntegerAttr());
      continue;
    }
    return gadget.emitError() << "element " << *element << " of output '"
                              << nameOfArgument(gadget, argument)
                              << "' is never written; write it, or declare the array \"inout\" to "
                                 "keep what it held";
  }
  return success();
}

/// The check of a loop's start must know its sign, whatever is assumed of the arguments.
std::optional<Misreading> firstMisreading(ModuleOp module, const Findings &findings,
                                          const Findings &assuming) {
  std::optional<Misreading> found;
  (void)checkEach<WalkOrder::PreOrder>(module, [&](Operation *op) {
    found = Misreading::at(op, findings);
    if (found && (!isa<scf::ForOp>(op) || found->operand->getOperandNumber() != 0))
      found = Misreading::at(op, assuming);
    return success(!found);
  });
  return found;
}

/// A difference that a range leaves in doubt may turn out to be sure to be negative.
bool comparesSigns(Operation *op, const Findings &findings) {
  return isa<arith::CmpIOp>(op) && llvm::any_of(op->getOpOperands(), [&](OpOperand &operand) {
           const Integer *value = findings.of(operand);
           return value && value->mayBeNegative();
         });
}

struct CheckRanges : impl::CheckRangesBase<CheckRanges> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(run(getOperation())))
      return signalPassFailure();
    getOperation().walk([](Operation *op) {
      kNegativeAttr.remove(op);
      kAmountAttr.remove(op);
      kComparedAttr.remove(op);
    });
  }

  LogicalResult run(ModuleOp module) {
    func::CallOp call;
    if (func::FuncOp entry = entryOf(module))
      entry.walk([&](func::CallOp found) { call = found; });
    if (!call)
      return module.emitError("this module has no entry: run mask-wrap-entry first");

    if (python && failed(checkShiftsByWords(module)))
      return failure();
    Language language = python ? Language::Python : Language::Mlir;
    auto isInDoubt = [&](Operation *op, const Findings &findings) {
      return needsGuard(op, findings, language) ||
             (python && (Misreading::at(op, findings) || comparesSigns(op, findings)));
    };
    // A caller who breaks `below` may get a wrong result, but must not corrupt memory.
    Findings findings;
    do
      findings = analyzeRanges(calleeOf(call), language, std::nullopt, isInDoubt);
    while (python && countFromZero(module, findings));
    if (python && firstMisreading(module, findings, findings)) {
      Findings assuming =
          analyzeRanges(calleeOf(call), language, ArrayRef<uint64_t>(below), isInDoubt);
      if (std::optional<Misreading> misreading = firstMisreading(module, findings, assuming)) {
        misreading->report();
        return failure();
      }
    }
    if (findings.fault) {
      report(*findings.fault);
      return failure();
    }
    return success(succeeded(insertGuards(module, findings, language)) &&
                   succeeded(completeOutputs(call, findings)));
  }
};

} // namespace
} // namespace maskc
