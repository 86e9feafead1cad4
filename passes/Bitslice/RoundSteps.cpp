//===- RoundSteps.cpp - A round as straight code --------------------------===//
// A loop over the bytes of a state is a *step*, and is unrolled. The loop over the rounds is told
// from it by its S-boxes, which depend on those of the iteration before.

#include "passes/Bitslice/Rounds.h"

#include "passes/Analysis/Effects.h"
#include "passes/Bitslice/LinearLayer.h"
#include "passes/Utils/Lanes.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

constexpr int64_t kMostIterations = 128;
constexpr unsigned kMostSBoxes = 64;
/// Operations on secrets. Within a loop a longer step repays its code.
constexpr unsigned kLongestStep = 1024, kLongestStepInLoop = 8192;
/// A function with more calls than this stays a subroutine, unless the call is in a loop.
constexpr int64_t kMostCalls = 4;

bool isBoolean(Value value) { return isa<BoolType>(value.getType()); }

/// Whether mask-bitslice would fill more lanes with the iterations of `loop`.
bool fillsLanes(scf::ForOp loop) {
  uint64_t own = llvm::count_if(*loop.getBody(), [](Operation &op) { return isSBox(&op); });
  if (!own || !whyNotLanes(loop).empty())
    return false;
  uint64_t iterations = loop.getStaticTripCount()->getZExtValue();
  return iterations >= kRegisterBits || iterations > own;
}

/// Writes the straight code of a loop or a call before it, or finds that it is no step.
class Unroller {
public:
  explicit Unroller(Operation *root)
      : root(root), b(root),
        budget(root->getParentOfType<scf::ForOp>() ? kLongestStepInLoop : kLongestStep) {}

  bool run() {
    Operation *before = root->getPrevNode();
    IRMapping copies;
    if (!copy(root, copies)) {
      while (root->getPrevNode() != before)
        root->getPrevNode()->erase();
      return false;
    }
    for (Value result : root->getResults())
      result.replaceAllUsesWith(copies.lookup(result));
    root->erase();
    return true;
  }

private:
  static void bind(IRMapping &copies, ValueRange names, ValueRange values) {
    copies.map(names, llvm::map_to_vector(
                          values, [&](Value value) { return copies.lookupOrDefault(value); }));
  }

  bool copyBlock(Block &block, ValueRange results, IRMapping &copies) {
    for (Operation &op : block.without_terminator())
      if (!copy(&op, copies))
        return false;
    bind(copies, results, block.getTerminator()->getOperands());
    return true;
  }

  bool copyLoop(scf::ForOp loop, IRMapping &copies) {
    auto bound = [&](Value value) { return getConstantIntValue(copies.lookupOrDefault(value)); };
    std::optional<int64_t> start = bound(loop.getLowerBound()), stop = bound(loop.getUpperBound()),
                           step = bound(loop.getStep());
    if (!start || !stop || !step || (*stop - *start) / *step > kMostIterations ||
        kSlicedAttr.of(loop) == b.getBoolAttr(false))
      return false;
    bind(copies, loop.getRegionIterArgs(), loop.getInitArgs());
    unsigned outer = deepest, first = 0;
    for (int64_t counter = *start; counter < *stop; counter += *step) {
      IntegerAttr number = b.getIntegerAttr(loop.getInductionVar().getType(), counter);
      copies.map(loop.getInductionVar(), arith::ConstantOp::create(b, loop.getLoc(), number));
      deepest = 0;
      if (!copyBlock(*loop.getBody(), loop.getRegionIterArgs(), copies) ||
          (first && deepest > first))
        return false;
      first = std::max(first, deepest);
    }
    deepest = std::max(outer, first);
    bind(copies, loop.getResults(), loop.getRegionIterArgs());
    return true;
  }

  bool copy(Operation *op, IRMapping &copies) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return copyLoop(loop, copies);
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      std::optional<int64_t> taken =
          getConstantIntValue(copies.lookupOrDefault(branch.getCondition()));
      Block *side = taken != 0 ? branch.thenBlock() : branch.elseBlock();
      return taken && (!side || copyBlock(*side, branch.getResults(), copies));
    }
    if (func::FuncOp callee = calleeOf(op)) {
      bind(copies, callee.getArguments(), op->getOperands());
      return !callee.getNoInline() && !isUnmasked(callee) &&
             copyBlock(callee.front(), op->getResults(), copies);
    }
    if (op->getNumRegions() || ++copied > 8 * kLongestStepInLoop)
      return false;
    Operation *own = b.clone(*op, copies);
    if (isa<memref::AllocaOp, ConstantOp>(op))
      return true;
    if (llvm::any_of(operandsAndResultsOf(op), [](Value v) { return isSecret(v.getType()); }))
      return budget-- > 0 && follow(own);
    if (Value known = fold(own))
      copies.map(op->getResult(0), known);
    return isPure(op) || isa<memref::LoadOp>(op);
  }

  /// What a public operation gives, if that is simpler.
  Value fold(Operation *op) {
    if (auto load = dyn_cast<memref::LoadOp>(op)) {
      auto table = load.getMemRef().getDefiningOp<memref::GetGlobalOp>();
      std::optional<uint64_t> index = constantOf(load.getIndices()[0]);
      DenseIntElementsAttr entries = table ? contentsOf(table) : nullptr;
      if (!entries || !index || *index >= static_cast<uint64_t>(entries.size()))
        return nullptr;
      return arith::ConstantOp::create(b, op->getLoc(), entries.getValues<IntegerAttr>()[*index]);
    }
    SmallVector<Value> folded;
    return succeeded(b.tryFold(op, folded)) && folded.size() == 1 ? folded[0] : nullptr;
  }

  /// Whether a step may have `op`. Counts the S-boxes on the longest path to it.
  bool follow(Operation *op) {
    unsigned depth = 0;
    for (Value operand : op->getOperands())
      depth = std::max(depth, depths.lookup(operand));
    if (std::optional<Access> access = Access::of(op)) {
      for (const auto &[store, own] : stores)
        if (!access->writes && own > depth && store.mayOverlap(*access))
          depth = own;
      if (access->writes && depth)
        stores.emplace_back(*access, depth);
      if (!isa_and_present<BoolType>(sharingIn(access->array.getType())))
        return false;
    } else if (isSBox(op)) {
      deepest = std::max(deepest, ++depth);
      if (++boxes > kMostSBoxes)
        return false;
    } else if (!isAffine(op)) {
      return false;
    }
    for (Value result : op->getResults())
      depths[result] = depth;
    return true;
  }

  bool isAffine(Operation *op) {
    auto formsOf = [&](Value value) {
      auto [known, isNew] = forms.try_emplace(value);
      return isNew ? known->second = words.addValue(value) : known->second;
    };
    std::optional<Forms> result = worksOnBits(op) ? affineResultOf(op, formsOf) : std::nullopt;
    if (result)
      forms[op->getResult(0)] = *result;
    return result.has_value();
  }

  Operation *root;
  OpBuilder b;
  unsigned budget, copied = 0, boxes = 0, deepest = 0;
  DenseMap<Value, unsigned> depths;
  SmallVector<std::pair<Access, unsigned>> stores;
  Words words;
  DenseMap<Value, Forms> forms;
};

