//===- Cleanup.h - Clean-ups that both dialects use -----------------------===//

#pragma once

#include "dialect/Upstream.h"

namespace maskc {

/// Folds and applies `patterns` until nothing changes.
LogicalResult rewriteGreedily(Operation *root, RewritePatternSet patterns);

/// Moves each pure operation that `isPublic` out of as many regions as its operands allow, but not
/// out of an operation that `isConditional`, and then merges equal operations.
void hoistAndMerge(Operation *function, function_ref<bool(Operation *)> isPublic,
                   function_ref<bool(Operation *)> isConditional);

} // namespace maskc
