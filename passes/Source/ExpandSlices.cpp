//===- ExpandSlices.cpp - A slice is its whole array and an offset --------===//
// Two shares must never lie in one word, and the proofs must know which elements do. So no later
// pass sees an array that starts anywhere but at the start of its rows.

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Lengths.h"
#include "passes/Passes.h"
#include "passes/Utils/WordBuilder.h"

#include <map>

namespace maskc {
#define GEN_PASS_DEF_EXPANDSLICES
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

Value plus(WordBuilder &b, Value index, Value offset) {
  Value word = b.createOrFold<arith::IndexCastOp>(b.getI32Type(), index);
  return b.createOrFold<arith::IndexCastOp>(b.getIndexType(),
                                            b.createOrFold<arith::AddIOp>(offset, word));
}

/// Does a load or a store of a word as those of its elements, in `array` from `start` on.
void moveByElements(const Access &word, Value array, Value start) {
  WordBuilder b(word.op);
  auto element = cast<SharingType>(typeOf(array).getElementType());
  Value whole = word.writes ? word.op->getOperand(0) : nullptr;
  unsigned parts = kRegisterBits / element.getBits();
  Value first = plus(b, arith::MulIOp::create(b, word.index, b.index(parts)), start);
  for (unsigned part = 0; part < parts; ++part) {
    Value index = plus(b, first, b.constant(part)), shift = b.constant(part * element.getBits());
    if (word.writes) {
      memref::StoreOp::create(b, ResizeOp::create(b, element, ShrOp::create(b, whole, shift)),
                              array, index);
      continue;
    }
    Value own = ResizeOp::create(b, word.op->getResult(0).getType(),
                                 memref::LoadOp::create(b, array, index));
    whole = whole ? XorOp::create(b, whole, ShlOp::create(b, own, shift)).getResult() : own;
  }
  if (!word.writes)
    word.op->replaceAllUsesWith(ValueRange(whole));
  word.op->erase();
}

void copy(WordBuilder &b, Value to, Value from) {
  OpBuilder::InsertionGuard guard(b);
  auto loop = scf::ForOp::create(b, b.index(0), b.index(typeOf(to).getNumElements()), b.index(1));
  b.setInsertionPointToStart(loop.getBody());
  memref::StoreOp::create(b, memref::LoadOp::create(b, from, loop.getInductionVar()), to,
                          loop.getInductionVar());
}

void transformCopy(TransformOp transform) {
  WordBuilder b(transform);
  Value output = transform.getOutput(), local = memref::AllocaOp::create(b, typeOf(output));
  copy(b, local, transform.getInput());
  transform->setOperands({local, local});
  b.setInsertionPointAfter(transform);
  copy(b, output, local);
}

class Expander {
public:
  explicit Expander(ModuleOp module)
      : module(module), symbols(module),
        handlesShares(
            anyOpIn(module, [](Operation *op) { return isa<PackOp, UnpackOp, RowOp>(op); })) {}

  LogicalResult run() {
    pending = llvm::to_vector(module.getOps<func::FuncOp>());
    // Copies are made of functions as they were, whose slices may turn out to be of slices.
    for (func::FuncOp function : pending)
      function.walk([&](func::CallOp call) {
        if (func::FuncOp callee = calleeOf(call);
            mayTakeSlices(callee) && !originals.contains(callee))
          originals[callee] = callee.clone();
      });
    while (!pending.empty())
      if (failed(expandIn(pending.pop_back_val())))
        return failure();
    if (!copies.empty())
      eraseUncalled();
    return success();
  }

private:
  static bool mayTakeSlices(func::FuncOp function) {
    return llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<MemRefType>);
  }

