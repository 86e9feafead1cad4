//===- Constraints.cpp - What the branches of a path say of the symbols ---===//

#include "verifier/checker/Constraints.h"

#include "verifier/checker/Elimination.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace maskc;
using namespace maskc::checker;

/// Beyond this, products of a form's numbers could overflow.
constexpr int64_t kLargest = int64_t{1} << 40;

static bool isModest(const Form &form) {
  return std::abs(form.constant) < kLargest &&
         llvm::all_of(form.terms, [](auto term) { return std::abs(term.second) < kLargest; });
}

Form Constraints::simplified(const Form &form) const {
  if (equalities.empty())
    return form;
  return form.substituted([&](Symbol symbol) -> const Form * {
    auto found = equalities.find(symbol);
    if (found == equalities.end())
      return nullptr;
    int64_t most = kLargest * 1024 / std::abs(form.coefficientOf(symbol));
    bool fits =
        std::abs(found->second.constant) < most &&
        llvm::all_of(found->second.terms, [&](auto term) { return std::abs(term.second) < most; });
    return fits ? &found->second : nullptr;
  });
}

SmallVector<Form> Constraints::around(const Form &form, llvm::SmallSetVector<Symbol, 8> &reached,
                                      bool &isConstrained) const {
  constexpr size_t kMostSymbols = 10;
  SmallVector<Form> found;
  if (current.size() != constraints.size())
    current = llvm::to_vector_of<Form, 0>(
        llvm::map_range(constraints, [&](const Form &own) { return simplified(own); }));
  llvm::SmallBitVector isTaken(constraints.size());
  auto take = [&](Form constraint) {
    reached.insert_range(llvm::make_first_range(constraint.terms));
    found.push_back(std::move(constraint));
  };
  reached.insert_range(llvm::make_first_range(form.terms));
  for (size_t next = 0; next < reached.size(); ++next) {
    Symbol symbol = reached[next];
    const Symbols::Definition &own = (*symbols)[symbol];
    found.append({Form::of(symbol) - own.range.least, Form(own.range.most) - Form::of(symbol)});
    bool isNear = next < kMostSymbols;
    for (const Form &constraint : isNear ? ArrayRef(own.constraints) : ArrayRef<Form>()) {
      take(simplified(constraint));
      isConstrained |= found.back() != constraint;
    }
    for (size_t number = constraints.size(); number--;) {
      if (const Form &constraint = current[number]; !isTaken[number] &&
                                                    (isNear || constraint.terms.size() == 1) &&
                                                    constraint.coefficientOf(symbol)) {
        isTaken[number] = isConstrained = true;
        take(constraint);
      }
    }
  }
  return found;
}

/// With fractions allowed, a guarded constraint says almost nothing, so each case is solved apart.
static Range boundsByCases(const Form &form, ArrayRef<Form> system, ArrayRef<Symbol> selectors) {
  if (selectors.empty())
    return boundsUnder(form, system);
  Range all{1, 0};
  for (int side : {0, 1}) {
    auto pinned = [&](const Form &own) { return own.substituted(selectors.front(), side); };
    Range own =
        boundsByCases(pinned(form), llvm::map_to_vector(system, pinned), selectors.drop_front());
    all = own.isEmpty() ? all : all.isEmpty() ? own : all.hull(own);
  }
  return all;
}

Range Constraints::bounds(const Form &given) const {
  constexpr size_t kMostCaseSplits = 3;
  Form form = simplified(given);
  if (form.isConstant() || (constraints.empty() && form.terms.size() == 1))
    return symbols->rangeOf(form);
  llvm::SmallSetVector<Symbol, 8> reached;
  bool isConstrained = false;
  SmallVector<Form> system = around(form, reached, isConstrained);
  // The range of a symbol already says all that its definition does.
  if (!isConstrained && (form.terms.size() == 1 || system.size() == 2 * reached.size()))
    return symbols->rangeOf(form);
  auto selectors =
      llvm::filter_to_vector(reached, [&](Symbol own) { return (*symbols)[own].isSelector; });
  selectors.truncate(std::min(selectors.size(), kMostCaseSplits));
  return boundsByCases(form, system, selectors).within(symbols->rangeOf(form));
}

