//===- Recombinations.cpp - What the source's conversions unmask ----------===//
// A conversion lies within one block, such as the body of a loop over strips. That block is run
// once, on inputs that may be anything, so the run stands for all. Only its short loops are
// unrolled, and only branches on constants are followed. All else that has control flow gives
// values of which only the origins are known.

#include "passes/Verify/Recombinations.h"

#include "passes/Verify/Interpreter.h"
#include "verifier/conversions/Conversions.h"
#include "verifier/conversions/LeafSums.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace maskc;
using namespace maskc::proof;
using namespace maskc::mask;

namespace {

bool recombines(LeafOp leaf) { return leaf.getRecombines(); }

/// A public `value`, if it depends on nothing but the `counter`.
std::optional<uint64_t> valueAt(Value value, Value counter, uint64_t number) {
  if (value == counter || constantOf(value))
    return constantOf(value).value_or(number);
  Operation *op = value.getDefiningOp();
  if (!op || !isArithmetic(op))
    return std::nullopt;
  SmallVector<uint64_t, 3> operands;
  for (Value operand : op->getOperands())
    if (std::optional<uint64_t> known = valueAt(operand, counter, number))
      operands.push_back(*known);
    else
      return std::nullopt;
  unsigned bits = bitsOf(value.getType());
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return holds(compare.getPredicate(), operands[0], operands[1]);
  if (isa<arith::SelectOp>(op))
    return operands[operands[0] ? 1 : 2];
  return isResize(op) ? operands[0] & lowBits(bits)
                      : evaluate(*opcodeOf(op), operands[0], operands[1], bits);
}

using Bounds = DenseMap<Value, uint64_t>;

/// The last strip may be short. This gives each choice of the bounds that the counter decides.
SmallVector<Bounds, 2> boundsIn(Block &block) {
  auto strips = dyn_cast<scf::ForOp>(block.getParentOp());
  if (!strips || constantOf(strips.getLowerBound()) != 0 || constantOf(strips.getStep()) != 1 ||
      !constantOf(strips.getUpperBound()))
    return {Bounds()};
  Value counter = strips.getInductionVar();
  llvm::SetVector<Value> ends;
  block.walk([&](scf::ForOp loop) {
    if (Value end = loop.getUpperBound();
        end.getDefiningOp<arith::SelectOp>() && valueAt(end, counter, 0))
      ends.insert(end);
  });
  constexpr size_t kMostChoices = 2;
  std::set<SmallVector<uint64_t>> choices;
  for (uint64_t number = 0; number < *constantOf(strips.getUpperBound()) && !ends.empty() &&
                            choices.size() <= kMostChoices;
       ++number)
    choices.insert(llvm::to_vector_of<uint64_t, 6>(
        llvm::map_range(ends, [&](Value end) { return *valueAt(end, counter, number); })));
  if (choices.empty() || choices.size() > kMostChoices)
    return {Bounds()};
  SmallVector<Bounds, 2> all;
  for (const SmallVector<uint64_t> &choice : choices) {
    Bounds &bounds = all.emplace_back();
    for (auto [end, number] : llvm::zip(ends, choice))
      bounds[end] = number;
  }
  return all;
}

struct Cells {
  Value name;
  /// Whether each element that is not known is zero.
  bool isZero;
  SmallVector<Cells *, 0> aliases = {};
  /// Depends on all that the elements which are not known may, and on all that any may.
  TermId rest = 0, all = 0;
  /// By row and index.
  std::map<std::pair<unsigned, uint64_t>, TermId> elements = {};
  /// What was loaded at other places, by row, the term of the index, and the bytes.
  std::map<std::tuple<unsigned, TermId, unsigned>, TermId> loads = {};
};

struct Symbols {
  /// One for each share.
  SmallVector<TermId, 4> terms;
  /// Only arrays of secrets are followed.
  Cells *array = nullptr;
  unsigned row = 0;
};

/// A built-in gadget.
struct Gadget {
  SourceCircuit circuit;
  SmallVector<Value> inputs, results;
  NodeIds outputs;
  LeafSums sums;
};

class BlockRun : public Executor<Symbols> {
public:
  using Gadgets = std::map<Operation *, Gadget>;

  BlockRun(ConversionProver &prover, Gadgets &gadgets, const DenseSet<Operation *> &fresh,
           const Budget &budget, Recombinations &found)
      : prover(prover), terms(prover.terms), gadgets(gadgets), fresh(fresh), budget(budget),
        found(found) {}

