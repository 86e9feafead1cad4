//===- ExpandModular.cpp - Arithmetic mod q on 32-bit words ---------------===//
// A result stays unreduced only in sharewise code, and only if all that reads it is arithmetic mod
// q in the same domain: one probe there reveals all that it is computed from anyway. In a leaf, a
// sum that is not reduced is not uniform, and can leak. Every result there is reduced at once.
// In sharewise code a sum of long products is kept in two words, and reduced once.

#include "passes/Lowering/Residues.h"
#include "passes/Lowering/Sharewise.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_EXPANDMODULAR
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

Operation *outermostDomainOf(Operation *op) {
  Operation *outermost = nullptr;
  while ((op = op->getParentOfType<DomainOp>()))
    outermost = op;
  return outermost;
}

/// The sum or difference that is all that reads the result of `op`, if there is one.
BinaryWordOp sumAfter(BinaryWordOp op) {
  auto next = op->hasOneUse() ? dyn_cast<BinaryWordOp>(*op->user_begin()) : nullptr;
  bool continues = next && next.getOpcode() != Opcode::Mul &&
                   next.getModulus() == op.getModulus() && next->getBlock() == op->getBlock();
  return continues ? next : nullptr;
}

bool mayStayUnreduced(BinaryWordOp op) {
  Operation *domain = outermostDomainOf(op);
  return isSharewise(op) && llvm::all_of(op->getUsers(), [&](Operation *user) {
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

  /// Finds the products whose sum has enough of them to repay the reduction of two words.
  void findLongProducts(ModuleOp module) {
    constexpr size_t kFewestProducts = 3;
    SmallVector<BinaryWordOp> ops;
    module.walk([&](BinaryWordOp op) {
      if (op.getModulus() && isSharewise(op))
        ops.push_back(op);
    });
    DenseMap<Operation *, Operation *> wholeSums;
    DenseMap<Operation *, SmallVector<Operation *>> products;
    for (BinaryWordOp op : llvm::reverse(ops)) {
      BinaryWordOp next = sumAfter(op);
      Operation *whole = next ? wholeSums.lookup(next) : op.getOperation();
      wholeSums[op] = whole;
      if (op.getOpcode() == Opcode::Mul && !fits(operandOf(op, 0).most * operandOf(op, 1).most))
        products[whole].push_back(op);
    }
    for (const auto &own : llvm::make_second_range(products))
      if (own.size() >= kFewestProducts)
        longProducts.insert_range(own);
  }

  void expand(BinaryWordOp op) {
    WordBuilder b(op);
    Residues residues(b, *op.getModulus());
    if (std::optional<Term> term = longTermOf(op, residues)) {
      if (sumAfter(op)) {
        pending[op->getResult(0)] = *term;
        absorbed.push_back(op);
        return;
      }
      return replace(op, b, [&] {
        Bounded result = residues.shorten(*term);
        return mayStayUnreduced(op) ? result : residues.reduceByQuotient(result);
      });
    }
    Bounded x = operandOf(op, 0), y = operandOf(op, 1);
    bool isLazy = mayStayUnreduced(op);
    replace(op, b, [&] {
      bool areReduced = std::max(x.most, y.most) < *op.getModulus();
      if (op.getOpcode() == Opcode::Sub && !isLazy && areReduced)
        return residues.subtractReduced(x, y);
      Bounded result = op.getOpcode() == Opcode::Add   ? residues.add(x, y)
                       : op.getOpcode() == Opcode::Sub ? residues.subtract(x, y)
                                                       : residues.multiply(x, y);
      if (isLazy)
        return result;
      return op->getParentOfType<LeafOp>() ? residues.reduce(result)
                                           : residues.reduceByQuotient(result);
    });
  }

  void eraseAbsorbed() {
    for (Operation *op : llvm::reverse(absorbed))
      op->erase();
  }

private:
  /// The greatest value of a word that this pass did not compute.
  static uint64_t mostOf(Value word) {
    if (auto masked = word.getDefiningOp<arith::AndIOp>())
      return std::min(mostOf(masked.getLhs()), constantOf(masked.getRhs()).value_or(UINT32_MAX));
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

  Term termOf(BinaryWordOp op, unsigned number) const {
    auto known = pending.find(op->getOperand(number));
    return known == pending.end() ? Term(operandOf(op, number)) : known->second;
  }

  /// The result of `op`, if it takes two words.
  std::optional<Term> longTermOf(BinaryWordOp op, Residues &residues) {
    if (op.getOpcode() == Opcode::Mul) {
      Product product{operandOf(op, 0), operandOf(op, 1)};
      if (longProducts.erase(op) ||
          (isSharewise(op) && residues.needsTwoWords(product.x, product.y)))
        return product;
      return std::nullopt;
    }
    if (llvm::none_of(op->getOperands(), [&](Value operand) { return pending.contains(operand); }))
      return std::nullopt;
    return residues.accumulate(termOf(op, 0), termOf(op, 1), op.getOpcode() == Opcode::Sub);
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
  DenseSet<Operation *> longProducts;
  /// The parts of long sums. Their operations stay until the whole sums have been replaced.
  DenseMap<Value, Term> pending;
  SmallVector<Operation *> absorbed;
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
    expander.findLongProducts(getOperation());
    getOperation().walk([&](Operation *op) {
      TypeSwitch<Operation *>(op).Case<RandomOp, BinaryWordOp>([&](auto known) {
        if (known.getModulus())
          expander.expand(known);
      });
    });
    expander.eraseAbsorbed();
  }
};

} // namespace
} // namespace maskc
