//===- Core.cpp - Runs instructions on labels, through a leakage model ----===//

#include "verifier/checker/Core.h"

using namespace maskc;
using namespace maskc::checker;
using leakage::Kind;
using leakage::Port;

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
           uint32_t address)
    : tracker(program, seen), memory(program), pc(address), program(&program), model(&model),
      states(model.states.size()) {
  forgetScratch();
  for (unsigned reg = 4; reg < 12; ++reg)
    set(reg, tracker.make(Word::Public));
  set(kSp, Word::known(program.stackTop));
  set(kLr, Word::known(program.returnAddress));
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
                 own.word.origins == held.word.origins));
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

Core::Ports Core::operandsOf(const Compute &op) const {
  Ports ports;
  for (auto [port, reg] : {std::pair(Port::First, op.first),
                           {Port::Second, op.second},
                           {Port::Third, op.third},
                           {Port::Third, op.fourth}})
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
  const Instruction *instruction = program->instructionAt(pc);
  if (!instruction)
    tracker.giveUp("it is not an instruction that maskc models");
  return instruction;
}

void Core::jump(const Word &target) {
  if (target.kind != Word::Known)
    tracker.giveUp("it jumps to an address that is not known");
  pc = target.ones & ~1U;
  hasJumped = true;
  if (!calls.empty() && pc == calls.back() + 4)
    calls.pop_back();
}

void Core::runBranch(const Branch &op) {
  Word target = evaluate(op.target);
  if (op.links) {
    write(kLr, Word::known(pc | 1));
    calls.push_back(tracker.now);
  }
  jump(target);
}

/// The instruction after a jump is decoded, and reads its operands, before it is thrown away.
void Core::runShadow(uint32_t address) {
  tracker.now = address;
  const Instruction *shadow = program->instructionAt(address);
  auto decode = [&](Kind kind, Ports ports) { expose(kind, ports, /*isCertain=*/false); };
  if (!shadow) {
    if (llvm::any_of(registers, [](const Held &held) { return held.word.isSecret(); }))
      tracker.giveUp("it follows a jump, and is not an instruction that maskc models");
  } else if (const auto *access = shadow->as<Access>()) {
    decode(access->kind, operandsOf(*access));
  } else if (const auto *compute = shadow->as<Compute>(); compute && compute->kind) {
    decode(*compute->kind, operandsOf(*compute));
  }
}

void Core::run(const Instruction &instruction, bool isTaken) {
  hasJumped = false;
  tracker.now = instruction.address;
  pc = instruction.address + instruction.size;
  for (const MicroOp &op : instruction.microOps) {
    if (const auto *access = std::get_if<Access>(&op))
      runAccess(*access);
    else if (const auto *compute = std::get_if<Compute>(&op))
      runComputation(*compute);
    else if (isTaken)
      runBranch(std::get<Branch>(op));
  }
  if (hasJumped && model->branchShadow)
    runShadow(instruction.address + instruction.size);
}

//===----------------------------------------------------------------------===//
// Computation
//===----------------------------------------------------------------------===//

Word Core::apply(Opcode opcode, const Word &lhs, const Word &rhs) {
  // The processor then gives zeros or signs, where `Opcode` takes the amount mod 32.
  if (rhs.ones > 31 && llvm::is_contained({Opcode::Shl, Opcode::Shr, Opcode::Sar}, opcode))
    tracker.giveUp("it may shift by 32 bits or more");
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

void Core::runComputation(const Compute &op) {
  if (!op.kind)
    return write(op.results.front(), evaluate(op.values.front()));
  Ports ports = operandsOf(op);
  SmallVector<Word, 4> operands;
  for (Port port : {Port::First, Port::Second, Port::Third})
    operands.append(ports[port]);

  Words results;
  std::array<Word, 2> terms;
  if (op.isUnsignedProduct && llvm::all_of(operands, std::mem_fn(&Word::isPublic)) &&
      llvm::any_of(operands, std::mem_fn(&Word::isHiding))) {
    auto sum = [&](std::optional<unsigned> reg) { return reg ? read(*reg) : Word::known(0); };
    results = {tracker.mix(operands),
               tracker.highWordOf(operands[0], operands[1], sum(op.third), sum(op.fourth))};
  } else {
    for (const Expression &value : op.values)
      results.push_back(tracker.finish(evaluate(value, &terms), operands));
    while (results.size() < op.results.size())
      results.push_back(tracker.mix(operands));
  }
  ports[Port::Result] = results;
  expose(*op.kind, ports);
  if (op.carry) {
    setFlags(op, tracker.resolve(terms[0]), tracker.resolve(terms[1]),
             tracker.resolve(results.front()));
    exposeFlags(op, results.front(), operands);
  }
  for (auto [reg, result] : llvm::zip(op.results, results))
    write(reg, result);
}