  /// Runs the block of `last` up to that leaf.
  void runUpTo(LeafOp last, const Bounds &given) {
    bounds = given;
    for (Operation &op : llvm::make_range(last->getBlock()->begin(), ++last->getIterator())) {
      if (failed(step(&op)) || failed(run(&op))) {
        found.unproved = found.unproved ? found.unproved : last;
        return;
      }
    }
    if (conversions.isUnfinished())
      found.unproved = last;
  }

private:
  LogicalResult step(Operation *op) override {
    constexpr size_t kStepsPerLook = 1024;
    for (Value operand : op->getOperands())
      (void)of(operand);
    return failure(terms.isFull() || (++steps % kStepsPerLook == 0 && budget.isSpent()));
  }
  LogicalResult stop(Operation *, const Twine &) override { return failure(); }
  std::optional<uint64_t> numberIn(Value value) override { return terms.constantOf(termOf(value)); }
  Symbols bindingOf(uint32_t number) override { return {{terms.constant(number)}}; }

  Symbols of(Value value) {
    if (!bindings.contains(value))
      bindUnknown(value, 0);
    return bindings[value];
  }
  TermId termOf(Value value) { return of(value).terms.front(); }

  void bindUnknown(Value value, TermId origin) {
    Type type = value.getType();
    Symbols own;
    if (isa<MemRefType>(type))
      own.array = isSecret(type) ? newArray(value) : nullptr;
    else if (std::optional<uint64_t> known = constantOf(value))
      own.terms = {terms.constant(*known)};
    else
      while (own.terms.size() < (sharingIn(type) ? sharingIn(type).getShares() : 1))
        own.terms.push_back(terms.opaque(lowBits(bitsOf(type)), isSecret(type) ? origin : 0));
    bindings[value] = own;
  }

  Cells *newArray(Value name) {
    Cells &array = arrays.emplace_back(Cells{name, /*isZero=*/false});
    for (Cells &other : llvm::drop_end(arrays)) {
      if (mayAlias(name, other.name)) {
        array.aliases.push_back(&other);
        other.aliases.push_back(&array);
        array.rest = array.all = terms.both(array.all, other.all);
      }
    }
    return &array;
  }

  /// Any element may have become anything that depends on `origin`, or on the others.
  void forget(Cells &array, TermId origin) {
    array.rest = array.all = terms.both(array.all, origin);
    array.isZero = false;
    array.elements.clear();
    array.loads.clear();
  }

  void runUnknown(Operation *op) {
    auto read = llvm::map_to_vector(valuesReadBy(op), [&](Value value) { return of(value); });
    TermId origin = 0;
    for (const Symbols &own : read)
      for (TermId term : own.array ? ArrayRef(own.array->all) : ArrayRef(own.terms))
        origin = terms.both(origin, term);
    for (const Symbols &own : read) {
      if (!own.array)
        continue;
      forget(*own.array, origin);
      for (Cells *alias : own.array->aliases)
        forget(*alias, origin);
    }
    for (Value result : op->getResults())
      bindUnknown(result, origin);
  }

  TermId cut(TermId term, unsigned bits) {
    return terms[term].ones & ~lowBits(bits)
               ? terms.binary(Opcode::And, term, terms.constant(lowBits(bits)), bits)
               : term;
  }

  void runAccess(const Access &access) {
    Symbols row = of(access.array);
    auto type = cast<MemRefType>(access.array.getType());
    if (!row.array || sharingIn(type))
      return runUnknown(access.op);
    Cells &array = *row.array;
    unsigned bits = bitsOf(type.getElementType()), bytes = elementBytes(type);
    std::optional<uint64_t> index = numberIn(access.index);
    bool isHalf = bytes == 8 && isa<LoadWordOp, StoreWordOp>(access.op) && access.bytes == 4;
    TermId *element = nullptr;
    if (index && (isHalf || (access.bytes == bytes &&
                             (bytes == 4 || !isa<LoadWordOp, StoreWordOp>(access.op))))) {
      element = &array.elements[{row.row, *index >> isHalf}];
      if (!*element)
        *element = array.isZero ? terms.constant(0) : terms.opaque(lowBits(bits), array.rest);
    }
    uint64_t shift = isHalf && index ? *index % 2 * 32 : 0;

    if (!access.writes) {
      Value result = access.op->getResult(0);
      unsigned width = bitsOf(result.getType());
      TermId &loaded =
          element ? *element : array.loads[{row.row, termOf(access.index), access.bytes}];
      loaded = loaded ? loaded : terms.opaque(lowBits(width), array.all);
      bindings[result] = {{shift
                               ? terms.binary(Opcode::Shr, loaded, terms.constant(shift), width, 64)
                               : cut(loaded, width)}};
      return;
    }
    TermId value = termOf(access.op->getOperand(0));
    for (Cells *alias : array.aliases)
      forget(*alias, value);
    if (!element)
      return forget(array, value);
    if (isHalf)
      value = terms.binary(
          Opcode::Xor, terms.binary(Opcode::Shl, value, terms.constant(shift), 64),
          terms.binary(Opcode::And, *element, terms.constant(~(lowBits(32) << shift)), 64), 64);
    *element = cut(value, bits);
    array.all = terms.both(array.all, value);
    array.loads.clear();
  }

