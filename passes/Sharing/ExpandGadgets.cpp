//===- ExpandGadgets.cpp - From sharings to single shares -----------------===//

#include "passes/Sharing/ExpandGadgets.h"

#include "passes/Passes.h"
#include "passes/Utils/AndGates.h"

namespace maskc {
#define GEN_PASS_DEF_EXPANDGADGETS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

// Each gadget takes and returns shares. Their domains are as large as their claims allow, since a
// clear is needed only between two domains. The grouping of every sum here matters: regrouping one
// can leak.

using enum Opcode;

/// The ring that the shares of a sharing are summed in.
struct Group {
  Value draw() const { return b.random(bitsOf(sharing), modulusOf(sharing)); }
  Value plus(Value x, Value y) const { return apply(Add, x, y); }
  Value minus(Value x, Value y) const { return apply(Sub, x, y); }

  Value times(Value x, Value y) const { return apply(Mul, x, y); }
  Value apply(Opcode arithmetic, Value x, Value y) const {
    Opcode boolean = arithmetic == Mul ? And : Xor;
    return b.apply(isa<BoolType>(sharing) ? boolean : arithmetic, x, y, bitsOf(sharing),
                   modulusOf(sharing));
  }

  WordBuilder &b;
  Type sharing;
};

Values buildIswProduct(WordBuilder &b, const Values &x, const Values &y, Type sharing) {
  Group group{b, sharing};
  Values z;
  for (size_t i = 0; i < x.size(); ++i)
    z.push_back(b.domainOfOne([&] { return group.times(x[i], y[i]); }));
  auto plusProduct = [&](Value sum, size_t i, size_t j) {
    return b.domainOfOne([&] { return group.plus(sum, group.times(x[i], y[j])); });
  };
  for (size_t i = 0; i < x.size(); ++i) {
    for (size_t j = i + 1; j < x.size(); ++j) {
      Value r = group.draw();
      z[i] = b.domainOfOne([&] { return group.minus(z[i], r); });
      Value cross = plusProduct(plusProduct(r, i, j), j, i);
      z[j] = b.domainOfOne([&] { return group.plus(z[j], cross); });
    }
  }
  return z;
}

Values buildSniRefresh(WordBuilder &b, const Values &x, Type sharing) {
  Group group{b, sharing};
  size_t n = x.size();
  SmallVector<Values> owed(n);
  Values y;
  for (size_t i = 0; i < n; ++i) {
    Values drawnThenShare = b.domain([&] {
      Value share = x[i];
      for (Value r : owed[i])
        share = group.minus(share, r);
      Values results;
      for (size_t j = i + 1; j < n; ++j) {
        results.push_back(group.draw());
        share = group.plus(share, results.back());
      }
      results.push_back(share);
      return results;
    });
    y.push_back(drawnThenShare.pop_back_val());
    for (auto [offset, r] : llvm::enumerate(drawnThenShare))
      owed[i + 1 + offset].push_back(r);
  }
  return y;
}

/// Applies `step` to each share, and refreshes linearly in the same domain.
Values stepAndRefresh(WordBuilder &b, const Values &x, Type sharing,
                      function_ref<Value(Value)> step) {
  Group group{b, sharing};
  Values firstThenDrawn = b.domain([&] {
    Values results{step(x[0])};
    for (size_t i = 1; i < x.size(); ++i) {
      results.push_back(group.draw());
      results[0] = group.minus(results[0], results[i]);
    }
    return results;
  });
  Values y{firstThenDrawn[0]};
  for (size_t i = 1; i < x.size(); ++i)
    y.push_back(b.domainOfOne([&] { return group.plus(step(x[i]), firstThenDrawn[i]); }));
  return y;
}

Values buildLinearRefresh(WordBuilder &b, const Values &x, Type sharing) {
  return stepAndRefresh(b, x, sharing, [](Value share) { return share; });
}

Value buildSecret(WordBuilder &b, const Values &x, Type sharing) {
  Group group{b, sharing};
  Values fresh = buildSniRefresh(b, x, sharing);
  // Together the fresh shares say no more than their sum.
  return b.domainOfOne([&] {
    Value partial = fresh.front();
    for (Value share : llvm::drop_begin(fresh))
      partial = group.plus(partial, share);
    return partial;
  });
}

/// Returns the secret, as a public value.
Value buildDeclassify(WordBuilder &b, const Values &x, Type sharing) {
  return RevealOp::create(b, b.getI32Type(), buildSecret(b, x, sharing));
}

Values buildRecombine(WordBuilder &b, const Values &x, Type sharing) {
  Values y{buildSecret(b, x, sharing)};
  y.resize(x.size(), ConstantOp::create(b, x[0].getType(), 0));
  return y;
}

Values buildFresh(WordBuilder &b, SharingType sharing) {
  Values y{ConstantOp::create(b, shareTypeOf(sharing), 0)};
  while (y.size() < sharing.getShares())
    y.push_back(b.domainOfOne([&] { return Group{b, sharing}.draw(); }));
  return y;
}

/// Algorithm 2 of "One-Hot Conversion" (D'Anvers, EUROCRYPT 2023), which refreshes after each
/// rotation. It is SNI without the last refresh too, if the others, from the second on, are in no
/// domain with an amount. That has no certificate, and the search decides it only on whole
/// registers.
Values buildRotateByShare(WordBuilder &b, const Values &x, const Values &amount) {
  Type sharing = b.getType<BoolType>(bitsOf(x[0].getType()), static_cast<unsigned>(x.size()));
  bool isSearched = x.size() <= kMostSearchedShares && bitsOf(sharing) == kRegisterBits;
  Values rotated = x;
  for (auto [number, by] : llvm::enumerate(amount)) {
    auto rotate = [&](Value share) { return b.apply(Rotl, share, by); };
    if (number == 0 || !isSearched) {
      rotated = stepAndRefresh(b, rotated, sharing, rotate);
      continue;
    }
    for (Value &share : rotated)
      share = b.domainOfOne([&] { return rotate(share); });
    if (number + 1 < amount.size())
      rotated = buildLinearRefresh(b, rotated, sharing);
  }
  return rotated;
}

/// The shares outside `among` are zero, so the gadget for fewer shares will do.
Values buildAnd(WordBuilder &b, SecAndOp op, const Values &x, const Values &y) {
  auto indices = llvm::filter_to_vector(llvm::seq(x.size()),
                                        [&](size_t i) { return sharesAmong(op) >> i & 1; });
  auto among = [&](const Values &all) -> Values {
    return llvm::map_to_vector(indices, [&](size_t i) { return all[i]; });
  };
  Values some = op.getVariant() == AndVariant::ISW
                    ? buildIswProduct(b, among(x), among(y), op.getType())
                    : buildPiniAnd(b, among(x), among(y), indices, canSaveAWord(op));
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
    Values merged;
    if (auto domain = dyn_cast<DomainOp>(step.front()))
      merged =
          domain.getShare() ? b.domainOn(*domain.getShare(), cloneBodies) : b.domain(cloneBodies);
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

} // namespace

void mask::expandInStep(ArrayRef<Operation *> batch) {
  Operation *last = batch.back();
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

namespace {

/// Runs the body of `op` on one share. `scalar` gives that share of a sharing among the operands.
Values buildRun(WordBuilder &b, SharewiseOp op, Value share, function_ref<Value(size_t)> scalar) {
  IRMapping copies;
  copies.map(op.getShareIndex(), share);
  for (auto [index, input, argument] : llvm::enumerate(op.getInputs(), op.getShareArguments()))
    copies.map(argument,
               isa<MemRefType>(input.getType()) ? RowOp::create(b, input, share) : scalar(index));
  auto cloneBody = [&] {
    for (Operation &inner : op.getBody()->without_terminator())
      b.clone(inner, copies);
    return llvm::map_to_vector(op.getBody()->getTerminator()->getOperands(),
                               [&](Value value) { return copies.lookupOrDefault(value); });
  };
  std::optional<uint64_t> index = constantOf(share);
  return index && kComposesAttr.isOn(op) ? b.domainOn(*index, cloneBody) : b.domain(cloneBody);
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
      } else {
        expandInStep(op);
      }
      return success();
    };
    if (failed(checkEach(getOperation(), expand)))
      signalPassFailure();
  }
};

} // namespace
} // namespace maskc
