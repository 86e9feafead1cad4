//===- Select.cpp - Share-level code as m4 instructions -------------------===//

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Iterations.h"
#include "passes/M4/Addresses.h"
#include "passes/M4/Arithmetic.h"
#include "passes/M4/ChaCha.h"
#include "passes/Passes.h"
#include "verifier/model/Hints.h"
#include "llvm/Support/SaveAndRestore.h"

namespace maskc {
#define GEN_PASS_DEF_SELECT
#include "passes/Passes.h.inc"

namespace {
using namespace m4;
using mask::bitsOf;
using mask::isSecret;
using Values = SmallVector<Value>;

void eraseDeadCode(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    for (Region &region : op.getRegions())
      eraseDeadCode(region.front());
    if (isOpTriviallyDead(&op))
      op.erase();
  }
}

/// `mask.fail` calls a function that returns its argument, since a call takes every share out of
/// the registers, and knows how to pass a status on.
std::string nameOfFailure(mask::FailOp fail) {
  func::FuncOp entry = mask::entryOf(fail->getParentOfType<ModuleOp>());
  return ((entry ? entry.getName() : "maskc") + "_fail").str();
}

void defineFailure(mask::FailOp fail, Block &destination) {
  MachineBuilder b(fail.getLoc(), fail.getContext());
  b.setInsertionPointToEnd(&destination);
  auto function =
      FuncOp::create(b, nameOfFailure(fail), /*entry=*/false, /*spare=*/false, 0, nullptr, nullptr);
  Block *body = b.createBlock(&function.getBodyRegion());
  ReturnOp::create(b, body->addArgument(b.reg(), fail.getLoc()), 0);
}

class Selector : OpBuilder::Listener {
public:
  Selector(func::FuncOp source, Block &destination, bool marksDomains, ArrayRef<unsigned> generator)
      : source(source), generator(generator), b(source.getLoc(), source.getContext()),
        arithmetic(b), addresses(source, b, values), isUnmasked(mask::isUnmasked(source)),
        marksDomains(marksDomains && !isUnmasked) {
    b.setInsertionPointToEnd(&destination);
    b.setListener(this);
  }

  LogicalResult run() {
    if (llvm::any_of(source.getArgumentTypes(), llvm::IsaPred<mask::WordType, mask::SharingType>) ||
        source.getNumResults() > mask::kEntryAttr.isOn(source))
      return source.emitOpError("passes values in registers, so it must be inlined first");
    auto function = FuncOp::create(b, source.getName(), mask::kEntryAttr.isOn(source),
                                   /*spare=*/false, addresses.localBytes(), nullptr, nullptr);
    Block *body = b.createBlock(&function.getBodyRegion());
    for (Value argument : source.getArguments())
      values.map(argument, body->addArgument(b.reg(), argument.getLoc()));
    Values status = selectBlock(source.front());
    if (mask::mayFail(source))
      status = {b.constant(0)};
    ReturnOp::create(b, status.empty() ? Value() : status.front(), 0);
    eraseDeadCode(*body);
    return success(!refused);
  }

private:
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    if (!marking || !isa<Instruction>(op) || !op->getNumOperands())
      return;
    if (domain)
      kDomainAttr.set(op, b.attrOf(*domain));
    if (share && leaf)
      kAnchorAttr.set(op, b.attrOf(*share));
    else if (share)
      kShareAttr.set(op, b.attrOf(*share));
    if (leaf)
      kLeafAttr.set(op, b.attrOf(*leaf));
  }

  /// Builds instructions that belong to the current domain or leaf, if they handle words.
  template <typename Build>
  auto onData(Type type, Build build) {
    llvm::SaveAndRestore scope(marking, isSecret(type));
    return build();
  }

  Value of(Value value) { return values.lookup(value); }

  Values of(ValueRange range) {
    return llvm::map_to_vector(range, [&](Value value) {
      return isa<MemRefType>(value.getType()) ? addresses.pointerTo(value) : of(value);
    });
  }

  void define(ValueRange sources, ValueRange selected) {
    for (auto [value, reg] : llvm::zip(sources, selected))
      values.map(value, arithmetic.bounded(reg, bitsOf(value.getType())));
  }

  /// Returns what the block yields.
  Values selectBlock(Block &block) {
    for (Operation &op : block.without_terminator()) {
      b.setLoc(op.getLoc());
      define(op.getResults(), select(&op));
    }
    return of(block.getTerminator()->getOperands());
  }

  /// Runs `build` for a region, whose values are of no use outside it.
  Values inRegion(function_ref<Values()> build) {
    llvm::SaveAndRestore pointers(addresses.known);
    llvm::SaveAndRestore negations(arithmetic.negations);
    return build();
  }

