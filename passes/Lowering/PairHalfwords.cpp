//===- PairHalfwords.cpp - Sums of products of halfwords ------------------===//
// Only sharewise code is changed. One probe there reveals a share of all that it reads, so its sums
// may be regrouped, and two of its elements may share a register.

#include "passes/Lowering/Halfwords.h"
#include "passes/Lowering/Sharewise.h"
#include "passes/Passes.h"
#include "passes/Utils/Cleanup.h"

namespace maskc {
#define GEN_PASS_DEF_PAIRHALFWORDS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// The instructions take a half from here on to be negative.
constexpr uint32_t kSign = 1 << 15;
/// An unsigned factor costs a sum three more instructions, and saves it one for two products.
constexpr size_t kFewestUnsigned = 3;

/// Each operation mod q has become a domain, which says nothing new within a sharewise one.
void joinDomains(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](DomainOp inner) {
    if (!isSharewise(inner))
      return;
    Operation *yield = inner.getBody()->getTerminator();
    rewriter.inlineBlockBefore(inner.getBody(), inner);
    rewriter.replaceOp(inner, yield->getOperands());
    rewriter.eraseOp(yield);
  });
}

/// Its terms add up to the result of `root`, mod 2^bits.
struct Sum {
  Operation *root;
  unsigned bits;
  /// In the order of the code.
  SmallVector<Operation *> products;
  Values others;
};

/// A factor: the half of a pair, or else the bottom half of `value`.
struct Half {
  Value value;
  uint32_t most;
  LoadPair *pair = nullptr;
  bool isTop = false;

  Value word() const { return pair ? pair->word : value; }
};

/// What one instruction adds: a product, or with `isDual` that of the other halves too.
struct Step {
  /// The later of its products.
  Operation *place;
  /// If only one is unsigned, it is `y`. Their `most` covers both products.
  Half x, y;
  bool isDual = false;
};

/// Adds up products, in two words if one could overflow: that would set the sticky flag Q, which
/// would then depend on every share in turn.
class Accumulator {
public:
  Accumulator(Value start, bool isLong) : total(start), isLong(isLong) {}

  Value total;

  void addBoth(WordBuilder &b, Value x, Value y, bool isCrossed) {
    using enum Dsp;
    if (!isLong)
      return add(b, isCrossed ? SMUADX : SMUAD, isCrossed ? SMLADX : SMLAD, x, y);
    Value zero = b.resize(b.constant(0), kRegisterBits);
    auto sum = DspOp::create(b, isCrossed ? SMLALDX : SMLALD,
                             ValueRange{x, y, total ? total : zero, high ? high : zero});
    total = sum.getResult(0);
    high = sum.getResult(1);
  }

  void addOne(WordBuilder &b, Half x, Half y) {
    using enum Dsp;
    if (x.isTop)
      std::swap(x, y);
    constexpr std::array kAlone{SMULBB, SMULBT, SMULTT}, kAdding{SMLABB, SMLABT, SMLATT};
    add(b, kAlone[x.isTop + y.isTop], kAdding[x.isTop + y.isTop], x.word(), y.word());
  }

private:
  void add(WordBuilder &b, Dsp alone, Dsp adding, Value x, Value y) {
    if (total && !isLong) {
      total = DspOp::create(b, adding, ValueRange{x, y, total}).getResult(0);
      return;
    }
    Value product = DspOp::create(b, alone, ValueRange{x, y}).getResult(0);
    total = total ? b.apply(Opcode::Add, total, product, kRegisterBits) : product;
  }

  Value high;
  bool isLong;
};

class Pairing {
public:
  explicit Pairing(func::FuncOp function) {
    function.walk([&](Block *block) {
      if (!block->empty() && isSharewise(&block->front()))
        findSums(*block);
    });
    if (sums.empty())
      return;
    function.walk([&](Block *block) {
      findPairs(*block, [&](Operation *load) { return maskOf(load); }, pairs);
    });
    while (dropUnsuitedPairs())
      continue;
  }

  /// Whether anything has changed.
  bool apply() {
    loadWords(pairs);
    // A sum may be a term or a factor of a later one, which must still find it.
    SmallVector<std::pair<Operation *, Value>> results;
    for (const Sum &sum : sums)
      if (SmallVector<Step> steps = stepsOf(sum); !steps.empty())
        results.emplace_back(sum.root, build(sum, steps));
    for (auto [root, result] : results)
      root->getResult(0).replaceAllUsesWith(result);
    return !pairs.empty();
  }

private:
  static bool is(Operation *op, Opcode opcode) {
    auto word = dyn_cast_if_present<BinaryWordOp>(op);
    return word && word.getOpcode() == opcode && !word.getModulus();
  }

