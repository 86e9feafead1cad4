//===- Leaf.cpp - One run of a leaf, lifted for the probing engine --------===//

#include "verifier/checker/Leaf.h"

using namespace maskc;
using namespace maskc::checker;
using namespace maskc::proof;

static unsigned widthOf(uint64_t ones) { return std::clamp(llvm::bit_width(ones), 1, 32); }

bool Leaf::admits(const Word &word) const {
  if (word.kind == Word::Shared)
    return !isAlone || word.isElement;
  return word.kind != Word::Foreign && word.kind != Word::Spent;
}

bool Leaf::areOfOneIndex(ArrayRef<Word> words) const {
  const Word *share = llvm::find_if(words, [](auto &word) { return word.kind == Word::Shared; });
  if (share == words.end())
    return false;
  // As an input, a bystander would pass its origins on to the outputs of a PINI leaf. One that
  // comes from two inputs would make SNI count them as one.
  bool hasBystander = llvm::any_of(words, [&](const Word &word) {
    return word.kind == Word::Shared && !nodes.contains(word.serial);
  });
  auto isOfIndex = [&](NodeId id) {
    const Node &node = graph[id];
    return node.kind == Node::Share ? node.share == share->share : node.kind != Node::Random;
  };
  return llvm::all_of(words, [&](const Word &word) {
    if (word.kind == Word::Shared)
      return word.share == share->share;
    return hasBystander && word.kind == Word::Inner &&
           llvm::all_of(graph.cone(word.node), isOfIndex);
  });
}

NodeId Leaf::inputNode(const Word &word) {
  inputs.push_back(word);
  const Argument &argument = program->arguments[word.argument];
  unsigned number = sharings.size();
  if (isAlone)
    number =
        sharingOfElement
            .try_emplace({word.argument, uint64_t{word.hasOpenIndex} << 32 | word.element}, number)
            .first->second;
  if (number == sharings.size()) {
    std::string name =
        !word.isElement ? llvm::formatv("the value made at {0:x}", word.maker).str()
        : argument.count == 1
            ? argument.name
            : argument.name + "[" + (word.hasOpenIndex ? "i" : std::to_string(word.element)) + "]";
    Input input{{name, {}, argument.isBoolean, isAlone ? argument.modulus : 0}, number};
    for (unsigned share = 0; share < program->shares; ++share)
      input.shares.push_back(graph.add({.kind = Node::Share,
                                        .bits = isAlone ? argument.bits : widthOf(word.ones),
                                        .modulus = input.modulus,
                                        .value = number,
                                        .share = share}));
    sharings.push_back(input);
    samples.push_back(word);
  }
  NodeId whole = sharings[number].shares[word.share];
  if (graph[whole].bits <= 32)
    return whole;
  return graph.binary(Opcode::Shr, whole, graph.constant(32 * word.half, 32), widthOf(word.ones));
}

NodeId Leaf::nodeOf(const Word &word) {
  if (word.kind == Word::Known)
    return graph.constant(word.ones, widthOf(word.ones));
  if (word.kind == Word::Inner)
    return word.node;
  if (auto known = nodes.find(word.serial); known != nodes.end())
    return known->second;
  NodeId id = word.kind == Word::Shared
                  ? inputNode(word)
                  : graph.variable(word.kind == Word::Fresh ? Node::Random : Node::Public,
                                   widthOf(word.ones));
  if (word.isSecret())
    held.try_emplace(id, word);
  else
    publics[id] = word;
  return nodes[word.serial] = id;
}

uint8_t Leaf::guessShare(Opcode opcode, const Word &lhs, const Word &rhs) {
  auto indexOf = [](const Word &word) {
    return word.kind == Word::Shared || word.kind == Word::Inner ? word.share : kNoShare;
  };
  uint8_t left = indexOf(lhs), right = indexOf(rhs);
  bool isSum = opcode == Opcode::Xor || opcode == Opcode::Add || opcode == Opcode::Sub;
  return left == right || rhs.isPublic() ? left
         : lhs.isPublic()                ? right
         : !isSum                        ? kNoShare
         : left == kNoShare              ? right
                                         : left;
}

