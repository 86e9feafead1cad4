//===- ChaCha.cpp - The generator of `--rng chacha8` ----------------------===//
// Bernstein's ChaCha with 8 rounds, on the state of support/Generator.h. The seed and the words of
// the rounds are one domain, so they need no clears. A mask is the sum of one of each, and is in no
// group with any other value. The later passes harden this code like any other.

#include "passes/M4/ChaCha.h"

#include "passes/M4/MachineBuilder.h"
#include "support/Generator.h"

using namespace maskc;
using namespace maskc::generator;
using namespace maskc::m4;

namespace {

constexpr unsigned kRounds = 8;
/// As the boards' random sources do.
constexpr uint32_t kExhaustedStatus = 1;

using Quarter = std::array<unsigned, 4>;

/// A column in an even round, and a diagonal in an odd one.
Quarter quarterOf(unsigned round, unsigned number) {
  Quarter words;
  for (auto [row, word] : llvm::enumerate(words))
    word = 4 * row + (number + row * (round % 2)) % 4;
  return words;
}

/// The place in the state of a word that is not in column 0, after the first round.
unsigned placeOfColumn(unsigned word) { return kColumns + 3 * (word / 4) + word % 4 - 1; }

/// The first quarter of each round leaves its last three words on the stack, since there are only
/// 13 registers. The next round's first quarter needs none of them.
constexpr unsigned kSlots = 6;
unsigned slotOf(unsigned round, unsigned word) { return 3 * (round % 2) + word / 4 - 1; }

class ChaChaBuilder : public MachineBuilder {
public:
  ChaChaBuilder(Block &destination, MLIRContext *context, bool harden)
      : MachineBuilder(UnknownLoc::get(context), context), destination(destination),
        harden(harden) {}

  void defineSeed() {
    Value state = begin(kSeedGenerator, 1, 0).front();
    for (unsigned column = 1; column < 4; ++column) {
      Quarter quarter = quarterOf(0, column);
      for (unsigned word : quarter)
        x[word] = load(state, word);
      mix(quarter);
      for (unsigned word : quarter)
        store(x[word], state, placeOfColumn(word), /*overwritesOwn=*/false);
    }
    storeWord(constant(UINT32_MAX), state, 4 * kAllowance);
    ReturnOp::create(*this, Value(), 0);
  }

  void defineFill() {
    ValueRange arguments = begin(kRunGenerator, 3, 4 * kSlots);
    Value words = arguments[0], count = arguments[1], state = arguments[2];
    Value allowance = loadWord(reg(), Secrecy::Public, state, 4 * kAllowance);
    auto choice = IfOp::create(*this, TypeRange(reg()), Condition::HI, compare(allowance, count));

    createBlock(&choice.getThenRegion());
    storeWord(add(subtract(allowance, count), UINT32_MAX), state, 4 * kAllowance);
    if (harden)
      zeroWords(constant(0), name(Register::SP), 0, kSlots);
    buildStrips(words, count, state);
    YieldOp::create(*this, constant(0));

    createBlock(&choice.getElseRegion());
    YieldOp::create(*this, constant(kExhaustedStatus));
    setInsertionPointAfter(choice);
    ReturnOp::create(*this, choice.getResult(0), 0);
  }

private:
  /// The numbers of two arrays that do not overlap.
  static constexpr uint32_t kState = 0, kMasks = 1;

  ValueRange begin(StringRef symbol, unsigned arguments, uint32_t locals) {
    setInsertionPointToEnd(&destination);
    auto function =
        FuncOp::create(*this, symbol, /*entry=*/false, /*spare=*/false, locals, nullptr, nullptr);
    owed = {};
    return createBlock(&function.getBodyRegion(), {}, SmallVector(arguments, reg()),
                       SmallVector(arguments, getLoc()))
        ->getArguments();
  }

  Operation *inDomain(Operation *op) {
    if (harden)
      kDomainAttr.set(op, attrOf(0U));
    return op;
  }
  Value inDomain(Value value) { return inDomain(value.getDefiningOp())->getResult(0); }

  Value load(Value base, unsigned word) {
    return inDomain(loadWord(reg(), Secrecy::Secret, base, 4 * word).getResult());
  }

  /// The scheduler may move it ahead of the stores of masks.
  Value loadInput(Value state, unsigned word) {
    Value value = load(state, word);
    value.getDefiningOp<LdrOp>().setArray(kState);
    return value;
  }

  /// If it `overwritesOwn`, the old word is zero or in the domain.
  void store(Value value, Value base, unsigned word, bool overwritesOwn) {
    StrOp op = storeWord(value, base, 4 * word);
    op.setSameShare(overwritesOwn);
    inDomain(op.getOperation());
  }

