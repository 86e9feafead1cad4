//===- Interpreter.cpp - Runs operations on symbols -----------------------===//
// A probe is placed on whatever a back end may hold: each result before it is cut to its width,
// both operands of a reduction or of a wide sum, the whole word of memory round a narrow element,
// and all that a domain reads.

#include "passes/Verify/Interpreter.h"

#include "verifier/prover/Openings.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace maskc;
using namespace maskc::proof;
using namespace maskc::mask;

SourceCircuit proof::extract(Operation *code, const Budget &budget) {
  SourceCircuit circuit;
  Interpreter interpreter(circuit, budget, isa<LeafOp>(code), Recombined::AsComputed);
  if (auto leaf = dyn_cast<LeafOp>(code))
    interpreter.runLeaf(leaf);
  else
    interpreter.runFunction(cast<func::FuncOp>(code));
  return circuit;
}

void Interpreter::bindArguments(func::FuncOp function) {
  for (BlockArgument argument : function.getArguments())
    bindArray(argument, directionOf(argument) == Direction::Out ? Array::Zeros : Array::Given);
}

LogicalResult Interpreter::bindCaptured(LeafOp leaf) {
  for (Value value : capturedBy(leaf))
    if (failed(bindFromOutside(value, leaf)))
      return failure();
  return success();
}

void Interpreter::runFunction(func::FuncOp function) {
  bindArguments(function);
  size_t arguments = arrays.size();
  if (failed(runBlock(function.front())))
    return;
  for (BlockArgument argument : function.getArguments())
    if (directionOf(argument) == Direction::InOut)
      bindings[argument].array->passOnTheRest();
  finish(arguments, {});
}

void Interpreter::runLeaf(LeafOp leaf) {
  if (failed(bindCaptured(leaf)))
    return;
  size_t arguments = arrays.size();
  circuit.recombines = leaf.getRecombines();
  if (circuit.recombines || isUnmasking(leaf))
    openInputs(circuit);
  if (failed(runScope(leaf)))
    return;
  SmallVector<Value> results = Boundary::of(leaf).outputs;
  llvm::erase_if(results, [](Value output) { return isa<MemRefType>(output.getType()); });
  for (Value result : leaf.getResults())
    if (isSecret(result.getType()) && !llvm::all_of(result.getUsers(), llvm::IsaPred<PackOp>))
      return (void)stop(leaf, "hands out a word that is no share of a result");
  for (Value result : results)
    (void)run(result.getDefiningOp());
  finish(arguments, results);
  for (const Sharing &output : circuit.outputs)
    for (NodeId share : output.shares)
      if (output.modulus && graph[share].most >= output.modulus)
        return (void)stop(leaf, "gives a share mod q that may not be reduced");
}

LogicalResult Interpreter::stop(Operation *op, const Twine &reason) {
  stoppedAt = op;
  FileLineColRange place = placeOf(op->getLoc());
  circuit.incomplete =
      ((place ? "line " + Twine(place.getStartLine()) : Twine("the code")) + " " + reason).str();
  return failure();
}

void Interpreter::bindArray(Value value, Array::Start start) {
  std::optional<unsigned> group = groupsArrays ? std::optional(recorder.newGroup()) : std::nullopt;
  bindings[value] = {.array = &arrays.emplace_back(value, start, group, graph, recorder)};
}

LogicalResult Interpreter::bindFromOutside(Value value, LeafOp leaf) {
  Type type = value.getType();
  Operation *op = value.getDefiningOp();
  if (bindings.contains(value))
    return success();
  if (constantOf(value) || isa_and_present<memref::GetGlobalOp>(op))
    return run(op);
  if (auto unpack = dyn_cast_if_present<UnpackOp>(op))
    return failure(failed(bindFromOutside(unpack.getInput(), leaf)) || failed(run(op)));
  if (isSecret(type) && !sharingIn(type))
    return stop(leaf, "takes a word that is no share of an input");
  if (isa<MemRefType>(type))
    bindArray(value, Array::Given);
  else
    bind(value, recorder.newInput(type, sourceNameOf(value), recorder.newGroup()));
  return success();
}

