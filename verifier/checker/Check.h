//===- Check.h - Proves a property of linked code -------------------------===//

#pragma once

#include "verifier/checker/Program.h"
#include "verifier/prover/Circuit.h"

namespace maskc::checker {

/// The options of maskc-check.
struct Request {
  proof::Property property;
  bool onlyTiming;
  double seconds;
  uint64_t mebibytes;
  StringRef cache;
};

/// A probe sees one value, or two that follow each other in a state of the model. The verdict has
/// the schema `BinaryProof` of compiler/maskc/verify/schema.py.
llvm::json::Object check(const Program &program, const leakage::Model &model, Request request);

} // namespace maskc::checker