  /// `lhs` `Op` that word, which gets its rotation from the shifter.
  template <typename Op>
  Value with(Value lhs, unsigned word) {
    return owed[word] ? data<Op>(lhs, x[word], std::nullopt, Shift::ROR, 32 - owed[word])
                      : data<Op>(lhs, x[word]);
  }

  void mix(Quarter quarter) {
    auto step = [&](unsigned sum, unsigned addend, unsigned rotated, unsigned bits) {
      x[sum] = inDomain(with<AddOp>(x[sum], addend));
      x[rotated] = inDomain(with<EorOp>(x[sum], rotated));
      owed[rotated] = bits;
    };
    auto [a, b, c, d] = quarter;
    step(a, b, d, 16);
    step(c, d, b, 12);
    step(a, b, d, 8);
    step(c, d, b, 7);
  }

  /// Each strip is short enough to need no window for interrupts at the default latency.
  void buildStrips(Value words, Value count, Value state) {
    constexpr uint32_t kStripBlocks = 8, kStripWords = kStripBlocks * kBlockWords;
    LoopOp strips = openLoop({count, words}, std::nullopt);
    Value left = strips.getBody()->getArgument(0), start = strips.getBody()->getArgument(1);
    auto length =
        IfOp::create(*this, TypeRange(reg()), Condition::HI, compareImmediate(left, kStripWords));
    createBlock(&length.getThenRegion());
    YieldOp::create(*this, constant(kStripWords));
    createBlock(&length.getElseRegion());
    YieldOp::create(*this, left);
    setInsertionPointAfter(length);
    Value end = data<AddOp>(start, length.getResult(0), std::nullopt, Shift::LSL, 2);

    LoopOp blocks = openLoop(start, kStripBlocks);
    Value block = blocks.getBody()->getArgument(0);
    buildBlock(block, state);
    Value next = add(block, 4 * kBlockWords);
    RepeatOp::create(*this, Condition::LO, compare(next, end), next);
    setInsertionPointAfter(blocks);

    auto rest = SubsOp::create(*this, reg(), getType<FlagsType>(), left, Value(),
                               attrOf(kStripWords), ShiftAttr(), 0);
    RepeatOp::create(*this, Condition::GT, rest.getFlags(),
                     ValueRange{rest.getResult(), blocks.getResult(0)});
    setInsertionPointAfter(strips);
  }

  void buildBlock(Value words, Value state) {
    x = {};
    owed = {};
    auto fetch = [&](unsigned round, unsigned number) {
      for (unsigned word : quarterOf(round, number))
        if (!x[word])
          x[word] = round > 1 ? load(name(Register::SP), slotOf(round - 1, word))
                              : load(state, round ? placeOfColumn(word) : word);
    };
    // Loads are cheapest in a run.
    fetch(0, 0);
    fetch(1, 0);
    fetch(1, 1);
    mix(quarterOf(0, 0));
    // The other columns owe what this one does.
    for (unsigned word = 0; word < kBlockWords; ++word)
      owed[word] = owed[word - word % 4];

    for (unsigned round = 1; round < kRounds - 1; ++round) {
      Quarter first = quarterOf(round, 0);
      mix(first);
      for (unsigned word : llvm::drop_begin(first))
        store(std::exchange(x[word], nullptr), name(Register::SP), slotOf(round, word),
              /*overwritesOwn=*/true);
      for (unsigned number = 1; number < 4; ++number)
        fetch(round, number);
      for (unsigned number = 1; number < 4; ++number)
        mix(quarterOf(round, number));
    }
    for (unsigned number = 0; number < 4; ++number) {
      fetch(kRounds - 1, number);
      finish(quarterOf(kRounds - 1, number), words, state);
    }
  }

  /// A quarter of the last round, and its four masks.
  void finish(Quarter quarter, Value words, Value state) {
    Value counter;
    if (llvm::is_contained(quarter, kCounter)) {
      counter = load(state, kCounter);
      store(inDomain(add(counter, 1)), state, kCounter, /*overwritesOwn=*/true);
    }
    // Loads are cheapest in a run.
    auto inputs = llvm::map_to_vector(quarter, [&](unsigned word) {
      return word == kCounter ? counter : loadInput(state, word);
    });
    mix(quarter);
    for (auto [word, input] : llvm::zip(quarter, inputs)) {
      Value mask = with<AddOp>(input, word);
      kOutputAttr.set(mask.getDefiningOp(), attrOf(word));
      storeWord(mask, words, 4 * word).setArray(kMasks);
    }
  }

  Block &destination;
  bool harden;
  /// ChaCha's words, or null for one that is in memory, and the left rotation that each still owes.
  std::array<Value, kBlockWords> x;
  std::array<unsigned, kBlockWords> owed{};
};

} // namespace

void m4::defineGenerator(Block &destination, MLIRContext *context, bool harden) {
  ChaChaBuilder builder(destination, context, harden);
  builder.defineSeed();
  builder.defineFill();
}