  using Test = std::pair<Condition, Value>;

  Test test(Value condition) {
    using enum Condition;
    // In the order of arith's predicates: equality, signed, unsigned.
    constexpr std::array kConditions{EQ, NE, LT, LE, GT, GE, LO, LS, HI, HS};
    if (auto compare = condition.getDefiningOp<arith::CmpIOp>())
      return {kConditions[static_cast<size_t>(compare.getPredicate())],
              b.compare(of(compare.getLhs()), of(compare.getRhs()))};
    return {NE, b.compareImmediate(of(condition), 0)};
  }

  Values choose(Test when, unsigned results, function_ref<Values()> buildThen,
                function_ref<Values()> buildElse) {
    auto ifOp = IfOp::create(b, SmallVector(results, b.reg()), when.first, when.second);
    for (auto [region, build] : llvm::zip(ifOp->getRegions(), std::array{buildThen, buildElse})) {
      b.createBlock(&region);
      YieldOp::create(b, inRegion(build));
    }
    b.setInsertionPointAfter(ifOp);
    return ifOp.getResults();
  }

  Values chooseValue(Value condition, Value ifTrue, Value ifFalse) {
    return choose(
        test(condition), 1, [&] { return Values{ifTrue}; }, [&] { return Values{ifFalse}; });
  }

  /// 1 if each pair compares so, and else 0.
  Values allHold(ArrayRef<std::tuple<Value, Condition, Value>> tests) {
    if (tests.empty())
      return {b.constant(1)};
    auto [lhs, condition, rhs] = tests.front();
    return choose(
        {condition, b.compare(lhs, rhs)}, 1, [&] { return allHold(tests.drop_front()); },
        [&] { return Values{b.constant(0)}; });
  }

  Values selectOverlaps(mask::OverlapsOp op) {
    Values own = of(op->getOperands());
    SmallVector<std::tuple<Value, Condition, Value>> tests{
        {own[2], Condition::LO, b.add(own[0], own[1])},
        {own[0], Condition::LO, b.add(own[2], own[3])}};
    for (Value bytes : {own[1], own[3]})
      if (!knownValue(bytes))
        tests.emplace_back(bytes, Condition::NE, b.constant(0));
    return allHold(tests);
  }

  Values selectLoop(scf::ForOp loop) {
    mask::Affine span = mask::affineOf(loop.getUpperBound());
    span.add(mask::affineOf(loop.getLowerBound()), -1);
    auto skip = [&] { return of(loop.getInitArgs()); };
    if (span.terms.empty())
      return span.constant > 0 ? inRegion([&] { return selectIterations(loop, span.constant); })
                               : skip();
    if (mask::isSureToRun(loop))
      return inRegion([&] { return selectIterations(loop, std::nullopt); });
    Value flags = b.compare(of(loop.getLowerBound()), of(loop.getUpperBound()));
    return choose(
        {Condition::LT, flags}, loop.getNumResults(),
        [&] { return selectIterations(loop, std::nullopt); }, skip);
  }

  /// A loop that is known to run. It carries its counter, the source's values, and then pointers.
  Values selectIterations(scf::ForOp loop, std::optional<int64_t> span) {
    int64_t step = *mask::constantOf(loop.getStep());
    SmallVector<Addresses::Terms> pointers = addresses.pointersFor(loop);
    Values inits{of(loop.getLowerBound())};
    llvm::append_range(inits, of(loop.getInitArgs()));
    for (const Addresses::Terms &pointer : pointers)
      inits.push_back(addresses.firstValue(pointer, loop));

    LoopOp selected = b.openLoop(inits, mask::mostIterations(loop));
    Block *body = selected.getBody();
    define(loop.getBody()->getArguments(), body->getArguments());
    auto carriedPointers = body->getArguments().take_back(pointers.size());
    for (auto [pointer, reg] : llvm::zip(pointers, carriedPointers))
      addresses.known[pointer] = reg;
    llvm::SaveAndRestore outerDomains(loopDomains, {});
    Values next = selectBlock(*loop.getBody());
    b.setLoc(loop.getLoc());
    for (auto [pointer, reg] : llvm::zip(pointers, carriedPointers))
      next.push_back(b.add(reg, pointer.back().second * step));
    if (!loopDomains.empty())
      selected.setDomains(loopDomains);

    Value counter = body->getArgument(0);
    if ((span || step == 1) && !feedsEffect(counter, next)) {
      b.countDown(counter, next);
      b.setInsertionPoint(selected);
      selected.setOperand(0, span ? b.constant(llvm::divideCeil(*span, step))
                                  : b.subtract(of(loop.getUpperBound()), inits.front()));
    } else {
      next.insert(next.begin(), b.add(counter, step));
      RepeatOp::create(b, Condition::LT, b.compare(next.front(), of(loop.getUpperBound())), next);
    }
    b.setInsertionPointAfter(selected);
    return selected.getResults().slice(1, loop.getNumResults());
  }

