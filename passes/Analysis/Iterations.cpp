//===- Iterations.cpp - How often a loop may run --------------------------===//

#include "passes/Analysis/Iterations.h"

#include "passes/Analysis/Bounds.h"
#include "passes/Analysis/Lengths.h"
#include "passes/Analysis/Scalar.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

constexpr uint64_t kAnyWord = UINT32_MAX;
constexpr unsigned kDepth = 4;

uint64_t ceilingOf(Value value, unsigned depth = kDepth);

/// `first` if `condition` holds, and else `second`.
struct Choice {
  Value condition, first, second;
};

std::optional<Choice> choiceOf(Value value) {
  if (auto select = value.getDefiningOp<arith::SelectOp>())
    return Choice{select.getCondition(), select.getTrueValue(), select.getFalseValue()};
  auto branch = value.getDefiningOp<scf::IfOp>();
  if (!branch)
    return std::nullopt;
  unsigned number = cast<OpResult>(value).getResultNumber();
  return Choice{branch.getCondition(), branch.thenYield().getOperand(number),
                branch.elseYield().getOperand(number)};
}

uint64_t ceilingOf(Choice choice, unsigned depth) {
  using enum arith::CmpIPredicate;
  auto [condition, first, second] = choice;
  uint64_t one = ceilingOf(first, depth), other = ceilingOf(second, depth);
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  if (!test || !llvm::is_contained({ult, ule, ugt, uge}, test.getPredicate()))
    return std::max(one, other);
  if (test.getPredicate() == ugt || test.getPredicate() == uge)
    std::swap(first, second);
  bool isMinimum = test.getLhs() == first && test.getRhs() == second;
  return isMinimum ? std::min(one, other) : std::max(one, other);
}

/// A length is checked before any work, and is passed by value or by address.
uint64_t ceilingOfLength(Value value) {
  auto load = value.getDefiningOp<memref::LoadOp>();
  auto argument = dyn_cast<BlockArgument>(load ? load.getMemRef() : value);
  auto function =
      argument ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp()) : func::FuncOp();
  return function ? largestLength(argument).value_or(kAnyWord) : kAnyWord;
}

/// The most that any call passes for `argument`, if that is one of a private function.
uint64_t ceilingOverCalls(BlockArgument argument, unsigned depth) {
  auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
  if (!function || !function.isPrivate())
    return kAnyWord;
  auto uses = function.getSymbolUses(function->getParentOp());
  if (!uses || uses->empty())
    return kAnyWord;
  uint64_t most = 0;
  for (const SymbolTable::SymbolUse &use : *uses) {
    auto call = dyn_cast<CallOpInterface>(use.getUser());
    most = std::max(most, call ? ceilingOf(call.getArgOperands()[argument.getArgNumber()], depth)
                               : kAnyWord);
  }
  return most;
}

/// A number that `value`, taken as unsigned, never exceeds.
uint64_t ceilingOf(Value value, unsigned depth) {
  if (std::optional<uint64_t> known = constantOf(value))
    return static_cast<uint32_t>(*known);
  Operation *op = value.getDefiningOp();
  if (!depth)
    return ceilingOfLength(value);
  if (!op)
    return std::min(ceilingOfLength(value),
                    ceilingOverCalls(cast<BlockArgument>(value), depth - 1));
  if (std::optional<Choice> choice = choiceOf(value))
    return ceilingOf(*choice, depth - 1);
  return TypeSwitch<Operation *, uint64_t>(op)
      .Case([&](arith::IndexCastOp cast) {
        return bitsOf(cast.getIn().getType()) < kRegisterBits ? kAnyWord
                                                              : ceilingOf(cast.getIn(), depth);
      })
      .Case([](arith::ExtUIOp widened) { return lowBits(bitsOf(widened.getIn().getType())); })
      .Case([&](arith::AndIOp masked) { return ceilingOf(masked.getRhs(), depth - 1); })
      .Case([&](arith::ShRUIOp shift) {
        uint64_t amount = constantOf(shift.getRhs()).value_or(kRegisterBits);
        return amount < kRegisterBits ? ceilingOf(shift.getLhs(), depth - 1) >> amount : kAnyWord;
      })
      .Default([&](Operation *) { return ceilingOfLength(value); });
}

