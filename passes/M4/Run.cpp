//===- Run.cpp - Straight allocated code, as a graph to be scheduled ------===//

#include "passes/M4/Run.h"

#include "passes/M4/Reads.h"
#include "passes/M4/Rematerialize.h"

using namespace maskc;
using namespace maskc::m4;

namespace {

/// At most, as far as the outputs of the module's leaves show.
unsigned sharesIn(ModuleOp module) {
  unsigned shares = 1;
  module.walk([&](HintOp hint) {
    if (hint.getKind() == HintKind::Output)
      shares = std::max(shares, hint.getNumber() + 1);
  });
  return shares;
}

/// For each operation, the registers that hold nothing there. Only a loop repays saving one that
/// the function does not use yet.
DenseMap<Operation *, RegisterSet> idleRegistersIn(FuncOp function) {
  // A loop or a conditional comes after what it holds.
  SmallVector<Operation *> ops;
  DenseMap<Operation *, size_t> places;
  function.walk([&](Operation *op) {
    places[op] = ops.size();
    ops.push_back(op);
  });
  std::vector<RegisterSet> busy(ops.size());
  RegisterSet used = 0;
  auto occupy = [&](Value value, size_t from) {
    size_t to = from;
    for (Operation *user : value.getUsers())
      to = std::max(to, places[value.getParentBlock()->findAncestorOpInBlock(*user)]);
    RegisterSet own = registersOf(value);
    used |= own;
    for (size_t place = from; own && place <= to; ++place)
      busy[place] |= own;
  };
  for (auto [place, op] : llvm::enumerate(ops)) {
    for (Value result : op->getResults())
      occupy(result, place);
    for (Region &region : op->getRegions()) {
      Operation *first = &region.front().front();
      while (first->getNumRegions())
        first = &first->getRegion(0).front().front();
      for (Value argument : region.getArguments())
        occupy(argument, places[first]);
    }
  }
  RegisterSet usable = (kPreserved | kLostInCall) & ~(function.getSpare() ? setOf(kSpare) : 0);
  DenseMap<Operation *, RegisterSet> idle;
  for (auto [op, own] : llvm::zip(ops, busy))
    idle[op] = (op->getParentOfType<LoopOp>() ? usable : used & usable) & ~own;
  return idle;
}

class RunBuilder {
public:
  RunBuilder(FuncOp function, unsigned shares, const Model &model, LabelTable &table,
             function_ref<void(const Run &)> visit)
      : shares(shares), model(model), table(table), visit(visit), labels(function),
        processor(model, function), idle(idleRegistersIn(function)),
        reserved(firstReadIn(function) ? setOf(kGeneratorBase) : 0) {}

  void visitBlock(Block &block) {
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      if (isa<NameOp>(op)) {
        op->moveBefore(&block.front());
      } else if (isStraight(op)) {
        add(op);
      } else {
        finish();
        for (Region &region : op->getRegions())
          visitBlock(region.front());
      }
    }
  }

private:
  bool isStraight(Operation *op) const {
    auto instruction = dyn_cast<Instruction>(op);
    if (!instruction || registersOf(op->getResults()) & reserved)
      return isa<HintOp>(op);
    return isPure(op) || llvm::is_contained({Kind::Load, Kind::Store}, instruction.getForm().kind);
  }

  void add(Operation *op) {
    run.nodes.push_back({op});
    Run::Node &node = run.nodes.back();
    for (Value operand : op->getOperands()) {
      if (auto maker = makers.find(operand); maker != makers.end())
        need(maker->second);
      if (registerOf(operand))
        addOperand(operand);
    }
    for (Value result : op->getResults()) {
      makers[result] = last();
      if (registerOf(result))
        node.results.push_back(wordOf(result));
    }
    run.pool |= registersOf(op->getResults());
    if (auto instruction = dyn_cast<Instruction>(op)) {
      describe(instruction);
      orderAccess(instruction);
    }
    isBorderOfLeaf(op) ? addBorder(cast<HintOp>(op)) : keepOnItsSide(op);
  }

  unsigned last() const { return run.nodes.size() - 1; }

  void need(unsigned earlier) {
    if (unsigned distance = last() - earlier; distance <= kMostPassed)
      run.nodes.back().needs |= uint64_t{1} << (64 - distance);
  }

