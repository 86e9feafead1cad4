//===- TransformOps.cpp - Number-theoretic transforms ---------------------===//

#include "dialect/Mask/Mask.h"

using namespace maskc;
using namespace maskc::mask;

constexpr uint32_t kMaxLength = 4096, kMaxRootOrder = 2 * kMaxLength;
/// Two residues, each up to 3q/4 from zero, must add up within a signed word.
constexpr uint32_t kModulusLimit = 1 << 30;

uint32_t TransformOp::getRootOrder() {
  uint64_t power = getRoot();
  for (uint32_t order = 1; order <= kMaxRootOrder; order *= 2) {
    if (power == 1)
      return order;
    power = power * power % getModulus();
  }
  return 0;
}

LogicalResult TransformOp::verify() {
  uint32_t q = getModulus();
  if (getLength() < 2 || getLength() > kMaxLength || !llvm::isPowerOf2_32(getLength()))
    return emitError() << "the length of a transform is a power of two from 2 to " << kMaxLength
                       << ", but got " << getLength();
  if (q % 2 == 0 || q >= kModulusLimit)
    return emitError() << "the modulus of a transform is odd and below 2^30, but got " << q;
  if (getRoot() >= q || getScale() >= q)
    return emitError() << "the root and the scale of a transform must be below " << q;
  if (getRootOrder() < 2)
    return emitError() << "the order of the root must be a power of two from 2 to " << kMaxRootOrder
                       << ", and that of " << getRoot() << " mod " << q << " is not";
  return success();
}

LogicalResult ButterflyOp::verify() {
  auto transform = (*this)->getParentOfType<TransformOp>();
  if (!transform)
    return emitOpError("must be inside a mask.transform");
  if (getMasks() && getRandom())
    return emitOpError("takes a number of masks or `random`, but got both");
  uint32_t masks = getMasks().value_or(1);
  if (!llvm::isPowerOf2_32(masks) || masks > transform.getLength())
    return emitError() << "the number of masks is a power of two from 1 to "
                       << transform.getLength() << ", but got " << masks;
  return success();
}
