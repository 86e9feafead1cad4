//===- LayOutFrame.cpp - The stack frame ----------------------------------===//
// From sp up: outgoing arguments, spills, arrays, padding, saved registers, incoming arguments.

#include "dialect/M4/Encoding.h"
#include "mlir/Analysis/CallGraph.h"
#include "passes/M4/MachineBuilder.h"
#include "passes/M4/Reads.h"
#include "passes/Passes.h"
#include "llvm/ADT/PostOrderIterator.h"

namespace maskc {
#define GEN_PASS_DEF_LAYOUTFRAME
#include "passes/Passes.h.inc"

namespace {
using namespace m4;
using enum Register;

constexpr uint64_t kMaxFrameBytes = 1 << 24;

class Frame {
public:
  explicit Frame(FuncOp function) : function(function), b(function) {
    std::array<uint32_t, 3> words{};
    RegisterSet written = 0;
    bool calls = false;
    function.walk([&](Operation *op) {
      calls |= isa<CallOp>(op);
      for (Value result : op->getResults()) {
        if (auto slot = dyn_cast<SlotType>(result.getType())) {
          uint32_t &size = words[static_cast<size_t>(slot.getArea())];
          size = std::max(size, slot.getIndex() + 1);
        } else if (registerOf(result) && !isa<NameOp>(op)) {
          written |= setOf(*registerOf(result));
        }
      }
    });
    // Its wait is a call, and its failure clears through the frame's first word.
    if (firstReadIn(function)) {
      calls = true;
      written |= setOf(kSpare);
      uint32_t &slots = words[static_cast<size_t>(Area::Spill)];
      slots = std::max(slots, 1U);
    }
    spills = 4 * words[static_cast<size_t>(Area::Outgoing)];
    arrays = spills + 4 * words[static_cast<size_t>(Area::Spill)];
    used = uint64_t{arrays} + function.getLocals();
    if (function.getSpare() && used > kMaxOffset)
      written |= setOf(kSpare);
    // m4-check-arguments loads the arguments on the stack into lr.
    if (function.getEntry() && function.getBody()->getNumArguments() > kArgumentRegisters)
      written |= setOf(LR);
    saved = (written & (kPreserved | setOf(LR))) | (calls ? setOf(LR) : 0);
    // The 32-bit push and pop take at least two registers.
    if (saved)
      saved |= setOf(LR) | (saved & kPreserved ? 0 : setOf(R4));
    total = llvm::alignTo(used + savedBytes(), calls || used ? 8 : 4);
  }

  uint64_t bytes() const { return total; }

  LogicalResult build() {
    if (total > kMaxFrameBytes)
      return function.emitError() << "the arrays of this function take " << total
                                  << " bytes of stack; the limit is " << kMaxFrameBytes;
    b.setInsertionPointToStart(function.getBody());
    sp = b.name(SP);
    SmallVector<Instruction> instructions;
    function.walk([&](Instruction op) { instructions.push_back(op); });
    if (saved)
      PushOp::create(b, saved);
    moveSp<SubOp>();
    for (Instruction op : instructions)
      if (failed(resolve(op)))
        return failure();

    auto done = cast<ReturnOp>(function.getBody()->getTerminator());
    b.setInsertionPoint(done);
    b.setLoc(function.getLoc());
    LabelOp::create(b, kEpilogueLabel);
    if (used)
      b.zeroWords(b.constant(0, R1), sp, 0, used / 4, R2, R3);
    moveSp<AddOp>();
    done.setSaved(saved);
    return success();
  }

private:
  uint32_t savedBytes() const { return 4 * llvm::popcount(saved); }

  /// `into` = sp `Op` `bytes`, by way of `scratch` if that is no immediate.
  template <typename Op>
  Value fromSp(uint32_t bytes, Register into, Register scratch) {
    if (bytes <= kMaxOffset || isModifiedImmediate(bytes))
      return b.immediate<Op>(sp, bytes, into);
    return b.data<Op>(sp, b.constant(bytes, scratch), into);
  }

  template <typename Op>
  void moveSp() {
    if (uint32_t bytes = total - savedBytes())
      fromSp<Op>(bytes, SP, R12);
  }

