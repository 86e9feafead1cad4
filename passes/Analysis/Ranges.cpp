//===- Ranges.cpp - Abstract interpretation of public values --------------===//

#include "passes/Analysis/Ranges.h"

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Facts.h"
#include "passes/Analysis/Memories.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

/// After this many operations, loops and calls are widened at once, so that each runs only once
/// more.
constexpr double kBudget = 4'000'000;
/// What a linear program counts as.
constexpr double kStepsOfProgram = 1000;

bool isPublic(Value value) { return value.getType().isIntOrIndex(); }
bool isArray(Value value) { return isa<MemRefType>(value.getType()); }

/// One for each of the public ones among some values.
using Integers = SmallVector<Integer, 2>;
/// What a block gives, unless every path through it fails.
using Outcome = std::optional<Integers>;

Outcome join(const Outcome &first, const Outcome &second) {
  if (!first || !second)
    return first ? first : second;
  return llvm::map_to_vector<2>(llvm::zip(*first, *second), [](auto pair) {
    return std::get<0>(pair).join(std::get<1>(pair));
  });
}

/// Returns whether that changed anything.
bool widen(Integers &known, const Integers &next, ArrayRef<double> thresholds) {
  bool changed = false;
  for (auto [before, after] : llvm::zip(known, next)) {
    Integer wider = before.widened(after, thresholds);
    changed |= wider.key() != before.key();
    before = wider;
  }
  return changed;
}

/// Where a value that grows in a loop is likely to stop.
SmallVector<double> thresholdsIn(scf::ForOp loop) {
  SmallVector<double> thresholds{0, kWords - 1};
  loop.walk([&](Operation *op) {
    if (isa<arith::CmpIOp, arith::AndIOp>(op))
      if (std::optional<uint64_t> known = constantOf(op->getOperand(1)))
        for (double offset : {-1, 0, 1})
          thresholds.push_back(static_cast<uint32_t>(*known) + offset);
  });
  llvm::sort(thresholds);
  return thresholds;
}

class RangeAnalysis {
public:
  /// Without `unrolled`, no loop is followed one iteration at a time, and nor are writes.
  RangeAnalysis(Language language, AssumedBounds below, Memories::Negatives &negatives,
                const DenseSet<Operation *> *unrolled, bool relates)
      : memories(negatives, unrolled != nullptr), language(language), below(below),
        unrolled(unrolled), facts(relates) {}

  void run(func::FuncOp gadget) {
    for (BlockArgument argument : gadget.getArguments()) {
      unsigned number = argument.getArgNumber();
      double limit =
          below && number < below->size() && (*below)[number] ? (*below)[number] : kWords;
      if (std::optional<int64_t> largest = largestLength(argument))
        limit = std::min<double>(limit, *largest + 1);
      Interval range = Interval::below(std::min(limit, kWords));
      if (isPublic(argument))
        facts.set(argument, Integer::exact(range));
      else if (Direction direction = directionOf(argument); isArray(argument))
        memories.addArgument(argument, direction == Direction::Out,
                             direction == Direction::In ? std::optional(range) : std::nullopt);
    }
    if (!runBlock(gadget.front()))
      return;
    for (BlockArgument argument : gadget.getArguments())
      if (std::optional<Findings::Output> left = memories.leftOf(argument))
        findings.incomplete.push_back(*left);
  }

  Findings findings;
  Memories memories;

private:
  /// A branch with what it wrote, for an `otherwise` that may follow.
  struct Branch {
    Value condition;
    Writes::List writes;
  };

  bool isExhausted() const { return steps > kBudget; }

  Integers get(ValueRange values) const {
    return llvm::map_to_vector<2>(llvm::make_filter_range(values, isPublic),
                                  [&](Value value) { return facts.get(value); });
  }

  /// Returns whether there is an outcome.
  bool bind(ValueRange names, const Outcome &outcome) {
    if (outcome)
      for (auto [name, value] : llvm::zip(llvm::make_filter_range(names, isPublic), *outcome))
        facts.set(name, value);
    return outcome.has_value();
  }

