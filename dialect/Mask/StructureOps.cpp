//===- StructureOps.cpp - Scopes, memory and failure ----------------------===//

#include "dialect/Mask/Shared.h"
#include "support/Generator.h"

using namespace maskc;
using namespace maskc::mask;

LogicalResult LeafOp::verify() {
  if (getShares() && getShares()->size() != getNumResults())
    return emitOpError("needs one entry of 'shares' for each result");
  if (getRecombines() && !getBuiltin())
    return emitOpError("may recombine only if it is built in");
  return success();
}

/// Drops the results that are unused, or that merely pass on a value from outside. An output
/// of a leaf stays one, unless it is a constant.
static LogicalResult dropIdleResults(Operation *scope, PatternRewriter &rewriter) {
  Region &body = scope->getRegion(0);
  Operation *yield = body.front().getTerminator();
  auto leaf = dyn_cast<LeafOp>(scope);
  DenseI32ArrayAttr shares = leaf ? leaf.getSharesAttr() : nullptr;
  BitVector idle(scope->getNumResults());
  SmallVector<int32_t> keptShares;
  for (auto [index, result, value] : llvm::enumerate(scope->getResults(), yield->getOperands())) {
    bool isOutput = shares && shares[index] >= 0 && !constantOf(value);
    if (value.getParentRegion() != &body && !isOutput)
      rewriter.replaceAllUsesWith(result, value);
    idle[index] = result.use_empty();
    if (shares && !idle[index])
      keptShares.push_back(shares[index]);
  }
  if (idle.none())
    return failure();
  rewriter.modifyOpInPlace(yield, [&] { yield->eraseOperands(idle); });
  Operation *smaller = rewriter.eraseOpResults(scope, idle);
  if (shares)
    cast<LeafOp>(smaller).setShares(keptShares);
  return success();
}

LogicalResult DomainOp::canonicalize(DomainOp op, PatternRewriter &rewriter) {
  return dropIdleResults(op, rewriter);
}

LogicalResult LeafOp::canonicalize(LeafOp op, PatternRewriter &rewriter) {
  return dropIdleResults(op, rewriter);
}

LogicalResult TableOp::verify() {
  for (Operation *user : getResult().getUsers())
    if (!isa<memref::StoreOp, LookupOp, WipeOp>(user))
      return user->emitOpError("cannot take a mask.table, which is only stored to and looked up");
  return success();
}

LogicalResult LookupOp::verify() {
  if (!isa_and_present<TableOp, memref::GetGlobalOp>(getTable().getDefiningOp()))
    return emitOpError(
        "needs a mask.table or a constant table: any other array would leak its index");
  MemRefType table = getTable().getType();
  unsigned indexBits = getIndex().getType().getBits(), entryBits = bitsOf(table.getElementType());
  if (lowBits(indexBits) >= static_cast<uint64_t>(table.getNumElements()))
    return emitOpError() << "needs 2^" << indexBits << " entries for an index of " << indexBits
                         << " bits, but its table has " << table.getNumElements();
  if (getType().getBits() != entryBits)
    return emitOpError() << "reads entries of " << entryBits << " bits, but its result has "
                         << getType().getBits();
  return success();
}

static LogicalResult verifyHalf(Operation *op, MemRefType array, WordType half, bool high) {
  unsigned bits = bitsOf(array.getElementType());
  if (bits <= kRegisterBits)
    return op->emitOpError() << "needs elements of more than " << kRegisterBits << " bits, but got "
                             << bits;
  if (isa<LoadHalfOp>(op) && half.getBits() == kRegisterBits)
    return success();
  if (unsigned expected = high ? bits - kRegisterBits : kRegisterBits; half.getBits() != expected)
    return op->emitOpError() << "needs a half of " << expected << " bits, but got "
                             << half.getBits();
  return success();
}

LogicalResult LoadHalfOp::verify() {
  return verifyHalf(*this, getArray().getType(), getType(), getHigh());
}

