//===- ChooseSharings.cpp - Boolean or arithmetic, for each open secret ---===//
// Sums, products by constants, arrays and what loops carry can be of either kind. The kinds with
// the cheapest adders and conversions are a minimum cut, with the arithmetic ones on the source's
// side.

#include "mlir/IR/Iterators.h"
#include "passes/Analysis/Effects.h"
#include "passes/Bitslice/Costs.h"
#include "passes/Bitslice/SharingBuilder.h"
#include "passes/Passes.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace maskc {
#define GEN_PASS_DEF_CHOOSESHARINGS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// The cheapest way to put each node on one of two sides, by Dinitz's maximum flow.
class MinCut {
public:
  using Node = unsigned;
  static constexpr Node kSource = 0, kSink = 1;
  static constexpr uint64_t kNever = uint64_t{1} << 62;

  Node addNode() {
    outgoing.emplace_back();
    return outgoing.size() - 1;
  }

  /// It costs `price` if `from` is on the source's side and `to` on the sink's.
  void charge(Node from, Node to, uint64_t price) {
    outgoing[from].push_back(arcs.size());
    arcs.push_back({to, price});
    outgoing[to].push_back(arcs.size());
    arcs.push_back({from, 0});
  }

  /// The nodes on the source's side: the fewest, if several cuts cost the same.
  llvm::BitVector solve() {
    while (findLevels())
      saturate();
    llvm::BitVector reached(levels.size());
    for (size_t node = 0; node < levels.size(); ++node)
      reached[node] = levels[node] != 0;
    return reached;
  }

private:
  /// Arcs 2i and 2i + 1 are each other's reverse.
  struct Arc {
    Node to;
    uint64_t room;
  };

  bool findLevels() {
    levels.assign(outgoing.size(), 0);
    levels[kSource] = 1;
    std::vector<Node> queue{kSource};
    for (size_t next = 0; next < queue.size(); ++next) {
      for (unsigned number : outgoing[queue[next]]) {
        if (const Arc &arc = arcs[number]; arc.room && !levels[arc.to]) {
          levels[arc.to] = levels[queue[next]] + 1;
          queue.push_back(arc.to);
        }
      }
    }
    return levels[kSink] != 0;
  }

  /// Fills every shortest path. A path can be as long as the program, so this does not recurse.
  void saturate() {
    std::vector<size_t> tried(outgoing.size());
    std::vector<unsigned> path;
    while (!path.empty() || tried[kSource] < outgoing[kSource].size()) {
      Node here = path.empty() ? kSource : arcs[path.back()].to;
      if (here == kSink) {
        uint64_t amount = kNever;
        for (unsigned number : path)
          amount = std::min(amount, arcs[number].room);
        for (unsigned number : path) {
          arcs[number].room -= amount;
          arcs[number ^ 1].room += amount;
        }
        path.clear();
      } else if (tried[here] == outgoing[here].size()) {
        levels[here] = 0;
        path.pop_back();
      } else if (unsigned number = outgoing[here][tried[here]];
                 arcs[number].room && levels[arcs[number].to] == levels[here] + 1) {
        path.push_back(number);
      } else {
        ++tried[here];
      }
    }
  }

  std::vector<Arc> arcs;
  std::vector<std::vector<unsigned>> outgoing{2};
  /// The distance from the source, counted from 1.
  std::vector<unsigned> levels;
};

using Node = MinCut::Node;
constexpr Node kArithmetic = MinCut::kSource, kBoolean = MinCut::kSink;

bool isOpen(Value value) { return mask::isOpen(value.getType()); }
bool isOpenScalar(Value value) { return isa<UIntType>(value.getType()); }
Node kindOf(Type sharing) { return isa<Mod2kType>(sharing) ? kArithmetic : kBoolean; }

/// A public value can be rematerialised in the other kind, and needs no conversion.
bool isPublic(Value value) { return isa_and_present<EmbedOp, LiteralOp>(value.getDefiningOp()); }

uint64_t timesRun(Value value) {
  constexpr uint64_t kGuessedIterations = 8, kMost = uint64_t{1} << 24;
  uint64_t times = 1;
  for (Operation *op = value.getParentBlock()->getParentOp(); op; op = op->getParentOp()) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      std::optional<APInt> iterations = loop.getStaticTripCount();
      times =
          std::min(kMost, times * (iterations ? iterations->getZExtValue() : kGuessedIterations));
    }
  }
  return times;
}