/// Whether `value` is a constant other than 0, or what is left of a loop that is running.
bool isNotZero(Value value) {
  Affine sum = affineOf(value);
  return (sum.terms.empty() && sum.constant) || llvm::any_of(sum.terms, [&](auto term) {
           scf::ForOp loop = scf::getForInductionVarOwner(term.first);
           if (!loop)
             return false;
           Affine excess = sum;
           excess.add(affineOf(loop.getUpperBound()), -1);
           excess.add(affineOf(term.first), 1);
           return excess.terms.empty() && excess.constant == 0;
         });
}

bool isUnderItsOwnTest(scf::ForOp loop) {
  auto branch = dyn_cast<scf::IfOp>(loop->getParentOp());
  auto test = branch ? branch.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!test || loop->getBlock() != branch.thenBlock())
    return false;
  std::pair bounds(loop.getLowerBound(), loop.getUpperBound());
  if (test.getPredicate() == arith::CmpIPredicate::sgt)
    std::swap(bounds.first, bounds.second);
  else if (test.getPredicate() != arith::CmpIPredicate::slt)
    return false;
  return test.getLhs() == bounds.first && test.getRhs() == bounds.second;
}

/// The most that the stop of `loop` can be above its start.
std::optional<int64_t> longestSpan(scf::ForOp loop) {
  // What is left of a length after its whole blocks.
  if (auto rounded = loop.getLowerBound().getDefiningOp<arith::AndIOp>();
      rounded && rounded.getLhs() == loop.getUpperBound())
    if (uint32_t rest = ~constantOf(rounded.getRhs()).value_or(0); rest < kLoopLimit)
      return rest;
  Affine span = affineOf(loop.getUpperBound());
  span.add(affineOf(loop.getLowerBound()), -1);
  int64_t most = span.constant;
  for (auto [value, multiple] : span.terms) {
    auto ceiling = static_cast<int64_t>(ceilingOf(value));
    bool isStart = multiple == -1 && value == loop.getLowerBound();
    if (ceiling >= kLoopLimit || (multiple != 1 && !isStart))
      return std::nullopt;
    most += isStart ? 0 : ceiling;
  }
  // A sum that may wrap bounds nothing.
  if (most > UINT32_MAX || (!span.terms.empty() && span.constant < 0))
    return std::nullopt;
  return most;
}

} // namespace

std::optional<uint32_t> mask::mostIterations(scf::ForOp loop) {
  std::optional<int64_t> span = longestSpan(loop);
  std::optional<uint64_t> step = constantOf(loop.getStep());
  if (!span || !step)
    return std::nullopt;
  return llvm::divideCeil(std::max<int64_t>(*span, 1), *step);
}

bool mask::isSureToRun(scf::ForOp loop) {
  if (isUnderItsOwnTest(loop))
    return true;
  // From such a start, a short span cannot wrap.
  Affine start = affineOf(loop.getLowerBound()), span = affineOf(loop.getUpperBound());
  if (!scf::getForInductionVarOwner(loop.getLowerBound()) &&
      (!start.terms.empty() || start.constant >= kLoopLimit))
    return false;
  span.add(start, -1);
  int64_t least = span.constant, most = span.constant;
  for (auto [value, multiple] : span.terms) {
    if (multiple != 1)
      return false;
    std::optional<Choice> choice = choiceOf(value);
    least += choice && isNotZero(choice->first) && isNotZero(choice->second);
    most += static_cast<int64_t>(ceilingOf(value));
  }
  return least > 0 && most < kLoopLimit;
}
