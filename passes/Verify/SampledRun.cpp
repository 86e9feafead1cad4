//===- SampledRun.cpp - The circuit of one path through the code ----------===//

#include "passes/Verify/SampledRun.h"

#include "passes/Verify/Interpreter.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace maskc;
using namespace maskc::proof;
using namespace maskc::mask;

bool proof::onlyFails(Operation *op, bool side) {
  auto ifOp = dyn_cast<scf::IfOp>(op);
  if (!ifOp)
    return !side && !isa<scf::ForOp>(op);
  for (Operation &inner : (side ? ifOp.getThenRegion() : ifOp.getElseRegion()).getOps())
    if (!isa<arith::ConstantOp>(inner))
      return isa<FailOp>(inner);
  return false;
}

namespace {

using Predicate = PublicValues::Predicate;

SmallVector<Value> arraysUsedBy(Operation *op) {
  return llvm::filter_to_vector(valuesReadBy(op),
                                [](Value value) { return isa<MemRefType>(value.getType()); });
}

bool takesPublicValues(LeafOp leaf) {
  return llvm::any_of(capturedBy(leaf), [](Value value) {
    return value.getType().isIntOrIndex() && !constantOf(value);
  });
}

class Runner final : Interpreter {
public:
  Runner(SampledRun &path, Operation *code, const Budget &budget, CodeFacts &facts,
         size_t allowance)
      : Interpreter(path.circuit, budget, isa<LeafOp>(code), Recombined::AsRandom), path(path),
        values(path.values), code(code), facts(facts), allowance(allowance) {}

  void runCode() {
    if (auto leaf = dyn_cast<LeafOp>(code)) {
      if (takesPublicValues(leaf))
        assumeReached(leaf);
      path.isFinished = succeeded(bindCaptured(leaf)) && succeeded(run(leaf));
    } else {
      auto function = cast<func::FuncOp>(code);
      bindArguments(function);
      path.isFinished = succeeded(runBlock(function.front()));
    }
    path.steps = steps;
    path.stoppedAt = stoppedAt;
  }

private:
  LogicalResult bindFromOutside(Value value, LeafOp leaf) override {
    Operation *op = value.getDefiningOp();
    if (bindings.contains(value))
      return success();
    // The leaf may rely on how its public operands are related, as i and i + 1 are.
    if (op && (isArithmetic(op) || isa<RowOp>(op))) {
      for (Value operand : op->getOperands())
        if (failed(bindFromOutside(operand, leaf)))
          return failure();
      return run(op);
    }
    if (failed(Interpreter::bindFromOutside(value, leaf)))
      return failure();
    if (!bindings[value].array)
      values.name(of(value), value.getAsOpaquePointer());
    return success();
  }

  NodeId fromOutside(Value value, LeafOp leaf) {
    // Only a word can fail.
    (void)bindFromOutside(value, leaf);
    return of(value);
  }

  bool assume(Operation *op, Constraint condition) {
    if (!values.satisfy(condition))
      return false;
    decide(Decision::Guard, op, condition.node);
    return true;
  }

  /// Limits the public operands of `leaf` to those that its callers may pass.
  void assumeReached(LeafOp leaf) {
    SmallVector<Constraint> conditions;
    addConditionsFor(leaf, leaf, conditions);
    values.satisfy(conditions);
    for (Constraint condition : conditions)
      assume(leaf, condition);
  }