  Integer observe(OpOperand &operand) {
    Integer value = facts.get(operand.get());
    if (auto [known, isNew] = findings.operands.try_emplace(&operand, value); !isNew)
      known->second = known->second.join(value);
    return value;
  }

  void report(std::optional<Fault> fault) {
    bool needsCertainty = fault && fault->kind <= Fault::UnwrittenOutput;
    if (!fault || findings.fault || (needsCertainty && !isCertain))
      return;
    findings.fault = fault;
    findings.fault->calls = calls;
  }

  /// Most operations are on secrets and plain constants, and are passed over.
  const std::vector<Operation *> &operationsOf(Block &block) {
    auto [known, isNew] = relevant.try_emplace(&block);
    auto matters = [](Value value) {
      return isArray(value) ||
             (isPublic(value) && (!constantOf(value) || kNegativeAttr.isOn(value.getDefiningOp())));
    };
    if (isNew)
      for (Operation &op : block.without_terminator()) {
        if (isa<arith::ConstantOp>(op))
          facts.compute(&op);
        else if (op.getNumRegions() || isa<func::CallOp, FailOp>(op) ||
                 llvm::any_of(operandsAndResultsOf(&op), matters))
          known->second.push_back(&op);
      }
    return known->second;
  }

  Outcome runBlock(Block &block) {
    const std::vector<Operation *> &operations = operationsOf(block);
    steps += operations.size() + 1;
    steps +=
        kStepsOfProgram * (facts.programs() - std::exchange(programsCounted, facts.programs()));
    Branch last;
    for (Operation *op : operations) {
      if (isa<arith::ArithDialect>(op->getDialect())) {
        runArithmetic(op);
        continue;
      }
      bool goesOn = TypeSwitch<Operation *, bool>(op)
                        .Case([&](scf::IfOp branch) { return runBranch(branch, last); })
                        .Case([&](scf::ForOp loop) { return runLoop(loop); })
                        .Case([&](func::CallOp call) { return runCall(call); })
                        .Case([](FailOp) { return false; })
                        .Default([&](Operation *other) { return runOther(other); });
      if (!goesOn)
        return std::nullopt;
    }
    return get(block.getTerminator()->getOperands());
  }

  void runArithmetic(Operation *op) {
    if (isa<arith::CmpIOp>(op) || kAmountAttr.isOn(op))
      for (OpOperand &operand : op->getOpOperands())
        observe(operand);
    facts.compute(op);
  }

  bool runOther(Operation *op) {
    std::optional<Indexing> indexing = Indexing::of(op);
    for (OpOperand &operand : op->getOpOperands())
      if (isPublic(operand.get()) && (!indexing || &operand != indexing->index))
        observe(operand);
    if (indexing)
      return runAccess(op, *indexing);
    if (std::optional<Reach> reach = Reach::of(op))
      return runReach(op, *reach);
    if (auto sharewise = dyn_cast<SharewiseOp>(op)) {
      facts.set(sharewise.getShareIndex(), Integer::exact(Interval::below(sharewise.getShares())));
      for (auto [row, array] : llvm::zip(sharewise.getShareArguments(), sharewise.getInputs()))
        memories.bind(row, memories.of(array));
    } else if (auto transform = dyn_cast<TransformOp>(op)) {
      report(memories.read(op, transform.getInput(), std::nullopt));
      memories.write(op, transform.getOutput(), std::nullopt);
    } else if (auto lookup = dyn_cast<LookupOp>(op)) {
      if (Memories::Memory *table = memories.of(lookup.getTable()).memory;
          table && table->startsEmpty)
        report(memories.read(op, lookup.getTable(), Interval(0, largestOf(lookup.getIndex()))));
    } else if (auto wipe = dyn_cast<WipeOp>(op)) {
      Interval all = Interval::below(capacityOf(wipe.getArray().getType()));
      memories.write(op, wipe.getArray(), wipe.getWords() ? std::optional(all) : std::nullopt);
    } else if (auto declassify = dyn_cast<DeclassifyOp>(op)) {
      Type type = declassify.getInput().getType();
      // A caller may pass shares that are not reduced.
      double modulus = !modulusOf(type) ? std::exp2(bitsOf(type))
                       : below          ? *modulusOf(type)
                                        : kWords;
      facts.set(declassify, Integer::exact(Interval::below(modulus)));
    } else if (op->getNumResults() == 1 && isArray(op->getResult(0))) {
      memories.define(op);
    }
    return !op->getNumRegions() || bind(op->getResults(), runBlock(op->getRegion(0).front()));
  }

