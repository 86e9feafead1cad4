//===- Overwrites.cpp - Whether the zeros of a wipe are ever seen ---------===//
// The code after the wipe runs at compile time. Where its path depends on an input, each side runs
// once: its reads count, and its writes do not.

#include "passes/Analysis/Overwrites.h"

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Executor.h"
#include "passes/Analysis/Lengths.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

constexpr uint64_t kMaxSteps = 200'000;

/// A public number, or where an array starts within the wiped one.
struct Known {
  std::optional<uint64_t> number;
  bool mayOverlap = false;
};

/// A failure ends the run, with or without success: `missing` tells.
class Run final : Executor<Known> {
public:
  Run(WipeOp wipe, Replacement allowed)
      : wipe(wipe), allowed(allowed), written(wipe.getBytes()), missing(wipe.getBytes()),
        isLocal(wipe.getArray().getDefiningOp<memref::AllocaOp>()) {}

  bool completes() {
    Operation *op = wipe->getNextNode();
    while (op && succeeded(step(op)) && succeeded(run(op)))
      op = op->getNextNode();
    return missing == 0;
  }

private:
  std::optional<uint64_t> numberIn(Value value) override {
    std::optional<uint64_t> constant = constantOf(value);
    return constant ? constant : bindings.lookup(value).number;
  }
  Known bindingOf(uint32_t number) override { return {.number = number}; }
  LogicalResult step(Operation *) override { return success(++steps <= kMaxSteps); }

  LogicalResult stop(Operation *op, const Twine &) override {
    llvm::SaveAndRestore doubt(isSure, false);
    for (Region &region : op->getRegions()) {
      for (Block &block : region) {
        forget(block.getArguments());
        if (failed(runBlock(block)))
          return failure();
      }
    }
    return success();
  }

  void forget(ValueRange values) {
    for (Value value : values)
      bindings.erase(value);
  }

  Known placeOf(Value array) {
    if (array == wipe.getArray())
      return {.number = 0, .mayOverlap = true};
    if (auto view = array.getDefiningOp<ViewOp>())
      return placeOf(view.getInput());
    if (auto row = array.getDefiningOp<RowOp>()) {
      Known place = placeOf(row.getArray());
      std::optional<uint64_t> share = numberIn(row.getShare());
      if (!place.number || !share)
        return {.number = std::nullopt, .mayOverlap = place.mayOverlap};
      *place.number += *share * strideBytes(row.getArray().getType());
      return place;
    }
    auto [known, isNew] = bindings.try_emplace(array);
    if (isNew)
      known->second.mayOverlap = !isLocal && mayAlias(array, wipe.getArray());
    return known->second;
  }

  bool matters(Operation *op) {
    ++steps;
    if (!isLocal && isa<FailOp, RandomOp, FillOp, func::CallOp, TryOp>(op))
      return true;
    return !isView(op) && llvm::any_of(op->getOperands(), [&](Value operand) {
      return isa<MemRefType>(operand.getType()) && placeOf(operand).mayOverlap;
    });
  }

  LogicalResult write(std::optional<uint64_t> start, uint64_t bytes) {
    if (!start || !isSure)
      return success();
    for (uint64_t byte = *start; byte < *start + bytes && byte < written.size(); ++byte) {
      missing -= !written[byte];
      written.set(byte);
    }
    return success(missing > 0);
  }

  LogicalResult runAccess(const Access &access) {
    std::optional<uint64_t> start = placeOf(access.array).number, index = numberIn(access.index);
    start = start && index ? std::optional(*start + *index * access.bytes) : std::nullopt;
    bool isWritten = start && *start + access.bytes <= written.size() &&
                     written.find_first_unset_in(*start, *start + access.bytes) < 0;
    if (isWritten && allowed != Replacement::OnlyWipes)
      return success();
    bool replaces = allowed == Replacement::AnyStores ||
                    (allowed == Replacement::WholeWords && access.bytes >= 4);
    return access.writes && replaces ? write(start, access.bytes) : failure();
  }

  void runArithmetic(Operation *op) {
    SmallVector<uint64_t, 2> operands;
    for (Value operand : op->getOperands())
      if (std::optional<uint64_t> number = numberIn(operand))
        operands.push_back(*number);
    if (operands.size() < op->getNumOperands())
      return;
    Value result = op->getResult(0);
    uint64_t kept = lowBits(bitsOf(result.getType()));
    if (std::optional<Opcode> opcode = opcodeOf(op); opcode && kept == UINT32_MAX)
      bindings[result] = bindingOf(evaluate(*opcode, operands[0], operands[1], kRegisterBits));
    else if (isResize(op) && kept == UINT32_MAX && bitsOf(op->getOperand(0).getType()) == 32)
      bindings[result] = bindingOf(operands[0]);
  }

  LogicalResult enter(func::CallOp call) {
    Block &body = calleeOf(call, &symbols).front();
    for (auto [argument, operand] : llvm::zip(body.getArguments(), call.getOperands())) {
      Known known =
          isa<MemRefType>(operand.getType()) ? placeOf(operand) : Known{numberIn(operand)};
      bindings[argument] = known;
    }
    return runBlock(body);
  }

  LogicalResult run(Operation *op) override {
    forget(op->getResults());
    if (isa<arith::ArithDialect>(op->getDialect()))
      return runArithmetic(op), success();
    if (!anyOpIn(op, [&](Operation *inner) { return matters(inner); }))
      return success();
    if (std::optional<Access> access = Access::of(op))
      return runAccess(*access);
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case([&](scf::ForOp loop) { return runLoop(loop); })
        .Case([&](scf::IfOp choice) { return runIf(choice); })
        .Case<DomainOp, LeafOp>([&](auto scope) { return runBlock(*scope.getBody()); })
        .Case([&](func::CallOp call) { return enter(call); })
        .Case([&](WipeOp other) {
          return hasRunTimeLength(other.getArray())
                     ? success()
                     : write(placeOf(other.getArray()).number, other.getBytes());
        })
        .Default([](Operation *) { return failure(); });
  }

  WipeOp wipe;
  Replacement allowed;
  llvm::BitVector written;
  uint64_t missing, steps = 0;
  bool isLocal, isSure = true;
  SymbolTableCollection symbols;
};

} // namespace

bool mask::isOverwritten(WipeOp wipe, Replacement allowed) {
  // No run could write a larger one store by store.
  constexpr uint64_t kMaxBytes = 8 * kMaxSteps;
  return !hasRunTimeLength(wipe.getArray()) && wipe.getBytes() <= kMaxBytes &&
         Run(wipe, allowed).completes();
}
