//===- Refetch.cpp - Loads that can be repeated instead of spilled --------===//

#include "passes/M4/Refetch.h"

using namespace maskc;
using namespace maskc::m4;

/// Keeps the search linear in the length of a block.
constexpr unsigned kReach = 1000;

static bool mayOverwrite(Operation *op, LdrOp load) {
  auto store = dyn_cast<Instruction>(op);
  if (!store)
    return isa<CallOp>(op);
  Form form = store.getForm();
  if (form.kind != Kind::Store ||
      (op->hasAttr(kArrayAttr) && op->getAttr(kArrayAttr) != load->getAttr(kArrayAttr)))
    return false;
  bool isFromSp =
      registerOf(form.base) == Register::SP && registerOf(load.getBase()) == Register::SP;
  return (form.base != load.getBase() && !isFromSp) || form.index ||
         *form.imm / 4 == load.getOffset() / 4;
}

static bool staysInMemory(LdrOp load) {
  if (!load->hasAttr(kArrayAttr) || load.getIndex())
    return false;
  auto left = std::distance(load->use_begin(), load->use_end());
  Operation *op = load->getNextNode();
  for (unsigned seen = 0; seen < kReach && !op->hasTrait<OpTrait::IsTerminator>();
       ++seen, op = op->getNextNode()) {
    if (op->getNumRegions())
      break;
    left -= llvm::count(op->getOperands(), load.getResult());
    if (left == 0 || mayOverwrite(op, load))
      break;
  }
  return left == 0;
}

void m4::markRefetchable(FuncOp function) {
  Builder b(function);
  int32_t number = 0;
  function.walk([&](LdrOp load) {
    if (staysInMemory(load))
      load->setAttr(kFetchAttr, b.getI32IntegerAttr(number++));
  });
  function.walk([](Operation *op) { op->removeAttr(kArrayAttr); });
}

LdrOp m4::fetchOf(Value value) {
  auto load = value.getDefiningOp<LdrOp>();
  return load && load->hasAttr(kFetchAttr) ? load : nullptr;
}
