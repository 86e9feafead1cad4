//===- CheckText.h - What must hold before a source is parsed -------------===//

#pragma once

#include "dialect/Upstream.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace maskc {

/// Prints an error for brackets that are nested too deep, and for damaged bytecode.
LogicalResult checkText(llvm::MemoryBufferRef source, DialectRegistry &dialects);

} // namespace maskc
