//===- Reads.cpp - The instructions that take a word from the generator ---===//

#include "verifier/checker/Reads.h"

#include "verifier/checker/Explorer.h"

using namespace maskc;
using namespace maskc::checker;

namespace {

/// Takes instructions in turn, for as long as they are what is asked for.
class Matcher {
public:
  Matcher(const Program &program, uint32_t address, uint32_t base)
      : address(address), program(program), base(base) {}

  uint32_t address;
  SmallVector<const Instruction *, 7> taken;

  /// Only the first may have a hint, since the others are run without a look at theirs.
  template <typename Op>
  const Op *take() {
    const Instruction *next = program.instructionAt(address);
    if (!next || next->isInBlock || next->microOps.size() != 1 || !next->as<Op>() ||
        (!taken.empty() && program.hints.contains(address)))
      return nullptr;
    address += taken.emplace_back(next)->size;
    return next->as<Op>();
  }

  const Access *loadFrom(unsigned reg) {
    const auto *load = take<Access>();
    bool isPlain = load && load->loads() && load->width == 4 && !load->index && load->reg < kSp;
    return isPlain && load->base == reg ? load : nullptr;
  }

  /// The register that it loads.
  std::optional<unsigned> load(uint32_t from) {
    const Access *own = loadFrom(kLr);
    return own && base + own->offset == from ? std::optional(own->reg) : std::nullopt;
  }

  /// Its target.
  std::optional<uint32_t> jump(std::optional<Branch::Condition> condition, bool links = false) {
    const auto *branch = take<Branch>();
    if (!branch || branch->condition != condition || branch->links != links || branch->tested ||
        branch->target.form != Expression::Constant)
      return std::nullopt;
    return branch->target.value & ~1U;
  }

  /// Where it goes unless the status is `ready`.
  std::optional<uint32_t> poll(unsigned scratch) {
    return testOfStatus(scratch, Opcode::Sub, Expression::Constant, program.readyStatus);
  }

  /// Where it goes if the status has any other bit of its low byte.
  std::optional<uint32_t> testForError(unsigned scratch) {
    constexpr uint32_t kByte = 0xff;
    if (((base | program.readyStatus) & kByte) != kByte)
      return std::nullopt;
    return testOfStatus(scratch, Opcode::And, Expression::Register, kLr);
  }

private:
  std::optional<uint32_t> testOfStatus(unsigned scratch, Opcode opcode,
                                       decltype(Expression::form) form, uint32_t operand) {
    const Compute *test = load(program.statusRegister) == scratch ? take<Compute>() : nullptr;
    if (!test || !test->carry || test->results != std::vector{scratch} || test->values.size() != 1)
      return std::nullopt;
    const Expression &value = test->values.front();
    bool isThat = value.form == Expression::Binary && value.opcode == opcode &&
                  value.operands[0].form == Expression::Register &&
                  value.operands[0].value == scratch && value.operands[1].form == form &&
                  value.operands[1].value == operand;
    return isThat ? jump(Branch::NE) : std::nullopt;
  }

  const Program &program;
  uint32_t base;
};

/// Whether `core`, at the end of a wait, is as `start` was in all that the read goes on with.
bool hasKeptItsState(Core core, const Core &start, const Program &program, const Wait::Call &call) {
  bool isKept = core.read(kSp).isCopyOf(start.read(kSp)) && core.read(call.scratch).isPublic() &&
                core.read(kLr).isCopyOf(Word::known(call.base)) &&
                core.interrupts.primask == start.interrupts.primask;
  for (unsigned reg = 0; reg < kSp; ++reg) {
    isKept &= reg == call.scratch || core.read(reg).isCopyOf(start.read(reg));
    core.set(reg, Word::known(0));
  }
  core.requireClean("is left there on return");
  core.memory.forEach([&](uint32_t address, const Held &held) {
    if (held.word.isSecret())
      core.tracker.report("is left there on return", {"a word of memory", std::nullopt, held});
    isKept &= core.memory.isStack(address) && address < program.stackTop;
  });
  core.memory.forEachRow([&](unsigned, unsigned, const Held &) { isKept = false; });
  return isKept && core.memory.records.empty() && core.hasOnlyPublicStates();
}

} // namespace

