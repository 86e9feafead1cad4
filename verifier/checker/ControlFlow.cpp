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

void checker::findLiveRegisters(Program &program) {
  auto backwards =
      llvm::to_vector(llvm::make_pointer_range(llvm::make_second_range(program.instructions)));
  std::ranges::sort(backwards, std::greater(), &Instruction::rank);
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