  bool runAccess(Operation *op, const Indexing &indexing) {
    Integer given = observe(*indexing.index);
    std::optional<Interval> index = Interval::below(indexing.size).intersectWrapped(given.bits);
    if (index)
      index = index->asUnsigned().intersect(Interval::below(indexing.size));
    if (!index) {
      report(Fault{Fault::Outside, op, asBound(given, language)});
      return false;
    }
    findings.mayBeInside.insert(op);
    // From here on, the check at run time has passed.
    if (*index != given.bits && !facts.assume(indexing.index->get(), *index))
      return false;

    touch(op, indexing.array, *index);
    return true;
  }

  bool runReach(Operation *op, const Reach &reach) {
    Value start = reach.start->get();
    Facts::Fit fit = facts.fitOf(reach);
    if (fit != Facts::Fit::Inside)
      findings.mayReachOutside.insert(op);
    if (fit == Facts::Fit::Outside) {
      report(Fault{Fault::Outside, op, asBound(facts.get(start), language)});
      return false;
    }
    // From here on, the check at run time has passed.
    Interval starts(0, std::max<int64_t>(reach.capacity() - reach.fixedLength, 0));
    if (!facts.assume(start, starts) ||
        (reach.length && !facts.assume(reach.length->get(), starts)))
      return false;
    findings.mayBeInside.insert(op);
    if (fit == Facts::Fit::InDoubt && !isa<SliceOp>(op) &&
        reach.unitBytes == elementBytes(reach.type()) &&
        !facts.assume(arith::CmpIPredicate::ult, start, lengthOf(reach.array)))
      return false;
    touch(op, reach.array, facts.get(start).bits.asUnsigned().intersect(starts).value_or(starts));
    return true;
  }

  /// Runs a view or an access at an index that is inside its array.
  void touch(Operation *op, Value array, Interval index) {
    if (isView(op)) {
      memories.define(op, isa<SliceOp>(op) ? index : Interval(0));
    } else if (Access::of(op)->writes) {
      memories.write(op, array, index);
      if (isPublic(op->getOperand(0)))
        memories.noteStore(op, array, facts.get(op->getOperand(0)));
    } else {
      report(memories.read(op, array, index));
      if (auto load = dyn_cast<memref::LoadOp>(op); load && isPublic(load))
        facts.set(load, memories.load(load, index));
    }
  }

  bool runBranch(scf::IfOp branch, Branch &last) {
    Value condition = branch.getCondition();
    auto runSide = [&](bool taken) -> Outcome {
      Block *side = taken ? branch.thenBlock() : branch.elseBlock();
      if (!facts.assume(condition, Interval(taken)))
        return std::nullopt;
      return side ? runBlock(*side) : Integers();
    };
    if (Interval known = facts.get(condition).bits; known.isConstant())
      return bind(branch.getResults(), runSide(known.lo == 1));

    llvm::SaveAndRestore uncertain(isCertain, false);
    std::array<Outcome, 2> outcomes;
    std::array<Writes::List, 2> writes;
    for (bool taken : {true, false}) {
      Facts::Mark assumed = facts.mark();
      size_t written = memories.writes.mark();
      outcomes[taken] = runSide(taken);
      writes[taken] = memories.writes.takeBackSince(written);
      facts.forgetSince(assumed);
    }
    // A side that fails leaves the other one's writes sure.
    auto keep = [&](const Writes::List &ifTaken, const Writes::List &ifNot) {
      memories.writes.writeCommon(outcomes[1] ? ifTaken : ifNot, outcomes[0] ? ifNot : ifTaken);
    };
    keep(writes[1], writes[0]);
    if (last.condition && facts.areOpposite(last.condition, condition))
      keep(writes[1], last.writes);
    last = {condition, std::move(writes[1])};
    if (outcomes[0].has_value() != outcomes[1].has_value())
      facts.assume(condition, Interval(outcomes[1].has_value()));
    return bind(branch.getResults(), join(outcomes[0], outcomes[1]));
  }

