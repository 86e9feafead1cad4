//===- Freshness.cpp - Where the shares of the inputs are still needed ----===//

#include "passes/Verify/Freshness.h"

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Lengths.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace maskc;
using namespace maskc::proof;
using namespace maskc::mask;

namespace {

/// An offset in bytes. Unlike an `Affine` it does not wrap, but an index that is in range equals
/// it whenever it is in range too.
struct Offset {
  llvm::SmallMapVector<Value, int64_t, 2> terms;
  int64_t constant = 0;

  Offset plus(const Offset &other, int64_t factor = 1) const {
    Offset sum = *this;
    sum.constant += other.constant * factor;
    for (auto [value, multiple] : other.terms)
      sum.terms[value] += multiple * factor;
    sum.terms.remove_if([](const auto &term) { return term.second == 0; });
    return sum;
  }
  Offset plus(int64_t bytes) const { return plus({{}, bytes}); }

  bool isAtMost(const Offset &other) const {
    Offset distance = other.plus(*this, -1);
    return distance.terms.empty() && distance.constant >= 0;
  }

  Offset with(Value term, const Offset &value) const {
    Offset rest = *this;
    rest.terms.erase(term);
    return rest.plus(value, terms.lookup(term));
  }

  bool mentionsInside(Operation *op) const {
    return llvm::any_of(llvm::make_first_range(terms), [&](Value term) {
      return op->isAncestor(term.getParentBlock()->getParentOp());
    });
  }
};

struct Span {
  Offset begin, end;
  /// Tells stale spans apart.
  unsigned serial = 0;

  bool covers(const Span &other) const {
    return begin.isAtMost(other.begin) && other.end.isAtMost(end);
  }
  /// Far apart, two indices could be equal mod 2^32.
  bool avoids(const Span &other) const {
    constexpr int64_t kFar = int64_t{1} << 31;
    auto isBefore = [](const Span &first, const Span &second) {
      return first.end.isAtMost(second.begin) && second.end.isAtMost(first.begin.plus(kFar));
    };
    return isBefore(*this, other) || isBefore(other, *this);
  }
  bool mentionsInside(Operation *op) const {
    return begin.mentionsInside(op) || end.mentionsInside(op);
  }
};

/// An element is fresh if it is in a `fresh` span, or in no `stale` one.
struct Contents {
  Span whole;
  SmallVector<Span, 1> stale, fresh;

  bool isFresh(const Span &span) const {
    return llvm::any_of(fresh, [&](const Span &own) { return own.covers(span); }) ||
           llvm::all_of(stale, [&](const Span &own) { return own.avoids(span); });
  }

  void spoil(const Span &span) {
    stale.push_back(span);
    llvm::erase_if(fresh, [&](const Span &own) { return !own.avoids(span); });
  }

  void refresh(Span span) {
    for (size_t count = 0; count != fresh.size();) {
      count = fresh.size();
      llvm::erase_if(fresh, [&](const Span &own) { return absorbs(span, own); });
    }
    fresh.push_back(span);
    llvm::erase_if(stale, [&](const Span &own) { return span.covers(own) || span.covers(whole); });
  }

private:
  static bool absorbs(Span &span, const Span &other) {
    auto touches = [](const Span &first, const Span &second) {
      return second.begin.isAtMost(first.end) && !second.end.isAtMost(first.end) &&
             !second.begin.plus(1).isAtMost(first.begin);
    };
    if (touches(span, other))
      span.end = other.end;
    else if (touches(other, span))
      span.begin = other.begin;
    else
      return span.covers(other);
    return true;
  }
};

class Follower {
public:
  Follower(Freshness &found, function_ref<bool(LeafOp)> stops, const Budget &budget)
      : found(found), stops(stops), budget(budget) {}

  void runEntry(func::FuncOp entry) {
    for (BlockArgument argument : entry.getArguments())
      if (isSecret(argument.getType()))
        addArray(argument, directionOf(argument) != Direction::Out);
    runBlock(entry.front());
    for (BlockArgument argument : entry.getArguments())
      if (isStale(argument))
        found.staleArguments.insert(argument);
  }

private:
  using Memory = DenseMap<Value, Contents>;