bool Constraints::proves(const Form &constraint) const {
  if (symbols->rangeOf(constraint).least >= 0)
    return true;
  Range range = bounds(constraint);
  return range.least >= 0 || range.isEmpty();
}

Form Constraints::exact(const Form &given, int64_t least) const {
  Form form = simplified(given).wrapped();
  auto shifted = [&](const Form &own, Range range) -> std::optional<Form> {
    int64_t window = llvm::divideFloorSigned(range.least - least, kWordValues) * kWordValues;
    return range.most - least - window < kWordValues ? std::optional(own - window) : std::nullopt;
  };
  // A symbol that a branch has narrowed may be a part of the form, as an index is of an address.
  for (const auto &[old, value] : renamed) {
    auto [symbol, coefficient] = old.terms.back();
    int64_t times = form.coefficientOf(symbol) / coefficient;
    Form rest = (form - old * times).wrapped();
    if (times && rest.terms.size() + old.terms.size() == form.terms.size())
      form = simplified(rest + value * times).wrapped();
  }
  if (std::optional<Form> found = shifted(form, symbols->rangeOf(form)))
    return *found;
  return shifted(form, bounds(form)).value_or(Form::of(symbols->residue(form, least)));
}

void Constraints::rename(const Form &form, const Form &value) {
  if (Form old = simplified(form).wrapped();
      !old.isConstant() && !(old - value).isConstant() && !renamed.contains(old))
    renamed.insert_or_assign(old, value);
}

void Constraints::add(const Form &given) {
  current.clear();
  Form constraint = tightened(given);
  auto same =
      llvm::find_if(constraints, [&](const Form &own) { return own.terms == constraint.terms; });
  if (same != constraints.end())
    same->constant = std::min(same->constant, constraint.constant);
  else if (isModest(constraint) && symbols->rangeOf(constraint).least < 0)
    constraints.push_back(constraint);
}

bool Constraints::assume(const Form &given) {
  Form constraint = tightened(simplified(given));
  Range before = bounds(constraint);
  if (before.most < 0 || before.isEmpty())
    return false;
  if (before.least >= 0 && before.most > 0) {
    // An input outlives the symbols that this may follow from.
    if (constraint.terms.size() == 1 && (*symbols)[constraint.terms.front().first].isLasting)
      add(constraint);
    return true;
  }
  add(constraint);
  // A query on their operands would not find these.
  for (Symbol symbol : llvm::make_first_range(constraint.terms))
    for (const Form &own : (*symbols)[symbol].constraints)
      add(own);
  if (before.most > 0)
    return true;

  add(constraint * -1);
  auto newest = llvm::find_if(llvm::reverse(constraint.terms),
                              [](auto term) { return std::abs(term.second) == 1; });
  if (newest == constraint.terms.rend() || equalities.contains(newest->first) ||
      !isModest(constraint))
    return true;
  auto [symbol, sign] = *newest;
  // Once it is replaced, nothing else leads to its range.
  Range range = (*symbols)[symbol].range;
  Form value = Form::of(symbol) - constraint * sign;
  add(value - range.least);
  add(Form(range.most) - value);
  equalities[symbol] = value;
  current.clear();
  for (auto &[own, older] : equalities)
    if (own != symbol)
      older = simplified(older);
  return true;
}

