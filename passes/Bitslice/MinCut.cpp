//===- MinCut.cpp - Dinitz's maximum flow ---------------------------------===//

#include "passes/Bitslice/MinCut.h"

#include <algorithm>

using namespace maskc;

MinCut::Node MinCut::addNode() {
  outgoing.emplace_back();
  return outgoing.size() - 1;
}

void MinCut::charge(Node from, Node to, uint64_t price) {
  outgoing[from].push_back(arcs.size());
  arcs.push_back({to, price});
  outgoing[to].push_back(arcs.size());
  arcs.push_back({from, 0});
}

bool MinCut::findLevels() {
  levels.assign(outgoing.size(), 0);
  levels[kSource] = 1;
  std::vector<Node> queue{kSource};
  for (size_t next = 0; next < queue.size(); ++next) {
    for (unsigned number : outgoing[queue[next]]) {
      if (const Arc &arc = arcs[number]; arc.room && !levels[arc.to]) {
        levels[arc.to] = levels[queue[next]] + 1;
        queue.push_back(arc.to);
      }
    }
  }
  return levels[kSink] != 0;
}

/// Fills every shortest path. A path can be as long as the program, so this does not recurse.
void MinCut::saturate() {
  std::vector<size_t> tried(outgoing.size());
  std::vector<unsigned> path;
  while (!path.empty() || tried[kSource] < outgoing[kSource].size()) {
    Node here = path.empty() ? kSource : arcs[path.back()].to;
    if (here == kSink) {
      uint64_t amount = kNever;
      for (unsigned number : path)
        amount = std::min(amount, arcs[number].room);
      for (unsigned number : path) {
        arcs[number].room -= amount;
        arcs[number ^ 1].room += amount;
      }
      path.clear();
    } else if (tried[here] == outgoing[here].size()) {
      levels[here] = 0;
      path.pop_back();
    } else if (unsigned number = outgoing[here][tried[here]];
               arcs[number].room && levels[arcs[number].to] == levels[here] + 1) {
      path.push_back(number);
    } else {
      ++tried[here];
    }
  }
}

llvm::BitVector MinCut::solve() {
  while (findLevels())
    saturate();
  llvm::BitVector reached(levels.size());
  for (size_t node = 0; node < levels.size(); ++node)
    reached[node] = levels[node] != 0;
  return reached;
}
