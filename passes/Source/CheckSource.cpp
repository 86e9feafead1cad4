//===- CheckSource.cpp - Refuse what cannot be compiled -------------------===//

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Bounds.h"
#include "passes/Analysis/Butterflies.h"
#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Lengths.h"
#include "passes/Analysis/Names.h"
#include "passes/Analysis/Scalar.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_CHECKSOURCE
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

bool isPublicElement(Type type) {
  return type.isSignlessInteger(8) || type.isSignlessInteger(16) || type.isSignlessInteger(32);
}

bool isWholeWord(Type type) { return type.isIndex() || type.isSignlessInteger(32); }

LogicalResult checkType(Operation *op, Type type) {
  auto array = dyn_cast<MemRefType>(type);
  if (isa<CoefficientType>(type))
    return op->getParentOfType<TransformOp>()
               ? success()
               : op->emitError("a coefficient exists only inside its transform");
  if (!array) {
    if (isSecret(type) || isPublicElement(type) || type.isIndex() || type.isSignlessInteger(1))
      return success();
    return op->emitError() << "type " << type
                           << " is not supported: public values are i1, i8, i16, i32 or index";
  }
  if (array.getRank() != 1 || !array.getLayout().isIdentity() || array.getMemorySpace() ||
      !(isSecret(array) || isPublicElement(array.getElementType())))
    return op->emitError() << "type " << type << " is not supported: an array is memref<N x T>, "
                           << "where T is a sharing, a word, i8, i16 or i32";
  if (!array.hasStaticShape())
    return isView(op) || isa<func::FuncOp, SharewiseOp>(op)
               ? success()
               : op->emitError(
                     "only an argument or a slice has a length that is known only at run time");
  if (array.getNumElements() < 1 || array.getNumElements() > kMaxElements)
    return op->emitError() << "an array has 1 to " << kMaxElements << " elements, but got "
                           << array.getNumElements();
  return success();
}

LogicalResult checkFunction(func::FuncOp function) {
  for (Type type : function.getResultTypes())
    if (!isa<SharingType, WordType>(type) && !type.isSignlessInteger(32))
      return function.emitError() << "a function returns sharings, words and i32, but got " << type;
  for (BlockArgument argument : function.getArguments()) {
    Value length = lengthOf(argument);
    if (hasRunTimeLength(argument)
            ? !length || !length.getType().isSignlessInteger(32)
            : function.getArgAttr(argument.getArgNumber(), kLengthAttr.name) != nullptr)
      return function.emitError() << "argument '"
                                  << nameOfArgument(function, argument.getArgNumber())
                                  << "' needs both a type such as memref<?xi8> and "
                                  << kLengthAttr.name
                                  << ", the position of an i32 argument, or neither";
  }
  return success();
}

LogicalResult checkDirections(func::FuncOp function) {
  for (BlockArgument argument : function.getArguments())
    if (isa<MemRefType>(argument.getType()) && directionOf(argument) == Direction::In &&
        mayWrite(argument))
      return function.emitError() << "argument '"
                                  << nameOfArgument(function, argument.getArgNumber())
                                  << "' is an input, but is written; declare it as out or inout";
  return success();
}

/// A narrow load puts its whole word on the bus, and only rows are known to hold one share.
LogicalResult checkLocalArray(memref::AllocaOp array) {
  if (isa<WordType>(array.getType().getElementType()) && elementBytes(array.getType()) < 4 &&
      !array->getParentOfType<SharewiseOp>())
    return array.emitError("two of these words would lie in one word of memory; use "
                           "!mask.word<32>, or an array of sharings");
  return success();
}

/// Work on whole sharings would put two shares of one secret in the domain.
LogicalResult checkDomain(DomainOp domain) {
  llvm::SetVector<Operation *> scopes;
  scopes.insert(domain);
  auto check = [&](Operation *op) -> LogicalResult {
    auto isShared = [](Type type) { return static_cast<bool>(sharingIn(type)); };
    if (func::FuncOp callee = calleeOf(op))
      scopes.insert(callee);
    else if (!isa<PackOp, UnpackOp, RowOp, SliceOp, func::ReturnOp>(op) &&
             (llvm::any_of(op->getOperandTypes(), isShared) ||
              llvm::any_of(op->getResultTypes(), isShared)))
      return op->emitError("a domain may hold work on single shares only, not on whole sharings");
    return success();
  };
  for (size_t next = 0; next < scopes.size(); ++next)
    if (failed(checkEach(scopes[next], check)))
      return failure();
  return success();
}

