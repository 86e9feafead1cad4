//===- Shared.h - Syntax and checks that several mask operations share ----===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// `T`, or `T, U` where the operands differ.
ParseResult parseOperandTypes(OpAsmParser &parser, Type &lhs, Type &rhs);
void printOperandTypes(OpAsmPrinter &printer, Operation *, Type lhs, Type rhs);

/// The operand types, then `-> R` where the result differs from the first.
ParseResult parseWordTypes(OpAsmParser &parser, Type &lhs, Type &rhs, Type &result);
void printWordTypes(OpAsmPrinter &printer, Operation *op, Type lhs, Type rhs, Type result);

/// A sharing, which implies the types of its shares.
ParseResult parseShareTypes(OpAsmParser &parser, Type &sharing, SmallVectorImpl<Type> &shares);
void printShareTypes(OpAsmPrinter &printer, Operation *, Type sharing, TypeRange);

/// An open number of shares agrees with any, until mask-set-order fills it in.
LogicalResult verifySameShares(Operation *op);
LogicalResult verifyLinear(LinearOp op);
LogicalResult verifyBinary(BinaryWordOp op);
/// Refuses what cannot be done to a wide word. `rhs` is the second operand.
LogicalResult verifyWide(Operation *op, Opcode opcode, Value rhs);
/// Refuses `op` if an operand or a result is wide.
LogicalResult verifyNarrow(Operation *op);
LogicalResult verifyRotation(Operation *op, unsigned bits, Value amount);
OpFoldResult foldBinary(BinaryWordOp op, Attribute lhs, Attribute rhs);

} // namespace maskc::mask
