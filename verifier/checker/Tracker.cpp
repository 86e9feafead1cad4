//===- Tracker.cpp - Labels values, and checks each transition ------------===//

#include "verifier/checker/Tracker.h"

using namespace maskc;
using namespace maskc::checker;
using proof::Property;

Word Tracker::make(Word::Kind kind, uint32_t ones) {
  return {.kind = kind == Word::Foreign && program->isForeign ? Word::Public : kind,
          .isRandom = kind == Word::Fresh,
          .ones = ones,
          .maker = now,
          .serial = ++seen->serials};
}

Word Tracker::element(unsigned argument, unsigned share, uint32_t index, unsigned half) {
  const Argument &given = program->arguments[argument];
  Word word = make(given.isPublic ? Word::Public : Word::Shared, lowBits(given.bits) >> 32 * half);
  word.maker = 0;
  word.share = share;
  word.isElement = true;
  word.argument = argument;
  word.half = half;
  word.element = index;
  word.origins = seen->origins.of(argument);
  if (given.modulus)
    word.limit({0, given.modulus - 1});
  for (const Argument &array : program->arguments)
    if (array.length == argument)
      word.limit({0, array.count});
  return word;
}

Held Tracker::join(const Held &one, const Held &other) {
  uint32_t at = std::max(one.at, other.at);
  if (one.word.isCopyOf(other.word) && one.word.hasLabelOf(other.word))
    return {one.word, at};
  bool isInOrder = one.word.kind <= other.word.kind;
  const Word &low = isInOrder ? one.word : other.word, &high = isInOrder ? other.word : one.word;
  Word either = make(high.isPublic()   ? Word::Public
                     : high.isSecret() ? Word::Spent
                                       : Word::Foreign,
                     low.ones | high.ones);
  either.maker = high.maker;
  either.isJoined =
      high.kind == Word::Spent ? low.isJoined || high.isJoined : high.isSecret() && !isShuffling;
  either.isHiding = low.isHiding || high.isHiding;
  Range hull = low.range().hull(high.range()), signedHull = low.interval().hull(high.interval());
  either.limit(high.isPublic() || hull.most - hull.least <= signedHull.most - signedHull.least
                   ? hull
                   : signedHull);
  if (high.kind == Word::Shared)
    either.mostOfLow = std::max(low.mostOfHalf(false), high.mostOfHalf(false));
  if (!high.isShare() || (low.isSecret() && (!low.isShare() || low.share != high.share)))
    return {either, at};
  either.share = high.share;
  either.run = std::max(low.run, high.run);
  either.hasEarlierRuns =
      low.hasEarlierRuns || high.hasEarlierRuns || (low.isSecret() && low.run != high.run);
  either.origins = low.isSecret() ? seen->origins.both(low.origins, high.origins) : high.origins;
  either.isOutput = high.kind != Word::Shared || low.kind == Word::Foreign;
  either.kind = either.isOutput ? Word::Spent : Word::Shared;
  recordDependence(either, low, high);
  return {either, at};
}

uint32_t Tracker::widenedOnes(const Word &word) const {
  uint32_t ones = ~0U << llvm::countr_zero(word.ones);
  for (unsigned bits : program->narrowWidths)
    if (word.kind == Word::Shared && word.ones <= lowBits(bits))
      ones &= lowBits(bits);
  return ones;
}

Word Tracker::another(const Word &word) {
  if (word.kind == Word::Known)
    return word;
  Word other = word;
  ++other.serial;
  return join({word}, {other}).word;
}

bool Tracker::joinElements(const Tracker &other,
                           llvm::function_ref<void(Held &, const Held &)> merge) {
  std::pair before(elementsUsedAlone.size(), hasUsedOpenIndex);
  elementsUsedAlone.insert_range(other.elementsUsedAlone);
  hasUsedOpenIndex |= other.hasUsedOpenIndex;
  for (auto [mine, theirs] : llvm::zip(nextElements, other.nextElements))
    merge(mine, theirs);
  return before != std::pair(elementsUsedAlone.size(), hasUsedOpenIndex);
}

void Tracker::report(StringRef problem, Transition transition) {
  // What follows from an obstacle says nothing of foreign code.
  if (!seen->onlyTiming && (!program->isForeign || seen->obstacle.empty()))
    reportTiming(problem, transition);
}