LogicalResult checkLoop(scf::ForOp loop) {
  for (Value bound : loop->getOperands().take_front(3))
    if (constantOf(bound) && std::abs(affineOf(bound).constant) >= kLoopLimit)
      return loop.emitError("the bounds and the step of a loop must be below 2^30");
  Affine step = affineOf(loop.getStep());
  if (!constantOf(loop.getStep()) || step.constant < 1 || loop.getUnsignedCmp() ||
      !isWholeWord(loop.getStep().getType()))
    return loop.emitError("a loop needs signed i32 or index bounds and a positive, constant step");
  return success();
}

LogicalResult checkCall(func::CallOp call) {
  for (auto [name, given] : llvm::zip(calleeOf(call).getArguments(), call.getOperands()))
    if (Value length = lengthOf(name);
        length && call.getOperand(cast<BlockArgument>(length).getArgNumber()) != lengthOf(given))
      return call.emitError() << "the length that is passed for '"
                              << nameOfArgument(calleeOf(call), name.getArgNumber())
                              << "' is not that array's own; pass a mask.slice of that length";
  // No proof looks into an unmasked function, so no secret may enter or leave one.
  if (isUnmasked(call) == isUnmasked(calleeOf(call)))
    return success();
  if (isUnmasked(call))
    return call.emitError("an unmasked function may call only unmasked ones");
  if (call.getNumResults() || llvm::any_of(call.getOperandTypes(), isSecret))
    return call.emitError("an unmasked function takes only public values, and returns nothing");
  return success();
}

LogicalResult checkTable(memref::GlobalOp table) {
  if (!table.getConstant() || isSecret(table.getType()) ||
      !isa_and_present<DenseIntElementsAttr>(table.getInitialValueAttr()))
    return table.emitError("a global must be a constant table of public values");
  return checkType(table, table.getType());
}

/// Public values are held extended with zeros, so narrow ones have no sign to look at.
bool needsSign(Operation *op) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return compare.getPredicate() >= arith::CmpIPredicate::slt &&
           compare.getPredicate() <= arith::CmpIPredicate::sge;
  return isa<arith::ShRSIOp, arith::IndexCastOp>(op);
}

LogicalResult checkWholeWord(Operation *access) {
  auto array = cast<MemRefType>(Access::of(access)->array.getType());
  if (bitsOf(array.getElementType()) != 8 * elementBytes(array) || !sharingIn(array))
    return access->emitOpError("needs an array of sharings of 8, 16, 32 or 64 bits");
  return success();
}

/// Forms that proofs trust without checking, so that only the compiler may use them.
bool isReserved(Operation *op) {
  auto resize = dyn_cast<WordResizeOp>(op);
  std::optional<Access> word = isa<LoadWordOp, StoreWordOp>(op) ? Access::of(op) : std::nullopt;
  return isa<CastOp, FreshOp, RecombineOp>(op) || (word && word->bytes != 4) ||
         (word && cast<MemRefType>(word->array.getType()).getElementType().isInteger(16)) ||
         (isa<RowOp>(op) && cast<RowOp>(op).getStart()) || (resize && resize.getModulus()) ||
         op->hasAttr("among") || kSameShareAttr.isOn(op) || kComposesAttr.isOn(op) ||
         (isa<DomainOp>(op) && cast<DomainOp>(op).getShare());
}

