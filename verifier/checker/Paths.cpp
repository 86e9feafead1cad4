//===- Paths.cpp - The paths that wait to be followed ---------------------===//

#include "verifier/checker/Paths.h"

using namespace maskc;
using namespace maskc::checker;

Position checker::positionOf(const Core &core) {
  Position position = core.calls;
  position.push_back(core.pc);
  return position;
}

void Paths::add(Core core) {
  constexpr size_t kMostPaths = 512;
  Position position = joins ? positionOf(core) : Position();
  auto [first, end] = waiting.equal_range(position);
  for (Waiting &other : llvm::make_second_range(llvm::make_range(first, end))) {
    // Each run of a leaf is a circuit of its own.
    if (joins && !core.tracker.leaf && !other.core.tracker.leaf &&
        core.tracker.chosen == other.core.tracker.chosen &&
        core.read(kSp).isCopyOf(other.core.read(kSp))) {
      other.core.join(core);
      isOverrun |= ++other.joined > kMostPaths;
      return;
    }
  }
  waiting.emplace_hint(joins ? end : first, std::move(position), Waiting{std::move(core)});
  isOverrun |= (joins ? waiting.size() : ++added) > kMostPaths;
}

Core Paths::take() { return std::move(waiting.extract(waiting.begin()).mapped().core); }
