//===- MinCut.h - The cheapest way to put each node on one of two sides ---===//

#pragma once

#include "llvm/ADT/BitVector.h"

#include <cstdint>
#include <vector>

namespace maskc {

class MinCut {
public:
  using Node = unsigned;
  static constexpr Node kSource = 0, kSink = 1;
  static constexpr uint64_t kNever = uint64_t{1} << 62;

  Node addNode();
  /// It costs `price` if `from` is on the source's side and `to` on the sink's.
  void charge(Node from, Node to, uint64_t price);
  /// The nodes on the source's side: the fewest, if several cuts cost the same.
  llvm::BitVector solve();

private:
  /// Arcs 2i and 2i + 1 are each other's reverse.
  struct Arc {
    Node to;
    uint64_t room;
  };

  bool findLevels();
  void saturate();

  std::vector<Arc> arcs;
  std::vector<std::vector<unsigned>> outgoing{2};
  /// The distance from the source, counted from 1.
  std::vector<unsigned> levels;
};

} // namespace maskc