  /// What holds where the code reaches `op`, as far as one call of each function, the counters of
  /// loops and the nearest branches show.
  void addConditionsFor(Operation *op, LeafOp leaf, SmallVectorImpl<Constraint> &conditions) {
    Operation *parent = op->getParentOp();
    if (auto function = dyn_cast<func::FuncOp>(parent)) {
      if (ArrayRef<Operation *> calls = facts.callsOf(function); !calls.empty()) {
        uint64_t number = decide(Decision::Index, function, newPublic(function, 32), calls.size());
        Operation *call = calls[number % calls.size()];
        addConditionsFor(call, leaf, conditions);
        for (auto [argument, operand] : llvm::zip(function.getArguments(), call->getOperands()))
          if (operand.getType().isIntOrIndex())
            bind(argument, {fromOutside(operand, leaf)});
      }
    } else {
      addConditionsFor(parent, leaf, conditions);
    }
    if (auto ifOp = dyn_cast<scf::IfOp>(parent))
      conditions.push_back(
          {fromOutside(ifOp.getCondition(), leaf), op->getBlock() == ifOp.thenBlock()});
    if (auto loop = dyn_cast<scf::ForOp>(parent)) {
      NodeId lower = fromOutside(loop.getLowerBound(), leaf);
      NodeId upper = fromOutside(loop.getUpperBound(), leaf);
      uint64_t step = *constantOf(loop.getStep());
      // Few enough bits that the counter cannot wrap.
      NodeId number = newPublic(loop, std::max(30 - llvm::Log2_64(step), 1U));
      NodeId counter = plusMultiple(lower, graph.resize(number, 32), step);
      bind(loop.getInductionVar(), {counter});
      conditions.push_back({values.compare(Predicate::slt, counter, upper), true});
    }
    constexpr unsigned kNearest = 256;
    Operation *earlier = op->getPrevNode();
    for (unsigned seen = 0; earlier && seen < kNearest; earlier = earlier->getPrevNode(), ++seen)
      if (auto guard = dyn_cast<scf::IfOp>(earlier);
          guard && onlyFails(guard, true) != onlyFails(guard, false))
        conditions.push_back({fromOutside(guard.getCondition(), leaf), onlyFails(guard, false)});
  }

  NodeId newPublic(const void *place, unsigned bits) {
    NodeId node = graph.variable(Node::Public, bits);
    values.name(node, place);
    return node;
  }

  uint64_t decide(Decision::Kind kind, Operation *op, NodeId node, uint64_t limit = 0) {
    uint64_t value = values.of(node);
    if (!graph.constantOf(node))
      path.decisions.push_back({kind, op, node, value, limit, path.indices.size()});
    values.fix(node);
    return value;
  }

  bool takeSide(Operation *op, NodeId condition) {
    Sides &sides = path.sides[op];
    bool isKnown = graph.constantOf(condition).has_value();
    sides.dependsOnInputs |= !isKnown;
    bool side = values.of(condition);
    if (const auto *forced = values.sample().forced.find(op);
        forced != values.sample().forced.end()) {
      side = forced->second;
      if (!isKnown)
        overridden[condition] = side;
    } else if (auto same = overridden.find(condition); same != overridden.end()) {
      side = same->second;
    } else if (!isKnown) {
      if (onlyFails(op, side) && values.satisfy(Constraint{condition, !side}))
        side = !side;
      decide(onlyFails(op, !side) ? Decision::Guard : Decision::Branch, op, condition);
    }
    sides.taken[side] = true;
    return side;
  }

  /// An index out of range ends the path, as it ends the call.
  LogicalResult requireBelow(Operation *op, NodeId index, uint64_t limit) {
    return success(graph[index].most < limit ||
                   takeSide(op, values.compare(Predicate::ult, index, graph.constant(limit, 32))));
  }

  LogicalResult runAccess(const Access &access) {
    Operation *op = access.op;
    NodeId node = of(access.index);
    uint64_t length = lengthFor(access);
    path.sides[op].taken[true] |= graph[node].most < length;
    if (failed(requireBelow(op, node, length)))
      return failure();
    Array &array = *bindings[access.array].array;
    if (DenseIntElementsAttr table = tables.lookup(&array); table && isa<memref::LoadOp>(op)) {
      bind(op->getResult(0), {values.entry(table, node)});
      return success();
    }
    // Only a forced index is out of range here.
    uint64_t index =
        decide(isSecret(array.type()) ? Decision::Element : Decision::Index, op, node, length) %
        length;
    runAccessAt(access, index);
    if (isSecret(array.type()))
      path.indices.push_back(node);
    else if (!access.writes)
      values.name(of(op->getResult(0)), op, index);
    // Rows take a sharing apart as mask.unpack does.
    if (!access.writes && sharingIn(array.type()) && !op->getParentOfType<SharewiseOp>())
      for (uint64_t element : array.elementsIn(index * access.bytes / 4))
        if (Sharing sharing = array.sharingAt(element); seenSharings.insert(sharing.shares).second)
          circuit.unpacked.push_back(std::move(sharing));
    return success();
  }

  LogicalResult runRow(RowOp row) {
    NodeId node = of(row.getShare());
    unsigned rows = rowCount(row.getArray().getType());
    path.sides[row].taken[true] |= graph[node].most < rows;
    if (failed(requireBelow(row, node, rows)))
      return failure();
    Array *array = bindings[row.getArray()].array;
    auto share = static_cast<unsigned>(decide(Decision::Index, row, node, rows) % rows);
    bindings[row] = {{}, array, share};
    return success();
  }

