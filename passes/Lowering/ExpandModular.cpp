//===- ExpandModular.cpp - Arithmetic mod q on 32-bit words ---------------===//
// A result stays unreduced only in sharewise code, and only if all that reads it is arithmetic mod
// q in the same domain: one probe there reveals all that it is computed from anyway. In a leaf, a
// sum that is not reduced is not uniform, and can leak. Every result there is reduced at once.

#include "passes/Passes.h"
#include "passes/Utils/Draws.h"
#include "passes/Utils/WordBuilder.h"

namespace maskc {
#define GEN_PASS_DEF_EXPANDMODULAR
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// A word that is right mod q, and the most that it can be.
struct Bounded {
  Value word;
  uint64_t most;
};

using enum Opcode;

bool fits(uint64_t most) { return most <= UINT32_MAX; }

/// No step can overflow: an operand is reduced first where one could.
class Residues {
public:
  Residues(WordBuilder &b, uint32_t q) : b(b), q(q) {}

  Bounded add(Bounded x, Bounded y) {
    if (!fits(x.most + y.most)) {
      x = reduce(x);
      y = reduce(y);
    }
    return {wide(Add, x.word, y.word), x.most + y.most};
  }

  Bounded subtract(Bounded x, Bounded y) {
    if (!fits(x.most + llvm::alignTo(y.most, q))) {
      x = reduce(x);
      y = reduce(y);
    }
    uint64_t multiple = llvm::alignTo(y.most, q);
    return {wide(Add, wide(Sub, x.word, y.word), b.constant(multiple)), x.most + multiple};
  }

  Bounded multiply(Bounded x, Bounded y) {
    if (constantOf(x.word))
      std::swap(x, y);
    if (std::optional<uint64_t> known = constantOf(y.word)) {
      uint64_t factor = *known % q;
      // A small product is left as it is. A large one would need the same steps later, and one
      // more.
      bool isSmall = factor <= 2 && fits(factor * x.most);
      return isSmall ? Bounded{wide(Mul, x.word, b.constant(factor)), factor * x.most}
                     : scale(x.word, factor);
    }
    if (x.most < y.most)
      std::swap(x, y);
    if (!fits(x.most * y.most) && fits((2 * uint64_t{q} - 1) * y.most))
      x = scale(x.word, 1);
    Value low = wide(Mul, x.word, y.word);
    if (fits(x.most * y.most))
      return {low, x.most * y.most};
    Bounded lower = reduce({low, UINT32_MAX});
    return add(lower, reduce(scale(wide(MulHi, x.word, y.word), (uint64_t{1} << 32) % q)));
  }

  /// Below q.
  Bounded reduce(Bounded x) {
    if (x.most < q)
      return x;
    return correct(x.most < 2 * uint64_t{q} ? x.word : scale(x.word, 1).word, b.constant(q));
  }

  /// The quotient and the remainder, or nothing if no reciprocal is exact. Below 2^31, one is.
  /// Granlund and Montgomery: the reciprocal is rounded up, and its excess never adds up to one.
  Values divide(Bounded x) {
    for (unsigned shift = 0; 1ULL << shift < q; ++shift) {
      uint64_t one = uint64_t{1} << (32 + shift), reciprocal = llvm::divideCeil(one, q);
      if ((reciprocal * q - one) * x.most >= one)
        continue;
      Value quotient = b.apply(Shr, wide(MulHi, x.word, b.constant(reciprocal)), shift);
      return {quotient, wide(Sub, x.word, b.apply(Mul, quotient, q))};
    }
    return {};
  }

  /// Below q, by an exact quotient where one fits. The proof of a leaf does not know this form.
  Bounded reduceByQuotient(Bounded x) {
    Values parts = x.most >= 2 * uint64_t{q} ? divide(x) : Values();
    return parts.empty() ? reduce(x) : Bounded{parts.back(), q - 1};
  }

  /// The same as `reduce(subtract(x, y))`, with one step fewer if both are below q.
  Bounded subtractAndReduce(Bounded x, Bounded y) {
    return x.most < q && y.most < q ? correct(x.word, y.word) : reduce(subtract(x, y));
  }

  /// A random number of at least `kBiasBits` bits more than q has, reduced.
  Bounded draw() {
    Bounded sum = reduce({b.random(32), UINT32_MAX});
    uint64_t weight = 1;
    for (unsigned bits = 32; bits < llvm::Log2_32_Ceil(q) + kBiasBits; bits += 32) {
      weight = (weight << 32) % q;
      sum = reduce(add(sum, reduce(scale(b.random(32), weight))));
    }
    return sum;
  }

private:
  Value wide(Opcode opcode, Value x, Value y) { return b.apply(opcode, x, y, kRegisterBits); }

  /// x - y mod q, for x - y from -q to q - 1.
  Bounded correct(Value x, Value y) {
    Value difference = wide(Sub, x, y);
    return {wide(Add, difference, b.apply(And, b.apply(Sar, difference, 31), q)), q - 1};
  }

  /// Below 2q, for any x.
  /// Shoup's method. The estimate of the quotient is exact or one too small.
  Bounded scale(Value x, uint64_t factor) {
    Value quotient = wide(MulHi, x, b.constant((factor << 32) / q));
    Value product = factor == 1 ? x : wide(Mul, x, b.constant(factor));
    return {wide(Sub, product, b.apply(Mul, quotient, q)), 2 * uint64_t{q} - 1};
  }

