//===- SplitWords.cpp - Words of up to 64 bits on a 32-bit processor ------===//

#include "passes/Passes.h"
#include "passes/Utils/WordBuilder.h"

namespace maskc {
#define GEN_PASS_DEF_SPLITWORDS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

// Carries are computed with bit operations, because no secret may reach the flags.

/// Bits 0 to 31, and the rest. Each is a word or a public value, or null for zero.
struct Halves {
  Value low, high;
};

using enum Opcode;

/// An operation on 32 bits, where null stands for zero.
Value apply(WordBuilder &b, Opcode opcode, Value x, Value y, unsigned bits = kRegisterBits) {
  if (x && y)
    return b.apply(opcode, x, y, bits);
  if (opcode == Sub && y)
    return b.apply(Sub, b.constant(0), y, bits);
  if (opcode == And)
    return nullptr;
  return x ? x : y;
}

Value shifted(WordBuilder &b, Opcode opcode, Value x, unsigned amount) {
  return x && amount ? b.apply(opcode, x, b.constant(amount), kRegisterBits) : x;
}

Halves shiftLeft(WordBuilder &b, Halves x, unsigned amount) {
  if (amount >= kRegisterBits)
    return {nullptr, shifted(b, Shl, x.low, amount - kRegisterBits)};
  Value crossing = amount ? shifted(b, Shr, x.low, kRegisterBits - amount) : nullptr;
  return {shifted(b, Shl, x.low, amount), apply(b, Or, shifted(b, Shl, x.high, amount), crossing)};
}

Halves shiftRight(WordBuilder &b, Halves x, unsigned amount) {
  if (amount >= kRegisterBits)
    return {shifted(b, Shr, x.high, amount - kRegisterBits), nullptr};
  Value crossing = amount ? shifted(b, Shl, x.high, kRegisterBits - amount) : nullptr;
  return {apply(b, Or, shifted(b, Shr, x.low, amount), crossing), shifted(b, Shr, x.high, amount)};
}

/// The carry out of x + y, given the low 32 bits of that sum.
Value carryOf(WordBuilder &b, Value x, Value y, Value sum) {
  Value cleared = apply(b, Xor, sum, b.constant(~0U));
  // Where one operand has no bit 31, there is a carry if the other has it and the sum does not.
  if (bitsOf(x.getType()) < kRegisterBits)
    std::swap(x, y);
  if (bitsOf(y.getType()) < kRegisterBits)
    return shifted(b, Shr, apply(b, And, x, cleared), 31);
  Value propagated = apply(b, And, apply(b, Or, x, y), cleared);
  return shifted(b, Shr, apply(b, Or, apply(b, And, x, y), propagated), 31);
}

/// The low `bits` bits of `x`, as words: one of 32 bits and one of the rest, or a single one.
Values resizeHalves(WordBuilder &b, Halves x, unsigned bits) {
  auto word = [&](Value half, unsigned width) {
    return b.resize(half ? half : b.constant(0), width);
  };
  if (bits <= kRegisterBits)
    return {word(x.low, bits)};
  return {word(x.low, kRegisterBits), word(x.high, bits - kRegisterBits)};
}

/// AND, OR, XOR, a sum or a difference, in the form that `resizeHalves` gives.
Values combineHalves(WordBuilder &b, Opcode opcode, Halves x, Halves y, unsigned bits) {
  if (bits <= kRegisterBits)
    return {b.apply(opcode, x.low, y.low, bits)};
  if (opcode != Add && opcode != Sub) {
    Value low = apply(b, opcode, x.low, y.low);
    return resizeHalves(b, {low, apply(b, opcode, x.high, y.high, bits - kRegisterBits)}, bits);
  }
  // The steps of a carry reveal no more than both operands do together.
  return b.domain([&] {
    Value low = apply(b, opcode, x.low, y.low);
    // x - y borrows if adding y back to the difference carries.
    Value carry = opcode == Add ? carryOf(b, x.low, y.low, low) : carryOf(b, low, y.low, x.low);
    Value high = apply(b, opcode, apply(b, opcode, x.high, y.high), carry);
    return resizeHalves(b, {low, high}, bits);
  });
}

/// A shift or a rotation by less than 64, in the same form.
Values moveHalves(WordBuilder &b, Opcode opcode, Halves x, unsigned amount, unsigned bits) {
  // Everything here comes from one word, so one probe reveals it all anyway.
  return b.domain([&] {
    Halves moved = opcode == Shr ? shiftRight(b, x, amount) : shiftLeft(b, x, amount);
    if (opcode == Rotl && amount) {
      Halves wrapped = shiftRight(b, x, bits - amount);
      moved = {apply(b, Or, moved.low, wrapped.low), apply(b, Or, moved.high, wrapped.high)};
    }
    return resizeHalves(b, moved, bits);
  });
}

bool isWideTable(Value value) {
  auto table = value.getDefiningOp<TableOp>();
  return table && isWide(table.getType().getElementType());
}

/// The types that stand for `type` afterwards.
SmallVector<Type, 2> partsOf(Type type) {
  if (!isWide(type))
    return {type};
  return {WordType::get(type.getContext(), kRegisterBits),
          WordType::get(type.getContext(), bitsOf(type) - kRegisterBits)};
}

class Splitter {
public:
  LogicalResult run(func::FuncOp function) {
    if (llvm::any_of(function.getArgumentTypes(), isWide) ||
        llvm::any_of(function.getResultTypes(), isWide))
      return function.emitOpError("passes wide words, so it must be inlined first");
    if (failed(splitIn(function)))
      return failure();
    for (Operation *op : llvm::reverse(replaced))
      op->erase();
    function.walk([](Block *block) {
      block->eraseArguments([](BlockArgument argument) { return isWide(argument.getType()); });
    });
    return success();
  }

private:
  Halves of(Value value) const { return halves.lookup_or(value, Halves{value, nullptr}); }

