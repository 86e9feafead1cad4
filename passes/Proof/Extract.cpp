//===- Extract.cpp - Runs code on symbols, to get its circuit -------------===//
// A probe is placed on whatever a back end may hold: each result before it is cut to its width,
// both operands of a reduction or of a wide sum, the whole word of memory round a narrow element,
// and all that a domain reads.

#include "passes/Proof/Extract.h"

#include "passes/Proof/Openings.h"
#include "passes/Support/Effects.h"
#include "passes/Support/Scalar.h"
#include "llvm/Support/SaveAndRestore.h"

#include <deque>
#include <set>

using namespace maskc;
using namespace maskc::proof;
using namespace maskc::mask;

Boundary Boundary::of(LeafOp leaf) {
  llvm::SetVector<Value> captured, inputs, outputs;
  getUsedValuesDefinedAbove(leaf.getBodyRegion(), captured);
  for (Value value : captured) {
    if (auto unpack = value.getDefiningOp<UnpackOp>())
      value = unpack.getInput();
    if (!sharingIn(value.getType()))
      continue;
    bool isArray = isa<MemRefType>(value.getType());
    if (!isArray || mayRead(value))
      inputs.insert(value);
    if (isArray && mayWrite(value))
      outputs.insert(value);
  }
  for (Value result : leaf.getResults())
    for (Operation *user : result.getUsers())
      if (isa<PackOp>(user))
        outputs.insert(user->getResult(0));
  return {SmallVector<Value>(inputs.getArrayRef()), SmallVector<Value>(outputs.getArrayRef())};
}

SmallVector<LeafOp> proof::outermostLeaves(ModuleOp module) {
  SmallVector<LeafOp> leaves;
  module.walk<WalkOrder::PreOrder>([&](LeafOp leaf) {
    leaves.push_back(leaf);
    return WalkResult::skip();
  });
  return leaves;
}

bool proof::isUnmasking(LeafOp leaf) { return !leaf.getBody()->getOps<RevealOp>().empty(); }

bool proof::isRecombining(LeafOp leaf) { return leaf->hasAttr("recombines"); }

std::string proof::nameOf(Value value) {
  // A fused region has many results, each of which is named by the word that it yields.
  if (auto region = value.getDefiningOp<SharewiseOp>())
    value = region.getBody()->getTerminator()->getOperand(cast<OpResult>(value).getResultNumber());
  if (std::string words = wordsFor(value.getLoc()); !words.empty())
    return words;
  FileLineColRange place = placeOf(value.getLoc());
  return place ? "the value of line " + std::to_string(place.getStartLine()) : "a value";
}

namespace {

Sharing sharingOf(std::string name, const NodeIds &shares, Type type) {
  return {std::move(name), shares, isa<BoolType>(type), modulusOf(type).value_or(0)};
}

/// An array. An element that is not in `elements` has its first value.
struct Memory {
  Value value;
  enum { Zeros, Given, Unwritten } start;
  unsigned group = 0;
  std::map<uint64_t, NodeIds> elements;
  std::set<uint64_t> written;

  MemRefType type() const { return cast<MemRefType>(value.getType()); }
};

/// A word or a public value is one node, and a sharing one for each share. An array is a row of a
/// memory.
struct Binding {
  NodeIds nodes;
  Memory *memory = nullptr;
  unsigned row = 0;
};

class Interpreter {
public:
  Interpreter(Circuit &circuit, const Budget &budget, bool groupsArrays)
      : circuit(circuit), graph(circuit.graph), budget(budget), groupsArrays(groupsArrays) {}

  void runFunction(func::FuncOp function) {
    for (BlockArgument argument : function.getArguments())
      bindMemory(argument, directionOf(function, argument.getArgNumber()) == "out" ? Memory::Zeros
                                                                                   : Memory::Given);
    size_t arguments = memories.size();
    if (succeeded(runBlock(function.front())))
      finish(arguments, {});
  }