NodeId Leaf::narrowed(NodeId id, unsigned bits) {
  Node node = graph[id];
  if (node.bits <= bits)
    return id;
  if (node.kind != Node::Binary || node.is(Opcode::Rotl))
    return graph.resize(id, bits);
  // The high half of a wide sum adds a carry last. Its random word must be seen to fill the result.
  auto isSum = [](const Node &step) { return step.is(Opcode::Add) || step.is(Opcode::Sub); };
  if (Node inner = graph[node.operands[0]];
      isSum(node) && isSum(inner) && inner.bits > bits && graph[node.operands[1]].ones == 1)
    node.operands[0] = graph.binary(inner.opcode, inner.operands[0], inner.operands[1], bits);
  return graph.binary(node.opcode, node.operands[0], node.operands[1], bits);
}

NodeId Leaf::apply(Opcode opcode, NodeId lhs, NodeId rhs) {
  unsigned left = graph[lhs].bits, right = graph[rhs].bits, bits = 32;
  std::optional<uint64_t> constant = graph.constantOf(rhs);
  if (opcode == Opcode::And && constant && llvm::isMask_64(*constant))
    return narrowed(lhs, widthOf(*constant));
  if (opcode == Opcode::And) {
    bits = std::min(left, right);
    NodeId result = graph.binary(opcode, narrowed(lhs, bits), narrowed(rhs, bits), bits);
    // The graph no longer shows that whoever sees the two words sees the result.
    if (left != right && std::max(lhs, rhs) < result && !constant)
      madeFrom[result].push_back({lhs, rhs});
    return result;
  }
  if (opcode == Opcode::Or || opcode == Opcode::Xor) {
    bits = std::max(left, right);
  } else if (opcode == Opcode::Add) {
    bits = widthOf(graph[lhs].ones + graph[rhs].ones);
  } else if (opcode == Opcode::Shl && constant) {
    bits = widthOf(graph[lhs].ones << *constant % 32);
  } else if (opcode == Opcode::Shr) {
    bits = widthOf(graph[lhs].ones >> constant.value_or(0) % 32);
  } else if (opcode == Opcode::Rotl) {
    lhs = graph.resize(lhs, 32);
  }
  return graph.binary(opcode, lhs, rhs, bits);
}

void Leaf::recordResult(const Word &result, ArrayRef<Word> operands, unsigned domain,
                        bool isLookup) {
  nodes[result.serial] = result.node;
  held.try_emplace(result.node, result);
  llvm::SmallSetVector<NodeId, 4> read;
  for (const Word &operand : operands)
    if (operand.isSecret())
      read.insert(nodeOf(operand));
  if (isLookup)
    read.insert(result.node);
  else if (read.size() == 1 && read.front() < result.node)
    madeFrom[result.node].push_back({read.front()});

  // The scheduler interleaves domains. In a loop, each iteration has domains of its own.
  bool continues = domain == std::exchange(lastDomain, domain);
  hasGoneBack |= result.maker <= std::exchange(lastAddress, result.maker);
  if (!continues && std::exchange(hasGoneBack, false))
    openDomains.clear();
  if (!domain)
    return;
  auto [place, isNew] = openDomains.try_emplace(domain, domains.size());
  if (isNew)
    domains.push_back({{}, {result, result.maker}});
  auto joins = [&](NodeId id) {
    SmallVector<unsigned, 2> &own = domainsOf[id];
    if (llvm::is_contained(llvm::reverse(own), place->second))
      return false;
    own.push_back(place->second);
    return true;
  };
  for (NodeId id : read)
    if (joins(id))
      domains[place->second].sources.insert(id);
  joins(result.node);
}

void Leaf::addTransition(NodeIds values, const Transition &transition) {
  llvm::sort(values);
  values.erase(llvm::unique(values), values.end());
  if (values.size() > 1 && seenTransitions.insert(values).second)
    transitions.emplace_back(values, transition);
}