  LogicalResult runSharewise(SharewiseOp op) {
    SmallVector<Symbols> results(op.getNumResults());
    for (unsigned share = 0; share < op.getShares(); ++share) {
      bindings[op.getShareIndex()] = bindingOf(share);
      for (auto [argument, input] : llvm::zip(op.getShareArguments(), op.getInputs())) {
        Symbols whole = of(input);
        bindings[argument] =
            whole.array ? Symbols{{}, whole.array, share} : Symbols{{whole.terms[share]}};
      }
      if (failed(runBlock(*op.getBody())))
        return failure();
      for (auto [shares, word] : llvm::zip(results, op.getBody()->getTerminator()->getOperands()))
        shares.terms.push_back(termOf(word));
    }
    for (auto [result, shares] : llvm::zip(op.getResults(), results))
      bindings[result] = shares;
    return success();
  }

  /// Null unless it takes and gives only whole sharings.
  const Gadget *gadgetOf(LeafOp leaf) {
    auto [entry, isNew] = gadgets.try_emplace(leaf);
    Gadget &gadget = entry->second;
    auto isArray = [](Value value) { return isa<MemRefType>(value.getType()); };
    if (isNew && leaf.getBuiltin() && llvm::none_of(capturedBy(leaf), isArray)) {
      Boundary boundary = Boundary::of(leaf);
      gadget.circuit = extract(leaf, budget);
      gadget.circuit.probes = {};
      gadget.inputs = boundary.inputs;
      for (auto [packed, sharing] : llvm::zip(boundary.outputs, gadget.circuit.outputs)) {
        for (auto [word, node] : llvm::zip(packed.getDefiningOp()->getOperands(), sharing.shares)) {
          if (word.getDefiningOp() == leaf && !llvm::is_contained(gadget.results, word)) {
            gadget.results.push_back(word);
            gadget.outputs.push_back(node);
          }
        }
      }
      gadget.sums = LeafSums(gadget.circuit.graph, gadget.outputs, /*expands=*/true);
    }
    return gadget.results.empty() || !gadget.circuit.incomplete.empty() ? nullptr : &gadget;
  }

  void draw(LeafOp leaf, const Gadget &gadget) {
    const Graph &graph = gadget.circuit.graph;
    llvm::MapVector<NodeId, FreshShare> drawn;
    for (const Sharing &sharing : gadget.circuit.outputs)
      for (auto [index, node] : llvm::enumerate(sharing.shares))
        if (graph[node].kind == Node::Random)
          drawn[node] = {.index = static_cast<unsigned>(index),
                         .modulus = graph[node].modulus,
                         .leaf = reinterpret_cast<uintptr_t>(leaf.getOperation())};
    auto shares = llvm::to_vector(llvm::make_second_range(drawn));
    conversions.draw(terms, shares,
                     llvm::map_to_vector(drawn, [&](auto &own) { return graph[own.first].ones; }));
    for (auto [result, node] : llvm::zip(gadget.results, gadget.outputs))
      if (auto *own = drawn.find(node); own != drawn.end())
        bindings[result] = {{shares[own - drawn.begin()].term}};
  }

  /// A simulator of the leaf gets the secret of each input.
  LogicalResult recombine(LeafOp leaf) {
    SmallVector<TermId> sums;
    for (Value input : Boundary::of(leaf).inputs) {
      if (!isa<BoolType>(input.getType()))
        return failure();
      TermId &sum = sums.emplace_back(terms.constant(0));
      for (TermId share : of(input).terms)
        sum = terms.binary(Opcode::Xor, sum, share, 64);
    }
    Conversions::Recombination result = conversions.recombine(prover, sums);
    if (result.assumedBelow)
      found.assumedBelow[leaf] = result.assumedBelow;
    TermId origin = 0;
    for (const auto &[word, leaves] : result.words) {
      origin = terms.both(origin, word);
      for (Operation *own : fresh)
        if (leaves.contains(reinterpret_cast<uintptr_t>(own)))
          found.freshLeaves[leaf].insert(own);
    }
    for (Value word : leaf.getResults())
      if (!numberIn(word))
        bindUnknown(word, origin);
    return failure(result.kind == result.Failed);
  }

