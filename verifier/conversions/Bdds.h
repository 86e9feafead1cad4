//===- Bdds.h - Reduced, ordered binary decision diagrams -----------------===//

#pragma once

#include "support/LLVM.h"

namespace maskc::proof {

/// Equal functions have equal numbers.
using Bdd = uint32_t;

class Bdds {
public:
  static constexpr Bdd kFalse = 0, kTrue = 1;

  /// Once it is, all its results are meaningless.
  bool isFull() const { return choices.size() > kMostChoices; }

  /// The lowest number is tested first.
  Bdd variable(uint32_t number) { return make(number, kFalse, kTrue); }
  Bdd both(Bdd lhs, Bdd rhs) { return choose(lhs, rhs, kFalse); }
  Bdd differ(Bdd lhs, Bdd rhs) { return choose(lhs, choose(rhs, kFalse, kTrue), rhs); }

  Bdd choose(Bdd condition, Bdd ifSet, Bdd ifClear) {
    if (condition <= kTrue || ifSet == ifClear || isFull())
      return condition ? ifSet : ifClear;
    if (ifSet == kTrue && ifClear == kFalse)
      return condition;
    if (auto known = choices.find({condition, ifSet, ifClear}); known != choices.end())
      return known->second;
    uint32_t top =
        std::min({nodes[condition].variable, nodes[ifSet].variable, nodes[ifClear].variable});
    auto side = [&](bool isSet) {
      auto of = [&](Bdd own) { return nodes[own].variable == top ? nodes[own].sides[isSet] : own; };
      return choose(of(condition), of(ifSet), of(ifClear));
    };
    Bdd low = side(false), result = make(top, low, side(true));
    return choices[{condition, ifSet, ifClear}] = result;
  }

  /// Replaces several variables at once.
  struct Substitution {
    llvm::DenseMap<uint32_t, Bdd> values;
    llvm::DenseMap<Bdd, Bdd> results;
  };

  Bdd substitute(Bdd function, Substitution &with) {
    if (function <= kTrue)
      return function;
    if (auto known = with.results.find(function); known != with.results.end())
      return known->second;
    auto [own, sides] = nodes[function];
    Bdd value = with.values.lookup_or(own, variable(own));
    Bdd low = value == kTrue ? kFalse : substitute(sides[0], with);
    Bdd result = choose(value, value == kFalse ? kFalse : substitute(sides[1], with), low);
    return with.results[function] = result;
  }

  /// The variables that are set in one assignment that satisfies `function`, if there is one.
  llvm::DenseSet<uint32_t> example(Bdd function) const {
    llvm::DenseSet<uint32_t> set;
    while (function > kTrue) {
      const auto &[own, sides] = nodes[function];
      if (sides[0] == kFalse)
        set.insert(own);
      function = sides[sides[0] == kFalse];
    }
    return set;
  }

private:
  static constexpr size_t kMostChoices = 1 << 23;

  struct Node {
    uint32_t variable = ~0U;
    std::array<Bdd, 2> sides{};
  };

  Bdd make(uint32_t variable, Bdd low, Bdd high) {
    if (low == high)
      return low;
    auto [entry, isNew] = ids.try_emplace({variable, low, high}, nodes.size());
    if (isNew)
      nodes.push_back({variable, {low, high}});
    return entry->second;
  }

  std::vector<Node> nodes{Node(), Node()};
  llvm::DenseMap<std::tuple<uint32_t, Bdd, Bdd>, Bdd> ids, choices;
};

} // namespace maskc::proof