  bool isAligned(SliceOp slice) const {
    int64_t bytes = elementBytes(slice.getType());
    Affine start = affineOf(slice.getStart());
    return start.constant * bytes % 4 == 0 && llvm::all_of(start.terms, [&](auto term) {
             int64_t factor = term.second * bytes;
             if (auto masked = term.first.template getDefiningOp<arith::AndIOp>())
               factor <<= std::min(llvm::countr_zero(constantOf(masked.getRhs()).value_or(1)), 2);
             return factor % 4 == 0 || alignedStarts.contains(term.first);
           });
  }

  LogicalResult expandIn(func::FuncOp function) {
    // In order, so that each is a slice of a whole array by the time that it is expanded.
    SmallVector<SliceOp> slices;
    function.walk<WalkOrder::PreOrder>([&](SliceOp slice) { slices.push_back(slice); });
    for (SliceOp slice : slices)
      if (failed(expand(slice)))
        return failure();
    function.walk([&](func::CallOp call) { passWholeArrays(call); });
    function.walk([](SliceOp slice) { slice.erase(); });
    return success();
  }

  /// Leaves only its calls.
  LogicalResult expand(SliceOp slice) {
    auto needsWork = [](OpOperand &use) { return !isa<func::CallOp>(use.getOwner()); };
    for (auto uses = slice->getUses(); llvm::any_of(uses, needsWork); uses = slice->getUses())
      if (failed(expand(slice, *llvm::find_if(uses, needsWork))))
        return failure();
    return success();
  }

  LogicalResult expand(SliceOp slice, OpOperand &use) {
    Operation *user = use.getOwner();
    WordBuilder b(user);
    Value array = slice.getArray(), start = slice.getStart();
    if (std::optional<Access> access = Access::of(user)) {
      unsigned bytes = elementBytes(slice.getType());
      if (bytes < access->bytes && !isAligned(slice))
        return moveByElements(*access, array, start), success();
      if (bytes < access->bytes)
        start =
            b.createOrFold<arith::ShRUIOp>(start, b.constant(llvm::Log2_32(access->bytes / bytes)));
      else if (bytes > access->bytes)
        start = b.createOrFold<arith::MulIOp>(start, b.constant(bytes / access->bytes));
      use.set(array);
      user->getOpOperands().back().set(plus(b, access->index, start));
    } else if (auto inner = dyn_cast<SliceOp>(user)) {
      use.set(array);
      inner.getStartMutable().set(b.createOrFold<arith::AddIOp>(start, inner.getStart()));
    } else if (auto transform = dyn_cast<TransformOp>(user)) {
      transformCopy(transform);
    } else if (Value alias = aliasThrough(use)) {
      use.set(array);
      return expand(widen(alias, typeOf(array), start, slice.getLength()));
    } else {
      return user->emitOpError("cannot take a slice");
    }
    return success();
  }

  /// Makes `array` as long as `whole`. Its users get a slice that is what it was.
  static SliceOp widen(Value array, MemRefType whole, Value start, Value length) {
    MemRefType part = typeOf(array);
    array.setType(part.clone(whole.getShape()));
    OpBuilder b(array.getContext());
    b.setInsertionPointAfterValue(array);
    auto slice = SliceOp::create(b, array.getLoc(), part, array, start, length);
    array.replaceAllUsesExcept(slice, slice);
    return slice;
  }

  /// For each argument that is a slice: its position, its whole array's type, and whether it starts
  /// at a word.
  using Slices = std::vector<std::tuple<unsigned, const void *, bool>>;

  /// The proof of a leaf takes its function's arguments to be different arrays, if it writes one.
  /// A function with only one call is inlined, and its leaves then see that they are the same.
  bool needsInlining(func::FuncOp callee, ArrayRef<Value> operands) const {
    for (BlockArgument written : callee.getArguments()) {
      if (!handlesShares || !isa<MemRefType>(written.getType()) || !mayWrite(written))
        continue;
      for (auto [position, other] : llvm::enumerate(operands))
        if (position != written.getArgNumber() && isa<MemRefType>(other.getType()) &&
            mayAlias(operands[written.getArgNumber()], other))
          return true;
    }
    return false;
  }