static void record(Observations::Findings &findings, StringRef problem, Transition transition) {
  constexpr size_t kMostFindings = 1000;
  if (findings.size() < kMostFindings)
    findings.try_emplace({transition.after.at, transition.before ? transition.before->at : 0,
                          transition.state, problem},
                         Finding{problem, transition});
}

void Tracker::reportTiming(StringRef problem, Transition transition) {
  auto isJoined = [&](const Held &held) {
    return held.word.isJoined && (held.word.kind == Word::Spent || (leaf && leaf->isAlone));
  };
  bool isExact = !isMerged && !isJoined(transition.after) &&
                 !(transition.before && isJoined(*transition.before));
  seen->hasExactFinding |= isExact;
  // What follows from a doubtful finding is doubtful too.
  seen->hasMerged |= isMerged = !isExact;
  record(seen->findings, problem, transition);
}

void Tracker::reportLeftover(StringRef problem, Transition transition) {
  if (program->isForeign)
    record(seen->leftovers, problem, transition);
  else
    report(problem, transition);
}

void Tracker::reportExposure(StringRef problem, Transition transition, bool isInRegister) {
  if (program->isForeign)
    seen->isExposed = true;
  else if (isInRegister || !seen->onlyTiming)
    reportTiming(problem, transition);
}

void Tracker::giveUp(const Twine &obstacle, uint32_t address) {
  if (seen->obstacle.empty()) {
    seen->obstacle = obstacle.str();
    seen->obstacleAt = address ? address : now;
  }
}

bool Tracker::admitsAll(ArrayRef<Word> words) const {
  return leaf && (leaf->isAlone || !isUnpacking) &&
         llvm::all_of(words, [&](const Word &word) { return leaf->admits(word); });
}

void Tracker::noteJoin(const Word &first, const Word &second) {
  seen->joinsArguments |= first.origins != second.origins;
  seen->joinsElements |= first.serial != second.serial;
}

Word Tracker::apply(Opcode opcode, const Word &lhs, const Word &rhs) {
  if (lhs.kind == Word::Known && rhs.kind == Word::Known)
    return Word::known(evaluate(opcode, lhs.ones, rhs.ones, 32));
  uint32_t ones = possibleOnes(opcode, lhs, rhs);
  if (opcode == Opcode::And && rhs.kind == Word::Known && ones == lhs.ones)
    return lhs;
  if (lhs.isPublic() && rhs.isPublic()) {
    Word result = applyToPublic(opcode, lhs, rhs);
    if (result.kind == Word::Public && (opcode <= Opcode::Xor || opcode >= Opcode::Shl))
      recordTerm(result, opcode, lhs, rhs);
    // A gate may take a public value for a share, and then x and ~x must be known to be opposites.
    if (leaf && result.kind == Word::Public && program->domainAt(now)) {
      NodeId left = leaf->nodeOf(lhs), node = leaf->apply(opcode, left, leaf->nodeOf(rhs));
      leaf->nodes[result.serial] = node;
    }
    return result;
  }
  if (!lhs.isSecret() && !rhs.isSecret())
    return make(Word::Foreign, ones);
  if (admitsAll({lhs, rhs})) {
    Word result = make(Word::Inner, ones);
    NodeId left = leaf->nodeOf(lhs);
    result.node = leaf->apply(opcode, left, leaf->nodeOf(rhs));
    result.ones &= leaf->graph[result.node].ones;
    if (leaf->isGuessed)
      result.share = Leaf::guessShare(opcode, lhs, rhs);
    return result;
  }
  const Word &first = lhs.isPublic() ? rhs : lhs, &second = rhs.isPublic() ? lhs : rhs;
  if (first.kind != Word::Shared || second.kind != Word::Shared || first.share != second.share) {
    report("are combined where no proof covers it",
           {"the ALU", Held{first, first.maker}, {second, now}});
    return make(Word::Spent, ones);
  }
  noteJoin(first, second);
  Word result = make(Word::Shared, ones);
  result.share = first.share;
  result.origins = seen->origins.both(first.origins, second.origins);
  seen->history.record(result, opcode, lhs, rhs);
  recordTerm(result, opcode, lhs, rhs);
  return result;
}

