//===- Effects.h - What a function may do, through all of its calls -------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// The function that `op` calls, if it is a call.
func::FuncOp calleeOf(Operation *op);
func::FuncOp entryOf(ModuleOp module);
Claim claimOfEntry(ModuleOp module);
/// Whether each outermost leaf claims SNI or PINI.
bool leavesCompose(ModuleOp module);

/// Passes that follow calls need this first.
LogicalResult requireBodies(ModuleOp module);

bool mayRead(Value array);
bool mayWrite(Value array);
/// Whether `mask.fail` or a failure of the random source can end `function`.
bool mayFail(func::FuncOp function);

/// "in", "out" or "inout": as declared, or else as the function uses the array.
StringRef directionOf(func::FuncOp function, unsigned argument);

} // namespace maskc::mask
