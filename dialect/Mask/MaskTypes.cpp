//===- MaskTypes.cpp - Limits and memory layout of sharings and words -----===//

#include "dialect/Mask/Mask.h"

using namespace maskc;
using namespace maskc::mask;

using EmitError = function_ref<InFlightDiagnostic()>;

static LogicalResult verifySize(EmitError emitError, unsigned bits, unsigned shares) {
  if (bits < 1 || bits > kMaxBits)
    return emitError() << "a word has 1 to " << kMaxBits << " bits, but got " << bits;
  if (shares > kMaxShares)
    return emitError() << "a sharing has at most " << kMaxShares << " shares, but got " << shares;
  return success();
}

LogicalResult WordType::verify(EmitError emitError, unsigned bits) {
  return verifySize(emitError, bits, 1);
}

LogicalResult BoolType::verify(EmitError emitError, unsigned bits, unsigned shares) {
  return verifySize(emitError, bits, shares);
}

LogicalResult Mod2kType::verify(EmitError emitError, unsigned bits, unsigned shares) {
  return verifySize(emitError, bits, shares);
}

LogicalResult UIntType::verify(EmitError emitError, unsigned bits, unsigned shares) {
  return verifySize(emitError, bits, shares);
}

LogicalResult ModQType::verify(EmitError emitError, unsigned modulus, unsigned shares) {
  if (modulus < 3 || modulus > kMaxModulus)
    return emitError() << "a modulus is from 3 to " << kMaxModulus << ", but got " << modulus;
  if (llvm::isPowerOf2_32(modulus))
    return emitError() << modulus << " is a power of two: write !mask.mod2k<"
                       << llvm::Log2_32(modulus) << ">";
  return verifySize(emitError, 1, shares);
}

static Type elementOrSelf(Type type) {
  auto array = dyn_cast<MemRefType>(type);
  return array ? array.getElementType() : type;
}

SharingType mask::sharingIn(Type type) { return dyn_cast<SharingType>(elementOrSelf(type)); }

bool mask::isSecret(Type type) { return isa<SharingType, WordType>(elementOrSelf(type)); }

Type mask::shareTypeOf(Type type) {
  SharingType sharing = sharingIn(type);
  if (!sharing)
    return type;
  Type word = WordType::get(type.getContext(), sharing.getBits());
  auto array = dyn_cast<MemRefType>(type);
  return array ? MemRefType::get(array.getShape(), word) : word;
}

unsigned mask::bitsOf(Type type) {
  return TypeSwitch<Type, unsigned>(type)
      .Case<SharingType, WordType>([](auto secret) { return secret.getBits(); })
      .Case([](IntegerType integer) { return integer.getWidth(); })
      .Default(32U);
}

std::optional<uint32_t> mask::modulusOf(Type type) {
  if (auto sharing = dyn_cast<ModQType>(type))
    return sharing.getModulus();
  return std::nullopt;
}

ShareSet mask::allSharesOf(Type sharing) { return lowBits(sharingIn(sharing).getShares()); }

unsigned mask::elementBytes(MemRefType array) {
  return llvm::PowerOf2Ceil(llvm::divideCeil(bitsOf(array.getElementType()), 8));
}

int64_t mask::capacityOf(MemRefType array) {
  // So a count of bits fits a word, and a count of bytes is the bound of a loop.
  constexpr int64_t kLengthLimit = 1 << 28, kByteLimit = 1 << 30;
  if (array.hasStaticShape())
    return array.getNumElements();
  return std::min(kLengthLimit, kByteLimit / std::max(rowCount(array), 1U) / elementBytes(array)) -
         1;
}

uint64_t mask::strideBytes(MemRefType array) {
  return llvm::alignTo(capacityOf(array) * elementBytes(array), 4);
}

unsigned mask::rowCount(MemRefType array) {
  SharingType sharing = sharingIn(array);
  return sharing ? sharing.getShares() : 1;
}
