//===- SeedGenerator.cpp - Take random words from a generator -------------===//
// Requires: each draw is a mask.fill of a local array.
// Ensures:  one fill of the random source for each call of the entry. The generator's state is in
//           that call's frame, so calls share nothing, and the frame's wipe destroys it.

#include "passes/Analysis/Effects.h"
#include "passes/Passes.h"
#include "passes/Utils/WordBuilder.h"
#include "support/Generator.h"

namespace maskc {
#define GEN_PASS_DEF_SEEDGENERATOR
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// The generator writes whole blocks.
LogicalResult roundUpBuffer(FillOp fill) {
  auto buffer = fill.getBuffer().getDefiningOp<memref::AllocaOp>();
  if (fill.getGenerator())
    return fill.emitOpError("has a generator already");
  if (!buffer || llvm::any_of(buffer->getUses(), aliasThrough))
    return fill.emitOpError("needs a local array that has no other name, to make room for a block");
  MemRefType type = buffer.getType();
  auto words = static_cast<int64_t>(llvm::alignTo(type.getNumElements(), generator::kBlockWords));
  buffer.getResult().setType(MemRefType::get({words}, type.getElementType()));
  return success();
}

Value seed(func::FuncOp function, MemRefType type, bool wipe) {
  WordBuilder b(&function.front().front());
  b.setLoc(function.getLoc());
  Value state = memref::AllocaOp::create(b, type);
  if (wipe)
    WipeOp::create(b, state, b.getI64IntegerAttr(generator::kSeedWords));
  FillOp::create(b, state, b.index(generator::kSeedWords));
  SeedOp::create(b, state);
  return state;
}

struct SeedGenerator : impl::SeedGeneratorBase<SeedGenerator> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireBodies(module)))
      return signalPassFailure();
    SmallVector<FillOp> fills;
    module.walk([&](FillOp fill) { fills.push_back(fill); });
    llvm::SetVector<func::FuncOp> drawing;
    for (FillOp fill : fills) {
      if (failed(roundUpBuffer(fill)))
        return signalPassFailure();
      drawing.insert(fill->getParentOfType<func::FuncOp>());
    }

    auto type = MemRefType::get({generator::kStateWords}, WordType::get(&getContext(), 32));
    SymbolTableCollection symbols;
    SymbolUserMap users(symbols, module);
    DenseMap<Operation *, Value> states;
    SmallVector<Operation *> calls;
    for (size_t next = 0; next < drawing.size(); ++next) {
      func::FuncOp function = drawing[next];
      ArrayRef<Operation *> own = users.getUsers(function);
      // The entry tries its body, so that a failure of the seed's fill wipes the outputs too.
      if (llvm::none_of(own, llvm::IsaPred<func::CallOp>)) {
        states[function] = seed(function, type, wipe);
        continue;
      }
      if (failed(function.insertArgument(function.getNumArguments(), type, {}, function.getLoc())))
        return signalPassFailure();
      states[function] = function.getArguments().back();
      for (Operation *call : own) {
        calls.push_back(call);
        drawing.insert(call->getParentOfType<func::FuncOp>());
      }
    }
    auto stateAt = [&](Operation *op) { return states[op->getParentOfType<func::FuncOp>()]; };
    for (Operation *call : calls)
      call->insertOperands(call->getNumOperands(), stateAt(call));
    for (FillOp fill : fills)
      fill.getGeneratorMutable().assign(stateAt(fill));
  }
};

} // namespace
} // namespace maskc
