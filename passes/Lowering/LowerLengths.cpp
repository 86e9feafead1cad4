//===- LowerLengths.cpp - The layout of arrays of run-time length ---------===//

#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Lengths.h"
#include "passes/Analysis/Placement.h"
#include "passes/Passes.h"
#include "passes/Utils/WordBuilder.h"

namespace maskc {
#define GEN_PASS_DEF_LOWERLENGTHS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;
using Predicate = arith::CmpIPredicate;

Value times(WordBuilder &b, Value value, uint32_t factor) {
  return b.createOrFold<arith::MulIOp>(value, b.constant(factor));
}

class Layout {
public:
  /// Loads the lengths that the function takes by address.
  explicit Layout(func::FuncOp function) {
    WordBuilder b(&function.front().front());
    b.setLoc(function.getLoc());
    for (Value array : function.getArguments())
      if (Value length = mask::lengthOf(array);
          length && isa<MemRefType>(length.getType()) && !loaded.contains(length))
        loaded[length] = memref::LoadOp::create(b, length, b.index(0));
    firstOfBody = &*b.getInsertionPoint();
  }

  void place(RowOp row) {
    WordBuilder b(row);
    Value start = b.constant(0);
    if (rowCount(row.getArray().getType()) > 1) {
      Value share = b.createOrFold<arith::IndexCastOp>(b.getI32Type(), row.getShare());
      start = b.createOrFold<arith::MulIOp>(strideOf(b, row.getArray()), share);
    }
    row.getStartMutable().assign(start);
  }

  /// Each row has a loop of its own, so that no loop runs from one share into the next.
  void lower(WipeOp wipe) {
    WordBuilder b(wipe);
    Value array = wipe.getArray();
    for (unsigned share = 0; share < rowCount(typeOf(array)); ++share)
      zeroRow(b, sharingIn(array.getType()) ? RowOp::create(b, array, b.index(share)) : array);
    wipe.erase();
  }

  /// Puts the rest of the entry under a check of the lengths, and of where their arrays lie.
  void guard(func::FuncOp entry) {
    WordBuilder b(firstOfBody);
    b.setLoc(entry.getLoc());
    Value faults = b.constant(0);
    auto refuseIf = [&](Value fault) { faults = b.createOrFold<arith::OrIOp>(fault, faults); };
    SmallVector<Placement> placements = placementsOf(entry->getParentOfType<ModuleOp>());
    Values sizes;
    for (auto [array, own] : llvm::zip(entry.getArguments(), placements)) {
      if (std::optional<int64_t> largest = largestLength(array))
        refuseIf(arith::ExtUIOp::create(
            b, b.getI32Type(),
            arith::CmpIOp::create(b, Predicate::ugt, loaded[array], b.constant(*largest))));
      sizes.push_back(own.bytes ? b.constant(own.bytes) : bytesOf(b, array));
      if (!own.bytes)
        refuseIf(WrapsOp::create(b, array, sizes.back()));
      for (unsigned other : own.apartAtRunTimeFrom)
        refuseIf(
            OverlapsOp::create(b, entry.getArgument(other), sizes[other], array, sizes.back()));
    }
    Value isGood = arith::CmpIOp::create(b, Predicate::eq, faults, b.constant(0));
    auto branch = scf::IfOp::create(b, b.getI32Type(), isGood, /*withElseRegion=*/true);
    Block *good = branch.thenBlock();
    Operation *done = entry.front().getTerminator();
    good->getOperations().splice(good->end(), entry.front().getOperations(),
                                 firstOfBody->getIterator(), done->getIterator());
    b.setInsertionPointToEnd(good);
    scf::YieldOp::create(b, done->getOperands());
    b.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(b, b.constant(kMisplacedStatus));
    done->setOperands(branch.getResults());
  }

private:
  Value lengthOf(Value array) const {
    Value length = mask::lengthOf(array);
    return loaded.lookup_or(length, length);
  }

  /// Of a row of narrow elements.
  Value wordsOf(WordBuilder &b, Value array) const {
    unsigned perWord = 4 / elementBytes(typeOf(array));
    Value padded = arith::AddIOp::create(b, lengthOf(array), b.constant(perWord - 1));
    return arith::ShRUIOp::create(b, padded, b.constant(llvm::Log2_32(perWord)));
  }

  /// In elements. A public array has one row, whose padding is never touched.
  Value strideOf(WordBuilder &b, Value array) const {
    unsigned bytes = elementBytes(typeOf(array));
    return bytes < 4 && isSecret(array.getType()) ? times(b, wordsOf(b, array), 4 / bytes)
                                                  : lengthOf(array);
  }

  Value bytesOf(WordBuilder &b, Value array) const {
    return times(b, strideOf(b, array), rowCount(typeOf(array)) * elementBytes(typeOf(array)));
  }

  void zeroRow(WordBuilder &b, Value row) const {
    Type element = typeOf(row).getElementType();
    bool byWords = isSecret(element) && elementBytes(typeOf(row)) < 4;
    OpBuilder::InsertionGuard guard(b);
    auto loop = scf::ForOp::create(b, b.constant(0), byWords ? wordsOf(b, row) : lengthOf(row),
                                   b.constant(1));
    b.setInsertionPointToStart(loop.getBody());
    Value index = arith::IndexCastOp::create(b, b.getIndexType(), loop.getInductionVar());
    auto zero = [&](unsigned bits) { return ConstantOp::create(b, b.getType<WordType>(bits), 0); };
    if (!isSecret(element))
      memref::StoreOp::create(b, arith::ConstantOp::create(b, b.getZeroAttr(element)), row, index);
    else if (byWords)
      StoreWordOp::create(b, zero(kRegisterBits), row, index);
    else if (isWide(element))
      StoreHalvesOp::create(b, zero(kRegisterBits), zero(bitsOf(element) - kRegisterBits), row,
                            index);
    else
      memref::StoreOp::create(b, zero(bitsOf(element)), row, index);
  }

  DenseMap<Value, Value> loaded;
  Operation *firstOfBody;
};

struct LowerLengths : impl::LowerLengthsBase<LowerLengths> {
  void runOnOperation() override {
    if (failed(requireBodies(getOperation())))
      return signalPassFailure();
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>()) {
      auto arrays = llvm::filter_to_vector(function.getArguments(), hasRunTimeLength);
      if (arrays.empty())
        continue;
      if (!llvm::all_of(arrays, lengthOf)) {
        function.emitOpError("takes an array without its length: run mask-check-source first");
        return signalPassFailure();
      }
      Layout layout(function);
      if (kEntryAttr.isOn(function) && function.getNumResults())
        layout.guard(function);
      function.walk([&](WipeOp wipe) {
        if (hasRunTimeLength(wipe.getArray()))
          layout.lower(wipe);
      });
      function.walk([&](RowOp row) {
        if (hasRunTimeLength(row))
          layout.place(row);
      });
    }
  }
};

} // namespace
} // namespace maskc
