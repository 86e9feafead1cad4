//===- Tracker.h - Labels values, and checks each transition --------------===//
// Outside leaves, a secret must be a function of one share index. Two such values may meet if they
// have the same index, or no origin in common: one probe then needs one index of each origin, which
// is all that the composition rules of passes/Verify/Prove.cpp ask. Inside a leaf, every value and
// every transition becomes a probe for the engine.

#pragma once

#include "verifier/checker/Constraints.h"
#include "verifier/checker/Leaf.h"
#include "verifier/checker/Ranges.h"
#include "verifier/conversions/Conversions.h"

namespace maskc::checker {

struct Finding {
  StringRef problem;
  Transition transition;
};

/// What the source assumes, and so no check can show.
struct Fact {
  enum Kind { Declassifies, Converts } kind;
  uint32_t address;
  /// What the converted value is below.
  uint32_t modulus = 0;

  auto operator<=>(const Fact &) const = default;
};

constexpr StringRef kUnfinishedConversion = "it has recombined only some bits of a value mod q";

/// What all paths through the code have shown.
struct Observations {
  /// Whether to find only what makes the time vary.
  bool onlyTiming = false;
  Origins origins;
  uint64_t serials = 0;
  uint32_t runs = 0;
  Symbols symbols;
  History history;
  /// Only for code that recombines.
  std::optional<proof::ConversionProver> conversions;
  /// One for each problem, state and pair of instructions.
  using Findings = std::map<std::tuple<uint32_t, uint32_t, StringRef, StringRef>, Finding>;
  Findings findings;
  /// The secrets that foreign code leaves behind.
  Findings leftovers;
  std::set<Fact> facts;
  /// Whether foreign code has a secret in the core when an interrupt may be taken.
  bool isExposed = false;
  /// Why the code could not be followed, and where.
  std::string obstacle;
  uint32_t obstacleAt = 0;
  /// Whether one probe can need two indices, of two inputs of the entry.
  bool mixesInputs = false;
  bool inputReachesOutput = false;
  /// What one probe outside the leaves can see together, and whether a lone leaf reads both of the
  /// latter. Only SNI and PINI leaves are proved against such probes.
  bool joinsArguments = false, joinsElements = false, loneLeafReadsElements = false;
  /// Whether a path was followed that stood for several, and whether one stood for all iterations
  /// of a loop that could have been unrolled.
  bool hasMerged = false, hasSummarised = false;
  /// Whether something was found on a path that stood only for itself. Any other finding may be a
  /// mix of two paths, and none of the code.
  bool hasExactFinding = false;
  /// If so, some were left out.
  bool hasTooManyPaths = false;
  /// Proves a leaf, limits the ranges of its outputs, and gives the property that it is to have.
  std::function<proof::Property(Leaf &)> prove;
  /// Whether an SNI leaf stays so with one set of indices for all inputs of the entry.
  std::function<bool(Leaf &)> isSniWithOneInput;
};

/// What becomes of the values of a leaf when it ends.
struct EndedLeaf {
  llvm::DenseMap<uint64_t, Word> outputs;
  llvm::DenseSet<uint64_t> usedRandoms;

  bool changes(const Word &word) const {
    return word.kind == Word::Inner ||
           (word.kind == Word::Fresh && usedRandoms.contains(word.serial));
  }

  void settle(Word &word) const {
    if (!changes(word))
      return;
    word.kind = Word::Spent;
    word = outputs.lookup_or(word.serial, word);
  }
};

class Tracker {
public:
  Tracker(const Program &program, Observations &seen)
      : constraints(seen.symbols), nextElements(program.arguments.size()), program(&program),
        seen(&seen) {}

  Constraints constraints;
  /// For each argument, an index after all that leaves which do not compose have read.
  SmallVector<Held, 0> nextElements;
  /// Whether it stands for several paths.
  bool isMerged = false;
  /// While this is set, an address hides, so an access really may reach each word in its range.
  bool isShuffling = false;
  /// The instruction that is running.
  uint32_t now = 0;
  std::optional<Leaf> leaf;
  proof::Conversions conversions;
  /// While this is set, a leaf that composes leaves the work to the labels.
  bool isUnpacking = false;

