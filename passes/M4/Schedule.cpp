//===- Schedule.cpp - The order and the registers of straight code --------===//
// A beam search. Each step extends every partial schedule by each instruction that is ready, in
// each register and operand order that could differ in cost, and keeps the cheapest few.

#include "passes/M4/Estimate.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_SCHEDULE
#include "passes/Passes.h.inc"

namespace {
using namespace m4;

/// How many partial schedules are kept, inside a loop and outside.
constexpr unsigned kWideBeam = 32, kNarrowBeam = 8;
/// How far beyond the first node that it lacks a schedule may reach.
constexpr unsigned kWindow = 32;
static_assert(kWindow <= kMostPassed);
constexpr unsigned kNoWord = ~0U;

struct Partial {
  Machine machine;
  /// The first node that it lacks, and which of those from there on it has.
  unsigned first = 0;
  uint64_t issued = 0;
  std::array<unsigned, 16> holders;

  bool has(unsigned node) const {
    return node < first || (node - first < 64 && issued >> (node - first) & 1);
  }
};

/// An extension of the partial schedule at `parent` in the beam.
struct Step {
  unsigned parent;
  Choice choice;
};

/// Brings each word that leaves the run into its register, by exchanging two registers from a point
/// on where both are free. Returns whether there were such points.
bool placeOutputs(const Run &run, MutableArrayRef<Choice> choices, RegisterSet publicOnly) {
  auto mask = [](ArrayRef<Register> registers, size_t count) {
    RegisterSet set = 0;
    for (Register reg : registers.take_front(count))
      set |= setOf(reg);
    return set;
  };
  auto forEachOutput = [&](auto visit) {
    for (const Choice &choice : choices)
      for (auto [result, reg] : llvm::zip(run.nodes[choice.node].results, choice.results))
        if (run.words[result].outlivesRun)
          visit(reg, run.words[result].reg);
  };
  bool isPlaced = true;
  forEachOutput([&](Register from, Register to) {
    if (from == to || !isPlaced)
      return;
    RegisterSet live = 0, both = setOf(from) | setOf(to);
    forEachOutput([&](Register reg, Register) { live |= setOf(reg); });
    size_t place = choices.size();
    for (; live & both && place; --place) {
      const Choice &choice = choices[place - 1];
      live &= ~mask(choice.results, run.nodes[choice.node].results.size());
      live |= mask(choice.operands, run.nodes[choice.node].operands.size());
    }
    isPlaced = !(live & both) && llvm::popcount(both & publicOnly) != 1;
    for (Choice &choice : choices.drop_front(place))
      for (Register &reg : llvm::concat<Register>(choice.operands, choice.results))
        reg = reg == from ? to : reg == to ? from : reg;
  });
  return isPlaced;
}

class Scheduler {
public:
  Scheduler(const Run &run, Estimator &estimator, const LabelTable &table, RegisterSet publicOnly)
      : run(run), estimator(estimator), table(table), publicOnly(publicOnly) {}

  /// Nothing unless it beats the code as it is.
  std::vector<Choice> schedule(unsigned width) {
    std::optional<std::vector<Choice>> choices = search(width);
    if (choices)
      return *choices;
    // Words that must leave in certain registers have left none for some other word.
    placesOutputs = false;
    choices = search(width);
    return choices && placeOutputs(run, *choices, publicOnly) ? *choices : std::vector<Choice>();
  }

private:
  /// Nothing if every partial schedule gets stuck.
  std::optional<std::vector<Choice>> search(unsigned width) {
    std::vector<Partial> beam{start()};
    std::vector<std::vector<Step>> history;
    while (history.size() < run.nodes.size()) {
      candidates.clear();
      for (auto [parent, partial] : llvm::enumerate(beam))
        extend(parent, partial);
      beam = cheapest(beam, width, history.emplace_back());
      if (beam.empty())
        return std::nullopt;
    }
    if (estimator.score(beam.front().machine) >= scoreAsItIs())
      return std::vector<Choice>();
    std::vector<Choice> choices(history.size());
    unsigned place = 0;
    for (auto [steps, choice] : llvm::reverse(llvm::zip(history, choices))) {
      choice = steps[place].choice;
      place = steps[place].parent;
    }
    return choices;
  }

