//===- Mask.h - The mask dialect ------------------------------------------===//

#pragma once

#include "dialect/Upstream.h"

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

/// On a function: the property that it claims, as a string.
constexpr llvm::StringLiteral kClaimAttr = "mask.claim";
/// On the one function that firmware calls.
constexpr llvm::StringLiteral kEntryAttr = "mask.entry";
/// On an argument or a result: the user's name for it.
constexpr llvm::StringLiteral kNameAttr = "mask.name";
/// On an array argument: "in", "out" or "inout".
constexpr llvm::StringLiteral kDirectionAttr = "mask.direction";
/// On an "inout" argument: a failure does not zero it.
constexpr llvm::StringLiteral kKeptAttr = "mask.kept";
/// On a function: it works on public values, as sharings with one share (`mask.view`).
constexpr llvm::StringLiteral kUnmaskedAttr = "mask.unmasked";
/// On a leaf, once sharings are split: which share of an output each result is, or -1.
constexpr llvm::StringLiteral kSharesAttr = "shares";
/// On a leaf: it is the expansion of `mask.recombine`.
constexpr llvm::StringLiteral kRecombinesAttr = "recombines";
/// On a sharewise region: it is fused with no other.
constexpr llvm::StringLiteral kApartAttr = "apart";
/// On a function, and once that is inlined on its loops and gadgets: the compiler may slice those
/// loops, and refresh the operands of those gadgets.
constexpr llvm::StringLiteral kPlainAttr = "mask.plain";
/// On a function or a loop: true to slice it whatever that costs, and false never to.
constexpr llvm::StringLiteral kSlicedAttr = "mask.sliced";
/// On a gadget: it is one leaf with the gadget before it.
constexpr llvm::StringLiteral kBatchedAttr = "mask.batched";
/// On a store: the word that it overwrites is zero, or a share of the same index.
constexpr llvm::StringLiteral kSameShareAttr = "mask.same_share";
/// On a constant: Python's value is 2^32 less than these unsigned bits.
constexpr llvm::StringLiteral kNegativeAttr = "mask.negative";
/// On the `arith.andi` of a shift's amount with 31: a shift by more than that must give zero.
constexpr llvm::StringLiteral kAmountAttr = "mask.amount";
/// On a `mask.embed`: all of Python's value counts, and not only its low bits.
constexpr llvm::StringLiteral kComparedAttr = "mask.compared";
/// On the module: the entry's name and arguments, as in manifest.json.
constexpr llvm::StringLiteral kInterfaceAttr = "mask.interface";

/// Sets one field of that attribute, if the module has it.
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
/// The width of a word, of one share, or of a public value. An index has 32 bits.
unsigned bitsOf(Type type);
inline bool isWide(Type type) { return bitsOf(type) > kRegisterBits; }
/// The modulus of a sharing mod q.
std::optional<uint32_t> modulusOf(Type type);

unsigned elementBytes(MemRefType array);
/// The distance between rows: a whole number of words.
uint64_t strideBytes(MemRefType array);
unsigned rowCount(MemRefType array);
inline uint64_t sizeBytes(MemRefType array) { return rowCount(array) * strideBytes(array); }

/// Whether `op` is or stands in a function with `kUnmaskedAttr`.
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
