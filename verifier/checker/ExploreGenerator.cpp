//===- ExploreGenerator.cpp - Every path through the generator ------------===//
// The function that seeds runs on 16 random words, and then the one that fills runs on the state
// that it left. Both are one leaf, whose graph is compared with ChaCha8 instead of being proved.
// The second leaves the state as it found it, but for the counter and the allowance. No other word
// of the state depends on those two, and both may be anything. So one call stands for all.

#include "verifier/checker/Explore.h"
#include "verifier/checker/Keystream.h"

using namespace maskc;
using namespace maskc::checker;
using namespace maskc::generator;

namespace {

constexpr unsigned kState = 0, kBuffer = 1;
constexpr StringRef kMemory = "a word of memory";

Argument arrayOf(StringRef name, uint32_t words) {
  return {.name = name.str(),
          .isOutput = true,
          .shares = 1,
          .bits = 32,
          .elementBytes = 4,
          .count = words,
          .stride = 4 * words};
}

/// A path, and how much of its leaf has been compared with ChaCha8.
struct Path {
  Core core;
  Keystream stream;
  size_t nodes = 0, transitions = 0;
};

class Generator {
public:
  Generator(const Program &whole, const leakage::Model &model, const proof::Budget &budget,
            uint32_t mostWords, Observations &seen)
      : program(whole), model(model), budget(budget), seen(seen), mostWords(mostWords),
        blocks(mostWords / kBlockWords + 1) {
    program.arguments = {arrayOf("the state", kStateWords), arrayOf("words", kBlockWords * blocks)};
    program.domains.clear();
  }

  void run() {
    Core core(program, model, seen, program.seedGenerator);
    Tracker &tracker = core.tracker;
    state = core.memory.startOf(kState);
    buffer = core.memory.startOf(kBuffer);
    tracker.beginLeaf(proof::Property::None, /*isAlone=*/true);
    NodeIds seed;
    for (unsigned number = 0; number < kStateWords; ++number) {
      Word word = tracker.make(number < kSeedWords ? Word::Fresh : Word::Spent);
      core.memory.store(tracker, state + 4 * number, 4, {word});
      if (number < kSeedWords)
        seed.push_back(tracker.leaf->nodeOf(word));
    }
    core.set(0, Word::known(state));
    follow({core, Keystream(seed, blocks)}, [&](Path &seeded) { leaveSeed(seeded); });
  }

private:
  /// Gives `leave` each path that returns.
  void follow(Path start, llvm::function_ref<void(Path &)> leave) {
    constexpr uint64_t kMostStepsOfBlock = 1 << 15;
    const std::array saved = start.core.registers;
    uint64_t steps = kMostStepsOfBlock * blocks;
    std::vector<Path> paths;
    for (paths.push_back(std::move(start)); !paths.empty();) {
      Path path = std::move(paths.back());
      paths.pop_back();
      Core &core = path.core;
      bool goesOn = true;
      while (goesOn && !core.hasReturned()) {
        const Instruction *instruction = core.fetch();
        if (!steps--)
          core.tracker.giveUp("the generator runs for too long");
        if (!instruction || !seen.obstacle.empty())
          return;
        goesOn = step(path, *instruction, paths) && compare(path);
      }
      if (goesOn) {
        requireReturn(core, saved);
        leave(path);
      }
    }
  }

  /// Returns whether the path goes on.
  bool step(Path &path, const Instruction &instruction, std::vector<Path> &others) const {
    Core &core = path.core;
    std::optional<bool> holds = instruction.condition ? core.decide(instruction) : true;
    if (!holds) {
      if (budget.isSpent())
        core.tracker.giveUp("the time limit was reached");
      // A loop's way out is followed first, so that few paths wait.
      holds = !instruction.successors.empty() &&
              llvm::min_element(instruction.successors)[0] > instruction.address;
      if (Path other = path; other.core.assume(instruction, !*holds)) {
        other.core.run(instruction, !*holds);
        if (compare(other))
          others.push_back(std::move(other));
      }
      if (!core.assume(instruction, *holds))
        return false;
    }
    core.run(instruction, *holds);
    return true;
  }

