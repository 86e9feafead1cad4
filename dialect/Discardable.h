//===- Discardable.h - Typed access to a dialect's discardable attribute --===//

#pragma once

#include "dialect/Upstream.h"

namespace maskc {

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

  static LogicalResult verify(Operation *op, Attribute value, bool isInPlace, StringRef place) {
    if (!isInPlace)
      return op->emitError() << name << " belongs on " << place;
    if (!isa<Attr>(value))
      return op->emitError() << name << " cannot be " << value;
    return success();
  }
};

} // namespace maskc