  /// Whether more than the leftovers of index arithmetic use `value`.
  static bool feedsEffect(Value value, ArrayRef<Value> kept) {
    llvm::SetVector<Value> reached;
    reached.insert(value);
    for (size_t next = 0; next < reached.size(); ++next) {
      if (llvm::is_contained(kept, reached[next]))
        return true;
      for (Operation *user : reached[next].getUsers()) {
        if (!isPure(user))
          return true;
        reached.insert_range(user->getResults());
      }
    }
    return false;
  }

  Values selectDomain(mask::DomainOp op) {
    if (domain || !marksDomains)
      return selectBlock(*op.getBody());
    llvm::SaveAndRestore scope(domain, std::optional(domainCount++));
    llvm::SaveAndRestore index(share, !leaf || leafAnchors ? op.getShare() : std::nullopt);
    loopDomains.push_back(static_cast<int32_t>(*domain));
    return selectBlock(*op.getBody());
  }

  void hintOutput(Value word, uint32_t index) {
    if (!knownValue(word))
      HintOp::create(b, HintKind::Output, index, /*builtin=*/false, word);
  }

  /// In a block that is growing, each isBeforeInBlock would number all of it again.
  static DenseSet<Operation *> operationsAfter(Operation *first) {
    DenseSet<Operation *> later;
    for (Operation *op = first->getNextNode(); op; op = op->getNextNode())
      later.insert(op);
    return later;
  }

  /// After its leaf, an output may follow only values of its own share index. Where a share was
  /// zero, it may have been folded into a word that other domains read, or that is another output
  /// as well.
  void setOutputsApart(Values &outputs, HintOp begin) {
    DenseSet<Operation *> inLeaf = operationsAfter(begin);
    for (auto [number, word] : llvm::enumerate(outputs)) {
      if (knownValue(word) || !marksDomains)
        continue;
      if (!inLeaf.contains(word.getDefiningOp()) || !word.use_empty() ||
          llvm::count(outputs, word) > 1)
        word = b.immediate<EorOp>(word, 0);
      kOutputAttr.set(word.getDefiningOp(), b.attrOf(static_cast<uint32_t>(number)));
    }
  }

  Values selectLeaf(mask::LeafOp op) {
    if (leaf || isUnmasked)
      return selectBlock(*op.getBody());
    llvm::SaveAndRestore scope(leaf, std::optional(leafCount++));
    llvm::SaveAndRestore negations(arithmetic.negations);
    auto begin =
        HintOp::create(b, HintKind::Begin,
                       *enumNamed<uint32_t>(leakage::kLeafClaims, stringifyClaim(op.getClaim())),
                       op.getBuiltin(), Value(), op.getRecombines());
    bool composes = marksDomains && mask::kComposesAttr.isOn(op);
    if (composes)
      kComposesAttr.set(begin);
    // Inside a hand-written leaf, share i of a gate's operand need not be share i of anything else.
    leafAnchors = composes && op.getBuiltin();
    Values results = selectBlock(*op.getBody());
    b.setLoc(op.getLoc());
    if (DenseI32ArrayAttr shares = op.getSharesAttr()) {
      if (op.getBuiltin())
        setOutputsApart(results, begin);
      DenseSet<Operation *> inLeaf = operationsAfter(begin);
      for (auto [word, index] : llvm::zip(results, shares.asArrayRef())) {
        // Straight after its definition, the word is in a register anyway.
        OpBuilder::InsertionGuard guard(b);
        if (inLeaf.contains(word.getDefiningOp()))
          b.setInsertionPointAfterValue(word);
        if (index >= 0)
          hintOutput(word, index);
      }
    }
    HintOp::create(b, HintKind::End, 0, /*builtin=*/false, Value());
    return results;
  }

  Value load(Address at, unsigned bytes, Type type, bool fromSecrets, IntegerAttr array) {
    Secrecy secrecy = fromSecrets && !isUnmasked ? Secrecy::Secret : Secrecy::Public;
    auto build = [&]<typename Op>(auto... rest) -> Value {
      return Op::create(b, b.reg(), secrecy, at.base, at.index, at.offset, at.shift, array,
                        /*spill=*/false, rest...);
    };
    return onData(type, [&] {
      return bytes == 4   ? build.operator()<LdrOp>(/*remat=*/nullptr)
             : bytes == 2 ? build.operator()<LdrhOp>()
                          : build.operator()<LdrbOp>();
    });
  }

