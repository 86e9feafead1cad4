//===- ExpandTransforms.cpp - From butterflies to sharewise loops ---------===//

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/NTT/Field.h"
#include "passes/NTT/Twiddles.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_EXPANDTRANSFORMS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

// A *stage* loads and stores each coefficient once, for one layer or for two. A *unit* is the two
// or four positions that it has in registers at a time.

struct Stage {
  size_t first, count;
  /// The distance between the positions of a unit.
  uint32_t span;

  uint32_t size() const { return 1U << count; }
  auto layers() const { return llvm::seq(first, first + count); }
};

using UnitFactors = std::map<Group, Factors>;

/// Builds the loops that take one share through a transform. `from` and `to` are rows, and may be
/// one. `to` must hold zeros or shares of its own index.
class SweepBuilder {
public:
  SweepBuilder(TransformBuilder &b, TransformOp transform, const Layers &layers, Value from,
               Value to)
      : b(b), layers(layers), q(transform.getModulus()), length(transform.getLength()),
        bytes(elementBytes(transform.getInput().getType())), shuffle(transform.getShuffle()),
        from(from), to(to), sampler(b, b.getBlock()),
        twiddles(b, transform, layers, b.getBlock(), sampler), stored{nullptr, q - 1, true} {}

  void run() {
    SmallVector<Stage> stages = plan();
    for (auto [number, stage] : llvm::enumerate(stages)) {
      next = number + 1 < stages.size() ? std::optional(stages[number + 1]) : std::nullopt;
      b.setLoc(layers[stage.first].loc);
      written = {nullptr, 0, true};
      build(stage);
      stored = written;
      from = to;
    }
  }

private:
  /// Masks and shuffles are for each layer alone, and their factors would not fit in registers.
  bool mayMerge(size_t first) const {
    auto isPlain = [&](size_t layer) {
      return !twiddles.isMasked(layer) && twiddles.stretchOf(layer) == layers[layer].span;
    };
    auto [small, large] = std::minmax(layers[first].span, layers[first + 1].span);
    return shuffle == Shuffle::None && large == 2 * small && isPlain(first) && isPlain(first + 1);
  }

  /// A layer that is left alone is the last, whose reductions need the most registers.
  SmallVector<Stage> plan() const {
    SmallVector<Stage> stages;
    for (size_t first = 0; first < layers.size(); first += stages.back().count) {
      if (first + 1 < layers.size() && mayMerge(first))
        stages.push_back({first, 2, std::min(layers[first].span, layers[first + 1].span)});
      else
        stages.push_back({first, 1, layers[first].span});
    }
    return stages;
  }

  /// How many neighbouring butterflies change places with each other.
  uint32_t togetherIn(const Stage &stage) const {
    if (shuffle == Shuffle::Group && stage.span > 1)
      return stage.span;
    return shuffle == Shuffle::Group || shuffle == Shuffle::Full ? length / 2 : 1;
  }

  UnitFactors factorsAt(const Stage &stage, const Position &at) {
    if (twiddles.isMasked(stage.first))
      return {{{stage.first, 0}, twiddles.maskedFactorsAt(stage.first, at)}};
    SmallVector<Group> groups;
    for (size_t layer : stage.layers())
      for (uint32_t offset = 0; offset < stage.size() * stage.span;
           offset += 2 * layers[layer].span)
        groups.emplace_back(layer, offset);
    UnitFactors factors;
    for (auto [group, own] : llvm::zip(groups, twiddles.plainFactorsAt(groups, at)))
      factors[group] = own;
    return factors;
  }

  /// Whether a register can hold two neighbours throughout the layer.
  bool hasTwoLanes(size_t layer) const {
    return shuffle == Shuffle::None && bytes == 2 && Field::bytesFor(q) == 2 &&
           twiddles.stretchOf(layer) > 1;
  }

  /// What the first layer adds to its lower operands, from which all later values inherit it.
  std::optional<uint32_t> biasIn(const Stage &stage, const Field &field) const {
    auto keepsBias = [&](size_t layer) {
      return hasTwoLanes(layer) && !twiddles.isMasked(layer) &&
             layers[layer].kind == Butterfly::CooleyTukey;
    };
    if (stage.first == 0 && layers.size() > 1 && llvm::all_of(llvm::seq(layers.size()), keepsBias))
      return field.biasFor(stored.most, layers.size() - 1);
    return std::nullopt;
  }