  struct Candidate {
    unsigned score;
    /// Whether it has passed over no node.
    bool isInStep;
    Step step;
  };

  Partial start() const {
    Partial partial{estimator.start()};
    partial.holders.fill(kNoWord);
    partial.machine.free = run.pool;
    partial.machine.loadsLeft = std::ranges::count(run.nodes, Kind::Load, &Run::Node::kind);
    BitVector isMade(run.words.size());
    for (const Run::Node &node : run.nodes)
      for (unsigned result : node.results)
        isMade.set(result);
    for (auto [number, word] : llvm::enumerate(run.words)) {
      if (isMade[number])
        continue;
      partial.holders[static_cast<size_t>(word.reg)] = number;
      partial.machine.registers[static_cast<size_t>(word.reg)] = table.isolated(word.label);
      partial.machine.free &= ~setOf(word.reg);
    }
    return partial;
  }

  unsigned scoreAsItIs() {
    Partial partial = start();
    for (auto [number, node] : llvm::enumerate(run.nodes)) {
      Choice choice{static_cast<unsigned>(number)};
      for (auto [operand, reg] : llvm::zip(node.operands, choice.operands))
        reg = run.words[operand.word].reg;
      for (auto [result, reg] : llvm::zip(node.results, choice.results))
        reg = run.words[result].reg;
      advance(partial, choice, dyingAt(partial, choice, 0));
    }
    return estimator.score(partial.machine);
  }

  /// Whether `node` is the last to read the word, once all nodes before `from` have run.
  bool diesAt(const Partial &partial, unsigned number, unsigned node, unsigned from) const {
    const Run::Word &word = run.words[number];
    if (word.outlivesRun || !(run.pool & setOf(word.reg)))
      return false;
    for (unsigned user : llvm::reverse(word.users)) {
      if (user < std::max(from, partial.first))
        break;
      if (user != node && !partial.has(user))
        return false;
    }
    return true;
  }

  RegisterSet dyingAt(const Partial &partial, const Choice &choice, unsigned from) const {
    RegisterSet dying = 0;
    for (auto [operand, reg] : llvm::zip(run.nodes[choice.node].operands, choice.operands))
      if (diesAt(partial, operand.word, choice.node, from))
        dying |= setOf(reg);
    return dying;
  }

  bool isUnused(unsigned word) const {
    return run.words[word].users.empty() && !run.words[word].outlivesRun;
  }

  /// The free registers left while `node` runs in its turn, which it updates to those after it.
  int roomInTurn(const Partial &partial, unsigned number, int &free) const {
    const Run::Node &node = run.nodes[number];
    int during = free -= static_cast<int>(node.results.size());
    for (auto [place, operand] : llvm::enumerate(node.operands)) {
      auto isSame = [&](const Run::Operand &other) { return other.word == operand.word; };
      if (diesAt(partial, operand.word, number, number) &&
          llvm::none_of(ArrayRef(node.operands).take_front(place), isSame)) {
        ++free;
        during += operand.mayBeOverwritten;
      }
    }
    for (unsigned result : node.results)
      free += isUnused(result);
    return during;
  }

  /// A node may run early only if those that it passes still find registers.
  void extend(unsigned parent, const Partial &partial) {
    size_t before = candidates.size();
    unsigned end = std::min<size_t>(partial.first + kWindow, run.nodes.size());
    int free = llvm::popcount(partial.machine.free), room = free + 2;
    for (unsigned number = partial.first; number < end; ++number) {
      if (partial.has(number))
        continue;
      const Run::Node &node = run.nodes[number];
      unsigned offset = number - partial.first;
      if (!offset || !(node.needs >> (64 - offset) & ~partial.issued)) {
        // Only the end of a leaf could gain by waiting.
        bool isUrgent = !node.kind && !node.endsLeaf;
        if (isUrgent)
          candidates.resize(before);
        offer(parent, partial, number, room);
        if (isUrgent)
          return;
      }
      room = std::min(room, roomInTurn(partial, number, free));
    }
  }

