//===- Core.h - Runs instructions on labels, through a leakage model ------===//
// Public values that the code itself determines are computed, so loops and calls are followed as
// they will run, for every secret and every mask at once.

#pragma once

#include "verifier/checker/Memory.h"

namespace maskc::checker {

class Core {
public:
  /// At the start of the function at `address`.
  Core(const Program &program, const leakage::Model &model, Observations &seen, uint32_t address);

  Tracker tracker;
  Memory memory;
  uint32_t pc = 0;
  std::array<Held, 16> registers;
  /// The calls that it is inside of, by their addresses.
  SmallVector<uint32_t, 8> calls;
  /// Whether it stands for several paths.
  bool isBlurred = false;
  /// Whether the next words of the random source only hide.
  bool drawsForHiding = false;
  /// Serves a load from outside the stack, the arguments and the constants, if it may be made.
  std::function<std::optional<Word>(Core &, uint32_t address)> readElsewhere;
  /// Whether such a store may be made.
  bool writesAnywhere = false;

  bool hasReturned() const { return pc == program->returnAddress; }
  Word read(unsigned reg) const;
  void set(unsigned reg, const Word &word) { registers[reg] = {word, tracker.now}; }
  /// As after code that is not ours.
  void forgetScratch();
  /// Reports each secret that a register or a hidden state holds.
  void requireClean(StringRef problem);
  /// Which registers and states hold secrets.
  std::string shape() const;
  void endLeaf();
  /// Keeps only what also holds for `other`. Neither may be inside a leaf.
  void join(const Core &other);

  /// The next instruction, unless it is not modelled.
  const Instruction *fetch();
  /// A choice that must be made before the address is known.
  std::optional<Choice> choiceOfAddress(const Access &access) const;
  /// Whether each word that `access` may reach is public, like what it stores, or may
  /// `holdSecrets`. It then loses nothing to run it once for all its addresses.
  bool reachesOnlyAlike(const Access &access, bool holdSecrets);
  /// Whether `branch` is taken, if that is known before the code runs.
  std::optional<bool> decide(const Branch &branch);
  /// `isTaken` counts only for a conditional branch.
  void run(const Instruction &instruction, bool isTaken);
  void jump(const Word &target);

private:
  using Words = SmallVector<Word, 2>;
  struct Ports {
    std::array<Words, leakage::kPorts> words;
    Words &operator[](leakage::Port port) { return words[static_cast<size_t>(port)]; }
  };

  Ports operandsOf(const Compute &op) const;
  Ports operandsOf(const Access &op) const;
  void expose(leakage::Kind kind, Ports &ports, bool isCertain = true);
  void write(unsigned reg, const Word &word);
  void runBranch(const Branch &op);
  void runShadow(uint32_t address);
  void runComputation(const Compute &op);
  Word apply(Opcode opcode, const Word &lhs, const Word &rhs);
  /// `terms` gets the operands of its last operation.
  Word evaluate(const Expression &value, std::array<Word, 2> *terms = nullptr);
  void setFlags(const Compute &op, const Word &lhs, const Word &rhs, const Word &result);
  void exposeFlags(const Compute &op, const Word &result, ArrayRef<Word> operands);
  void exposeNarrowStore(Ports &ports, uint32_t address, unsigned width);
  Word addressOf(const Access &access);
  void runAccess(const Access &access);
  std::optional<Word> loadAnyOf(Choice addresses, unsigned width, Ports &ports);
  Word loadAt(const Access &load, const Word &address, Ports &ports);
  std::optional<SmallVector<uint32_t>> wordsAt(const Word &address, unsigned width);
  std::optional<Held> anyOf(ArrayRef<uint32_t> words);
  std::optional<Word> loadShuffled(const Word &address, unsigned width, Ports &ports);
  void storeShuffled(const Word &address, unsigned width, Ports &ports);
  Word lookUp(const Access &load, Ports &ports);
  bool staysInConstants(const Access &load) const;
  bool isOurs(uint32_t address) const;

  const Program *program;
  const leakage::Model *model;
  bool hasJumped = false;
  /// All that each hidden state may hold.
  std::vector<SmallVector<Held, 2>> states;
  /// Most instructions that set flags leave C and V, so each flag is a state of its own.
  struct Flag {
    std::optional<bool> value;
    /// The words that it may be a function of, unless those are public.
    SmallVector<Held, 2> sources;
  };
  enum { N, Z, C, V };
  std::array<Flag, 4> flags;
};

} // namespace maskc::checker