  /// They share the cost of the loop, and of constants that get no register of their own. Longer
  /// units gain less for their code.
  uint32_t unitsPerIteration(const Stage &stage) const {
    if (shuffle == Shuffle::FineBitwise)
      return 1;
    bool masksEach = twiddles.isMasked(stage.first) &&
                     twiddles.stretchOf(stage.first) < std::max(togetherIn(stage), 2U);
    return masksEach || shuffle == Shuffle::Fine ? 2 : 4;
  }

  void build(const Stage &stage) {
    uint32_t units = length / stage.size(), together = togetherIn(stage);
    uint32_t stretch = std::min(twiddles.stretchOf(stage.first), stage.span);
    uint32_t perIteration = unitsPerIteration(stage);
    twiddles.drawMasks(stage.first);
    if (together > 1)
      sampler.permute(units, stage.span, together);
    else if (shuffle != Shuffle::None)
      sampler.drawBytes(units);
    if (stretch < together)
      return b.forEach({}, 1, units, perIteration, [&](const Position &number) {
        Value position = sampler.positionAt(b.divided(number));
        buildUnit(stage, factorsAt(stage, {{{position, 1, length}}}), position, 1);
      });

    // A loop each for groups, stretches and units keeps every address linear in the counters.
    unsigned lanes = hasTwoLanes(stage.first) && stretch > 1 ? 2 : 1;
    auto buildStretch = [&](const Position &start) {
      UnitFactors factors = factorsAt(stage, start);
      b.forEach(start, lanes, stretch, perIteration,
                [&](const Position &at) { buildInStretch(stage, factors, at, lanes); });
    };
    b.forEach({}, stage.size() * stage.span, length, lanes * perIteration / stage.span,
              [&](const Position &group) {
                b.forEach(group, stretch, stage.span, lanes * perIteration / stretch, buildStretch);
              });
  }

  /// The unit at `at`, or the one that a shuffle puts in its place.
  void buildInStretch(const Stage &stage, const UnitFactors &factors, const Position &at,
                      unsigned lanes) {
    if (shuffle == Shuffle::None)
      return buildUnit(stage, factors, b.divided(at, lanes), lanes);
    Value number = b.divided(at.without(stage.span));
    if (shuffle == Shuffle::Fine || shuffle == Shuffle::FineBitwise)
      return buildInRandomOrder(stage, factors, b.divided(at), sampler.byteAt(number));
    buildUnit(stage, factors, togetherIn(stage) > 1 ? sampler.positionAt(number) : b.divided(at),
              1);
  }

  Residue load(Value index, unsigned lanes) {
    return {b.load(from, index, lanes * bytes), stored.most, stored.isCanonical, stored.bias};
  }

  void store(Value word, Value index, unsigned lanes) {
    kSameShareAttr.set(b.store(word, to, index, lanes * bytes));
  }

  /// After the values, a factor's load takes one cycle. Straight after its index it takes three.
  void loadFactorsHere(const Factors &own) {
    for (Value factor : {own.first, own.second, own.third, own.fourth, own.quotient})
      if (auto load = factor ? factor.getDefiningOp<memref::LoadOp>() : nullptr;
          load && load->use_empty() && load->getBlock() == b.getBlock())
        load->moveBefore(b.getBlock(), b.getInsertionPoint());
  }

  /// `index` counts in what one register holds.
  void buildUnit(const Stage &stage, const UnitFactors &factors, Value index, unsigned lanes) {
    auto indices = llvm::map_to_vector(llvm::seq(stage.size()), [&](uint32_t member) {
      return b.add(index, member * stage.span / lanes);
    });
    // Only the upper address of a shuffled butterfly takes a sum, which would part the two loads.
    auto members = llvm::to_vector(llvm::seq(stage.size()));
    if (togetherIn(stage) > 1)
      std::ranges::reverse(members);
    SmallVector<Residue> values(stage.size());
    for (uint32_t member : members)
      values[member] = load(indices[member], lanes);
    compute(stage, factors, values, lanes);
    for (uint32_t member : members)
      store(values[member].word, indices[member], lanes);
  }

  /// Bit 0 of `bits` orders the loads, and bit 1 the stores.
  void buildInRandomOrder(const Stage &stage, const UnitFactors &factors, Value index, Value bits) {
    auto inOrder = [&](Value bit) {
      Value detour = b.compute<arith::MulIOp>(bit, stage.span);
      Value first = b.compute<arith::AddIOp>(index, detour);
      return std::pair(first, b.add(b.compute<arith::SubIOp>(index, detour), stage.span));
    };
    Value loadBit = b.compute<arith::AndIOp>(bits, 1);
    auto [firstLoad, secondLoad] = inOrder(loadBit);
    std::array values{load(firstLoad, 1), load(secondLoad, 1)};
    swapIf(loadBit, values[0].word, values[1].word);
    compute(stage, factors, values, 1);
    Value storeBit = b.compute<arith::AndIOp>(b.compute<arith::ShRUIOp>(bits, 1), 1);
    swapIf(storeBit, values[0].word, values[1].word);
    auto [firstStore, secondStore] = inOrder(storeBit);
    store(values[0].word, firstStore, 1);
    store(values[1].word, secondStore, 1);
  }

