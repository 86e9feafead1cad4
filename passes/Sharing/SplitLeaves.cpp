//===- SplitLeaves.cpp - Take public control flow out of leaves -----------===//
// Requires: leaves and sharewise regions, after every decision that rests on a leaf's claim.
// Ensures:  where words allow it, no leaf holds a long loop, or a loop, a branch or an index that
//           is known only at run time.
// Checked:  by both proofs, to which the new leaves and their claims are only hints.

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Steering.h"
#include "passes/Passes.h"
#include "passes/Utils/WordBuilder.h"

namespace maskc {
#define GEN_PASS_DEF_SPLITLEAVES
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

bool composes(Claim claim) { return claim == Claim::SNI || claim == Claim::PINI; }

bool isWords(Value value) {
  return isSecret(value.getType()) && !sharingIn(value.getType()) && !constantOf(value);
}

/// Takes `words` for the shares of sharings, in order. Packing costs nothing, so a wrong guess only
/// makes a proof fail. Gives a type for each sharing, or none.
SmallVector<Type> sharingsFor(ArrayRef<Value> words, ArrayRef<SharingType> known) {
  SmallVector<Type> types;
  while (!words.empty()) {
    const auto *type = llvm::find_if(known, [&](SharingType own) {
      return words.size() >= own.getShares() &&
             llvm::all_of(words.take_front(own.getShares()),
                          [&](Value word) { return word.getType() == shareTypeOf(own); });
    });
    if (type == known.end())
      return {};
    types.push_back(*type);
    words = words.drop_front(type->getShares());
  }
  return types;
}

Values packAll(Operation *before, ArrayRef<Value> words, ArrayRef<Type> types) {
  WordBuilder b(before);
  return llvm::map_to_vector(types, [&](Type type) {
    ArrayRef<Value> own = words.take_front(sharingIn(type).getShares());
    words = words.drop_front(own.size());
    return b.pack(type, own);
  });
}

Values unpackAll(Operation *before, ValueRange sharings) {
  WordBuilder b(before);
  Values words;
  for (Value sharing : sharings)
    words.append(b.unpack(sharing));
  return words;
}

void captureSharings(scf::ForOp loop, ArrayRef<SharingType> known) {
  Values words = llvm::filter_to_vector(capturedBy(loop), [](Value value) {
    return isWords(value) && !value.getDefiningOp<UnpackOp>();
  });
  Values sharings = packAll(loop, words, sharingsFor(words, known));
  for (auto [word, share] : llvm::zip(words, unpackAll(&loop.getBody()->front(), sharings)))
    replaceAllUsesInRegionWith(word, share, loop.getRegion());
}

void carrySharings(scf::ForOp loop, ArrayRef<SharingType> known) {
  auto wordsOf = [](auto values) -> Values {
    return llvm::to_vector_of<Value>(llvm::make_filter_range(
        values, [](Value value) { return isa<WordType>(value.getType()); }));
  };
  SmallVector<Type> types = sharingsFor(wordsOf(loop.getResults()), known);
  if (types.empty())
    return;
  auto regrouped = [&](Operation *before, ValueRange values) {
    Values all = packAll(before, wordsOf(values), types);
    llvm::copy_if(values, std::back_inserter(all),
                  [](Value value) { return !isa<WordType>(value.getType()); });
    return all;
  };
  auto asBefore = [&](Operation *before, ValueRange values) {
    Values words = unpackAll(before, values.take_front(types.size())), all;
    size_t word = 0, other = types.size();
    for (Type type : loop.getResultTypes())
      all.push_back(isa<WordType>(type) ? words[word++] : values[other++]);
    return all;
  };
  Operation *yield = loop.getBody()->getTerminator();
  Values inits = regrouped(loop, loop.getInitArgs());
  yield->setOperands(regrouped(yield, yield->getOperands()));
  WordBuilder b(loop);
  auto next =
      scf::ForOp::create(b, loop.getLowerBound(), loop.getUpperBound(), loop.getStep(), inits);
  next->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  next.getBody()->getOperations().splice(next.getBody()->end(), loop.getBody()->getOperations());
  Values arguments = asBefore(&next.getBody()->front(), next.getRegionIterArgs());
  arguments.insert(arguments.begin(), next.getInductionVar());
  for (auto [old, argument] : llvm::zip(loop.getBody()->getArguments(), arguments))
    old.replaceAllUsesWith(argument);
  loop->replaceAllUsesWith(asBefore(loop, next.getResults()));
  loop.erase();
}

/// Whether the two may not change places. Random words are alike, so draws may.
bool conflict(Operation *first, Operation *second) {
  auto acts = [](Operation *op) {
    return isa<FailOp, WipeOp, LookupOp>(op) || calleeOf(op) || Access::of(op);
  };
  return anyOpIn(first, [&](Operation *one) {
    return acts(one) && anyOpIn(second, [&](Operation *other) {
             std::optional<Access> lhs = Access::of(one), rhs = Access::of(other);
             if (lhs && rhs)
               return (lhs->writes || rhs->writes) && lhs->mayOverlap(*rhs);
             // A check may come before a load that came before it.
             return acts(other) && (!lhs || lhs->writes || !isa<FailOp>(other));
           });
  });
}

/// Public work, a local array, or a load or a store of a sharing.
bool isMovable(Operation *op) {
  if (auto region = dyn_cast<SharewiseOp>(op))
    return llvm::hasNItems(*region.getBody(), 2) && Access::of(&region.getBody()->front());
  return isa<ConstantOp, memref::AllocaOp>(op) || !touchesSecrets(op);
}

class Splitter {
public:
  explicit Splitter(LeafOp leaf) : leaf(leaf) {}