  /// What a name for an array stands for.
  struct Name {
    Value array;
    /// It is one row, and the others need not be written alike.
    bool isPartial = false;
  };

  static bool isArray(Value value) {
    return isa<MemRefType>(value.getType()) && isSecret(value.getType());
  }

  void addArray(Value array, bool isGiven) {
    names[array] = {array};
    Value given = lengthOf(array);
    Offset length = given ? exactly(given) : Offset{{}, capacityOf(typeOf(array))};
    memory[array] = {{{}, Offset().plus(length, elementBytes(typeOf(array)))}, {}, {}};
    if (isGiven)
      spoilAll(memory[array]);
  }

  void spoilAll(Contents &contents) {
    contents.stale = {{contents.whole.begin, contents.whole.end, ++serials}};
    contents.fresh.clear();
  }

  Contents &contentsOf(Value name) { return memory[names.lookup(name).array]; }

  bool isStale(Value value) {
    if (isLost)
      return isSecret(value.getType());
    return isArray(value) ? !contentsOf(value).stale.empty() : staleValues.contains(value);
  }

  void mark(Value value, bool stale) {
    stale ? (void)staleValues.insert(value) : (void)staleValues.erase(value);
  }

  void bind(ValueRange targets, ValueRange sources) {
    auto stale = llvm::map_to_vector(sources, [&](Value source) { return isStale(source); });
    for (auto [target, source, own] : llvm::zip(targets, sources, stale)) {
      if (isArray(source))
        names[target] = names.lookup(source);
      else
        mark(target, own);
    }
  }

  static Offset term(Value value) {
    // Each load of a public scalar of the entry gives the same value.
    auto load = value.getDefiningOp<memref::LoadOp>();
    auto scalar = load ? dyn_cast<BlockArgument>(load.getMemRef()) : nullptr;
    if (scalar && kEntryAttr.isOn(scalar.getOwner()->getParentOp()) &&
        load.getMemRefType().getDimSize(0) == 1 && !mayWrite(scalar))
      value = scalar;
    Offset own;
    own.terms[value] = 1;
    return own;
  }

  /// The exact value of a public word, as a signed number.
  Offset exactly(Value value) {
    if (std::optional<int32_t> known = constantOf(value))
      return {{}, *known};
    if (Value given = arguments.lookup(value))
      return exactly(given);
    Operation *op = value.getDefiningOp();
    if (isa_and_present<arith::IndexCastOp>(op) && bitsOf(op->getOperand(0).getType()) == 32 &&
        bitsOf(value.getType()) == 32)
      return exactly(op->getOperand(0));
    return term(value);
  }

  /// Equal to a public word mod 2^32.
  Offset congruentTo(Value value) {
    // Larger ones could overflow here, and no loop covers an array with them.
    constexpr int64_t kLargestFactor = kMaxElements;
    Affine sum = affineOf(value);
    Offset own{{}, sum.constant};
    for (auto [part, multiple] : sum.terms) {
      Value given = arguments.lookup(part);
      Offset inner = given ? congruentTo(given) : term(part);
      own = own.plus(inner, multiple);
      own.constant = static_cast<int32_t>(own.constant);
      if (llvm::any_of(llvm::make_second_range(own.terms),
                       [&](int64_t factor) { return std::abs(factor) > kLargestFactor; }))
        return term(value);
    }
    return own;
  }

  void runAccess(const Access &access) {
    Contents &contents = contentsOf(access.array);
    Offset begin = Offset().plus(congruentTo(access.index), access.bytes);
    Span span{begin, begin.plus(access.bytes), ++serials};
    if (!access.writes)
      mark(access.op->getResult(0), !contents.isFresh(span));
    else if (inLeaf.value_or(isStale(access.op->getOperand(0))))
      contents.spoil(span);
    else if (!names.lookup(access.array).isPartial)
      contents.refresh(span);
  }

