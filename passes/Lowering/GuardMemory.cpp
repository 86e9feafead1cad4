//===- GuardMemory.cpp - No stale shares, and no output after a failure ---===//

#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Lengths.h"
#include "passes/Analysis/Lifetime.h"
#include "passes/Passes.h"
#include "passes/Utils/WordBuilder.h"

namespace maskc {
#define GEN_PASS_DEF_GUARDMEMORY
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

void wipe(WordBuilder &b, Value array) { WipeOp::create(b, array, IntegerAttr()); }

/// Moves the work of `entry` into a function of its own, and leaves `b` in what remains.
func::FuncOp outlineBody(WordBuilder &b, func::FuncOp entry) {
  b.setInsertionPoint(entry);
  auto body = func::FuncOp::create(b, (entry.getName() + "_body").str(), entry.getFunctionType());
  body.setPrivate();
  for (unsigned number = 0; number < entry.getNumArguments(); ++number)
    if (Attribute length = entry.getArgAttr(number, kLengthAttr.name))
      body.setArgAttr(number, kLengthAttr.name, length);
  body.getBody().takeBody(entry.getBody());

  b.setInsertionPointToEnd(entry.addEntryBlock());
  b.setInsertionPoint(func::ReturnOp::create(b));
  return body;
}

/// Returns the status of that function.
Value tryBody(WordBuilder &b, func::FuncOp entry) {
  func::FuncOp body = outlineBody(b, entry);
  Value status =
      TryOp::create(b, b.getI32Type(), body.getName(), entry.getArguments(), nullptr, nullptr);
  Value failed = arith::CmpIOp::create(b, arith::CmpIPredicate::ne, status, b.constant(0));
  b.setInsertionPointToStart(scf::IfOp::create(b, failed, /*withElseRegion=*/false).thenBlock());
  for (BlockArgument array : entry.getArguments())
    if (directionOf(array) != Direction::In &&
        !entry.getArgAttr(array.getArgNumber(), kKeptAttr.name))
      wipe(b, array);
  return status;
}

struct GuardMemory : impl::GuardMemoryBase<GuardMemory> {
  void runOnOperation() override {
    getOperation().walk([](memref::AllocaOp array) {
      WordBuilder b(array);
      // As late as may be, so that an earlier array can have its place.
      if (Lifetime lifetime = lifetimeOf(array); lifetime.first && !lifetime.startsWiped) {
        b.setInsertionPoint(lifetime.first);
        wipe(b, array);
      }
    });
    func::FuncOp entry = entryOf(getOperation());
    if (!entry || entry.getNumResults())
      return;

    WordBuilder b(entry);
    b.setInsertionPointToStart(&entry.front());
    for (BlockArgument array : entry.getArguments())
      if (directionOf(array) == Direction::Out && mayRead(array) && !lifetimeOf(array).startsWiped)
        wipe(b, array);
    // The checks of lengths at run time stay apart from all work on secrets.
    if (!mayFail(entry) && llvm::any_of(entry.getArguments(), hasRunTimeLength)) {
      func::FuncOp body = outlineBody(b, entry);
      func::CallOp::create(b, body, entry.getArguments());
    }
    Value status = mayFail(entry) ? tryBody(b, entry) : b.constant(0);
    entry.front().getTerminator()->setOperands(status);
    entry.setType(b.getFunctionType(entry.getArgumentTypes(), status.getType()));
  }
};

} // namespace
} // namespace maskc