  WordBuilder &b;
  uint32_t q;
};

Operation *outermostDomainOf(Operation *op) {
  Operation *outermost = nullptr;
  while ((op = op->getParentOfType<DomainOp>()))
    outermost = op;
  return outermost;
}

bool mayStayUnreduced(BinaryWordOp op) {
  Operation *domain = outermostDomainOf(op);
  return domain && !op->getParentOfType<LeafOp>() &&
         llvm::all_of(op->getUsers(), [&](Operation *user) {
           auto next = dyn_cast<BinaryWordOp>(user);
           return next && next.getModulus() == op.getModulus() && domain->isAncestor(user);
         });
}

class Expander {
public:
  void expand(RandomOp op) {
    WordBuilder b(op);
    replace(op, b, [&] { return Residues(b, *op.getModulus()).draw(); });
  }

  /// The two digits of one draw mod q^2, which together have no more than its bias.
  void expand(RandomOp first, RandomOp second) {
    WordBuilder b(first);
    uint32_t q = *first.getModulus();
    Values digits = b.domain([&] {
      Values parts = Residues(b, q).divide(Residues(b, q * q).draw());
      for (Value &part : parts)
        part = b.resize(part, bitsOf(first.getType()), /*exact=*/true);
      return parts;
    });
    for (auto [op, digit] : llvm::zip(std::array{first, second}, digits)) {
      bounds[digit] = q - 1;
      op->getResult(0).replaceAllUsesWith(digit);
      op->erase();
    }
  }

  void expand(BinaryWordOp op) {
    WordBuilder b(op);
    Residues residues(b, *op.getModulus());
    Bounded x = operandOf(op, 0), y = operandOf(op, 1);
    bool isLazy = mayStayUnreduced(op);
    replace(op, b, [&] {
      if (op.getOpcode() == Opcode::Sub)
        return isLazy ? residues.subtract(x, y) : residues.subtractAndReduce(x, y);
      Bounded result = op.getOpcode() == Opcode::Add ? residues.add(x, y) : residues.multiply(x, y);
      if (isLazy)
        return result;
      return op->getParentOfType<LeafOp>() ? residues.reduce(result)
                                           : residues.reduceByQuotient(result);
    });
  }

private:
  /// The greatest value of a word that this pass did not compute.
  static uint64_t mostOf(Value word) {
    if (auto extension = word.getDefiningOp<arith::ExtUIOp>())
      word = extension.getIn();
    auto load = word.getDefiningOp<memref::LoadOp>();
    auto row = load ? load.getMemRef().getDefiningOp<RowOp>() : nullptr;
    if (std::optional<uint32_t> q =
            row ? modulusOf(sharingIn(row.getArray().getType())) : std::nullopt)
      return *q - 1;
    return constantOf(word).value_or(lowBits(bitsOf(word.getType())));
  }

  Bounded operandOf(BinaryWordOp op, unsigned number) const {
    Value word = op->getOperand(number);
    if (auto known = bounds.find(word); known != bounds.end())
      return {word, known->second};
    // The operands of a sum are assumed to be below q.
    uint64_t assumed = op.getOpcode() == Opcode::Mul ? UINT32_MAX : *op.getModulus() - 1;
    return {word, std::min(assumed, mostOf(word))};
  }

  /// An unreduced result is wider than the one that it replaces.
  void replace(Operation *op, WordBuilder &b, function_ref<Bounded()> build) {
    Bounded result;
    Value word = b.domainOfOne([&] {
      result = build();
      unsigned bits =
          std::max<unsigned>(bitsOf(op->getResult(0).getType()), llvm::bit_width(result.most));
      return b.resize(result.word, bits, /*exact=*/true);
    });
    bounds[word] = result.most;
    op->getResult(0).replaceAllUsesWith(word);
    op->erase();
  }

  DenseMap<Value, uint64_t> bounds;
};

/// A probe on the words of a pair reveals both residues, which it may only within one domain.
SmallVector<std::pair<RandomOp, RandomOp>> pairsIn(ModuleOp module) {
  SmallVector<std::pair<RandomOp, RandomOp>> pairs;
  DenseMap<std::pair<Block *, uint32_t>, RandomOp> waiting;
  module.walk([&](RandomOp op) {
    std::optional<uint32_t> q = op.getModulus();
    if (!q || !isDrawnInPairs(*q) || !outermostDomainOf(op) || op->use_empty())
      return;
    RandomOp &first = waiting[{op->getBlock(), *q}];
    if (first)
      pairs.emplace_back(first, op);
    first = first ? nullptr : op;
  });
  return pairs;
}

void stateBias(ModuleOp module) {
  if (anyOpIn(module, [](RandomOp op) { return op.getModulus().has_value(); }))
    setInterfaceField(module, "residue_bias",
                      StringAttr::get(module.getContext(), "2^-" + Twine(kBiasBits)));
}

struct ExpandModular : impl::ExpandModularBase<ExpandModular> {
  void runOnOperation() override {
    Expander expander;
    stateBias(getOperation());
    for (auto [first, second] : pairsIn(getOperation()))
      expander.expand(first, second);
    getOperation().walk([&](Operation *op) {
      TypeSwitch<Operation *>(op).Case<RandomOp, BinaryWordOp>([&](auto known) {
        if (known.getModulus())
          expander.expand(known);
      });
    });
  }
};

} // namespace
} // namespace maskc
