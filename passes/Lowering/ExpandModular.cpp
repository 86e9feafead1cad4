//===- ExpandModular.cpp - Arithmetic mod q on 32-bit words ---------------===//
// A result stays unreduced only in sharewise code, and only if all that reads it is arithmetic mod
// q in the same domain: one probe there reveals all that it is computed from anyway. In a leaf, a
// sum that is not reduced is not uniform, and can leak. Every result there is reduced at once.

#include "passes/Passes.h"
#include "passes/Utils/Residues.h"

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

void stateBias(ModuleOp module) {
  if (anyOpIn(module, [](RandomOp op) { return op.getModulus().has_value(); }))
    setInterfaceField(module, "residue_bias",
                      StringAttr::get(module.getContext(), "2^-" + Twine(kBiasBits)));
}

struct ExpandModular : impl::ExpandModularBase<ExpandModular> {
  void runOnOperation() override {
    Expander expander;
    stateBias(getOperation());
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
