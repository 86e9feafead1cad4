//===- ReadRules.h - Where a draw may read the generator itself -----------===//
// A read can end the call where it stands, and its word counts as good only after the next test.

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

class ReadRules {
public:
  explicit ReadRules(ModuleOp module);

  /// Whether `op` declassifies, fills, writes to a kept array, or calls a function that may do
  /// any of that, or draw.
  bool needsTestBefore(Operation *op) const;
  /// Whether the draws from `first` to `last`, in one block, can share a test that follows them.
  bool mayRead(Operation *first, Operation *last) const;

private:
  /// Whether a read could move up from `op` to between two writers.
  bool followsWriter(Operation *op) const;

  /// The stores to kept arrays. A failure between two of them could leave an element with shares
  /// of two sharings.
  DenseSet<Operation *> writers;
  /// The calls before which the generator must be tested.
  DenseSet<Operation *> calls;
};

} // namespace maskc::mask