/// The kind that `op` must work in, if it has no choice.
std::optional<Node> requiredKind(Operation *op) {
  auto widens = [&] { return bitsOf(op->getResultTypes()[0]) > bitsOf(op->getOperandTypes()[0]); };
  return TypeSwitch<Operation *, std::optional<Node>>(op)
      .Case<XorOp, AndOp, ShrOp, RotlOp, SecAndOp, SecAddOp, SecLessOp, SharewiseParityOp,
            SubstituteOp>([](auto) { return kBoolean; })
      .Case([](SecMulOp) { return kArithmetic; })
      .Case([](MulOp product) {
        return constantOf(product.getRhs()) ? std::nullopt : std::optional(kArithmetic);
      })
      .Case([](ShlOp shift) {
        bool isProduct = constantOf(shift.getRhs()) && !isWide(shift.getType());
        return isProduct ? std::nullopt : std::optional(kBoolean);
      })
      .Case([&](ResizeOp) { return widens() ? std::optional(kBoolean) : std::nullopt; })
      .Case<ConvertOp, PinOp>(
          [](auto cast) { return kindOf(sharingIn(cast.getInput().getType())); })
      .Default(std::nullopt);
}

uint64_t factorOf(MulOp product) {
  return *constantOf(product.getRhs()) & lowBits(bitsOf(product.getType()));
}

/// The bits that may be set, as far as the masks and shifts just before show.
uint64_t possibleBitsOf(Value value) {
  Operation *op = value.getDefiningOp();
  uint64_t all = lowBits(bitsOf(value.getType()));
  if (isa_and_present<ResizeOp>(op))
    return all & possibleBitsOf(op->getOperand(0));
  std::optional<uint64_t> known =
      isa_and_present<AndOp, ShrOp>(op) ? constantOf(op->getOperand(1)) : std::nullopt;
  if (!known)
    return all;
  uint64_t before = possibleBitsOf(op->getOperand(0));
  return isa<AndOp>(op) ? before & *known : before >> *known % (isWide(value.getType()) ? 64 : 32);
}

/// Whether no two of its shifted terms have a bit in common, as in `(x >> 7) * 0x1b`.
bool hasNoCarries(MulOp product) {
  uint64_t bits = possibleBitsOf(product.getLhs()), taken = 0;
  for (uint64_t factor = factorOf(product); factor; factor &= factor - 1) {
    uint64_t term = bits << llvm::countr_zero(factor);
    if (term & std::exchange(taken, taken | term))
      return false;
  }
  return true;
}

unsigned addersIfBoolean(Operation *op) {
  if (auto product = dyn_cast<MulOp>(op))
    return hasNoCarries(product) ? 0 : llvm::popcount(factorOf(product)) - 1;
  return isa<AddOp, SubOp>(op);
}

/// What must be of the same kind as the operand, if anything.
Value receiverOf(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto store = dyn_cast<memref::StoreOp>(user))
    return store.getMemRef();
  if (auto loop = dyn_cast<scf::ForOp>(user))
    return loop.getTiedLoopResult(&use);
  if (isa<scf::YieldOp>(user))
    return user->getParentOp()->getResult(use.getOperandNumber());
  return isa<DeclassifyOp>(user) ? nullptr : user->getResult(0);
}

/// Drops what nothing needs, and opens each sharing once.
void cleanUp(func::FuncOp function) {
  DenseMap<std::pair<Value, Type>, ConvertOp> opened;
  function.walk([&](ConvertOp cast) {
    if (!isOpen(cast))
      return;
    Value same = cast.getInput();
    if (!isOpen(same)) {
      auto [first, isNew] = opened.try_emplace({same, cast.getType()}, cast);
      if (isNew) {
        OpBuilder b(cast);
        b.setInsertionPointAfterValue(same);
        if (b.getInsertionPoint() != cast->getIterator())
          cast->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
        return cast->setLoc(same.getLoc());
      }
      same = first->second;
    }
    cast.replaceAllUsesWith(same);
    cast.erase();
  });
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() == 1 && !op->getNumRegions() && op->use_empty() &&
        isOpenScalar(op->getResult(0)))
      op->erase();
  });
}

class Chooser {
public:
  Chooser(ModuleOp module, bool explain) : module(module), explain(explain) {}