LogicalResult checkOperation(Operation *op) {
  if (isReserved(op))
    return op->emitOpError("is, in this form, a step of the compiler's own; use mask.convert");
  if (isa<SharewiseOp, RowOp>(op) &&
      (llvm::any_of(op->getOperandTypes(), isOpen) || llvm::any_of(op->getResultTypes(), isOpen)))
    return op->emitOpError("needs to know the kind of its sharings: mask.convert them first");
  for (Type type : op->getResultTypes()) {
    if (failed(checkType(op, type)))
      return failure();
    if (isa<MemRefType>(type) && !isView(op) &&
        !isa<TableOp, memref::AllocaOp, memref::GetGlobalOp>(op))
      return op->emitOpError("cannot give an array as its result");
  }
  for (Region &region : op->getRegions())
    for (Type type : region.getArgumentTypes())
      if (failed(checkType(op, type)))
        return failure();
  if (needsSign(op) && !isWholeWord(op->getOperand(0).getType()))
    return op->emitOpError("is supported on i32 and index only");
  // Upstream folds an index at 64 bits, and the target computes it at 32.
  if (isa<arith::ShRUIOp, arith::ShRSIOp>(op) && op->getResult(0).getType().isIndex())
    return op->emitOpError("is not supported on index; use i32");
  if (isa<memref::GetGlobalOp>(op) && mayWrite(op->getResult(0)))
    return op->emitError("this table is constant, but is written");

  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case(checkDirections)
      .Case(checkLocalArray)
      .Case(checkDomain)
      .Case(checkLoop)
      .Case(checkCall)
      .Case(checkTable)
      .Case([](TransformOp transform) -> LogicalResult { return layersOf(transform); })
      .Case<LoadWordOp, StoreWordOp>(checkWholeWord)
      .Case([](arith::SelectOp select) -> LogicalResult {
        if (isSecret(select.getType()))
          return select.emitOpError("chooses between public values only; use scf.if");
        return success();
      })
      .Case([](RevealOp reveal) {
        return reveal.emitOpError(
            "is not supported in a source: it would unmask without a refresh; use mask.declassify");
      })
      .Case([](LeafOp leaf) {
        return leaf.emitOpError("is not supported in a source; write a function with a mask.claim");
      })
      .Case<func::ReturnOp, scf::IfOp, scf::YieldOp, memref::GetGlobalOp, memref::LoadOp,
            memref::StoreOp, arith::ConstantOp, arith::CmpIOp>([](auto) { return success(); })
      .Default([](Operation *other) -> LogicalResult {
        if (opcodeOf(other) || isResize(other) ||
            (isa_and_present<MaskDialect>(other->getDialect()) &&
             !isa<FillOp, SeedOp, TryOp, WrapsOp, OverlapsOp, DspOp, LoadHalfOp, StoreHalvesOp>(
                 other)))
          return success();
        return other->emitOpError("is not supported in a source");
      });
}

/// How deep calls go, and regions once those calls are inlined.
class Nesting {
public:
  LogicalResult check(func::FuncOp function) {
    if (depths.contains(function))
      return success();
    running.insert(function);
    Depth own;
    LogicalResult result = checkEach(function, [&](Operation *op) -> LogicalResult {
      Depth here;
      if (func::FuncOp callee = calleeOf(op)) {
        if (running.contains(callee))
          return op->emitError() << "'" << callee.getName()
                                 << "' calls itself, so its stack would have no bound";
        if (running.size() > kMaxCalls)
          return tooManyCalls(op);
        if (failed(check(callee)))
          return failure();
        here = depths.lookup(callee);
        if (++here.calls > kMaxCalls)
          return tooManyCalls(op);
      }
      for (Operation *outer = op; outer != function; outer = outer->getParentOp()) {
        here.regions += outer->getNumRegions() != 0;
        here.loops += isa<scf::ForOp>(outer);
      }
      if (here.loops > kMaxLoops || here.regions > kMaxRegions)
        return op->emitError() << "loops may be nested " << kMaxLoops << " deep, and with branches "
                               << "and domains " << kMaxRegions << ", counted through calls";
      own = {std::max(own.calls, here.calls), std::max(own.regions, here.regions),
             std::max(own.loops, here.loops)};
      return success();
    });
    running.erase(function);
    depths[function] = own;
    return result;
  }

private:
  static constexpr unsigned kMaxCalls = 512, kMaxRegions = 64;
  /// The labels of a loop are a fixpoint, so their cost doubles with each level.
  static constexpr unsigned kMaxLoops = 16;

  struct Depth {
    unsigned calls = 0, regions = 0, loops = 0;
  };

  static InFlightDiagnostic tooManyCalls(Operation *call) {
    return call->emitError() << "calls may be nested " << kMaxCalls << " deep";
  }

  DenseSet<Operation *> running;
  DenseMap<Operation *, Depth> depths;
};

struct CheckSource : impl::CheckSourceBase<CheckSource> {
  void runOnOperation() override {
    auto functions = getOperation().getOps<func::FuncOp>();
    if (failed(requireBodies(getOperation())))
      return signalPassFailure();
    for (func::FuncOp function : functions)
      if (failed(checkFunction(function)))
        return signalPassFailure();
    for (Operation &op : *getOperation().getBody()) {
      if (!isa<func::FuncOp, memref::GlobalOp>(op)) {
        op.emitOpError("must be inside a function");
        return signalPassFailure();
      }
      if (failed(checkEach<WalkOrder::PreOrder>(&op, checkOperation)))
        return signalPassFailure();
    }
    Nesting nesting;
    for (func::FuncOp function : functions)
      if (failed(nesting.check(function)))
        return signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace maskc
