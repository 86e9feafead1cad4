//===- Placement.cpp - Where the caller may put the entry's arguments -----===//

#include "passes/Analysis/Placement.h"

#include "dialect/Mask/Mask.h"

using namespace maskc;
using namespace maskc::mask;

static bool has(DictionaryAttr argument, StringRef key, StringRef value) {
  auto text = argument.getAs<StringAttr>(key);
  return text && text.getValue() == value;
}

static uint32_t numberIn(DictionaryAttr argument, StringRef key) {
  auto number = argument.getAs<IntegerAttr>(key);
  return number ? number.getValue().getLimitedValue(UINT32_MAX) : 0;
}

/// Two secret inputs in one place would give the right result, but proofs take their sharings to
/// be independent.
static bool mustBeApart(DictionaryAttr one, DictionaryAttr other) {
  return !has(one, "direction", "in") || !has(other, "direction", "in") ||
         (!has(one, "encoding", "public") && !has(other, "encoding", "public"));
}

SmallVector<Placement> mask::placementsOf(Operation *op) {
  auto interface = kInterfaceAttr.of(op);
  if (!interface && !isa<ModuleOp>(op))
    return placementsOf(op->getParentOp());
  auto described = interface ? interface.getAs<ArrayAttr>("arguments") : nullptr;
  if (!described)
    return {};
  auto arguments = llvm::to_vector(described.getAsRange<DictionaryAttr>());
  SmallVector<Placement> placements;
  for (auto [number, argument] : llvm::enumerate(arguments)) {
    Placement own{numberIn(argument, "shares") * numberIn(argument, "stride_bytes"),
                  numberIn(argument, "element_bytes")};
    own.isUnaligned = !own.bytes && own.elementBytes == 1 && has(argument, "encoding", "public");
    for (unsigned earlier = 0; earlier < number; ++earlier)
      if (mustBeApart(arguments[earlier], argument))
        (own.bytes && placements[earlier].bytes ? own.apartFrom : own.apartAtRunTimeFrom)
            .push_back(earlier);
    placements.push_back(std::move(own));
  }
  return placements;
}
