//===- Report.h - Verdicts as JSON, for the driver ------------------------===//

#pragma once

#include "passes/Proof/Search.h"
#include "llvm/Support/JSON.h"

namespace maskc::proof {

/// Adds to the description of a probe.
using Annotate = function_ref<void(const Probe &, llvm::json::Object &)>;

llvm::json::Object describePlace(Location loc);
/// The verdict, its coverage, and its witness if it has one.
llvm::json::Object describe(const Circuit &circuit, const Verdict &verdict, Annotate annotate);
StringRef nameOf(Verdict::Kind kind);

} // namespace maskc::proof
