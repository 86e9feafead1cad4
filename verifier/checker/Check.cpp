//===- Check.cpp - Prove a property of linked code ------------------------===//
// It tries the ways of Explore.h in turn. The last lifts the whole entry as one circuit, which is
// exact, and gives a witness, but suits only small programs.

#include "verifier/checker/Check.h"

#include "verifier/checker/Explore.h"
#include "verifier/checker/LeafProver.h"
#include "llvm/Support/SaveAndRestore.h"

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
      : program(program), proofs(budget, request.seconds, request.cache),
        property(request.property),
        leaves(program, proofs, seen, property,
               [this](const Transition &transition) { return describeTransition(transition); }) {
    seen.prove = [this](Leaf &leaf) { return leaves.prove(leaf); };
    seen.isSniWithOneInput = [this](Leaf &leaf) { return leaves.isSniWithOneInput(leaf); };
  }

  Observations seen;

  bool isSuspect() const { return !seen.findings.empty() || proofs.worst() == Verdict::Leak; }
  /// Without hints, labels find fault with every gadget, so only a circuit shows a leak.
  bool isLeak() const {
    if (program.isForeign && !seen.onlyTiming)
      return isWhole && isSuspect();
    return seen.findings.empty() ? isSuspect() && !seen.hasMerged : seen.hasExactFinding;
  }
  bool isWhole = false;

  Verdict::Kind kind() const {
    if (isLeak())
      return Verdict::Leak;
    return !isSuspect() && seen.obstacle.empty() && whyNotComposed().empty() ? proofs.worst()
                                                                             : Verdict::Undecided;
  }

  bool isFinal() const { return kind() == Verdict::Proved; }

  /// Where it first went wrong, or else the entry.
  uint32_t stuckAt() const {
    if (!seen.findings.empty())
      return seen.findings.begin()->second.transition.after.at;
    return seen.obstacle.empty() ? program.entry : seen.obstacleAt;
  }

  json::Array describe(const Observations::Findings &all) const {
    json::Array findings;
    // Two of the gadget's own values say more than one of them and whatever was there.
    auto ordered = llvm::to_vector_of<Finding, 0>(llvm::make_second_range(all));
    std::ranges::stable_partition(ordered, [](const Finding &finding) {
      return !finding.transition.before || finding.transition.before->word.isSecret();
    });
    for (const Finding &finding : ordered) {
      json::Object object = describeTransition(finding.transition);
      object["problem"] = finding.problem;
      if (uint32_t cycles = finding.transition.after.word.ones;
          cycles && finding.transition.state == kPrimask)
        object["cycles"] = cycles;
      findings.push_back(std::move(object));
    }
    return findings;
  }

  json::Object describe() {
    json::Array facts;
    for (const Fact &fact : seen.facts) {
      json::Object object{{"kind", std::array{"declassifies", "converts"}[fact.kind]},
                          {"address", fact.address}};
      if (fact.modulus)
        object["modulus"] = fact.modulus;
      facts.push_back(std::move(object));
    }
    json::Object result{
        {"verdict", proof::nameOf(kind())},
        {"from_source", std::move(facts)},
        {"findings", program.isForeign && !isLeak() ? json::Array() : describe(seen.findings)},
        {"parts", proofs.parts()}};
    if (program.isForeign) {
      result["leftovers"] = describe(seen.leftovers);
      result["masks_interrupts"] = !seen.isExposed;
    }
    if (!seen.obstacle.empty() && (isLeak() || !isSuspect()))
      result["obstacle"] = json::Object{{"reason", seen.obstacle}, {"address", seen.obstacleAt}};
    else if (!whyNotComposed().empty())
      result["reason"] = whyNotComposed();
    return result;
  }

private:
  std::string whyNotComposed() const {
    if (isSuspect() && !isLeak())
      return program.isForeign
                 ? "it could not be split into gadgets, and is too large to prove as one circuit"
                 : "what it found may be a mix of two paths, and there are too many to follow each "
                   "alone";
    if (seen.hasTooManyPaths)
      return "it has too many paths that depend on public inputs";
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
    if (word.isOfGenerator)
      return "a word of the generator's state";
    if (word.isRandom)
      return "a random word";
    if (word.kind != Word::Shared)
      return word.isPublic() ? "a public value" : "a value inside a gadget";
    if (!word.isElement)
      return llvm::formatv("share {0}, computed from {1}", word.share, nameOfOrigins(word.origins));
    const Argument &argument = program.arguments[word.argument];
    if (word.hasOpenIndex)
      return llvm::formatv("share {0} of {1}[i]", word.share, argument.name);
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
  auto attempt = [&](Way way) {
    auto own = std::make_unique<Attempt>(program, budget, request);
    own->seen.onlyTiming = request.onlyTiming;
    own->isWhole = way == Way::AsOneLeaf;
    if (program.recombines && !request.onlyTiming && !own->isWhole)
      own->seen.conversions.emplace(program.shares);
    exploreEntry(program, model, budget, way, own->seen);
    return own;
  };
  std::unique_ptr<Attempt> best = attempt(Way::Summarised);
  if (best->isFinal())
    return best->describe();
  if (program.isForeign && !request.onlyTiming) {
    // A guess that fails says nothing, so it must leave time for the whole.
    llvm::SaveAndRestore shorter(budget.deadline, proof::Budget::after(request.seconds / 3));
    best = attempt(Way::Split);
    if (best->kind() == Verdict::Proved)
      return best->describe();
  } else {
    for (Way way : {Way::Unrolled, Way::Apart}) {
      if (best->isLeak() ||
          !(way == Way::Unrolled ? best->seen.hasSummarised : best->seen.hasMerged))
        continue;
      std::unique_ptr<Attempt> next = attempt(way);
      if (next->isFinal())
        return next->describe();
      if (next->isLeak() || !(next->seen.hasTooManyPaths || budget.isSpent()))
        best = std::move(next);
    }
  }
  if (request.onlyTiming)
    return best->describe();
  if (!program.isForeign && (best->isSuspect() || best->seen.hasMerged))
    budget.deadline = std::min(budget.deadline, proof::Budget::after(kSecondsForWitness));
  std::unique_ptr<Attempt> whole = attempt(Way::AsOneLeaf);
  if (!program.isForeign)
    return (whole->kind() == Verdict::Undecided ? best : whole)->describe();
  json::Object result = whole->describe();
  result["not_split_at"] = json::Object{{"address", best->stuckAt()}};
  return result;
}

} // namespace

json::Object checker::check(const Program &program, const leakage::Model &model, Request request) {
  json::Object result{{"model", model.name}, {"entry", checkEntry(program, model, request)}};
  if (program.randomData && !request.onlyTiming) {
    request.property = Property::Probing;
    request.cache = "";
    proof::Budget budget = proof::Budget::of(request.seconds, request.mebibytes);
    Attempt fill(program, budget, request);
    exploreFill(program, model, budget, fill.seen);
    result["random_source"] = fill.describe();
  }
  return result;
}