  void findSums(Block &block) {
    DenseSet<Operation *> absorbed;
    for (Operation &root : llvm::reverse(block)) {
      if (absorbed.contains(&root) || (!is(&root, Opcode::Add) && !is(&root, Opcode::Mul)))
        continue;
      Sum sum{&root, bitsOf(root.getResult(0).getType()), {}, {}};
      for (Values terms{root.getResult(0)}; !terms.empty();) {
        Value term = terms.pop_back_val();
        Operation *op = term.getDefiningOp();
        bool isOwn = op == &root || (op && op->getBlock() == &block && term.hasOneUse());
        bool keepsBits = isOwn && bitsOf(term.getType()) >= sum.bits;
        auto resize = dyn_cast_if_present<WordResizeOp>(op);
        if (isOwn && resize && (keepsBits || resize.getExact())) {
          terms.push_back(resize.getInput());
        } else if (keepsBits && is(op, Opcode::Add)) {
          absorbed.insert(op);
          llvm::append_range(terms, op->getOperands());
        } else if (keepsBits && is(op, Opcode::Mul)) {
          absorbed.insert(op);
          sum.products.push_back(op);
        } else {
          sum.others.push_back(term);
        }
      }
      llvm::sort(sum.products, std::mem_fn(&Operation::isBeforeInBlock));
      products.insert_range(sum.products);
      if (!sum.products.empty())
        sums.push_back(std::move(sum));
    }
  }

  /// The bits of a load that are used, if only products use them, and all the same ones.
  std::optional<uint32_t> maskOf(Operation *load) const {
    std::optional<uint32_t> mask;
    for (Values copies{load->getResult(0)}; !copies.empty();) {
      Value copy = copies.pop_back_val();
      for (Operation *user : copy.getUsers()) {
        if (bitsKeptBy(user))
          copies.push_back(user->getResult(0));
        else if (uint32_t own = bitsIn(copy).mask;
                 products.contains(user) && mask.value_or(own) == own)
          mask = own;
        else
          return std::nullopt;
      }
    }
    return mask;
  }

  Half halfOf(Value value) const {
    Bits bits = bitsIn(value);
    LoadPair *pair = pairOf.lookup(bits.source.getDefiningOp());
    return {value, bits.most, pair, pair && pair->loads[1] == bits.source.getDefiningOp()};
  }

  /// For the products that read a pair.
  SmallVector<Step> stepsOf(const Sum &sum) const {
    SmallVector<Step> steps;
    std::map<std::tuple<LoadPair *, bool, LoadPair *, bool>, size_t> alone;
    for (Operation *product : sum.products) {
      Half x = halfOf(product->getOperand(0)), y = halfOf(product->getOperand(1));
      if (!x.pair && !y.pair)
        continue;
      if (x.pair && y.pair && y.pair < x.pair)
        std::swap(x, y);
      auto other = alone.find({x.pair, !x.isTop, y.pair, !y.isTop});
      if (other == alone.end()) {
        alone[{x.pair, x.isTop, y.pair, y.isTop}] = steps.size();
        steps.push_back({product, x, y});
        continue;
      }
      Step &first = steps[other->second];
      x.most = std::max(x.most, first.x.most);
      y.most = std::max(y.most, first.y.most);
      first.place = nullptr;
      alone.erase(other);
      steps.push_back({product, x, y, true});
    }
    llvm::erase_if(steps, [](const Step &step) { return !step.place; });
    for (Step &step : steps)
      if (step.x.most > step.y.most)
        std::swap(step.x, step.y);
    return steps;
  }

  /// The sign of a half does not reach the low 16 bits of a product.
  static bool isUnsigned(const Half &half, const Sum &sum) {
    return half.most >= kSign && sum.bits > 16;
  }

  bool dropUnsuitedPairs() {
    pairOf.clear();
    for (LoadPair &pair : pairs)
      for (Operation *load : pair.loads)
        pairOf[load] = &pair;
    DenseSet<Operation *> dropped;
    for (const Sum &sum : sums) {
      SmallVector<Step> steps = stepsOf(sum);
      bool pays = llvm::count_if(steps, std::mem_fn(&Step::isDual)) >= ptrdiff_t{kFewestUnsigned};
      for (const Step &step : steps)
        if (isUnsigned(step.y, sum) && (!step.isDual || !pays || isUnsigned(step.x, sum)))
          for (LoadPair *pair : {step.x.pair, step.y.pair})
            if (pair)
              dropped.insert(pair->loads[0]);
    }
    llvm::erase_if(pairs, [&](const LoadPair &pair) { return dropped.contains(pair.loads[0]); });
    return !dropped.empty();
  }

