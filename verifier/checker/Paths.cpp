//===- Paths.cpp - The paths that wait to be followed ---------------------===//

#include "verifier/checker/Paths.h"

#include "verifier/checker/Join.h"

using namespace maskc;
using namespace maskc::checker;

Position checker::positionOf(const Program &program, const Core &core) {
  auto rankOf = [&](uint32_t address) {
    const Instruction *instruction = program.instructionAt(address);
    return instruction ? 2 * instruction->rank : ~address;
  };
  // A call comes just before the instruction that it returns to.
  auto position =
      llvm::map_to_vector<8>(core.calls, [&](uint32_t back) { return rankOf(back) - 1; });
  position.push_back(rankOf(core.pc));
  return position;
}

void Paths::add(Core core) {
  constexpr size_t kMostPaths = 512;
  Position position = joins == Joins::Never ? Position() : positionOf(*program, core);
  auto [first, end] = waiting.equal_range(position);
  for (Core &other : llvm::make_second_range(llvm::make_range(first, end))) {
    if (joins != Joins::Never && canJoin(other, core)) {
      seen->hasMerged = true;
      return join(other, core, joins == Joins::Branches);
    }
  }
  if (waiting.size() < kMostPaths)
    waiting.emplace_hint(joins == Joins::Never ? first : end, std::move(position), std::move(core));
  else
    seen->hasTooManyPaths = true;
}

Core Paths::take() { return std::move(waiting.extract(waiting.begin()).mapped()); }

std::vector<Core> Paths::takeAll() {
  std::vector<Core> all;
  while (!empty())
    all.push_back(take());
  return all;
}
