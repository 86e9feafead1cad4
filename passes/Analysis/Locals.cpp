//===- Locals.cpp - Where a function's arrays lie in its frame ------------===//

#include "passes/Analysis/Locals.h"

#include "passes/Analysis/Lifetime.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

struct Local {
  Value array;
  uint64_t bytes, offset = 0;
  /// Its lifetime, in steps of a walk over the function.
  unsigned from = 0, to = ~0U;
};

SmallVector<Local> localsOf(func::FuncOp function) {
  DenseMap<Operation *, std::pair<unsigned, unsigned>> steps;
  unsigned step = 0;
  function.walk([&](Operation *op, const WalkStage &) {
    steps.try_emplace(op, step, step).first->second.second = step;
    ++step;
  });
  SmallVector<Local> locals;
  function.walk([&](Operation *op) {
    if (!isa<memref::AllocaOp, mask::TableOp>(op))
      return;
    Value array = op->getResult(0);
    Local &local = locals.emplace_back(array, mask::sizeBytes(cast<MemRefType>(array.getType())));
    if (mask::Lifetime lifetime = mask::lifetimeOf(array); lifetime.startsWiped)
      std::tie(local.from, local.to) =
          std::pair(steps[lifetime.first].first, steps[lifetime.last].second);
  });
  return locals;
}

} // namespace

Locals::Locals(func::FuncOp function, std::optional<unsigned> elementBytes) {
  SmallVector<Local> locals = localsOf(function);
  if (elementBytes)
    llvm::erase_if(locals, [&](const Local &local) {
      return mask::elementBytes(cast<MemRefType>(local.array.getType())) != *elementBytes;
    });
  // The small ones first, so that most are within an offset's reach of sp.
  llvm::stable_sort(locals,
                    [](const Local &lhs, const Local &rhs) { return lhs.bytes < rhs.bytes; });
  std::multimap<uint64_t, const Local *> placed;
  for (Local &local : locals) {
    for (auto [offset, other] : placed)
      if (other->from <= local.to && local.from <= other->to && offset < local.offset + local.bytes)
        local.offset = std::max(local.offset, offset + other->bytes);
    placed.emplace(local.offset, &local);
    // m4-lay-out-frame refuses a frame that is anywhere near the limit.
    offsets[local.array] = std::min<uint64_t>(local.offset, INT32_MAX);
    bytes = std::clamp<uint64_t>(local.offset + local.bytes, bytes, INT32_MAX);
  }
}
