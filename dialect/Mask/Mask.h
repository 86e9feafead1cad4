//===- Mask.h - The mask dialect ------------------------------------------===//

#pragma once

#include "dialect/Discardable.h"
#include "dialect/Walks.h"

#include "dialect/Mask/MaskDialect.h.inc"
#include "dialect/Mask/MaskEnums.h.inc"
#include "dialect/Mask/MaskTypeInterfaces.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialect/Mask/MaskTypes.h.inc"

#include "dialect/Mask/MaskOpInterfaces.h.inc"

namespace maskc::mask {

constexpr unsigned kMaxBits = 64;
/// Anything wider is *wide*: it has fewer operations, and the back ends get it in two halves.
constexpr unsigned kRegisterBits = 32;
constexpr unsigned kMaxShares = 32;
/// Keeps every offset within an array far from overflow.
constexpr int64_t kMaxElements = 1 << 22;
/// A sum of two residues must leave bit 31 for the sign.
constexpr uint32_t kMaxModulus = 0x7fffffff;
/// A random residue differs from a uniform one by at most 2^-kBiasBits.
constexpr unsigned kBiasBits = 40;

// MaskBase.td says what each means.
constexpr Discardable<MaskDialect::ClaimAttrHelper> kClaimAttr;
constexpr Discardable<MaskDialect::NameAttrHelper> kNameAttr;
constexpr Discardable<MaskDialect::DirectionAttrHelper> kDirectionAttr;
constexpr Discardable<MaskDialect::LengthAttrHelper> kLengthAttr;
constexpr Discardable<MaskDialect::KeptAttrHelper> kKeptAttr;
constexpr Discardable<MaskDialect::UnmaskedAttrHelper> kUnmaskedAttr;
constexpr Discardable<MaskDialect::PlainAttrHelper> kPlainAttr;
constexpr Discardable<MaskDialect::SlicedAttrHelper> kSlicedAttr;
constexpr Discardable<MaskDialect::NegativeAttrHelper> kNegativeAttr;
constexpr Discardable<MaskDialect::AmountAttrHelper> kAmountAttr;
constexpr Discardable<MaskDialect::ComparedAttrHelper> kComparedAttr;
constexpr Discardable<MaskDialect::EntryAttrHelper> kEntryAttr;
constexpr Discardable<MaskDialect::InterfaceAttrHelper> kInterfaceAttr;
constexpr Discardable<MaskDialect::SameShareAttrHelper> kSameShareAttr;
constexpr Discardable<MaskDialect::ComposesAttrHelper> kComposesAttr;

/// Sets one field of `mask.interface`, if the module has it.
void setInterfaceField(ModuleOp module, StringRef name, Attribute value);

struct RngResource : SideEffects::Resource::Base<RngResource> {
  StringRef getName() final { return "rng"; }
};

/// What one share of `type` is: a word for a sharing, a row for an array of sharings.
Type shareTypeOf(Type type);
/// The sharing that `type` is or holds, or null.
SharingType sharingIn(Type type);
/// Whether `type` is or holds words or sharings.
bool isSecret(Type type);
/// Whether `type` is or holds secrets whose kind of sharing is still to be chosen.
inline bool isOpen(Type type) { return isa_and_present<UIntType>(sharingIn(type)); }
/// The width of a word, of one share, or of a public value. An index has 32 bits.
unsigned bitsOf(Type type);
inline bool isWide(Type type) { return bitsOf(type) > kRegisterBits; }
/// The modulus of a sharing mod q.
std::optional<uint32_t> modulusOf(Type type);

unsigned elementBytes(MemRefType array);
/// Its length, or the greatest that the entry accepts if that is known only at run time.
int64_t capacityOf(MemRefType array);
/// The distance between rows, at its capacity: a whole number of words.
uint64_t strideBytes(MemRefType array);
unsigned rowCount(MemRefType array);
inline uint64_t sizeBytes(MemRefType array) { return rowCount(array) * strideBytes(array); }

/// Whether `op` is or stands in a function with `mask.unmasked`.
bool isUnmasked(Operation *op);

Claim claimOf(Operation *function);
/// What `op` claims, if it is a gadget that expands to one leaf.
std::optional<Claim> claimOfGadget(Operation *op);

/// Bit i stands for share i.
using ShareSet = uint32_t;
ShareSet allSharesOf(Type sharing);
/// The shares that may be other than zero in the operands of a gadget.
ShareSet sharesAmong(Operation *gadget);

/// The value of a constant word or a constant public value.
std::optional<uint64_t> constantOf(Value value);

} // namespace maskc::mask

#define GET_OP_CLASSES
#include "dialect/Mask/MaskOps.h.inc"
