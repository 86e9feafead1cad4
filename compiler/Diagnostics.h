//===- Diagnostics.h - Errors, notes and remarks, as text or as JSON ------===//

#pragma once

#include "dialect/Upstream.h"
#include "support/Diagnostic.h"

namespace maskc {

/// Whether `--json-diagnostics` was given.
bool wantsJSON();

/// One line for standard error, for an error that arises outside MLIR.
std::string formatError(const Message &error);

/// Writes one line for the diagnostic, and one for each of its notes.
void printAsJSON(Diagnostic &diagnostic);

} // namespace maskc
