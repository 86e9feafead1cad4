//===- Allocate.cpp - Registers and stack slots ---------------------------===//
// One pass in program order, which evicts the value that is needed last. A value from outside a
// region is either pinned in a register for the whole region, or saved before it and reloaded
// inside. So a region ends as it began, and only its own results need moves. The exception is a
// value that ends in a conditional, which each side takes over as its own.

#include "passes/M4/ChaCha.h"
#include "passes/M4/Processor.h"
#include "passes/M4/Reads.h"
#include "passes/M4/RegisterFile.h"
#include "passes/M4/Rematerialize.h"
#include "passes/Passes.h"
#include "llvm/Support/SaveAndRestore.h"

namespace maskc {
#define GEN_PASS_DEF_ALLOCATE
#include "passes/Passes.h.inc"

namespace {
using namespace m4;
using Move = RegisterFile::Move;

/// The most that one instruction needs: three operands and a result, or two of each.
constexpr int kMinRegisters = 4;
/// Up to this pressure, every slot is within reach of `sp`.
constexpr unsigned kMaxNearPressure = 200;

int countOf(RegisterSet set) { return llvm::popcount(set); }

Register firstOf(RegisterSet set) { return static_cast<Register>(llvm::countr_zero(set)); }

bool containsCall(Operation *op) {
  return anyOpIn(op, [](CallOp) { return true; });
}

RegisterSet usableIn(FuncOp function) {
  return (kPreserved | kLostInCall) & ~(function.getSpare() ? setOf(kSpare) : 0) &
         ~(firstReadIn(function) ? setOf(kGeneratorBase) : 0);
}

bool evictsSecrets(Operation *op) {
  return anyOpIn(op, [](Operation *inner) { return isa<CallOp, MsrOp>(inner); });
}

/// The values from outside that the regions of `op` use, weighted by the depth of their uses.
llvm::MapVector<Value, double> valuesUsedInside(Operation *op) {
  llvm::MapVector<Value, double> weights;
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
    double weight = 1;
    for (Operation *outer = use->getOwner(); outer != op; outer = outer->getParentOp())
      weight *= isa<LoopOp>(outer) ? 8 : 1;
    if (needsRegister(use->get()) && !isa<MsrOp>(use->getOwner()))
      weights[use->get()] += weight;
  });
  return weights;
}

class Allocator {
public:
  Allocator(FuncOp function, bool harden, RegisterSet publicOnly)
      : b(function), labels(function), harden(harden),
        file(b, labels, usableIn(function), publicOnly) {
    file.distanceOf = [&](Value value) { return nextUse(value) - scope->now; };
    SmallVector<Operation *> rematerialized;
    function.walk([&](Operation *op) {
      if (op->getNumResults() == 1 && isRematerializable(op->getResult(0)))
        rematerialized.push_back(op);
      else if (LdrOp load =
                   op->getNumResults() == 1 ? rematerializableLoadOf(op->getResult(0)) : nullptr)
        file.bases[load] = load.getBase();
    });
    SmallVector<Type> places;
    for (unsigned index = 0; index < function.getBody()->getNumArguments(); ++index)
      places.push_back(placeOfArgument(index, Area::Incoming));
    allocateBlock(*function.getBody(), places, b.reg(Register::R0));
    for (Operation *op : rematerialized)
      op->erase();
    // It was evicted before its first use.
    for (Value value : llvm::make_first_range(file.bases))
      if (value.use_empty())
        value.getDefiningOp()->erase();
  }

private:
  struct Scope {
    Block &block;
    Liveness liveness;
    unsigned now = 0;
    DenseMap<Value, Register> hints = DenseMap<Value, Register>();
  };

  unsigned nextUse(Value value) const { return scope->liveness.nextUse(value, scope->now); }
  bool isNeededLater(Value value) const { return nextUse(value) != Liveness::kNever; }

  Type placeOfArgument(unsigned index, Area area) {
    if (index < kArgumentRegisters)
      return b.reg(static_cast<Register>(index));
    return b.getType<SlotType>(area, index - kArgumentRegisters);
  }

