//===- Core.h - Runs instructions on labels, through a leakage model ------===//
// One core stands for one path, or for several that were joined, with every secret and every mask
// at once. Public values that the code itself determines are computed, and the rest are forms
// (Form.h).

#pragma once

#include "verifier/checker/Interrupts.h"
#include "verifier/checker/Memory.h"

namespace maskc::checker {

class Core {
public:
  /// At the start of the function at `address`.
  Core(const Program &program, const leakage::Model &model, Observations &seen, uint32_t address,
       bool summarisesLongRows = false);

  Tracker tracker;
  Memory memory;
  Interrupts interrupts;
  uint32_t pc = 0;
  std::array<Held, kRegisters> registers;
  /// The calls that it is inside of, by the addresses that they return to.
  SmallVector<uint32_t, 8> calls;
  /// The stack pointer at each of those.
  SmallVector<uint32_t, 8> stacksAtCalls;
  /// Whether the next words of the random source only hide.
  bool drawsForHiding = false;
  /// Whether a read of the generator has failed, so that the call must.
  bool hasLostGenerator = false;
  /// Serves a load from outside the stack, the arguments and the constants, if it may be made.
  std::function<std::optional<Word>(Core &, uint32_t address)> readElsewhere;
  /// Whether such a store may be made.
  bool writesAnywhere = false;

  bool hasReturned() const { return pc == program->returnAddress; }
  Word read(unsigned reg) const;
  void set(unsigned reg, const Word &word) { registers[reg] = {word, tracker.now}; }
  /// As after code that is not ours.
  void forgetScratch();
  /// As after a foreign function that returns `word`, and of which nothing else is known.
  void returnWord(const Word &word);
  /// Puts a secret that nothing may follow in each hidden state that an instruction writes.
  void spendStates();
  bool hasOnlyPublicStates() const;
  /// Reports each secret that a register or a hidden state holds.
  void requireClean(StringRef problem);
  /// Whether the code is to mask interrupts. Foreign code is, until it is found not to.
  bool watchesInterrupts() const;
  /// Reports what an interrupt would find here, and forgets the stack that it would overwrite.
  void admitInterrupt();
  /// Before other code runs. Reports `problem` unless PRIMASK is as the caller had it.
  void handBackInterrupts(StringRef problem);
  /// Reports it, and returns false, if interrupts may have been masked for too long by now.
  bool requireShortStretch();
  /// Which registers and states hold secrets.
  std::string shape() const;
  void endLeaf();
  void settle(const EndedLeaf &ended);
  /// Gives `merge` each pair of values in the registers and in memory that may differ, and
  /// `mergeLists` each pair of lists of what a hidden state or a flag may hold. The flags keep only
  /// what both know. Returns whether that lost anything else.
  using MergeLists = llvm::function_ref<void(SmallVectorImpl<Held> &, ArrayRef<Held>)>;
  bool zip(Core &other, Merge merge, MergeLists mergeLists);
  void forgetFlags();
  /// Forgets the symbols that no live register and no spilled value depends on.
  void forgetDeadSymbols();

  /// The next instruction, unless it is not modelled.
  const Instruction *fetch();
  Word addressOf(const Access &access);
  /// Whether the condition of `instruction` holds, if the flags say so.
  std::optional<bool> decide(const Instruction &instruction);
  /// Narrows the path to where that condition `holds`, or does not, and returns whether it can go
  /// on. `slack` gets a form that is at least 0 for that reason, if there is one.
  bool assume(const Instruction &instruction, bool holds, std::optional<Form> *slack = nullptr);
  void run(const Instruction &instruction, bool conditionHolds);
  /// Whether it is a computation in an IT block on a secret, which `select` then runs.
  bool selectsBySecret(const Instruction &instruction) const;
  void select(const Instruction &instruction);
  void jump(const Word &target);

private:
  using Words = SmallVector<Word, 2>;
  struct Ports {
    std::array<Words, leakage::kPorts> words;
    Words &operator[](leakage::Port port) { return words[static_cast<size_t>(port)]; }
  };

  void
  forEachSecret(llvm::function_ref<void(StringRef state, const Held &, bool isRegister)> visit);
  void forgetStates();
  void reportMask(StringRef problem, uint32_t cycles = 0);
  void setPrimask(uint8_t values);
  void runSpecial(const Special &op);
  void countCycles(const Instruction &instruction, bool hasRun, bool wasMasked);
  void execute(const Instruction &instruction);
  bool isLive(unsigned reg) const;
  Ports operandsOf(const Compute &op) const;
  Ports operandsOf(const Access &op) const;
  void expose(leakage::Kind kind, Ports &ports, bool isCertain = true);
  void write(unsigned reg, const Word &word);
  void decode(const Instruction &instruction);
  void emptyPipeline();
  void noteOverwrite(unsigned reg);
  bool zipOverwritten(const Core &other, MergeLists mergeLists);
  void runBranch(const Branch &op);
  void runShadow(uint32_t address);
  void runComputation(const Compute &op, uint32_t liveFlags);
  Word apply(Opcode opcode, const Word &lhs, const Word &rhs);
  /// `terms` gets the operands of its last operation.
  Word evaluate(const Expression &value, std::array<Word, 2> *terms = nullptr);
  std::optional<unsigned> argumentPointedAt(const Word &word) const;
  /// Nothing if the result is the same, or moves along, wherever the arguments lie.
  std::optional<Word> applyToPointer(Opcode opcode, const Word &lhs, const Word &rhs);
  void forgetOrderOfPointers(const Word &lhs, const Word &rhs, const Word &result);
  void setFlags(const Compute &op, const Word &lhs, const Word &rhs, const Word &result);
  void exposeFlags(const Compute &op, const Word &result, ArrayRef<Word> operands);
  SmallVector<Held, 2> sourcesOfCondition(const Instruction &instruction) const;
  void keepFlags(const Compute &op, ArrayRef<Word> terms, const Word &result);
  /// All ones if it holds.
  Word maskOf(Branch::Condition condition);
  void exposeOperands(const Instruction &skipped);
  void exposeNarrowStore(Ports &ports, ArrayRef<Held> rest, bool isInArgument);
  void runAccess(const Access &access);
  Word load(const Access &access, const Word &address, Ports &ports);
  void store(const Access &access, const Word &address, Ports &ports);
  std::optional<Extent> locate(const Word &address, unsigned width);
  SmallVector<Held, 3> neighboursOf(const Extent &extent, unsigned width);
  void reportAddress(StringRef problem, const Word &address);
  Word lookUp(const Access &load, Ports &ports);

  const Program *program;
  const leakage::Model *model;
  bool hasJumped = false;
  /// All that each hidden state may hold.
  std::vector<SmallVector<Held, 2>> states;
  /// A register that the instruction ahead wrote.
  struct Overwritten {
    unsigned reg;
    /// If not, some of the joined paths did not write it.
    bool isCertain = true;
    /// What it may have held before, unless that is public.
    SmallVector<Held, 1> values = {};
    bool operator==(unsigned other) const { return reg == other; }
  };
  SmallVector<Overwritten, 1> overwritten;
  /// Most instructions that set flags leave C and V, so each flag is a state of its own.
  struct Flag {
    std::optional<bool> value;
    /// The words that it may be a function of, unless those are public.
    SmallVector<Held, 2> sources;
  };
  enum { N, Z, C, V };
  std::array<Flag, 4> flags;
  /// What N and Z are of, and the subtraction that all four are of, while those are public.
  std::optional<Word> tested;
  std::optional<std::array<Word, 2>> compared;
};

} // namespace maskc::checker