  /// A public operand stays a variable, unless the path limits it: the prover would try values
  /// that cannot occur here.
  NodeId asOperand(Operation *op, NodeId node) {
    if (graph[node].hidden || graph.constantOf(node) || !values.dependsOnFixed(node))
      return node;
    return graph.constant(decide(Decision::Operand, op, node), graph[node].bits);
  }

  LogicalResult runWords(BinaryWordOp op) {
    std::array<NodeId, 2> operands{of(op->getOperand(0)), of(op->getOperand(1))};
    bool isHidden = graph[operands[0]].hidden || graph[operands[1]].hidden;
    for (NodeId &operand : operands) {
      if (isHidden)
        operand = asOperand(op, operand);
      if (uint32_t q = op.getModulus().value_or(0);
          q && op.getOpcode() != Opcode::Mul && graph[operand].most >= q)
        operand = assumedBelow(graph, operand, q);
    }
    return runBinary(op, op.getOpcode(), operands[0], operands[1]);
  }

  /// An entry that was not written is zero. Of a table that is too long to enumerate, the first
  /// entries stand for all.
  void runLookup(LookupOp lookup) {
    constexpr unsigned kIndexBits = 10;
    Array &table = *bindings[lookup.getTable()].array;
    NodeId index = asOperand(lookup, of(lookup.getIndex()));
    recorder.probe(Probe::Value, lookup, index);
    Node node{.kind = Node::Lookup, .bits = bitsOf(lookup.getType()), .operands = {index}};
    if (std::optional<uint64_t> known = graph.constantOf(index)) {
      bind(lookup, {graph.resize(table.load(*known, 0), node.bits)});
    } else {
      if (graph[index].ones >> kIndexBits)
        node.operands[0] = graph.resize(index, kIndexBits);
      for (uint64_t entry : llvm::seq(graph[node.operands[0]].ones + 1))
        node.operands.push_back(table.load(entry, 0));
      steps += node.operands.size() / 4;
      bind(lookup, {graph.add(std::move(node))});
    }
    recorder.probe(Probe::Value, lookup, of(lookup));
  }

  void runTable(memref::GetGlobalOp op) {
    Array *&array = globals[op.getNameAttr()];
    if (!array) {
      (void)Interpreter::run(op);
      array = bindings[op].array;
      tables[array] = contentsOf(op);
    }
    bindings[op] = {.array = array};
  }

  NodeId plusMultiple(NodeId start, NodeId count, uint64_t step) {
    NodeId distance =
        step == 1 ? count : graph.binary(Opcode::Mul, count, graph.constant(step, 32), 32);
    return graph.binary(Opcode::Add, start, distance, 32);
  }

  /// The number of an iteration from `first` to before `last`. It is an input like any other, so
  /// that a sample can be found for a branch or an index that only one iteration has.
  NodeId pickIteration(scf::ForOp loop, uint64_t first, uint64_t last) {
    // Each share of a region must get the same one. Inside another that was picked, the bounds may
    // be quite different.
    auto [picked, isNew] = pickedIterations.try_emplace({loop, outerPick});
    if (isNew)
      picked->second = newPublic(loop, 32);
    NodeId offset = graph.binary(Opcode::Sub, picked->second, graph.constant(first, 32), 32);
    NodeId isInRange = values.compare(Predicate::ult, offset, graph.constant(last - first, 32));
    // Not at an end, where a loop inside this one may be empty.
    if (!values.of(isInRange))
      values.satisfy(Constraint{picked->second, (first + last) / 2});
    return assume(loop, {isInRange, true}) ? picked->second : graph.constant(first, 32);
  }

  /// Skips from iteration `from` to `to`. A counter moves on, and any other public value may be
  /// anything. A secret stays as it is, so that it still holds the shares that it held.
  void skipIterations(scf::ForOp loop, NodeId from, NodeId to) {
    for (auto [carried, next] : llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues())) {
      if (isSecret(carried.getType()))
        continue;
      Affine change = affineOf(next);
      change.add(affineOf(carried), -1);
      bind(carried, {change.terms.empty()
                         ? plusMultiple(of(carried), graph.binary(Opcode::Sub, to, from, 32),
                                        change.constant)
                         : newPublic(carried.getAsOpaquePointer(), bitsOf(carried.getType()))});
    }
  }

