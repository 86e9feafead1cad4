//===- Eliminate.cpp - Removes the randomness that is used once -----------===//

#include "verifier/prover/Eliminate.h"

using namespace maskc;
using namespace maskc::proof;

/// Whether `user` is uniform over its whole range when its operand `id` is uniform over its own.
static bool passesUniformity(const Graph &graph, const Node &user, NodeId id) {
  const Node &random = graph[id];
  if (user.modulus != random.modulus)
    return false;
  if (user.is(Opcode::Add) || user.is(Opcode::Sub) || user.is(Opcode::Xor) ||
      user.kind == Node::Resize)
    return random.bits >= user.bits;
  if (user.kind != Node::Binary || user.operands[0] != id)
    return false;
  std::optional<uint64_t> shift = graph.constantOf(user.operands[1]);
  if (user.is(Opcode::Shr))
    return shift && *shift < 32 && random.bits >= user.bits + *shift;
  return user.is(Opcode::Rotl);
}

void Eliminator::use(NodeId id, NodeId user) {
  for (pending.emplace_back(id, user); !pending.empty();) {
    auto [used, by] = pending.pop_back_val();
    states[used].users ^= by;
    if (states[used].uses++)
      continue;
    touched.push_back(used);
    for (NodeId operand : graph[used].operands)
      pending.emplace_back(operand, used);
  }
}

void Eliminator::release(NodeId id, NodeId user) {
  for (pending.emplace_back(id, user); !pending.empty();) {
    auto [used, by] = pending.pop_back_val();
    State &state = states[used];
    state.users ^= by;
    if (--state.uses == 1 && isUniform(used))
      candidates.push_back(used);
    if (state.uses == 0 && !state.fresh)
      for (NodeId operand : graph[used].operands)
        pending.emplace_back(operand, used);
  }
}

void Eliminator::run(ArrayRef<NodeId> roots) {
  for (NodeId id : touched)
    states[id] = {};
  touched.clear();
  for (NodeId root : roots)
    if (!std::exchange(states[root].observed, true))
      use(root, kObserver);
  llvm::copy_if(touched, std::back_inserter(candidates), [&](NodeId id) { return isUniform(id); });

  while (!candidates.empty()) {
    NodeId id = candidates.pop_back_val(), user = states[id].users;
    if (states[id].uses != 1)
      continue;
    if (user == kObserver) {
      release(id, user);
    } else if (passesUniformity(graph, graph[user], id)) {
      states[user].fresh = true;
      candidates.push_back(user);
      for (NodeId operand : graph[user].operands)
        release(operand, user);
    }
  }
}

void Eliminator::forEachVariable(llvm::function_ref<void(const Node &)> visit) const {
  for (NodeId id : touched)
    if (states[id].uses && graph[id].isVariable())
      visit(graph[id]);
}

Tuple Eliminator::rest(ArrayRef<NodeId> roots) const {
  NodeIds seen =
      llvm::filter_to_vector<4>(roots, [&](NodeId root) { return states[root].uses != 0; });
  return Tuple::copy(graph, seen, [&](NodeId id) { return states[id].fresh; });
}