  /// Returns false if the code has computed something else than ChaCha8, since all that follows
  /// would be reported too.
  bool compare(Path &path) const {
    Tracker &tracker = path.core.tracker;
    const proof::Graph &graph = tracker.leaf->graph;
    for (; path.nodes < graph.size() && !seen.onlyTiming; ++path.nodes) {
      if (graph[path.nodes].hidden && !path.stream.learn(graph, path.nodes)) {
        tracker.report("is no value of ChaCha8 on the seed",
                       {"the ALU", std::nullopt, {tracker.make(Word::Inner), tracker.now}});
        return false;
      }
    }
    auto isMask = [&](NodeId id) {
      std::optional<Keystream::Term> term = path.stream.termOf(id);
      return term && path.stream[*term].position;
    };
    auto transitions = tracker.leaf->recordedTransitions();
    for (const auto &[values, transition] : transitions.drop_front(path.transitions))
      if (llvm::any_of(values, isMask) && !llvm::all_equal(values))
        tracker.report("meet, and one is a mask from the generator", transition);
    path.transitions = transitions.size();
    return true;
  }

  /// What the entry's check has taken for granted of any call.
  void requireReturn(Core &core, ArrayRef<Held> saved) const {
    constexpr StringRef kProblem = "is left there when the generator returns";
    Tracker &tracker = core.tracker;
    core.requireClean(kProblem);
    core.handBackInterrupts("the generator returns without the caller's PRIMASK");
    if (core.watchesInterrupts() && core.interrupts.mayBeTaken())
      core.admitInterrupt();
    for (unsigned reg : {4U, 5U, 6U, 7U, 8U, 9U, 10U, 11U, kSp})
      if (!core.read(reg).isCopyOf(saved[reg].word))
        tracker.giveUp("the generator does not preserve its caller's registers");
    core.memory.forEach([&](uint32_t address, const Held &held) {
      if (!core.memory.isStack(address))
        return;
      if (address >= program.stackTop)
        tracker.giveUp("the generator uses its caller's frame");
      else if (held.word.isSecret())
        tracker.report(kProblem, {"the free stack", std::nullopt, held});
    });
    if (!core.memory.records.empty())
      tracker.giveUp("the generator uses an address that is not known");
  }

  /// A word that is made of several is none that the rules know.
  static Held wordAt(Core &core, uint32_t address) {
    SmallVector<Held, 2> parts = core.memory.contents(core.tracker, address, 4);
    return {core.memory.load(core.tracker, address, 4), parts.front().at};
  }

  static std::optional<Keystream::Term> termOf(Path &path, const Word &word) {
    return word.isUnsettled() ? path.stream.termOf(path.core.tracker.leaf->nodeOf(word))
                              : std::nullopt;
  }

  /// The value of ChaCha8 that it is, with no rotation.
  static Keystream::Value valueOf(Path &path, const Word &word) {
    std::optional<Keystream::Term> term = termOf(path, word);
    return term && !Keystream::isRotated(*term) ? path.stream[*term] : Keystream::Value();
  }