  void store(const mask::Access &access, Address at, Value value, IntegerAttr array) {
    if (auto row = access.array.getDefiningOp<mask::RowOp>(); row && leaf)
      if (std::optional<uint64_t> index = mask::constantOf(row.getShare()))
        hintOutput(of(value), *index);
    auto build = [&]<typename Op>() {
      Op::create(b, of(value), at.base, at.index, at.offset, at.shift, array, /*spill=*/false,
                 mask::kSameShareAttr.isOn(access.op),
                 access.bytes < 4 && (isUnmasked || !isSecret(access.array.getType())));
    };
    onData(value.getType(), [&] {
      return access.bytes >= 4   ? build.operator()<StrOp>()
             : access.bytes == 2 ? build.operator()<StrhOp>()
                                 : build.operator()<StrbOp>();
    });
  }

  /// A wide element is accessed in halves.
  Values selectAccess(const mask::Access &access) {
    Operation *op = access.op;
    IntegerAttr array = b.attrOf(addresses.numberOf(access.array));
    if (access.writes) {
      for (auto [half, value] : llvm::enumerate(op->getOperands().drop_back(2)))
        store(access, addresses.ofAccess(op, 4 * half), value, array);
      return {};
    }
    auto half = dyn_cast<mask::LoadHalfOp>(op);
    Type type = op->getResult(0).getType();
    return {load(addresses.ofAccess(op, half && half.getHigh() ? 4 : 0), std::min(access.bytes, 4U),
                 type, isSecret(type), array)};
  }

  void selectWipe(mask::WipeOp wipe) {
    uint64_t words = wipe.getBytes() / 4;
    Address at = addresses.ofArray(wipe.getArray(), words <= MachineBuilder::kUnrolledWords);
    b.zeroWords(b.constant(0), at.base, at.offset, words);
  }

  Values selectRead(mask::RandomOp draw) {
    if (generator.empty() || draw.getModulus() || draw.getType().getBits() != 32)
      return refuse(draw);
    return {ReadOp::create(b, b.reg(), generator[0], generator[1], generator[2], generator[3],
                           Value())};
  }

  Values selectValue(Operation *op) {
    Type type = op->getResult(0).getType();
    if (std::optional<uint64_t> known = mask::constantOf(op->getResult(0)))
      return {b.constant(*known)};
    auto word = dyn_cast<mask::BinaryWordOp>(op);
    if (std::optional<Opcode> opcode = mask::opcodeOf(op); opcode && !(word && word.getModulus()))
      return {onData(type, [&] {
        return arithmetic.apply(*opcode, of(op->getOperand(0)), of(op->getOperand(1)),
                                bitsOf(type));
      })};
    if (auto resize = dyn_cast<mask::WordResizeOp>(op); resize && resize.getExact())
      return {of(resize.getInput())};
    if (mask::isResize(op))
      return {onData(type, [&] { return arithmetic.cut(of(op->getOperand(0)), bitsOf(type)); })};
    return refuse(op);
  }

  Values refuse(Operation *op) {
    if (!std::exchange(refused, true))
      op->emitOpError("must be expanded before instructions are selected");
    return Values(op->getNumResults(), b.constant(0));
  }