  void offer(unsigned parent, const Partial &partial, unsigned number, int room) {
    const Run::Node &node = run.nodes[number];
    Choice choice{number};
    for (auto [operand, reg] : llvm::zip(node.operands, choice.operands))
      reg = static_cast<Register>(llvm::find(partial.holders, operand.word) -
                                  partial.holders.begin());
    RegisterSet dying = dyingAt(partial, choice, 0), usable = partial.machine.free | dying;
    if (static_cast<int>(node.results.size()) - llvm::popcount(dying) > room)
      return;
    for (auto [operand, reg] : llvm::zip(node.operands, choice.operands))
      if (!operand.mayBeOverwritten)
        usable &= ~setOf(reg);
    auto weigh = [&] {
      for (bool isSwapped : {false, true}) {
        if (isSwapped && !node.commutes)
          break;
        choice.isSwapped = isSwapped;
        Machine machine = partial.machine;
        issue(machine, choice, dying);
        // Those that it has passed over break ties, at a thirty-second of a cycle each.
        uint64_t issued = partial.issued | uint64_t{1} << (number - partial.first);
        unsigned passed = llvm::bit_width(issued) - llvm::popcount(issued);
        candidates.push_back({4 * estimator.score(machine) + passed, !passed, {parent, choice}});
      }
    };
    if (node.accumulates) {
      choice.results = {choice.operands[node.operands.size() - 2],
                        choice.operands[node.operands.size() - 1]};
      for (auto [result, reg] : llvm::zip(node.results, choice.results))
        if (!(placesFor(result, dying) & setOf(reg)))
          return;
      return weigh();
    }
    if (node.results.empty())
      return weigh();
    for (Register reg : worthTrying(partial, node, node.results[0], usable, dying)) {
      choice.results[0] = reg;
      if (node.results.size() > 1) {
        auto second = worthTrying(partial, node, node.results[1], usable & ~setOf(reg), dying);
        if (second.empty())
          continue;
        choice.results[1] = second.front();
      }
      weigh();
    }
  }

  RegisterSet placesFor(unsigned number, RegisterSet usable) const {
    const Run::Word &word = run.words[number];
    if (word.label != kPublic)
      usable &= ~publicOnly;
    if (!placesOutputs)
      return usable;
    if (word.isFixed)
      return usable & setOf(word.reg);
    for (RegisterSet rest = usable & ~setOf(word.reg); rest; rest &= rest - 1)
      if (std::optional<unsigned> from = run.takenFrom[llvm::countr_zero(rest)];
          from && *from <= word.lastNeededAt)
        usable &= ~(rest & -rest);
    return usable;
  }

  /// One register for each kind of content. Among those, the one that is taken soonest leaves most
  /// choice to other words.
  SmallVector<Register, 4> worthTrying(const Partial &partial, const Run::Node &node,
                                       unsigned number, RegisterSet usable, RegisterSet dying) {
    enum Content : uint8_t { Operand, Secret, Share, Clean, Stale, Contents };
    const Run::Word &word = run.words[number];
    usable = placesFor(number, usable);
    if (usable & publicOnly)
      usable &= publicOnly;
    std::array<std::optional<Register>, Contents> best;
    auto rank = [&](Register reg) {
      return std::pair(run.takenFrom[static_cast<size_t>(reg)].value_or(~0U), reg != word.reg);
    };
    for (; usable; usable &= usable - 1) {
      auto reg = static_cast<Register>(llvm::countr_zero(usable));
      LabelId old = partial.machine.registers[static_cast<size_t>(reg)];
      Content content = old == kPublic                                              ? Clean
                        : dying & setOf(reg)                                        ? Operand
                        : estimator.isStale(partial.machine, reg, node, word.label) ? Stale
                        : table.isShare(old)                                        ? Share
                                                                                    : Secret;
      if (!best[content] || rank(reg) < rank(*best[content]))
        best[content] = reg;
    }
    SmallVector<Register, 4> registers;
    for (auto [content, reg] : llvm::enumerate(best))
      if (reg && (content != Stale || registers.empty()))
        registers.push_back(*reg);
    return registers;
  }