  Word make(Word::Kind kind, uint32_t ones = ~0U);
  Word element(unsigned argument, unsigned share, uint32_t index, unsigned half);
  /// A value that may be either.
  Held join(const Held &one, const Held &other);
  /// A guess of all the bits that a word may ever have, if it has been seen to gain some.
  uint32_t widenedOnes(const Word &word) const;
  /// Another value of which the same is known.
  Word another(const Word &word);

  Symbols &symbols() const { return seen->symbols; }
  /// Of a public word.
  Form formOf(const Word &word) const;
  Word wordOf(const Form &form);
  /// Whether a branch may have said more of a public word than the word itself does.
  bool isSymbolic(const Word &word) const {
    return word.kind == Word::Public && (word.form || seen->symbols.hasValue(word.serial));
  }
  /// A known word, if this path has found its value.
  Word resolve(const Word &word) const;
  /// With the range that it has on this path.
  Word narrowed(Word word) const;

  /// Gives `merge` each pair of words in which two paths record the elements that they have used.
  /// Returns whether `other` has used any that were not known to be used.
  bool joinElements(const Tracker &other, llvm::function_ref<void(Held &, const Held &)> merge);

  /// Keeps only the fresh shares that `other` may use too.
  void joinConversions(const proof::Conversions &other);

  /// An intermediate step of an instruction. `finish` makes its last one a value of the processor.
  Word apply(Opcode opcode, const Word &lhs, const Word &rhs);
  /// The result of an instruction whose arithmetic is not followed.
  Word mix(ArrayRef<Word> operands);
  /// The top half of x y + a 64-bit sum, all of them public.
  Word highWordOf(const Word &x, const Word &y, const Word &low, const Word &high);
  /// Limits the result of a signed product, for which `mix` has stood in.
  void limitSignedProduct(const Compute &op, ArrayRef<Word> operands, Word &result);
  Word finish(Word result, ArrayRef<Word> operands, bool isLookup = false);
  Word lookUp(const Word &index, ArrayRef<Word> entries);

  void meet(StringRef state, ArrayRef<Held> before, ArrayRef<Word> after);
  /// `problem`, and the names of states, must outlive the observations.
  void report(StringRef problem, Transition transition);
  void reportTiming(StringRef problem, Transition transition);
  /// For a secret that is left where other code could see it.
  void reportLeftover(StringRef problem, Transition transition);
  /// For a secret that an interrupt would find. Where only timing is checked, the code need not be
  /// hardened, so only registers count.
  void reportExposure(StringRef problem, Transition transition, bool isInRegister);
  bool isExposed() const { return seen->isExposed; }
  /// By default, at the instruction that is running.
  void giveUp(const Twine &obstacle, uint32_t address = 0);

  void beginLeaf(proof::Property claim, bool isAlone, unsigned flags = 0);
  void markOutput(const Word &word, unsigned share);
  /// Gives the public word that `word` becomes.
  Word declassify(const Word &word);
  /// Each copy of a value of the leaf must then be settled.
  EndedLeaf endLeaf();
  bool reachesEntry(Origins::Id id) const {
    return seen->origins[id].front() < program->arguments.size();
  }

private:
  Word applyToPublic(Opcode opcode, Word lhs, Word rhs);
  std::optional<Form> formOfResult(Opcode opcode, const Word &lhs, const Word &rhs);
  void useElementsAlone(ArrayRef<Word> inputs);
  bool admitsAll(ArrayRef<Word> words) const;
  void noteJoin(const Word &first, const Word &second);
  bool mayMeet(const Word &first, const Word &second);

  // Conversions.cpp has the following.
  proof::TermId termOf(const Word &word);
  void recordTerm(Word &result, Opcode opcode, const Word &lhs, const Word &rhs);
  /// For a result of which no more is known than what it comes from.
  void recordDependence(Word &result, const Word &one, const Word &other = {});
  void limitIfRecombined(Word &word);
  const proof::LeafSums &sumsOfLeaf();
  /// Gives each output of the leaf its term.
  void recordOutputs();
  void recordDraws(ArrayRef<Word *> outputs);
  void recombine();

  const Program *program;
  Observations *seen;
  /// The elements that leaves which do not compose have read. In each argument, all lie before the
  /// index in `nextElements`. Those with an open index are not in the set.
  llvm::DenseSet<std::pair<unsigned, uint32_t>> elementsUsedAlone;
  bool hasUsedOpenIndex = false;
};

} // namespace maskc::checker
