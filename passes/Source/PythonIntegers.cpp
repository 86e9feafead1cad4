//===- PythonIntegers.cpp - Where 32 bits will not do for Python's integer ===//
// A secret gets Python's value, reduced to its modulus. Public code computes mod 2^32, as the
// language says. It is refused where some input makes it read a negative number as a large one.

#include "passes/Source/PythonIntegers.h"

using namespace maskc;
using namespace maskc::mask;

constexpr StringLiteral kForPublicCode =
    "keep it from being negative with require() or when(), or move the term across, as in "
    "'i < n + 1' for 'i - 1 < n'";
constexpr StringLiteral kForDivisions =
    "keep it from being negative with require() or when(), or add a multiple of the divisor";
constexpr StringLiteral kForRemainders =
    "subtract last, as in '(2 * i - 2 * j) % 5' for '2 * (i - j) % 5', or take the remainder of "
    "the difference first";
constexpr StringLiteral kForResidues =
    "take each constant mod q, as in '-17 % q', and add q before a subtraction; or start from "
    "Secret(value, ModQ(q)), and compute on that";
constexpr StringLiteral kForSecrets =
    "bound it with require() or &; or start from Secret(value, UInt(bits)), and compute on that; "
    "or use range() for loop(), which makes it a constant";

/// After a shift to the right, even its low bits may not be Python's.
static bool hasLostBits(const Integer &value) {
  return value.agreed < kRegisterBits && !(value.lostSign && value.isLoose);
}

static std::optional<Misreading> inComparison(arith::CmpIOp comparison, const Findings &findings) {
  const Integer *lhs = findings.of(comparison.getLhsMutable());
  const Integer *rhs = findings.of(comparison.getRhsMutable());
  // The tracer leaves this on the dividend of a remainder, which is often meant to wrap round.
  if (lhs && lhs->mayBeNegative() && comparison->use_empty() &&
      comparison.getPredicate() == arith::CmpIPredicate::uge && rhs->whole == Interval(0))
    return Misreading{&comparison.getLhsMutable(), *lhs, "a remainder", kForRemainders};
  if (!lhs || (!lhs->getsNegative() && !rhs->getsNegative()))
    return std::nullopt;
  // Two numbers with the same low bits are equal if they are close.
  bool isEquality = comparison.getPredicate() <= arith::CmpIPredicate::ne;
  if (isEquality && std::min(lhs->agreed, rhs->agreed) == kRegisterBits &&
      Interval(1 - kWords, kWords - 1).contains(lhs->whole - rhs->whole))
    return std::nullopt;
  // The tracer leaves this on the other operands of divisions.
  if (comparison->use_empty() && rhs->whole == Interval(kWords - 1))
    return Misreading{&comparison.getLhsMutable(), *lhs, "a division", kForDivisions};
  return Misreading{&comparison->getOpOperand(lhs->getsNegative() ? 0 : 1),
                    lhs->getsNegative() ? *lhs : *rhs, "a comparison", kForPublicCode};
}

static std::optional<Misreading> inLoop(scf::ForOp loop, const Findings &findings) {
  for (OpOperand &operand : loop->getOpOperands().take_front(2)) {
    const Integer *bound = findings.of(operand);
    bool isStart = operand.getOperandNumber() == 0;
    if (bound &&
        ((bound->hidesSign() && (isStart || bound->getsNegative())) || hasLostBits(*bound)))
      return Misreading{&operand, *bound, "a loop", kForPublicCode};
  }
  return std::nullopt;
}

