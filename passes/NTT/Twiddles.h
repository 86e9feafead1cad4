//===- Twiddles.h - The factors of a butterfly, masks included ------------===//

#pragma once

#include "passes/Analysis/Butterflies.h"
#include "passes/NTT/Field.h"
#include "passes/NTT/Sampler.h"

namespace maskc::mask {

/// What each value of one butterfly is multiplied by. A null factor is 1.
///
/// Cooley-Tukey gives a `first` + b `second` and a `third` - b `fourth`; if its results carry one
/// mask, the last two are the first two, and are null. Gentleman-Sande multiplies b by `third`, and
/// then gives (a + b) `first` and (a - b) `second`.
struct Factors {
  Value first, second, third, fourth;
  /// The high word of `Field::ratioOf`, which makes the product by `second` Shoup's.
  Value quotient;
  /// Whether `second` is the low word of that ratio instead.
  bool isRatio = false;
};

/// A layer, and the first position of one of its groups within a unit.
using Group = std::pair<size_t, uint32_t>;

/// How many neighbouring butterflies of a group always have the same exponent.
inline uint32_t steadyRunOf(const Layer &layer) {
  uint32_t run = layer.span;
  for (size_t position = 1; position < layer.exponents.size(); ++position)
    if (layer.exponents[position] != layer.exponents[position - 1])
      run = std::min<uint32_t>(run, position & -position);
  return run;
}

/// A mask is kept as its exponent, so that masking a factor costs a sum and one lookup.
class Twiddles {
public:
  Twiddles(TransformBuilder &b, TransformOp transform, const Layers &layers, Block *scope,
           Sampler &sampler)
      : b(b), layers(layers), q(transform.getModulus()), length(transform.getLength()),
        scale(transform.getScale()), isShuffled(transform.getShuffle() != Shuffle::None), powers{1},
        masks{Buffer(b, scope), Buffer(b, scope)} {
    for (uint32_t order = transform.getRootOrder(); powers.size() < order;)
      powers.push_back(uint64_t{powers.back()} * transform.getRoot() % q);
    if (llvm::any_of(layers, std::mem_fn(&Layer::hasRandomMasks)))
      randomShift = sampler.drawBelow(llvm::Log2_32(length) + 1);
    if (uint32_t all = masksUpTo(layers.size()); all && drawsAtOnce())
      masks[0].fill(all * maskBytes());
  }

  bool isMasked(size_t layer) const { return layers[layer].masks || masksBefore(layer); }

  /// How many neighbouring butterflies always have the same factors.
  uint32_t stretchOf(size_t layer) const {
    return std::min(
        {steadyRunOf(layers[layer]), reachOf(masksBefore(layer)), reachOf(layers[layer].masks)});
  }

  /// Draws the masks of the layer's results, unless all are drawn already.
  void drawMasks(size_t layer) {
    if (uint32_t count = layers[layer].masks; count && !drawsAtOnce())
      masks[layer % 2].fill(count * maskBytes());
  }

  /// Of each of the `groups` of the unit at `at`, whose layers have no masks.
  SmallVector<Factors> plainFactorsAt(ArrayRef<Group> groups, const Position &at) {
    uint32_t step = 1;
    for (size_t layer : llvm::make_first_range(groups))
      step = std::max(step, stepOf(layers[layer]));
    SmallVector<std::vector<uint32_t>> columns;
    for (auto [layer, offset] : groups) {
      std::vector<uint32_t> factors, quotients;
      for (uint32_t position = offset; position < length; position += step) {
        uint32_t exponent = layers[layer].exponents[position];
        uint32_t w = powers[exponent];
        auto [high, low] = Field::ratioOf(w, q);
        factors.push_back(suitsRatios(layer)  ? low
                          : suitsShoup(layer) ? (w > q / 2 ? w - q : w)
                                              : factorOf(exponent, scaleOf(layer)));
        quotients.push_back(high);
      }
      columns.push_back(factors);
      if (suitsShoup(layer))
        columns.push_back(quotients);
    }
    Values row = b.lookUpRow(columns, b.divided(at, step));
    const Value *next = row.begin();
    return llvm::map_to_vector(llvm::make_first_range(groups), [&](size_t layer) {
      return Factors{.first = scaleOf(layer) == 1 ? nullptr : b.constant(factorOf(0, scale)),
                     .second = *next++,
                     .quotient = suitsShoup(layer) ? *next++ : nullptr,
                     .isRatio = suitsRatios(layer)};
    });
  }