  /// The nodes that the last one could pass.
  auto neighbours() const { return llvm::seq(last() - std::min(last(), kMostPassed), last()); }

  unsigned wordOf(Value value) {
    auto [entry, isNew] = numbers.try_emplace(value, run.words.size());
    if (isNew)
      run.words.push_back({value, table.idOf(labels.of(value)), *registerOf(value),
                           /*isFixed=*/!makers.contains(value)});
    return entry->second;
  }

  void addOperand(Value value) {
    Operation *op = run.nodes.back().op;
    unsigned word = wordOf(value);
    if (SmallVectorImpl<unsigned> &users = run.words[word].users;
        users.empty() || users.back() != last())
      users.push_back(last());
    Label label = labels.of(value, op);
    run.nodes.back().operands.push_back({word, table.idOf(label),
                                         model.leaksNothing() || !op->getNumResults() ||
                                             label.mayFollow(labels.of(op->getResult(0)))});
  }

  void describe(Instruction op) {
    Run::Node &node = run.nodes.back();
    Form form = op.getForm();
    node.kind = form.kind;
    node.accumulates = static_cast<bool>(form.fourth);
    if (auto read = dyn_cast<ReadOp>(*op))
      node.pause = read.getPeriod() - kCyclesToPoll;
    Exposure exposure = processor.exposureOf(op, labels);
    for (auto [own, label] : llvm::zip(node.ports, exposure.ports))
      if (label)
        own = table.idOf(*label);
    node.operandAt.fill(-1);
    for (const auto &[port, reg, label] : exposure.reads)
      for (auto [place, operand] : llvm::enumerate(node.operands))
        if (port != Port::Old && run.words[operand.word].reg == reg)
          node.operandAt[static_cast<size_t>(port)] = static_cast<int>(place);
    // The checker finds the ranges of shares by patterns with a public second operand.
    node.commutes = !keepsOrder && !model.leaksNothing() && isa<AndOp, OrrOp, EorOp>(*op) &&
                    form.second && !form.shift && labels.of(form.first).isSecret() &&
                    labels.of(form.second).isSecret();
    if (form.kind == Kind::Store && model.memory) {
      Label stored = labels.of(form.data, op);
      node.zeroesFirst = stored.isSecret() && !form.isSameShare;
      // A slot for one index is zeroed once, and before the loop if there is one.
      if (auto spill = dyn_cast<SpillOp>(*op); spill && stored.share())
        node.zeroesFirst =
            usedSlots.insert(spill.getType()).second && !op->getParentOfType<LoopOp>();
    }
  }

  void orderAccess(Instruction op) {
    Form form = op.getForm();
    accesses.resize(run.nodes.size());
    if (form.kind != Kind::Load && form.kind != Kind::Store)
      return;
    Access own{form, isa<SpillOp>(*op)    ? op->getResult(0).getType()
                     : isa<ReloadOp>(*op) ? op->getOperand(0).getType()
                                          : Type()};
    // The checker sums up what a loop has written, and which masks it has used, as they come.
    own.isInSequence = !own.slot && (form.kind == Kind::Store || isa<ReadOp>(*op) ||
                                     (isInLeaf && !rematNumberOf(op) && !mayCross(op)));
    for (unsigned earlier : neighbours())
      if (accesses[earlier] && conflict(*accesses[earlier], own))
        need(earlier);
    accesses.back() = own;
  }

  struct Access {
    Form form;
    Type slot;
    bool isInSequence = false;
  };

  static bool conflict(const Access &one, const Access &other) {
    if (one.form.kind == other.form.kind && one.isInSequence && other.isInSequence)
      return true;
    if (one.form.kind == Kind::Load && other.form.kind == Kind::Load)
      return false;
    return one.slot || other.slot ? one.slot == other.slot : mayShareAWord(one.form, other.form);
  }

