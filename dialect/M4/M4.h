//===- M4.h - The m4 dialect ----------------------------------------------===//

#pragma once

#include "dialect/Discardable.h"
#include "dialect/Walks.h"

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
  /// The rest is for loads and stores with an address.
  std::optional<uint32_t> array;
  bool isSpill = false;
  unsigned bytes = 0;
  std::optional<Secrecy> secrecy;
  bool isSameShare = false, isInPublicWord = false;
};

// M4Base.td says what each means.
constexpr Discardable<M4Dialect::DomainAttrHelper> kDomainAttr;
constexpr Discardable<M4Dialect::ShareAttrHelper> kShareAttr;
constexpr Discardable<M4Dialect::AnchorAttrHelper> kAnchorAttr;
constexpr Discardable<M4Dialect::ComposesAttrHelper> kComposesAttr;
constexpr Discardable<M4Dialect::LeafAttrHelper> kLeafAttr;
constexpr Discardable<M4Dialect::OutputAttrHelper> kOutputAttr;
constexpr Discardable<M4Dialect::ClearAttrHelper> kClearAttr;
constexpr Discardable<M4Dialect::GeneratorAttrHelper> kGeneratorAttr;
constexpr Discardable<M4Dialect::NarrowAttrHelper> kNarrowAttr;
constexpr Discardable<M4Dialect::StackBytesAttrHelper> kStackBytesAttr;
constexpr Discardable<M4Dialect::MaskedCyclesAttrHelper> kMaskedCyclesAttr;

/// Each dialect verifies the attributes that have its prefix, so this refuses those without one.
bool hasOnlyDeclaredAttributes(Operation &op);
std::optional<unsigned> domainOf(Operation *op);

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
/// Whether `value` still has to be given a register.
bool isVirtual(Value value);
RegisterSet registersOf(ValueRange values);
SmallVector<Register> registersIn(RegisterSet set);
Condition opposite(Condition condition);
bool isLoad(Operation *op);

} // namespace maskc::m4

#include "dialect/M4/M4OpInterfaces.h.inc"
#define GET_OP_CLASSES
#include "dialect/M4/M4Ops.h.inc"
