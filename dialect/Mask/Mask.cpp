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
  if (attribute.getName() == kClaimAttr.name && !symbolizeClaim(textOf(attribute)))
    return op->emitError() << kClaimAttr.name
                           << R"( must be "none", "probing", "ni", "sni" or "pini", not )"
                           << attribute.getValue();
  bool isFunction = isa<func::FuncOp>(op), isLoop = isa<scf::ForOp>(op);
  // The operation itself is not verified yet, so its own attributes cannot be read.
  bool isGadget = isa<LeafOp, SecAndOp, RefreshOp>(op) || claimOfGadget(op);
  return verifyAttribute(
      op, attribute,
      {kClaimAttr.on("a function", isFunction), kEntryAttr.on("a function", isFunction),
       kUnmaskedAttr.on("a function", isFunction),
       kPlainAttr.on("a function, a loop or a gadget", isFunction || isLoop || isGadget),
       kSlicedAttr.on("a function, a loop or an S-box",
                      isFunction || isLoop || isa<SubstituteOp>(op)),
       kNegativeAttr.on("arith.constant", isa<arith::ConstantOp>(op)),
       kAmountAttr.on("arith.andi", isa<arith::AndIOp>(op)),
       kComparedAttr.on("mask.embed", isa<EmbedOp>(op)),
       kInterfaceAttr.on("the module or an entry", isa<ModuleOp>(op) || kEntryAttr.isOn(op)),
       kComposesAttr.on("a leaf or a sharewise region", isa<LeafOp, SharewiseOp>(op)),
       kSameShareAttr.on("a store", isa<memref::StoreOp, StoreWordOp, StoreHalvesOp>(op))});
}

static LogicalResult verifyInSignature(Operation *op, NamedAttribute attribute, bool isArgument) {
  StringRef name = attribute.getName();
  if (name == kDirectionAttr.name && !symbolizeDirection(textOf(attribute)))
    return op->emitError() << name << R"( must be "in", "out" or "inout", not )"
                           << attribute.getValue();
  if (name == kNameAttr.name && textOf(attribute).empty())
    return op->emitError() << name << " must be a name, not " << attribute.getValue();
  return verifyAttribute(
      op, attribute,
      {kNameAttr.on("an argument or a result", true), kDirectionAttr.on("an argument", isArgument),
       kLengthAttr.on("an argument", isArgument), kKeptAttr.on("an argument", isArgument)});
}

LogicalResult MaskDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned,
                                                    NamedAttribute attribute) {
  return verifyInSignature(op, attribute, /*isArgument=*/true);
}

LogicalResult MaskDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned,
                                                       NamedAttribute attribute) {
  return verifyInSignature(op, attribute, /*isArgument=*/false);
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