void Leaf::recordTransition(ArrayRef<Word> words, const Transition &transition) {
  auto shares =
      llvm::filter_to_vector<1>(words, [](auto &word) { return word.kind == Word::Shared; });
  bool isAnchored =
      isBuiltin && claim == Property::PINI && !isAlone && !recombines && !shares.empty() &&
      llvm::all_of(shares, [&](const Word &word) { return word.share == shares.front().share; });
  NodeIds values;
  for (const Word &word : words)
    if (word.isSecret() && (!isAnchored || word.kind != Word::Shared))
      values.push_back(nodeOf(word));
  if (isAnchored)
    anchored.push_back({values, shares, transition});
  else
    addTransition(values, transition);
}

/// A probe that sees one input's share makes PINI give the simulator that index, and so every other
/// share of it. One such input therefore stands for all the shares that a probe sees. That keeps
/// the others, and their origins, out of the leaf, and lets a domain cover the probe.
void Leaf::settleTransitions() {
  for (auto &[values, shares, transition] : std::exchange(anchored, {})) {
    auto isOfIndex = [&](NodeId id) {
      return graph[id].kind == Node::Share && graph[id].share == shares.front().share;
    };
    std::optional<NodeId> standIn;
    for (unsigned place :
         values.empty() ? SmallVector<unsigned, 2>() : domainsOf.lookup(values.front())) {
      const auto &sources = domains[place].sources;
      auto isInside = [&](NodeId id) { return llvm::is_contained(domainsOf[id], place); };
      if (const auto *own = llvm::find_if(sources, isOfIndex);
          own != sources.end() && llvm::all_of(values, isInside))
        standIn = *own;
    }
    // With a declassified sum, a simulator may know a share without being given its index.
    if (standIn && revealed.empty())
      values.push_back(*standIn);
    else
      for (const Word &share : shares)
        values.push_back(nodeOf(share));
    addTransition(values, transition);
  }
}

SmallVector<Origins::Id> Leaf::groups(Origins &origins) const {
  auto isJoined = [&](Origins::Id id) {
    return joinsInputs && origins[id].front() < program->arguments.size();
  };
  SmallVector<Origins::Id> apart;
  for (const Word &input : inputs) {
    Origins::Id merged = input.origins;
    llvm::erase_if(apart, [&](Origins::Id other) {
      bool overlaps =
          origins.overlap(other, input.origins) || (isJoined(other) && isJoined(input.origins));
      merged = overlaps ? origins.both(merged, other) : merged;
      return overlaps;
    });
    apart.push_back(merged);
  }
  return apart;
}

ArrayRef<uint32_t> Leaf::originsBehind(NodeId id, Origins &origins) const {
  Origins::Id all = origins.of(address);
  for (NodeId reached : graph.cone(id))
    if (graph[reached].kind == Node::Share)
      all = origins.both(all, samples[graph[reached].value].origins);
  return origins[all];
}

SmallVector<unsigned> Leaf::groupOfEachSharing(Origins &origins, bool mayBeSni) const {
  // PINI counts the indices of all inputs together.
  if (isAlone || !mayBeSni)
    return llvm::to_vector(llvm::seq<unsigned>(samples.size()));
  SmallVector<Origins::Id> apart = groups(origins);
  return llvm::map_to_vector(samples, [&](const Word &sample) -> unsigned {
    return llvm::find_if(apart,
                         [&](Origins::Id id) { return origins.overlap(id, sample.origins); }) -
           apart.begin();
  });
}

std::string Leaf::transcript(Origins &origins) const {
  std::vector<uint32_t> words;
  auto put = [&](std::initializer_list<uint32_t> numbers, ArrayRef<NodeId> ids = {}) {
    words.insert(words.end(), numbers);
    words.push_back(ids.size());
    llvm::append_range(words, ids);
  };
  auto count = [](const auto &items) { return static_cast<uint32_t>(items.size()); };
  put({address, static_cast<uint32_t>(claim), isAlone, isGuessed, isBuiltin, recombines,
       count(graph), count(sharings), count(domains), count(transitions), count(outputs)},
      revealed);
  put({}, groupOfEachSharing(origins, claim == Property::SNI || !isBuiltin));
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node &node = graph[id];
    put({node.share << 24 | node.bits << 16 | static_cast<uint32_t>(node.opcode) << 8 |
             node.kind << 1 | held.contains(id),
         node.modulus, static_cast<uint32_t>(node.value)},
        node.operands);
    SmallVector<NodeIds, 1> ways = madeFrom.lookup(id);
    put({count(ways)});
    for (const NodeIds &from : ways)
      put({}, from);
  }
  for (const Input &input : sharings)
    put({isAlone && input.isBoolean});
  for (const Domain &domain : domains)
    put({}, domain.sources.getArrayRef());
  for (const NodeIds &values : llvm::make_first_range(transitions))
    put({}, values);
  for (const auto &[serial, output] : outputs)
    put({output.first, nodes.lookup(serial)});
  return {reinterpret_cast<const char *>(words.data()), 4 * words.size()};
}

