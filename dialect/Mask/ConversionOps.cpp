//===- ConversionOps.cpp - Verifiers of the conversions -------------------===//

#include "dialect/Mask/Shared.h"

using namespace maskc;
using namespace maskc::mask;

LogicalResult ConvertOp::verify() {
  SharingType from = getInput().getType(), to = getType();
  if (!isa<ModQType>(to) && from.getBits() != to.getBits())
    return emitOpError() << "keeps the width, but turns " << from << " into " << to;
  if (!isa<ModQType>(to) && (getReduced() || getSerial()))
    return emitOpError("is reduced or serial only towards a sharing mod q");
  return verifySameShares(*this);
}

LogicalResult PinOp::verify() {
  MemRefType from = getInput().getType(), to = getType();
  Type before = from.getElementType(), after = to.getElementType();
  if (from.getShape() != to.getShape() || bitsOf(before) != bitsOf(after) ||
      isa<UIntType>(before) == isa<UIntType>(after) || modulusOf(before) || modulusOf(after))
    return emitOpError() << "cannot see " << from << " as " << to;
  return verifySameShares(*this);
}

LogicalResult CastOp::verify() { return verifySameShares(*this); }

LogicalResult IsolateOp::verify() {
  if (unsigned shares = getType().getShares(); getShare() >= (shares ? shares : kMaxShares))
    return emitOpError() << "asks for share " << getShare() << " of " << getType();
  return success();
}
