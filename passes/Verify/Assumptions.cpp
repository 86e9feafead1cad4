//===- Assumptions.cpp - What the proof of a leaf takes for granted -------===//

#include "passes/Verify/Assumptions.h"

#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

/// The modulus of the operand of a sharewise region that `value` is a share or a row of.
static std::optional<uint32_t> modulusBehind(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto region = argument ? dyn_cast<SharewiseOp>(argument.getOwner()->getParentOp()) : nullptr;
  if (!region || argument.getArgNumber() == 0)
    return std::nullopt;
  return modulusOf(sharingIn(region.getOperand(argument.getArgNumber() - 1).getType()));
}

static bool isBelow(Value word, uint32_t q) {
  llvm::SetVector<Value> origins;
  origins.insert(word);
  for (size_t next = 0; next < origins.size(); ++next) {
    Value value = origins[next];
    Operation *op = value.getDefiningOp();
    auto binary = dyn_cast_if_present<BinaryWordOp>(op);
    auto resize = dyn_cast_if_present<WordResizeOp>(op);
    std::optional<uint32_t> modulus =
        binary   ? binary.getModulus()
        : resize ? resize.getModulus()
                 : modulusBehind(isa_and_present<memref::LoadOp>(op) ? op->getOperand(0) : value);
    if (modulus ? *modulus <= q : constantOf(value).value_or(lowBits(bitsOf(value.getType()))) < q)
      continue;
    auto loop = dyn_cast<scf::ForOp>(op ? op : value.getParentBlock()->getParentOp());
    if (resize && isSecret(op->getOperand(0).getType())) {
      origins.insert(op->getOperand(0));
    } else if (loop && value != loop.getInductionVar()) {
      unsigned number = op ? cast<OpResult>(value).getResultNumber()
                           : cast<BlockArgument>(value).getArgNumber() - 1;
      origins.insert(loop.getInitArgs()[number]);
      origins.insert(loop.getYieldedValues()[number]);
    } else if (isa_and_present<scf::IfOp, DomainOp>(op)) {
      for (Region &region : op->getRegions())
        origins.insert(
            region.front().getTerminator()->getOperand(cast<OpResult>(value).getResultNumber()));
    } else {
      return false;
    }
  }
  return true;
}

static bool keepsSharesReduced(SharewiseOp region) {
  for (auto [type, word] :
       llvm::zip(region.getResultTypes(), region.getBody()->getTerminator()->getOperands()))
    if (modulusOf(type) && !isBelow(word, *modulusOf(type)))
      return false;
  // Only the compiler stores whole words in such a row, and it keeps them in range.
  auto storesUnreduced = [](memref::StoreOp store) {
    std::optional<uint32_t> q = modulusBehind(store.getMemRef());
    return q && !isBelow(store.getValue(), *q);
  };
  // The expansion of a sum sizes its words for operands below q.
  auto addsUnreduced = [](BinaryWordOp op) {
    std::optional<uint32_t> q = op.getModulus();
    return q && op.getOpcode() != Opcode::Mul &&
           !llvm::all_of(op->getOperands(), [&](Value word) { return isBelow(word, *q); });
  };
  return !anyOpIn(region, storesUnreduced) && !anyOpIn(region, addsUnreduced);
}

static bool passesAnArrayTwice(func::CallOp call) {
  for (auto [index, array] : llvm::enumerate(call.getOperands()))
    if (isa<MemRefType>(array.getType()) && llvm::count(call.getOperands(), array) > 1 &&
        mayWrite(calleeOf(call).getArgument(index)))
      return true;
  return false;
}

Operation *proof::findBrokenAssumption(ModuleOp module, ArrayRef<LeafOp> leaves) {
  bool leavesTakeArrays = llvm::any_of(leaves, [](LeafOp leaf) { return !leaf.getBuiltin(); });
  Operation *culprit = nullptr;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    auto region = dyn_cast<SharewiseOp>(op);
    if ((call && leavesTakeArrays && passesAnArrayTwice(call)) ||
        (region && !keepsSharesReduced(region)))
      culprit = op;
    return isa<LeafOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  return culprit;
}
