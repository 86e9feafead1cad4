//===- Liveness.h - Where a block's values are needed ---------------------===//

#pragma once

#include "dialect/M4/M4.h"
#include "passes/M4/Rematerialize.h"

namespace maskc::m4 {

/// Whether the allocator must find `value` a register: not flags, and not `sp`.
inline bool needsRegister(Value value) {
  return !isa<FlagsType>(value.getType()) && !value.getDefiningOp<NameOp>();
}

/// Whether `value` is computed again where it is needed, instead of being kept.
inline bool isRematerializable(Value value) {
  return isa_and_present<ConstantOp, AddressOp, LocalOp>(value.getDefiningOp());
}

/// Its operands, and the bases from which they may have to be loaded again. Before allocation
/// only.
inline SmallVector<Value> valuesNeededBy(Operation *op) {
  SmallVector<Value> values = op->getOperands();
  for (Value operand : op->getOperands())
    if (LdrOp load = rematerializableLoadOf(operand))
      values.push_back(load.getBase());
  return values;
}

/// Positions count the operations of one block. A use inside a region counts at its owner.
class Liveness {
public:
  static constexpr unsigned kNever = std::numeric_limits<unsigned>::max();

  explicit Liveness(Block &block) : block(block) {
    for (auto [position, op] : llvm::enumerate(block)) {
      op.walk([&](Operation *user) {
        for (Value operand : valuesNeededBy(user))
          uses[operand].push_back(position);
      });
    }
  }

  unsigned nextUse(Value value, unsigned after) const {
    auto found = uses.find(value);
    if (found == uses.end())
      return kNever;
    const auto *next = llvm::upper_bound(found->second, after);
    return next == found->second.end() ? kNever : *next;
  }

  /// Of a value that has a use.
  unsigned lastUse(Value value) const { return uses.find(value)->second.back(); }

  /// At each position, the registers that the values of the block and its regions would fill.
  SmallVector<unsigned> pressure() const {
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

  /// The greatest pressure in the regions of `op`.
  static unsigned demand(Operation *op) {
    unsigned most = 0;
    for (Region &region : op->getRegions())
      most = std::max(most, *llvm::max_element(Liveness(region.front()).pressure()));
    return most;
  }

private:
  Block &block;
  DenseMap<Value, SmallVector<unsigned, 2>> uses;
};

} // namespace maskc::m4