LogicalResult StoreHalvesOp::verify() {
  MemRefType array = getArray().getType();
  return failure(failed(verifyHalf(*this, array, getLow().getType(), /*high=*/false)) ||
                 failed(verifyHalf(*this, array, getHigh().getType(), /*high=*/true)));
}

static LogicalResult verifyWholeWord(Operation *op, MemRefType array, Type word, unsigned bytes) {
  Type element = array.getElementType();
  bool isPiece =
      isa<LoadWordOp>(op) && element.isInteger(32) && llvm::is_contained({1U, 2U}, bytes);
  if (bytes != 4 && !isPiece && (bytes > 4 || bytes != elementBytes(array)))
    return op->emitOpError() << "cannot move " << bytes << " bytes of " << array;
  if (bitsOf(word) != kRegisterBits || word.getTypeID() != element.getTypeID() ||
      (sharingIn(word) && sharingIn(word).getShares() != rowCount(array)))
    return op->emitOpError() << "moves 32 bits of " << array << ", but got " << word;
  return success();
}

LogicalResult LoadWordOp::verify() {
  return verifyWholeWord(*this, getArray().getType(), getType(), getBytes());
}

LogicalResult StoreWordOp::verify() {
  return verifyWholeWord(*this, getArray().getType(), getValue().getType(), getBytes());
}

LogicalResult WipeOp::verify() {
  if (getWords() && !getArray().getType().hasStaticShape())
    return emitOpError("zeroes all of an array whose length is known only at run time");
  uint64_t words = sizeBytes(getArray().getType()) / 4;
  if (getWords() > words)
    return emitOpError() << "zeroes " << *getWords() << " words of an array of " << words;
  return success();
}

static LogicalResult verifyGenerator(Operation *op, MemRefType state) {
  if (bitsOf(state.getElementType()) != 32 || state.getNumElements() != generator::kStateWords)
    return op->emitOpError() << "needs a generator of " << generator::kStateWords
                             << " 32-bit words, but got " << state;
  return success();
}

LogicalResult SeedOp::verify() { return verifyGenerator(*this, getGenerator().getType()); }

LogicalResult FillOp::verify() {
  MemRefType buffer = getBuffer().getType();
  if (getGenerator() && failed(verifyGenerator(*this, getGenerator().getType())))
    return failure();
  if (getGenerator() && buffer.getNumElements() % generator::kBlockWords)
    return emitOpError() << "needs a buffer of whole blocks of " << generator::kBlockWords
                         << " words, but got " << buffer;
  if (bitsOf(buffer.getElementType()) != 32)
    return emitOpError() << "needs a buffer of 32-bit words, but got " << buffer;
  if (std::optional<uint64_t> count = constantOf(getCount());
      count && *count > static_cast<uint64_t>(buffer.getNumElements()))
    return emitOpError() << "asks for " << *count << " words, but its buffer holds "
                         << buffer.getNumElements();
  return success();
}

LogicalResult FailOp::verify() {
  return getStatus() ? success() : emitOpError("needs a status other than 0");
}

LogicalResult ViewOp::verify() {
  MemRefType input = getInput().getType(), view = getType();
  if (!isUnmasked(*this))
    return emitOpError("is allowed only in a function with ") << kUnmaskedAttr.name;
  if (input.getShape() != view.getShape() || elementBytes(input) != elementBytes(view) ||
      sharingIn(view).getShares() != 1 || isa<UIntType>(view.getElementType()))
    return emitOpError() << "needs one share of a known kind that lies in memory as " << input
                         << " does, but got " << view;
  return success();
}

LogicalResult SliceOp::verify() {
  if (getType().hasStaticShape() == static_cast<bool>(getLength()))
    return emitOpError("needs a length either in its type or as an operand");
  return success();
}

LogicalResult TryOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(*this, getCalleeAttr());
  if (!callee)
    return emitOpError() << "calls " << getCalleeAttr() << ", which is not a function";
  auto expected = FunctionType::get(getContext(), getOperandTypes(), {});
  if (callee.getFunctionType() != expected)
    return emitOpError() << "needs a callee of type " << expected << ", but got "
                         << callee.getFunctionType();
  return success();
}
