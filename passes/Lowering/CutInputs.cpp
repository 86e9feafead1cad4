//===- CutInputs.cpp - Ignore the bits above a caller's shares ------------===//

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Passes.h"
#include "passes/Utils/WordBuilder.h"

namespace maskc {
#define GEN_PASS_DEF_CUTINPUTS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// The loads that may read what the caller wrote. Residues mod q are the caller's to reduce.
SmallVector<Access> loadsOfInputs(func::FuncOp entry) {
  llvm::SetVector<Value> arrays;
  auto follow = [&](Value array) {
    if (!isa_and_present<ModQType>(sharingIn(array.getType())))
      arrays.insert(array);
  };
  for (BlockArgument argument : entry.getArguments())
    if (directionOf(argument) != Direction::Out)
      follow(argument);
  SmallVector<Access> loads;
  for (size_t next = 0; next < arrays.size(); ++next) {
    Value array = arrays[next];
    for (OpOperand &use : array.getUses()) {
      if (Value alias = aliasThrough(use))
        follow(alias);
      else if (auto access = Access::of(use.getOwner());
               access && !access->writes && access->array == array)
        loads.push_back(*access);
    }
  }
  return loads;
}

/// Whether the user cuts its result anyway, and to bits that depend on only `bits` of the operand.
bool ignoresAbove(OpOperand &use, unsigned bits) {
  Operation *user = use.getOwner();
  if (auto resize = dyn_cast<WordResizeOp>(user))
    return !resize.getExact() && resize.getType().getBits() <= bits;
  auto word = dyn_cast<BinaryWordOp>(user);
  if (!word || word.getModulus())
    return false;
  std::optional<uint64_t> other = constantOf(user->getOperand(1 - use.getOperandNumber()));
  if (word.getOpcode() == Opcode::And)
    return other && *other <= lowBits(bits);
  bool carriesUp = llvm::is_contained({Opcode::Add, Opcode::Sub, Opcode::Mul}, word.getOpcode()) ||
                   (word.getOpcode() == Opcode::Shl && use.getOperandNumber() == 0);
  return carriesUp && bitsOf(user->getResult(0).getType()) <= bits;
}

/// The amount, if the user shifts the operand right by a constant that leaves some of `bits`.
std::optional<unsigned> shiftOf(OpOperand &use, unsigned bits) {
  auto shift = dyn_cast<WordShrOp>(use.getOwner());
  std::optional<uint64_t> amount = shift ? constantOf(shift.getRhs()) : std::nullopt;
  return amount && *amount < bits ? std::optional<unsigned>(*amount) : std::nullopt;
}

/// The last place before every use of `value` that runs no more often than its definition. Next to
/// work on the same share, a cut needs no clears of its own.
Operation *firstUseOf(Value value) {
  for (Block *block = value.getParentBlock();;) {
    llvm::SmallSetVector<Operation *, 4> users;
    for (Operation *user : value.getUsers())
      users.insert(block->findAncestorOpInBlock(*user));
    if (users.size() > 1 || !isa<LeafOp, DomainOp>(users.front()))
      return *llvm::min_element(users, std::mem_fn(&Operation::isBeforeInBlock));
    block = &users.front()->getRegion(0).front();
  }
}

/// Loads all that the element's bytes hold, or its high half's, and gives that as its users see it.
Value widen(const Access &load) {
  WordBuilder b(load.op);
  Type whole = b.getType<WordType>(kRegisterBits);
  Value raw;
  if (isa<LoadHalfOp>(load.op))
    raw = LoadHalfOp::create(b, whole, /*high=*/true, load.array, load.index);
  else
    raw = LoadWordOp::create(b, whole, load.array, load.index, load.bytes);
  load.op->replaceAllUsesWith(ValueRange(raw));
  load.op->erase();
  while (raw.hasOneUse() && isa<YieldOp>(*raw.user_begin())) {
    auto domain = dyn_cast<DomainOp>(raw.user_begin()->getParentOp());
    if (!domain)
      break;
    raw = domain.getResult(raw.use_begin()->getOperandNumber());
    raw.setType(whole);
  }
  return raw;
}

/// Makes each user of `raw` see only its low `bits`.
void cut(Value raw, unsigned bits) {
  if (!llvm::all_of(raw.getUses(), [&](OpOperand &use) {
        return ignoresAbove(use, bits) || shiftOf(use, bits);
      })) {
    Value clean = WordBuilder(firstUseOf(raw)).resize(raw, bits);
    return raw.replaceAllUsesExcept(clean, clean.getDefiningOp());
  }
  for (OpOperand &use : raw.getUses()) {
    if (std::optional<unsigned> amount = shiftOf(use, bits)) {
      // A shift that cuts its result is still one instruction.
      Value field = use.getOwner()->getResult(0);
      unsigned width = bitsOf(field.getType());
      if (width <= bits - *amount)
        continue;
      WordBuilder b(use.getOwner());
      b.setInsertionPointAfterValue(field);
      field.setType(b.getType<WordType>(bits - *amount));
      Value padded = b.resize(field, width, /*exact=*/true);
      field.replaceAllUsesExcept(padded, padded.getDefiningOp());
    }
  }
}

/// Masks each element that a word of the array has a part of.
void cutPacked(LoadWordOp load) {
  MemRefType array = load.getArray().getType();
  unsigned bits = bitsOf(array.getElementType()), width = 8 * elementBytes(array);
  WordBuilder b(load);
  b.setInsertionPointAfter(load);
  Value kept;
  if (width > kRegisterBits) {
    // All ones for an even word, which is a low half.
    Value index = arith::IndexCastOp::create(b, b.getI32Type(), load.getIndex());
    Value isLow =
        arith::SubIOp::create(b, arith::AndIOp::create(b, index, b.constant(1)), b.constant(1));
    kept = arith::OrIOp::create(b, isLow, b.constant(lowBits(bits - kRegisterBits)));
  } else {
    uint32_t ones = lowBits(bits) * (lowBits(8 * load.getBytes()) / lowBits(width));
    if (llvm::all_of(load->getUsers(), [&](Operation *user) {
          auto masking = dyn_cast<WordAndOp>(user);
          return masking && !(constantOf(masking.getRhs()).value_or(~0U) & ~ones);
        }))
      return;
    kept = b.constant(ones);
  }
  Value clean = b.apply(Opcode::And, load, kept);
  load.getResult().replaceAllUsesExcept(clean, clean.getDefiningOp());
}

struct CutInputs : impl::CutInputsBase<CutInputs> {
  void runOnOperation() override {
    if (failed(requireBodies(getOperation())))
      return signalPassFailure();
    func::FuncOp entry = entryOf(getOperation());
    if (!entry)
      return;
    for (const Access &load : loadsOfInputs(entry)) {
      auto array = cast<MemRefType>(load.array.getType());
      auto element = dyn_cast<WordType>(array.getElementType());
      if (!element || element.getBits() == 8 * elementBytes(array))
        continue;
      if (auto packed = dyn_cast<LoadWordOp>(load.op))
        cutPacked(packed);
      else if (unsigned bits = bitsOf(load.op->getResult(0).getType()); bits < kRegisterBits)
        cut(widen(load), bits);
    }
  }
};

} // namespace
} // namespace maskc