  /// Adds the terms that are no steps, each where it arises. Gives their sum, and its bound.
  std::pair<Value, uint64_t> addOthers(const Sum &sum) const {
    Values terms = sum.others;
    for (Operation *product : sum.products)
      if (llvm::none_of(product->getOperands(), [&](Value own) { return halfOf(own).pair; }))
        terms.push_back(product->getResult(0));
    Block *block = sum.root->getBlock();
    llvm::stable_sort(terms, [&](Value lhs, Value rhs) {
      return placeOf(rhs, block) && comesBefore(lhs, placeOf(rhs, block));
    });
    WordBuilder b(sum.root);
    b.setInsertionPointToStart(block);
    Operation *last = nullptr;
    Value total;
    uint64_t most = 0;
    for (Value term : terms) {
      if (Operation *place = placeOf(term, block); std::exchange(last, place) != place)
        b.setInsertionPointAfter(place);
      total = total ? b.apply(Opcode::Add, total, term, kRegisterBits) : term;
      most += bitsIn(term).most;
    }
    return {total, most};
  }

  /// What computes `value`, if that stands in `block`.
  static Operation *placeOf(Value value, Block *block) {
    return value.getParentBlock() == block ? value.getDefiningOp() : nullptr;
  }

  static bool comesBefore(Value value, Operation *op) {
    Operation *place = placeOf(value, op->getBlock());
    return !place || place->isBeforeInBlock(op);
  }

  Value build(const Sum &sum, ArrayRef<Step> steps) const {
    // The most that the products add up to, and the most that they are from zero as signed ones.
    uint64_t most = 0, reach = 0;
    bool hasUnsigned = false;
    for (const Step &step : steps) {
      uint64_t count = 1 + step.isDual;
      most += count * std::min(step.x.most, 2 * kSign) * std::min(step.y.most, 2 * kSign);
      reach += count * std::min(step.x.most, kSign) * std::min(step.y.most, kSign);
      hasUnsigned |= isUnsigned(step.y, sum);
    }
    auto [others, mostOfOthers] = addOthers(sum);
    bool isLong = reach > INT32_MAX;
    // A cut that changes nothing shows the checker a range that it cannot find in these steps.
    unsigned width = llvm::bit_width(most);
    bool showsRange = (isLong || hasUnsigned) && sum.bits > 16 && width < sum.bits;
    bool startsWithOthers = others && !showsRange && comesBefore(others, steps.front().place) &&
                            (isLong || reach + mostOfOthers <= INT32_MAX);

    // An unsigned y is 2^15 more than a signed one.
    Accumulator products(startsWithOthers ? others : nullptr, isLong), missing(nullptr, isLong);
    for (const Step &step : steps) {
      WordBuilder b(step.place);
      if (!step.isDual) {
        products.addOne(b, step.x, step.y);
        continue;
      }
      Value y = step.y.word();
      if (isUnsigned(step.y, sum)) {
        Value signs = b.constant(kSign << 16 | kSign);
        y = b.apply(Opcode::Xor, y, signs);
        missing.addBoth(b, step.x.word(), signs, /*isCrossed=*/false);
      }
      products.addBoth(b, step.x.word(), y, step.x.isTop != step.y.isTop);
    }
    WordBuilder b(sum.root);
    Value total = products.total;
    if (missing.total)
      total = b.apply(Opcode::Sub, total, missing.total);
    if (showsRange)
      total = b.resize(total, width);
    if (others && !startsWithOthers)
      total = b.apply(Opcode::Add, total, others, kRegisterBits);
    return b.resize(total, sum.bits);
  }

  SmallVector<Sum> sums;
  DenseSet<Operation *> products;
  SmallVector<LoadPair> pairs;
  DenseMap<Operation *, LoadPair *> pairOf;
};

struct PairHalfwords : impl::PairHalfwordsBase<PairHalfwords> {
  void runOnOperation() override {
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>()) {
      if (!anyOpIn(function, [](Operation *op) { return halfwordLoadOf(op) && isSharewise(op); }))
        continue;
      joinDomains(function);
      if (Pairing(function).apply() &&
          failed(rewriteGreedily(function, RewritePatternSet(&getContext()))))
        return signalPassFailure();
    }
  }
};

} // namespace
} // namespace maskc