Word Tracker::mix(ArrayRef<Word> operands) {
  if (leaf && llvm::any_of(operands, std::mem_fn(&Word::isSecret)))
    giveUp("it is not modelled inside a gadget");
  Word result = make(Word::Public);
  for (const Word &operand : operands)
    result = apply(Opcode::Xor, result, operand);
  if (result.kind != Word::Inner)
    recordDependence(result, Word(result));
  return result;
}

void Tracker::limitSignedProduct(const Compute &op, ArrayRef<Word> operands, Word &result) {
  if (result.kind != Word::Shared)
    return;
  if (op.isRoundedProduct)
    seen->history.recordRoundedProduct(result, operands[0], operands[1]);
  else
    result.limit(signedHighWord(operands[0], operands[1], op.fourth ? operands[3] : Word()));
}

Word Tracker::finish(Word result, ArrayRef<Word> operands, bool isLookup) {
  bool isCopy =
      llvm::any_of(operands, [&](const Word &word) { return word.serial == result.serial; });
  if (result.kind == Word::Inner && !isCopy)
    leaf->recordResult(result, operands, program->domainAt(now), isLookup);
  return result;
}

Word Tracker::lookUp(const Word &index, ArrayRef<Word> entries) {
  uint32_t ones = 0;
  for (const Word &entry : entries)
    ones |= entry.ones;
  if (admitsAll(index) && admitsAll(entries)) {
    proof::Node node{.kind = proof::Node::Lookup,
                     .bits = std::max<unsigned>(llvm::bit_width(ones), 1),
                     .operands = {leaf->nodeOf(index)}};
    for (const Word &entry : entries)
      node.operands.push_back(leaf->nodeOf(entry));
    Word result = make(Word::Inner, ones);
    result.node = leaf->graph.add(node);
    return finish(result, index, /*isLookup=*/true);
  }
  if (index.kind == Word::Shared && llvm::all_of(entries, std::mem_fn(&Word::isPublic))) {
    Word result = make(Word::Shared, ones);
    result.share = index.share;
    result.origins = index.origins;
    recordDependence(result, index);
    return result;
  }
  report("indexes memory that is no table of its leaf",
         {"the address bus", std::nullopt, {index, now}});
  return make(Word::Spent, ones);
}

bool Tracker::mayMeet(const Word &first, const Word &second) {
  if (first.isPublic() || second.isPublic() || first.serial == second.serial ||
      (!first.isSecret() && !second.isSecret()))
    return true;
  if (first.kind != Word::Shared || second.kind != Word::Shared)
    return false;
  noteJoin(first, second);
  if (first.share == second.share)
    return true;
  seen->mixesInputs |= reachesEntry(first.origins) && reachesEntry(second.origins);
  return !seen->origins.overlap(first.origins, second.origins);
}

void Tracker::meet(StringRef state, ArrayRef<Held> before, ArrayRef<Word> after) {
  // Against a public value, what the state held shows no more than when it arrived.
  if (before.size() + after.size() < 2 || llvm::all_of(after, std::mem_fn(&Word::isPublic)))
    return;
  SmallVector<Held, 8> all;
  for (const Held &held : before)
    if (!held.word.isPublic())
      all.push_back(held);
  size_t olds = all.size();
  for (const Word &word : after)
    if (!word.isPublic())
      all.push_back({word, now});
  // A random word that only meets itself has not been used, and may still serve a later leaf.
  auto isTheSameMask = [&](const Held &held) {
    return held.word.kind == Word::Fresh && held.word.isCopyOf(all.front().word);
  };
  if (all.size() < 2 || llvm::all_of(all, isTheSameMask))
    return;
  auto words = llvm::map_to_vector<8>(all, [](const Held &held) { return held.word; });
  // Shares of one index may meet anywhere. They need not become inputs of the leaf for that.
  if (leaf && !leaf->isAlone && leaf->areOfOneIndex(words)) {
    for (const Word &word : words)
      noteJoin(words.front(), word);
    return;
  }
  if (admitsAll(words))
    return leaf->recordTransition(words, {state, all.front(), all.back()});
  for (size_t second = std::max<size_t>(olds, 1); second < all.size(); ++second)
    for (size_t first = 0; first < second; ++first)
      if (leaf || !mayMeet(all[first].word, all[second].word))
        if (all[first].word.serial != all[second].word.serial &&
            (all[first].word.isSecret() || all[second].word.isSecret()))
          report("meet", {state, all[first], all[second]});
}