void Interpreter::finish(size_t arguments, ArrayRef<Value> results) {
  for (Value result : results)
    circuit.outputs.push_back(
        sharingOf(sourceNameOf(result), bindings[result].nodes, result.getType()));
  for (const Array &array : llvm::make_range(arrays.begin(), arrays.begin() + arguments))
    llvm::append_range(circuit.outputs, array.writtenSharings());
  recorder.probeOutputs();
}

void Interpreter::define(Operation *op, NodeId result, ArrayRef<NodeId> held) {
  NodeIds operands = llvm::map_to_vector<4>(op->getOperands(), [&](Value v) { return of(v); });
  recorder.compute(op, operands, result, held);
  bind(op->getResult(0), {result});
}

LogicalResult Interpreter::step(Operation *op) {
  constexpr size_t kStepsPerLook = 1024;
  if (graph.weight() + circuit.probes.size() + ++steps / 8 > budget.maxWeight)
    return stop(op, "is further than the code can be unrolled within the memory limit");
  // A table is copied in one step.
  if ((steps % kStepsPerLook == 0 || isa<memref::GetGlobalOp>(op)) && budget.isSpent())
    return stop(op, "is further than the code can be unrolled within the time limit");
  return success();
}

LogicalResult Interpreter::runScope(Operation *op) {
  auto runBody = [&] { return runBlock(op->getRegion(0).front(), op->getResults()); };
  auto leaf = dyn_cast<LeafOp>(op);
  llvm::SaveAndRestore builtin(recorder.builtin,
                               leaf && leaf.getBuiltin() ? propertyOf(leaf) : recorder.builtin);
  if (failed(leaf ? runBody() : recorder.inDomain(op, runBody)))
    return failure();
  if (leaf && leaf.getRecombines() && recombined == Recombined::AsRandom)
    for (Value result : op->getResults())
      if (graph[of(result)].hidden)
        bind(result, {graph.variable(Node::Random, bitsOf(result.getType()))});
  return success();
}

/// Its own proof shows that a probe in it reveals one share at most. Those are probed already.
LogicalResult Interpreter::skipUnmasking(LeafOp leaf) {
  if (recorder.isInDomain())
    return stop(leaf, "declassifies inside a domain");
  circuit.unmaskings.insert(leaf);
  bind(leaf.getResult(0), {graph.variable(Node::Public, 32)});
  return success();
}

LogicalResult Interpreter::runSharewise(SharewiseOp op) {
  SmallVector<NodeIds> results(op.getNumResults());
  for (unsigned share = 0; share < op.getShares(); ++share) {
    bind(op.getShareIndex(), {graph.constant(share, 32)});
    for (auto [argument, input] : llvm::zip(op.getShareArguments(), op.getInputs())) {
      Binding whole = bindings[input];
      bindings[argument] =
          whole.array ? Binding{{}, whole.array, share} : Binding{{whole.nodes[share]}};
    }
    if (failed(recorder.inDomain(op, [&] { return runBlock(*op.getBody()); })))
      return failure();
    for (auto [shares, word] : llvm::zip(results, op.getBody()->getTerminator()->getOperands()))
      shares.push_back(of(word));
  }
  for (auto [result, shares] : llvm::zip(op.getResults(), results))
    bind(result, shares);
  return success();
}

LogicalResult Interpreter::runBinary(Operation *op, Opcode opcode, NodeId lhs, NodeId rhs) {
  unsigned bits = bitsOf(op->getResult(0).getType());
  auto word = dyn_cast<BinaryWordOp>(op);
  uint32_t modulus = word ? word.getModulus().value_or(0) : 0;
  if (modulus && opcode != Opcode::Mul && std::max(graph[lhs].most, graph[rhs].most) >= modulus)
    return stop(op, "computes mod " + Twine(modulus) + " on a word that may not be reduced");
  NodeId result = graph.binary(opcode, lhs, rhs, bits, modulus);
  unsigned widest = std::max({bits, graph[lhs].bits, graph[rhs].bits});
  bool isBitwise = opcode <= Opcode::Xor;
  if (modulus || opcode == Opcode::MulHi || (widest > 32 && !isBitwise))
    define(op, result, {lhs, rhs});
  else if (opcode == Opcode::Rotl || recorder.isInDomain() || (isBitwise && widest == bits))
    define(op, result, result);
  else
    define(op, result, graph.binary(opcode, lhs, rhs, isBitwise ? widest : 32));
  return success();
}

