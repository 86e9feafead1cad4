//===- CheckPrivilege.cpp - Refuse a caller that cannot mask interrupts ---===//
// CONTROL would not do, since a handler is privileged whatever that register says.

#include "passes/M4/MachineBuilder.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_CHECKPRIVILEGE
#include "passes/Passes.h.inc"

namespace {
using namespace m4;

constexpr int32_t kUnprivilegedStatus = -6;

bool mayMask(Operation *entry, SymbolTableCollection &symbols) {
  llvm::SetVector<Operation *> reached;
  reached.insert(entry);
  for (size_t next = 0; next < reached.size(); ++next) {
    if (anyOpIn(reached[next], [](CpsidOp) { return true; }))
      return true;
    reached[next]->walk([&](CallOp call) {
      if (Operation *callee = call.resolveCallableInTable(&symbols))
        reached.insert(callee);
    });
  }
  return false;
}

void check(Block &body, ReturnOp done) {
  unsigned refusal = kEpilogueLabel + 1;
  for (LabelOp label : body.getOps<LabelOp>())
    refusal = std::max(refusal, label.getNumber() + 1);
  MachineBuilder b(body.getParentOp());
  if (auto pushes = body.getOps<PushOp>(); pushes.empty())
    b.setInsertionPointToStart(&body);
  else
    b.setInsertionPointAfter(*pushes.begin());
  b.compareImmediate(MrsOp::create(b, b.reg(Register::R12), SpecialRegister::MSP), 0);
  b.branch(Condition::EQ, refusal);

  b.setInsertionPoint(done);
  LeaveOp::create(b, done.getSaved());
  LabelOp::create(b, refusal);
  done.getStatusMutable().assign(b.constant(kUnprivilegedStatus, Register::R0));
}

struct CheckPrivilege : impl::CheckPrivilegeBase<CheckPrivilege> {
  void runOnOperation() override {
    SymbolTableCollection symbols;
    for (FuncOp function : getOperation().getOps<FuncOp>()) {
      if (!function.getEntry() || !mayMask(function, symbols))
        continue;
      Block &body = *function.getBody();
      auto done = dyn_cast<ReturnOp>(body.back());
      if (!done || body.getOps<LabelOp>().empty()) {
        function.emitOpError("must be laid out and flattened before its caller is checked");
        return signalPassFailure();
      }
      check(body, done);
    }
  }
};

} // namespace
} // namespace maskc