  LogicalResult runIterations(scf::ForOp loop, NodeId first, uint64_t count) {
    for (uint64_t offset : llvm::seq(count)) {
      NodeId number = graph.binary(Opcode::Add, first, graph.constant(offset, 32), 32);
      if (failed(runIteration(loop, {{plusMultiple(of(loop.getLowerBound()), number,
                                                   *constantOf(loop.getStep()))}})))
        return failure();
    }
    return success();
  }

  LogicalResult runAbridged(scf::ForOp loop, uint64_t count) {
    path.isAbridged = true;
    auto times = llvm::map_to_vector(arraysUsedBy(loop), [&](Value value) {
      return std::pair(bindings[value].array, bindings[value].array->time());
    });
    // Neighbouring iterations may leak together.
    uint64_t run = iterations >= 8 ? 2 : 1, head = iterations - 2 * run, tail = count - run;
    if (failed(runIterations(loop, graph.constant(0, 32), head)))
      return failure();
    for (auto [array, time] : times)
      if (array->time() > time)
        array->forget(time);
    NodeId middle = pickIteration(loop, head, tail - run + 1);
    skipIterations(loop, graph.constant(head, 32), middle);
    if (llvm::SaveAndRestore inside(outerPick, middle); failed(runIterations(loop, middle, run)))
      return failure();
    skipIterations(loop, graph.binary(Opcode::Add, middle, graph.constant(run, 32), 32),
                   graph.constant(tail, 32));
    return runIterations(loop, graph.constant(tail, 32), run);
  }

  LogicalResult runSampledLoop(scf::ForOp loop) {
    NodeId lower = of(loop.getLowerBound()), upper = of(loop.getUpperBound());
    uint64_t count = 0;
    if (takeSide(loop, values.compare(Predicate::slt, lower, upper))) {
      decide(Decision::Span, loop, graph.binary(Opcode::Sub, upper, lower, 32));
      int64_t span =
          llvm::SignExtend64<32>(values.of(upper)) - llvm::SignExtend64<32>(values.of(lower));
      count = span > 0 ? llvm::divideCeil(span, *constantOf(loop.getStep()))
                       : CodeFacts::kFewestIterations;
    }
    bindAll(loop.getRegionIterArgs(), loop.getInitArgs());
    if (failed(count > std::max(iterations, 1U)
                   ? runAbridged(loop, count)
                   : runIterations(loop, graph.constant(0, 32), count)))
      return failure();
    bindAll(loop.getResults(), loop.getRegionIterArgs());
    return success();
  }

  /// Takes all that `op` gives or may write to be new inputs.
  void skip(Operation *op) {
    for (Value value : arraysUsedBy(op))
      if (Array *array = bindings[value].array; facts.mayWrite(op, value))
        array->forget(array->time());
    for (Value result : op->getResults()) {
      Type type = result.getType();
      if (sharingIn(type)) {
        bind(result, recorder.newInput(type, sourceNameOf(result), recorder.newGroup()));
      } else if (isSecret(type)) {
        auto pack = result.use_empty() ? nullptr : dyn_cast<PackOp>(*result.user_begin());
        uint32_t modulus = pack ? modulusOf(pack.getType()).value_or(0) : 0;
        bind(result, {graph.variable(Node::Random, bitsOf(type), modulus)});
      } else {
        bind(result, {newPublic(result.getAsOpaquePointer(), bitsOf(type))});
      }
    }
  }

  /// A transform reads one whole row at a time.
  void runTransform(SharewiseOp region) {
    for (unsigned share : llvm::seq(region.getShares())) {
      NodeIds read;
      for (Value input : region.getInputs()) {
        const Binding &whole = bindings[input];
        llvm::append_range(read,
                           whole.array ? whole.array->knownIn(share) : NodeIds{whole.nodes[share]});
      }
      recorder.probe(Probe::Domain, region, read);
    }
    skip(region);
  }

  /// What the next loop or call may take. Later ones get less, but never nothing.
  double stepsToSpare() const {
    constexpr double kFewest = 500;
    return std::max((static_cast<double>(allowance) - static_cast<double>(steps)) / 2, kFewest);
  }