  /// Returns whether anything steered is now outside all inner leaves. If not, `leaf` is spoilt.
  bool run() {
    elementwise = composes(leaf.getClaim()) ? nullptr : elementwiseLoopOf(leaf);
    if (!elementwise)
      regroupWords();
    unpackAtEachUse();
    split(*leaf.getBody(), /*isIteration=*/false);
    bool isFreed = false;
    walkOutsideLeaves([&](Operation *op) { isFreed |= isSteered(op, leaf); });
    return isFreed && isWellFormed;
  }

private:
  using Stretch = SmallVector<Operation *>;

  void walkOutsideLeaves(function_ref<void(Operation *)> visit) {
    leaf.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      visit(op);
      return isa<LeafOp, DomainOp>(op) ? WalkResult::skip() : WalkResult::advance();
    });
  }

  /// Words that enter a steered loop, or go round it, would keep it in a leaf.
  void regroupWords() {
    llvm::SetVector<SharingType> known;
    SmallVector<scf::ForOp> loops;
    walkOutsideLeaves([&](Operation *op) {
      for (Value value : operandsAndResultsOf(op))
        if (SharingType sharing = sharingIn(value.getType()))
          known.insert(sharing);
      if (isa<scf::ForOp>(op) && !op->getParentOfType<SharewiseOp>() &&
          anyOpIn(op, [&](scf::ForOp loop) { return isSteered(loop, leaf); }))
        loops.push_back(cast<scf::ForOp>(op));
    });
    for (scf::ForOp loop : loops) {
      captureSharings(loop, known.getArrayRef());
      carrySharings(loop, known.getArrayRef());
    }
  }

  bool isAtAnEdge(Operation *user) {
    auto around = user->getParentOfType<LeafOp>();
    return around != leaf || user == leaf.getBody()->getTerminator();
  }

  /// So that it is the sharing which lives from one use of a share to the next.
  void unpackAtEachUse() {
    SmallVector<UnpackOp> unpacks;
    walkOutsideLeaves([&](Operation *op) {
      if (isa<UnpackOp>(op))
        unpacks.push_back(cast<UnpackOp>(op));
    });
    for (UnpackOp unpack : unpacks) {
      for (OpOperand &use : llvm::make_early_inc_range(unpack->getUses()))
        if (!isAtAnEdge(use.getOwner()))
          use.set(OpBuilder(use.getOwner())
                      .clone(*unpack)
                      ->getResult(cast<OpResult>(use.get()).getResultNumber()));
      if (unpack->use_empty())
        unpack.erase();
    }
  }

  /// Whether `op` works on single shares, other than to enter or leave a leaf.
  bool handlesWords(Operation *op) {
    if (isa<UnpackOp>(op))
      return !llvm::all_of(op->getUsers(), [&](Operation *user) { return isAtAnEdge(user); });
    if (isa<PackOp>(op))
      return !llvm::all_of(op->getOperands(),
                           [](Value word) { return word.getDefiningOp<LeafOp>(); });
    return isa<DomainOp>(op) || (!isa<LeafOp>(op) && llvm::any_of(op->getResults(), isWords));
  }

  /// From `first` to `last`, and on to the last use of each result that `mustStay`.
  Stretch closed(Operation *first, Operation *last, function_ref<bool(Value)> mustStay) {
    Stretch stretch;
    for (Operation *op = first;; op = op->getNextNode()) {
      stretch.push_back(op);
      for (Value result : llvm::make_filter_range(op->getResults(), mustStay))
        for (Operation *user : result.getUsers())
          if (Operation *own = op->getBlock()->findAncestorOpInBlock(*user);
              last->isBeforeInBlock(own))
            last = own;
      if (op == last)
        return stretch;
      if (op->getNextNode() == op->getBlock()->getTerminator()) {
        isWellFormed = false;
        return stretch;
      }
    }
  }

  /// Adds the later work on words that nothing steered keeps apart, since together they may have a
  /// property that neither has alone.
  Stretch stretchFrom(Operation *first) {
    Stretch stretch = closed(first, first, isWords);
    for (Operation *op = stretch.back()->getNextNode(); op && composes(leaf.getClaim());
         op = op->getNextNode()) {
      if (anyOpIn(op,
                  [&](Operation *inner) { return Access::of(inner) || isSteered(inner, leaf); }) ||
          (op->getNumRegions() && !isa<SharewiseOp, DomainOp>(op)))
        break;
      if (!handlesWords(op))
        continue;
      Stretch next = closed(op, op, isWords);
      if (llvm::any_of(
              next, [&](Operation *own) { return isa<scf::ForOp>(own) && isSteered(own, leaf); }))
        break;
      stretch = closed(first, op = next.back(), isWords);
    }
    return stretch;
  }

  static bool reads(Operation *user, Operation *op) {
    return llvm::any_of(op->getUsers(), [&](Operation *own) { return user->isAncestor(own); });
  }

  /// Two loads of one element would be two inputs that depend on each other.
  static void mergeWithEarlier(Operation *op) {
    if (!op->getNumResults() || isa<memref::AllocaOp>(op) || conflict(op, op))
      return;
    for (Operation *earlier = op->getPrevNode(); earlier; earlier = earlier->getPrevNode()) {
      if (OperationEquivalence::isEquivalentTo(earlier, op,
                                               OperationEquivalence::IgnoreLocations)) {
        op->replaceAllUsesWith(earlier);
        return op->erase();
      }
      // In this order, a check between the two is no obstacle.
      if (conflict(op, earlier))
        return;
    }
  }

  /// Moves to before or after the stretch what need not be in it.
  static Stretch thinned(const Stretch &stretch) {
    auto isTied = [](Operation *first, Operation *second) {
      return reads(second, first) || conflict(first, second);
    };
    Stretch rest, core;
    for (Operation *op : stretch) {
      if (!isMovable(op) || llvm::any_of(rest, [&](Operation *own) { return isTied(own, op); })) {
        rest.push_back(op);
        continue;
      }
      if (!rest.empty())
        op->moveBefore(rest.front());
      mergeWithEarlier(op);
    }
    for (Operation *op : llvm::reverse(rest)) {
      if (!isMovable(op) || llvm::any_of(core, [&](Operation *own) { return isTied(op, own); }))
        core.push_back(op);
      else if (!core.empty())
        op->moveAfter(core.front());
    }
    return llvm::to_vector(llvm::reverse(core));
  }

  /// Both proofs try the other of SNI and PINI if this one fails.
  Claim claimFor(LeafOp part) {
    if (elementwise && elementwise->isAncestor(part))
      return leaf.getClaim();
    size_t inputs = llvm::count_if(capturedBy(part), [](Value value) {
      return static_cast<bool>(sharingIn(value.getType()));
    });
    bool draws = anyOpIn(part, [](RandomOp) { return true; });
    return draws && (leaf.getClaim() == Claim::SNI || inputs == 1) ? Claim::SNI : Claim::PINI;
  }

  /// Returns the last operation that stands for the stretch.
  Operation *wrap(Stretch stretch) {
    stretch = closed(stretch.front(), stretch.back(), [](Value value) {
      return !isa<SharingType>(value.getType()) && !value.getType().isInteger(32);
    });
    Operation *after = stretch.back()->getNextNode();
    WordBuilder b(after);
    b.setLoc(leaf.getLoc());
    Block *inside = nullptr;
    Values outputs;
    auto isOutside = [&](OpOperand &use) {
      return !inside->findAncestorOpInBlock(*use.getOwner());
    };
    Values words = b.leaf(Claim::PINI, /*builtin=*/false, [&] {
      inside = b.getBlock();
      Values yielded;
      for (Operation *op : stretch)
        op->moveBefore(inside, inside->end());
      for (Operation *op : stretch)
        for (Value result : op->getResults())
          if (llvm::any_of(result.getUses(), isOutside)) {
            outputs.push_back(result);
            yielded.append(isa<SharingType>(result.getType()) ? b.unpack(result) : Values{result});
          }
      return yielded;
    });
    auto part = cast<LeafOp>(inside->getParentOp());
    part.setClaim(claimFor(part));
    ArrayRef<Value> rest = words;
    for (Value output : outputs) {
      auto sharing = dyn_cast<SharingType>(output.getType());
      ArrayRef<Value> own = rest.take_front(sharing ? sharing.getShares() : 1);
      output.replaceUsesWithIf(sharing ? b.pack(sharing, own) : own.front(), isOutside);
      rest = rest.drop_front(own.size());
    }
    return after->getPrevNode();
  }

  /// An iteration of an elementwise loop is one leaf, which need not compose.
  void split(Block &block, bool isIteration) {
    auto isControl = llvm::IsaPred<scf::ForOp, scf::IfOp>;
    Stretch secret;
    for (Operation &op : block.without_terminator())
      if (isIteration && touchesSecrets(&op))
        secret.push_back(&op);
    if (secret.size() > 1 || (!secret.empty() && !isControl(secret.front()))) {
      if (Stretch core = thinned(closed(secret.front(), secret.back(), isWords)); !core.empty())
        wrap(core);
      return;
    }
    for (Operation *op = &block.front(); op != block.getTerminator(); op = op->getNextNode()) {
      if (handlesWords(op)) {
        Stretch stretch = stretchFrom(op);
        Operation *after = stretch.back()->getNextNode();
        Stretch core = thinned(stretch);
        op = core.empty() ? after->getPrevNode() : wrap(core);
      } else if (isControl(op)) {
        for (Region &region : op->getRegions())
          for (Block &inner : region)
            split(inner, isIteration || op == elementwise);
      }
    }
  }

  LeafOp leaf;
  scf::ForOp elementwise;
  bool isWellFormed = true;
};

