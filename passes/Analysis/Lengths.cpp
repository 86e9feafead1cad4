//===- Lengths.cpp - Arrays whose length is known only at run time --------===//

#include "passes/Analysis/Lengths.h"

#include "passes/Analysis/Access.h"

using namespace maskc;
using namespace maskc::mask;

Value mask::lengthOf(Value array) {
  if (!hasRunTimeLength(array))
    return nullptr;
  if (auto slice = array.getDefiningOp<SliceOp>())
    return slice.getLength();
  if (Operation *view = array.getDefiningOp())
    return view->getNumOperands() ? lengthOf(view->getOperand(0)) : nullptr;
  Operation *owner = array.getParentBlock()->getParentOp();
  unsigned number = cast<BlockArgument>(array).getArgNumber();
  if (isa<SharewiseOp>(owner))
    return lengthOf(owner->getOperand(number - 1));
  auto function = dyn_cast<func::FuncOp>(owner);
  auto position =
      function ? function.getArgAttrOfType<IntegerAttr>(number, kLengthAttr.name) : nullptr;
  if (!position || position.getValue().uge(function.getNumArguments()))
    return nullptr;
  return function.getArgument(position.getValue().getZExtValue());
}

std::optional<int64_t> mask::largestLength(BlockArgument argument) {
  std::optional<int64_t> largest;
  for (Value array : argument.getOwner()->getArguments())
    if (lengthOf(array) == argument)
      largest =
          std::min(largest.value_or(INT64_MAX), capacityOf(cast<MemRefType>(array.getType())));
  return largest;
}

std::optional<Reach> Reach::of(Operation *op) {
  if (auto slice = dyn_cast<SliceOp>(op))
    return Reach{slice.getArray(), &slice.getStartMutable(),
                 slice.getLength() ? &op->getOpOperands().back() : nullptr,
                 slice.getLength() ? 0 : slice.getType().getNumElements(),
                 elementBytes(slice.getType())};
  std::optional<Access> access = Access::of(op);
  if (!access || !hasRunTimeLength(access->array))
    return std::nullopt;
  return Reach{access->array, &op->getOpOperands().back(), nullptr, 1, access->bytes};
}
