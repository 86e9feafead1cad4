//===- CallFrames.h - The .cfi directives that debuggers unwind by --------===//

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

/// Follows sp and the saved registers through one flat function, in the order of its text.
class CallFrames {
public:
  explicit CallFrames(raw_ostream &os) : os(os) {}

  /// Writes the directives that must stand after the text of `op`.
  void follow(Operation *op);

private:
  struct Frame {
    /// From sp up to the caller's sp.
    int64_t bytes = 0;
    /// How far below the caller's sp each register is saved, or 0.
    std::array<int64_t, 16> depths{};
    /// sp has moved by an amount that is not known, so a backtrace must end here.
    bool isLost = false;
  };

  Frame after(Operation *op) const;
  void describe(const Frame &next);

  raw_ostream &os;
  Frame frame;
  /// A label may follow a return, and then has the frame of the branches to it.
  DenseMap<unsigned, Frame> atLabels;
};

} // namespace maskc::m4
