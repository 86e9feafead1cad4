//===- TaskOrder.cpp - An order of gates and linear work with few spills --===//
// Threshold accepting (Dueck and Scheuer): a task is moved, with all that must move along, and the
// new order is kept unless it is much worse.

#include "passes/Bitslice/TaskOrder.h"

#include <numeric>
#include <random>

using namespace maskc;
using namespace maskc::mask;

namespace {

/// Tuned on S-boxes, in about half cycles for each share. A word costs kWord each time it is loaded
/// or stored. A *stretch* is the work from one gate to the next, and pays for the clears that each
/// change of share needs.
constexpr unsigned kWord = 2, kStretchThatComputes = 3, kStretchThatLoads = 3,
                   kStretchThatStores = 1;
/// For each word that the given order spills.
constexpr unsigned kHotSteps = 400, kColdSteps = 50;
constexpr unsigned kFirstThreshold = 8;

class Pricer {
public:
  Pricer(ArrayRef<Task> tasks, ArrayRef<unsigned> outputs, size_t words)
      : tasks(tasks), outputs(outputs), words(words), rooms(tasks.size() + 1),
        stretches(tasks.size() + 1) {}

  /// How many words the last order has spilled.
  unsigned spills = 0;

  /// A word stays in its register if there was room ever since its last use. Deciding that at each
  /// use, in order, is as good as Belady's rule.
  unsigned price(ArrayRef<unsigned> order) {
    llvm::fill(words, Word());
    llvm::fill(stretches, 0);
    cycles = spills = stretch = 0;
    lastFull = 0;
    int now = 0;
    for (unsigned number : order) {
      const Task &task = tasks[number];
      for (unsigned word : task.reads)
        read(words[word], now);
      if (task.isGate)
        ++stretch;
      else
        pay(stretch, Computes, kStretchThatComputes);
      for (unsigned word : task.writes)
        words[word] = {now, stretch, /*isInMemory=*/false};
      rooms[now] = task.room;
      if (!task.room)
        lastFull = now;
      ++now;
    }
    for (unsigned word : outputs)
      read(words[word], now);
    return cycles;
  }

private:
  struct Word {
    int lastUse = -1;
    unsigned stretch = 0;
    bool isInMemory = true;
  };

  enum Activity : uint8_t { Computes = 1, Loads = 2, Stores = 4 };

  void pay(unsigned where, Activity activity, unsigned once) {
    cycles += stretches[where] & activity ? 0 : once;
    stretches[where] |= activity;
  }

  void read(Word &word, int now) {
    int since = std::exchange(word.lastUse, now);
    if (since >= lastFull) {
      for (int time = since + 1; time < now; ++time)
        if (!--rooms[time])
          lastFull = time;
      return;
    }
    cycles += kWord;
    pay(stretch, Loads, kStretchThatLoads);
    if (std::exchange(word.isInMemory, true))
      return;
    cycles += kWord;
    ++spills;
    pay(word.stretch, Stores, kStretchThatStores);
  }

  ArrayRef<Task> tasks;
  ArrayRef<unsigned> outputs;
  std::vector<Word> words;
  std::vector<int> rooms;
  std::vector<uint8_t> stretches;
  unsigned cycles = 0, stretch = 0;
  int lastFull = 0;
};

/// Moves the first of `span` behind the others, with those that are tied to it.
void drag(const auto &span, ArrayRef<SmallVector<unsigned, 2>> ties) {
  BitVector isDragged(ties.size());
  SmallVector<unsigned, 32> dragged;
  auto kept = span.begin();
  for (unsigned task : span) {
    if (dragged.empty() ||
        llvm::any_of(ties[task], [&](unsigned other) { return isDragged[other]; })) {
      isDragged.set(task);
      dragged.push_back(task);
    } else {
      *kept++ = task;
    }
  }
  llvm::copy(dragged, kept);
}

} // namespace

std::vector<unsigned> mask::searchOrder(ArrayRef<Task> tasks, ArrayRef<unsigned> outputs,
                                        size_t words, bool isHot) {
  std::vector<SmallVector<unsigned, 2>> before, after(tasks.size());
  for (auto [number, task] : llvm::enumerate(tasks)) {
    before.push_back(task.needs);
    for (unsigned needed : task.needs)
      after[needed].push_back(number);
  }
  std::vector<unsigned> order(tasks.size());
  std::iota(order.begin(), order.end(), 0);
  Pricer pricer(tasks, outputs, words);
  std::vector<unsigned> best = order, trial;
  unsigned cycles = pricer.price(order), least = cycles;
  unsigned steps = pricer.spills * (isHot ? kHotSteps : kColdSteps);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): builds must be reproducible.
  std::minstd_rand random(1);
  for (unsigned left = steps; left; --left) {
    trial = order;
    size_t place = random() % tasks.size(), longest = 4 << random() % 5,
           length = 2 + random() % longest;
    if (MutableArrayRef<unsigned> all(trial); random() % 2)
      drag(all.drop_front(place).take_front(length), before);
    else
      drag(llvm::reverse(all.take_front(place + 1).take_back(length)), after);
    unsigned own = pricer.price(trial), threshold = random() % (1 + kFirstThreshold * left / steps);
    if (own > cycles + (random() % 4 ? 0 : threshold))
      continue;
    cycles = own;
    order.swap(trial);
    if (cycles < least) {
      least = cycles;
      best = order;
    }
  }
  return best;
}