  /// Work on single shares is never skipped, unless it is in a subroutine that is checked alone.
  bool isSkipped(Operation *op) {
    auto leaf = dyn_cast<LeafOp>(op);
    bool isCall = isa<func::CallOp>(op), isGate = leaf && leaf.getClaim() == Claim::PINI;
    if ((isCall && isUnmasked(calleeOf(op))) || facts.provedLeaves.contains(op))
      return true;
    // The shares of a region must be treated alike.
    if (recorder.isInDomain() || (isInHandWritten && !isCall && !isGate) ||
        (facts.handlesShares(op) && !(isCall && isa<LeafOp>(code))))
      return false;
    bool isLong = facts.stepsOf(op, CodeFacts::kFewestIterations) > stepsToSpare() ||
                  (isGate && steps > allowance);
    path.isAbridged |= isLong;
    return isLong;
  }

  LogicalResult runNested(Operation *op) {
    auto leaf = dyn_cast<LeafOp>(op);
    if (leaf && isUnmasking(leaf)) {
      RevealOp reveal = *leaf.getBody()->getOps<RevealOp>().begin();
      bind(leaf.getResult(0),
           {graph.resize(newPublic(op, bitsOf(reveal.getInput().getType())), 32)});
      return success();
    }
    if (auto region = dyn_cast<SharewiseOp>(op); region && facts.holdsTransform(op)) {
      runTransform(region);
      return success();
    }
    if (isSkipped(op)) {
      skip(op);
      return success();
    }
    llvm::SaveAndRestore inside(isInHandWritten, isInHandWritten || (leaf && !leaf.getBuiltin()));
    auto loop = dyn_cast<scf::ForOp>(op);
    llvm::SaveAndRestore limit(iterations);
    if (!iterations && (loop ? loop.getStaticTripCount() != 1 : isa<SharewiseOp>(op)))
      iterations = facts.iterationsWithin(op, stepsToSpare());
    if (loop)
      return runSampledLoop(loop);
    if (auto ifOp = dyn_cast<scf::IfOp>(op))
      return runSide(ifOp, takeSide(op, of(ifOp.getCondition())));
    return Interpreter::run(op);
  }

  LogicalResult run(Operation *op) override {
    if (op->getNumRegions() || isa<func::CallOp>(op))
      return runNested(op);
    if (auto word = dyn_cast<BinaryWordOp>(op))
      return runWords(word);
    if (isa<memref::LoadOp, memref::StoreOp, LoadWordOp, StoreWordOp>(op))
      return runAccess(*Access::of(op));
    if (auto row = dyn_cast<RowOp>(op))
      return runRow(row);
    if (isa<FailOp>(op))
      return failure();
    auto operand = [&](unsigned index) { return of(op->getOperand(index)); };
    if (auto lookup = dyn_cast<LookupOp>(op)) {
      runLookup(lookup);
    } else if (auto table = dyn_cast<memref::GetGlobalOp>(op)) {
      runTable(table);
    } else if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
      bind(compare, {values.compare(compare.getPredicate(), operand(0), operand(1))});
    } else if (auto select = dyn_cast<arith::SelectOp>(op)) {
      bind(select, {values.select(operand(0), operand(1), operand(2))});
    } else if (auto wipe = dyn_cast<WipeOp>(op)) {
      runWipe(wipe);
    } else {
      return Interpreter::run(op);
    }
    return success();
  }

  /// What is zeroed only in some rows stays, since the other rows still hold shares.
  void runWipe(WipeOp wipe) {
    Array &array = *bindings[wipe.getArray()].array;
    if (wipe.getBytes() >= sizeBytes(array.type()) || rowCount(array.type()) == 1)
      array.wipe(wipe.getBytes() / elementBytes(array.type()));
  }

  SampledRun &path;
  PublicValues &values;
  Operation *code;
  CodeFacts &facts;
  size_t allowance;
  /// How often each loop may run. The outermost loop or region sets it for all that it holds.
  unsigned iterations = 0;
  bool isInHandWritten = false;
  /// The conditions that were forced, so that each test of one agrees.
  DenseMap<NodeId, bool> overridden;
  /// For each loop, and each picked iteration of a loop round it.
  DenseMap<std::pair<Operation *, NodeId>, NodeId> pickedIterations;
  NodeId outerPick = 0;
  DenseMap<Attribute, Array *> globals;
  DenseMap<Array *, DenseIntElementsAttr> tables;
};

} // namespace

SampledRun::SampledRun(Operation *code, Sample sample, CodeFacts &facts, size_t allowance,
                       size_t maxWeight)
    : values(circuit.graph, std::move(sample)) {
  Budget budget{.maxWeight = maxWeight};
  Runner(*this, code, budget, facts, allowance).runCode();
}
