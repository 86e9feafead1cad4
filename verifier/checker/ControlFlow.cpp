//===- ControlFlow.cpp - The order of the instructions, and their loops ---===//

#include "verifier/checker/ControlFlow.h"

using namespace maskc;
using namespace maskc::checker;

namespace {

/// Finds the strongly connected components as Tarjan does, and again inside each, without its head.
/// They are complete in reverse order.
class Ranker {
public:
  explicit Ranker(Program &program) : program(program), next(program.instructions.size()) {}

  unsigned visit(Instruction &instruction) {
    if (unsigned known = numbers.lookup(&instruction))
      return known;
    unsigned own = numbers[&instruction] = ++visits, lowest = kDone;
    stack.push_back(&instruction);
    for (Instruction *successor : successorsOf(instruction))
      lowest = std::min(lowest, visit(*successor));
    if (lowest < own)
      return lowest;
    while (stack.back() != &instruction)
      numbers.erase(stack.pop_back_val());
    numbers[stack.pop_back_val()] = kDone;
    if (lowest == own) {
      instruction.loopEnd = next;
      for (Instruction *successor : successorsOf(instruction))
        visit(*successor);
    }
    instruction.rank = next--;
    return kDone;
  }

private:
  static constexpr unsigned kDone = ~0U;

  /// The target first, which ranks it after the instruction that follows.
  SmallVector<Instruction *, 2> successorsOf(const Instruction &instruction) {
    SmallVector<Instruction *, 2> found;
    for (uint32_t address : instruction.successors)
      if (program.instructionAt(address))
        found.push_back(&program.instructions[address]);
    return found;
  }

  Program &program;
  llvm::DenseMap<Instruction *, unsigned> numbers;
  SmallVector<Instruction *> stack;
  unsigned visits = 0, next;
};

} // namespace

void checker::rankInstructions(Program &program) {
  // A loop's head is where the search enters it, so functions are entered at their starts first.
  std::vector<uint32_t> starts{program.entry, program.fill}, others;
  for (const auto &[address, instruction] : program.instructions) {
    others.push_back(address);
    if (const Branch *branch = instruction.as<Branch>(); branch && branch->links)
      starts.push_back(branch->target.value);
  }
  llvm::sort(llvm::drop_begin(starts, 2));
  llvm::sort(others);
  Ranker ranker(program);
  for (uint32_t address : llvm::concat<uint32_t>(starts, others))
    if (program.instructionAt(address))
      ranker.visit(program.instructions[address]);
}

static uint32_t liveBefore(const Instruction &instruction, uint32_t after) {
  constexpr uint32_t kArguments = 0x000f, kLostInCall = 0x500f, kReturned = 0x2ff1;
  auto bit = [](std::optional<unsigned> reg) { return reg ? 1U << *reg : 0; };
  uint32_t live = instruction.successors.empty() ? kReturned : after;
  for (const MicroOp &op : llvm::reverse(instruction.microOps)) {
    if (const auto *compute = std::get_if<Compute>(&op)) {
      for (unsigned result : compute->results)
        live &= ~bit(result);
      live |=
          bit(compute->first) | bit(compute->second) | bit(compute->third) | bit(compute->fourth);
    } else if (const auto *access = std::get_if<Access>(&op)) {
      live = (access->loads() ? live & ~bit(access->reg) : live | bit(access->reg)) |
             bit(access->base) | bit(access->index);
    } else if (const auto *special = std::get_if<Special>(&op)) {
      live |= special->kind == Special::Write ? bit(special->reg) : 0;
    } else {
      const auto &branch = std::get<Branch>(op);
      live = (branch.links ? (live & ~kLostInCall) | kArguments : live) | bit(branch.tested);
      live |= branch.target.form == Expression::Register ? bit(branch.target.value) : 0;
    }
  }
  return instruction.condition ? live | after : live;
}

static SmallVector<Instruction *> lastFirst(Program &program) {
  SmallVector<Instruction *> all(
      llvm::make_pointer_range(llvm::make_second_range(program.instructions)));
  std::ranges::sort(all, std::greater(), &Instruction::rank);
  return all;
}

void checker::findLiveRegisters(Program &program) {
  SmallVector<Instruction *> backwards = lastFirst(program);
  for (bool hasGrown = true; std::exchange(hasGrown, false);) {
    for (Instruction *instruction : backwards) {
      uint32_t after = 0;
      for (uint32_t address : instruction->successors)
        if (const Instruction *next = program.instructionAt(address))
          after |= next->live;
      uint32_t live = liveBefore(*instruction, after);
      hasGrown |= std::exchange(instruction->live, live) != live;
    }
  }
}

constexpr uint32_t kAllFlags = 1 << kCarry | 1 << kTested | 1 << kOverflow;

static uint32_t flagsLiveBefore(const Instruction &instruction) {
  if (instruction.isInBlock)
    return kAllFlags;
  uint32_t live = instruction.liveFlags;
  for (const MicroOp &op : llvm::reverse(instruction.microOps)) {
    const auto *compute = std::get_if<Compute>(&op);
    if (compute && compute->carry)
      live &= compute->carry == Compute::Carry::OfSum        ? 0
              : compute->carry == Compute::Carry::ShiftedOut ? 1 << kOverflow
                                                             : 1 << kCarry | 1 << kOverflow;
    if (compute && compute->readsCarry)
      live |= 1 << kCarry;
  }
  return live;
}

/// Where it may go next, into a call too. Nothing if the code does not show that.
static SmallVector<uint32_t, 2> targetsOf(const Instruction &instruction) {
  SmallVector<uint32_t, 2> targets{instruction.address + instruction.size};
  for (const MicroOp &op : instruction.microOps) {
    const auto *compute = std::get_if<Compute>(&op);
    const auto *access = std::get_if<Access>(&op);
    const auto *branch = std::get_if<Branch>(&op);
    if ((compute && llvm::is_contained(compute->results, kPc)) || (access && access->reg == kPc) ||
        (branch && branch->target.form != Expression::Constant))
      return {};
    if (branch && !instruction.condition)
      targets.clear();
    if (branch)
      targets.push_back(branch->target.value & ~1U);
  }
  return targets;
}

void checker::findLiveFlags(Program &program) {
  uint32_t everRead = program.hasBlocks ? kAllFlags : program.readsCarry ? 1 << kCarry : 0;
  SmallVector<Instruction *> backwards = lastFirst(program);
  for (bool hasGrown = true; std::exchange(hasGrown, false);) {
    for (Instruction *instruction : backwards) {
      SmallVector<uint32_t, 2> targets = targetsOf(*instruction);
      uint32_t live = targets.empty() ? everRead : 0;
      for (uint32_t address : targets) {
        // A source of randomness may be left out, and return the flags as they were.
        const Instruction *next = program.instructionAt(address);
        bool isSource = llvm::is_contained(
            {program.fill, program.randomWord, program.seedGenerator, program.runGenerator},
            address);
        live |= next && !isSource ? flagsLiveBefore(*next) : everRead;
      }
      hasGrown |= std::exchange(instruction->liveFlags, live) != live;
    }
  }
}
