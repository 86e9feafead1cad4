//===- Passes.h - Declarations of all passes and pipelines ----------------===//

#pragma once

#include "dialect/Upstream.h"

namespace maskc {
namespace m4 {
class FuncOp;
} // namespace m4

#define GEN_PASS_DECL
#include "passes/Passes.h.inc"

void registerPassesAndPipelines();

} // namespace maskc
