//===- Core.cpp - Runs instructions on labels, through a leakage model ----===//

#include "verifier/checker/Core.h"

using namespace maskc;
using namespace maskc::checker;
using leakage::Kind;
using leakage::Port;

constexpr StringRef kFlags = "the flags", kFlagsGe = "the flags GE";

static StringRef nameOf(unsigned reg) {
  constexpr std::array<StringRef, 16> kNames{"r0", "r1", "r2",  "r3",  "r4",  "r5", "r6", "r7",
                                             "r8", "r9", "r10", "r11", "r12", "sp", "lr", "pc"};
  return kNames[reg];
}

static StringRef nameOfNeighbours(unsigned written) {
  static const auto names = llvm::map_to_vector(llvm::seq(12U), [](unsigned reg) {
    return ("the neighbours " + nameOf(reg ^ 1) + " and " + nameOf(reg)).str();
  });
  return names[written];
}

Core::Core(const Program &program, const leakage::Model &model, Observations &seen,
           uint32_t address, bool summarisesLongRows)
    : tracker(program, seen), memory(program, summarisesLongRows), pc(address), program(&program),
      model(&model), states(model.states.size()) {
  forgetScratch();
  for (unsigned reg = 4; reg < 12; ++reg)
    set(reg, tracker.make(Word::Public));
  set(kSp, Word::known(program.stackTop));
  set(kLr, Word::known(program.returnAddress));
  interrupts.callers = tracker.make(Word::Public, 1);
}

Word Core::read(unsigned reg) const {
  return reg == kPc ? Word::known((tracker.now + 4) & ~3U) : registers[reg].word;
}

void Core::forgetScratch() {
  for (unsigned reg : {0U, 1U, 2U, 3U, 12U, kLr})
    set(reg, tracker.make(Word::Foreign));
  forgetStates();
  forgetFlags();
}

void Core::forgetStates() {
  // A state that only comparisons reach holds flags, which decided the other code's branches.
  for (const leakage::Model::Effect &effect : model->effects)
    if (effect.kind != Kind::Compare)
      states[effect.state] = {{tracker.make(Word::Foreign), tracker.now}};
}

void Core::spendStates() {
  // A state that only comparisons reach holds the flags of the poll that came just before.
  for (const leakage::Model::Effect &effect : model->effects) {
    if (effect.kind == Kind::Compare || !effect.changes)
      continue;
    // The same on all paths, so that joining them does not lengthen the list.
    Word spent = tracker.make(Word::Spent);
    spent.serial = uint64_t{1} << 61 | effect.state;
    states[effect.state] = {{spent, tracker.now}};
  }
}

bool Core::hasOnlyPublicStates() const {
  return llvm::all_of(states, [](const auto &contents) { return contents.empty(); });
}

void Core::forgetFlags() {
  for (Flag &flag : flags)
    flag.value.reset();
  tested.reset();
  compared.reset();
  for (unsigned reg = kCarry; reg < kRegisters; ++reg)
    if (registers[reg].word.isPublic())
      set(reg, tracker.make(Word::Public, reg == kCarry || reg == kOverflow ? 1 : ~0U));
}

bool Core::isLive(unsigned reg) const {
  const Instruction *next = program->instructionAt(pc);
  return !next || next->live >> reg & 1;
}

void Core::forgetDeadSymbols() {
  constexpr uint32_t kSpillBytes = 512, kSavedBytes = 40;
  SmallVector<Form, 16> live;
  auto note = [&](uint32_t, const Held &held) {
    if (tracker.isSymbolic(held.word))
      live.push_back(tracker.formOf(held.word));
  };
  for (unsigned reg = 0; reg < kCarry; ++reg)
    if (isLive(reg))
      note(0, registers[reg]);
  for (const Word &word : compared ? ArrayRef<Word>(*compared)
                          : tested ? ArrayRef(*tested)
                                   : ArrayRef<Word>())
    note(0, {word});
  for (const Held &held : tracker.nextElements)
    note(0, held);
  memory.forEach(note, read(kSp).ones, read(kSp).ones + kSpillBytes);
  // What the callers go on with lies beyond a large frame: their saved registers and their spills.
  for (uint32_t stack : stacksAtCalls)
    memory.forEach(note, stack - kSavedBytes, stack + kSpillBytes);
  for (const Record &record : memory.records)
    live.append({record.extent.start, record.extent.end});
  for (const Pool &pool : memory.pools)
    live.append({pool.start, pool.end});
  tracker.constraints.forget(live);
}

/// The function may have left each register and each state as it was, so their secrets stay. A C
/// compiler that has seen the function even relies on that.
void Core::returnWord(const Word &word) {
  Ports ports;
  ports[Port::Data] = ports[Port::Result] = {word};
  expose(Kind::Load, ports, /*isCertain=*/false);
  write(0, word);
  jump(read(kLr));
  forgetFlags();
}

