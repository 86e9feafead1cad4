//===- SharingOps.cpp - Verifiers and syntax of operations on sharings ----===//

#include "dialect/Mask/Shared.h"

#include <bitset>

using namespace maskc;
using namespace maskc::mask;

LogicalResult mask::verifySameShares(Operation *op) {
  unsigned expected = 0;
  for (Value value : operandsAndResultsOf(op)) {
    SharingType sharing = sharingIn(value.getType());
    unsigned shares = sharing ? sharing.getShares() : 0;
    if (shares && expected && shares != expected)
      return op->emitOpError() << "mixes sharings of " << expected << " and " << shares
                               << " shares";
    expected = std::max(expected, shares);
  }
  return success();
}

LogicalResult DeclassifyOp::verify() { return verifyNarrow(*this); }

std::optional<Claim> mask::claimOfGadget(Operation *op) {
  using enum Claim;
  return TypeSwitch<Operation *, std::optional<Claim>>(op)
      .Case([](SecAndOp product) { return product.getVariant() == AndVariant::ISW ? SNI : PINI; })
      // A linear refresh is only NI towards an SNI rule, but it keeps each probe at its own index.
      .Case([](RefreshOp refresh) {
        return refresh.getVariant() == RefreshVariant::SNI ? SNI : PINI;
      })
      .Case<SecMulOp, RotateByShareOp>([](auto) { return SNI; })
      .Case<DeclassifyOp, FreshOp, RecombineOp>([](auto) { return PINI; })
      .Default(std::nullopt);
}

ShareSet mask::sharesAmong(Operation *gadget) {
  auto among = gadget->getAttrOfType<IntegerAttr>("among");
  return allSharesOf(gadget->getResult(0).getType()) & (among ? among.getInt() : -1);
}

LogicalResult SecMulOp::verify() { return verifyNarrow(*this); }

static LogicalResult verifySameKind(Operation *op) {
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  if (from.getTypeID() != to.getTypeID())
    return op->emitOpError() << "cannot turn " << from << " into " << to
                             << ": that needs a conversion";
  return verifySameShares(op);
}

LogicalResult SecLessOp::verify() {
  if (getType().getBits() != 1)
    return emitOpError() << "gives one bit, but its result is " << getType();
  return verifySameKind(*this);
}

LogicalResult SubstituteOp::verify() {
  constexpr unsigned kIndexBits = 8;
  using Column = std::bitset<1U << kIndexBits>;
  unsigned bits = getInput().getType().getBits();
  ArrayRef<int64_t> table = getTable(), gates = getGates(), outputs = getOutputs();
  if (bits > kIndexBits || table.size() != size_t{1} << bits)
    return emitOpError() << "needs an index of at most " << kIndexBits
                         << " bits and an entry for each of its values, but got " << bits
                         << " bits and " << table.size() << " entries";
  if (gates.size() % 3 || outputs.size() != getType().getBits())
    return emitOpError("needs three numbers for each gate, and an edge for each bit of the result");
  if (failed(verifyNarrow(*this)))
    return failure();
  std::vector<Column> wires(1 + bits);
  for (size_t index = 0; index < table.size(); ++index)
    for (unsigned bit = 0; bit < bits; ++bit)
      wires[1 + bit][index] = index >> bit & 1;
  auto isEdge = [&](int64_t edge) { return edge >= 0 && edge / 2 < std::ssize(wires); };
  auto valueOf = [&](int64_t edge) { return edge % 2 ? ~wires[edge / 2] : wires[edge / 2]; };
  for (; !gates.empty(); gates = gates.drop_front(3)) {
    if (gates[0] & ~1 || !isEdge(gates[1]) || !isEdge(gates[2]))
      return emitOpError() << "needs an XOR or an AND of earlier wires for wire " << wires.size();
    Column lhs = valueOf(gates[1]), rhs = valueOf(gates[2]);
    wires.push_back(gates[0] ? lhs & rhs : lhs ^ rhs);
  }
  if (!llvm::all_of(outputs, isEdge))
    return emitOpError("has an output that is no wire");
  for (auto [index, entry] : llvm::enumerate(table)) {
    int64_t computed = 0;
    for (auto [bit, edge] : llvm::enumerate(outputs))
      computed |= (int64_t{wires[edge / 2][index]} ^ edge % 2) << bit;
    if (computed != entry)
      return emitOpError() << "has " << entry << " at index " << index << ", but its circuit gives "
                           << computed;
  }
  return verifySameKind(*this);
}

