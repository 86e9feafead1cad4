//===- Allocation.h - The passes that decide what an instruction costs ----===//

#pragma once

#include "dialect/M4/M4.h"
#include "mlir/Pass/PassManager.h"
#include "passes/Passes.h"

namespace maskc::m4 {

/// Adds spills, clears, frames and nops. An empty `model` leaks nothing.
inline void addAllocation(OpPassManager &passes, const std::string &model) {
  passes.addNestedPass<FuncOp>(createAllocate({.harden = !model.empty(), .model = model}));
  passes.addPass(createSchedule({.model = model}));
  passes.addPass(createClear({.model = model}));
  passes.addPass(createLayOutFrame());
  passes.addNestedPass<FuncOp>(createPaceReads());
}

} // namespace maskc::m4
