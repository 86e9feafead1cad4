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
  if (name == kClaimAttr && !symbolizeClaim(textOf(attribute)))
    return op->emitError() << name << R"( must be "none", "probing", "ni", "sni" or "pini", not )"
                           << attribute.getValue();
  if (name == kSlicedAttr && !isa<BoolAttr>(attribute.getValue()))
    return op->emitError() << name << " must be true or false, not " << attribute.getValue();
  if (!llvm::is_contained({kClaimAttr, kEntryAttr, kInterfaceAttr, kPlainAttr, kSlicedAttr,
                           kBatchedAttr, kSameShareAttr, kUnmaskedAttr, kNegativeAttr, kAmountAttr,
                           kComparedAttr},
                          name))
    return op->emitError() << "unknown attribute " << name;
  return success();
}

LogicalResult MaskDialect::verifyRegionArgAttribute(Operation *op, unsigned region, unsigned index,
                                                    NamedAttribute attribute) {
  if (attribute.getName() == kKeptAttr)
    return success();
  if (attribute.getName() != kDirectionAttr)
    return verifyRegionResultAttribute(op, region, index, attribute);
  if (!llvm::is_contained({"in", "out", "inout"}, textOf(attribute)))
    return op->emitError() << kDirectionAttr << R"( must be "in", "out" or "inout", not )"
                           << attribute.getValue();
  return success();
}

LogicalResult MaskDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned,
                                                       NamedAttribute attribute) {
  if (attribute.getName() != kNameAttr)
    return op->emitError() << "unknown attribute " << attribute.getName().getValue();
  if (textOf(attribute).empty())
    return op->emitError() << kNameAttr << " must be a name, not " << attribute.getValue();
  return success();
}

bool mask::isUnmasked(Operation *op) {
  Operation *function = isa<func::FuncOp>(op) ? op : op->getParentOfType<func::FuncOp>();
  return function && function->hasAttr(kUnmaskedAttr);
}

Claim mask::claimOf(Operation *function) {
  auto claim = function->getAttrOfType<StringAttr>(kClaimAttr);
  return claim ? *symbolizeClaim(claim) : Claim::None;
}

void mask::setInterfaceField(ModuleOp module, StringRef name, Attribute value) {
  auto interface = module->getAttrOfType<DictionaryAttr>(kInterfaceAttr);
  if (!interface)
    return;
  NamedAttrList fields(interface);
  fields.set(name, value);
  module->setAttr(kInterfaceAttr, fields.getDictionary(module.getContext()));
}
