//===- SliceCode.cpp - Builds the strips that the plan describes ----------===//

#include "passes/Bitslice/Slicer.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

// A bit is found by the number of its word and by its position in that word. One *round* of masked
// swaps exchanges a digit of the one with a digit of the other. Rounds go on until the position is
// made of the digits of the lane alone; in which order is free, if it is the same for all values.

using enum Opcode;

/// Digits 0 to 4 are those of a bit's number in its element, and the rest those of the lane.
constexpr unsigned kDigits = 5;
/// The positions whose digit is 0.
constexpr std::array<uint32_t, kDigits> kLower{0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff,
                                               0x0000ffff};

class Transposition {
public:
  /// For elements of 8, 16 or 32 bits in memory. All transpositions with the same `narrowest` such
  /// size agree on the order of the lanes.
  Transposition(unsigned elementBits, unsigned narrowest) : elementBits(elementBits) {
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

  using Read = function_ref<Value(unsigned)>;
  using Write = function_ref<void(unsigned, Value)>;

  /// Writes the planes in `wanted`, from the words of elements that are below 2^`bits`.
  void toPlanes(WordBuilder &b, unsigned bits, uint32_t wanted, Read word, Write plane) const {
    uint32_t ones = 0;
    for (unsigned start = 0; start < kRegisterBits; start += elementBits)
      ones |= lowBits(bits) << start;
    auto numbers = llvm::filter_to_vector(
        llvm::seq(elementBits), [&](unsigned number) { return wanted >> planeIn[number] & 1; });
    Network(b, rounds, SmallVector<uint32_t>(elementBits, ones), word)
        .emit(numbers, [&](unsigned number, Value value) { plane(planeIn[number], value); });
  }

  /// Writes all the words, from the planes in `present`. The others are zero.
  void fromPlanes(WordBuilder &b, uint32_t present, Read plane, Write word) const {
    auto ones = llvm::map_to_vector(planeIn, [&](unsigned bit) { return -(present >> bit & 1); });
    SmallVector<Round> backwards(llvm::reverse(rounds));
    Network(b, backwards, ones, [&](unsigned number) {
      return plane(planeIn[number]);
    }).emit(llvm::to_vector(llvm::seq(elementBits)), word);
  }

private:
  struct Round {
    unsigned wordDigit, positionDigit;
  };

  /// Builds only the words that are asked for, each as late as it can, and none that must be zero.
  class Network {
  public:
    Network(WordBuilder &b, ArrayRef<Round> rounds, ArrayRef<uint32_t> firstOnes, Read read)
        : b(b), rounds(rounds), read(read), ones{SmallVector<uint32_t>(firstOnes)} {
      for (Round round : rounds) {
        SmallVector<uint32_t> next = ones.back();
        unsigned step = 1U << round.wordDigit, shift = 1U << round.positionDigit;
        for (unsigned low = 0; low < next.size(); ++low) {
          uint32_t moved =
              low & step ? 0
                         : (next[low] >> shift ^ next[low | step]) & kLower[round.positionDigit];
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
      // A shift by half a word drops the other half by itself.
      uint32_t shifted = 2 * shift == kRegisterBits ? 0 : ~0U;
      if (isNeeded(low))
        words[{done, low}] = b.apply(Or, part(x, lowOnes, lower),
                                     b.apply(Shl, part(y, highOnes & shifted, lower), shift));
      if (isNeeded(high))
        words[{done, high}] = b.apply(Or, part(y, highOnes, ~lower),
                                      b.apply(Shr, part(x, lowOnes & shifted, ~lower), shift));
    }

    WordBuilder &b;
    ArrayRef<Round> rounds;
    Read read;
    /// After each number of rounds: the bits that each word may have, and the words that are
    /// needed.
    SmallVector<SmallVector<uint32_t>> ones;
    SmallVector<uint32_t> needed;
    DenseMap<std::pair<size_t, unsigned>, Value> words;
  };

  unsigned elementBits;
  SmallVector<Round> rounds;
  /// Which plane each word is after all the rounds.
  SmallVector<unsigned, kLanes> planeIn;
};

} // namespace

Value Slicer::newArray(SharingBuilder &b, int64_t elements, unsigned bits) {
  OpBuilder::InsertionGuard guard(b);
  // In a short last strip, an idle lane must not recombine a value with the masks of the strip
  // before.
  if (iterations % kLanes == 0)
    b.setInsertionPoint(strips);
  else
    b.setInsertionPoint(&*llvm::find_if_not(*strips.getBody(), llvm::IsaPred<memref::AllocaOp>));
  return memref::AllocaOp::create(b, MemRefType::get({elements}, b.boolean(bits)));
}

/// `value` in the current loop over the lanes.
Value Slicer::copyOf(SharingBuilder &b, Value value, IRMapping &copies, Value lane) {
  if (!isInside(value) || copies.contains(value))
    return copies.lookupOrDefault(value);
  if (Operation *op = value.getDefiningOp(); isRepeated(op)) {
    for (Value operand : op->getOperands())
      copyOf(b, operand, copies, lane);
    b.clone(*op, copies);
  } else {
    Value word = memref::LoadOp::create(b, value.getLoc(), laneArrays[value], lane);
    copies.map(value, b.cast(word, value.getType()));
  }
  return copies.lookup(value);
}

void Slicer::buildLanes(SharingBuilder &b, unsigned stage) {
  b.setLoc(loop.getLoc());
  auto lanes = scf::ForOp::create(b, b.index(0), length, b.index(1));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(lanes.getBody());
  Value lane = lanes.getInductionVar(), counter = arith::AddIOp::create(b, start, lane);
  IRMapping copies;
  copies.map(loop.getInductionVar(), b.castPublic(counter, loop.getInductionVar().getType()));
  Operation *prologue = lanes.getBody()->getTerminator()->getPrevNode();
  auto keep = [&](Value value) {
    Value array = laneArrays.lookup(value);
    if (array && !isSliced(value) && stageOf(value) == stage) {
      Value word = b.cast(copyOf(b, value, copies, lane), sharingIn(array.getType()));
      memref::StoreOp::create(b, word, array, lane);
    }
  };
  for (const Crossing &input : inputs)
    if (!isInside(input.value))
      keep(input.value);
  // A load that is repeated here must still come before the stores, so those are built last.
  SmallVector<Operation *> stores;
  for (Operation &op : body->without_terminator()) {
    bool isWritten =
        llvm::is_contained(llvm::map_range(outputs, std::mem_fn(&Crossing::direct)), &op);
    if (stages[&op] == stage && !isRepeated(&op) && !isWritten) {
      for (Value value : valuesReadBy(&op))
        copyOf(b, value, copies, lane);
      if (isStore(&op))
        stores.push_back(&op);
      else
        b.clone(op, copies);
    }
    llvm::for_each(op.getResults(), keep);
  }
  for (Operation *store : stores)
    b.clone(*store, copies);
  if (prologue->getNextNode() == lanes.getBody()->getTerminator())
    lanes.erase();
}

Value Slicer::firstWordOf(SharingBuilder &b, Operation *op) {
  Access access = *Access::of(op);
  Affine index = affineOf(access.index);
  index.terms.erase(loop.getInductionVar());
  index.add(affineOf(loop.getLowerBound()), 1);
  index.terms[strips.getInductionVar()] = kLanes;
  Value word = b.index(index.constant * access.bytes / 4);
  for (auto [value, multiple] : index.terms) {
    Value term = b.castPublic(value, b.getIndexType());
    word = arith::AddIOp::create(
        b, word, arith::MulIOp::create(b, term, b.index(multiple * access.bytes / 4)));
  }
  return word;
}

/// `bits` are the planes that are wanted, or that are not zero. For other shares than `shares`,
/// the destination keeps the zeros that it starts with.
void Slicer::transpose(SharingBuilder &b, const Crossing &crossing, bool toPlanes, uint64_t bits,
                       ShareSet shares) {
  b.setLoc(crossing.value.getLoc());
  Value elements =
      crossing.direct ? Access::of(crossing.direct)->array : laneArrays[crossing.value];
  Value first = crossing.direct ? firstWordOf(b, crossing.direct) : b.index(0);
  OpBuilder::InsertionGuard guard(b);
  SharewiseOp region = b.enterSharewise({elements, crossing.planes}, shares);
  region.setApart(true);
  Value row = region.getShareArguments()[0], planeRow = region.getShareArguments()[1];
  unsigned elementBits = 8 * elementBytes(cast<MemRefType>(row.getType()));
  unsigned halves = llvm::divideCeil(elementBits, kRegisterBits),
           width = bitsOf(crossing.value.getType());
  Transposition transposition(elementBits / halves, narrowest);
  for (unsigned half = 0, low = 0; half < halves; ++half, low += kRegisterBits) {
    auto wordAt = [&](unsigned number) {
      return arith::AddIOp::create(b, first, b.index(halves * number + half));
    };
    if (toPlanes)
      transposition.toPlanes(
          b, std::min(width - low, kRegisterBits), bits >> low,
          [&](unsigned number) {
            return LoadWordOp::create(b, b.getType<WordType>(kRegisterBits), row, wordAt(number));
          },
          [&](unsigned bit, Value word) {
            memref::StoreOp::create(b, word, planeRow, b.index(low + bit));
          });
    else
      transposition.fromPlanes(
          b, bits >> low,
          [&](unsigned bit) { return memref::LoadOp::create(b, planeRow, b.index(low + bit)); },
          [&](unsigned number, Value word) { StoreWordOp::create(b, word, row, wordAt(number)); });
  }
}

static uint64_t presentAmong(const Planes &planes) {
  uint64_t bits = 0;
  for (auto [bit, plane] : llvm::enumerate(planes))
    bits |= uint64_t{plane != 0} << bit;
  return bits;
}

void Slicer::buildPlanes(SharingBuilder &b, PlaneBuilder &builder, unsigned stage) {
  for (auto [number, input] : llvm::enumerate(inputs)) {
    if (uint64_t bits = circuit.requiredOf(number); bits && stageOf(input.value) + 1 == stage) {
      input.planes = newArray(b, llvm::bit_width(bits), kRegisterBits);
      transpose(b, input, /*toPlanes=*/true, bits, circuit.sharesReadOf(number));
    }
  }
  for (Crossing &output : outputs) {
    if (std::max(stageOf(output.value), 1U) != stage)
      continue;
    output.planes = builder.arrayWith(planes[output.value]);
    if (!output.planes) {
      output.planes = newArray(b, bitsOf(output.value.getType()), kRegisterBits);
      for (auto [bit, plane] : llvm::enumerate(planes[output.value]))
        if (plane)
          memref::StoreOp::create(b, builder.build(plane), output.planes,
                                  b.index(static_cast<int64_t>(bit)));
    }
    if (!output.direct)
      transpose(b, output, /*toPlanes=*/false, presentAmong(planes[output.value]),
                circuit.sharesOf(planes[output.value]));
  }
}

static Value fold(SharingBuilder &b, Operation *like, Value lhs, Value rhs) {
  return isa<XorOp>(like) ? b.bitXor(lhs, rhs) : b.bitAnd(lhs, rhs, allSharesOf(lhs.getType()));
}

/// The planes that the next strip starts from.
Values Slicer::buildReductions(SharingBuilder &b, PlaneBuilder &builder) {
  Values next;
  for (auto [op, term] : reductions) {
    for (Plane plane : planes[term]) {
      Value own = builder.build(plane);
      b.setLoc(op->getLoc());
      if (iterations % kLanes) {
        // Such a loop has only arrays of lanes, so lane i is bit i. The idle ones must change
        // nothing.
        Value idle =
            arith::SubIOp::create(b, b.constant(kLanes), b.castPublic(length, b.getI32Type()));
        Value busy = arith::ShRUIOp::create(b, b.constant(~0U), idle);
        own = AndOp::create(b, own, busy);
        if (isa<SecAndOp>(op))
          own = b.bitXor(own, arith::XOrIOp::create(b, busy, b.constant(~0U)));
      }
      next.push_back(fold(b, op, strips.getRegionIterArg(next.size()), own));
    }
  }
  return next;
}

/// The results of the loop.
Values Slicer::foldLanes(SharingBuilder &b) {
  Values results;
  auto plane = strips.result_begin();
  for (auto [reduction, first] : llvm::zip(reductions, loop.getInitArgs())) {
    b.setLoc(reduction.op->getLoc());
    unsigned bits = bitsOf(first.getType());
    Value whole;
    for (unsigned bit = 0; bit < bits; ++bit) {
      Value lanes = *plane++;
      for (unsigned half = kLanes / 2; half; half /= 2)
        lanes = fold(b, reduction.op, lanes, b.shiftRight(lanes, half));
      Value placed = b.shiftLeft(b.sized(b.sized(lanes, 1), bits), bit);
      whole = whole ? b.bitXor(whole, placed) : placed;
    }
    results.push_back(fold(b, reduction.op, first, whole));
  }
  return results;
}

void Slicer::rewrite(ArrayRef<AdderLoop> adderLoops) {
  SharingBuilder b(loop, anySharing);
  Values neutral;
  for (auto [op, term] : reductions)
    neutral.append(bitsOf(term.getType()),
                   b.literal(isa<XorOp>(op) ? 0 : lowBits(kLanes), b.boolean(kLanes)));
  strips = scf::ForOp::create(b, b.index(0), b.index(llvm::divideCeil(iterations, kLanes)),
                              b.index(1), neutral);
  b.setInsertionPointToStart(strips.getBody());
  Value done = arith::MulIOp::create(b, strips.getInductionVar(), b.index(kLanes));
  start = arith::AddIOp::create(b, done, b.index(affineOf(loop.getLowerBound()).constant));
  length = b.index(std::min<uint64_t>(iterations, kLanes));
  if (iterations > kLanes && iterations % kLanes) {
    Value left = arith::SubIOp::create(b, b.index(iterations), done);
    length = arith::SelectOp::create(
        b, arith::CmpIOp::create(b, arith::CmpIPredicate::ult, left, length), left, length);
  }
  for (auto &[value, array] : laneArrays)
    array = newArray(b, kLanes, llvm::alignTo(bitsOf(value.getType()), kRegisterBits));
  PlaneBuilder builder(
      b, circuit, adderLoops, [&](unsigned source) { return inputs[source].planes; },
      [&](unsigned elements) { return newArray(b, elements, kRegisterBits); });
  for (unsigned stage = 0; stage <= lastStage; ++stage)
    stage % 2 ? buildPlanes(b, builder, stage) : buildLanes(b, stage);
  for (const Crossing &output : outputs)
    if (output.direct)
      transpose(b, output, /*toPlanes=*/false, presentAmong(planes[output.value]),
                allSharesOf(output.value.getType()));
  if (!reductions.empty())
    scf::YieldOp::create(b, buildReductions(b, builder));
  b.setInsertionPointAfter(strips);
  loop.replaceAllUsesWith(foldLanes(b));
  loop.erase();
}
