//===- Memory.h - What each byte of memory holds --------------------------===//

#pragma once

#include "passes/Binary/Tracker.h"

#include <unordered_map>

namespace maskc::binary {

/// The stack and the arguments lie far apart, at addresses of the checker's own.
class Memory {
public:
  static constexpr uint32_t kStackTop = 0x3800'0000, kStackBottom = 0x3000'0000;
  static constexpr uint32_t kFirstArgument = 0x6000'0000, kGap = 0x1000;

  explicit Memory(const Firmware &firmware);

  /// Whether the arguments fit the address space.
  bool fits() const { return starts.back() < UINT32_MAX; }
  uint32_t startOf(size_t argument) const { return starts[argument]; }
  std::optional<unsigned> argumentAt(uint32_t address) const;
  static bool isStack(uint32_t address) {
    return address >= kStackBottom && address < kStackTop + kGap;
  }

  /// The values that these bytes are parts of.
  SmallVector<Held, 2> contents(Tracker &tracker, uint32_t address, unsigned width);
  Word load(Tracker &tracker, uint32_t address, unsigned width);
  void store(uint32_t address, unsigned width, const Word &word, uint32_t at);

  size_t size() const { return bytes.size(); }
  /// Visits each value that the code has read or written, with its address.
  void forEach(function_ref<void(uint32_t, const Held &)> visit) const;

private:
  struct Byte {
    Held held;
    /// Which byte of that value it is.
    uint8_t position;
  };

  const Byte &byteAt(Tracker &tracker, uint32_t address);

  const Firmware *firmware;
  SmallVector<uint64_t> starts;
  std::unordered_map<uint32_t, Byte> bytes;
};

} // namespace maskc::binary
