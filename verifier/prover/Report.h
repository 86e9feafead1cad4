//===- Report.h - Verdicts as JSON, for the driver ------------------------===//

#pragma once

#include "verifier/prover/Search.h"

namespace maskc::proof {

/// Adds to the description of a probe.
using Annotate = llvm::function_ref<void(const Probe &, llvm::json::Object &)>;

/// The verdict, its coverage, and its witness if it has one.
llvm::json::Object describe(const Circuit &circuit, const Verdict &verdict, Annotate annotate);
StringRef nameOf(Verdict::Kind kind);

} // namespace maskc::proof