  /// Drops what is said in terms of values that end with `op`.
  void leave(Operation *op) {
    for (Contents &contents : llvm::make_second_range(memory)) {
      llvm::erase_if(contents.fresh, [&](const Span &span) { return span.mentionsInside(op); });
      for (Span &span : contents.stale)
        if (span.mentionsInside(op))
          span = {contents.whole.begin, contents.whole.end, span.serial};
    }
  }

  void runBlock(Block &block, ValueRange results = {}) {
    for (Operation &op : block.without_terminator())
      run(&op);
    bind(results, block.getTerminator()->getOperands());
  }

  void runIf(scf::IfOp branch) {
    Memory before = memory;
    runBlock(*branch.thenBlock(), branch.getResults());
    Values stale = llvm::to_vector_of<Value>(
        llvm::make_filter_range(branch.getResults(), [&](Value own) { return isStale(own); }));
    Memory other = std::exchange(memory, before);
    if (branch.elseBlock())
      runBlock(*branch.elseBlock(), branch.getResults());
    staleValues.insert_range(stale);
    for (Value array : llvm::make_first_range(before)) {
      Contents &own = memory[array], &theirs = other[array];
      Contents joined{own.whole, own.stale, {}};
      for (const Span &span : theirs.stale)
        if (!has(own.stale, span))
          joined.stale.push_back(span);
      for (const Span &span : llvm::concat<Span>(own.fresh, theirs.fresh))
        if (own.isFresh(span) && theirs.isFresh(span))
          joined.refresh(span);
      own = joined;
    }
    leave(branch);
  }

  static bool has(ArrayRef<Span> spans, const Span &span) {
    return llvm::any_of(spans, [&](const Span &own) { return own.serial == span.serial; });
  }

  /// All that the iterations of `loop` cover together, if each covers `span` and they adjoin.
  std::optional<Span> swept(scf::ForOp loop, const Span &span) {
    Value counter = loop.getInductionVar();
    Offset first = exactly(loop.getLowerBound()), end = exactly(loop.getUpperBound());
    std::optional<int32_t> step = constantOf(loop.getStep());
    int64_t pace = span.begin.terms.lookup(counter);
    if (step.value_or(0) <= 0 || pace != span.end.terms.lookup(counter) ||
        std::abs(pace) > kMaxElements * 8 || *step > kMaxElements ||
        !span.begin.plus(std::abs(pace) * *step).isAtMost(span.end))
      return std::nullopt;
    Span own = span;
    if (first.terms.empty() && end.terms.empty()) {
      if (end.constant <= first.constant)
        return std::nullopt;
      end.constant += *step - 1 - (end.constant - first.constant + *step - 1) % *step;
    } else if (pace == 0) {
      return std::nullopt;
    } else {
      // So that the result is empty if the loop does not run.
      own.end = own.begin.plus(std::abs(pace) * *step);
    }
    Offset last = end.plus(-*step);
    Span all{own.begin.with(counter, pace < 0 ? last : first),
             own.end.with(counter, pace < 0 ? first : last)};
    return all.mentionsInside(loop) ? std::nullopt : std::optional(all);
  }

  /// The invariant is the state before the loop, less each array that an iteration may spoil.
  void runLoop(scf::ForOp loop) {
    Memory invariant = memory;
    DenseSet<Value> spoilt;
    bind(loop.getRegionIterArgs(), loop.getInitArgs());
    for (bool grew = true; std::exchange(grew, false) && !budget.isSpent();) {
      memory = invariant;
      runBlock(*loop.getBody(), loop.getResults());
      for (auto [argument, result] : llvm::zip(loop.getRegionIterArgs(), loop.getResults()))
        grew |= isStale(result) && staleValues.insert(argument).second;
      for (auto &[array, contents] : invariant) {
        auto isNew = [&](const Span &span) { return !has(contents.stale, span); };
        if (llvm::any_of(memory[array].stale, isNew) && spoilt.insert(array).second) {
          spoilAll(contents);
          grew = true;
        }
      }
    }
    bind(loop.getResults(), loop.getRegionIterArgs());
    for (auto &[array, contents] : invariant)
      for (const Span &span : spoilt.contains(array) ? ArrayRef<Span>() : memory[array].fresh)
        if (std::optional<Span> all = swept(loop, span))
          contents.refresh(*all);
    memory = invariant;
  }