  Values flatten(ValueRange values) const {
    Values flat;
    for (Value value : values) {
      auto [low, high] = of(value);
      flat.push_back(low);
      if (high)
        flat.push_back(high);
    }
    return flat;
  }

  /// `parts` has two values for each wide result of `op`, and one for each other.
  void replace(Operation *op, ValueRange parts) {
    size_t next = 0;
    for (Value result : op->getResults()) {
      if (isWide(result.getType()) || isWideTable(result)) {
        halves[result] = {parts[next], parts[next + 1]};
        next += 2;
      } else {
        result.replaceAllUsesWith(parts[next++]);
      }
    }
    replaced.push_back(op);
  }

  LogicalResult splitIn(Operation *parent) {
    for (Region &region : parent->getRegions())
      for (Block &block : region)
        for (Operation &op : llvm::make_early_inc_range(block))
          if (failed(split(&op)))
            return failure();
    return success();
  }

  LogicalResult split(Operation *op) {
    auto isSplit = [](Value value) { return isWide(value.getType()) || isWideTable(value); };
    if (llvm::none_of(op->getOperands(), isSplit) && llvm::none_of(op->getResults(), isSplit))
      return splitIn(op);
    if (isa<scf::ForOp, scf::IfOp, DomainOp, LeafOp>(op))
      return splitIn(splitResults(op));
    if (isa<scf::YieldOp, YieldOp>(op)) {
      op->setOperands(flatten(op->getOperands()));
      return success();
    }
    std::optional<Values> parts = buildParts(op);
    if (!parts)
      return op->emitOpError("must be expanded before wide words are split");
    replace(op, *parts);
    return success();
  }

  /// Moves the regions of `op` to a copy that carries and gives halves.
  Operation *splitResults(Operation *op) {
    OperationState state(op->getLoc(), op->getName(), flatten(op->getOperands()), {},
                         op->getAttrDictionary().getValue());
    for (Type type : op->getResultTypes())
      state.addTypes(partsOf(type));
    if (auto leaf = dyn_cast<LeafOp>(op); leaf && leaf.getShares()) {
      SmallVector<int32_t> ofParts;
      for (auto [share, type] : llvm::zip(*leaf.getShares(), op->getResultTypes()))
        ofParts.append(partsOf(type).size(), share);
      state.attributes.set(leaf.getSharesAttrName(),
                           DenseI32ArrayAttr::get(op->getContext(), ofParts));
    }
    for (Region &region : op->getRegions()) {
      for (BlockArgument argument : llvm::to_vector(region.getArguments())) {
        if (!isWide(argument.getType()))
          continue;
        Values parts;
        for (Type type : partsOf(argument.getType()))
          parts.push_back(region.insertArgument(argument.getArgNumber(), type, argument.getLoc()));
        halves[argument] = {parts[0], parts[1]};
      }
      state.addRegion()->takeBody(region);
    }
    Operation *copy = OpBuilder(op).create(state);
    replace(op, copy->getResults());
    return copy;
  }

