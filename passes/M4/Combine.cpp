//===- Combine.cpp - Use the barrel shifter and the fused instructions ----===//

#include "passes/M4/Labels.h"
#include "passes/M4/MachineBuilder.h"
#include "passes/Passes.h"
#include "passes/Utils/Cleanup.h"

namespace maskc {
#define GEN_PASS_DEF_COMBINE
#include "passes/Passes.h.inc"

namespace {
using namespace m4;

/// The `Op` that computes `operand`, if `user` may take over its work.
template <typename Op>
Op absorbable(Operation *user, Value operand) {
  auto op = operand ? operand.getDefiningOp<Op>() : nullptr;
  bool fits = op && operand.hasOneUse() && op->getBlock() == user->getBlock() &&
              domainOf(op) == domainOf(user) && kLeafAttr.of(op) == kLeafAttr.of(user);
  return fits ? op : nullptr;
}

LogicalResult replace(Operation *op, PatternRewriter &rewriter,
                      function_ref<Value(MachineBuilder &)> build) {
  MachineBuilder b(op);
  b.setListener(rewriter.getListener());
  Value combined = build(b);
  combined.getDefiningOp()->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  rewriter.replaceOp(op, combined);
  return success();
}

/// `Op(x, Inner(y))` becomes `Straight(x, y)`, and `Op(Inner(y), x)` becomes `Swapped(x, y)`. Both
/// take over the shift of `Inner`.
template <typename Op, typename Inner, typename Straight = Op, typename Swapped = Straight>
LogicalResult absorbOperand(Op op, PatternRewriter &rewriter) {
  if (!op.getRhs() || op.getShift())
    return failure();
  auto absorb = [&]<typename Result>(Value kept, Inner inner) {
    return replace(op, rewriter, [&](MachineBuilder &b) {
      return b.data<Result>(kept, inner.getRhs(), std::nullopt, inner.getShift(),
                            inner.getAmount());
    });
  };
  if (auto inner = absorbable<Inner>(op, op.getRhs()))
    return absorb.template operator()<Straight>(op.getLhs(), inner);
  if (auto inner = absorbable<Inner>(op, op.getLhs()); inner && !isa<BicOp>(op))
    return absorb.template operator()<Swapped>(op.getRhs(), inner);
  return failure();
}

LogicalResult complementShifted(MvnOp op, PatternRewriter &rewriter) {
  auto inner = absorbable<MovOp>(op, op.getRhs());
  if (!inner || op.getShift())
    return failure();
  return replace(op, rewriter, [&](MachineBuilder &b) {
    return MvnOp::create(b, b.reg(), inner.getRhs(), inner.getShiftAttr(), inner.getAmount());
  });
}

/// A word tells as much as its complement, so any domain may read the one for the other. Only what
/// a leaf gives out may leave it, though.
Value complemented(Operation *user, Value operand) {
  auto op = operand ? operand.getDefiningOp<MvnOp>() : nullptr;
  if (!op || op.getShift())
    return nullptr;
  Attribute leaf = kLeafAttr.of(op);
  return !leaf || leaf == kLeafAttr.of(user) ? op.getRhs() : nullptr;
}

template <typename Op, typename Opposite>
LogicalResult skipComplement(Op op, PatternRewriter &rewriter) {
  Value kept = op.getLhs(), plain = complemented(op, op.getRhs());
  if (!plain && isa<AndOp>(op) && op.getRhs())
    std::tie(kept, plain) = std::pair(op.getRhs(), complemented(op, op.getLhs()));
  if (!plain || op.getShift())
    return failure();
  return replace(op, rewriter, [&](MachineBuilder &b) { return b.data<Opposite>(kept, plain); });
}

/// The bits that `op` takes from its first operand and moves down to bit 0, if that is all it does.
struct Field {
  uint32_t positions;
  unsigned down;
};

std::optional<Field> fieldOf(Operation *op) {
  if (auto mask = dyn_cast<AndOp>(op); mask && mask.getImm())
    return Field{*mask.getImm(), 0};
  if (auto extract = dyn_cast<UbfxOp>(op))
    return Field{llvm::maskTrailingOnes<uint32_t>(extract.getWidth()) << extract.getLsb(),
                 extract.getLsb()};
  if (auto move = dyn_cast<MovOp>(op); move && move.getShift() == Shift::LSR)
    return Field{~0U << move.getAmount(), move.getAmount()};
  return std::nullopt;
}

/// A mask and a right shift, in either order, become one `ubfx`.
template <typename Op>
LogicalResult extractField(Op op, PatternRewriter &rewriter) {
  auto first = absorbable<Instruction>(op, op->getOperand(0));
  std::optional<Field> inner = first ? fieldOf(first) : std::nullopt, outer = fieldOf(op);
  if (!inner || !outer)
    return failure();
  uint32_t kept = (inner->positions >> inner->down & outer->positions) >> outer->down;
  if (!llvm::isMask_32(kept))
    return failure();
  return replace(op, rewriter, [&](MachineBuilder &b) {
    return UbfxOp::create(b, b.reg(), first->getOperand(0), inner->down + outer->down,
                          llvm::popcount(kept));
  });
}

/// A left shift needs no mask on the bits that it drops.
LogicalResult skipMask(MovOp op, PatternRewriter &rewriter) {
  auto mask = absorbable<AndOp>(op, op.getRhs());
  if (!mask || op.getShift() != Shift::LSL || !mask.getImm() || ~*mask.getImm() << op.getAmount())
    return failure();
  return replace(op, rewriter, [&](MachineBuilder &b) {
    return b.shift(Shift::LSL, mask.getLhs(), op.getAmount());
  });
}

/// In a leaf only within a domain, since all three operands may follow each other in the
/// multiplier. Elsewhere they are of one share, or public.
template <typename Op, typename Fused>
LogicalResult accumulateProduct(Op op, PatternRewriter &rewriter) {
  if (!op.getRhs() || op.getShift() || (kLeafAttr.of(op) && !domainOf(op)))
    return failure();
  Value sum = op.getLhs();
  auto product = absorbable<MulOp>(op, op.getRhs());
  if (!product && isa<AddOp>(op))
    std::tie(sum, product) = std::pair(op.getRhs(), absorbable<MulOp>(op, op.getLhs()));
  if (!product)
    return failure();
  return replace(op, rewriter, [&](MachineBuilder &b) {
    return Fused::create(b, b.reg(), product.getLhs(), product.getRhs(), sum);
  });
}

/// A shift is free in each instruction that takes it in, so each of those gets a copy of its own.
void copyShifts(FuncOp function) {
  auto isShift = [](Value value) {
    auto move = value.getDefiningOp<MovOp>();
    return move && move.getShift();
  };
  SmallVector<MovOp> shifts;
  function.walk([&](MovOp shift) {
    auto takesIt = [&](OpOperand &use) {
      Operation *user = use.getOwner();
      return (isa<AndOp, OrrOp, EorOp, AddOp, SubOp>(user) ||
              (isa<BicOp>(user) && use.getOperandNumber())) &&
             user->getNumOperands() == 2 && !cast<Instruction>(user).getForm().shift &&
             !isShift(user->getOperand(1 - use.getOperandNumber())) &&
             user->getBlock() == shift->getBlock() && !kLeafAttr.isOn(user) &&
             (domainOf(user) == domainOf(shift) ||
              (kShareAttr.isOn(user) && kShareAttr.of(user) == kShareAttr.of(shift)));
    };
    if (isShift(shift) && !kLeafAttr.isOn(shift) && llvm::all_of(shift->getUses(), takesIt))
      shifts.push_back(shift);
  });
  for (MovOp shift : shifts) {
    for (OpOperand &use : llvm::make_early_inc_range(shift->getUses())) {
      Operation *copy = OpBuilder(use.getOwner()).clone(*shift);
      copy->setDiscardableAttrs(use.getOwner()->getDiscardableAttrDictionary());
      use.set(copy->getResult(0));
    }
    shift.erase();
  }
}

struct Combine : impl::CombineBase<Combine> {
  void runOnOperation() override {
    FuncOp function = getOperation();
    copyShifts(function);
    RewritePatternSet patterns(&getContext());
    patterns.add(absorbOperand<AndOp, MvnOp, BicOp>)
        .add(absorbOperand<OrrOp, MvnOp, OrnOp>)
        .add(skipComplement<AndOp, BicOp>)
        .add(skipComplement<BicOp, AndOp>)
        .add(complementShifted)
        .add(absorbOperand<BicOp, MovOp>)
        .add(absorbOperand<AndOp, MovOp>)
        .add(absorbOperand<OrrOp, MovOp>)
        .add(absorbOperand<EorOp, MovOp>)
        .add(absorbOperand<AddOp, MovOp>)
        .add(absorbOperand<SubOp, MovOp, SubOp, RsbOp>)
        .add(skipMask)
        .add(extractField<AndOp>)
        .add(extractField<UbfxOp>)
        .add(extractField<MovOp>)
        .add(accumulateProduct<AddOp, MlaOp>)
        .add(accumulateProduct<SubOp, MlsOp>);
    if (failed(rewriteGreedily(function, std::move(patterns))))
      return signalPassFailure();
    Labels labels(function);
    hoistAndMerge(
        function,
        // The proof of a leaf may need to see how the public values in its domains are related.
        [&](Operation *op) { return !labels.of(op->getResult(0)).isSecret() && !domainOf(op); },
        llvm::IsaPred<IfOp>);
    // The number kept equal work of two leaves from being merged. From here on, hints mark leaves.
    function.walk([](Operation *op) { kLeafAttr.remove(op); });
  }
};

} // namespace
} // namespace maskc
