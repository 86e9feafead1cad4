//===- RoundOrder.cpp - Independent S-boxes next to each other ------------===//
// The *layer* of an S-box is the most that lie on one path to it. Each layer comes as a whole,
// after only what it needs. All else keeps its order.

#include "passes/Bitslice/Rounds.h"

#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

struct Node {
  Operation *op;
  std::optional<Access> access;
  /// The arrays that it uses, other than constant tables.
  SmallVector<Value, 1> arrays;
  /// Those that must come before it.
  SmallVector<size_t> needs;
  unsigned layer = 0, rank = ~0U;
};

/// Nothing moves across what may end the call, or makes a secret public.
bool isBarrier(Operation *op) {
  return anyOpIn(op, [](Operation *inner) {
    return isa<FailOp, func::CallOp, DeclassifyOp, RevealOp>(inner);
  });
}

bool conflict(const Node &first, const Node &second) {
  if (first.access && second.access)
    return (first.access->writes || second.access->writes) &&
           first.access->mayOverlap(*second.access);
  return llvm::any_of(first.arrays, [&](Value array) {
    return llvm::any_of(second.arrays, [&](Value other) { return mayAlias(array, other); });
  });
}

std::vector<Node> graphOf(Block &block) {
  std::vector<Node> nodes;
  DenseMap<Operation *, size_t> numbers;
  SmallVector<size_t> withArrays;
  std::optional<size_t> barrier;
  for (Operation &op : block.without_terminator()) {
    Node node{&op, Access::of(&op)};
    for (Value value : valuesReadBy(&op)) {
      if (auto known = numbers.find(value.getDefiningOp()); known != numbers.end())
        node.needs.push_back(known->second);
      if (isa<MemRefType>(value.getType()) && !value.getDefiningOp<memref::GetGlobalOp>())
        node.arrays.push_back(value);
    }
    if (barrier)
      node.needs.push_back(*barrier);
    if (isBarrier(&op)) {
      llvm::append_range(node.needs, llvm::seq(barrier.value_or(0), nodes.size()));
      barrier = nodes.size();
      withArrays.clear();
    } else if (!node.arrays.empty()) {
      llvm::copy_if(withArrays, std::back_inserter(node.needs),
                    [&](size_t earlier) { return conflict(nodes[earlier], node); });
      withArrays.push_back(nodes.size());
    }
    for (size_t needed : node.needs)
      node.layer = std::max(node.layer, nodes[needed].layer + isSBox(nodes[needed].op));
    numbers[&op] = nodes.size();
    nodes.push_back(std::move(node));
  }
  return nodes;
}

void gatherIn(Block &block) {
  for (Operation &op : block)
    if (isa<scf::IfOp>(op) || isRoundLoop(&op))
      for (Region &region : op.getRegions())
        llvm::for_each(region, gatherIn);
  if (llvm::none_of(block, [](Operation &op) { return isSBox(&op); }))
    return;
  std::vector<Node> nodes = graphOf(block);
  for (Node &node : llvm::reverse(nodes)) {
    if (isSBox(node.op))
      node.rank = 2 * node.layer + 1;
    for (size_t needed : node.needs)
      nodes[needed].rank = std::min(nodes[needed].rank, node.rank & ~1U);
    node.rank &= isSBox(node.op) ? ~0U : ~1U;
  }
  llvm::stable_sort(nodes, [](const Node &lhs, const Node &rhs) { return lhs.rank < rhs.rank; });
  for (const Node &node : nodes)
    node.op->moveBefore(block.getTerminator());
}

} // namespace

void mask::gatherSBoxes(func::FuncOp function) { gatherIn(function.front()); }
