//===- Rematerialize.cpp - Loads that can be repeated instead of spilled --===//

#include "passes/M4/Rematerialize.h"

using namespace maskc;
using namespace maskc::m4;

/// Keeps the search linear in the length of a block.
constexpr unsigned kReach = 1000;

static bool mayOverlap(const Form &one, const Form &other, unsigned margin) {
  if (one.array && other.array && one.array != other.array)
    return false;
  bool isFromSp = registerOf(one.base) == Register::SP && registerOf(other.base) == Register::SP;
  return (one.base != other.base && !isFromSp) || one.index || other.index ||
         (*one.imm < *other.imm + other.bytes + margin &&
          *other.imm < *one.imm + one.bytes + margin);
}

bool m4::mayShareAWord(const Form &one, const Form &other) {
  return mayOverlap(one, other, std::min(one.bytes, other.bytes) < 4 ? 3 : 0);
}

static bool mayOverwrite(Operation *op, LdrOp load) {
  auto store = dyn_cast<Instruction>(op);
  if (!store)
    return isa<CallOp>(op);
  return store.getForm().kind == Kind::Store && mayOverlap(store.getForm(), load.getForm(), 0);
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