  void passWholeArrays(func::CallOp call) {
    Slices slices;
    Values operands = call.getOperands();
    for (auto [position, operand] : llvm::enumerate(call.getOperands())) {
      auto slice = operand.getDefiningOp<SliceOp>();
      if (!slice)
        continue;
      slices.emplace_back(position, slice.getArray().getType().getAsOpaquePointer(),
                          isAligned(slice));
      operands[position] = slice.getArray();
      operands.push_back(slice.getStart());
      if (Value length = lengthOf(slice.getArray()))
        operands.push_back(length);
    }
    if (slices.empty())
      return;
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    func::FuncOp &copy = copies[{callee, slices}];
    bool isAlone = needsInlining(callee, operands);
    if (!copy && !isAlone)
      copy = copyFor(callee, slices);
    call.setCallee((isAlone ? copyFor(callee, slices) : copy).getName());
    call->setOperands(operands);
  }

  func::FuncOp copyFor(func::FuncOp callee, const Slices &slices) {
    func::FuncOp function = originals[callee]->clone();
    function.setPrivate();
    symbols.insert(function, callee->getIterator());
    Builder b(function);
    auto newArgument = [&] {
      (void)function.insertArgument(function.getNumArguments(), b.getI32Type(), nullptr,
                                    function.getLoc());
      return function.getArguments().back();
    };
    for (auto [position, type, isAligned] : slices) {
      auto whole = cast<MemRefType>(Type::getFromOpaquePointer(type));
      Value array = function.getArgument(position), length = lengthOf(array), start = newArgument();
      if (isAligned)
        alignedStarts.insert(start);
      if (whole.hasStaticShape())
        function.removeArgAttr(position, kLengthAttr.name);
      else
        function.setArgAttr(position, kLengthAttr.name,
                            b.getI64IntegerAttr(newArgument().getArgNumber()));
      widen(array, whole, start, length);
    }
    function.setType(
        b.getFunctionType(function.front().getArgumentTypes(), function.getResultTypes()));
    pending.push_back(function);
    return function;
  }

  void eraseUncalled() {
    llvm::SetVector<Operation *> reached;
    reached.insert_range(llvm::make_filter_range(
        module.getOps<func::FuncOp>(), [](func::FuncOp function) { return function.isPublic(); }));
    for (size_t next = 0; next < reached.size(); ++next)
      reached[next]->walk(
          [&](func::CallOp call) { reached.insert(symbols.lookup(call.getCallee())); });
    for (func::FuncOp function : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (!reached.contains(function))
        function.erase();
  }

  ModuleOp module;
  SymbolTable symbols;
  bool handlesShares;
  SmallVector<func::FuncOp> pending;
  DenseMap<Operation *, OwningOpRef<func::FuncOp>> originals;
  std::map<std::pair<Operation *, Slices>, func::FuncOp> copies;
  /// The arguments that are the start of a slice, and a whole number of words.
  DenseSet<Value> alignedStarts;
};

/// Public bytes of run-time length may lie anywhere.
bool mayBeUnaligned(Value origin) {
  return hasRunTimeLength(origin) && typeOf(origin).getElementType().isInteger(8);
}

struct ExpandSlices : impl::ExpandSlicesBase<ExpandSlices> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireBodies(module)) ||
        (anyOpIn(module, [](SliceOp) { return true; }) && failed(Expander(module).run())))
      return signalPassFailure();
    module.walk([](Operation *op) {
      std::optional<Access> word = isa<LoadWordOp, StoreWordOp>(op) ? Access::of(op) : std::nullopt;
      if (word && hasRunTimeLength(word->array) &&
          llvm::any_of(originsOf(word->array), mayBeUnaligned))
        moveByElements(*word, word->array, WordBuilder(op).constant(0));
    });
  }
};

} // namespace
} // namespace maskc