  Values buildBinary(WordBuilder &b, BinaryWordOp op) const {
    Opcode opcode = op.getOpcode();
    Value lhs = op->getOperand(0), rhs = op->getOperand(1);
    unsigned bits = bitsOf(op->getResult(0).getType());
    if (!llvm::is_contained({Opcode::Shl, Opcode::Shr, Opcode::Rotl}, opcode))
      return combineHalves(b, opcode, of(lhs), of(rhs), bits);
    unsigned period = std::max(bits, bitsOf(lhs.getType())) > kRegisterBits ? 64 : 32;
    return moveHalves(b, opcode, of(lhs),
                      *constantOf(rhs) % (opcode == Opcode::Rotl ? bits : period), bits);
  }

  Values buildStore(WordBuilder &b, memref::StoreOp store) const {
    Halves value = of(store.getValue()), array = of(store.getMemRef());
    if (array.high) {
      memref::StoreOp::create(b, value.low, array.low, store.getIndices());
      memref::StoreOp::create(b, value.high, array.high, store.getIndices());
    } else {
      StoreHalvesOp::create(b, value.low, value.high, array.low, store.getIndices().front())
          ->setDiscardableAttrs(store->getDiscardableAttrDictionary());
    }
    return {};
  }

  std::optional<Values> buildParts(Operation *op) const {
    WordBuilder b(op);
    auto eachHalf = [](Type wide, function_ref<Value(Type, bool)> build) {
      SmallVector<Type, 2> types = partsOf(wide);
      return Values{build(types[0], false), build(types[1], true)};
    };
    return TypeSwitch<Operation *, std::optional<Values>>(op)
        .Case([&](BinaryWordOp binary) { return buildBinary(b, binary); })
        .Case([&](memref::StoreOp store) { return buildStore(b, store); })
        .Case([&](WordResizeOp resize) {
          return resizeHalves(b, of(resize.getInput()), resize.getType().getBits());
        })
        .Case([&](ConstantOp constant) {
          return eachHalf(constant.getType(), [&](Type type, bool high) {
            uint64_t value = constant.getValue();
            return ConstantOp::create(b, type, high ? llvm::Hi_32(value) : llvm::Lo_32(value));
          });
        })
        .Case([&](RandomOp random) {
          return eachHalf(random.getType(),
                          [&](Type type, bool) { return b.random(bitsOf(type)); });
        })
        .Case([&](memref::LoadOp load) {
          return eachHalf(load.getType(), [&](Type type, bool high) {
            return LoadHalfOp::create(b, type, high, load.getMemRef(), load.getIndices().front());
          });
        })
        .Case([&](TableOp table) {
          return eachHalf(table.getType().getElementType(), [&](Type type, bool) {
            return TableOp::create(b, MemRefType::get(table.getType().getShape(), type));
          });
        })
        .Case([&](LookupOp lookup) -> std::optional<Values> {
          Halves table = of(lookup.getTable());
          if (!table.high)
            return std::nullopt;
          return eachHalf(lookup.getType(), [&](Type type, bool high) {
            return LookupOp::create(b, type, high ? table.high : table.low, lookup.getIndex());
          });
        })
        .Case([&](WipeOp wipe) {
          for (Value table : flatten(wipe.getArray()))
            WipeOp::create(b, table, IntegerAttr());
          return Values{};
        })
        .Default(std::nullopt);
  }

  DenseMap<Value, Halves> halves;
  SmallVector<Operation *> replaced;
};

struct SplitWords : impl::SplitWordsBase<SplitWords> {
  void runOnOperation() override {
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      if (failed(Splitter().run(function)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace maskc