  /// What a loop's counter starts as, and how many iterations there are.
  struct Count {
    Interval first, trips;
    double step;
  };

  /// A start that is too large is cut down to the limit. A stop that is too large ends the call or,
  /// if the machine takes it to be negative, the loop.
  Count countOf(scf::ForOp loop) {
    auto limited = [](Interval bound) {
      return Interval(std::min<double>(bound.lo, kLoopLimit - 1),
                      std::min<double>(bound.hi, kLoopLimit - 1));
    };
    Interval first = limited(asBound(observe(loop.getLowerBoundMutable()), language));
    Interval span = limited(observe(loop.getUpperBoundMutable()).bits.asSigned()) - first;
    double step = *constantOf(loop.getStep());
    return {first,
            {std::max(std::ceil(span.lo / step), 0.0), std::max(std::ceil(span.hi / step), 0.0)},
            step};
  }

  /// Runs the body for any of the iterations with these numbers.
  Outcome iterate(scf::ForOp loop, const Count &count, Interval numbers, Integers carried) {
    Interval counter = count.first + numbers * Interval(count.step);
    facts.set(loop.getInductionVar(), {.bits = counter.wrapped(), .whole = counter, .cause = loop});
    for (Integer &value : carried)
      value.isLoose |=
          !value.mayBeNegative() && !(value.whole.isConstant() && numbers.isConstant());
    bind(loop.getRegionIterArgs(), carried);

    Facts::Mark assumed = facts.mark();
    Outcome outcome;
    if (facts.assume(loop.getLowerBound(), count.first) &&
        facts.assume(loop.getUpperBound(), {count.first.lo, kLoopLimit - 1}) &&
        facts.assume(arith::CmpIPredicate::slt, loop.getInductionVar(), loop.getUpperBound()) &&
        facts.assume(arith::CmpIPredicate::sle, loop.getLowerBound(), loop.getInductionVar()))
      outcome = runBlock(*loop.getBody());
    facts.forgetSince(assumed);
    return outcome;
  }