  /// A mask of all zeros or all ones shows in a single trace. In `fine_bitwise`, `bit` decides only
  /// one bit of each mask, and of each change to x and y.
  void swapIf(Value bit, Value &x, Value &y) {
    using enum Opcode;
    // As a word, the bit is out of reach of a C compiler, which might branch on it.
    Value flag = b.resize(bit, kRegisterBits, /*exact=*/true);
    Value difference = b.apply(Xor, x, y);
    auto swapUnder = [&](Value mask) {
      Value change = b.apply(And, difference, mask);
      x = b.apply(Xor, x, change);
      y = b.apply(Xor, y, change);
    };
    if (shuffle == Shuffle::Fine)
      return swapUnder(b.apply(Sub, b.constant(0), flag));
    for (unsigned place = 0; place < 8 * bytes; ++place)
      swapUnder(b.apply(Shl, flag, place));
  }

  /// The most that a stored value may be, for the next stage to need no reduction of its own.
  uint64_t roomFor(const Field &field) const {
    uint64_t room = field.capacity();
    for (size_t layer : llvm::reverse(next->layers()))
      room = layers[layer].kind == Butterfly::GentlemanSande ? room / 2
             : twiddles.isMasked(layer) ? field.capacity()
                                        : room - std::min(room, field.productBound());
    return std::max(room, field.productBound());
  }

  void compute(const Stage &stage, const UnitFactors &factors, MutableArrayRef<Residue> values,
               unsigned lanes) {
    Field field(b, q, lanes);
    bool mustBeCanonical = !next || bytes != Field::bytesFor(q);
    if (std::optional<uint32_t> bias = biasIn(stage, field))
      for (uint32_t member = 0; member < values.size(); ++member)
        if (!(member * stage.span & layers[stage.first].span))
          values[member] = field.withBias(values[member], *bias);
    for (size_t layer : stage.layers()) {
      uint32_t apart = layers[layer].span / stage.span;
      bool isLast = layer + 1 == stage.first + stage.count;
      for (uint32_t lower = 0; lower < values.size(); ++lower) {
        if (lower & apart)
          continue;
        const Factors &own = factors.at({layer, (lower & -apart) * stage.span});
        if (shuffle != Shuffle::Fine && shuffle != Shuffle::FineBitwise)
          loadFactorsHere(own);
        butterfly(field, layers[layer].kind, own, values[lower], values[lower + apart],
                  isLast && mustBeCanonical);
      }
    }
    for (Residue &value : values) {
      if (mustBeCanonical)
        value = field.canonical(value);
      else if (value.most > roomFor(field))
        value = field.reduce(value);
      written.most = std::max(written.most, value.most);
      written.isCanonical &= value.isCanonical;
      written.bias = value.bias;
    }
  }

  static void butterfly(Field &field, Butterfly kind, const Factors &factors, Residue &x,
                        Residue &y, bool wantsCanonical) {
    if (kind == Butterfly::GentlemanSande) {
      auto [sum, difference] = field.sumAndDifference(x, field.multiply(y, factors.third));
      x = field.multiply(sum, factors.first, wantsCanonical);
      y = field.multiply(difference, factors.second, wantsCanonical);
      return;
    }
    if (wantsCanonical && !factors.fourth && field.mayAddFractions()) {
      std::tie(x, y) = field.canonicalSumAndDifference(x.withBiasInBound(), factors.first,
                                                       y.withBiasInBound(), factors.second);
      return;
    }
    if (factors.isRatio) {
      std::tie(x, y) = field.canonicalSumAndDifference(x, y, factors.quotient, factors.second);
      return;
    }
    if (x.bias || factors.quotient) {
      std::tie(x, y) = field.addAndSubtractProduct(x, y, factors.second, factors.quotient);
      return;
    }
    Residue left = field.multiply(x, factors.first), right = field.multiply(y, factors.second);
    if (!factors.fourth) {
      std::tie(x, y) = field.sumAndDifference(left, right);
      return;
    }
    Residue sum = field.sum(left, right);
    left = field.multiply(x, factors.third);
    y = field.difference(left, field.multiply(y, factors.fourth));
    x = sum;
  }

