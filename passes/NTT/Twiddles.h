//===- Twiddles.h - The factors of a butterfly, masks included ------------===//

#pragma once

#include "passes/Analysis/Butterflies.h"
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

/// A mask is kept as its exponent, so that masking a factor costs a sum and one lookup.
class Twiddles {
public:
  Twiddles(TransformBuilder &b, TransformOp transform, const Layers &layers, Block *scope,
           Sampler &sampler);

  bool isMasked(size_t layer) const { return layers[layer].masks || masksBefore(layer); }
  /// How many neighbouring butterflies always have the same factors.
  uint32_t stretchOf(size_t layer) const;

  /// Draws the masks of the layer's results.
  void drawMasks(size_t layer);
  Factors factorsAt(size_t layer, const Position &at);

private:
  uint32_t masksBefore(size_t layer) const { return layer ? layers[layer - 1].masks : 0; }
  /// How many neighbouring positions carry one of so many masks.
  uint32_t reachOf(uint32_t masks) const { return masks ? length / masks : length; }
  unsigned maskBytes() const { return powers.size() <= 256 ? 1 : 2; }
  Value maskAt(size_t layer, const Position &at);
  Value entryAt(const Layer &layer, const Position &at,
                function_ref<uint32_t(uint32_t)> ofExponent);
  uint32_t factorOf(uint32_t exponent, uint32_t times) const;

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
