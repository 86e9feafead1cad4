//===- Effects.h - What a function may do, through all of its calls -------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// The function that `op` calls, if it is a call.
func::FuncOp calleeOf(Operation *op, SymbolTableCollection *symbols = nullptr);
func::FuncOp entryOf(ModuleOp module);
/// The same, with an error if there is none.
func::FuncOp requireEntry(ModuleOp module);
Claim claimOfEntry(ModuleOp module);
/// Whether each outermost leaf claims SNI or PINI.
bool leavesCompose(ModuleOp module);

/// Passes that follow calls need this first.
LogicalResult requireBodies(ModuleOp module);

/// Whether the result of `op` is another name for its first operand, or for a part of that.
inline bool isView(Operation *op) { return isa<RowOp, PinOp, ViewOp, SliceOp>(op); }
/// The name that an array gets from `use`: in a view, a sharewise region or a callee. Else null.
Value aliasThrough(OpOperand &use);

bool mayRead(Value array);
bool mayWrite(Value array);
/// Whether `mask.fail` or a failure of the random source can end `function`.
bool mayFail(func::FuncOp function);

/// Of a function's argument: as declared, or else as the function uses it.
Direction directionOf(BlockArgument argument);

} // namespace maskc::mask
