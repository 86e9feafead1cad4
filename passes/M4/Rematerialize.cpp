//===- Rematerialize.cpp - Loads that can be repeated instead of spilled --===//

#include "passes/M4/Rematerialize.h"

using namespace maskc;
using namespace maskc::m4;

/// Keeps the search linear in the length of a block.
constexpr unsigned kReach = 1000;

bool m4::mayOverwrite(Operation *op, Operation *load) {
  auto store = dyn_cast<Instruction>(op);
  if (!store)
    return isa<CallOp>(op);
  Form form = store.getForm(), read = cast<Instruction>(load).getForm();
  if (form.kind != Kind::Store || (form.array && read.array && form.array != read.array))
    return false;
  bool isFromSp = registerOf(form.base) == Register::SP && registerOf(read.base) == Register::SP;
  return (form.base != read.base && !isFromSp) || form.index || read.index ||
         (*form.imm < *read.imm + read.bytes && *read.imm < *form.imm + form.bytes);
}

static bool staysInMemory(LdrOp load) {
  if (!load.getArray() || load.getIndex())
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

void m4::markRematerializableLoads(FuncOp function) {
  uint32_t number = 0;
  function.walk([&](LdrOp load) {
    if (staysInMemory(load))
      load.setRemat(number++);
  });
}