LogicalResult LiteralOp::verify() {
  SharingType type = getType();
  if (getValue() > (modulusOf(type) ? *modulusOf(type) - 1 : lowBits(type.getBits())))
    return emitOpError() << "has value " << getValue() << ", which does not fit " << type;
  if (getShare() >= std::max(type.getShares(), 1U))
    return emitOpError() << "asks for share " << getShare() << " of " << type;
  return success();
}

LogicalResult RotateByShareOp::verify() {
  if (failed(verifyNarrow(*this)))
    return failure();
  unsigned width = getType().getBits(), amountBits = getAmount().getType().getBits();
  if (!llvm::isPowerOf2_32(width) || llvm::Log2_32(width) > amountBits)
    return emitOpError() << "needs a width that divides the amount's modulus 2^" << amountBits
                         << ", but got " << width << " bits";
  return verifySameShares(*this);
}

LogicalResult SharewiseParityOp::verify() {
  if (failed(verifyNarrow(*this)))
    return failure();
  if (getMasks().size() != getType().getBits())
    return emitOpError() << "needs a mask for each of the result's " << getType().getBits()
                         << " bits, but got " << getMasks().size();
  unsigned bits = getInput().getType().getBits();
  for (int64_t selected : getMasks())
    if (selected & ~lowBits(bits))
      return emitOpError() << "has mask " << selected << ", which is wider than the input's "
                           << bits << " bits";
  return verifySameKind(*this);
}

LogicalResult mask::verifyLinear(LinearOp op) {
  Type lhs = op->getOperand(0).getType(), rhs = op->getOperand(1).getType();
  if (isa<SharingType>(rhs) && lhs != rhs)
    return op->emitOpError() << "needs two sharings of one type, but got " << lhs << " and " << rhs;
  if (isa<WordType>(rhs) && !constantOf(op->getOperand(1)))
    return op->emitOpError("takes a word only if that is a constant");
  if (failed(verifyWide(op, op.getOpcode(), op->getOperand(1))))
    return failure();
  if (op.getOpcode() == Opcode::Rotl)
    return verifyRotation(op, bitsOf(lhs), op->getOperand(1));
  return success();
}

LogicalResult ResizeOp::verify() {
  SharingType from = getInput().getType(), to = getType();
  if (from.getTypeID() != to.getTypeID() || isa<ModQType>(from))
    return emitOpError() << "cannot turn " << from << " into " << to << ": that needs a conversion";
  if (isa<Mod2kType>(from) && to.getBits() > from.getBits())
    return emitOpError() << "cannot widen " << from << ": the carries of its shares would show";
  return verifySameShares(*this);
}

//===----------------------------------------------------------------------===//
// Between the two levels
//===----------------------------------------------------------------------===//

static LogicalResult verifyShares(Operation *op, SharingType sharing, TypeRange shares) {
  if (isa<UIntType>(sharing))
    return op->emitOpError() << "needs the shares of " << sharing << ": mask.convert it first";
  if (shares.empty() || shares.size() != sharing.getShares())
    return op->emitOpError() << "has " << shares.size() << " shares for " << sharing;
  for (Type share : shares)
    if (share != shareTypeOf(sharing))
      return op->emitOpError() << "needs shares of type " << shareTypeOf(sharing) << ", but got "
                               << share;
  return success();
}

void UnpackOp::build(OpBuilder &builder, OperationState &state, Value input) {
  auto sharing = cast<SharingType>(input.getType());
  build(builder, state, SmallVector<Type>(sharing.getShares(), shareTypeOf(sharing)), input);
}

LogicalResult UnpackOp::verify() {
  return verifyShares(*this, getInput().getType(), getResultTypes());
}

LogicalResult PackOp::verify() { return verifyShares(*this, getType(), getOperandTypes()); }

LogicalResult RowOp::verify() {
  unsigned rows = rowCount(getArray().getType());
  std::optional<uint64_t> share = constantOf(getShare());
  if (rows && share && *share >= rows)
    return emitOpError() << "asks for share " << *share << " of " << rows;
  return success();
}

ParseResult mask::parseShareTypes(OpAsmParser &parser, Type &sharing,
                                  SmallVectorImpl<Type> &shares) {
  SMLoc place = parser.getCurrentLocation();
  if (parser.parseType(sharing))
    return failure();
  auto type = dyn_cast<SharingType>(sharing);
  if (!type || !type.getShares())
    return parser.emitError(place)
           << "expected a sharing with its number of shares, but got " << sharing;
  shares.assign(type.getShares(), shareTypeOf(type));
  return success();
}