bool isWorthUnrolling(Operation *op) {
  bool isInLoop = op->getParentOfType<scf::ForOp>();
  if (func::FuncOp callee = calleeOf(op)) {
    SymbolTable::UseRange calls = *callee.getSymbolUses(op->getParentOfType<ModuleOp>());
    // The function at hand is there twice, with its copy.
    return isInLoop || std::distance(calls.begin(), calls.end()) <= 2 * kMostCalls;
  }
  auto loop = dyn_cast<scf::ForOp>(op);
  return loop && (isInLoop || !fillsLanes(loop) || loop.getStaticTripCount()->ult(kRegisterBits));
}

void unrollIn(Block &block, const DenseSet<Operation *> &onState) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!onState.contains(&op) || (isWorthUnrolling(&op) && Unroller(&op).run()))
      continue;
    if (isa<scf::IfOp>(op) || isRoundLoop(&op))
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          unrollIn(inner, onState);
  }
}

} // namespace

bool mask::hasSBoxes(Operation *op) {
  return anyOpIn(op, [](Operation *inner) {
    func::FuncOp callee = calleeOf(inner);
    return callee ? hasSBoxes(callee) : isSBox(inner);
  });
}

bool mask::isRoundLoop(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  return loop && kSlicedAttr.of(op) != BoolAttr::get(op->getContext(), false) && hasSBoxes(op) &&
         !fillsLanes(loop);
}

bool mask::isStateArray(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  return type && type.hasStaticShape() && isa<BoolType>(type.getElementType()) &&
         type.getNumElements() * bitsOf(type.getElementType()) <= kMostStateBits;
}

DenseSet<Value> mask::stateOf(func::FuncOp function) {
  llvm::EquivalenceClasses<Value> classes;
  SmallVector<Value> seeds;
  auto join = [&](auto &&values) {
    Value first;
    for (Value value : values)
      if (isBoolean(value) || isStateArray(value))
        classes.unionSets(first = first ? first : value, value);
    return first;
  };
  // A state may also be a part of a large array, whose other uses are then left alone.
  DenseMap<Value, Value> firstElements;
  DenseSet<Operation *> inRounds;
  function.walk([&](scf::ForOp loop) {
    if (isRoundLoop(loop))
      loop.walk([&](Operation *op) { inRounds.insert(op); });
  });
  function.walk([&](Operation *op) {
    // An amount that is not constant may become so by unrolling.
    if (worksOnBits(op) || isa<LinearOp, func::CallOp>(op) || Access::of(op) || isSBox(op))
      if (Value first = join(operandsAndResultsOf(op)); first && hasSBoxes(op))
        seeds.push_back(first);
    if (std::optional<Access> access = Access::of(op); access && inRounds.contains(op))
      if (Value element = access->writes ? op->getOperand(0) : op->getResult(0); isBoolean(element))
        classes.unionSets(element, firstElements.try_emplace(access->array, element).first->second);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      for (auto [init, carried, result] :
           llvm::zip(loop.getInitArgs(), loop.getRegionIterArgs(), loop.getResults()))
        join(std::array<Value, 3>{init, carried, result});
    if (isa<scf::YieldOp>(op))
      for (auto [yielded, result] : llvm::zip(op->getOperands(), op->getParentOp()->getResults()))
        join(std::array<Value, 2>{yielded, result});
  });
  DenseSet<Value> state;
  for (Value seed : seeds)
    if (!state.contains(seed))
      state.insert_range(classes.members(seed));
  return state;
}

void mask::unrollSteps(func::FuncOp function) {
  DenseSet<Value> state = stateOf(function);
  DenseSet<Operation *> onState;
  for (Value value : state)
    for (Operation *op : value.getUsers())
      while (op != function && onState.insert(op).second)
        op = op->getParentOp();
  unrollIn(function.front(), onState);
}
