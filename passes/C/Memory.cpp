//===- Memory.cpp - The RAM that the C needs, as far as it is known -------===//

#include "passes/C/Memory.h"

#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

/// For return addresses, the frames of the helpers and a small maskc_rng_fill.
constexpr uint64_t kReserveBytes = 96;

Pools maskc::poolsOf(func::FuncOp function) {
  Pools pools;
  for (unsigned bytes : {8, 4, 2, 1})
    if (Locals pool(function, bytes); pool.bytes)
      pools.try_emplace(bytes, std::move(pool));
  return pools;
}

MemoryNeeds::MemoryNeeds(ModuleOp module) {
  for (memref::GlobalOp table : module.getOps<memref::GlobalOp>())
    tables += sizeBytes(table.getType());
  if (func::FuncOp entry = entryOf(module))
    for (Type type : entry.getArgumentTypes())
      if (auto array = dyn_cast<MemRefType>(type))
        arguments += sizeBytes(array);

  llvm::SetVector<std::pair<Operation *, Operation *>> calls;
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    Frame &frame = frames[function];
    for (const auto &[bytes, pool] : poolsOf(function))
      frame.own += pool.bytes;
    function.walk([&](Operation *op) {
      if (func::FuncOp callee = calleeOf(op))
        calls.insert({function, callee});
    });
  }
  // No chain of calls is longer than there are functions.
  for (size_t round = 0; round < frames.size(); ++round) {
    for (auto [from, to] : calls) {
      Frame &caller = frames[from], &callee = frames[to];
      caller.below = std::max(caller.below, callee.own + callee.below);
      callee.above = std::max(callee.above, caller.own + caller.above);
    }
  }
  for (const Frame &frame : llvm::make_second_range(frames))
    deepest = std::max(deepest, frame.own + frame.below);
}

std::string MemoryNeeds::withStaticData(uint64_t stack) const {
  return llvm::formatv("{0}L + {1}L * MASKC_TABLES_IN_RAM", arguments + stack + kReserveBytes,
                       tables);
}

std::string MemoryNeeds::check() const {
  return llvm::formatv("#if {0} > MASKC_RAM_BYTES\n"
                       "#error \"maskc: this gadget does not fit the RAM (MASKC_RAM_BYTES): its "
                       "arguments take {1} bytes, its arrays {2}, its constant tables {3}, and its "
                       "calls {4}\"\n#endif\n",
                       withStaticData(deepest), arguments, deepest, tables, kReserveBytes);
}

std::string MemoryNeeds::frameCheck(func::FuncOp function) const {
  Frame frame = frames.lookup(function);
  return "MASKC_CHECK_FRAME(" + withStaticData(frame.above + frame.below) + ");";
}