  /// Its proof speaks of all its outputs together, so its body says only where they are stored.
  void runLeaf(LeafOp leaf) {
    bool stale = false;
    Boundary boundary = Boundary::of(leaf);
    for (Value input : boundary.inputs) {
      if (isStale(input))
        found.staleInputs.insert({leaf, input});
      stale |= isStale(input) && !stops(leaf);
    }
    if (!leaf.getBuiltin()) {
      llvm::SaveAndRestore scope(inLeaf, std::optional(stale));
      runBlock(*leaf.getBody());
      leave(leaf);
    }
    for (Value result : leaf.getResults())
      mark(result, stale);
  }

  void runCall(func::CallOp call) {
    func::FuncOp callee = calleeOf(call);
    // Nested calls and loops are followed a number of times that is exponential in their depth.
    if (isUnmasked(callee) || budget.isSpent())
      return;
    bind(callee.getArguments(), call.getOperands());
    for (auto [argument, given] : llvm::zip(callee.getArguments(), call.getOperands()))
      arguments[argument] = given;
    runBlock(callee.front(), call.getResults());
    leave(callee);
  }

  void run(Operation *op) {
    std::optional<Access> access = Access::of(op);
    auto leaf = dyn_cast<LeafOp>(op);
    if (access && isArray(access->array))
      return runAccess(*access);
    if (leaf && !inLeaf)
      return runLeaf(leaf);
    isLost |= op->getNumRegions() && llvm::any_of(op->getResults(), isArray);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return runLoop(loop);
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return runIf(branch);
    if (auto call = dyn_cast<func::CallOp>(op))
      return runCall(call);
    if (op->getNumRegions()) {
      // Every share takes this way, so what is shown of one row holds for all.
      if (auto region = dyn_cast<SharewiseOp>(op))
        bind(region.getShareArguments(), region.getInputs());
      runBlock(op->getRegion(0).front(), op->getResults());
      return leave(op);
    }
    bool stale = llvm::any_of(op->getOperands(), [&](Value operand) { return isStale(operand); });
    for (Value result : op->getResults()) {
      if (isArray(result) && isView(op))
        names[result] = {names.lookup(op->getOperand(0)).array, /*isPartial=*/true};
      else if (isArray(result))
        addArray(result, /*isGiven=*/false);
      else
        mark(result, stale && isSecret(result.getType()));
    }
    for (Value array : llvm::make_filter_range(op->getOperands(), isArray))
      if (inLeaf.value_or(stale) && !isa<WipeOp>(op) && hasEffect<MemoryEffects::Write>(op, array))
        spoilAll(contentsOf(array));
  }

  using Values = SmallVector<Value>;

  Freshness &found;
  function_ref<bool(LeafOp)> stops;
  const Budget &budget;
  Memory memory;
  DenseMap<Value, Name> names;
  /// What the latest call of each function gave for its arguments.
  DenseMap<Value, Value> arguments;
  DenseSet<Value> staleValues;
  /// Inside a leaf, whether its outputs are stale.
  std::optional<bool> inLeaf;
  /// An array has been chosen at run time, so nothing is known from there on.
  bool isLost = false;
  unsigned serials = 0;
};

} // namespace

std::optional<Freshness> Freshness::of(ModuleOp module, function_ref<bool(LeafOp)> stops,
                                       const Budget &budget) {
  Freshness found;
  Follower(found, stops, budget).runEntry(entryOf(module));
  return budget.isSpent() ? std::nullopt : std::optional(std::move(found));
}