/// The sharings that `leaf` gives, each with the operation that packs it again, if it gives whole
/// ones only.
std::optional<SmallVector<std::pair<PackOp, Value>>> sharingsOutOf(LeafOp leaf) {
  SmallVector<std::pair<PackOp, Value>> found;
  Operation *yield = leaf.getBody()->getTerminator();
  for (auto [result, yielded] : llvm::zip(leaf.getResults(), yield->getOperands())) {
    if (!isSecret(result.getType()))
      continue;
    auto unpack = yielded.getDefiningOp<UnpackOp>();
    for (OpOperand &use : result.getUses()) {
      auto pack = dyn_cast<PackOp>(use.getOwner());
      if (!pack || !unpack || pack.getType() != unpack.getInput().getType() ||
          unpack.getResult(use.getOperandNumber()) != yielded)
        return std::nullopt;
      if (use.getOperandNumber() == 0)
        found.emplace_back(pack, unpack.getInput());
    }
  }
  return found;
}

void splitLeaf(LeafOp leaf) {
  auto copy = cast<LeafOp>(OpBuilder(leaf).clone(*leaf));
  if (!Splitter(copy).run())
    return copy.erase();
  leaf->replaceAllUsesWith(copy);
  auto sharings = sharingsOutOf(copy);
  if (!sharings) {
    copy->replaceAllUsesWith(leaf);
    return copy.erase();
  }
  leaf.erase();
  IRRewriter rewriter(copy.getContext());
  for (auto [pack, sharing] : *sharings)
    rewriter.replaceOp(pack, sharing);
  Operation *yield = copy.getBody()->getTerminator();
  llvm::SetVector<Operation *> unpacks;
  for (Value word : yield->getOperands())
    if (auto unpack = word.getDefiningOp<UnpackOp>())
      unpacks.insert(unpack);
  rewriter.inlineBlockBefore(copy.getBody(), copy);
  rewriter.replaceOp(copy, yield->getOperands());
  rewriter.eraseOp(yield);
  for (Operation *unpack : unpacks)
    if (unpack->use_empty())
      unpack->erase();
}

struct SplitLeaves : impl::SplitLeavesBase<SplitLeaves> {
  void runOnOperation() override {
    // Inner ones first, so that what they give up can leave the outer ones too.
    SmallVector<LeafOp> leaves;
    getOperation().walk([&](LeafOp leaf) {
      if (!leaf.getBuiltin() && !isUnmasked(leaf))
        leaves.push_back(leaf);
    });
    for (LeafOp leaf : leaves)
      if (holdsSteered(leaf))
        splitLeaf(leaf);
  }
};

} // namespace
} // namespace maskc
