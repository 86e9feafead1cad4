//===- Explorer.h - Follows the paths of the entry ------------------------===//
// Explore.cpp follows straight code and branches, Loops.cpp loops, and Reads.cpp reads of the
// board's generator. Calls.cpp stands in for the caller and the random source, and
// GeneratorCalls.cpp for the generator of `--rng chacha8`.

#pragma once

#include "verifier/checker/Explore.h"
#include "verifier/checker/Invariant.h"
#include "verifier/checker/Paths.h"
#include "verifier/checker/Reads.h"

namespace maskc::checker {

class Explorer {
public:
  Explorer(const Program &program, const leakage::Model &model, const proof::Budget &budget,
           Way way, Observations &seen)
      : program(program), model(model), budget(budget), way(way), seen(seen) {}

  void run();

private:
  /// One iteration of a loop, or with no `head` the rest of the entry.
  struct Region {
    const Instruction *head = nullptr;
    /// The calls that the loop is inside of.
    size_t depth = 0;
    bool isOutermost = false;
    Paths *exits = nullptr, *backs = nullptr;
    /// By the address of each branch that may leave: what it took to stay.
    SmallVector<std::pair<uint32_t, Form>, 2> slacks;
    /// Whether such a branch could go either way.
    bool isOpen = false;
  };

  bool hasStopped() const { return !seen.obstacle.empty(); }
  Paths newPaths(Paths::Joins joins) const {
    return {program, seen, way >= Way::Apart ? Paths::Joins::Never : joins};
  }
  bool contains(const Region &region, size_t depth, uint32_t address) const;
  void follow(Core core, Region &region);
  /// Takes `core` if it has left the region or has to wait.
  bool setAside(Core &core, Region &region, Paths &paths);
  /// Returns whether the path goes on.
  bool step(Core &core, Region &region, Paths &paths);
  bool branch(Core &core, const Instruction &instruction, Region &region, Paths &paths);
  bool splitByAddress(Core &core, const Instruction &instruction, Region &region, Paths &paths);
  void followHint(Core &core, const Hint &hint) const;
  void followGuess(Core &core) const;

  /// Returns the paths that leave it.
  std::vector<Core> runLoop(Core core, const Instruction &head, bool isOutermost);
  std::vector<Core> iterate(std::vector<Core> heads, Region &region, Paths &exits);
  /// Unless it `mustStand`, a try that finds anything or loses precision leaves no trace.
  bool summarise(MutableArrayRef<Core> heads, ArrayRef<Slack> slacks, const Region &loop,
                 Paths &exits, bool mustStand);

  /// Follows a call of the entry to all its ends.
  void call(Core start);
  void serveFill(Core &core);
  /// What holds at each call of the random source or the generator.
  void handOver(Core &core) const;
  void fail(Core core);
  void fill(Core &core, bool fails) const;
  void leave(Core &core);

  // GeneratorCalls.cpp has the following.
  void serveSeed(Core &core);
  /// Whether the call that fills `words` words has a state that only the generator has touched.
  void requireState(Core &core, int64_t words);

  /// Returns whether a read begins with `first`, and then runs all of it.
  bool stepRead(Core &core, const Instruction &first);
  std::optional<Word> serveGenerator(Core &core, uint32_t address);
  /// Makes `core` stand for the path that has waited, too.
  void allowForWait(Core &core, const Read &read);
  void failRead(Core &core, const Read &read);
  /// By their addresses and their bases.
  std::map<std::pair<uint32_t, uint32_t>, std::optional<Read>> reads;
  std::map<Wait::Call, Wait> waits;
  /// What the next load from the generator gives, within a read.
  std::optional<Word> served;

  const Program &program;
  const leakage::Model &model;
  const proof::Budget &budget;
  Way way;
  Observations &seen;
  /// The state at each call of the random source, in all its runs, to be failed later.
  using Failures = std::map<Position, Core>;
  Failures failures;
  void addFailure(Position call, Core core);
  /// The failures that the path has been through.
  unsigned failed = 0;
  uint64_t steps = 0, forks = 0;
  /// The most words that a call asks the generator for, once it has been seeded.
  std::optional<uint32_t> mostGenerated;
  /// The step at which the clock is read next.
  uint64_t nextLook = 0;
  /// The invariants that the path is within.
  unsigned invariants = 0;
  /// Whether a loop was open when it last ran, and the loops that an invariant did not suit.
  llvm::DenseMap<const Instruction *, bool> wasOpen;
  llvm::DenseSet<const Instruction *> unsuited;
};

} // namespace maskc::checker
