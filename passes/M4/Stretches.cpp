//===- Stretches.cpp - For how long code keeps interrupts masked ----------===//

#include "passes/M4/Stretches.h"

#include "dialect/M4/Encoding.h"
#include "passes/M4/Reads.h"

using namespace maskc;
using namespace maskc::m4;

/// A taken branch, and the `nop` that may come before its label.
constexpr double kJumpCycles = 4;
/// The head of a loop is aligned.
constexpr double kRepeatCycles = 2;
/// Far above any latency, and far from overflowing.
constexpr double kEndless = 1e15;

Stretches Stretches::then(const Stretches &next) const {
  return {through + next.through, std::max(head, through + next.head),
          std::max(next.tail, tail + next.through),
          std::max({inner, next.inner, tail + next.head})};
}

static Stretches either(const Stretches &one, const Stretches &other) {
  return {std::max(one.through, other.through), std::max(one.head, other.head),
          std::max(one.tail, other.tail), std::max(one.inner, other.inner)};
}

static Stretches repeated(const Stretches &once, double times) {
  auto plain = [&](double count) { return std::clamp(once.through, 0., kEndless / times) * count; };
  return {once.through + plain(times - 1), plain(times - 1) + once.head,
          once.tail + plain(times - 1),
          times < 2 ? once.inner : std::max(once.inner, once.tail + plain(times - 2) + once.head)};
}

static double cyclesOfControl(Operation *op) {
  return TypeSwitch<Operation *, double>(op)
      .Case<HintOp, NameOp, LabelOp, YieldOp>([](auto) { return 0; })
      .Case([](LoopOp) { return 2; })
      .Case([](RepeatOp) { return kRepeatCycles; })
      .Case([](IfOp) { return kJumpCycles + 1; })
      .Default([](Operation *) { return 1; });
}

double m4::estimatedCycles(Operation *op) {
  constexpr double kComputation = 1.5, kAccess = 2.5;
  auto instruction = dyn_cast<Instruction>(op);
  if (!instruction)
    return cyclesOfControl(op);
  // The work between two reads fills about half of the period.
  if (auto read = dyn_cast<ReadOp>(op))
    return kReadCycles + read.getPeriod() / 2.;
  Form form = instruction.getForm();
  return form.kind == Kind::Constant ? 0 : form.base ? kAccess : kComputation;
}

double m4::mostCycles(Operation *op) {
  auto instruction = dyn_cast<Instruction>(op);
  if (!instruction)
    return cyclesOfControl(op);
  // Its base may have been computed just before.
  if (isa<ReadOp>(op))
    return kReadCycles + 1;
  Form form = instruction.getForm();
  if (!form.base)
    return sizeOf(op) > 4 ? 2 : 1;
  double alone = form.kind == Kind::Load || form.index ? 2 : 1;
  Operation *previous = op->getPrevNode();
  while (isa_and_present<HintOp, NameOp>(previous))
    previous = previous->getPrevNode();
  RegisterSet address = registersOf(form.base) | (form.index ? registersOf(form.index) : 0);
  // After a label, any instruction may have come before.
  if (!previous || previous->getNumRegions())
    return alone + 1;
  if (address & registersOf(previous->getResults()))
    return alone + !isLoad(previous);
  return isLoad(previous) ? 1 : alone;
}

Stretches m4::stretchesOf(Block &block, CyclesOf cyclesOf) {
  Stretches all;
  for (Operation &op : block)
    all = all.then(stretchesOf(&op, cyclesOf));
  return all;
}

Stretches m4::stretchesOf(Operation *op, CyclesOf cyclesOf) {
  Stretches own{cyclesOf(op)};
  if (isa<MsrOp>(op))
    std::swap(own.through, own.head);
  if (isa<CpsidOp>(op))
    std::swap(own.through, own.tail);
  if (auto loop = dyn_cast<LoopOp>(op))
    return own.then(repeated(stretchesOf(*loop.getBody(), cyclesOf),
                             std::max(loop.getIterations().value_or(UINT32_MAX), 1U)));
  auto choice = dyn_cast<IfOp>(op);
  if (!choice)
    return own;
  // The first side may end in a jump past the second.
  Stretches jump{kJumpCycles};
  return own.then(either(stretchesOf(choice.getThenRegion().front(), cyclesOf).then(jump),
                         stretchesOf(choice.getElseRegion().front(), cyclesOf)));
}
