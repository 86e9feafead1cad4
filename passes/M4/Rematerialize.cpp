//===- Rematerialize.cpp - Loads that can be repeated instead of spilled --===//

#include "passes/M4/Rematerialize.h"

using namespace maskc;
using namespace maskc::m4;

/// Keeps the search linear in the length of a block.
constexpr unsigned kReach = 1000;

static unsigned bytesOf(Operation *access) {
  return isa<LdrbOp, StrbOp>(access) ? 1 : isa<LdrhOp, StrhOp>(access) ? 2 : 4;
}

bool m4::mayOverwrite(Operation *op, Operation *load) {
  auto store = dyn_cast<Instruction>(op);
  if (!store)
    return isa<CallOp>(op);
  Form form = store.getForm(), read = cast<Instruction>(load).getForm();
  Attribute written = op->getAttr(kArrayAttr), array = load->getAttr(kArrayAttr);
  if (form.kind != Kind::Store || (written && array && written != array))
    return false;
  bool isFromSp = registerOf(form.base) == Register::SP && registerOf(read.base) == Register::SP;
  return (form.base != read.base && !isFromSp) || form.index || read.index ||
         (*form.imm < *read.imm + bytesOf(load) && *read.imm < *form.imm + bytesOf(op));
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
}

LdrOp m4::fetchOf(Value value) {
  auto load = value.getDefiningOp<LdrOp>();
  return load && load->hasAttr(kFetchAttr) ? load : nullptr;
}