void Constraints::forget(ArrayRef<Form> live) {
  llvm::SmallSetVector<Symbol, 8> kept;
  for (const Form &form : live)
    for (const Form &own : {form, simplified(form)})
      kept.insert_range(llvm::make_first_range(own.terms));
  for (size_t next = 0; next < kept.size(); ++next) {
    const Symbols::Definition &definition = (*symbols)[kept[next]];
    for (const Form &own : definition.constraints)
      kept.insert_range(llvm::make_first_range(own.terms));
    if (definition.chosenBy)
      kept.insert(*definition.chosenBy);
  }
  auto isDeadSymbol = [&](Symbol own) {
    return own >= firstToForget && !(*symbols)[own].isLasting && !kept.contains(own);
  };
  auto isDead = [&](const Form &form) {
    return llvm::any_of(llvm::make_first_range(form.terms), isDeadSymbol);
  };
  // A branch on several conditions at once settles their selectors, but gives no equality.
  std::map<Symbol, Range> sides;
  for (const Form &constraint : constraints)
    for (Symbol own : llvm::make_first_range(constraint.terms))
      if ((*symbols)[own].isSelector && isDeadSymbol(own) && !sides.contains(own))
        sides[own] = bounds(Form::of(own));
  current.clear();
  for (Form &constraint : constraints) {
    if (!isDead(constraint))
      continue;
    for (auto [selector, side] : sides)
      if (side.least == side.most)
        constraint = constraint.substituted(selector, side.least);
    constraint = tightened(simplified(constraint));
  }
  std::erase_if(constraints, [&](const Form &own) { return isDead(own) || own.isConstant(); });
  std::erase_if(equalities, [&](const auto &own) { return isDead(Form::of(own.first)); });
  std::erase_if(renamed, [&](const auto &own) { return isDead(own.first); });
}

void Constraints::assumeWhere(Symbol selector, bool side, const Form &constraint, int64_t least) {
  constexpr ptrdiff_t kMostGuarded = 32, kMostOfSelector = 12;
  auto isOwn = [&](const Form &own) { return own.coefficientOf(selector) != 0; };
  // One join of very different paths must not push out all that earlier ones have kept.
  if (least <= -kLargest || llvm::count_if(constraints, isOwn) >= kMostOfSelector)
    return;
  Form elsewhere = side ? Form(1) - Form::of(selector) : Form::of(selector);
  add(constraint + elsewhere * -std::min<int64_t>(least, 0));
  auto isGuarded = [&](const Form &own) {
    return own.terms.size() > 1 && llvm::any_of(own.terms, [&](auto term) {
             return (*symbols)[term.first].isSelector && !equalities.contains(term.first);
           });
  };
  if (llvm::count_if(constraints, isGuarded) > kMostGuarded)
    constraints.erase(llvm::find_if(constraints, isGuarded));
}

Constraints Constraints::join(const Constraints &one, const Constraints &other,
                              std::optional<Symbol> selector) {
  Constraints either(*one.symbols);
  for (const auto &equality : one.equalities)
    if (llvm::is_contained(other.equalities, equality))
      either.equalities.insert(equality);
  either.firstToForget = std::min(one.firstToForget, other.firstToForget);
  for (bool side : {false, true}) {
    const Constraints &own = side ? other : one, &rest = side ? one : other;
    for (const Form &constraint : own.constraints) {
      Range there =
          llvm::is_contained(rest.constraints, constraint) ? Range{0, 0} : rest.bounds(constraint);
      int64_t least = there.isEmpty() ? 0 : std::min<int64_t>(there.least, 0);
      either.add(constraint - least);
      if (selector && least < 0)
        either.assumeWhere(*selector, side, constraint, least);
    }
  }
  for (const auto &pair : one.renamed)
    if (llvm::is_contained(other.renamed, pair))
      either.renamed.insert(pair);
  return either;
}

std::optional<std::pair<Form, int64_t>> Constraints::difference(const Constraints &one,
                                                                const Constraints &other) {
  for (const auto &[symbol, value] : llvm::reverse(one.equalities))
    if (Form there = other.simplified(Form::of(symbol) - value);
        there.isConstant() && there.constant)
      return std::pair(Form::of(symbol) - value, there.constant);
  return std::nullopt;
}
