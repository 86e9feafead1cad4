//===- Output.h - The file that a printing pass writes --------------------===//

#pragma once

#include "dialect/Upstream.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/ToolOutputFile.h"

namespace maskc {

/// Keeps the file only if `write` succeeds. "-" is standard output.
inline LogicalResult writeFile(Operation *op, StringRef path,
                               function_ref<LogicalResult(raw_ostream &)> write) {
  std::string error;
  std::unique_ptr<llvm::ToolOutputFile> file = openOutputFile(path, &error);
  if (!file)
    return emitError(op->getLoc(), error);
  if (failed(write(file->os())))
    return failure();
  file->keep();
  return success();
}

} // namespace maskc