  LogicalResult runLeaf(LeafOp leaf) {
    runUnknown(leaf);
    if (const Gadget *gadget = gadgetOf(leaf)) {
      const Graph &graph = gadget->circuit.graph;
      SmallVector<TermId> values = gadget->sums.apply(terms, graph, [&](NodeId id) {
        const Node &node = graph[id];
        return node.kind == Node::Share ? of(gadget->inputs[node.value]).terms[node.share]
                                        : terms.opaque(node.ones);
      });
      for (auto [result, value] : llvm::zip(gadget->results, values))
        bindings[result] = {{value}};
      if (fresh.contains(leaf))
        draw(leaf, *gadget);
    }
    if (!leaf.getRecombines() || succeeded(recombine(leaf)))
      return success();
    found.unproved = leaf;
    return failure();
  }

  /// Over the lanes, or over the bits of an adder.
  bool isShort(scf::ForOp loop) {
    constexpr uint64_t kMostIterations = 64;
    return !isInLoop && numberIn(loop.getLowerBound()) == 0 && numberIn(loop.getStep()) == 1 &&
           numberIn(loop.getUpperBound()).value_or(kMostIterations + 1) <= kMostIterations &&
           !anyOpIn(loop, recombines);
  }

  /// Returns 0 unless `op` computes one word, and that is known.
  TermId compute(Operation *op) {
    Value result = op->getResult(0);
    if (auto bound = bounds.find(result); bound != bounds.end())
      return terms.constant(bound->second);
    auto word = dyn_cast<BinaryWordOp>(op);
    if (!isArithmetic(op) || (word && word.getModulus()))
      return 0;
    unsigned bits = bitsOf(result.getType());
    TermId lhs = termOf(op->getOperand(0));
    if (isResize(op))
      return cut(lhs, bits);
    if (std::optional<Opcode> opcode = opcodeOf(op))
      return terms.binary(*opcode, lhs, termOf(op->getOperand(1)), bits,
                          bitsOf(op->getOperand(0).getType()));
    std::optional<uint64_t> first = terms.constantOf(lhs), second = numberIn(op->getOperand(1));
    if (auto compare = dyn_cast<arith::CmpIOp>(op))
      return first && second ? terms.constant(holds(compare.getPredicate(), *first, *second)) : 0;
    return first ? termOf(op->getOperand(*first ? 1 : 2)) : 0;
  }

  LogicalResult run(Operation *op) override {
    if (auto leaf = dyn_cast<LeafOp>(op))
      return runLeaf(leaf);
    if (auto sharewise = dyn_cast<SharewiseOp>(op))
      return runSharewise(sharewise);
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && isShort(loop)) {
      llvm::SaveAndRestore within(isInLoop, true);
      return runLoop(loop);
    }
    // A transposition skips the shares that are zero.
    if (auto branch = dyn_cast<scf::IfOp>(op); branch && numberIn(branch.getCondition()))
      return runIf(branch);
    if (std::optional<Access> access = Access::of(op)) {
      runAccess(*access);
    } else if (isa<UnpackOp>(op)) {
      Symbols whole = of(op->getOperand(0));
      for (auto [word, share] : llvm::zip(op->getResults(), whole.terms))
        bindings[word] = {{share}};
    } else if (isa<PackOp>(op)) {
      Symbols whole{llvm::map_to_vector<4>(op->getOperands(), [&](Value v) { return termOf(v); })};
      bindings[op->getResult(0)] = whole;
    } else if (isa<memref::AllocaOp>(op) && isSecret(op->getResult(0).getType())) {
      bindings[op->getResult(0)] = {{}, &arrays.emplace_back(Cells{op->getResult(0), true})};
    } else if (TermId term = op->getNumResults() == 1 ? compute(op) : 0) {
      bindings[op->getResult(0)] = {{term}};
    } else {
      runUnknown(op);
    }
    return success();
  }

  ConversionProver &prover;
  Terms &terms;
  Gadgets &gadgets;
  const DenseSet<Operation *> &fresh;
  const Budget &budget;
  Recombinations &found;
  Conversions conversions;
  Bounds bounds;
  std::deque<Cells> arrays;
  bool isInLoop = false;
  size_t steps = 0;
};

} // namespace

Recombinations proof::proveRecombinations(ArrayRef<LeafOp> leaves,
                                          const DenseSet<Operation *> &fresh,
                                          const Budget &budget) {
  llvm::MapVector<Block *, LeafOp> lastOfBlock;
  for (LeafOp leaf : llvm::make_filter_range(leaves, recombines))
    lastOfBlock[leaf->getBlock()] = leaf;
  Recombinations found;
  std::optional<ConversionProver> prover;
  for (auto [block, last] : lastOfBlock) {
    SmallVector<Value> inputs = Boundary::of(last).inputs;
    if (inputs.empty())
      return {last};
    if (!prover)
      prover.emplace(sharingIn(inputs.front().getType()).getShares());
    BlockRun::Gadgets gadgets;
    for (const Bounds &bounds : boundsIn(*block))
      if (!found.unproved)
        BlockRun(*prover, gadgets, fresh, budget, found).runUpTo(last, bounds);
  }
  return found;
}
