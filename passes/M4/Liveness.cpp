//===- Liveness.cpp - Where a block's values are needed -------------------===//

#include "passes/M4/Liveness.h"

#include "passes/M4/Rematerialize.h"

using namespace maskc;
using namespace maskc::m4;

bool m4::needsRegister(Value value) {
  return !isa<FlagsType>(value.getType()) && !value.getDefiningOp<NameOp>();
}

bool m4::isRematerializable(Value value) {
  return isa_and_present<ConstantOp, AddressOp, LocalOp>(value.getDefiningOp());
}

SmallVector<Value> m4::valuesNeededBy(Operation *op) {
  SmallVector<Value> values = op->getOperands();
  for (Value operand : op->getOperands())
    if (LdrOp load = rematerializableLoadOf(operand))
      values.push_back(load.getBase());
  return values;
}

Liveness::Liveness(Block &block) : block(block) {
  for (auto [position, op] : llvm::enumerate(block)) {
    op.walk([&](Operation *user) {
      for (Value operand : valuesNeededBy(user))
        uses[operand].push_back(position);
    });
  }
}

unsigned Liveness::nextUse(Value value, unsigned after) const {
  auto found = uses.find(value);
  if (found == uses.end())
    return kNever;
  const auto *next = llvm::upper_bound(found->second, after);
  return next == found->second.end() ? kNever : *next;
}

SmallVector<unsigned> Liveness::pressure() const {
  SmallVector<unsigned> pressure, dying(block.getOperations().size());
  unsigned live = 0;
  auto define = [&](ValueRange values, unsigned position) {
    for (Value value : values) {
      if (!needsRegister(value) || isRematerializable(value))
        continue;
      ++live;
      auto found = uses.find(value);
      ++dying[found == uses.end() ? position : found->second.back()];
    }
  };
  define(block.getArguments(), 0);
  for (auto [position, op] : llvm::enumerate(block)) {
    unsigned inside = live + demand(&op);
    define(op.getResults(), position);
    pressure.push_back(std::max(inside, live));
    live -= dying[position];
  }
  return pressure;
}

unsigned Liveness::demand(Operation *op) {
  unsigned most = 0;
  for (Region &region : op->getRegions())
    most = std::max(most, *llvm::max_element(Liveness(region.front()).pressure()));
  return most;
}