void Tracker::beginLeaf(Property claim, bool isAlone, unsigned flags) {
  if (leaf)
    return giveUp("a leaf begins inside another");
  leaf.emplace(*program, now, claim, isAlone);
  leaf->serial = ++seen->serials;
  leaf->isBuiltin = flags & leakage::kBuiltinLeaf;
  leaf->recombines = flags & leakage::kRecombiningLeaf && claim == Property::PINI;
}

void Tracker::markOutput(const Word &word, unsigned share) {
  if (!leaf || !word.isSecret() || !leaf->admits(word) || share >= program->shares)
    return;
  leaf->nodes[word.serial] = leaf->nodeOf(word);
  // Only a value that is share i and nothing else may pass for it later.
  if (leaf->outputs.try_emplace(word.serial, share, word).first->second.first != share)
    giveUp("one value is two shares of a leaf's outputs");
}

Word Tracker::declassify(const Word &word) {
  if (word.isPublic())
    return word;
  seen->facts.insert({Fact::Declassifies, now});
  if (seen->onlyTiming)
    return make(Word::Public, word.ones);
  if (!leaf || leaf->isAlone || leaf->recombines || !leaf->admits(word))
    giveUp("it declassifies a value outside the gadgets that compose");
  else
    leaf->revealed.push_back(leaf->nodeOf(word));
  return make(Word::Public, word.ones);
}

EndedLeaf Tracker::endLeaf() {
  EndedLeaf ended;
  if (!leaf) {
    giveUp("a leaf ends that has not begun");
    return ended;
  }
  leaf->settleTransitions();
  Property proved = seen->prove(*leaf);
  recordOutputs();
  SmallVector<Origins::Id> groups = leaf->groups(seen->origins);
  Origins::Id origins = seen->origins.of(leaf->address);
  if (proved == Property::SNI && !leaf->isAlone)
    seen->mixesInputs |=
        llvm::count_if(groups, [&](Origins::Id id) { return reachesEntry(id); }) > 1 &&
        !seen->isSniWithOneInput(*leaf);
  else if (!leaf->isAlone)
    for (Origins::Id group : groups)
      origins = seen->origins.both(origins, group);

  for (auto [serial, node] : leaf->nodes)
    if (leaf->graph[node].kind == proof::Node::Random)
      ended.usedRandoms.insert(serial);
  // What a lone leaf gives out may be stored, and no more. Its inputs serve no other leaf.
  uint32_t run = leaf->isAlone ? ++seen->runs : 0;
  for (const auto &[serial, output] : leaf->outputs) {
    Word word = output.second;
    word.kind = leaf->isAlone ? Word::Spent : Word::Shared;
    word.share = output.first;
    word.isElement = word.isRandom = false;
    word.form = 0;
    word.origins = origins;
    word.isOutput = leaf->isAlone;
    word.run = run;
    ended.outputs[serial] = word;
  }
  if (leaf->isAlone)
    useElementsAlone(leaf->inputs);
  leaf.reset();
  return ended;
}

void Tracker::useElementsAlone(ArrayRef<Word> inputs) {
  std::map<unsigned, std::set<Form>> elements;
  for (const Word &input : inputs)
    elements[input.argument].insert(input.hasOpenIndex ? symbols().kept(input.element)
                                                       : Form(input.element));
  for (const auto &[argument, indices] : elements) {
    seen->loneLeafReadsElements |= indices.size() > 1;
    const Form &first = *indices.begin(), &last = *indices.rbegin();
    Form next = constraints.exact(formOf(nextElements[argument].word));
    // The leaf's proof took different forms for different elements.
    bool isNew = first.terms == last.terms && constraints.proves(first - next);
    hasUsedOpenIndex |= !last.isConstant();
    if (!hasUsedOpenIndex) {
      isNew = true;
      for (const Form &index : indices)
        isNew &= elementsUsedAlone.insert({argument, index.constant}).second;
    }
    if (!isNew)
      giveUp("two leaves that do not compose may read one input");
    if (constraints.proves(last - next))
      nextElements[argument] = {wordOf(last + 1)};
    else if (!constraints.proves(next - last - 1))
      nextElements[argument] = {Word::known(~0U)};
  }
}