  Values select(Operation *op) {
    if (llvm::any_of(op->getResultTypes(), mask::isWide))
      return refuse(op);
    if (std::optional<mask::Access> access = mask::Access::of(op))
      return selectAccess(*access);
    auto call = [&](StringRef callee, ValueRange inputs, bool checked,
                    bool hiding = false) -> Values {
      Type status = op->getNumResults() ? b.reg() : nullptr;
      return CallOp::create(b, status, callee, inputs, checked, hiding, nullptr, nullptr)
          .getResults();
    };
    return TypeSwitch<Operation *, Values>(op)
        .Case([&](scf::ForOp loop) { return selectLoop(loop); })
        .Case([&](scf::IfOp ifOp) {
          return choose(
              test(ifOp.getCondition()), ifOp.getNumResults(),
              [&] { return selectBlock(*ifOp.thenBlock()); },
              [&] { return ifOp.elseBlock() ? selectBlock(*ifOp.elseBlock()) : Values{}; });
        })
        .Case([&](arith::SelectOp select) {
          return chooseValue(select.getCondition(), of(select.getTrueValue()),
                             of(select.getFalseValue()));
        })
        .Case([&](arith::CmpIOp compare) {
          bool onlyTested = llvm::all_of(compare->getUses(), [](OpOperand &use) {
            return isa<scf::IfOp, arith::SelectOp>(use.getOwner()) && use.getOperandNumber() == 0;
          });
          return onlyTested ? Values{} : chooseValue(compare, b.constant(1), b.constant(0));
        })
        .Case([&](mask::DomainOp scope) { return selectDomain(scope); })
        .Case([&](mask::LeafOp scope) { return selectLeaf(scope); })
        .Case<memref::AllocaOp, memref::GetGlobalOp, mask::TableOp, mask::RowOp, mask::ViewOp>(
            [](auto) { return Values{}; })
        .Case([&](mask::LookupOp lookup) {
          // An entry of a constant table depends on its index alone, and takes that label.
          MemRefType table = lookup.getTable().getType();
          return Values{load(addresses.ofLookup(lookup), mask::elementBytes(table),
                             lookup.getType(), isSecret(table), nullptr)};
        })
        .Case([&](mask::RandomOp draw) { return selectRead(draw); })
        .Case([&](mask::RevealOp reveal) {
          return Values{RevealOp::create(b, b.reg(), of(reveal.getInput()))};
        })
        .Case([&](mask::WrapsOp) {
          Values own = of(op->getOperands());
          return allHold({{b.add(own[0], own[1]), Condition::LO, own[0]}});
        })
        .Case([&](mask::OverlapsOp overlaps) { return selectOverlaps(overlaps); })
        .Case([&](mask::WipeOp wipe) { return selectWipe(wipe), Values{}; })
        .Case([&](mask::DspOp dsp) {
          return onData(op->getResult(0).getType(), [&] {
            return arithmetic.apply(dsp.getKind(), of(dsp.getInputs()), op->getNumResults());
          });
        })
        .Case([&](mask::FillOp fill) {
          return call(fill.getGenerator() ? kRunGenerator : "maskc_rng_fill", of(op->getOperands()),
                      /*checked=*/true,
                      /*hiding=*/!isSecret(fill.getBuffer().getType()));
        })
        .Case([&](mask::SeedOp) {
          return call(kSeedGenerator, of(op->getOperands()), /*checked=*/false);
        })
        .Case([&](mask::FailOp fail) {
          return call(nameOfFailure(fail), b.constant(fail.getStatus()), /*checked=*/true);
        })
        .Case([&](mask::TryOp attempt) {
          return call(attempt.getCallee(), of(op->getOperands()), /*checked=*/false);
        })
        .Case([&](func::CallOp direct) {
          return op->getNumResults() ? refuse(op)
                                     : call(direct.getCallee(), of(op->getOperands()),
                                            mask::mayFail(mask::calleeOf(op)));
        })
        .Default(
            [&](Operation *) { return op->getNumResults() == 1 ? selectValue(op) : refuse(op); });
  }

  func::FuncOp source;
  ArrayRef<unsigned> generator;
  MachineBuilder b;
  IRMapping values;
  Arithmetic arithmetic;
  Addresses addresses;
  bool isUnmasked, marksDomains;
  std::optional<uint32_t> domain, share, leaf;
  uint32_t domainCount = 0, leafCount = 0;
  /// The domains that begin anew in each iteration of the innermost loop.
  SmallVector<int32_t> loopDomains;
  bool leafAnchors = false, marking = false, refused = false;
};

struct Select : impl::SelectBase<Select> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(mask::requireBodies(module)))
      return signalPassFailure();
    if (!generator.empty() && generator.size() != 4) {
      emitError(module.getLoc(), "a generator is four numbers: status, data, ready and period");
      return signalPassFailure();
    }
    Block selected;
    OpBuilder b(&getContext());
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      if (failed(Selector(function, selected, domains, *generator).run()))
        return signalPassFailure();
    module.walk([&](mask::FailOp fail) {
      defineFailure(fail, selected);
      return WalkResult::interrupt();
    });
    if (anyOpIn(module, [](mask::SeedOp) { return true; }))
      defineGenerator(selected, &getContext(), domains);
    b.setInsertionPointToEnd(&selected);
    for (memref::GlobalOp table : module.getOps<memref::GlobalOp>())
      TableOp::create(b, table.getLoc(), table.getSymName(),
                      cast<DenseIntElementsAttr>(table.getInitialValueAttr()));
    module.getBody()->clear();
    module.getBody()->getOperations().splice(module.getBody()->end(), selected.getOperations());
  }
};

} // namespace
} // namespace maskc