  void leaveSeed(Path &path) {
    Core &core = path.core;
    Tracker &tracker = core.tracker;
    core.memory.forEach([&](uint32_t address, const Held &) {
      if (core.memory.argumentAt(address) == kBuffer)
        tracker.giveUp("the generator writes outside its state");
    });
    SmallVector<Word, 0> words;
    for (unsigned number = 0; number < kStateWords; ++number) {
      Held held = wordAt(core, state + 4 * number);
      std::optional<Keystream::Term> term = termOf(path, held.word);
      if (number == kCounter     ? valueOf(path, held.word).blocks != 0U
          : number == kAllowance ? !held.word.isPublic()
                                 : !term || path.stream[*term].dependsOnCounter)
        tracker.report("does not belong in that word of the generator's state",
                       {kMemory, std::nullopt, held});
      words.push_back(number == kAllowance ? tracker.make(Word::Public) : held.word);
    }

    // Only the state and the leaf's record of it pass from one call to the next.
    Path next{Core(program, model, seen, program.runGenerator), path.stream, path.nodes,
              path.transitions};
    Core &fill = next.core;
    fill.tracker.leaf = tracker.leaf;
    for (auto [number, word] : llvm::enumerate(words))
      fill.memory.store(fill.tracker, state + 4 * number, 4, {word});
    for (uint32_t number = 0; number < kBlockWords * blocks; ++number)
      fill.memory.store(fill.tracker, buffer + 4 * number, 4, {fill.tracker.make(Word::Spent)});
    Word count = fill.tracker.make(Word::Public);
    count.limit({0, mostWords});
    fill.set(0, Word::known(buffer));
    fill.set(1, count);
    fill.set(2, Word::known(state));
    follow(std::move(next), [&](Path &filled) { leaveFill(filled, words, count); });
  }

  void leaveFill(Path &path, ArrayRef<Word> before, const Word &count) const {
    Core &core = path.core;
    Tracker &tracker = core.tracker;
    const Constraints &constraints = tracker.constraints;
    auto exact = [&](const Word &word) { return constraints.exact(tracker.formOf(word)); };
    std::optional<uint32_t> used = valueOf(path, wordAt(core, state + 4 * kCounter).word).blocks;
    for (auto [number, old] : llvm::enumerate(before)) {
      Held held = wordAt(core, state + 4 * number);
      if (number == kAllowance) {
        if (!held.word.isPublic() ||
            !constraints.proves(exact(old) - exact(held.word) - int64_t{used.value_or(0)}))
          tracker.report("does not bound the blocks that are left, so the counter may come round",
                         {kMemory, std::nullopt, held});
      } else if (number == kCounter ? !used : termOf(path, held.word) != termOf(path, old)) {
        tracker.report("does not belong in that word of the generator's state",
                       {kMemory, std::nullopt, held});
      }
    }

    Word status = core.read(0);
    if (!status.isPublic())
      return tracker.giveUp("the generator returns no status");
    bool maySucceed = tracker.narrowed(status).range().least == 0;
    llvm::DenseSet<uint32_t> positions;
    for (uint32_t number = 0; number < kBlockWords * blocks; ++number) {
      Held held = wordAt(core, buffer + 4 * number);
      int64_t block = number - number % kBlockWords;
      if (held.at && block && !constraints.proves(exact(count) - block - 1))
        return tracker.giveUp("the generator may write more blocks than it is asked for");
      if (!held.at && (!maySucceed || constraints.proves(Form(number) - exact(count))))
        continue;
      std::optional<uint32_t> position = valueOf(path, held.word).position;
      if (!position || !positions.insert(*position).second)
        return tracker.report(
            "is handed out as a mask, but is no new word of ChaCha8",
            {kMemory, std::nullopt, {held.word, held.at ? held.at : tracker.now}});
      if (*position / kBlockWords >= used.value_or(0))
        return tracker.report("is handed out as a mask, but the next call uses its block again",
                              {kMemory, std::nullopt, held});
    }
  }

  Program program;
  const leakage::Model &model;
  const proof::Budget &budget;
  Observations &seen;
  /// There is room for one block more than any call may write.
  uint32_t mostWords, blocks;
  uint32_t state = 0, buffer = 0;
};

} // namespace

void checker::exploreGenerator(const Program &program, const leakage::Model &model,
                               const proof::Budget &budget, uint32_t mostWords,
                               Observations &seen) {
  Generator(program, model, budget, mostWords, seen).run();
}