Lifted Leaf::lift(Origins &origins, bool useDomains, Property property) const {
  Lifted lifted;
  Circuit &circuit = lifted.circuit;
  circuit.graph = graph;
  circuit.shares = program->shares;
  circuit.inputs = sharings;
  circuit.recombines = recombines;
  for (auto [input, group] :
       llvm::zip(circuit.inputs, groupOfEachSharing(origins, property == Property::SNI)))
    input.group = group;

  // For each node, the probes that reveal it.
  std::vector<SmallVector<unsigned, 2>> revealers(graph.size());
  auto addProbe = [&](Probe::Kind kind, ArrayRef<NodeId> values, const Transition &transition) {
    auto tag = static_cast<unsigned>(lifted.transitions.size());
    void *origin = reinterpret_cast<void *>(uintptr_t{transition.after.at});
    circuit.probes.push_back(
        {.kind = kind, .values = NodeIds(values), .origin = origin, .tag = tag});
    lifted.transitions.push_back(transition);
    return tag;
  };
  auto revealingAll = [&](ArrayRef<NodeId> values) {
    std::optional<SmallVector<unsigned, 2>> common;
    for (NodeId value : values) {
      if (graph[value].hidden && !common)
        common = revealers[value];
      else if (graph[value].hidden)
        llvm::erase_if(*common,
                       [&](unsigned tag) { return !llvm::binary_search(revealers[value], tag); });
    }
    return common.value_or(SmallVector<unsigned, 2>());
  };
  for (const Domain &domain : useDomains ? ArrayRef(domains) : ArrayRef<Domain>()) {
    unsigned tag =
        addProbe(Probe::Domain, domain.sources.getArrayRef(), {"", std::nullopt, domain.first});
    for (NodeId source : domain.sources)
      revealers[source].push_back(tag);
  }
  for (NodeId id = 0; id < graph.size(); ++id) {
    SmallVector<unsigned, 2> &own = revealers[id];
    own.append(revealingAll(graph[id].operands));
    for (const NodeIds &from : madeFrom.lookup(id))
      own.append(revealingAll(from));
    if (const auto *word = held.find(id); word != held.end() && own.empty() && graph[id].hidden)
      own.push_back(
          addProbe(Probe::Value, id, {"", std::nullopt, {word->second, word->second.maker}}));
    llvm::sort(own);
    own.erase(llvm::unique(own), own.end());
  }
  for (const auto &[values, transition] : transitions) {
    if (!revealingAll(values).empty())
      continue;
    bool isLoose = llvm::any_of(values, [&](NodeId value) {
      return graph[value].kind != Node::Share || graph[value].share != graph[values.front()].share;
    });
    // To a simulator, a probe on input shares of one index gives just what it takes.
    if (isLoose || isAlone)
      addProbe(Probe::Value, values, transition);
  }

  for (unsigned share = 0; share < circuit.shares; ++share) {
    Probe probe{.kind = Probe::OutputShare, .share = share};
    for (const auto &[serial, output] : outputs)
      if (output.first == share)
        probe.values.push_back(nodes.lookup(serial));
    if (!probe.values.empty())
      circuit.probes.push_back(probe);
  }
  // The caller holds every share of an argument, whether or not this code reads it.
  for (auto [number, input] : llvm::enumerate(isAlone ? ArrayRef(sharings) : ArrayRef<Input>()))
    for (auto [share, node] : llvm::enumerate(input.shares))
      circuit.probes.push_back({.kind = Probe::InputShare,
                                .values = {node},
                                .input = static_cast<unsigned>(number),
                                .share = static_cast<unsigned>(share)});
  return lifted;
}
