//===- Reads.h - What the passes agree on about reads of the generator ----===//
// An `m4.read` becomes these instructions. The checker knows them (verifier/checker/Reads.cpp).
//
//         ldr r7, [lr, #status];  subs r7, r7, #ready;  bne wait
//   back: ldr word, [lr, #data]
//         ldr r7, [lr, #status];  ands r7, r7, lr;      bne failure

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

/// The wait is a call, so no other register would do.
constexpr Register kGeneratorBase = Register::LR;

constexpr unsigned kReadCycles = 9;
/// Those from the end of one load of a word to the end of the next poll, if nothing is in between.
constexpr unsigned kCyclesToPoll = 5;
/// What a wait or a failure adds to a stretch at both its ends together, with all kinds of clear.
constexpr unsigned kMostMaskedCyclesOfWait = 320;

/// It lies below both registers, and its low byte has every bit of the status but `ready`. So the
/// test for an error takes it as its second operand, and clears both operand latches for nothing.
inline uint32_t baseOf(ReadOp read) {
  constexpr uint32_t kByte = 0xff;
  uint32_t below = (std::min(read.getStatus(), read.getData()) & ~kByte) - (kByte + 1);
  return below | (kByte & ~read.getReady());
}

/// Null if there is none.
inline ReadOp firstReadIn(Operation *root) {
  ReadOp first;
  root->walk([&](ReadOp read) {
    first = read;
    return WalkResult::interrupt();
  });
  return first;
}

} // namespace maskc::m4
