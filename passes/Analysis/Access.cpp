//===- Access.cpp - One view of every load and store at a public index ----===//

#include "passes/Analysis/Access.h"

#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

std::optional<Access> Access::of(Operation *op) {
  bool writes = isa<memref::StoreOp, StoreWordOp, StoreHalvesOp>(op);
  if (!writes && !isa<memref::LoadOp, LoadWordOp, LoadHalfOp>(op))
    return std::nullopt;
  ValueRange arrayAndIndex = op->getOperands().take_back(2);
  unsigned bytes = TypeSwitch<Operation *, unsigned>(op)
                       .Case<LoadWordOp, StoreWordOp>([](auto word) { return word.getBytes(); })
                       .Default(elementBytes(cast<MemRefType>(arrayAndIndex[0].getType())));
  return Access{op, arrayAndIndex[0], arrayAndIndex[1], bytes, writes};
}

bool Access::mayOverlap(const Access &other, const SymbolUserMap *calls) const {
  if (array != other.array)
    return mayAlias(array, other.array, calls);
  Affine distance;
  distance.add(affineOf(other.index), other.bytes);
  distance.add(affineOf(index), -int64_t{bytes});
  return !distance.terms.empty() ||
         (distance.constant < int64_t{bytes} && -distance.constant < int64_t{other.bytes});
}

static SmallVector<Operation *> callsOf(func::FuncOp function, const SymbolUserMap *calls) {
  if (calls)
    return llvm::to_vector(calls->getUsers(function));
  SymbolTable::UseRange uses = *function.getSymbolUses(function->getParentOp());
  return llvm::map_to_vector(uses, [](const SymbolTable::SymbolUse &use) { return use.getUser(); });
}

SmallVector<Value, 2> mask::originsOf(Value array, const SymbolUserMap *calls) {
  SmallVector<Value, 2> origins;
  llvm::SmallSetVector<Value, 4> names;
  names.insert(array);
  for (size_t next = 0; next < names.size(); ++next) {
    Value name = names[next];
    auto argument = dyn_cast<BlockArgument>(name);
    Operation *owner = argument ? argument.getOwner()->getParentOp() : name.getDefiningOp();
    if (isView(owner)) {
      names.insert(owner->getOperand(0));
    } else if (isa<SharewiseOp>(owner)) {
      names.insert(owner->getOperand(argument.getArgNumber() - 1));
    } else if (auto function = dyn_cast<func::FuncOp>(owner); function && function.isPrivate()) {
      for (Operation *call : callsOf(function, calls))
        names.insert(call->getOperand(argument.getArgNumber()));
    } else {
      origins.push_back(name);
    }
  }
  return origins;
}

bool mask::mayAlias(Value array, Value other, const SymbolUserMap *calls) {
  if (array == other)
    return true;
  // Following calls is slow, and an allocation is none of its own function's arguments.
  auto isAllocation = [](Value value) {
    return isa_and_present<memref::AllocaOp>(value.getDefiningOp());
  };
  auto isWhole = [&](Value value) {
    return isAllocation(value) ||
           (isa<BlockArgument>(value) && isa<func::FuncOp>(value.getParentBlock()->getParentOp()));
  };
  if ((isAllocation(array) && isWhole(other)) || (isAllocation(other) && isWhole(array)))
    return false;
  SmallVector<Value, 2> origins = originsOf(array, calls);
  return llvm::any_of(originsOf(other, calls),
                      [&](Value origin) { return llvm::is_contained(origins, origin); });
}
