//===- Limits.h - One error for a source that is too deep or too large ----===//
// A short source can stand for a huge program: through its order, through calls that are inlined,
// or through aliases. No pass has to foresee that, since the process as a whole is watched.

#pragma once

#include "dialect/Upstream.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace maskc {

/// Prints an error for brackets that are nested too deep, and for bytecode.
LogicalResult checkText(llvm::MemoryBufferRef source);

/// Runs `work`, and ends the process with an error if that takes too much memory. Its stack is
/// larger than the limit, so no recursion can overflow it.
void runWithinMemoryLimit(function_ref<void()> work);

/// The passes that take a memory limit from the user end this one.
void leaveMemoryToProofs(PassManager &passes);

} // namespace maskc
