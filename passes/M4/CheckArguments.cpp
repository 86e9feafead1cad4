//===- CheckArguments.cpp - Refuse pointers that the code is not made for -===//

#include "dialect/M4/Encoding.h"
#include "passes/Analysis/Placement.h"
#include "passes/M4/MachineBuilder.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_CHECKARGUMENTS
#include "passes/Passes.h.inc"

namespace {
using namespace m4;
using enum Register;
using mask::Placement;

/// The highest part of `value` that an instruction can hold.
uint32_t leadingImmediate(uint32_t value) {
  constexpr unsigned kImmediateBits = 8;
  if (isModifiedImmediate(value))
    return value;
  return value & llvm::maskTrailingZeros<uint32_t>(llvm::bit_width(value) - kImmediateBits);
}

class Checks {
public:
  Checks(FuncOp entry, ArrayRef<Placement> placements)
      : body(*entry.getBody()), done(cast<ReturnOp>(body.getTerminator())), placements(placements),
        b(entry) {
    for (LabelOp label : body.getOps<LabelOp>())
      refusal = std::max(refusal, label.getNumber() + 1);
  }

  void build() {
    if (auto pushes = body.getOps<PushOp>(); pushes.empty())
      b.setInsertionPointToStart(&body);
    else
      b.setInsertionPointAfter(*pushes.begin());
    Value all;
    for (unsigned number = 0; number < placements.size() && number < kArgumentRegisters; ++number)
      if (!placements[number].isUnaligned)
        all = all ? b.data<OrrOp>(all, pointer(number, R12), R12) : pointer(number, R12);
    if (all)
      requireAligned(all);
    for (unsigned number = 1; number < placements.size(); ++number)
      check(number);

    // Out of line, so that a good call takes no branch.
    b.setInsertionPoint(done);
    LeaveOp::create(b, done.getSaved());
    LabelOp::create(b, refusal);
    done.getStatusMutable().assign(b.constant(mask::kMisplacedStatus, R0));
  }

private:
  Value pointer(unsigned number, Register scratch) {
    if (number < kArgumentRegisters)
      return b.name(static_cast<Register>(number));
    uint32_t offset = 4 * (llvm::popcount(done.getSaved()) + number - kArgumentRegisters);
    return b.loadWord(b.reg(scratch), Secrecy::Public, b.name(SP), offset);
  }

  void refuseIf(Condition condition) { b.branch(condition, refusal); }

  void requireAligned(Value address) {
    TstOp::create(b, b.getType<FlagsType>(), address, Value(), b.attrOf(3U), ShiftAttr(), 0);
    refuseIf(Condition::NE);
  }

  /// Another argument overlaps this one if the distance from its start up to this one's last word
  /// is below their two sizes less a word. A negative distance wraps to a large one.
  void check(unsigned number) {
    const Placement &own = placements[number];
    if (own.isUnaligned)
      return;
    Value start = pointer(number, LR), last;
    if (number >= kArgumentRegisters)
      requireAligned(start);
    bool hasLr = done.getSaved() & setOf(LR);
    for (unsigned other : own.apartFrom) {
      if (!last || !hasLr)
        last = plus(start, own.bytes - 4, hasLr ? LR : R12);
      requireAtLeast(b.data<SubOp>(last, pointer(other, R12), R12),
                     placements[other].bytes + own.bytes - 4);
    }
  }

  Value plus(Value value, uint32_t amount, Register into) {
    while (amount) {
      uint32_t part = amount <= kMaxOffset ? amount : leadingImmediate(amount);
      value = b.immediate<AddOp>(value, part, into);
      amount -= part;
    }
    return value;
  }

  /// A bound that is no immediate is taken off in parts, since no register is free for it.
  void requireAtLeast(Value value, uint32_t bound) {
    while (!isModifiedImmediate(bound)) {
      uint32_t part = leadingImmediate(bound);
      value = SubsOp::create(b, b.reg(R12), b.getType<FlagsType>(), value, Value(), b.attrOf(part),
                             ShiftAttr(), 0)
                  .getResult();
      refuseIf(Condition::LO);
      bound -= part;
    }
    b.compareImmediate(value, bound);
    refuseIf(Condition::LO);
  }

  Block &body;
  ReturnOp done;
  ArrayRef<Placement> placements;
  MachineBuilder b;
  unsigned refusal = kEpilogueLabel + 1;
};

struct CheckArguments : impl::CheckArgumentsBase<CheckArguments> {
  void runOnOperation() override {
    SmallVector<Placement> placements = mask::placementsOf(getOperation());
    for (FuncOp function : getOperation().getOps<FuncOp>()) {
      if (!function.getEntry() || placements.empty())
        continue;
      auto done = dyn_cast<ReturnOp>(function.getBody()->back());
      if (!done || function.getBody()->getOps<LabelOp>().empty() ||
          (placements.size() > kArgumentRegisters && !(done.getSaved() & setOf(LR)))) {
        function.emitOpError("must be laid out and flattened before its arguments are checked");
        return signalPassFailure();
      }
      Checks(function, placements).build();
    }
  }
};

} // namespace
} // namespace maskc
