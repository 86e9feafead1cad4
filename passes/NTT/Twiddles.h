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
};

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
        scale(transform.getScale()), powers{1}, masks{Buffer(b, scope), Buffer(b, scope)} {
    for (uint32_t order = transform.getRootOrder(); powers.size() < order;)
      powers.push_back(uint64_t{powers.back()} * transform.getRoot() % q);
    if (llvm::any_of(layers, std::mem_fn(&Layer::hasRandomMasks)))
      randomShift = sampler.drawBelow(llvm::Log2_32(length) + 1);
  }

  bool isMasked(size_t layer) const { return layers[layer].masks || masksBefore(layer); }

  /// How many neighbouring butterflies always have the same factors.
  uint32_t stretchOf(size_t layer) const {
    return std::min(
        {steadyRunOf(layers[layer]), reachOf(masksBefore(layer)), reachOf(layers[layer].masks)});
  }

  /// Draws the masks of the layer's results.
  void drawMasks(size_t layer) {
    if (uint32_t count = layers[layer].masks)
      masks[layer % 2].fill(count * maskBytes());
  }

  Factors factorsAt(size_t layer, const Position &at) {
    const Layer &own = layers[layer];
    uint32_t times = layer + 1 == layers.size() ? scale : 1;
    if (!isMasked(layer))
      return {times == 1 ? nullptr : b.constant(factorOf(0, times)),
              entryAt(own, at, [&](uint32_t exponent) { return factorOf(exponent, times); })};

    // The paper's names: the operands carry the masks i and j, and the results k and l.
    bool inputsDiffer = reachOf(masksBefore(layer)) <= own.span;
    bool outputsDiffer = reachOf(own.masks) <= own.span;
    Value x = entryAt(own, at, [](uint32_t exponent) { return exponent; });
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
    return b.load(masks[layer % 2].array, index, maskBytes());
  }

  Value entryAt(const Layer &layer, const Position &at,
                function_ref<uint32_t(uint32_t)> ofExponent) {
    uint32_t run = steadyRunOf(layer), step = run == layer.span ? 2 * run : run;
    std::vector<uint32_t> table;
    for (uint32_t position = 0; position < length; position += step)
      table.push_back(ofExponent(layer.exponents[position]));
    return b.lookUp(table, b.divided(at, step));
  }

  uint32_t factorOf(uint32_t exponent, uint32_t times) const {
    return Field::factorOf(uint64_t{powers[exponent]} * times % q, q);
  }

  TransformBuilder &b;
  const Layers &layers;
  uint32_t q, length, scale;
  std::vector<uint32_t> powers;
  /// For even and odd layers.
  std::array<Buffer, 2> masks;
  /// With random masks, 2 to this power is their reach.
  Value randomShift;
};

} // namespace maskc::mask
