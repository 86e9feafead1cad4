//===- Instances.cpp - The entry for sample values of its public inputs ---===//

#include "passes/Verify/Instances.h"

#include "passes/Analysis/Lengths.h"
#include "passes/Analysis/Steering.h"
#include "passes/Verify/Interpreter.h"
#include "llvm/ADT/BitVector.h"

#include <random>

using namespace maskc;
using namespace maskc::proof;
using namespace maskc::mask;

namespace {

/// What the code in `root` compares with, and the neighbours of that.
SmallVector<uint32_t> comparedIn(Operation *root) {
  llvm::SetVector<uint64_t> values;
  root->walk([&](arith::CmpIOp comparison) {
    for (Value operand : comparison->getOperands())
      if (std::optional<uint64_t> known = constantOf(operand); known > 1)
        values.insert_range(std::array{*known, *known - 1, *known + 1});
  });
  return llvm::to_vector_of<uint32_t>(values);
}

class InstanceRun : public Interpreter {
public:
  InstanceRun(Instance &instance, func::FuncOp entry, unsigned number, const Budget &budget)
      : Interpreter(instance.circuit, budget, /*groupsArrays=*/false, Recombined::AsComputed),
        instance(instance), entry(entry), number(number), chance(number) {
    // The lowest first, since high ones tend to fail the call later on.
    SmallVector<uint32_t> compared = comparedIn(entry->getParentOp());
    llvm::sort(compared);
    candidates.append(compared);
  }

private:
  /// In a range of counters or of indices, both ends included.
  using Range = std::pair<int64_t, int64_t>;

  LogicalResult run(Operation *op) override {
    if (op == &entry.front().front())
      chooseLengths();
    if (isa<FailOp>(op))
      return failure();
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return runSomeIterations(loop);
    if (std::optional<Access> access = Access::of(op); access && failed(prepare(*access)))
      return failure();
    if (failed(Interpreter::run(op)))
      return failure();
    if (auto leaf = dyn_cast<LeafOp>(op); leaf && leaf.getBuiltin() && isUnmasking(leaf))
      bind(leaf.getResult(0), {assume("a declassified value", sample() & 1, kRegisterBits)});
    else if (isa<arith::CmpIOp, arith::SelectOp>(op) && !numberIn(op->getResult(0)))
      circuit.unknown.push_back(of(op->getResult(0)));
    return success();
  }

  /// The first instances give every input the same value.
  uint32_t sample() {
    constexpr unsigned kUniform = 24;
    return candidates[(number < std::min<size_t>(kUniform, candidates.size()) ? number : chance()) %
                      candidates.size()];
  }

  NodeId assume(std::string name, uint32_t value, unsigned bits) {
    instance.publicValues.emplace_back(std::move(name), value & lowBits(bits));
    return graph.constant(value & lowBits(bits), bits);
  }

  void chooseLengths() {
    for (BlockArgument argument : entry.getArguments()) {
      std::optional<int64_t> largest = largestLength(argument);
      if (!largest)
        continue;
      Array &holder = *bindings[argument].array;
      uint32_t length = std::min<int64_t>(sample(), *largest);
      touched.insert({&holder, 0});
      holder.store(0, 0, assume(holder.nameOfElement(0), length, kRegisterBits));
      for (BlockArgument array : entry.getArguments())
        if (lengthOf(array) == argument)
          bindings[array].array->setLength(length);
    }
  }

  /// Gives a public input its value when it is first read.
  LogicalResult prepare(const Access &access) {
    Array &array = *bindings[access.array].array;
    std::optional<uint64_t> index = numberIn(access.index);
    if (isSecret(array.type()))
      return success();
    if (!index || !isa<memref::LoadOp, memref::StoreOp>(access.op))
      return stop(access.op, "is not followed for sample values");
    bool isInput = llvm::any_of(entry.getArguments(), [&](BlockArgument argument) {
      return bindings[argument].array == &array && directionOf(argument) != Direction::Out;
    });
    if (isInput && touched.insert({&array, *index}).second && !access.writes &&
        !array.isLost(*index))
      array.store(
          *index, 0,
          assume(array.nameOfElement(*index), sample(), bitsOf(array.type().getElementType())));
    return success();
  }

