//===- Transpose.cpp - Between 32 elements and their bit planes -----------===//

#include "passes/Bitslice/Transpose.h"

using namespace maskc;
using namespace maskc::mask;
using enum Opcode;

/// Digits 0 to 4 are those of a bit's number in its element, and the rest those of the lane.
constexpr unsigned kDigits = 5;
/// The positions whose digit is 0.
constexpr std::array<uint32_t, kDigits> kLower{0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff,
                                               0x0000ffff};

Transposition::Transposition(unsigned elementBits, unsigned narrowest) : elementBits(elementBits) {
  unsigned own = llvm::Log2_32(elementBits), least = llvm::Log2_32(narrowest);
  SmallVector<unsigned> position, word;
  for (unsigned digit = 0; digit < kDigits; ++digit)
    position.push_back(digit < own ? digit : kDigits + digit - own);
  for (unsigned digit = 0; digit < own; ++digit)
    word.push_back(2 * kDigits - own + digit);
  // The narrowest elements keep the digits of the lane that are in the position already.
  auto target = [&](unsigned digit) { return kDigits + (digit + kDigits - least) % kDigits; };
  // From the top, since a round is cheaper where the upper bits of the elements are zero.
  for (unsigned digit = kDigits; digit-- > 0;) {
    if (position[digit] == target(digit))
      continue;
    auto from = static_cast<unsigned>(llvm::find(word, target(digit)) - word.begin());
    rounds.push_back({from, digit});
    std::swap(word[from], position[digit]);
  }
  for (unsigned number = 0; number < elementBits; ++number) {
    unsigned &plane = planeIn.emplace_back(0);
    for (auto [digit, meaning] : llvm::enumerate(word))
      plane |= (number >> digit & 1) << meaning;
  }
}

/// Builds only the words that are asked for, each as late as it can, and none that must be zero.
class Transposition::Network {
public:
  Network(WordBuilder &b, ArrayRef<Round> rounds, ArrayRef<uint32_t> firstOnes, Read read)
      : b(b), rounds(rounds), read(read), ones{SmallVector<uint32_t>(firstOnes)} {
    for (Round round : rounds) {
      SmallVector<uint32_t> next = ones.back();
      unsigned step = 1U << round.wordDigit, shift = 1U << round.positionDigit;
      for (unsigned low = 0; low < next.size(); ++low) {
        uint32_t moved =
            low & step ? 0 : (next[low] >> shift ^ next[low | step]) & kLower[round.positionDigit];
        next[low] ^= moved << shift;
        next[low | step] ^= moved;
      }
      ones.push_back(next);
    }
  }

  void emit(ArrayRef<unsigned> numbers, Write write) {
    needed.assign(rounds.size() + 1, 0);
    for (unsigned number : numbers)
      needed.back() |= 1U << number;
    for (size_t done = rounds.size(); done > 0; --done)
      for (unsigned number = 0; number < ones[0].size(); ++number)
        if (needed[done] >> number & 1)
          needed[done - 1] |= 1U << number | 1U << (number ^ 1U << rounds[done - 1].wordDigit);
    // Words that the last rounds make together are written together.
    SmallVector<unsigned> ordered(numbers);
    llvm::sort(ordered, [&](unsigned lhs, unsigned rhs) {
      for (Round round : rounds)
        if ((lhs ^ rhs) >> round.wordDigit & 1)
          return (rhs >> round.wordDigit & 1) != 0;
      return false;
    });
    for (unsigned number : ordered)
      write(number, after(rounds.size(), number));
  }

private:
  Value after(size_t done, unsigned number) {
    if (!ones[done][number])
      return ConstantOp::create(b, b.getType<WordType>(kRegisterBits), 0);
    if (!words.contains({done, number})) {
      if (done == 0)
        words[{done, number}] = read(number);
      else
        swap(done, number & ~(1U << rounds[done - 1].wordDigit));
    }
    return words.lookup({done, number});
  }

  void swap(size_t done, unsigned low) {
    Round round = rounds[done - 1];
    unsigned high = low | 1U << round.wordDigit, shift = 1U << round.positionDigit;
    uint32_t lower = kLower[round.positionDigit], lowOnes = ones[done - 1][low],
             highOnes = ones[done - 1][high];
    Value x = after(done - 1, low), y = after(done - 1, high);
    auto isNeeded = [&](unsigned number) {
      return needed[done] >> number & 1 && ones[done][number];
    };
    if (lowOnes && highOnes && isNeeded(low) && isNeeded(high)) {
      Value moved = b.apply(And, b.apply(Xor, y, b.apply(Shr, x, shift)), lower);
      words[{done, low}] = b.apply(Xor, x, b.apply(Shl, moved, shift));
      words[{done, high}] = b.apply(Xor, y, moved);
      return;
    }
    auto part = [&](Value word, uint32_t possible, uint32_t kept) {
      return possible & ~kept ? b.apply(And, word, kept) : word;
    };
    if (isNeeded(low))
      words[{done, low}] =
          b.apply(Or, part(x, lowOnes, lower), b.apply(Shl, part(y, highOnes, lower), shift));
    if (isNeeded(high))
      words[{done, high}] =
          b.apply(Or, part(y, highOnes, ~lower), b.apply(Shr, part(x, lowOnes, ~lower), shift));
  }

  WordBuilder &b;
  ArrayRef<Round> rounds;
  Read read;
  /// After each number of rounds: the bits that each word may have, and the words that are needed.
  SmallVector<SmallVector<uint32_t>> ones;
  SmallVector<uint32_t> needed;
  DenseMap<std::pair<size_t, unsigned>, Value> words;
};

void Transposition::toPlanes(WordBuilder &b, unsigned bits, uint32_t wanted, Read word,
                             Write plane) const {
  uint32_t ones = 0;
  for (unsigned start = 0; start < kRegisterBits; start += elementBits)
    ones |= lowBits(bits) << start;
  auto numbers = llvm::filter_to_vector(
      llvm::seq(elementBits), [&](unsigned number) { return wanted >> planeIn[number] & 1; });
  Network(b, rounds, SmallVector<uint32_t>(elementBits, ones), word)
      .emit(numbers, [&](unsigned number, Value value) { plane(planeIn[number], value); });
}

void Transposition::fromPlanes(WordBuilder &b, uint32_t present, Read plane, Write word) const {
  auto ones = llvm::map_to_vector(planeIn, [&](unsigned bit) { return -(present >> bit & 1); });
  SmallVector<Round> backwards(llvm::reverse(rounds));
  Network(b, backwards, ones, [&](unsigned number) {
    return plane(planeIn[number]);
  }).emit(llvm::to_vector(llvm::seq(elementBits)), word);
}