  /// Whether it may stand on either side of the border of a leaf that composes.
  bool mayCross(Operation *op) const {
    auto instruction = dyn_cast<Instruction>(op);
    if (!instruction || (domainOf(op) && !kShareAttr.isOn(op)) || isa<ReadOp>(op))
      return false;
    auto values = operandsAndResultsOf(op);
    auto isPublic = [&](Value value) { return !labels.of(value).isSecret(); };
    auto isPublicOrShare = [&](Value value) {
      return isPublic(value) || labels.of(value, op).share();
    };
    if (isa<SpillOp, ReloadOp>(op) || (isLoad(op) && llvm::all_of(op->getOperands(), isPublic)))
      return llvm::all_of(values, isPublicOrShare);
    return isPure(op) && !domainOf(op) && llvm::all_of(values, isPublic);
  }

  void keepOnItsSide(Operation *op) {
    crosses.push_back(mayCross(op));
    if (std::optional<unsigned> border = crosses.back() ? lastClosedBorder : lastBorder)
      need(*border);
    if (keepsOrder && !crosses.back() && isPure(op))
      if (std::optional<unsigned> before = std::exchange(lastStep, last()))
        need(*before);
  }

  void addBorder(HintOp hint) {
    isInLeaf = hint.getKind() == HintKind::Begin;
    if (isInLeaf)
      leafComposes = kComposesAttr.isOn(hint);
    // From order 2 on, proofs are quick only because gates look alike, and as certificates expect.
    keepsOrder = isInLeaf && shares > 2;
    run.nodes.back().endsLeaf = !isInLeaf;
    for (unsigned earlier : neighbours())
      if (!leafComposes || !crosses[earlier])
        need(earlier);
    // An output is a share only once its leaf has ended.
    for (unsigned earlier : llvm::seq(lastBorder.value_or(0), last()))
      for (Value result : run.nodes[earlier].op->getResults())
        if (!crosses[earlier])
          makers[result] = last();
    crosses.push_back(false);
    lastBorder = last();
    if (!leafComposes)
      lastClosedBorder = last();
  }

  void finish() {
    DenseSet<Operation *> members;
    RegisterSet spare = ~reserved;
    for (const Run::Node &node : run.nodes) {
      members.insert(node.op);
      spare &= idle.lookup(node.op);
    }
    run.pool |= spare;
    for (auto [place, node] : llvm::reverse(llvm::zip(llvm::seq(run.nodes.size()), run.nodes))) {
      for (auto [number, result] : llvm::enumerate(node.results)) {
        Run::Word &word = run.words[result];
        word.outlivesRun = llvm::any_of(word.value.getUsers(),
                                        [&](Operation *user) { return !members.contains(user); });
        word.isFixed |= word.outlivesRun;
        word.lastNeededAt =
            std::max<unsigned>(word.lastNeededAt, word.users.empty() ? place : word.users.back());
        if (word.isFixed)
          run.takenFrom[static_cast<size_t>(word.reg)] = place;
        if (node.accumulates) {
          Run::Word &sum = run.words[node.operands[node.operands.size() - 2 + number].word];
          sum.isFixed |= word.isFixed;
          sum.lastNeededAt = word.lastNeededAt;
        }
      }
    }
    if (run.nodes.size() > 2)
      visit(run);
    run = {};
    makers.clear();
    numbers.clear();
    accesses.clear();
    crosses.clear();
    lastBorder = lastClosedBorder = lastStep = std::nullopt;
  }

  unsigned shares;
  const Model &model;
  LabelTable &table;
  function_ref<void(const Run &)> visit;
  Labels labels;
  Processor processor;
  DenseMap<Operation *, RegisterSet> idle;
  RegisterSet reserved;
  DenseSet<Type> usedSlots;
  bool isInLeaf = false, leafComposes = false, keepsOrder = false;

  Run run;
  /// The node that each value of the run must wait for, and its word.
  DenseMap<Value, unsigned> makers, numbers;
  /// For each node.
  std::vector<std::optional<Access>> accesses;
  SmallVector<bool> crosses;
  /// Nothing crosses a closed border.
  std::optional<unsigned> lastBorder, lastClosedBorder, lastStep;
};

} // namespace

void m4::forEachRun(ModuleOp module, const Model &model, LabelTable &table,
                    function_ref<void(const Run &)> visit) {
  unsigned shares = sharesIn(module);
  for (FuncOp function : module.getOps<FuncOp>())
    RunBuilder(function, shares, model, table, visit).visitBlock(*function.getBody());
}