  void runLeaf(LeafOp leaf) {
    llvm::SetVector<Value> captured;
    getUsedValuesDefinedAbove(leaf.getBodyRegion(), captured);
    for (Value value : captured)
      if (failed(bindFromOutside(value, leaf)))
        return;
    size_t arguments = memories.size();
    circuit.recombines = isRecombining(leaf);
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

private:
  LogicalResult stop(Operation *op, const Twine &reason) {
    FileLineColRange place = placeOf(op->getLoc());
    circuit.incomplete =
        ((place ? "line " + Twine(place.getStartLine()) : Twine("the code")) + " " + reason).str();
    return failure();
  }

  NodeId of(Value value) { return bindings[value].nodes.front(); }
  void bind(Value value, NodeIds nodes) { bindings[value] = {std::move(nodes)}; }

  void bindAll(ValueRange targets, ValueRange sources) {
    auto values = llvm::map_to_vector(sources, [&](Value source) { return bindings[source]; });
    for (auto [target, value] : llvm::zip(targets, values))
      bindings[target] = value;
  }

  void bindMemory(Value array, decltype(Memory::start) start) {
    memories.push_back({.value = array, .start = start, .group = groups++});
    bindings[array] = {.memory = &memories.back()};
  }

  LogicalResult bindFromOutside(Value value, LeafOp leaf) {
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
      bindMemory(value, Memory::Given);
    else
      bind(value, newInput(type, nameOf(value), groups++));
    return success();
  }

  NodeIds newInput(Type type, std::string name, unsigned group) {
    auto sharing = dyn_cast<SharingType>(type);
    if (!sharing)
      return {graph.variable(Node::Public, bitsOf(type))};
    circuit.shares = sharing.getShares();
    auto number = static_cast<unsigned>(circuit.inputs.size());
    NodeIds shares;
    for (unsigned share = 0; share < circuit.shares; ++share) {
      shares.push_back(graph.add({.kind = Node::Share,
                                  .bits = sharing.getBits(),
                                  .modulus = modulusOf(type).value_or(0),
                                  .value = number,
                                  .share = share}));
      circuit.probes.push_back(
          {.kind = Probe::InputShare, .values = {shares.back()}, .input = number, .share = share});
    }
    circuit.inputs.push_back({sharingOf(std::move(name), shares, type), group});
    return shares;
  }

  static std::string nameOfElement(const Memory &memory, uint64_t index) {
    std::string name = nameOf(memory.value);
    return memory.type().getNumElements() == 1 ? name : name + "[" + std::to_string(index) + "]";
  }

  NodeIds &element(Memory &memory, uint64_t index) {
    NodeIds &nodes = memory.elements[index];
    if (!nodes.empty())
      return nodes;
    Type type = memory.type().getElementType();
    if (memory.start == Memory::Given)
      nodes = newInput(type, nameOfElement(memory, index), groupsArrays ? memory.group : groups++);
    else
      nodes.assign(rowCount(memory.type()), graph.constant(0, bitsOf(type)));
    return nodes;
  }

  void finish(size_t arguments, ArrayRef<Value> results) {
    for (Value result : results)
      circuit.outputs.push_back(
          sharingOf(nameOf(result), bindings[result].nodes, result.getType()));
    for (Memory &memory : llvm::make_range(memories.begin(), memories.begin() + arguments))
      if (SharingType type = sharingIn(memory.type()))
        for (uint64_t index : memory.written)
          circuit.outputs.push_back(
              sharingOf(nameOfElement(memory, index), memory.elements[index], type));
    if (!circuit.outputs.empty())
      circuit.shares = circuit.outputs.front().shares.size();
    for (unsigned share = 0; share < circuit.shares && !circuit.outputs.empty(); ++share) {
      Probe probe{.kind = Probe::OutputShare, .share = share};
      for (const Sharing &output : circuit.outputs)
        probe.values.push_back(output.shares[share]);
      circuit.probes.push_back(std::move(probe));
    }
  }

  //===--------------------------------------------------------------------===//
  // Probes
  //===--------------------------------------------------------------------===//

  struct OpenDomain {
    llvm::SetVector<NodeId> sources;
    DenseSet<NodeId> computed;
  };

  void probe(Probe::Kind kind, Operation *op, ArrayRef<NodeId> values) {
    llvm::SmallSetVector<NodeId, 4> hidden;
    for (NodeId value : values)
      if (graph[value].hidden && !(domain && domain->computed.contains(value)))
        hidden.insert(value);
    if (domain)
      domain->sources.insert_range(hidden);
    else if (!hidden.empty())
      circuit.probes.push_back(
          {.kind = kind, .values = NodeIds(hidden.getArrayRef()), .op = op, .builtin = inBuiltin});
  }

  /// Binds the result of `op`. Outside a domain, a probe on it reveals `held`.
  void define(Operation *op, NodeId result, ArrayRef<NodeId> held) {
    NodeIds operands = llvm::map_to_vector<4>(op->getOperands(), [&](Value v) { return of(v); });
    auto isHidden = [&](NodeId id) { return graph[id].hidden; };
    if (domain) {
      probe(Probe::Value, op, operands);
      domain->computed.insert(result);
    } else if (llvm::count_if(operands, isHidden) > 1) {
      probe(Probe::Value, op, held);
    }
    bind(op->getResult(0), {result});
  }

  LogicalResult inDomain(Operation *op, Block &body) {
    if (domain)
      return runBlock(body);
    domain.emplace();
    LogicalResult result = runBlock(body);
    OpenDomain closed = *std::exchange(domain, std::nullopt);
    probe(Probe::Domain, op, closed.sources.getArrayRef());
    return result;
  }

  //===--------------------------------------------------------------------===//
  // Operations
  //===--------------------------------------------------------------------===//

  LogicalResult runBlock(Block &block) {
    constexpr size_t kStepsPerLook = 1024;
    for (Operation &op : block) {
      if (graph.weight() + circuit.probes.size() + ++steps / 8 > budget.maxWeight)
        return stop(&op, "is further than the code can be unrolled within the memory limit");
      if (steps % kStepsPerLook == 0 && budget.isSpent())
        return stop(&op, "is further than the code can be unrolled within the time limit");
      if (&op == block.getTerminator())
        break;
      if (failed(run(&op)))
        return failure();
    }
    return success();
  }

  LogicalResult runScope(Operation *op) {
    Block &body = op->getRegion(0).front();
    auto leaf = dyn_cast<LeafOp>(op);
    llvm::SaveAndRestore builtin(inBuiltin,
                                 leaf && leaf.getBuiltin() ? leaf.getClaim() : inBuiltin);
    if (failed(leaf ? runBlock(body) : inDomain(op, body)))
      return failure();
    bindAll(op->getResults(), body.getTerminator()->getOperands());
    return success();
  }

  /// Its own proof shows that a probe in it reveals one share at most. Those are probed already.
  LogicalResult skipUnmasking(LeafOp leaf) {
    if (domain)
      return stop(leaf, "declassifies inside a domain");
    circuit.unmaskings.insert(leaf);
    bind(leaf.getResult(0), {graph.variable(Node::Public, 32)});
    return success();
  }

  LogicalResult runSharewise(SharewiseOp op) {
    SmallVector<NodeIds> results(op.getNumResults());
    for (unsigned share = 0; share < op.getShares(); ++share) {
      bind(op.getShareIndex(), {graph.constant(share, 32)});
      for (auto [argument, input] : llvm::zip(op.getShareArguments(), op.getInputs())) {
        Binding whole = bindings[input];
        bindings[argument] =
            whole.memory ? Binding{{}, whole.memory, share} : Binding{{whole.nodes[share]}};
      }
      if (failed(inDomain(op, *op.getBody())))
        return failure();
      for (auto [shares, word] : llvm::zip(results, op.getBody()->getTerminator()->getOperands()))
        shares.push_back(of(word));
    }
    for (auto [result, shares] : llvm::zip(op.getResults(), results))
      bind(result, shares);
    return success();
  }

  LogicalResult runLoop(scf::ForOp loop) {
    std::optional<uint64_t> start = graph.constantOf(of(loop.getLowerBound()));
    std::optional<uint64_t> end = graph.constantOf(of(loop.getUpperBound()));
    if (!start || !end)
      return stop(loop, "loops a number of times that is known only at run time");
    bindAll(loop.getRegionIterArgs(), loop.getInitArgs());
    for (int64_t turn = static_cast<int32_t>(*start); turn < static_cast<int32_t>(*end);
         turn += static_cast<int64_t>(*constantOf(loop.getStep()))) {
      bind(loop.getInductionVar(), {graph.constant(turn, 32)});
      if (failed(runBlock(*loop.getBody())))
        return failure();
      bindAll(loop.getRegionIterArgs(), loop.getYieldedValues());
    }
    bindAll(loop.getResults(), loop.getRegionIterArgs());
    return success();
  }

  LogicalResult runChoice(scf::IfOp choice) {
    std::optional<uint64_t> condition = graph.constantOf(of(choice.getCondition()));
    if (!condition)
      return stop(choice, "branches on a value that is known only at run time");
    Block *side = *condition ? choice.thenBlock() : choice.elseBlock();
    if (side && failed(runBlock(*side)))
      return failure();
    if (side)
      bindAll(choice.getResults(), side->getTerminator()->getOperands());
    return success();
  }

  LogicalResult runBinary(Operation *op, Opcode opcode) {
    NodeId lhs = of(op->getOperand(0)), rhs = of(op->getOperand(1));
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
    else if (opcode == Opcode::Rotl || domain || (isBitwise && widest == bits))
      define(op, result, result);
    else
      define(op, result, graph.binary(opcode, lhs, rhs, isBitwise ? widest : 32));
    return success();
  }

  LogicalResult runAccess(Operation *op) {
    ValueRange arrayAndIndex = op->getOperands().take_back(2);
    Binding row = bindings[arrayAndIndex[0]];
    Memory &memory = *row.memory;
    auto store = dyn_cast<memref::StoreOp>(op);
    std::optional<uint64_t> index = graph.constantOf(of(arrayAndIndex[1]));
    if (!index && !store && !isSecret(memory.type())) {
      bind(op->getResult(0), newInput(op->getResult(0).getType(), "", 0));
      return success();
    }
    auto length = static_cast<uint64_t>(memory.type().getNumElements());
    if (!index || *index >= length)
      return stop(op, index ? "leaves its array" : "has an index that is known only at run time");
    if (store) {
      NodeId value = of(store.getValue());
      element(memory, *index)[row.row] = value;
      memory.written.insert(*index);
      if (domain)
        probe(Probe::Value, op, value);
      return success();
    }
    uint64_t perWord = std::max(1U, 4 / elementBytes(memory.type()));
    uint64_t first = *index / perWord * perWord;
    NodeIds word;
    for (uint64_t mate = first; mate < std::min(first + perWord, length); ++mate)
      word.push_back(element(memory, mate)[row.row]);
    probe(Probe::Load, op, word);
    bind(op->getResult(0), {word[*index - first]});
    return success();
  }

  LogicalResult runLookup(LookupOp lookup) {
    Memory &table = *bindings[lookup.getTable()].memory;
    Node node{.kind = Node::Lookup,
              .bits = bitsOf(lookup.getType()),
              .operands = {of(lookup.getIndex())}};
    for (uint64_t index = 0; index <= graph[node.operands[0]].ones; ++index) {
      if (table.start == Memory::Unwritten && !table.written.contains(index))
        return stop(lookup, "may read an entry that was not written");
      node.operands.push_back(element(table, index).front());
    }
    probe(Probe::Value, lookup, node.operands[0]);
    bind(lookup, {graph.add(std::move(node))});
    probe(Probe::Value, lookup, of(lookup));
    return success();
  }

  void bindTable(memref::GetGlobalOp op) {
    bindMemory(op, Memory::Zeros);
    auto table = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(op, op.getNameAttr());
    for (auto [index, value] :
         llvm::enumerate(cast<DenseElementsAttr>(table.getInitialValueAttr()).getValues<APInt>()))
      memories.back().elements[index] = {graph.constant(value.getZExtValue(), value.getBitWidth())};
  }

  /// A public value that the graph has no operation for is known, or else may be anything.
  NodeId evaluatePublic(Operation *op) {
    std::optional<uint64_t> first = graph.constantOf(of(op->getOperand(0)));
    if (first && isa<arith::SelectOp>(op))
      return of(op->getOperand(*first ? 1 : 2));
    std::optional<uint64_t> second = graph.constantOf(of(op->getOperand(1)));
    if (auto compare = dyn_cast<arith::CmpIOp>(op); compare && first && second)
      return graph.constant(
          arith::applyCmpPredicate(compare.getPredicate(), APInt(32, *first), APInt(32, *second)),
          1);
    return graph.variable(Node::Public, bitsOf(op->getResult(0).getType()));
  }

  void runUnpack(UnpackOp unpack) {
    NodeIds shares = bindings[unpack.getInput()].nodes;
    for (auto [word, share] : llvm::zip(unpack.getShares(), shares))
      bind(word, {share});
    if (seenSharings.insert(shares).second)
      circuit.unpacked.push_back(
          sharingOf(nameOf(unpack.getInput()), shares, unpack.getInput().getType()));
  }

  /// The operations that cannot fail.
  bool runSimple(Operation *op) {
    if (op->getNumResults() == 0)
      return false;
    Value result = op->getResult(0);
    unsigned bits = bitsOf(result.getType());
    if (std::optional<uint64_t> known = constantOf(result)) {
      bind(result, {graph.constant(*known, bits)});
    } else if (isResize(op)) {
      define(op, graph.resize(of(op->getOperand(0)), bits), {});
    } else if (auto draw = dyn_cast<RandomOp>(op)) {
      bind(result, {graph.variable(Node::Random, bits, draw.getModulus().value_or(0))});
      circuit.draws[of(result)] = op;
      probe(Probe::Value, op, of(result));
    } else if (auto unpack = dyn_cast<UnpackOp>(op)) {
      runUnpack(unpack);
    } else if (isa<PackOp>(op)) {
      bind(result, llvm::map_to_vector<4>(op->getOperands(), [&](Value word) { return of(word); }));
    } else if (isa<memref::AllocaOp, TableOp>(op)) {
      bindMemory(result, isa<TableOp>(op) ? Memory::Unwritten : Memory::Zeros);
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

  LogicalResult run(Operation *op) {
    if (std::optional<Opcode> opcode = opcodeOf(op))
      return runBinary(op, *opcode);
    if (runSimple(op))
      return success();
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case([&](LeafOp leaf) { return isUnmasking(leaf) ? skipUnmasking(leaf) : runScope(op); })
        .Case([&](DomainOp) { return runScope(op); })
        .Case([&](SharewiseOp sharewise) { return runSharewise(sharewise); })
        .Case([&](scf::ForOp loop) { return runLoop(loop); })
        .Case([&](scf::IfOp choice) { return runChoice(choice); })
        .Case<memref::LoadOp, memref::StoreOp>([&](auto) { return runAccess(op); })
        .Case([&](LookupOp lookup) { return runLookup(lookup); })
        .Case([&](RowOp row) {
          std::optional<uint64_t> share = graph.constantOf(of(row.getShare()));
          if (!share || *share >= rowCount(row.getArray().getType()))
            return stop(op, "picks a share that is not known to exist");
          Memory *memory = bindings[row.getArray()].memory;
          bindings[row] = {{}, memory, static_cast<unsigned>(*share)};
          return success();
        })
        .Case([&](func::CallOp call) {
          bindAll(calleeOf(call).getArguments(), call.getOperands());
          return runBlock(calleeOf(call).front());
        })
        .Default([&](Operation *) {
          return stop(op, "has " + op->getName().getStringRef() + ", which cannot be followed");
        });
  }

  Circuit &circuit;
  Graph &graph;
  const Budget &budget;
  size_t steps = 0;
  bool groupsArrays;
  Claim inBuiltin = Claim::None;
  unsigned groups = 0;
  DenseMap<Value, Binding> bindings;
  std::deque<Memory> memories;
  std::set<NodeIds> seenSharings;
  std::optional<OpenDomain> domain;
};

} // namespace

Circuit proof::extract(Operation *code, const Budget &budget) {
  Circuit circuit;
  Interpreter interpreter(circuit, budget, isa<LeafOp>(code));
  if (auto leaf = dyn_cast<LeafOp>(code))
    interpreter.runLeaf(leaf);
  else
    interpreter.runFunction(cast<func::FuncOp>(code));
  return circuit;
}