void Core::requireClean(StringRef problem) {
  forEachSecret([&](StringRef state, const Held &held, bool) {
    // An interrupt stores the flags in any model, but other code only overwrites them.
    if (model->flags || (state != kFlags && state != kFlagsGe))
      tracker.reportLeftover(problem, {state, std::nullopt, held});
  });
}

void Core::forEachSecret(llvm::function_ref<void(StringRef, const Held &, bool)> visit) {
  auto check = [&](StringRef state, const Held &held) {
    if (held.word.isSecret())
      visit(state, held, false);
  };
  for (auto [reg, held] : llvm::enumerate(ArrayRef(registers).take_front(kCarry)))
    if (held.word.isSecret())
      visit(nameOf(reg), held, true);
  for (auto [name, contents] : llvm::zip(model->states, states))
    for (const Held &held : contents)
      check(name, held);
  for (const Overwritten &old : overwritten)
    for (const Held &held : old.values)
      check(nameOf(old.reg), held);
  for (const Flag &flag : flags)
    for (const Held &held : flag.sources)
      check(kFlags, held);
  check(kFlagsGe, registers[kLaneFlags]);
}

std::string Core::shape() const {
  std::string kinds;
  for (const Held &held : registers)
    kinds += static_cast<char>(held.word.isPublic() ? 0 : held.word.kind);
  for (const auto &contents : states)
    kinds += static_cast<char>(contents.empty() ? 0 : contents.back().word.kind);
  for (const Flag &flag : flags)
    kinds += static_cast<char>(flag.sources.empty() ? 0 : flag.sources.back().word.kind);
  return kinds;
}

void Core::endLeaf() {
  if (tracker.leaf && tracker.leaf->isGuessed) {
    auto mark = [&](uint32_t, const Held &held) {
      if (held.word.kind == Word::Inner)
        tracker.markOutput(held.word, held.word.share);
    };
    memory.forEach(mark);
    for (const Record &record : memory.records)
      mark(0, record.content.held);
    for (const Held &held : registers)
      mark(0, held);
  }
  settle(tracker.endLeaf());
}

void Core::settle(const EndedLeaf &ended) {
  for (Held &held : registers)
    ended.settle(held.word);
  for (Flag &flag : flags)
    for (Held &held : flag.sources)
      ended.settle(held.word);
  for (Overwritten &old : overwritten)
    for (Held &held : old.values)
      ended.settle(held.word);
  for (auto &contents : states)
    for (Held &held : contents)
      ended.settle(held.word);
  memory.settle(tracker, ended);
}

bool Core::zip(Core &other, Merge merge, MergeLists mergeLists) {
  tracker.isMerged = true;
  hasLostGenerator |= other.hasLostGenerator;
  tracker.joinConversions(other.tracker.conversions);
  for (auto [reg, mine, theirs] : llvm::enumerate(registers, other.registers))
    merge(mine, theirs, isLive(reg) ? Role::Word : Role::Piece);
  bool hasLost = tracker.joinElements(
      other.tracker, [&](Held &mine, const Held &theirs) { merge(mine, theirs, Role::Word); });
  hasLost |= memory.zip(tracker, other.memory, other.tracker, merge);
  for (auto [mine, theirs] : llvm::zip(states, other.states))
    mergeLists(mine, theirs);
  hasLost |= zipOverwritten(other, mergeLists);
  for (auto [flag, theirs] : llvm::zip(flags, other.flags)) {
    mergeLists(flag.sources, theirs.sources);
    if (flag.value != theirs.value)
      flag.value.reset();
  }
  if (!tested || !other.tested || !tested->isCopyOf(*other.tested) || tested->kind == Word::Known) {
    tested.reset();
    compared.reset();
  }
  if (!compared || !other.compared ||
      !std::ranges::equal(*compared, *other.compared, &Word::isCopyOf))
    compared.reset();
  return hasLost;
}

//===----------------------------------------------------------------------===//
// The model
//===----------------------------------------------------------------------===//

Core::Ports Core::operandsOf(const Compute &op) const {
  Ports ports;
  for (auto [port, reg] : {std::pair(Port::First, op.first),
                           {Port::Second, op.second},
                           {Port::Third, op.third},
                           {Port::Third, op.fourth},
                           {Port::Old, op.old}})
    if (reg)
      ports[port].push_back(read(*reg));
  // What leaves the shifter is a function of what enters it.
  if (op.shifted)
    ports[Port::Shifted] = ports[Port::Second];
  return ports;
}

Core::Ports Core::operandsOf(const Access &op) const {
  Ports ports;
  ports[Port::Base] = {read(op.base)};
  if (op.index)
    ports[Port::Index] = {read(*op.index)};
  if (op.amount)
    ports[Port::Shifted] = ports[Port::Index];
  if (!op.loads())
    ports[Port::Data] = {read(op.reg)};
  return ports;
}