  void run() {
    module.walk([&](Block *block) {
      llvm::copy_if(block->getArguments(), std::back_inserter(values), isOpen);
      for (Operation &op : *block)
        llvm::copy_if(op.getResults(), std::back_inserter(values), isOpen);
    });
    for (Value value : values)
      tie(value);
    for (Value value : values)
      price(value);
    arithmetic = cut.solve();
    SmallVector<std::pair<Value, SmallVector<OpOperand *>>> mismatches;
    for (Value value : values)
      mismatches.emplace_back(value, usesOfOtherKind(value));
    for (Value value : values)
      value.setType(typeOf(value, arithmetic[nodeOf(value)]));
    for (auto &[value, uses] : mismatches)
      if (!uses.empty())
        convert(value, uses);
    for (Value value : values)
      if (Operation *op = value.getDefiningOp())
        legalize(op);
    module.walk([&](ConvertOp conversion) { settle(conversion); });
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      function.setType(FunctionType::get(module.getContext(), function.front().getArgumentTypes(),
                                         function.front().getTerminator()->getOperandTypes()));
  }

private:
  void tie(Value value) {
    classes.insert(value);
    if (auto load = value.getDefiningOp<memref::LoadOp>())
      classes.unionSets(value, load.getMemRef());
    if (auto loop = value.getDefiningOp<scf::ForOp>())
      classes.unionSets(value, loop.getRegionIterArg(cast<OpResult>(value).getResultNumber()));
    for (OpOperand &use : value.getUses())
      if (func::FuncOp callee = calleeOf(use.getOwner()))
        classes.unionSets(value, callee.getArgument(use.getOperandNumber()));
  }

  Node nodeOf(Value value) {
    if (!isOpen(value))
      return kindOf(sharingIn(value.getType()));
    auto [entry, isNew] = nodes.try_emplace(classes.getLeaderValue(value));
    return isNew ? entry->second = cut.addNode() : entry->second;
  }

  std::optional<Node> demandOf(OpOperand &use) {
    if (isa<func::ReturnOp>(use.getOwner()))
      return kBoolean;
    Value receiver = receiverOf(use);
    return receiver ? std::optional(nodeOf(receiver)) : std::nullopt;
  }

  void require(Node node, Node kind) {
    if (kind == kArithmetic)
      cut.charge(kArithmetic, node, MinCut::kNever);
    else
      cut.charge(node, kBoolean, MinCut::kNever);
  }

  void price(Value value) {
    Node own = nodeOf(value);
    Operation *op = value.getDefiningOp();
    SharingType type = sharingIn(value.getType());
    unsigned shares = type.getShares(), bits = type.getBits();
    uint64_t times = timesRun(value);
    auto function = dyn_cast<func::FuncOp>(value.getParentBlock()->getParentOp());
    if (!op && function && function.isPublic())
      require(own, kBoolean);
    if (std::optional<Node> kind = op ? requiredKind(op) : std::nullopt)
      require(own, *kind);
    else if (op)
      cut.charge(kArithmetic, own, times * addersIfBoolean(op) * costOfAdder(shares, bits));
    for (Operation *user : llvm::make_filter_range(value.getUsers(), llvm::IsaPred<PinOp>))
      require(own, nodeOf(user->getResult(0)));
    if (!isOpenScalar(value) || isPublic(value))
      return;
    // One conversion serves all the uses, so they are joined in a node for each direction.
    Node anyBoolean = cut.addNode(), anyArithmetic = cut.addNode();
    cut.charge(own, anyBoolean, times * costOfA2B(shares, bits));
    cut.charge(anyArithmetic, own, times * costOfB2A(shares, bits));
    for (OpOperand &use : value.getUses()) {
      if (std::optional<Node> demand = demandOf(use)) {
        cut.charge(anyBoolean, *demand, MinCut::kNever);
        cut.charge(*demand, anyArithmetic, MinCut::kNever);
      }
    }
  }

  SmallVector<OpOperand *> usesOfOtherKind(Value value) {
    SmallVector<OpOperand *> uses;
    for (OpOperand &use : value.getUses())
      if (std::optional<Node> demand = isOpenScalar(value) ? demandOf(use) : std::nullopt)
        if (arithmetic[*demand] != arithmetic[nodeOf(value)])
          uses.push_back(&use);
    return uses;
  }

  static Type typeOf(Value value, bool isArithmetic) {
    SharingType old = sharingIn(value.getType());
    Type element = isArithmetic
                       ? Type(Mod2kType::get(value.getContext(), old.getBits(), old.getShares()))
                       : BoolType::get(value.getContext(), old.getBits(), old.getShares());
    auto array = dyn_cast<MemRefType>(value.getType());
    return array ? array.clone(element) : element;
  }

