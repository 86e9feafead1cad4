//===- Check.cpp - Prove a property of linked code ------------------------===//
// It first follows the code leaf by leaf (Tracker.h), with paths joined and, if that fails, apart.
// If that does not give the property, it lifts the whole entry as one circuit, which is exact, and
// gives a witness, but suits only small programs.

#include "verifier/checker/Check.h"

#include "verifier/checker/Explore.h"
#include "verifier/checker/LeafProver.h"

using namespace maskc;
using namespace maskc::checker;
using proof::Property;
using proof::Verdict;
namespace json = llvm::json;

namespace {

/// One way of following the code, and what came of it.
class Attempt {
public:
  Attempt(const Program &program, const proof::Budget &budget, const Request &request)
      : program(program), proofs(budget, request.patience, request.cache),
        property(request.property),
        leaves(program, proofs, seen, property,
               [this](const Transition &transition) { return describeTransition(transition); }) {
    seen.prove = [this](const Leaf &leaf) { return leaves.prove(leaf); };
  }

  Observations seen;

  Verdict::Kind kind() const {
    if (!seen.findings.empty() || proofs.worst() == Verdict::Leak)
      return Verdict::Leak;
    return seen.obstacle.empty() && whyNotComposed().empty() ? proofs.worst() : Verdict::Undecided;
  }

  bool isFinal() const { return kind() <= Verdict::Cited || isOnlyTooLarge(); }

  /// Whether it was undecided only because probes within the hinted domains were too large to
  /// enumerate, and sampling them showed nothing.
  bool isOnlyTooLarge() const {
    return kind() == Verdict::Undecided && seen.obstacle.empty() && whyNotComposed().empty() &&
           !leaves.hasLooseTransitions && proofs.areAllSampled();
  }

  json::Object describe() {
    json::Array findings;
    // Two of the gadget's own values say more than one of them and whatever was there.
    auto ordered = llvm::to_vector_of<Finding, 0>(llvm::make_second_range(seen.findings));
    std::ranges::stable_partition(ordered, [](const Finding &finding) {
      return !finding.transition.before || finding.transition.before->word.isSecret();
    });
    for (const Finding &finding : ordered) {
      json::Object object = describeTransition(finding.transition);
      object["problem"] = finding.problem;
      findings.push_back(std::move(object));
    }
    json::Array facts;
    for (const Fact &fact : seen.facts) {
      json::Object object{
          {"kind", std::array{"declassifies", "reduced", "fits", "recombines"}[fact.kind]},
          {"address", fact.address}};
      if (fact.kind == Fact::Reduced) {
        object["modulus"] = fact.bound;
        object["builtin"] = fact.isBuiltin;
      } else if (fact.kind == Fact::Fits) {
        object["bits"] = fact.bound;
      }
      facts.push_back(std::move(object));
    }
    json::Object result{{"verdict", proof::nameOf(kind())},
                        {"from_source", std::move(facts)},
                        {"findings", std::move(findings)},
                        {"parts", proofs.parts()},
                        {"only_too_large", isOnlyTooLarge()}};
    if (!seen.obstacle.empty())
      result["obstacle"] = json::Object{{"reason", seen.obstacle}, {"address", seen.obstacleAt}};
    else if (!whyNotComposed().empty())
      result["reason"] = whyNotComposed();
    return result;
  }

private:
  std::string whyNotComposed() const {
    if (seen.onlyTiming)
      return "";
    if (leaves.hasLoneLeaf && (leaves.hasComposedLeaf || seen.joinsArguments ||
                               (seen.joinsElements && seen.loneLeafReadsElements)))
      return "a leaf that is neither SNI nor PINI is mixed with other work";
    if (property == Property::PINI && seen.mixesInputs)
      return "one probe can need different shares of two inputs";
    if (property == Property::SNI && seen.inputReachesOutput)
      return "an input may reach an output without passing an SNI leaf";
    return "";
  }

  std::string nameOfOrigins(Origins::Id id) const {
    SmallVector<std::string> names;
    for (uint32_t origin : seen.origins[id])
      if (origin < program.arguments.size())
        names.push_back(program.arguments[origin].name);
    if (names.size() < seen.origins[id].size())
      names.push_back("a gadget's output");
    return llvm::join(names, " and ");
  }

  std::string nameOfWord(const Word &word) const {
    if (word.kind == Word::Foreign)
      return "what other code left there";
    if (word.isHiding && word.isPublic())
      return "a twiddle mask or a shuffled position";
    if (word.isRandom)
      return "a random word";
    if (word.kind != Word::Shared)
      return word.isPublic() ? "a public value" : "a value inside a gadget";
    if (!word.isElement)
      return llvm::formatv("share {0}, computed from {1}", word.share, nameOfOrigins(word.origins));
    const Argument &argument = program.arguments[word.argument];
    return llvm::formatv(argument.count == 1 ? "share {0} of {1}" : "share {0} of {1}[{2}]",
                         word.share, argument.name, word.element);
  }

  json::Object describeTransition(const Transition &transition) const {
    json::Array values;
    for (const std::optional<Held> &held : {transition.before, std::optional(transition.after)})
      if (held)
        values.push_back(json::Object{{"value", nameOfWord(held->word)},
                                      {"address", held->at},
                                      {"made_at", held->word.maker}});
    return json::Object{{"state", transition.state.str()}, {"values", std::move(values)}};
  }

  const Program &program;
  proof::Proofs proofs;
  Property property;
  LeafProver leaves;
};

json::Object checkEntry(const Program &program, const leakage::Model &model,
                        const Request &request) {
  // With findings in hand, the exact proof is only a chance to overrule them or to add a witness.
  constexpr double kSecondsForWitness = 5;
  proof::Budget budget = proof::Budget::of(request.seconds, request.mebibytes);
  std::optional<Attempt> byLeaves;
  bool hasBlurred = false, hasComparedChoice = false;
  for (Way way : {Way::Joined, Way::ByCases, Way::Apart}) {
    if ((way == Way::ByCases && !hasComparedChoice) || (way == Way::Apart && !hasBlurred))
      continue;
    Observations &seen = byLeaves.emplace(program, budget, request).seen;
    seen.onlyTiming = request.onlyTiming;
    exploreEntry(program, model, budget, way, seen);
    if (byLeaves->isFinal())
      return byLeaves->describe();
    hasBlurred = seen.hasBlurred;
    hasComparedChoice = seen.hasComparedChoice;
  }

  if (request.onlyTiming)
    return byLeaves->describe();
  if (byLeaves->kind() == Verdict::Leak || byLeaves->seen.hasTooManyPaths)
    budget.deadline = std::min(budget.deadline, proof::Budget::after(kSecondsForWitness));
  Attempt whole(program, budget, request);
  exploreEntry(program, model, budget, Way::AsOneLeaf, whole.seen);
  return whole.kind() == Verdict::Undecided ? byLeaves->describe() : whole.describe();
}

} // namespace

json::Object checker::check(const Program &program, const leakage::Model &model, Request request) {
  json::Object result{{"model", model.name}, {"entry", checkEntry(program, model, request)}};
  if (program.randomData && !request.onlyTiming) {
    request.property = Property::Probing;
    request.cache = "";
    Attempt fill(program, proof::Budget::of(request.seconds, request.mebibytes), request);
    exploreFill(program, model, fill.seen);
    result["random_source"] = fill.describe();
  }
  return result;
}