void Core::expose(Kind kind, Ports &ports, bool isCertain) {
  SmallVector<const leakage::Model::Effect *, 16> effects;
  for (const leakage::Model::Effect &effect : model->effects)
    if (effect.kind == kind && !ports[effect.port].empty())
      effects.push_back(&effect);
  // The order of two effects of one instruction is unknown, so each meets the old value too.
  for (const leakage::Model::Effect *effect : effects)
    tracker.meet(model->states[effect->state], states[effect->state], ports[effect->port]);
  uint64_t written = 0;
  for (const leakage::Model::Effect *effect : effects) {
    SmallVector<Held, 2> &state = states[effect->state];
    if (!effect->changes)
      continue;
    if (written >> effect->state & 1)
      tracker.meet(model->states[effect->state], state, ports[effect->port]);
    else if (effect->certain && isCertain)
      state.clear();
    written |= uint64_t{1} << effect->state;
    for (const Word &word : ports[effect->port]) {
      llvm::erase_if(state, [&](const Held &held) { return held.word.serial == word.serial; });
      if (!word.isPublic())
        state.push_back({word, tracker.now});
    }
  }
}

void Core::write(unsigned reg, const Word &word) {
  if (reg == kPc)
    return jump(word);
  if (model->registers && reg < kCarry)
    tracker.meet(nameOf(reg), registers[reg], word);
  if (model->flags && reg == kLaneFlags)
    tracker.meet(kFlagsGe, registers[reg], word);
  if (model->neighbours && reg < 12)
    tracker.meet(nameOfNeighbours(reg), registers[reg ^ 1], word);
  noteOverwrite(reg);
  interrupts.hasUsedFreeStack |= reg == kSp;
  set(reg, word);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

const Instruction *Core::fetch() {
  tracker.now = pc;
  const Instruction *instruction = program->instructionAt(pc);
  if (!instruction)
    tracker.giveUp("it is not an instruction that maskc models");
  return instruction;
}

void Core::jump(const Word &given) {
  Word target = tracker.resolve(given);
  if (target.kind != Word::Known)
    tracker.giveUp("it jumps to an address that is not known");
  pc = target.ones & ~1U;
  if (const Instruction *next = program->hasBlocks ? program->instructionAt(pc) : nullptr;
      !pc || (next && next->isInBlock))
    tracker.giveUp("it jumps to address 0, or into an IT block");
  hasJumped = true;
  emptyPipeline();
  if (!calls.empty() && pc == calls.back()) {
    calls.pop_back();
    stacksAtCalls.pop_back();
  }
}

void Core::runBranch(const Branch &op) {
  Word target = evaluate(op.target);
  if (op.links) {
    write(kLr, Word::known(pc | 1));
    calls.push_back(pc);
    stacksAtCalls.push_back(read(kSp).ones);
  }
  jump(target);
}

/// The instruction after a jump is decoded, and reads its operands, before it is thrown away.
void Core::runShadow(uint32_t address) {
  tracker.now = address;
  const Instruction *shadow = program->instructionAt(address);
  if (shadow)
    exposeOperands(*shadow);
  else if (llvm::any_of(ArrayRef(registers).take_front(kCarry),
                        [](const Held &held) { return held.word.isSecret(); }))
    tracker.giveUp("it follows a jump, and is not an instruction that maskc models");
}

void Core::exposeOperands(const Instruction &skipped) {
  auto latch = [&](Kind kind, Ports ports) { expose(kind, ports, /*isCertain=*/false); };
  if (const auto *access = skipped.as<Access>())
    latch(access->kind, operandsOf(*access));
  else if (const auto *compute = skipped.as<Compute>(); compute && compute->kind)
    latch(*compute->kind, operandsOf(*compute));
}

void Core::run(const Instruction &instruction, bool conditionHolds) {
  hasJumped = false;
  tracker.now = instruction.address;
  pc = instruction.address + instruction.size;
  bool watches = watchesInterrupts(), wasMasked = interrupts.mayBeMasked();
  if (watches && interrupts.mayBeTaken())
    admitInterrupt();
  decode(instruction);
  conditionHolds ? execute(instruction) : exposeOperands(instruction);
  if (watches)
    countCycles(instruction, conditionHolds, wasMasked);
}

void Core::execute(const Instruction &instruction) {
  for (const MicroOp &op : instruction.microOps) {
    if (const auto *access = std::get_if<Access>(&op))
      runAccess(*access);
    else if (const auto *compute = std::get_if<Compute>(&op))
      runComputation(*compute, instruction.liveFlags);
    else if (const auto *special = std::get_if<Special>(&op))
      runSpecial(*special);
    else
      runBranch(std::get<Branch>(op));
  }
  if (hasJumped && model->branchShadow)
    runShadow(instruction.address + instruction.size);
}

//===----------------------------------------------------------------------===//
// Computation
//===----------------------------------------------------------------------===//

Word Core::apply(Opcode opcode, const Word &lhs, const Word &rhs) {
  if (std::optional<Word> unknown = applyToPointer(opcode, lhs, rhs))
    return *unknown;
  // The processor then gives zeros or signs, by the amount's low byte. `Opcode` takes it mod 32.
  if (llvm::is_contained({Opcode::Shl, Opcode::Shr, Opcode::Sar}, opcode) && rhs.ones > 31 &&
      tracker.narrowed(rhs).range().most > 31) {
    if (rhs.kind != Word::Known)
      return tracker.mix({lhs, rhs});
    if (uint8_t amount = rhs.ones; amount < 32 || opcode == Opcode::Sar)
      return tracker.apply(opcode, lhs, Word::known(std::min<uint8_t>(amount, 31)));
    return Word::known(0);
  }
  return tracker.apply(opcode, lhs, rhs);
}

Word Core::evaluate(const Expression &value, std::array<Word, 2> *terms) {
  if (value.form != Expression::Binary)
    return value.form == Expression::Register ? read(value.value) : Word::known(value.value);
  std::array own{evaluate(value.operands[0]), evaluate(value.operands[1])};
  if (terms)
    *terms = own;
  return apply(value.opcode, own[0], own[1]);
}

void Core::runComputation(const Compute &op, uint32_t liveFlags) {
  if (!op.kind)
    return write(op.results.front(), evaluate(op.values.front()));
  Ports ports = operandsOf(op);
  SmallVector<Word, 4> operands;
  for (Port port : {Port::First, Port::Second, Port::Third})
    operands.append(ports[port]);

  if (op.readsCarry)
    operands.push_back(read(kCarry));
  if (const Word *secret = llvm::find_if(
          operands, [](const Word &word) { return word.isSecret() || word.isHiding; });
      op.isVariableTime && secret != operands.end())
    tracker.reportTiming("is an operand of a division, so the time depends on it",
                         {"the divider", std::nullopt, {*secret, tracker.now}});

  Words results;
  std::array<Word, 2> terms;
  if (op.isUnsignedProduct && llvm::all_of(operands, std::mem_fn(&Word::isPublic)) &&
      llvm::any_of(operands, std::mem_fn(&Word::isHiding))) {
    auto sum = [&](std::optional<unsigned> reg) { return reg ? read(*reg) : Word::known(0); };
    results = {tracker.mix(operands),
               tracker.highWordOf(operands[0], operands[1], sum(op.third), sum(op.fourth))};
  } else {
    // Outside a leaf, the steps of a DSP instruction would only cost time. Those of a sum of
    // products of halves give the range of a share.
    constexpr size_t kLongestPlain = 7, kLongestOfShares = 21;
    bool isOnShares = llvm::any_of(operands, std::mem_fn(&Word::isSecret)) && !op.isSignedProduct;
    bool isFollowed =
        op.longest <= (isOnShares ? kLongestOfShares : kLongestPlain) || op.carry || tracker.leaf ||
        llvm::all_of(operands, [](const Word &word) { return word.kind == Word::Known; });
    for (const Expression &value : isFollowed ? ArrayRef(op.values) : ArrayRef<Expression>())
      results.push_back(tracker.finish(evaluate(value, &terms), operands));
    while (results.size() < op.results.size())
      results.push_back(tracker.mix(operands));
    if (!isFollowed && (op.isSignedProduct || op.isRoundedProduct))
      tracker.limitSignedProduct(op, operands, results.back());
  }
  ports[Port::Result] = results;
  if (llvm::is_contained(op.results, kLaneFlags))
    ports[Port::Result].pop_back();
  expose(*op.kind, ports);
  if (op.carry) {
    setFlags(op, tracker.resolve(terms[0]), tracker.resolve(terms[1]),
             tracker.resolve(results.front()));
    if (program->isForeign && op.carry == Compute::Carry::OfSum)
      forgetOrderOfPointers(terms[0], terms[1], results.front());
    exposeFlags(op, results.front(), operands);
    if (liveFlags & (1 << kCarry | 1 << kOverflow) && op.carry != Compute::Carry::Kept) {
      Word carry = op.carryOut ? evaluate(*op.carryOut) : tracker.mix(operands);
      set(kCarry, tracker.finish(tracker.apply(Opcode::And, carry, Word::known(1)), operands));
    }
    if (liveFlags & (1 << kTested | 1 << kOverflow))
      keepFlags(op, terms, results.front());
  }
  for (auto [reg, result] : llvm::zip(op.results, results))
    write(reg, result);
}
