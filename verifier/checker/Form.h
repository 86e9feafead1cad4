//===- Form.h - Public values as linear forms over symbols ----------------===//
// A symbol is an integer that is not known before the code runs: a public input, the number of a
// loop's iteration, or the result of an operation that is not linear.

#pragma once

#include "support/LLVM.h"

#include <deque>

namespace maskc::checker {

using Symbol = uint32_t;
constexpr int64_t kWordValues = int64_t{1} << 32;

struct Range {
  int64_t least, most;

  bool isEmpty() const { return least > most; }
  Range hull(Range other) const {
    return {std::min(least, other.least), std::max(most, other.most)};
  }
  Range within(Range other) const {
    return {std::max(least, other.least), std::min(most, other.most)};
  }
  bool operator==(const Range &) const = default;
};
constexpr Range kAnyWord{0, kWordValues - 1};

struct Form {
  /// Each symbol once, in order, with a coefficient other than zero.
  SmallVector<std::pair<Symbol, int64_t>, 2> terms;
  int64_t constant = 0;

  Form(int64_t constant = 0) : constant(constant) {}
  static Form of(Symbol symbol);

  bool isConstant() const { return terms.empty(); }
  int64_t coefficientOf(Symbol symbol) const;
  /// What all coefficients are multiples of; 0 for a constant.
  int64_t stride() const;
  /// With each symbol replaced for which `replacement` gives a form.
  Form substituted(llvm::function_ref<const Form *(Symbol)> replacement) const;
  Form substituted(Symbol symbol, const Form &value) const;
  /// The form with the smallest numbers that is the same mod 2^32.
  Form wrapped() const;

  Form operator+(const Form &other) const;
  Form operator*(int64_t factor) const;
  Form operator-(const Form &other) const { return *this + other * -1; }
  bool operator==(const Form &) const = default;
  bool operator<(const Form &other) const {
    return std::tie(terms, constant) < std::tie(other.terms, other.constant);
  }
};

/// The symbols and forms of all paths.
class Symbols {
public:
  struct Definition {
    Range range;
    /// Forms that are at least 0 on every path.
    SmallVector<Form, 0> constraints;
    /// Whether it is 0 on one of two paths that were joined, and 1 on the other.
    bool isSelector = false;
    /// Whether it is an input or is derived from inputs alone, so that the code can get it again.
    bool isLasting = false;
    /// For one of two values, such as a minimum: the selector that says which.
    std::optional<Symbol> chosenBy;
  };

  Symbol make(Definition definition);
  /// The next one that will be made.
  Symbol next() const { return definitions.size(); }
  void setChosenBy(Symbol symbol, Symbol selector) { definitions[symbol].chosenBy = selector; }
  const Definition &operator[](Symbol symbol) const { return definitions[symbol]; }
  /// By interval arithmetic on the symbols' own ranges.
  Range rangeOf(const Form &form) const;

  /// The symbol for the value with this serial, made with `range` if there is none.
  Symbol ofValue(uint64_t serial, Range range, bool isInput);
  bool hasValue(uint64_t serial) const { return values.contains(serial); }

  // The same operands give the same symbol, so that two computations of a value agree.
  /// `form` / `divisor`, rounded down.
  Form quotient(const Form &form, int64_t divisor);
  Form remainder(const Form &form, int64_t divisor);
  /// The number from `least` to `least` + 2^32 - 1 that is `form` mod 2^32.
  Symbol residue(const Form &form, int64_t least);
  /// Of two values that are 0 or 1.
  Form conjunction(const Form &lhs, const Form &rhs);

  /// A number from 1 on, by which a word can name `form`.
  uint32_t keep(const Form &form);
  /// The same number for equal forms.
  uint32_t intern(const Form &form);
  Form kept(uint32_t number) const;

private:
  enum class Operation { Quotient, Remainder, Residue, Conjunction };
  /// `rhs` is a constant or, for a conjunction, the number of an interned form.
  Symbol derive(Operation operation, const Form &lhs, int64_t rhs,
                llvm::function_ref<Definition(const Form &own)> define);

  std::deque<Definition> definitions;
  /// A scheme keeps millions of forms, so each is only its constant and the end of its terms.
  std::deque<std::pair<int64_t, size_t>> forms{{0, 0}};
  std::deque<std::pair<Symbol, int64_t>> keptTerms;
  llvm::DenseMap<uint64_t, Symbol> values;
  std::map<std::tuple<int64_t, Operation, Form>, Symbol> derived;
  std::map<Form, uint32_t> interned;
};

} // namespace maskc::checker
