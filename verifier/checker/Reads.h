//===- Reads.h - The instructions that take a word from the generator -----===//
// Paths are not joined inside a leaf, so a fork at each poll would be too many. A read is instead
// known by its instructions, and is one step:
//
//         ldr t, [lr, #status];  subs t, t, #ready;  bne late
//   back: ldr word, [lr, #data]
//         ldr t, [lr, #status];  ands t, t, lr;      bne failure
//
//   late: ldr t, [sp, #primask] (if any);  bl wait
//         ldr t, [lr, #status];  subs t, t, #ready;  bne failure;  b back;  nop
//
// The function `wait` is followed alone, from the worst state that it may be called in. If it
// gives every register back and leaves the hidden states public, then the path through `late`
// has only transitions that the straight one has too.

#pragma once

#include "verifier/checker/Core.h"

namespace maskc::checker {

/// The state that findings on a read itself name.
constexpr StringRef kGenerator = "the generator";

struct Read {
  std::array<const Instruction *, 7> straight;
  /// The registers t and word.
  unsigned scratch, word;
  uint32_t wait, failure;
  std::optional<uint32_t> primaskAt;
  /// At most, from `bne late` to `back`, without those of `wait`.
  int64_t cyclesAside;

  /// Nothing unless it is one, when lr holds `base`.
  static std::optional<Read> at(const Program &program, uint32_t address, uint32_t base);
};

/// What a call of a read's `wait` does.
struct Wait {
  /// What it is called with.
  struct Call {
    uint32_t function, base;
    unsigned scratch;
    /// Bit i is set if register i may hold anything but a public value.
    uint32_t secrets;
    /// Whether interrupts are masked, and `scratch` holds the caller's PRIMASK.
    bool isMasked, hasPrimask;

    auto operator<=>(const Call &) const = default;
  };

  Wait(const Program &program, const leakage::Model &model, const Call &call, bool onlyTiming);

  /// The most cycles with interrupts masked: up to its first window, after its last, and on a path
  /// that has none.
  int64_t head = 0, tail = 0, through = 0;
  SmallVector<Finding, 0> findings;
  std::string obstacle;
  uint32_t obstacleAt = 0;
};

} // namespace maskc::checker
