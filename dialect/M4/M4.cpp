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
  bool isInstruction = isa<Instruction>(op);
  return verifyAttribute(
      op, attribute,
      {kDomainAttr.on("an instruction", isInstruction),
       kShareAttr.on("an instruction in a domain", kDomainAttr.isOn(op)),
       kAnchorAttr.on("an instruction in a domain", kDomainAttr.isOn(op)),
       kComposesAttr.on("a hint", isa<HintOp>(op)), kLeafAttr.on("an instruction", isInstruction),
       kOutputAttr.on("an instruction with a result", isInstruction && op->getNumResults()),
       kClearAttr.on("an instruction", isInstruction || isa<NopOp>(op)),
       kGeneratorAttr.on("an instruction or a branch", isInstruction || isa<BranchOp, NopOp>(op)),
       kNarrowAttr.on("an instruction or a branch", isInstruction || isa<BranchOp>(op)),
       kStackBytesAttr.on("the module", isa<ModuleOp>(op)),
       kMaskedCyclesAttr.on("the module", isa<ModuleOp>(op))});
}

bool m4::hasOnlyDeclaredAttributes(Operation &op) {
  return llvm::all_of(op.getDiscardableAttrs(), std::mem_fn(&NamedAttribute::getNameDialect));
}

std::optional<unsigned> m4::domainOf(Operation *op) {
  IntegerAttr number = kDomainAttr.of(op);
  return number ? std::optional<unsigned>(number.getInt()) : std::nullopt;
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

bool m4::isVirtual(Value value) { return isa<RegType>(value.getType()) && !registerOf(value); }

RegisterSet m4::registersOf(ValueRange values) {
  RegisterSet set = 0;
  for (Value value : values)
    if (std::optional<Register> reg = registerOf(value))
      set |= setOf(*reg);
  return set;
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

bool m4::isLoad(Operation *op) { return isa<LdrOp, LdrhOp, LdrbOp, ReloadOp>(op); }

// MLIR verifies from these that a value has the same register or slot at both ends of each edge.

SmallVector<Region *> LoopOp::getLoopRegions() { return {&getBodyRegion()}; }

Block::BlockArgListType LoopOp::getRegionIterArgs() { return getBody()->getArguments(); }

std::optional<MutableArrayRef<OpOperand>> LoopOp::getYieldedValuesMutable() {
  return getBody()->back().getOpOperands().drop_front();
}

std::optional<ResultRange> LoopOp::getLoopResults() { return getResults(); }

OperandRange LoopOp::getEntrySuccessorOperands(RegionSuccessor) { return getInits(); }

void LoopOp::getSuccessorRegions(RegionBranchPoint from, SmallVectorImpl<RegionSuccessor> &to) {
  to.emplace_back(&getBodyRegion(), getBody()->getArguments());
  if (!from.isParent())
    to.emplace_back(*this, getResults());
}

MutableOperandRange RepeatOp::getMutableSuccessorOperands(RegionSuccessor) {
  return getValuesMutable();
}

void IfOp::getSuccessorRegions(RegionBranchPoint from, SmallVectorImpl<RegionSuccessor> &to) {
  if (from.isParent())
    to.append({&getThenRegion(), &getElseRegion()});
  else
    to.emplace_back(*this, getResults());
}