  LogicalResult runSomeIterations(scf::ForOp loop) {
    constexpr size_t kMostSingledOut = 6;
    std::optional<int32_t> start = numberIn(loop.getLowerBound()),
                           end = numberIn(loop.getUpperBound()), step = numberIn(loop.getStep());
    if (!start || !end || step.value_or(0) <= 0)
      return runLoop(loop);
    int64_t count = (int64_t{*end} - *start + *step - 1) / *step;
    if (!isLong(loop, count))
      return runLoop(loop);
    std::set<int64_t> chosen{0, 1, count - 2, count - 1};
    for (int64_t value : comparedIn(loop))
      if (value >= *start && value < *end && chosen.size() < 4 + kMostSingledOut)
        chosen.insert((value - *start) / *step);
    bindAll(loop.getRegionIterArgs(), loop.getInitArgs());
    auto counterAt = [&](int64_t iteration) { return *start + iteration * *step; };
    int64_t next = 0;
    for (int64_t iteration : chosen) {
      if (next < iteration)
        skip(loop, {counterAt(next), counterAt(iteration - 1)});
      if (failed(runIteration(loop, bindingOf(counterAt(iteration)))))
        return failure();
      next = iteration + 1;
    }
    bindAll(loop.getResults(), loop.getRegionIterArgs());
    return success();
  }

  void skip(scf::ForOp loop, Range counters) {
    for (Value carried : loop.getRegionIterArgs())
      bind(carried, recorder.newUnknown(carried.getType()));
    for (Value value : capturedBy(loop))
      if (isa<MemRefType>(value.getType()))
        loseStores(value, *bindings[value].array, loop, counters);
  }

  void loseStores(Value name, Array &array, scf::ForOp loop, Range counters) {
    for (OpOperand &use : name.getUses()) {
      Operation *user = use.getOwner();
      std::optional<Access> access = Access::of(user);
      Value alias = aliasThrough(use);
      if (!loop->isAncestor(user) || (access && !access->writes) || (alias && !mayWrite(alias)) ||
          isa<LookupOp>(user))
        continue;
      if (isa<SharewiseOp>(user)) {
        loseStores(alias, array, loop, counters);
      } else if (std::optional<Range> indices =
                     access ? rangeOf(access->index, loop, counters) : std::nullopt) {
        unsigned bytes = elementBytes(array.type());
        array.lose(indices->first * access->bytes / bytes,
                   llvm::divideCeil((indices->second + 1) * access->bytes, bytes));
      } else {
        array.lose(0, UINT64_MAX);
      }
    }
  }

  std::optional<Range> rangeOf(Value index, scf::ForOp loop, Range counters) {
    auto rangeOfTerm = [&](Value term) -> std::optional<Range> {
      if (term == loop.getInductionVar())
        return counters;
      if (loop.isDefinedOutsideOfLoop(term)) {
        std::optional<int32_t> known = numberIn(term);
        return known ? std::optional(Range(*known, *known)) : std::nullopt;
      }
      scf::ForOp inner = scf::getForInductionVarOwner(term);
      std::optional<int32_t> start = inner ? constantOf(inner.getLowerBound()) : std::nullopt,
                             end = inner ? constantOf(inner.getUpperBound()) : std::nullopt;
      return start && end ? std::optional(Range(*start, int64_t{*end} - 1)) : std::nullopt;
    };
    Affine sum = affineOf(index);
    Range range(sum.constant, sum.constant);
    for (auto [term, multiple] : sum.terms) {
      std::optional<Range> own = rangeOfTerm(term);
      if (!own || std::abs(multiple) > kMaxElements)
        return std::nullopt;
      range.first += std::min(own->first * multiple, own->second * multiple);
      range.second += std::max(own->first * multiple, own->second * multiple);
    }
    return range.first >= 0 && range.second <= INT32_MAX ? std::optional(range) : std::nullopt;
  }

  Instance &instance;
  func::FuncOp entry;
  unsigned number;
  std::mt19937 chance;
  SmallVector<uint32_t> candidates{1, 2, 0, 3, ~0U, 4};
  DenseSet<std::pair<Array *, uint64_t>> touched;
};

void leaveOutUnknown(SourceCircuit &circuit) {
  llvm::BitVector isUnknown(circuit.graph.size());
  for (NodeId id : circuit.unknown)
    isUnknown.set(id);
  auto holds = [&](NodeId id) { return isUnknown.test(id); };
  for (NodeId id = 0; id < circuit.graph.size(); ++id)
    if (llvm::any_of(circuit.graph[id].operands, holds))
      isUnknown.set(id);
  for (Probe &probe : circuit.probes)
    llvm::erase_if(probe.values, holds);
  llvm::erase_if(circuit.probes, [](const Probe &probe) { return probe.values.empty(); });
}

} // namespace

Instance Instance::of(func::FuncOp entry, unsigned number, const Budget &budget) {
  Instance instance;
  InstanceRun(instance, entry, number, budget).runFunction(entry);
  leaveOutUnknown(instance.circuit);
  return instance;
}
