//===- Constraints.h - What the branches of a path say of the symbols -----===//

#pragma once

#include "verifier/checker/Form.h"

namespace maskc::checker {

/// A *constraint* is a form that is at least 0.
class Constraints {
public:
  explicit Constraints(Symbols &symbols) : symbols(&symbols) {}

  /// Empty if no values of the symbols lead along this path.
  Range bounds(const Form &form) const;
  bool proves(const Form &constraint) const;
  /// The same value, without the symbols that the path has found to equal other forms.
  Form simplified(const Form &form) const;
  /// The one integer that the word `form` is, if words are read from `least` on: 0 for unsigned
  /// ones, or -2^31. That is `form` plus a multiple of 2^32, or else a symbol of its own.
  Form exact(const Form &form, int64_t least = 0) const;

  /// Returns whether the path can still be taken, as far as that is found.
  bool assume(const Form &constraint);
  /// Keeps it even if it follows from the others, which a query from elsewhere may not find.
  void add(const Form &constraint);
  /// From now on the word `form` is read as `value`, which is equal to it mod 2^32.
  void rename(const Form &form, const Form &value);

  /// Drops what it says of the symbols that `live` does not depend on, since each constraint
  /// makes queries slower and less exact.
  void forget(ArrayRef<Form> live);
  /// All that exist now are kept from now on.
  void keepSymbols() { firstToForget = symbols->next(); }
  /// Only those are kept that `other` keeps.
  void keepSymbolsOf(const Constraints &other) { firstToForget = other.firstToForget; }

  /// What holds on either path. With a `selector`, which is 0 on `one` and 1 on `other`, it also
  /// keeps what holds on only one of them.
  static Constraints join(const Constraints &one, const Constraints &other,
                          std::optional<Symbol> selector);
  /// Adds `constraint`, which holds where `selector` is `side`, and is at least `least` elsewhere.
  void assumeWhere(Symbol selector, bool side, const Form &constraint, int64_t least);
  /// A form that is 0 on `one` and a known number on `other`, such as a loop's count that each
  /// has pinned down.
  static std::optional<std::pair<Form, int64_t>> difference(const Constraints &one,
                                                            const Constraints &other);

private:
  /// All that bears on `form`. It `isConstrained` if that is more than definitions.
  SmallVector<Form> around(const Form &form, llvm::SmallSetVector<Symbol, 8> &reached,
                           bool &isConstrained) const;

  Symbols *symbols;
  Symbol firstToForget = 0;
  std::vector<Form> constraints;
  /// The same simplified, or nothing until they are needed.
  mutable SmallVector<Form, 0> current;
  /// No value has a symbol that is a key here.
  std::map<Symbol, Form> equalities;
  std::map<Form, Form> renamed;
};

} // namespace maskc::checker
