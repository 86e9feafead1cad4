//===- Tracker.h - Labels each value, and judges each meeting of two ------===//
// Outside leaves, a secret must be a function of one share index. Two such values may meet if they
// have the same index, or no source in common: one probe then needs one index of each source, which
// is all that the composition rules of Proof/Prove.cpp ask. Inside a leaf, every value and every
// meeting becomes a probe for the engine.

#pragma once

#include "passes/Binary/Leaf.h"

namespace maskc::binary {

struct Finding {
  std::string problem;
  Meeting meeting;
};

/// What all paths through the code have shown.
struct Observations {
  Sources sources;
  uint64_t serials = 0;
  /// One for each problem, state and pair of instructions.
  std::map<std::tuple<uint32_t, uint32_t, std::string, std::string>, Finding> findings;
  /// Why the code could not be followed, and where.
  std::string obstacle;
  uint32_t obstacleAt = 0;
  /// Whether one probe can need two indices, of two inputs of the entry.
  bool mixesInputs = false;
  bool inputReachesOutput = false;
  /// What one probe outside the leaves can see together, and whether a lone leaf reads both of the
  /// latter. Only SNI and PINI leaves are proved against such probes.
  bool joinsArguments = false, joinsElements = false, loneLeafReadsElements = false;
  /// Proves a leaf, and gives the property that holds, or None.
  std::function<mask::Claim(const Leaf &)> prove;
};

class Tracker {
public:
  Tracker(const Firmware &firmware, Observations &seen) : firmware(&firmware), seen(&seen) {}

  /// The instruction that is running.
  uint32_t now = 0;
  std::optional<Leaf> leaf;

  Word make(Word::Kind kind, uint32_t ones = ~0U);
  Word element(unsigned argument, unsigned share, uint32_t index, unsigned half);
  /// What `word` is worth now that its leaf may have ended.
  Word current(const Word &word) const;

  /// An intermediate step of an instruction. `finish` makes its last one a value of the processor.
  Word apply(mask::Opcode opcode, const Word &lhs, const Word &rhs);
  Word finish(Word result, ArrayRef<Word> operands, bool isLookup = false);
  Word lookUp(const Word &index, ArrayRef<Word> entries);

  void meet(StringRef state, ArrayRef<Held> before, ArrayRef<Word> after);
  void report(StringRef problem, Meeting meeting);
  void giveUp(const Twine &obstacle);

  void beginLeaf(mask::Claim claim, bool isAlone);
  void markOutput(const Word &word, unsigned share);
  void endLeaf();
  bool isOutput(const Word &word) const { return outputs.contains(word.serial); }
  bool reachesEntry(Sources::Id id) const {
    return seen->sources[id].front() < firmware->arguments.size();
  }

private:
  bool admitsAll(ArrayRef<Word> words) const;
  void noteJoin(const Word &first, const Word &second);
  bool mayMeet(const Word &first, const Word &second);

  const Firmware *firmware;
  Observations *seen;
  /// The values of ended leaves: an output as what it became, and a random word that was used.
  DenseMap<uint64_t, Word> outputs;
  DenseSet<uint64_t> usedRandoms;
  DenseSet<std::pair<unsigned, uint32_t>> elementsUsedAlone;
  uint64_t firstSerialOfLeaf = 0;
};

} // namespace maskc::binary