void mask::printShareTypes(OpAsmPrinter &printer, Operation *, Type sharing, TypeRange) {
  printer << sharing;
}

//===----------------------------------------------------------------------===//
// SharewiseOp
//===----------------------------------------------------------------------===//

void SharewiseOp::build(OpBuilder &builder, OperationState &state, TypeRange results,
                        ValueRange inputs) {
  state.addTypes(results);
  state.addOperands(inputs);
  Block &body = state.addRegion()->emplaceBlock();
  body.addArgument(builder.getIndexType(), state.location);
  for (Value input : inputs)
    body.addArgument(shareTypeOf(input.getType()), state.location);
}

unsigned SharewiseOp::getShares() {
  return sharingIn(getNumOperands() ? getOperand(0).getType() : getResult(0).getType()).getShares();
}

ParseResult SharewiseOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments(1);
  arguments[0].type = parser.getBuilder().getIndexType();
  auto parseInput = [&]() -> ParseResult {
    OpAsmParser::Argument &share = arguments.emplace_back();
    OpAsmParser::UnresolvedOperand input;
    Type type;
    if (parser.parseArgument(share) || parser.parseEqual() || parser.parseOperand(input) ||
        parser.parseColonType(type))
      return failure();
    share.type = shareTypeOf(type);
    return parser.resolveOperand(input, type, state.operands);
  };
  Region *body = state.addRegion();
  if (parser.parseArgument(arguments[0]) ||
      parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Paren, parseInput) ||
      parser.parseOptionalArrowTypeList(state.types) || parser.parseRegion(*body, arguments))
    return failure();
  ensureTerminator(*body, parser.getBuilder(), state.location);
  SMLoc place = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(state.attributes))
    return failure();
  return verifyInherentAttrs(state.name, state.attributes, [&] { return parser.emitError(place); });
}

void SharewiseOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getShareIndex() << " (";
  llvm::interleaveComma(llvm::zip(getShareArguments(), getInputs()), printer, [&](auto pair) {
    auto [share, input] = pair;
    printer << share << " = " << input << " : " << input.getType();
  });
  printer << ')';
  printer.printOptionalArrowTypeList(getResultTypes());
  printer << ' ';
  printer.printRegion(getBodyRegion(), /*printEntryBlockArgs=*/false, getNumResults() != 0);
  printer.printOptionalAttrDict((*this)->getAttrs());
}

/// Nothing but public values may pass from one share's run to the next.
static LogicalResult verifyIsolated(SharewiseOp sharewise, Operation *op) {
  for (Value value : operandsAndResultsOf(op)) {
    bool inside = sharewise.getBodyRegion().isAncestor(value.getParentRegion());
    if (sharingIn(value.getType()) || (!inside && isSecret(value.getType())))
      return op->emitOpError() << "uses " << value.getType()
                               << " inside mask.sharewise, which may see only one share: pass it "
                                  "as an operand of the mask.sharewise";
    if (!inside && isa<MemRefType>(value.getType()) && !isa<memref::LoadOp, LookupOp>(op))
      return op->emitOpError("may write a public array inside mask.sharewise, once for each share");
  }
  if (isa<RandomOp, RevealOp, FailOp, func::CallOp>(op))
    return op->emitOpError("is not allowed inside mask.sharewise");
  return success();
}

LogicalResult SharewiseOp::verifyRegions() {
  if (getNumOperands() + getNumResults() == 0)
    return emitOpError("needs an operand or a result");
  SmallVector<Type> arguments{IndexType::get(getContext())};
  llvm::append_range(arguments, llvm::map_range(getOperandTypes(), shareTypeOf));
  if (!llvm::equal(arguments, getBody()->getArgumentTypes()))
    return emitOpError() << "needs a body with arguments (" << arguments << "), but got ("
                         << getBody()->getArgumentTypes() << ")";
  auto expected = llvm::map_to_vector(getResultTypes(), shareTypeOf);
  if (auto yielded = getBody()->getTerminator()->getOperandTypes(); !llvm::equal(expected, yielded))
    return emitOpError() << "must yield (" << expected << "), but yields (" << yielded << ")";
  auto check = [&](Operation *op) { return WalkResult(verifyIsolated(*this, op)); };
  return failure(failed(verifySameShares(*this)) || getBody()->walk(check).wasInterrupted());
}