  uint32_t offsetOf(Value value) const {
    auto slot = cast<SlotType>(value.getType());
    uint32_t start = slot.getArea() == Area::Outgoing ? 0
                     : slot.getArea() == Area::Spill  ? spills
                                                      : total;
    return start + 4 * slot.getIndex();
  }

  /// Turns a slot or a place among the arrays into an offset from sp.
  LogicalResult resolve(Instruction op) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    if (auto local = dyn_cast<LocalOp>(op.getOperation())) {
      Register into = *registerOf(local);
      replace(op, fromSp<AddOp>(arrays + local.getValue(), into, into));
      return success();
    }
    if (auto spill = dyn_cast<SpillOp>(op.getOperation())) {
      auto store = b.storeWord(spill.getData(), sp, 0);
      inherit(store, op, spill);
      uint32_t offset = offsetOf(spill);
      replace(op, NameOp::create(b, spill.getType()));
      return reach(store, offset);
    }
    if (auto reload = dyn_cast<ReloadOp>(op.getOperation())) {
      auto load = b.loadWord(reload.getType(), Secrecy::Slot, sp, 0);
      inherit(load, op, reload.getSlot());
      uint32_t offset = offsetOf(reload.getSlot());
      replace(op, load);
      return reach(load, offset);
    }
    Form form = op.getForm();
    return form.base && registerOf(form.base) == SP ? reach(op, arrays + *form.imm) : success();
  }

  static void inherit(auto access, Operation *original, Value slot) {
    access->setDiscardableAttrs(original->getDiscardableAttrDictionary());
    access.setSpill(cast<SlotType>(slot.getType()).getArea() == Area::Spill &&
                    !kClearAttr.isOn(access));
  }

  static void replace(Operation *op, Value value) {
    op->getResult(0).replaceAllUsesWith(value);
    op->erase();
  }

  /// Makes `access` reach sp + `offset`. A far load borrows its own register, a far store r7.
  LogicalResult reach(Instruction access, uint32_t offset) {
    access->setAttr("offset", b.attrOf(offset & kMaxOffset));
    if (offset <= kMaxOffset)
      return success();
    bool isStore = access.getForm().kind == Kind::Store;
    if (isStore && !function.getSpare())
      return access->emitOpError("is out of reach of sp, and no register is spare");
    Register scratch = isStore ? kSpare : *registerOf(access->getResult(0));
    b.setInsertionPoint(access);
    access->setOperand(isStore ? 1 : 0, fromSp<AddOp>(offset & ~kMaxOffset, scratch, scratch));
    b.setInsertionPointAfter(access);
    if (scratch == kSpare && function.getSpare())
      b.constant(0, kSpare);
    return success();
  }

  FuncOp function;
  MachineBuilder b;
  Value sp;
  RegisterSet saved;
  /// Where the spills and the arrays start, where the arrays end, and where the caller's frame is.
  uint32_t spills, arrays;
  uint64_t used, total;
};

struct LayOutFrame : impl::LayOutFrameBase<LayOutFrame> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    // The bytes of each function's frame, and then with those of its deepest callees.
    DenseMap<CallGraphNode *, uint64_t> bytes;
    const CallGraph calls(module);
    CallGraphNode *entry = nullptr;
    for (FuncOp function : module.getOps<FuncOp>()) {
      Frame frame(function);
      if (failed(frame.build()))
        return signalPassFailure();
      CallGraphNode *node = calls.lookupNode(&function.getBodyRegion());
      bytes[node] = frame.bytes();
      entry = function.getEntry() ? node : entry;
    }
    if (!entry)
      return;
    for (CallGraphNode *caller : llvm::post_order(&calls)) {
      uint64_t deepest = 0;
      for (const CallGraphNode::Edge &call : *caller)
        deepest = std::max(deepest, bytes.lookup(call.getTarget()));
      bytes[caller] += deepest;
    }
    kStackBytesAttr.set(module, Builder(module).getI64IntegerAttr(bytes[entry]));
  }
};

} // namespace
} // namespace maskc
