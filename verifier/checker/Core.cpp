//===- Core.cpp - Runs instructions on labels, through a leakage model ----===//

#include "verifier/checker/Core.h"

#include "llvm/ADT/StringSwitch.h"

using namespace maskc;
using namespace maskc::checker;
using leakage::Kind;
using leakage::Port;
using leakage::Shift;

static StringRef nameOf(unsigned reg) {
  return leakage::stringifyRegister(static_cast<leakage::Register>(reg));
}

static StringRef nameOfNeighbours(unsigned written) {
  static const auto names = llvm::map_to_vector(llvm::seq(12U), [](unsigned reg) {
    return ("the neighbours " + nameOf(reg ^ 1) + " and " + nameOf(reg)).str();
  });
  return names[written];
}

Core::Core(const Program &program, const leakage::Model &model, Observations &seen,
           uint32_t address)
    : tracker(program, seen), memory(program), pc(address), program(&program), model(&model),
      states(model.states.size()) {
  forgetScratch();
  for (unsigned reg = 4; reg < 12; ++reg)
    set(reg, tracker.make(Word::Public));
  set(kSp, Word::known(Memory::kStackTop));
  set(kLr, Word::known(kReturn));
}

Word Core::read(unsigned reg) const {
  return reg == kPc ? Word::known((tracker.now + 4) & ~3U) : registers[reg].word;
}

void Core::forgetScratch() {
  for (unsigned reg : {0U, 1U, 2U, 3U, 12U, kLr})
    set(reg, tracker.make(Word::Foreign));
  // A state that only comparisons reach holds flags, which decided the other code's branches.
  for (const leakage::Model::Effect &effect : model->effects)
    if (effect.kind != Kind::Compare)
      states[effect.state] = {{tracker.make(Word::Foreign), tracker.now}};
  for (Flag &flag : flags)
    flag.value.reset();
}

void Core::requireClean(StringRef problem) {
  auto check = [&](StringRef state, const Held &held) {
    if (held.word.isSecret())
      tracker.report(problem, {state, std::nullopt, held});
  };
  for (auto [reg, held] : llvm::enumerate(registers))
    check(nameOf(reg), held);
  for (auto [name, contents] : llvm::zip(model->states, states))
    for (const Held &held : contents)
      check(name, held);
  for (const Flag &flag : flags)
    for (const Held &held : model->flags ? ArrayRef(flag.sources) : ArrayRef<Held>())
      check("the flags", held);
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
  EndedLeaf ended = tracker.endLeaf();
  for (Held &held : registers)
    ended.settle(held.word);
  for (Flag &flag : flags)
    for (Held &held : flag.sources)
      ended.settle(held.word);
  for (auto &contents : states)
    for (Held &held : contents)
      ended.settle(held.word);
  memory.settle(ended);
}

void Core::join(const Core &other) {
  isBlurred = true;
  tracker.join(other.tracker);
  memory.join(tracker, other.memory);
  for (auto [held, theirs] : llvm::zip(registers, other.registers))
    held = tracker.join(held, theirs);
  // These are lists of all that may be there already. One foreign word stands for any.
  auto unite = [](SmallVector<Held, 2> &all, ArrayRef<Held> more) {
    for (const Held &held : more) {
      auto standsForIt = [&](const Held &own) {
        return own.word.kind == held.word.kind && own.word.isHiding == held.word.isHiding &&
               (!own.word.isSecret() ||
                (own.word.serial == held.word.serial && own.word.share == held.word.share &&
                 own.word.sources == held.word.sources));
      };
      if (llvm::none_of(all, standsForIt))
        all.push_back(held);
    }
  };
  for (auto [contents, theirs] : llvm::zip(states, other.states))
    unite(contents, theirs);
  for (auto [flag, theirs] : llvm::zip(flags, other.flags)) {
    unite(flag.sources, theirs.sources);
    if (flag.value != theirs.value)
      flag.value.reset();
  }
}

//===----------------------------------------------------------------------===//
// The model
//===----------------------------------------------------------------------===//