  Factors maskedFactorsAt(size_t layer, const Position &at) {
    const Layer &own = layers[layer];
    uint32_t times = scaleOf(layer);
    // The paper's names: the operands carry the masks i and j, and the results k and l.
    bool inputsDiffer = reachOf(masksBefore(layer)) <= own.span;
    bool outputsDiffer = reachOf(own.masks) <= own.span;
    Value x = exponentAt(own, at);
    Value i = layer ? maskAt(layer - 1, at) : nullptr;
    Value j = inputsDiffer ? maskAt(layer - 1, at + own.span) : i;
    Value k = maskAt(layer, at), l = outputsDiffer ? maskAt(layer, at + own.span) : k;
    auto less = [&](Value plus, Value minus) {
      plus = plus ? plus : b.constant(0);
      return minus ? b.compute<arith::SubIOp>(plus, minus) : plus;
    };
    auto power = [&](Value exponent, uint32_t multiplier) {
      auto table = llvm::map_to_vector(llvm::seq<uint32_t>(powers.size()),
                                       [&](uint32_t entry) { return factorOf(entry, multiplier); });
      return b.lookUp(table, b.compute<arith::AndIOp>(exponent, powers.size() - 1));
    };
    auto twiddled = [&](Value exponent) {
      return power(b.compute<arith::AddIOp>(exponent, x), times);
    };

    if (own.kind == Butterfly::GentlemanSande)
      return {power(less(k, i), times), twiddled(less(l, i)),
              inputsDiffer ? power(less(i, j), 1) : nullptr};
    if (!outputsDiffer)
      return {power(less(k, i), times), twiddled(less(k, j))};
    Value removed = j ? less(j, x) : nullptr;
    auto ofSecond = [&](Value mask) {
      return j ? power(less(mask, removed), times) : twiddled(mask);
    };
    return {power(less(k, i), times), ofSecond(k), power(less(l, i), times), ofSecond(l)};
  }

private:
  /// Shoup's product saves a step where it adds to a value on its way, but takes two factors.
  bool suitsShoup(size_t layer) const {
    return Field::bytesFor(q) == 4 && !isShuffled && scaleOf(layer) == 1 &&
           layers[layer].kind == Butterfly::CooleyTukey;
  }
  /// Ratios give canonical results at once.
  bool suitsRatios(size_t layer) const {
    return suitsShoup(layer) && layer + 1 == layers.size() && Field::mayAddRatios(q);
  }
  uint32_t scaleOf(size_t layer) const { return layer + 1 == layers.size() ? scale : 1; }
  uint32_t masksUpTo(size_t end) const {
    return llvm::sum_of(
        llvm::map_range(ArrayRef(layers).take_front(end), std::mem_fn(&Layer::masks)));
  }
  /// A call of the random source costs as much as several words. Many masks would cost stack.
  bool drawsAtOnce() const {
    constexpr uint32_t kMostBytes = 256;
    return masksUpTo(layers.size()) * maskBytes() <= kMostBytes;
  }
  uint32_t masksBefore(size_t layer) const { return layer ? layers[layer - 1].masks : 0; }
  /// How many neighbouring positions carry one of so many masks.
  uint32_t reachOf(uint32_t masks) const { return masks ? length / masks : length; }
  unsigned maskBytes() const { return powers.size() <= 256 ? 1 : 2; }
  Value maskAt(size_t layer, const Position &at) {
    const Layer &own = layers[layer];
    if (!own.masks)
      return nullptr;
    Value index = b.divided(at, reachOf(own.masks));
    if (own.hasRandomMasks)
      index = b.compute<arith::ShRUIOp>(index, randomShift);
    if (drawsAtOnce())
      return b.load(masks[0].array, b.add(index, masksUpTo(layer)), maskBytes());
    return b.load(masks[layer % 2].array, index, maskBytes());
  }

  /// How many neighbouring positions always have the same exponent.
  static uint32_t stepOf(const Layer &layer) {
    uint32_t run = steadyRunOf(layer);
    return run == layer.span ? 2 * run : run;
  }

  Value exponentAt(const Layer &layer, const Position &at) {
    uint32_t step = stepOf(layer);
    std::vector<uint32_t> table;
    for (uint32_t position = 0; position < length; position += step)
      table.push_back(layer.exponents[position]);
    return b.lookUp(table, b.divided(at, step));
  }

  uint32_t factorOf(uint32_t exponent, uint32_t times) const {
    return Field::factorOf(uint64_t{powers[exponent]} * times % q, q);
  }

  TransformBuilder &b;
  const Layers &layers;
  uint32_t q, length, scale;
  bool isShuffled;
  std::vector<uint32_t> powers;
  /// For even and odd layers, or the first for all.
  std::array<Buffer, 2> masks;
  /// With random masks, 2 to this power is their reach.
  Value randomShift;
};

} // namespace maskc::mask
