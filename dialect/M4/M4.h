//===- M4.h - The m4 dialect ----------------------------------------------===//

#pragma once

#include "dialect/Upstream.h"

#include "dialect/M4/M4Dialect.h.inc"
#include "dialect/M4/M4Enums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialect/M4/M4Types.h.inc"

namespace maskc::m4 {

using Kind = InstructionKind;

/// An instruction's operands by their role. Those that it lacks are null.
struct Form {
  Kind kind;
  Value first, second, third;
  /// With it, `third` and this are a 64-bit sum, and the results take their registers.
  Value fourth;
  Value data, base, index;
  /// The immediate operand, the offset of an address, or the width of a bit field.
  std::optional<uint32_t> imm;
  std::optional<Shift> shift;
  /// The shift of `second` or `index`, or the start of a bit field.
  unsigned amount = 0;
};

constexpr llvm::StringLiteral kSecretAttr = "secret";
constexpr llvm::StringLiteral kDomainAttr = "domain";
constexpr llvm::StringLiteral kLeafAttr = "leaf";
constexpr llvm::StringLiteral kSameShareAttr = "same_share";
constexpr llvm::StringLiteral kAnewAttr = "anew";
constexpr llvm::StringLiteral kArrayAttr = "array";
constexpr llvm::StringLiteral kFetchAttr = "fetch";
constexpr llvm::StringLiteral kHidingAttr = "hiding";
constexpr llvm::StringLiteral kClearAttr = "clear";
constexpr llvm::StringLiteral kSpillAttr = "spill";
constexpr llvm::StringLiteral kNarrowAttr = "narrow";
/// On the module: the most stack that the entry uses, without the random source's own.
constexpr llvm::StringLiteral kStackAttr = "m4.stack_bytes";

using RegisterSet = uint32_t;
constexpr RegisterSet setOf(Register reg) { return 1U << static_cast<unsigned>(reg); }
/// r4 to r11.
constexpr RegisterSet kPreserved = 0x0ff0;
/// r0 to r3, r12 and lr.
constexpr RegisterSet kLostInCall = 0x500f;
constexpr Register kSpare = Register::R7;
constexpr unsigned kArgumentRegisters = 4;
constexpr unsigned kEpilogueLabel = 0;
constexpr uint32_t kMaxOffset = 4095;

/// The register that holds `value`, once it has one.
std::optional<Register> registerOf(Value value);
SmallVector<Register> registersIn(RegisterSet set);
Condition opposite(Condition condition);

} // namespace maskc::m4

#include "dialect/M4/M4OpInterfaces.h.inc"
#define GET_OP_CLASSES
#include "dialect/M4/M4Ops.h.inc"