std::optional<Read> Read::at(const Program &program, uint32_t address, uint32_t base) {
  const auto *first = program.instructionAt(address)->as<Access>();
  Read read{.scratch = first->reg};
  Matcher straight(program, address, base);
  std::optional<uint32_t> late = straight.poll(read.scratch);
  uint32_t back = straight.address;
  std::optional<unsigned> word = late ? straight.load(program.randomRegister) : std::nullopt;
  std::optional<uint32_t> failure = word ? straight.testForError(read.scratch) : std::nullopt;
  if (!failure || word == read.scratch || program.hints.contains(*late))
    return std::nullopt;

  Matcher aside(program, *late, base);
  if (const Instruction *next = program.instructionAt(*late); next && next->as<Access>()) {
    const Access *load = aside.loadFrom(kSp);
    if (!load || load->reg != read.scratch)
      return std::nullopt;
    read.primaskAt = load->offset;
  }
  std::optional<uint32_t> wait = aside.jump(std::nullopt, /*links=*/true);
  if (!wait || aside.poll(read.scratch) != failure || aside.jump(std::nullopt) != back)
    return std::nullopt;
  const Instruction *shadow = program.instructionAt(aside.address);
  if (!shadow || shadow->as<Access>() || shadow->as<Compute>())
    return std::nullopt;

  llvm::copy(straight.taken, read.straight.begin());
  std::tie(read.word, read.wait, read.failure) = std::tuple(*word, *wait, *failure);
  // With `bne late`, and one more for each jump, whose target may need two fetches.
  aside.taken.push_back(read.straight[2]);
  for (const Instruction *own : aside.taken)
    read.cyclesAside += own->cyclesAfterJump + (own->as<Branch>() ? own->refill + 1 : 0);
  return read;
}

Wait::Wait(const Program &program, const leakage::Model &model, const Call &call, bool onlyTiming) {
  constexpr unsigned kMostSteps = 1'000'000;
  Observations seen;
  seen.onlyTiming = onlyTiming;
  Core start(program, model, seen, call.function);
  for (unsigned reg = 0; reg < kSp; ++reg)
    start.set(reg, start.tracker.make(call.secrets >> reg & 1 ? Word::Spent : Word::Public));
  start.set(call.scratch,
            call.hasPrimask ? start.interrupts.callers : start.tracker.make(Word::Public));
  start.spendStates();
  start.interrupts.primask = call.isMasked ? Interrupts::Set : Interrupts::AsCaller;
  start.readElsewhere = [&](Core &core, uint32_t address) {
    return address == program.statusRegister ? std::optional(core.tracker.make(Word::Public))
                                             : std::nullopt;
  };

  // Every iteration is followed, so this also shows that the wait ends.
  std::vector<Core> paths{start};
  for (unsigned steps = 0; !paths.empty() && seen.obstacle.empty(); ++steps) {
    Core &core = paths.back();
    const Stretch &stretch = core.interrupts.stretch;
    head = std::max(head, stretch.ended ? 0 : stretch.cycles);
    if (core.hasReturned()) {
      int64_t &most = stretch.ended ? tail : through;
      most = std::max(most, stretch.cycles);
      if (!hasKeptItsState(core, start, program, call))
        core.tracker.giveUp("its wait for the generator does not give the core back as it was");
      paths.pop_back();
    } else if (steps == kMostSteps) {
      core.tracker.reportTiming("may wait without a bound",
                                {kGenerator, std::nullopt, {core.read(kSp), core.pc}});
      break;
    } else if (const Instruction *next = core.fetch()) {
      std::optional<bool> holds = next->condition ? core.decide(*next) : std::optional(true);
      std::optional<Core> taken = holds ? std::nullopt : std::optional(core);
      core.run(*next, holds.value_or(false));
      if (taken)
        paths.emplace_back(std::move(*taken)).run(*next, true);
    }
  }
  llvm::append_range(findings, llvm::make_second_range(seen.findings));
  std::tie(obstacle, obstacleAt) = std::pair(seen.obstacle, seen.obstacleAt);
}

std::optional<Word> Explorer::serveGenerator(Core &core, uint32_t address) {
  if (served)
    return std::exchange(served, std::nullopt);
  if (address == program.statusRegister)
    return core.tracker.make(Word::Public);
  if (address == program.randomRegister)
    core.tracker.reportTiming(
        "is read without the tests of its status, its wait and its failure",
        {kGenerator, std::nullopt, {core.tracker.make(Word::Fresh), core.tracker.now}});
  return std::nullopt;
}