  void convert(Value value, ArrayRef<OpOperand *> uses) {
    OpBuilder b(value.getContext());
    b.setInsertionPointAfterValue(value);
    Type type = typeOf(value, isa<BoolType>(value.getType()));
    Operation *other = isPublic(value) ? b.clone(*value.getDefiningOp())
                                       : ConvertOp::create(b, value.getLoc(), type, value);
    other->getResult(0).setType(type);
    Operation *first = uses.back()->getOwner();
    reasons.try_emplace(other, isa<ConvertOp>(first) || !first->getNumResults()
                                   ? "is declared or kept so"
                                   : "is needed so for " + quote(first->getResult(0)));
    for (OpOperand *use : uses)
      use->set(other->getResult(0));
  }

  static Value buildBooleanProduct(SharingBuilder &b, MulOp product) {
    Value x = product.getLhs(), sum;
    bool carries = !hasNoCarries(product);
    for (uint64_t factor = factorOf(product); factor; factor &= factor - 1) {
      Value term = b.shiftLeft(x, llvm::countr_zero(factor));
      sum = sum && carries ? b.add(sum, term, allSharesOf(x.getType())) : b.accumulate(sum, term);
    }
    return sum ? sum : b.literal(0, x.getType());
  }

  /// Writes `op` in the kind that it has been given, where that is not its own.
  static void legalize(Operation *op) {
    if (!isa<AddOp, SubOp, MulOp, ShlOp>(op))
      return;
    Value lhs = op->getOperand(0), rhs = op->getOperand(1), result;
    Type type = lhs.getType();
    if (isa<ShlOp>(op) == isa<BoolType>(type))
      return;
    SharingBuilder b(op, type);
    if (isa<ShlOp>(op)) {
      result = MulOp::create(b, lhs, b.constant(1U << *constantOf(rhs) % kRegisterBits));
    } else if (auto product = dyn_cast<MulOp>(op)) {
      result = buildBooleanProduct(b, product);
    } else {
      if (std::optional<uint64_t> known = constantOf(rhs))
        rhs = b.literal(*known & lowBits(bitsOf(type)), type);
      else if (!isSecret(rhs.getType()))
        rhs = EmbedOp::create(b, type, rhs);
      result = b.add(lhs, rhs, allSharesOf(type), isa<SubOp>(op));
    }
    op->replaceAllUsesWith(ValueRange(result));
    op->erase();
  }

  static std::string describe(Type type) {
    if (isa<BoolType>(type))
      return "Boolean shares";
    std::optional<uint32_t> q = modulusOf(type);
    return "shares mod " + (q ? std::to_string(*q) : "2^" + std::to_string(bitsOf(type)));
  }

  void settle(ConvertOp conversion) {
    Value input = conversion.getInput();
    if (input.getType() == conversion.getType()) {
      conversion.replaceAllUsesWith(input);
      conversion.erase();
    } else if (explain && conversion.getType().getShares() > 1) {
      auto reason = reasons.find(conversion);
      emitRemark(conversion.getLoc())
          << "converted " << quote(input) << " from " << describe(input.getType()) << " to "
          << describe(conversion.getType()) << ", since it "
          << (reason == reasons.end() ? "changes its modulus or is declared so" : reason->second);
    }
  }

  ModuleOp module;
  bool explain;
  SmallVector<Value> values;
  llvm::EquivalenceClasses<Value> classes;
  DenseMap<Value, Node> nodes;
  MinCut cut;
  llvm::BitVector arithmetic;
  DenseMap<Operation *, std::string> reasons;
};

LogicalResult unpin(PinOp pin) {
  if (pin.getInput().getType() != pin.getType())
    return emitError(pin.getLoc(),
                     "this array is needed both with Boolean and with arithmetic shares; "
                     "copy it, element by element, to an array of the kind needed here");
  pin.replaceAllUsesWith(pin.getInput());
  pin.erase();
  return success();
}

struct ChooseSharings : impl::ChooseSharingsBase<ChooseSharings> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto checkCall = [](func::CallOp call) -> LogicalResult {
      if (llvm::any_of(call.getOperands(), isOpenScalar) || llvm::any_of(call.getResults(), isOpen))
        return call.emitOpError("passes an open secret: run mask-inline first");
      return success();
    };
    if (failed(requireBodies(module)) || failed(checkEach(module, checkCall)))
      return signalPassFailure();
    llvm::for_each(module.getOps<func::FuncOp>(), cleanUp);
    Chooser(module, explain).run();
    if (failed(checkEach(module, unpin)))
      signalPassFailure();
  }
};

} // namespace
} // namespace maskc