  TransformBuilder &b;
  const Layers &layers;
  uint32_t q, length;
  unsigned bytes;
  Shuffle shuffle;
  Value from, to;
  Sampler sampler;
  Twiddles twiddles;
  /// The range of what this stage loads, and of what it has stored so far.
  Residue stored, written{};
  std::optional<Stage> next;
};

/// A shuffled store cannot zero its word first, since the checker could not tell that it did. So
/// the output starts with nothing in it that a share may not overwrite. Returns the array to start
/// from.
Value prepareOutput(TransformBuilder &b, TransformOp transform) {
  Value output = transform.getOutput(), input = transform.getInput();
  if (output == input)
    return output;
  if (!mayAlias(output, input)) {
    if (!isUnmasked(transform))
      WipeOp::create(b, output, IntegerAttr());
    return input;
  }
  b.repeat(cast<MemRefType>(input.getType()).getNumElements(), [&](Value number) {
    Value index = arith::IndexCastOp::create(b, b.getIndexType(), number);
    memref::StoreOp::create(b, memref::LoadOp::create(b, input, index), output, index);
  });
  return output;
}

void expand(TransformBuilder &b, TransformOp transform, const Layers &layers) {
  llvm::SmallSetVector<Value, 2> arrays;
  arrays.insert(prepareOutput(b, transform));
  arrays.insert(transform.getOutput());
  auto region = SharewiseOp::create(b, TypeRange(), arrays.getArrayRef());
  region.setApart(true);
  b.setInsertionPointToEnd(region.getBody());
  b.setInsertionPoint(YieldOp::create(b));
  SweepBuilder(b, transform, layers, region.getShareArguments().front(),
               region.getShareArguments().back())
      .run();
  transform.erase();
}

/// The checker cannot follow the range of a share through a shuffle, or through Montgomery's
/// product by a masked factor.
bool hidesRanges(TransformOp transform, const Layers &layers) {
  return transform.getShuffle() != Shuffle::None ||
         (Field::bytesFor(transform.getModulus()) == 4 &&
          llvm::any_of(layers, std::mem_fn(&Layer::masks)));
}

/// Reduces each share mod one of the `moduli` before a gadget gets it, in a way that suits any
/// word.
void reduceOperandsOfGadgets(ModuleOp module, const DenseSet<uint32_t> &moduli) {
  module.walk([&](Operation *op) {
    if (!isa<RefreshOp, DeclassifyOp, SecMulOp, ConvertOp, UnpackOp>(op) ||
        op->getParentOfType<LeafOp>())
      return;
    for (OpOperand &operand : op->getOpOperands()) {
      auto type = dyn_cast<ModQType>(operand.get().getType());
      if (!type || type.getShares() == 1 || !moduli.contains(type.getModulus()))
        continue;
      WordBuilder b(op);
      auto region = SharewiseOp::create(b, TypeRange(type), ValueRange(operand.get()));
      b.setInsertionPointToEnd(region.getBody());
      Value word = b.resize(region.getShareArguments().front(), kRegisterBits);
      YieldOp::create(b,
                      b.apply(Opcode::Mul, word, b.constant(1), type.getBits(), type.getModulus()));
      operand.set(region.getResult(0));
    }
  });
}

struct ExpandTransforms : impl::ExpandTransformsBase<ExpandTransforms> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<TransformOp> transforms;
    module.walk<WalkOrder::PreOrder>([&](TransformOp transform) {
      transforms.push_back(transform);
      return WalkResult::skip();
    });
    SymbolTable symbols(module);
    func::FuncOp entry = entryOf(module);
    std::string tableName = ((entry ? entry.getName() : "transform") + "_twiddles").str();
    DenseSet<uint32_t> hidden;
    for (TransformOp transform : transforms) {
      FailureOr<Layers> layers = layersOf(transform);
      if (failed(layers))
        return signalPassFailure();
      if (llvm::is_contained({Shuffle::Full, Shuffle::Group}, transform.getShuffle()))
        setInterfaceField(module, "shuffle_bias",
                          StringAttr::get(&getContext(), "2^-" + Twine(kBiasBits)));
      if (hidesRanges(transform, *layers) && !isUnmasked(transform))
        hidden.insert(transform.getModulus());
      TransformBuilder b(transform, symbols, tableName);
      expand(b, transform, *layers);
    }
    reduceOperandsOfGadgets(module, hidden);
  }
};

} // namespace
} // namespace maskc