  void issue(Machine &machine, const Choice &choice, RegisterSet dying) {
    estimator.issue(machine, run, choice);
    machine.free |= dying;
    for (auto [result, reg] : llvm::zip(run.nodes[choice.node].results, choice.results))
      machine.free = isUnused(result) ? machine.free | setOf(reg) : machine.free & ~setOf(reg);
  }

  void advance(Partial &partial, const Choice &choice, RegisterSet dying) {
    issue(partial.machine, choice, dying);
    for (auto [result, reg] : llvm::zip(run.nodes[choice.node].results, choice.results))
      partial.holders[static_cast<size_t>(reg)] = result;
    partial.issued |= uint64_t{1} << (choice.node - partial.first);
    unsigned complete = llvm::countr_one(partial.issued);
    partial.first += complete;
    partial.issued >>= complete;
  }

  /// Only a few may have the same nodes, so that the beam does not fill with their variants. A
  /// quarter is kept for those in step, since passing over a costly node only puts its cost off.
  std::vector<Partial> cheapest(ArrayRef<Partial> beam, unsigned width, std::vector<Step> &steps) {
    llvm::stable_sort(candidates,
                      [](const Candidate &a, const Candidate &b) { return a.score < b.score; });
    std::vector<Partial> next;
    size_t inStep = 0;
    for (const auto &[score, isInStep, step] : candidates) {
      if (!isInStep && next.size() - inStep == width - width / 4)
        continue;
      Partial partial = beam[step.parent];
      advance(partial, step.choice, dyingAt(partial, step.choice, 0));
      unsigned alike = 0;
      for (const Partial &other : next)
        if (other.first == partial.first && other.issued == partial.issued)
          alike += other.machine.exposesTheSameAs(partial.machine) ? width : 1;
      if (alike >= width / 2)
        continue;
      next.push_back(partial);
      steps.push_back(step);
      inStep += isInStep;
      if (next.size() == width)
        break;
    }
    return next;
  }

  const Run &run;
  Estimator &estimator;
  const LabelTable &table;
  RegisterSet publicOnly;
  bool placesOutputs = true;
  std::vector<Candidate> candidates;
};

void rewrite(const Run &run, ArrayRef<Choice> choices) {
  Operation *end = run.nodes.back().op->getNextNode();
  for (const Choice &choice : choices) {
    const Run::Node &node = run.nodes[choice.node];
    node.op->moveBefore(end);
    if (choice.isSwapped)
      node.op->setOperands({node.op->getOperand(1), node.op->getOperand(0)});
    for (auto [result, reg] : llvm::zip(node.results, choice.results))
      Value(run.words[result].value).setType(RegType::get(end->getContext(), reg));
  }
}

struct Schedule : impl::ScheduleBase<Schedule> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Model> leakage = readModel(&getContext(), model);
    if (failed(leakage))
      return signalPassFailure();
    LabelTable table;
    Estimator estimator(*leakage, table);
    forEachRun(getOperation(), *leakage, table, [&](const Run &run) {
      bool isInLoop = run.nodes.front().op->getParentOfType<LoopOp>();
      Scheduler scheduler(run, estimator, table, leakage->neighbours ? kPublicNeighbours : 0);
      rewrite(run, scheduler.schedule(isInLoop ? kWideBeam : kNarrowBeam));
    });
  }
};

} // namespace
} // namespace maskc
