//===- Form.cpp - Public values as linear forms over symbols --------------===//

#include "verifier/checker/Form.h"

#include <numeric>

using namespace maskc;
using namespace maskc::checker;

Form Form::of(Symbol symbol) {
  Form form;
  form.terms = {{symbol, 1}};
  return form;
}

int64_t Form::coefficientOf(Symbol symbol) const {
  for (auto [own, coefficient] : terms)
    if (own == symbol)
      return coefficient;
  return 0;
}

int64_t Form::stride() const {
  int64_t divisor = 0;
  for (int64_t coefficient : llvm::make_second_range(terms))
    divisor = std::gcd(divisor, coefficient);
  return divisor;
}

Form Form::substituted(llvm::function_ref<const Form *(Symbol)> replacement) const {
  Form result = *this;
  for (auto [symbol, coefficient] : terms)
    if (const Form *value = replacement(symbol))
      result = result + (*value - of(symbol)) * coefficient;
  return result;
}

Form Form::substituted(Symbol symbol, const Form &value) const {
  return substituted([&](Symbol own) { return own == symbol ? &value : nullptr; });
}

Form Form::wrapped() const {
  Form result(static_cast<int32_t>(constant));
  for (auto [symbol, coefficient] : terms)
    if (auto own = static_cast<int32_t>(coefficient))
      result.terms.emplace_back(symbol, own);
  return result;
}

Form Form::operator+(const Form &other) const {
  Form sum(constant + other.constant);
  const auto *mine = terms.begin(), *theirs = other.terms.begin();
  while (mine != terms.end() && theirs != other.terms.end()) {
    if (mine->first != theirs->first) {
      sum.terms.push_back(mine->first < theirs->first ? *mine++ : *theirs++);
      continue;
    }
    if (int64_t coefficient = mine->second + theirs->second)
      sum.terms.emplace_back(mine->first, coefficient);
    ++mine, ++theirs;
  }
  sum.terms.append(mine, terms.end());
  sum.terms.append(theirs, other.terms.end());
  return sum;
}

Form Form::operator*(int64_t factor) const {
  Form product = factor ? *this : Form();
  product.constant *= factor;
  for (auto &term : product.terms)
    term.second *= factor;
  return product;
}

Symbol Symbols::make(Definition definition) {
  definitions.push_back(std::move(definition));
  return definitions.size() - 1;
}

Range Symbols::rangeOf(const Form &form) const {
  // Far beyond any word, and small enough to be added to.
  constexpr __int128 kFar = int64_t{1} << 61;
  __int128 least = form.constant, most = form.constant;
  for (auto [symbol, coefficient] : form.terms) {
    Range own = definitions[symbol].range;
    least += __int128{coefficient} * (coefficient < 0 ? own.most : own.least);
    most += __int128{coefficient} * (coefficient < 0 ? own.least : own.most);
  }
  return {static_cast<int64_t>(std::clamp(least, -kFar, kFar)),
          static_cast<int64_t>(std::clamp(most, -kFar, kFar))};
}

Symbol Symbols::ofValue(uint64_t serial, Range range, bool isInput) {
  auto [entry, isNew] = values.try_emplace(serial);
  if (isNew)
    entry->second = make({.range = range, .isLasting = isInput});
  return entry->second;
}

Symbol Symbols::derive(Operation operation, const Form &lhs, int64_t rhs,
                       llvm::function_ref<Definition(const Form &)> define) {
  auto [entry, isNew] = derived.try_emplace({rhs, operation, lhs}, definitions.size());
  if (isNew) {
    auto isLasting = [&](const auto &term) { return definitions[term.first].isLasting; };
    Definition definition = define(Form::of(entry->second));
    definition.isLasting =
        llvm::all_of(lhs.terms, isLasting) &&
        (operation != Operation::Conjunction || llvm::all_of(kept(rhs).terms, isLasting));
    make(std::move(definition));
  }
  return entry->second;
}

Form Symbols::quotient(const Form &form, int64_t divisor) {
  Form whole(llvm::divideFloorSigned(form.constant, divisor)),
      rest(llvm::mod(form.constant, divisor));
  for (auto [symbol, coefficient] : form.terms) {
    if (coefficient % divisor)
      rest.terms.emplace_back(symbol, coefficient);
    else
      whole.terms.emplace_back(symbol, coefficient / divisor);
  }
  Range range = rangeOf(rest);
  range = {llvm::divideFloorSigned(range.least, divisor),
           llvm::divideFloorSigned(range.most, divisor)};
  if (range.least == range.most)
    return whole + range.least;
  return whole + Form::of(derive(Operation::Quotient, rest, divisor, [&](const Form &own) {
           return Definition{range, {rest - own * divisor, own * divisor + (divisor - 1) - rest}};
         }));
}

Form Symbols::remainder(const Form &form, int64_t divisor) {
  Form rest = form - quotient(form, divisor) * divisor;
  if (Range range = rangeOf(rest); range.least >= 0 && range.most < divisor)
    return rest;
  // In steps, so that the form shows which low bits are known.
  int64_t step = std::gcd(rest.stride(), divisor), low = llvm::mod(rest.constant, step);
  Form steps = Form::of(derive(Operation::Remainder, rest, divisor, [&](const Form &own) {
    return Definition{{0, divisor / step - 1}, {own * step + low - rest, rest - own * step - low}};
  }));
  return steps * step + low;
}

Symbol Symbols::residue(const Form &form, int64_t least) {
  return derive(Operation::Residue, form.wrapped(), least,
                [&](const Form &) { return Definition{{least, least + kWordValues - 1}}; });
}

Form Symbols::conjunction(const Form &lhs, const Form &rhs) {
  return Form::of(derive(Operation::Conjunction, lhs, intern(rhs), [&](const Form &own) {
    return Definition{{0, 1}, {lhs - own, rhs - own, own + 1 - lhs - rhs}};
  }));
}

uint32_t Symbols::keep(const Form &form) {
  llvm::append_range(keptTerms, form.terms);
  forms.emplace_back(form.constant, keptTerms.size());
  return forms.size() - 1;
}

Form Symbols::kept(uint32_t number) const {
  Form form(forms[number].first);
  for (size_t at = forms[number - 1].second; at < forms[number].second; ++at)
    form.terms.push_back(keptTerms[at]);
  return form;
}

uint32_t Symbols::intern(const Form &form) {
  auto [entry, isNew] = interned.try_emplace(form);
  if (isNew)
    entry->second = keep(form);
  return entry->second;
}
