//===- ExpandGadgets.cpp - From sharings to single shares -----------------===//

#include "passes/Passes.h"
#include "passes/Sharing/Gadgets.h"

namespace maskc {
#define GEN_PASS_DEF_EXPANDGADGETS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// The shares outside `among` are zero, so the gadget for fewer shares will do.
Values buildAnd(WordBuilder &b, SecAndOp op, const Values &x, const Values &y) {
  auto indices = llvm::filter_to_vector(llvm::seq(x.size()),
                                        [&](size_t i) { return sharesAmong(op) >> i & 1; });
  auto among = [&](const Values &all) -> Values {
    return llvm::map_to_vector(indices, [&](size_t i) { return all[i]; });
  };
  Values some = op.getVariant() == AndVariant::ISW
                    ? buildIswProduct(b, among(x), among(y), op.getType())
                    : buildPiniAnd(b, among(x), among(y));
  if (some.size() == x.size())
    return some;
  Values z(x.size(), ConstantOp::create(b, x[0].getType(), 0));
  for (auto [i, share] : llvm::zip(indices, some))
    z[i] = share;
  return z;
}

Values buildGadget(WordBuilder &b, Operation *op, ArrayRef<Values> inputs) {
  Type type = op->getResult(0).getType();
  return TypeSwitch<Operation *, Values>(op)
      .Case([&](SecAndOp product) { return buildAnd(b, product, inputs[0], inputs[1]); })
      .Case([&](SecMulOp) { return buildIswProduct(b, inputs[0], inputs[1], type); })
      .Case([&](RefreshOp refresh) {
        bool isSni = refresh.getVariant() == RefreshVariant::SNI;
        return (isSni ? buildSniRefresh : buildLinearRefresh)(b, inputs[0], type);
      })
      .Case([&](DeclassifyOp declassify) {
        return Values{buildDeclassify(b, inputs[0], declassify.getInput().getType())};
      })
      .Case([&](FreshOp fresh) { return buildFresh(b, fresh.getType()); })
      .Case([&](RecombineOp) { return buildRecombine(b, inputs[0], type); })
      .Case([&](RotateByShareOp) { return buildRotateByShare(b, inputs[0], inputs[1]); });
}

/// Runs gates that are alike in step: the k-th domains of all of them become one.
void runInStep(WordBuilder &b, MutableArrayRef<Block> gates, IRMapping &copies) {
  auto step = llvm::map_to_vector(gates, [](Block &gate) { return &gate.front(); });
  auto cloneBodies = [&] {
    Values yielded;
    for (Operation *domain : step) {
      Block &body = domain->getRegion(0).front();
      for (Operation &inner : body.without_terminator())
        b.clone(inner, copies);
      for (Value word : body.getTerminator()->getOperands())
        yielded.push_back(copies.lookupOrDefault(word));
    }
    return yielded;
  };
  while (step.front()) {
    Values merged = isa<DomainOp>(step.front()) ? b.domain(cloneBodies) : Values();
    for (auto [number, op] : llvm::enumerate(step)) {
      if (size_t results = op->getNumResults(); isa<DomainOp>(op))
        copies.map(op->getResults(), ArrayRef(merged).slice(number * results, results));
      else
        b.clone(*op, copies);
      op = op->getNextNode();
    }
  }
}

Values buildBatch(WordBuilder &b, ArrayRef<Operation *> batch,
                  ArrayRef<SmallVector<Values>> inputs) {
  if (batch.size() == 1)
    return buildGadget(b, batch.front(), inputs.front());
  std::vector<Block> gates(batch.size());
  Values words;
  for (auto [op, own, gate] : llvm::zip(batch, inputs, gates)) {
    WordBuilder alone(op);
    alone.setInsertionPointToEnd(&gate);
    words.append(buildGadget(alone, op, own));
  }
  IRMapping copies;
  runInStep(b, gates, copies);
  return llvm::map_to_vector(words, [&](Value word) { return copies.lookup(word); });
}

bool isBatched(Operation *op) { return isa<SecAndOp>(op) && cast<SecAndOp>(op).getBatched(); }

/// `last` and the gadgets that it is batched with.
void expandBatch(Operation *last) {
  SmallVector<Operation *> batch{last};
  while (isBatched(batch.front()))
    batch.insert(batch.begin(), batch.front()->getPrevNode());
  WordBuilder b(batch.front());
  auto inputs = llvm::map_to_vector<1>(batch, [&](Operation *op) {
    return llvm::to_vector_of<Values>(
        llvm::map_range(op->getOperands(), [&](Value operand) { return b.unpack(operand); }));
  });
  Values words =
      b.leaf(*claimOfGadget(last), /*builtin=*/true, [&] { return buildBatch(b, batch, inputs); });
  auto leaf = words.front().getDefiningOp<LeafOp>();
  leaf.setRecombines(isa<RecombineOp>(last));
  if (kPlainAttr.isOn(last))
    kPlainAttr.set(leaf);
  size_t each = words.size() / batch.size();
  for (auto [number, op] : llvm::enumerate(batch)) {
    ArrayRef<Value> own = ArrayRef(words).slice(number * each, each);
    Value result = op->getResult(0);
    b.setLoc(op->getLoc());
    result.replaceAllUsesWith(isa<DeclassifyOp>(op) ? own.front() : b.pack(result.getType(), own));
  }
  for (Operation *op : batch)
    op->erase();
}

/// Runs the body of `op` on one share. `scalar` gives that share of a sharing among the operands.
Values buildRun(WordBuilder &b, SharewiseOp op, Value share, function_ref<Value(size_t)> scalar) {
  IRMapping copies;
  copies.map(op.getShareIndex(), share);
  for (auto [index, input, argument] : llvm::enumerate(op.getInputs(), op.getShareArguments()))
    copies.map(argument,
               isa<MemRefType>(input.getType()) ? RowOp::create(b, input, share) : scalar(index));
  return b.domain([&] {
    for (Operation &inner : op.getBody()->without_terminator())
      b.clone(inner, copies);
    return llvm::map_to_vector(op.getBody()->getTerminator()->getOperands(),
                               [&](Value value) { return copies.lookupOrDefault(value); });
  });
}

/// Long work on arrays is compiled once. Work on registers is repeated for each share.
bool staysALoop(SharewiseOp op) {
  constexpr size_t kLong = 64;
  return op.getShares() > 1 && op.getNumResults() == 0 &&
         llvm::all_of(op.getOperandTypes(), llvm::IsaPred<MemRefType>) &&
         (!op.getBody()->getOps<scf::ForOp>().empty() ||
          llvm::hasNItemsOrMore(*op.getBody(), kLong));
}

Values expandSharewise(SharewiseOp op) {
  WordBuilder b(op);
  if (staysALoop(op)) {
    Value first = b.index(0), end = b.index(op.getShares());
    auto loop = scf::ForOp::create(b, first, end, b.index(1));
    b.setInsertionPointToStart(loop.getBody());
    return buildRun(b, op, loop.getInductionVar(), nullptr);
  }
  SmallVector<Values> inputs, outputs(op.getNumResults());
  for (Value input : op.getInputs())
    inputs.push_back(isa<MemRefType>(input.getType()) ? Values{} : b.unpack(input));
  for (unsigned share = 0; share < op.getShares(); ++share) {
    Values words = buildRun(b, op, b.index(share), [&](size_t k) { return inputs[k][share]; });
    for (auto [output, word] : llvm::zip(outputs, words))
      output.push_back(word);
  }
  Values results;
  for (auto [type, shares] : llvm::zip(op.getResultTypes(), outputs))
    results.push_back(b.pack(type, shares));
  return results;
}

struct ExpandGadgets : impl::ExpandGadgetsBase<ExpandGadgets> {
  using Base::Base;

  void runOnOperation() override {
    auto expand = [&](Operation *op) -> LogicalResult {
      if (keepSharewise && isa<SharewiseOp>(op))
        return success();
      if (!isa<SharewiseOp>(op) && !claimOfGadget(op))
        return success();
      auto lacksOrder = [](Type type) {
        return sharingIn(type) && sharingIn(type).getShares() == 0;
      };
      if (llvm::any_of(op->getOperandTypes(), lacksOrder) ||
          llvm::any_of(op->getResultTypes(), lacksOrder))
        return op->emitOpError("has no number of shares: run mask-set-order first");
      if (auto sharewise = dyn_cast<SharewiseOp>(op)) {
        op->replaceAllUsesWith(expandSharewise(sharewise));
        op->erase();
      } else if (!isBatched(op->getNextNode())) {
        expandBatch(op);
      }
      return success();
    };
    if (failed(checkEach(getOperation(), expand)))
      signalPassFailure();
  }
};

} // namespace
} // namespace maskc
