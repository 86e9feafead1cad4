//===- Mask.cpp - The dialect itself, and its generated code --------------===//

#include "dialect/Mask/Shared.h"

using namespace maskc;
using namespace maskc::mask;

#include "dialect/Mask/MaskDialect.cpp.inc"
#include "dialect/Mask/MaskEnums.cpp.inc"
#include "dialect/Mask/MaskOpInterfaces.cpp.inc"
#include "dialect/Mask/MaskTypeInterfaces.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialect/Mask/MaskTypes.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/Mask/MaskOps.cpp.inc"

void MaskDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialect/Mask/MaskTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialect/Mask/MaskOps.cpp.inc"
      >();
}

Operation *MaskDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                            Location loc) {
  auto integer = dyn_cast<IntegerAttr>(value);
  if (!integer || !isa<WordType>(type))
    return nullptr;
  return ConstantOp::create(builder, loc, type, integer.getValue().getZExtValue());
}

static StringRef textOf(NamedAttribute attribute) {
  auto text = dyn_cast<StringAttr>(attribute.getValue());
  return text ? text.getValue() : "";
}

LogicalResult MaskDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  StringRef name = attribute.getName();
  auto verify = [&](auto declared, bool isInPlace, StringRef place) {
    return declared.verify(op, attribute.getValue(), isInPlace, place);
  };
  bool isFunction = isa<func::FuncOp>(op), isLoop = isa<scf::ForOp>(op);
  if (name == kClaimAttr.name && !symbolizeClaim(textOf(attribute)))
    return op->emitError() << name << R"( must be "none", "probing", "ni", "sni" or "pini", not )"
                           << attribute.getValue();
  if (name == kClaimAttr.name)
    return verify(kClaimAttr, isFunction, "a function");
  if (name == kEntryAttr.name)
    return verify(kEntryAttr, isFunction, "a function");
  if (name == kUnmaskedAttr.name)
    return verify(kUnmaskedAttr, isFunction, "a function");
  if (name == kPlainAttr.name)
    return verify(kPlainAttr, isFunction || isLoop || isa<LeafOp>(op) || claimOfGadget(op),
                  "a function, a loop or a gadget");
  if (name == kSlicedAttr.name)
    return verify(kSlicedAttr, isFunction || isLoop, "a function or a loop");
  if (name == kNegativeAttr.name)
    return verify(kNegativeAttr, isa<arith::ConstantOp>(op), "arith.constant");
  if (name == kAmountAttr.name)
    return verify(kAmountAttr, isa<arith::AndIOp>(op), "arith.andi");
  if (name == kComparedAttr.name)
    return verify(kComparedAttr, isa<EmbedOp>(op), "mask.embed");
  if (name == kInterfaceAttr.name)
    return verify(kInterfaceAttr, isa<ModuleOp>(op), "the module");
  if (name == kSameShareAttr.name)
    return verify(kSameShareAttr, isa<memref::StoreOp, StoreWordOp, StoreHalvesOp>(op), "a store");
  return op->emitError() << "unknown attribute " << name;
}

LogicalResult MaskDialect::verifyRegionArgAttribute(Operation *op, unsigned region, unsigned index,
                                                    NamedAttribute attribute) {
  if (attribute.getName() == kKeptAttr.name)
    return kKeptAttr.verify(op, attribute.getValue(), true, "an argument");
  if (attribute.getName() != kDirectionAttr.name)
    return verifyRegionResultAttribute(op, region, index, attribute);
  if (!symbolizeDirection(textOf(attribute)))
    return op->emitError() << kDirectionAttr.name << R"( must be "in", "out" or "inout", not )"
                           << attribute.getValue();
  return success();
}

LogicalResult MaskDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned,
                                                       NamedAttribute attribute) {
  if (attribute.getName() != kNameAttr.name)
    return op->emitError() << "unknown attribute " << attribute.getName().getValue();
  if (textOf(attribute).empty())
    return op->emitError() << kNameAttr.name << " must be a name, not " << attribute.getValue();
  return success();
}

bool mask::isUnmasked(Operation *op) {
  Operation *function = isa<func::FuncOp>(op) ? op : op->getParentOfType<func::FuncOp>();
  return function && kUnmaskedAttr.isOn(function);
}

Claim mask::claimOf(Operation *function) {
  auto claim = kClaimAttr.of(function);
  return claim ? *symbolizeClaim(claim) : Claim::None;
}

void mask::setInterfaceField(ModuleOp module, StringRef name, Attribute value) {
  auto interface = kInterfaceAttr.of(module);
  if (!interface)
    return;
  NamedAttrList fields(interface);
  fields.set(name, value);
  kInterfaceAttr.set(module, fields.getDictionary(module.getContext()));
}
