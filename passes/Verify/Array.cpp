//===- Array.cpp - An array of nodes, by its elements and by whole words --===//

#include "passes/Verify/Array.h"

#include "passes/Verify/Leaves.h"

using namespace maskc;
using namespace maskc::proof;
using namespace maskc::mask;

NodeId proof::assumedBelow(Graph &graph, NodeId word, uint32_t q) {
  unsigned bits = llvm::bit_width(q);
  return graph[word].most < q ? graph.resize(word, bits)
                              : graph.binary(Opcode::Mul, word, graph.constant(1, bits), bits, q);
}

std::string Array::nameOfElement(uint64_t index) const {
  std::string name = sourceNameOf(value);
  return length() == 1 ? name : name + "[" + std::to_string(index) + "]";
}

NodeIds &Array::element(uint64_t index) {
  NodeIds &nodes = elements[index];
  if (!nodes.empty())
    return nodes;
  Type own = type().getElementType();
  if (isLost(index))
    nodes = recorder.newUnknown(own);
  else if (filler && index >= wiped)
    nodes = {graph[*filler].kind == Node::Random ? graph.add(graph[*filler]) : *filler};
  else if (start == Given && index >= wiped)
    nodes = recorder.newInput(own, nameOfElement(index), group ? *group : recorder.newGroup());
  else
    nodes.assign(rowCount(type()), graph.constant(0, bitsOf(own)));
  return nodes;
}

void Array::store(uint64_t index, unsigned row, NodeId node) {
  element(index)[row] = node;
  written[index] = ++stores;
  lastStored = node;
}

Sharing Array::sharingAt(uint64_t index) {
  return sharingOf(nameOfElement(index), element(index), type().getElementType());
}

NodeIds Array::knownIn(unsigned row) const {
  return llvm::map_to_vector<4>(elements, [&](const auto &entry) { return entry.second[row]; });
}

void Array::forget(uint64_t since) {
  std::erase_if(written, [&](const auto &entry) { return entry.second <= since; });
  std::erase_if(elements, [&](const auto &entry) { return !written.contains(entry.first); });
  wiped = 0;
  if (isa<WordType>(type().getElementType()))
    filler = lastStored;
  else
    start = Given;
}

void Array::lose(uint64_t begin, uint64_t end) {
  elements.erase(elements.lower_bound(begin), elements.lower_bound(end));
  written.erase(written.lower_bound(begin), written.lower_bound(end));
  lost.emplace_back(begin, end);
}

bool Array::isLost(uint64_t index) const {
  return llvm::any_of(lost, [&](auto own) { return own.first <= index && index < own.second; });
}

void Array::wipe(uint64_t count) {
  elements.erase(elements.begin(), elements.lower_bound(count));
  written.erase(written.begin(), written.lower_bound(count));
  wiped = std::max(wiped, count);
}

llvm::iota_range<uint64_t> Array::elementsIn(uint64_t number) const {
  uint64_t bytes = elementBytes(type()), length = this->length();
  return llvm::seq(std::min(4 * number / bytes, length),
                   std::min(llvm::divideCeil(4 * number + 4, bytes), length));
}

NodeId Array::loadWord(uint64_t number, unsigned row) {
  uint64_t bytes = elementBytes(type());
  if (bytes > 4)
    return graph.binary(Opcode::Shr, load(number / 2, row), graph.constant(number % 2 * 32, 32),
                        32);
  NodeId word = graph.constant(0, 32);
  for (uint64_t index : elementsIn(number)) {
    NodeId shift = graph.constant(index * bytes % 4 * 8, 32);
    word =
        graph.binary(Opcode::Or, word, graph.binary(Opcode::Shl, load(index, row), shift, 32), 32);
  }
  return word;
}

void Array::storeWord(uint64_t number, unsigned row, NodeId word) {
  Type own = type().getElementType();
  uint64_t bytes = elementBytes(type());
  unsigned bits = bitsOf(own);
  for (uint64_t index : elementsIn(number)) {
    NodeId node;
    if (bytes > 4) {
      unsigned shift = number % 2 * 32;
      NodeId others = graph.constant(~(lowBits(32) << shift), bits);
      node = graph.binary(Opcode::Or, graph.binary(Opcode::And, load(index, row), others, bits),
                          graph.binary(Opcode::Shl, word, graph.constant(shift, 32), bits), bits);
    } else {
      node = graph.binary(Opcode::Shr, word, graph.constant(index * bytes % 4 * 8, 32), bits);
    }
    store(index, row, modulusOf(own) ? assumedBelow(graph, node, *modulusOf(own)) : node);
  }
}

void Array::passOnTheRest() {
  uint64_t untouched = 0;
  for (uint64_t before = 1; before != untouched;) {
    before = untouched;
    untouched += elements.contains(untouched);
    for (auto [begin, end] : lost)
      untouched = begin <= untouched ? std::max(untouched, end) : untouched;
  }
  if (untouched < length())
    element(untouched);
  for (uint64_t index : llvm::make_first_range(elements))
    written.try_emplace(index, stores);
}

std::vector<Sharing> Array::writtenSharings() const {
  std::vector<Sharing> sharings;
  if (SharingType sharing = sharingIn(type()))
    for (uint64_t index : llvm::make_first_range(written))
      sharings.push_back(sharingOf(nameOfElement(index), elements.at(index), sharing));
  return sharings;
}