/// For an operation on secrets or words.
static std::optional<Misreading> inSecret(OpOperand &operand, const Integer &value) {
  Operation *op = operand.getOwner();
  Type type = op->getResult(0).getType();
  unsigned bits = bitsOf(type);
  bool isResidue = modulusOf(type) || op->hasAttr("modulus");
  auto unless = [&](bool isRight, const Twine &reader) -> std::optional<Misreading> {
    if (isRight)
      return std::nullopt;
    return Misreading{&operand, value, reader.str(), isResidue ? kForResidues : kForSecrets};
  };
  bool isAmount = operand.getOperandNumber() == 1;
  if (isAmount && isa<ShlOp, ShrOp, WordShlOp, WordShrOp>(op))
    return std::nullopt;
  if (isAmount && isa<RotlOp, WordRotlOp>(op))
    return unless(value.agreed >= llvm::Log2_32(bits), "a rotation");
  if (isResidue)
    return unless(value.isExact(), "a residue");
  if (kComparedAttr.isOn(op))
    return unless(value.isExact(), "a comparison");
  if (isa<WordMulHiOp>(op))
    return unless(value.isExact(), "mulhi()");
  return unless(isWide(type) ? value.isExact() : value.agreed >= bits,
                "a secret of " + Twine(bits) + (bits == 1 ? " bit" : " bits"));
}

std::optional<Misreading> Misreading::at(Operation *op, const Findings &findings) {
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    return inComparison(comparison, findings);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return inLoop(loop, findings);
  for (OpOperand &operand : op->getOpOperands()) {
    const Integer *value = findings.of(operand);
    if (!value || value->isExact())
      continue;
    if (kAmountAttr.isOn(op) &&
        ((value->whole.lo < 0 && value->whole.hi <= 0) || hasLostBits(*value)))
      return Misreading{&operand, *value, "a shift", kForPublicCode};
    // An index that is merely negative is outside its array, and is treated as that.
    if (hasLostBits(*value) &&
        (operand.get().getType().isIndex() || isa<GetCoefficientOp, SetCoefficientOp, SliceOp>(op)))
      return Misreading{&operand, *value, "an index", kForPublicCode};
    if (isa<ButterflyOp>(op) &&
        value->agreed < llvm::Log2_32(op->getParentOfType<TransformOp>().getRootOrder()))
      return Misreading{&operand, *value, "a butterfly", kForPublicCode};
    if (isa<LinearOp, BinaryWordOp, EmbedOp, WordResizeOp>(op))
      if (std::optional<Misreading> found = inSecret(operand, *value))
        return found;
  }
  return std::nullopt;
}

void Misreading::report() const {
  auto name = dyn_cast<NameLoc>(operand->get().getLoc());
  bool isNamed = name && !isa<BlockArgument>(operand->get()) &&
                 !operand->get().getDefiningOp<scf::ForOp>() &&
                 operand->get().getLoc() != operand->getOwner()->getLoc();
  InFlightDiagnostic error = operand->getOwner()->emitError();
  error << (isNamed ? "'" + name.getName().str() + "'" : "a public value here");
  if (value.agreed < kRegisterBits)
    error << " comes from a number that";
  if (value.mayBeNegative())
    error << " may be negative";
  else
    error << " may be 2^32 or more";
  error << ", but " << reader << " would get only 32 unsigned bits of that, not Python's value";
  if (value.cause && value.cause->getLoc() != operand->getOwner()->getLoc())
    error.attachNote(value.cause->getLoc()) << "it leaves the range from 0 to 2^32 - 1 here";
  if (value.agreed < kRegisterBits && !value.lostSign)
    error.attachNote() << "to mean those 32 bits, write (number) & 0xFFFFFFFF before the shift "
                          "or the division";
  else
    error.attachNote() << advice << "; to mean those 32 bits, write (value) & 0xFFFFFFFF";
}

LogicalResult mask::checkShiftsByWords(ModuleOp module) {
  return checkEach(module, [](BinaryWordOp op) -> LogicalResult {
    Value amount = op->getOperand(1);
    if (!isa<WordShlOp, WordShrOp>(op) || !isa<WordType>(amount.getType()) ||
        largestOf(amount) < kRegisterBits)
      return success();
    return op.emitError("this word may be 32 or more, and the processor would shift by it mod 32; "
                        "write amount & 31");
  });
}
