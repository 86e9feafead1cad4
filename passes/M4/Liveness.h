//===- Liveness.h - Where a block's values are needed ---------------------===//

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

/// Whether the allocator must find `value` a register: not flags, and not `sp`.
bool needsRegister(Value value);
/// Whether `value` is computed again where it is needed, instead of being kept.
bool isRematerializable(Value value);

/// Its operands, and the bases from which they may have to be loaded again. Before allocation
/// only.
SmallVector<Value> valuesNeededBy(Operation *op);

/// Positions count the operations of one block. A use inside a region counts at its owner.
class Liveness {
public:
  static constexpr unsigned kNever = std::numeric_limits<unsigned>::max();

  explicit Liveness(Block &block);

  unsigned nextUse(Value value, unsigned after) const;
  /// At each position, the registers that the values of the block and its regions would fill.
  SmallVector<unsigned> pressure() const;
  /// The greatest pressure in the regions of `op`.
  static unsigned demand(Operation *op);

private:
  Block &block;
  DenseMap<Value, SmallVector<unsigned, 2>> uses;
};

} // namespace maskc::m4
