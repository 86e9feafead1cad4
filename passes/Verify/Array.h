//===- Array.h - An array of nodes, by its elements and by whole words ----===//

#pragma once

#include "passes/Verify/Recorder.h"

#include <map>

namespace maskc::proof {

/// `word` as a node that is known to be below q, for places where the compiler guarantees that.
NodeId assumedBelow(Graph &graph, NodeId word, uint32_t q);

class Array {
public:
  enum Start { Zeros, Given, Unwritten };

  /// Without a `group`, each element that is given is a group of inputs of its own.
  Array(Value value, Start start, std::optional<unsigned> group, Graph &graph, Recorder &recorder)
      : value(value), start(start), group(group), graph(graph), recorder(recorder) {}

  MemRefType type() const { return cast<MemRefType>(value.getType()); }
  /// One of run-time length has an element at every index, which can only add to what a probe sees.
  uint64_t length() const {
    return type().hasStaticShape() ? type().getNumElements() : runTimeLength;
  }
  void setLength(uint64_t length) { runTimeLength = length; }
  bool isDefined(uint64_t index) const { return start != Unwritten || written.contains(index); }

  NodeId load(uint64_t index, unsigned row) { return element(index)[row]; }
  void store(uint64_t index, unsigned row, NodeId node);

  /// The elements that have a byte in the word with that `number`.
  llvm::iota_range<uint64_t> elementsIn(uint64_t number) const;
  NodeId loadWord(uint64_t number, unsigned row);
  void storeWord(uint64_t number, unsigned row, NodeId word);

  std::string nameOfElement(uint64_t index) const;
  /// The shares of one element.
  Sharing sharingAt(uint64_t index);
  /// One row of each element that has been read or written.
  NodeIds knownIn(unsigned row) const;

  /// The number of stores so far.
  uint64_t time() const { return stores; }
  /// Stands for stores that are not run. What was stored after `since` stays. Each other element
  /// becomes a new input. In an array of words it becomes the word that was stored last, or another
  /// random word if that is one.
  void forget(uint64_t since);
  /// Also stands for stores that are not run. The elements from `begin` up to `end` become unknown.
  void lose(uint64_t begin, uint64_t end);
  bool isLost(uint64_t index) const;
  /// Zeroes the first `count` elements.
  void wipe(uint64_t count);

  std::vector<Sharing> writtenSharings() const;
  /// Makes outputs of what was given and is left as it was: all that was read, and one other
  /// element.
  void passOnTheRest();

private:
  NodeIds &element(uint64_t index);

  Value value;
  Start start;
  std::optional<unsigned> group;
  Graph &graph;
  Recorder &recorder;
  /// An element that is not here has its first value.
  std::map<uint64_t, NodeIds> elements;
  /// The time of each element's last store.
  std::map<uint64_t, uint64_t> written;
  SmallVector<std::pair<uint64_t, uint64_t>, 0> lost;
  uint64_t stores = 0, wiped = 0, runTimeLength = uint64_t{1} << 34;
  std::optional<NodeId> lastStored, filler;
};

} // namespace maskc::proof