uint64_t Interpreter::lengthFor(const Access &access) {
  MemRefType type = bindings[access.array].array->type();
  if (!type.hasStaticShape())
    return uint64_t{1} << 31;
  return isa<LoadWordOp, StoreWordOp>(access.op) ? strideBytes(type) / 4 : type.getNumElements();
}

LogicalResult Interpreter::runAccess(const Access &access) {
  Operation *op = access.op;
  std::optional<uint64_t> index = numberIn(access.index);
  if (!index && !access.writes && !isSecret(bindings[access.array].array->type())) {
    bind(op->getResult(0), recorder.newInput(op->getResult(0).getType(), "", 0));
    return success();
  }
  if (isa<LoadWordOp, StoreWordOp>(op) && access.bytes != 4)
    return stop(op, "moves a part of a word");
  if (!index || *index >= lengthFor(access))
    return stop(op, index ? "leaves its array" : "has an index that is known only at run time");
  runAccessAt(access, *index);
  return success();
}

void Interpreter::runAccessAt(const Access &access, uint64_t index) {
  Operation *op = access.op;
  Binding row = bindings[access.array];
  Array &array = *row.array;
  bool isWord = isa<LoadWordOp, StoreWordOp>(op);
  auto probeWord = [&](Probe::Kind kind) {
    NodeIds word;
    for (uint64_t mate : array.elementsIn(index * access.bytes / 4))
      word.push_back(array.load(mate, row.row));
    recorder.probe(kind, op, word);
  };
  if (access.writes) {
    NodeId value = of(op->getOperand(0));
    isWord ? array.storeWord(index, row.row, value) : array.store(index, row.row, value);
    if (recorder.isInDomain())
      recorder.probe(Probe::Value, op, value);
    // Hardened code gives each entry of a table, whose elements are single words, a word of its
    // own.
    if (access.bytes < 4 && sharingIn(array.type()))
      probeWord(Probe::Store);
    return;
  }
  probeWord(Probe::Load);
  bind(op->getResult(0), {isWord ? array.loadWord(index, row.row) : array.load(index, row.row)});
}

LogicalResult Interpreter::runLookup(LookupOp lookup) {
  Array &table = *bindings[lookup.getTable()].array;
  Node node{
      .kind = Node::Lookup, .bits = bitsOf(lookup.getType()), .operands = {of(lookup.getIndex())}};
  for (uint64_t index = 0; index <= graph[node.operands[0]].ones; ++index) {
    if (!table.isDefined(index))
      return stop(lookup, "may read an entry that was not written");
    node.operands.push_back(table.load(index, 0));
  }
  recorder.probe(Probe::Value, lookup, node.operands[0]);
  bind(lookup, {graph.add(std::move(node))});
  recorder.probe(Probe::Value, lookup, of(lookup));
  return success();
}

void Interpreter::bindTable(memref::GetGlobalOp op) {
  bindArray(op, Array::Zeros);
  for (auto [index, value] : llvm::enumerate(contentsOf(op).getValues<APInt>()))
    arrays.back().store(index, 0, graph.constant(value.getZExtValue(), value.getBitWidth()));
}

/// A public value that the graph has no operation for is known, or else may be anything.
NodeId Interpreter::evaluatePublic(Operation *op) {
  std::optional<uint64_t> first = numberIn(op->getOperand(0));
  if (first && isa<arith::SelectOp>(op))
    return of(op->getOperand(*first ? 1 : 2));
  std::optional<uint64_t> second = numberIn(op->getOperand(1));
  if (auto compare = dyn_cast<arith::CmpIOp>(op); compare && first && second)
    return graph.constant(holds(compare.getPredicate(), *first, *second), 1);
  return graph.variable(Node::Public, bitsOf(op->getResult(0).getType()));
}

