//===- M4.cpp - The dialect itself, its types and its control flow --------===//

#include "dialect/M4/Encoding.h"

using namespace maskc;
using namespace maskc::m4;

#include "dialect/M4/M4Dialect.cpp.inc"
#include "dialect/M4/M4Enums.cpp.inc"
#include "dialect/M4/M4OpInterfaces.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialect/M4/M4Types.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/M4/M4Ops.cpp.inc"

void M4Dialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialect/M4/M4Types.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialect/M4/M4Ops.cpp.inc"
      >();
}

LogicalResult M4Dialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  if (attribute.getName() != kStackAttr || !isa<IntegerAttr>(attribute.getValue()))
    return op->emitError() << "unknown attribute " << attribute.getName().getValue();
  return success();
}

Type RegType::parse(AsmParser &parser) {
  if (failed(parser.parseOptionalLess()))
    return get(parser.getContext(), std::nullopt);
  FailureOr<Register> assigned = FieldParser<Register>::parse(parser);
  if (failed(assigned) || parser.parseGreater())
    return {};
  return get(parser.getContext(), std::optional<Register>(std::in_place, *assigned));
}

void RegType::print(AsmPrinter &printer) const {
  if (getAssigned())
    printer << '<' << stringifyRegister(*getAssigned()) << '>';
}

std::optional<Register> m4::registerOf(Value value) {
  auto type = dyn_cast<RegType>(value.getType());
  return type ? type.getAssigned() : std::nullopt;
}

SmallVector<Register> m4::registersIn(RegisterSet set) {
  SmallVector<Register> registers;
  for (; set; set &= set - 1)
    registers.push_back(static_cast<Register>(llvm::countr_zero(set)));
  return registers;
}

Condition m4::opposite(Condition condition) {
  return static_cast<Condition>(static_cast<unsigned>(condition) ^ 1);
}

static LogicalResult verifyLocations(Operation *op, StringRef what, ValueRange values) {
  auto actual = values.getTypes();
  if (!llvm::equal(actual, op->getResultTypes()))
    return op->emitOpError() << "has results in (" << op->getResultTypes() << "), but " << what
                             << " in (" << actual << ")";
  return success();
}

LogicalResult LoopOp::verifyRegions() {
  auto repeat = dyn_cast<RepeatOp>(getBody()->getTerminator());
  if (!repeat)
    return emitOpError("must end in m4.repeat");
  return failure(failed(verifyLocations(*this, "first values", getInits())) ||
                 failed(verifyLocations(*this, "arguments", getBody()->getArguments())) ||
                 failed(verifyLocations(*this, "next values", repeat.getValues())));
}

LogicalResult IfOp::verifyRegions() {
  for (Region *side : getRegions()) {
    auto yield = dyn_cast<YieldOp>(side->front().getTerminator());
    if (!yield)
      return emitOpError("must end each side in m4.yield");
    if (failed(verifyLocations(*this, "yields", yield.getValues())))
      return failure();
  }
  return success();
}