  void define(Value value, Type place) {
    value.setType(place);
    file.bind(value, value);
  }

  template <typename Range>
  void releaseDead(const Range &values) {
    for (Value value : values) {
      if (!needsRegister(value) || isNeededLater(value))
        continue;
      file.vacate(file.placeOf(value));
      if (value.getParentBlock() == &scope->block)
        file.forgetSlot(value);
    }
  }

  /// The block's arguments arrive in `entry`, and what it yields must end in `exit`.
  void allocateBlock(Block &block, TypeRange entry, TypeRange exit) {
    Scope own{block, Liveness(block)};
    llvm::SaveAndRestore outer(scope, &own);
    Operation *terminator = block.getTerminator();
    auto yielded = terminator->getOpOperands().drop_front(isa<RepeatOp>(terminator));
    for (auto [operand, place] : llvm::zip(yielded, exit))
      if (auto reg = dyn_cast<RegType>(place))
        own.hints.try_emplace(operand.get(), *reg.getAssigned());
    for (auto [argument, place] : llvm::zip(block.getArguments(), entry))
      define(argument, place);
    file.beginRun();
    releaseDead(llvm::filter_to_vector(block.getArguments(), std::mem_fn(&Value::use_empty)));

    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      b.setInsertionPoint(op);
      b.setLoc(op->getLoc());
      SmallVector<Value> operands = op->getOperands();
      for (Value operand : op->getOperands())
        if (Value base = file.bases.lookup(operand))
          operands.push_back(base);
      if (op == terminator)
        deliver(yielded, exit);
      else if (op->getNumRegions())
        allocateRegions(op);
      else if (auto call = dyn_cast<CallOp>(op))
        allocateCall(call);
      else if (auto draw = dyn_cast<ReadOp>(op))
        allocateRead(draw);
      else if (auto read = dyn_cast<MrsOp>(op))
        allocateSaving(read);
      else if (auto write = dyn_cast<MsrOp>(op))
        allocateRestoring(write);
      else if (auto known = dyn_cast<Instruction>(op); known && known.getForm().fourth)
        allocateAccumulation(op);
      else if (op->getNumOperands())
        allocateInstruction(op);
      releaseDead(operands);
      releaseDead(op->getResults());
      if (!isa<Instruction, HintOp, NameOp>(op))
        file.beginRun();
      ++own.now;
    }
    file.vacate(file.unpinned());
  }

  void allocateInstruction(Operation *op) {
    SmallVector<Value> operands = llvm::filter_to_vector(op->getOperands(), needsRegister);
    RegisterSet locked = 0;
    for (Value operand : operands)
      locked |= file.placeOf(operand);
    for (OpOperand &operand : op->getOpOperands()) {
      if (Value value = operand.get(); needsRegister(value)) {
        operand.set(file.load(value, locked));
        locked |= file.placeOf(value);
      }
    }
    // No clear can come between an operand and a result that overwrites it.
    locked = 0;
    for (Value operand : operands)
      if (harden && op->getNumResults() &&
          !labels.of(operand, op).mayFollow(labels.of(op->getResult(0))))
        locked |= file.placeOf(operand);
    // Spills for the results come before the instruction, so they cannot harm its operands.
    releaseDead(operands);
    for (Value result : llvm::make_filter_range(op->getResults(), needsRegister)) {
      auto hint = scope->hints.find(result);
      Register reg = file.take(
          result, locked, hint == scope->hints.end() ? std::nullopt : std::optional(hint->second));
      result.setType(b.reg(reg));
      file.bind(result, result);
      locked |= setOf(reg);
    }
  }

  void pointAtGenerator(ReadOp read) {
    if (read && !generatorBase)
      generatorBase = b.constant(baseOf(read), kGeneratorBase);
  }

  void allocateRead(ReadOp read) {
    pointAtGenerator(read);
    allocateInstruction(read);
    read.getBaseMutable().assign(generatorBase);
  }

  /// The results overwrite the last two operands, so those are copied unless they end here.
  void allocateAccumulation(Operation *op) {
    SmallVector<Value> operands = op->getOperands();
    auto factors = op->getOpOperands().take_front(2), sums = op->getOpOperands().take_back(2);
    RegisterSet locked = 0;
    for (OpOperand &factor : factors)
      locked |= file.placeOf(factor.get());
    for (OpOperand &factor : factors) {
      factor.set(file.load(factor.get(), locked));
      locked |= setOf(*registerOf(factor.get()));
    }
    for (auto [sum, result] : llvm::zip(sums, op->getResults())) {
      Value value = sum.get();
      bool isSpent =
          !isNeededLater(value) && llvm::count(operands, value) == 1 &&
          file.suitable(file.placeOf(value) & ~file.pinned, labels.of(result).isSecret());
      sum.set(isSpent ? file.load(value, locked) : file.copyInto(value, file.take(result, locked)));
      locked |= setOf(*registerOf(sum.get()));
    }
    releaseDead(operands);
    for (auto [sum, result] : llvm::zip(sums, op->getResults()))
      define(result, sum.get().getType());
  }

  /// Puts the value of each operand in its place, and makes the operand that copy.
  void deliver(MutableArrayRef<OpOperand> operands, TypeRange places) {
    SmallVector<Value> values = llvm::map_to_vector(operands, std::mem_fn(&OpOperand::get));
    SmallVector<Move> moves;
    SmallVector<OpOperand *> moved;
    for (auto [operand, value, place] : llvm::zip(operands, values, places)) {
      if (auto reg = dyn_cast<RegType>(place)) {
        moves.emplace_back(value, *reg.getAssigned());
        moved.push_back(&operand);
      } else {
        operand.set(deliverToSlot(value, place, values));
      }
    }
    for (auto [operand, copy] : llvm::zip(moved, file.shuffle(moves)))
      operand->set(copy);
  }

  /// `others` are still to be delivered, so one that lives in `slot` moves out first.
  Value deliverToSlot(Value value, Type slot, ArrayRef<Value> others) {
    auto livesThere = [&](Value held) {
      return file.slotOf(held) && file.slotOf(held).getType() == slot;
    };
    if (livesThere(value))
      return file.slotOf(value);
    if (const auto *occupant = llvm::find_if(others, livesThere); occupant != others.end()) {
      file.load(*occupant, 0);
      file.forgetSlot(*occupant);
    }
    return file.storeTo(value, slot);
  }

  void evictSecrets() {
    for (Register reg : registersIn(file.unpinned())) {
      if (Value held = file.holderOf(reg); held && labels.of(held).isSecret()) {
        file.save(held);
        file.vacate(setOf(reg));
      }
    }
  }

  /// The caller's PRIMASK is rarely needed, so it lives in a slot.
  void allocateSaving(MrsOp read) {
    define(read, b.reg(file.take(read, 0)));
    b.setInsertionPointAfter(read);
    file.save(read);
    file.vacate(file.placeOf(read));
  }

  /// Its load comes last, so that it also clears the bus.
  void allocateRestoring(MsrOp write) {
    evictSecrets();
    Value primask = write.getPrimask();
    write.setOperand(file.copyInto(primask, file.take(primask, 0)));
  }

  void allocateCall(CallOp call) {
    SmallVector<Type> places;
    for (unsigned index = 0; index < call.getNumOperands(); ++index)
      places.push_back(placeOfArgument(index, Area::Outgoing));
    auto operands = call->getOpOperands();
    size_t inRegisters = std::min<size_t>(operands.size(), kArgumentRegisters);
    deliver(operands.drop_front(inRegisters), ArrayRef(places).drop_front(inRegisters));

    evictSecrets();
    for (Register reg : registersIn(kLostInCall)) {
      Value held = file.holderOf(reg);
      if (!held || !isNeededLater(held) || isRematerializable(held))
        continue;
      if (RegisterSet safe = file.vacant() & kPreserved)
        file.relocate(held, firstOf(safe));
      else
        file.save(held);
    }
    deliver(operands.take_front(inRegisters), ArrayRef(places).take_front(inRegisters));
    file.vacate(kLostInCall);
    generatorBase = nullptr;
    if (harden && (call.getCallee() == "maskc_rng_fill" || isGenerator(call.getCallee())))
      file.markUnknown(kLostInCall);
    if (call.getStatus())
      define(call.getStatus(), b.reg(Register::R0));
  }

  /// The values from outside that stay in registers throughout `op`, out of `allowed` registers.
  SmallVector<Value> choosePins(Operation *op, llvm::MapVector<Value, double> weights, int carried,
                                RegisterSet allowed, int taken) {
    weights.remove_if([&](auto entry) { return file.placeOf(entry.first) & file.pinned; });
    int capacity = file.capacity();
    int room = capacity - std::max<int>(Liveness::demand(op) + taken, carried);
    // Whatever is not pinned passes through registers too.
    if (static_cast<int>(weights.size()) > room)
      room -= 2;
    room = std::min({room, capacity - kMinRegisters, countOf(allowed & ~file.publicOnly)});
    for (Register reg : registersIn(file.unpinned()))
      if (Value held = file.holderOf(reg); held && isNeededLater(held))
        weights.try_emplace(held, 0);

    auto candidates = weights.takeVector();
    bool evicts = evictsSecrets(op);
    llvm::erase_if(candidates, [&](auto entry) {
      return (evicts && labels.of(entry.first).isSecret()) ||
             (isa<IfOp>(op) && !file.placeOf(entry.first));
    });
    llvm::stable_sort(candidates, [](auto lhs, auto rhs) { return lhs.second > rhs.second; });
    // What is carried comes first in the registers that only public values can use.
    int publicRoom = countOf(allowed & file.publicOnly);
    for (OpResult result : op->getResults().take_front(carried))
      publicRoom -= !carriesSecret(result);
    SmallVector<Value> pins;
    for (Value value : llvm::make_first_range(candidates)) {
      int &left = publicRoom > 0 && !labels.of(value).isSecret() ? publicRoom : room;
      if (left-- > 0)
        pins.push_back(value);
    }
    return pins;
  }

  /// Whether the place of a loop's or a conditional's result ever holds a secret.
  bool carriesSecret(OpResult result) const {
    auto loop = dyn_cast<LoopOp>(result.getOwner());
    return labels.of(result).isSecret() ||
           (loop && labels.of(loop.getBody()->getArgument(result.getResultNumber())).isSecret());
  }

  /// A register of `free` for each value, where it already is if possible. Takes them from `free`.
  SmallVector<Move> place(ArrayRef<Value> values, RegisterSet &free,
                          function_ref<bool(size_t)> isSecret) {
    SmallVector<Move> moves;
    for (auto [index, value] : llvm::enumerate(values)) {
      RegisterSet own = file.placeOf(value) & file.suitable(free, isSecret(index));
      moves.emplace_back(value, own ? firstOf(own) : Register::PC);
      free &= ~own;
    }
    for (auto [index, move] : llvm::enumerate(moves)) {
      if (Register &reg = move.second; reg == Register::PC) {
        RegisterSet suited = file.suitable(free, isSecret(index));
        reg = firstOf(suited & file.vacant() ? suited & file.vacant() : suited);
        free &= ~setOf(reg);
      }
    }
    return moves;
  }

  /// A loop or a conditional. Its results, and the values that a loop carries, have fixed places.
  void allocateRegions(Operation *op) {
    bool isLoop = isa<LoopOp>(op);
    if (containsCall(op))
      generatorBase = nullptr;
    else
      pointAtGenerator(firstReadIn(op));
    size_t inRegisters =
        std::min<size_t>(op->getNumResults(), file.capacity() - (kMinRegisters - 1));
    SmallVector<Type> slots;
    for (size_t index = inRegisters; index < op->getNumResults(); ++index)
      slots.push_back(file.newSlot(labels.of(op->getResult(index)).share()));
    if (isLoop)
      deliver(op->getOpOperands().drop_front(inRegisters), slots);

    llvm::MapVector<Value, double> used = valuesUsedInside(op);
    RegisterSet allowed = file.unpinned() & (containsCall(op) ? kPreserved : ~0U);
    // Each with its copy.
    SmallVector<std::pair<Value, Value>> taken;
    auto others = used;
    for (Register reg : registersIn(isLoop || evictsSecrets(op) ? 0 : file.unpinned())) {
      if (Value held = file.holderOf(reg); held && used.contains(held) && !isNeededLater(held)) {
        taken.emplace_back(held, file.load(held, 0));
        others.erase(held);
        allowed &= ~setOf(reg);
        file.vacate(setOf(reg));
      }
    }
    SmallVector<Value> pins =
        choosePins(op, others, inRegisters, allowed, static_cast<int>(taken.size()));
    for (Register reg : registersIn(file.unpinned()))
      if (Value held = file.holderOf(reg);
          held && !llvm::is_contained(pins, held) && (used.contains(held) || isNeededLater(held)))
        file.save(held);

    SmallVector<Move> moves =
        place(pins, allowed, [&](size_t index) { return labels.of(pins[index]).isSecret(); });
    RegisterSet pinned = 0;
    for (Move move : moves)
      pinned |= setOf(move.second);
    RegisterSet free = file.unpinned() & ~pinned;
    SmallVector<Value> firsts = isLoop ? op->getOperands() : ValueRange(op->getResults());
    SmallVector<Move> carried =
        place(ArrayRef(firsts).take_front(inRegisters), free,
              [&](size_t index) { return carriesSecret(op->getResult(index)); });
    if (isLoop)
      llvm::append_range(moves, carried);
    SmallVector<Value> copies = file.shuffle(moves);
    file.vacate(file.unpinned());
    for (auto [pin, copy] : llvm::zip(pins, copies))
      file.bind(pin, copy);
    for (auto [index, copy] : llvm::enumerate(llvm::drop_begin(copies, pins.size())))
      op->setOperand(index, copy);

    SmallVector<Type> places =
        llvm::map_to_vector(carried, [&](Move move) { return b.reg(move.second); });
    llvm::append_range(places, slots);
    file.pinned |= pinned;
    for (Region &region : op->getRegions()) {
      llvm::SaveAndRestore outerBase(generatorBase);
      SmallVector<Value> unsaved;
      for (auto [value, copy] : taken) {
        if (llvm::any_of(value.getUsers(), [&](Operation *user) {
              return region.isAncestor(user->getParentRegion());
            }))
          file.bind(value, copy);
        if (!file.slotOf(value))
          unsaved.push_back(value);
      }
      allocateBlock(region.front(), isLoop ? TypeRange(places) : TypeRange(), places);
      for (Value value : unsaved)
        file.forgetSlot(value);
    }
    file.pinned &= ~pinned;
    for (auto [result, type] : llvm::zip(op->getResults(), places))
      define(result, type);
    for (Type slot : slots)
      file.releaseSlot(slot);
    releaseDead(llvm::make_first_range(used));
  }

  MachineBuilder b;
  Labels labels;
  bool harden;
  RegisterFile file;
  Scope *scope = nullptr;
  /// Null until it is in its register, and after each call.
  Value generatorBase;
};

struct Allocate : impl::AllocateBase<Allocate> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp function = getOperation();
    if (anyOpIn(function,
                [](Operation *op) { return !isa<NameOp>(op) && registersOf(op->getResults()); })) {
      function.emitOpError("is already allocated");
      return signalPassFailure();
    }
    FailureOr<Model> leakage = readModel(&getContext(), model);
    if (failed(leakage))
      return signalPassFailure();
    markRematerializableLoads(function);
    function.setSpare(harden || firstReadIn(function) ||
                      Liveness::demand(function) > kMaxNearPressure);
    Allocator allocator(function, harden, leakage->neighbours ? kPublicNeighbours : 0);
  }
};

} // namespace
} // namespace maskc
