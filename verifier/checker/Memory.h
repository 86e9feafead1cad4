//===- Memory.h - What each word of memory holds --------------------------===//

#pragma once

#include "verifier/checker/Tracker.h"

namespace maskc::checker {

/// The stack and the arguments lie far apart, at the contract's addresses. Copies share their
/// pages until one of them writes.
class Memory {
public:
  /// After each argument, and above the stack for the arguments that are passed there.
  static constexpr uint32_t kGap = 0x1000;

  explicit Memory(const Program &program);

  /// Whether the arguments fit the address space.
  bool fits() const { return starts.back() < UINT32_MAX; }
  uint32_t startOf(size_t argument) const { return starts[argument]; }
  std::optional<unsigned> argumentAt(uint32_t address) const;
  bool isStack(uint32_t address) const {
    return address >= program->stackBottom && address < program->stackTop + kGap;
  }

  /// The values that these bytes are parts of. No access may cross the edge of a word.
  SmallVector<Held, 2> contents(Tracker &tracker, uint32_t address, unsigned width);
  Word load(Tracker &tracker, uint32_t address, unsigned width);
  void store(Tracker &tracker, uint32_t address, unsigned width, const Held &held);

  /// In bytes.
  size_t size() const { return pages.size() * kPageBytes; }
  using Visit = llvm::function_ref<void(uint32_t, const Held &)>;
  /// Visits each value that the code has read or written, with its address.
  void forEach(Visit visit) const;
  /// Visits the values on the stack below `end`, and leaves it as other code may have.
  void forgetStackBelow(uint32_t end, Visit visit);

  void settle(const EndedLeaf &ended);
  /// Keeps only what also holds for `other`.
  void join(Tracker &tracker, const Memory &other);

private:
  static constexpr uint32_t kPageBytes = 128;

  struct Byte {
    Held held;
    /// Which byte of that value it is.
    uint8_t position;
  };
  using Bytes = std::array<Byte, 4>;

  struct Cell {
    Held whole;
    /// If there are any, they count instead.
    std::shared_ptr<const Bytes> bytes;
    bool isTouched = false;

    Bytes split() const;
    void forEach(uint32_t address, Visit visit) const;
  };

  struct Page {
    std::array<Cell, kPageBytes / 4> cells;
    /// Changes with each write. `covers` is the version of another page that was joined into it.
    uint64_t version = 0, covers = 0;
  };

  Cell firstValue(Tracker &tracker, uint32_t address) const;
  const Cell *find(uint32_t address) const;
  const Cell &read(Tracker &tracker, uint32_t address);
  Cell &write(uint32_t address);
  static Cell join(Tracker &tracker, const Cell &one, const Cell &other);

  const Program *program;
  SmallVector<uint64_t> starts;
  std::map<uint32_t, std::shared_ptr<Page>> pages;
  /// The words that may hold a value whose label changes when a leaf ends.
  llvm::DenseSet<uint32_t> unsettled;
};

} // namespace maskc::checker