  /// The bounds of the carried values that only count: they grow by a constant in each iteration.
  static Integers countersOver(scf::ForOp loop, Interval numbers, const Integers &firsts) {
    Integers bounds;
    for (auto [name, next] : llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues())) {
      if (!isPublic(name))
        continue;
      const Integer &first = firsts[bounds.size()];
      Integer &bound =
          bounds.emplace_back(Integer{Interval::below(kWords), {-kInfinity, kInfinity}, 0, true});
      auto sum = next.getDefiningOp<arith::AddIOp>();
      if (sum && sum.getLhs() == name && constantOf(sum.getRhs()) &&
          !kNegativeAttr.isOn(sum.getRhs().getDefiningOp()))
        bound.whole = first.whole +
                      Interval(0, numbers.hi - numbers.lo) * Interval(*constantOf(sum.getRhs()));
    }
    return bounds;
  }

  /// Runs the body until the carried values hold for all of the iterations with these numbers.
  Outcome summarize(scf::ForOp loop, const Count &count, Interval numbers, Integers carried) {
    constexpr unsigned kCarefulRounds = 32;
    if (carried.empty())
      return iterate(loop, count, numbers, carried);
    SmallVector<double> thresholds = isExhausted() ? SmallVector<double>() : thresholdsIn(loop);
    Integers counters = countersOver(loop, numbers, carried);
    for (unsigned round = 0;; ++round) {
      if (isExhausted())
        carried = widest(loop, carried);
      Integers bounded = carried;
      for (auto [value, counter] : llvm::zip(bounded, counters))
        value = value.meet(counter).value_or(value);
      Outcome next = iterate(loop, count, numbers, bounded);
      if (!next || !widen(carried, *next, round < kCarefulRounds ? thresholds : ArrayRef<double>()))
        return next;
    }
  }

  /// A table may be filled in an order that depends on an input, as in `t[i ^ p]`.
  void writePermuted(scf::ForOp loop, uint64_t trips) {
    for (auto store : loop.getBody()->getOps<memref::StoreOp>()) {
      const Integer *index = findings.of(store->getOpOperands().back());
      if (index && Interval::below(trips).contains(index->bits) &&
          trips <= static_cast<uint64_t>(capacityOf(store.getMemRefType())) &&
          permutesCounter(store.getIndices().front(), loop, trips))
        for (uint64_t element = 0; element < trips; ++element)
          memories.write(store, store.getMemRef(), Interval(element));
    }
  }

  /// A loop over the whole of an array of run-time length writes it, even in no iterations.
  void writeWhole(scf::ForOp loop) {
    for (auto store : loop.getBody()->getOps<memref::StoreOp>()) {
      Value length = lengthOf(store.getMemRef()), index = store.getIndices().front();
      if (length && loop.isDefinedOutsideOfLoop(length) && findings.mayBeInside.contains(store) &&
          facts.areSame(length, loop.getUpperBound()) &&
          facts.areSame(index, loop.getInductionVar()))
        memories.writeWhole(store.getMemRef());
    }
  }

  bool runLoop(scf::ForOp loop) {
    Count count = countOf(loop);
    double allowance = (kBudget - steps) / 2, limit = steps + allowance;
    bool unrolls = unrolled && unrolled->contains(loop) &&
                   count.trips.hi * (operationsOf(*loop.getBody()).size() + 1) < allowance;

    llvm::SaveAndRestore certainty(isCertain);
    std::optional<size_t> doubtfulFrom;
    Outcome carried = get(loop.getInitArgs()), results;
    for (int64_t done = 0; carried && done < static_cast<int64_t>(count.trips.hi); ++done) {
      if (done >= count.trips.lo) {
        results = join(results, carried);
        doubtfulFrom = doubtfulFrom.value_or(memories.writes.mark());
        isCertain = false;
      }
      if (!unrolls || steps > limit) {
        carried = summarize(loop, count, Interval(done, count.trips.hi - 1), *carried);
        break;
      }
      carried = iterate(loop, count, Interval(done), *carried);
    }
    if (doubtfulFrom)
      memories.writes.takeBackSince(*doubtfulFrom);
    else if (count.first == Interval(0) && count.step == 1 && count.trips.isConstant())
      writePermuted(loop, count.trips.lo);
    if (count.first == Interval(0) && count.step == 1 && carried)
      writeWhole(loop);
    return bind(loop.getResults(), join(results, carried));
  }

  /// Ranges that hold `values`, and all that `op` has had since the budget ran out.
  Integers widest(Operation *op, const Integers &values) {
    Integers &known = widestOf.try_emplace(op, values).first->second;
    widen(known, values, {0, kWords - 1});
    return known;
  }

  bool runCall(func::CallOp call) {
    func::FuncOp callee = calleeOf(call, &symbols);
    Integers arguments = get(call.getOperands());
    // A length has been checked where its array was made.
    for (auto [name, value] :
         llvm::zip(llvm::make_filter_range(callee.getArguments(), isPublic), arguments))
      if (largestLength(name))
        value = Integer::exact(value.bits.asUnsigned());
    llvm::SaveAndRestore certainty(isCertain, isCertain && !isExhausted());
    if (isExhausted())
      arguments = widest(callee, arguments);
    Context context{callee, isCertain, {}, {}};
    for (const Integer &argument : arguments)
      std::get<2>(context).push_back(argument.key());

    // A callee that fills an array has an effect, which a stored outcome would not repeat.
    bool fills = false;
    for (auto [name, given] : llvm::zip(callee.getArguments(), call.getOperands())) {
      Memories::Array array = memories.of(given);
      Written *written = array.memory ? array.memory->written : nullptr;
      if (written && isExhausted())
        written->mayWrite(written->all());
      fills |= written && !written->isComplete() && !isExhausted();
      std::get<3>(context).push_back(array.memory);
      if (array.isSlice)
        std::get<2>(context).push_back(Integer::exact(array.start).key());
      memories.bind(name, array);
    }
    if (auto known = outcomes.find(context); known != outcomes.end() && !fills)
      return bind(call.getResults(), known->second);

    bind(callee.getArguments(), arguments);
    Facts::Mark assumed = facts.mark();
    calls.push_back(call);
    Outcome outcome = outcomes[context] = runBlock(callee.front());
    calls.pop_back();
    facts.forgetSince(assumed);
    return bind(call.getResults(), outcome);
  }

  using Context = std::tuple<Operation *, bool, std::vector<decltype(Integer().key())>,
                             std::vector<Memories::Memory *>>;

  Language language;
  AssumedBounds below;
  const DenseSet<Operation *> *unrolled;
  Facts facts;
  /// Whether every call that has not failed by now comes here.
  bool isCertain = true;
  double steps = 0;
  size_t programsCounted = 0;
  SmallVector<Operation *> calls;
  SymbolTableCollection symbols;
  std::map<Block *, std::vector<Operation *>> relevant;
  std::map<Context, Outcome> outcomes;
  DenseMap<Operation *, Integers> widestOf;
};