void Interpreter::runUnpack(UnpackOp unpack) {
  NodeIds shares = bindings[unpack.getInput()].nodes;
  for (auto [word, share] : llvm::zip(unpack.getShares(), shares))
    bind(word, {share});
  if (seenSharings.insert(shares).second)
    circuit.unpacked.push_back(
        sharingOf(sourceNameOf(unpack.getInput()), shares, unpack.getInput().getType()));
}

/// The operations that cannot fail.
bool Interpreter::runSimple(Operation *op) {
  if (op->getNumResults() == 0)
    return false;
  Value result = op->getResult(0);
  unsigned bits = bitsOf(result.getType());
  if (std::optional<uint64_t> known = constantOf(result)) {
    bind(result, {graph.constant(*known, bits)});
  } else if (auto resize = dyn_cast<WordResizeOp>(op); resize && resize.getModulus()) {
    define(op, assumedBelow(graph, of(resize.getInput()), *resize.getModulus()), {});
  } else if (isResize(op)) {
    define(op, graph.resize(of(op->getOperand(0)), bits), {});
  } else if (auto draw = dyn_cast<RandomOp>(op)) {
    bind(result, {graph.variable(Node::Random, bits, draw.getModulus().value_or(0))});
    circuit.draws[of(result)] = op;
    recorder.probe(Probe::Value, op, of(result));
  } else if (auto unpack = dyn_cast<UnpackOp>(op)) {
    runUnpack(unpack);
  } else if (isa<PackOp>(op)) {
    bind(result, llvm::map_to_vector<4>(op->getOperands(), [&](Value word) { return of(word); }));
  } else if (isa<memref::AllocaOp, TableOp>(op)) {
    bindArray(result, isa<TableOp>(op) ? Array::Unwritten : Array::Zeros);
  } else if (auto table = dyn_cast<memref::GetGlobalOp>(op)) {
    bindTable(table);
  } else if (isa<arith::CmpIOp, arith::SelectOp>(op)) {
    bind(result, {evaluatePublic(op)});
  } else if (isa<RevealOp>(op)) {
    bind(result, {graph.variable(Node::Public, 32)});
  } else {
    return false;
  }
  return true;
}

LogicalResult Interpreter::run(Operation *op) {
  if (std::optional<Opcode> opcode = opcodeOf(op))
    return runBinary(op, *opcode, of(op->getOperand(0)), of(op->getOperand(1)));
  if (runSimple(op))
    return success();
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](LeafOp leaf) { return isUnmasking(leaf) ? skipUnmasking(leaf) : runScope(op); })
      .Case([&](DomainOp) { return runScope(op); })
      .Case([&](SharewiseOp sharewise) { return runSharewise(sharewise); })
      .Case([&](scf::ForOp loop) { return runLoop(loop); })
      .Case([&](scf::IfOp ifOp) { return runIf(ifOp); })
      .Case<memref::LoadOp, memref::StoreOp, LoadWordOp, StoreWordOp>(
          [&](auto) { return runAccess(*Access::of(op)); })
      .Case([&](LookupOp lookup) { return runLookup(lookup); })
      .Case([&](RowOp row) {
        std::optional<uint64_t> share = numberIn(row.getShare());
        if (!share || *share >= rowCount(row.getArray().getType()))
          return stop(op, "picks a share that is not known to exist");
        Array *array = bindings[row.getArray()].array;
        bindings[row] = {{}, array, static_cast<unsigned>(*share)};
        return success();
      })
      .Case([&](func::CallOp call) { return runCall(call); })
      // A call that ends early shows only less. What it keeps is no output: see WrapEntry.cpp.
      .Case([&](FailOp) { return success(); })
      .Case([&](ViewOp) { return stop(op, "is unmasked, so its values are not followed"); })
      .Case([&](WipeOp wipe) {
        // An output that only some inputs fill is zeroed at the place of the entry.
        auto function = dyn_cast<func::FuncOp>(op->getParentOp());
        if (function && kEntryAttr.isOn(function) && op->getLoc() == function.getLoc()) {
          bindings[wipe.getArray()].array->wipe(UINT64_MAX);
          return success();
        }
        return stop(op, "has a transform, which is proved only in a PINI gadget that does not "
                        "handle shares one by one");
      })
      .Default([&](Operation *) {
        return stop(op, "has " + op->getName().getStringRef() + ", which cannot be followed");
      });
}