bool Explorer::stepRead(Core &core, const Instruction &first) {
  const auto *access = first.as<Access>();
  Word base = core.read(kLr);
  if (!access || access->base != kLr || base.kind != Word::Known ||
      base.ones + access->offset != program.statusRegister)
    return false;
  auto [known, isNew] = reads.try_emplace({first.address, base.ones});
  if (isNew)
    known->second = Read::at(program, first.address, base.ones);
  if (!known->second)
    return false;
  const Read &read = *known->second;
  Tracker &tracker = core.tracker;
  auto run = [&](size_t from, size_t count, const Word &word) {
    served = word;
    for (const Instruction *own : ArrayRef(read.straight).slice(from, count))
      core.run(*own, !own->condition);
  };
  // These are the only values of the status with which it goes on, as far as it can tell.
  run(0, 3, Word::known(program.readyStatus));
  allowForWait(core, read);
  run(3, 1, tracker.make(seen.onlyTiming ? Word::Spent : Word::Fresh));
  run(4, 3, Word::known(0));
  failRead(core, read);
  return true;
}

void Explorer::allowForWait(Core &core, const Read &read) {
  Tracker &tracker = core.tracker;
  Word top = tracker.resolve(core.read(kSp));
  uint32_t slot = top.ones + read.primaskAt.value_or(0);
  if (top.kind != Word::Known || !core.memory.isStack(top.ones) || !core.memory.isStack(slot) ||
      slot % 4 || !core.read(kLaneFlags).isPublic())
    return tracker.giveUp("it is not known in what state it waits for the generator");
  Word given = read.primaskAt ? core.memory.load(tracker, slot, 4) : Word::known(0);
  if (!given.isPublic())
    return tracker.giveUp("it passes a value that may be secret to its wait for the generator");

  // Any register may be secret, unless the model tells a neighbour that never is.
  constexpr uint32_t kAll = 0x1fff, kEven = 0x1555;
  Wait::Call call{read.wait,
                  core.read(kLr).ones,
                  read.scratch,
                  model.neighbours ? kEven : kAll,
                  core.interrupts.primask == Interrupts::Set,
                  given.isCopyOf(core.interrupts.callers)};
  for (unsigned reg = 0; reg < kSp; ++reg)
    call.secrets |= uint32_t{!core.read(reg).isPublic()} << reg;
  const Wait &wait = waits.try_emplace(call, program, model, call, seen.onlyTiming).first->second;
  for (const Finding &finding : wait.findings)
    tracker.reportTiming(finding.problem, finding.transition);
  if (!wait.obstacle.empty())
    tracker.giveUp(wait.obstacle, wait.obstacleAt);

  if (std::exchange(core.interrupts.hasUsedFreeStack, false))
    core.memory.forgetStackBelow(top.ones, [&](uint32_t, const Held &held) {
      if (held.word.isSecret())
        tracker.report("is there when it waits for the generator",
                       {"the free stack", std::nullopt, held});
    });
  if (!call.isMasked)
    return;
  int64_t &cycles = core.interrupts.stretch.cycles, before = cycles;
  cycles += read.cyclesAside + wait.head;
  core.requireShortStretch();
  cycles = std::max(before + (wait.through ? read.cyclesAside + wait.through : 0),
                    read.cyclesAside + wait.tail);
}

/// The leaf is proved on the path that goes on, and that has every probe of the part before here.
/// The rest of the failure must then be secure with no help from a leaf.
void Explorer::failRead(Core &core, const Read &read) {
  std::optional<Leaf> leaf = std::exchange(core.tracker.leaf, std::nullopt);
  Core failing = core;
  if (leaf) {
    EndedLeaf ended;
    for (auto [serial, node] : leaf->nodes)
      if (leaf->graph[node].kind == proof::Node::Random)
        ended.usedRandoms.insert(serial);
    failing.settle(ended);
  }
  core.tracker.leaf = std::move(leaf);
  failing.pc = read.failure;
  failing.hasLostGenerator = true;
  failing.spendStates();
  failing.forgetFlags();
  failing.set(read.word, failing.tracker.make(Word::Spent));
  failing.set(read.scratch, failing.tracker.make(Word::Public));
  if (way >= Way::Apart)
    return fail(std::move(failing));
  Position place = positionOf(program, failing);
  place.push_back(failing.read(kSp).ones);
  addFailure(std::move(place), std::move(failing));
}