/// The loops round `doubtful`, through calls, and those that may compute what these use.
DenseSet<Operation *> loopsBearingOn(ModuleOp module, llvm::SetVector<Operation *> doubtful) {
  SymbolTableCollection symbols;
  SymbolUserMap callers(symbols, module);
  module.walk([&](scf::ForOp loop) {
    if (llvm::any_of(loop.getResults(), isPublic))
      doubtful.insert(loop);
  });
  for (size_t next = 0; next < doubtful.size(); ++next) {
    if (isa<func::FuncOp>(doubtful[next]))
      doubtful.insert_range(callers.getUsers(doubtful[next]));
    else
      doubtful.insert(doubtful[next]->getParentOp());
  }
  return {doubtful.begin(), doubtful.end()};
}

} // namespace

Findings mask::analyzeRanges(func::FuncOp gadget, Language language, AssumedBounds below,
                             function_ref<bool(Operation *, const Findings &)> isInDoubt) {
  auto module = gadget->getParentOfType<ModuleOp>();
  bool relates = anyOpIn(module, [](Operation *op) { return Reach::of(op).has_value(); });
  auto run = [&](const DenseSet<Operation *> *unrolled) {
    // A load may come before the store that makes it negative.
    for (Memories::Negatives negatives;;) {
      size_t known = negatives.size();
      RangeAnalysis analysis(language, below, negatives, unrolled, relates);
      analysis.run(gadget);
      if (negatives.size() == known)
        return std::pair(std::move(analysis.findings), std::move(analysis.memories.touchingEmpty));
    }
  };
  auto [rough, touchingEmpty] = run(nullptr);
  llvm::SetVector<Operation *> doubtful;
  module.walk([&](Operation *op) {
    if (touchingEmpty.contains(op) || isInDoubt(op, rough))
      doubtful.insert(op);
  });
  auto isOutput = [](BlockArgument argument) { return directionOf(argument) == Direction::Out; };
  if (doubtful.empty() && llvm::none_of(gadget.getArguments(), isOutput))
    return std::move(rough);
  DenseSet<Operation *> unrolled = loopsBearingOn(module, doubtful);
  return run(&unrolled).first;
}
