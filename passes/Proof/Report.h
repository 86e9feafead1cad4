//===- Report.h - Verdicts as JSON, for the driver ------------------------===//

#pragma once

#include "passes/Proof/Search.h"
#include "llvm/Support/JSON.h"

namespace maskc::proof {

llvm::json::Object describePlace(Location loc);
/// The verdict, its coverage, and its witness if it has one.
llvm::json::Object describe(const Circuit &circuit, const Verdict &verdict);
StringRef nameOf(Verdict::Kind kind);

} // namespace maskc::proof
