//===- TaskOrder.h - An order of gates and linear work with few spills ----===//

#pragma once

#include "support/LLVM.h"

namespace maskc::mask {

/// A gate, or an instruction that runs on each share. A *word* is the number of a sharing.
struct Task {
  bool isGate;
  /// How many other words may stay in registers meanwhile.
  int room;
  SmallVector<unsigned, 2> reads, writes;
  /// The tasks that must come before it.
  SmallVector<unsigned, 2> needs;
};

/// The tasks' numbers, in the order given unless another is cheaper. The `outputs` are read at the
/// end, and a word that no task writes is in memory. The search is longer for code that `isHot`.
std::vector<unsigned> searchOrder(ArrayRef<Task> tasks, ArrayRef<unsigned> outputs, size_t words,
                                  bool isHot);

} // namespace maskc::mask