Core::Ports Core::operandsOf(const Instruction &instruction) const {
  Ports ports;
  for (auto [port, reg] : {std::pair(Port::First, instruction.first),
                           {Port::Second, instruction.second},
                           {Port::Third, instruction.third},
                           {Port::Base, instruction.base},
                           {Port::Index, instruction.index},
                           {Port::Data, instruction.data}})
    if (reg)
      ports[port] = {read(*reg)};
  if (instruction.fourth)
    ports[Port::Third].push_back(read(*instruction.fourth));
  // What leaves the shifter is a function of what enters it.
  if (instruction.shift)
    ports[Port::Shifted] = ports[instruction.index ? Port::Index : Port::Second];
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
  if (model->registers)
    tracker.meet(nameOf(reg), registers[reg], word);
  if (model->neighbours && reg < 12)
    tracker.meet(nameOfNeighbours(reg), registers[reg ^ 1], word);
  set(reg, word);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

const Instruction *Core::fetch() {
  tracker.now = pc;
  auto found = pc <= INT32_MAX ? program->instructions.find(pc) : program->instructions.end();
  if (found != program->instructions.end() && !found->second.operation.empty())
    return &found->second;
  tracker.giveUp("it is not an instruction that maskc models");
  return nullptr;
}

void Core::jump(const Word &target) {
  if (target.kind != Word::Known)
    tracker.giveUp("it jumps to an address that is not known");
  pc = target.ones & ~1U;
  hasJumped = true;
  if (!calls.empty() && pc == calls.back() + 4)
    calls.pop_back();
}

void Core::runBranch(const Instruction &instruction, bool isTaken) {
  if (!isTaken)
    return;
  if (instruction.operation == "bl") {
    write(kLr, Word::known(pc | 1));
    calls.push_back(instruction.address);
  }
  jump(instruction.immediate ? Word::known(*instruction.immediate) : read(*instruction.first));
}

/// The instruction after a jump is decoded, and reads its operands, before it is thrown away.
void Core::runShadow(uint32_t address) {
  tracker.now = address;
  auto found = program->instructions.find(address);
  if (found == program->instructions.end() || found->second.operation.empty()) {
    if (llvm::any_of(registers, [](const Held &held) { return held.word.isSecret(); }))
      tracker.giveUp("it follows a jump, and is not an instruction that maskc models");
    return;
  }
  const Instruction &shadow = found->second;
  if (!shadow.kind)
    return;
  Ports ports = operandsOf(shadow);
  if (shadow.kind == Kind::Store && !shadow.registerList.empty())
    ports[Port::Data] = {read(*llvm::min_element(shadow.registerList))};
  expose(*shadow.kind, ports, /*isCertain=*/false);
}

void Core::run(const Instruction &instruction, bool isTaken) {
  hasJumped = false;
  tracker.now = instruction.address;
  pc = instruction.address + instruction.size;
  if (instruction.kind == Kind::Load || instruction.kind == Kind::Store)
    runAccess(instruction);
  else if (instruction.kind)
    runComputation(instruction);
  else if (instruction.operation != "nop")
    runBranch(instruction, isTaken);
  if (hasJumped && model->branchShadow)
    runShadow(instruction.address + instruction.size);
}

//===----------------------------------------------------------------------===//
// Computation
//===----------------------------------------------------------------------===//

Word Core::shifted(Shift kind, const Word &word, const Word &amount) {
  if (kind == Shift::ROR)
    return tracker.apply(Opcode::Rotl, word, tracker.apply(Opcode::Sub, Word::known(0), amount));
  if (amount.ones > 31)
    tracker.giveUp("it may shift by 32 bits or more");
  return tracker.apply(kind == Shift::LSL   ? Opcode::Shl
                       : kind == Shift::LSR ? Opcode::Shr
                                            : Opcode::Sar,
                       word, amount);
}

Word Core::compute(const Instruction &instruction, const Word &first, const Word &operand) {
  StringRef name = instruction.operation;
  auto inverted = [&] { return tracker.apply(Opcode::Xor, operand, Word::known(~0U)); };
  std::optional<Opcode> plain = llvm::StringSwitch<std::optional<Opcode>>(name)
                                    .Cases({"and", "tst"}, Opcode::And)
                                    .Case("orr", Opcode::Or)
                                    .Cases({"eor", "teq"}, Opcode::Xor)
                                    .Cases({"add", "cmn"}, Opcode::Add)
                                    .Cases({"sub", "cmp"}, Opcode::Sub)
                                    .Cases({"mul", "umull"}, Opcode::Mul)
                                    .Default(std::nullopt);
  if (plain)
    return tracker.apply(*plain, first, operand);
  if (name == "mov" || name == "mvn")
    return name == "mov" ? operand : inverted();
  if (name == "bic" || name == "orn")
    return tracker.apply(name == "bic" ? Opcode::And : Opcode::Or, first, inverted());
  if (name == "rsb")
    return tracker.apply(Opcode::Sub, operand, first);
  if (name == "movt")
    return tracker.apply(Opcode::Or, tracker.apply(Opcode::And, first, Word::known(0xffff)),
                         Word::known(operand.ones << 16));
  if (name == "ubfx")
    return tracker.apply(Opcode::And, shifted(Shift::LSR, first, Word::known(instruction.amount)),
                         Word::known(lowBits(operand.ones)));
  if (name == "mla" || name == "mls")
    return tracker.apply(name == "mla" ? Opcode::Add : Opcode::Sub, read(*instruction.third),
                         tracker.apply(Opcode::Mul, first, operand));
  if (std::optional<Shift> kind = leakage::symbolizeShift(name))
    return shifted(*kind, first, operand);
  if (name != "clz" || !operand.isPublic())
    tracker.giveUp("'" + name + "' is not modelled on secrets");
  return tracker.mix(operand);
}

Core::Words Core::computeAll(const Instruction &instruction, const Word &first, const Word &operand,
                             ArrayRef<Word> operands) {
  std::optional<mask::Dsp> dsp = mask::symbolizeDsp(instruction.operation);
  bool isUnsigned = dsp == mask::Dsp::UMULL || dsp == mask::Dsp::UMLAL;
  if (isUnsigned && llvm::all_of(operands, std::mem_fn(&Word::isPublic)) &&
      llvm::any_of(operands, std::mem_fn(&Word::isHiding))) {
    auto sum = [&](std::optional<unsigned> reg) { return reg ? read(*reg) : Word::known(0); };
    return {tracker.mix(operands),
            tracker.highWordOf(first, operand, sum(instruction.third), sum(instruction.fourth))};
  }
  if (dsp && dsp != mask::Dsp::UMULL)
    return llvm::map_to_vector<2>(instruction.results, [&](auto) { return tracker.mix(operands); });
  Words results{tracker.finish(compute(instruction, first, operand), operands)};
  if (dsp)
    results.push_back(tracker.finish(tracker.apply(Opcode::MulHi, first, operand), operands));
  return results;
}

void Core::runComputation(const Instruction &instruction) {
  Ports ports = operandsOf(instruction);
  SmallVector<Word, 4> operands;
  for (Port port : {Port::First, Port::Second, Port::Third})
    operands.append(ports[port]);
  Word first = instruction.first ? read(*instruction.first) : Word::known(0);
  Word operand = instruction.second ? read(*instruction.second)
                                    : Word::known(instruction.immediate.value_or(0));
  if (instruction.shift)
    operand = shifted(*instruction.shift, operand, Word::known(instruction.amount));

  Words results = computeAll(instruction, first, operand, operands);
  ports[Port::Result] = results;
  expose(*instruction.kind, ports);
  if (instruction.setsFlags) {
    setFlags(instruction, tracker.resolve(first), tracker.resolve(operand),
             tracker.resolve(results.front()));
    exposeFlags(instruction, results.front(), operands);
  }
  for (auto [reg, result] : llvm::zip(instruction.results, results))
    write(reg, result);
}
