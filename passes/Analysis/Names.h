//===- Names.h - The user's names and places ------------------------------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc {

/// The source expression that `loc` stands for, or nothing.
inline std::string expressionAt(Location loc) {
  auto named = dyn_cast<NameLoc>(loc);
  return named ? named.getName().str() : "";
}

inline FileLineColRange placeOf(Location loc) { return loc->findInstanceOf<FileLineColRange>(); }

inline std::string sourceNameOf(Value value) {
  // A fused region has many results, each of which is named by the word that it yields.
  if (auto region = value.getDefiningOp<mask::SharewiseOp>())
    value = region.getBody()->getTerminator()->getOperand(cast<OpResult>(value).getResultNumber());
  if (std::string expression = expressionAt(value.getLoc()); !expression.empty())
    return expression;
  FileLineColRange place = placeOf(value.getLoc());
  return place ? "the value of line " + std::to_string(place.getStartLine()) : "a value";
}

inline std::string nameOfArgument(func::FuncOp function, unsigned number) {
  auto name = function.getArgAttrOfType<StringAttr>(number, mask::kNameAttr.name);
  return name ? name.str() : "in" + std::to_string(number);
}

} // namespace maskc
