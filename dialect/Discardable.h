//===- Discardable.h - Typed access to a dialect's discardable attribute --===//

#pragma once

#include "dialect/Upstream.h"

namespace maskc {

/// The type of a declared attribute, and whether the operation at hand may have it.
struct AttributeRule {
  StringRef name;
  bool (*hasType)(Attribute);
  bool isInPlace;
  /// For the error, as in "a function".
  StringRef place;
};

inline LogicalResult verifyAttribute(Operation *op, NamedAttribute attribute,
                                     ArrayRef<AttributeRule> rules) {
  StringRef name = attribute.getName();
  const auto *rule =
      llvm::find_if(rules, [&](const AttributeRule &own) { return own.name == name; });
  if (rule == rules.end())
    return op->emitError() << "unknown attribute " << name;
  if (!rule->isInPlace)
    return op->emitError() << name << " belongs on " << rule->place;
  if (!rule->hasType(attribute.getValue()))
    return op->emitError() << name << " cannot be " << attribute.getValue();
  return success();
}

/// `Helper` is the class that TableGen writes for an entry of `discardableAttrs`. Unlike it, this
/// needs no instance of the dialect.
template <typename Helper>
struct Discardable {
  using Attr = decltype(std::declval<Helper>().getAttr(nullptr));
  static constexpr StringLiteral name = Helper::getNameStr();

  /// Null if `op` does not have it.
  static Attr of(Operation *op) { return dyn_cast_if_present<Attr>(op->getDiscardableAttr(name)); }
  static bool isOn(Operation *op) { return of(op) != nullptr; }
  static void set(Operation *op, Attr value) { op->setDiscardableAttr(name, value); }
  static void set(Operation *op) { set(op, UnitAttr::get(op->getContext())); }
  static void remove(Operation *op) { op->removeDiscardableAttr(name); }

  static AttributeRule on(StringRef place, bool isInPlace) {
    return {name, [](Attribute value) { return isa<Attr>(value); }, isInPlace, place};
  }
};

} // namespace maskc
