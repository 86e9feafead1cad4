//===- Memory.h - What each word of memory holds --------------------------===//

#pragma once

#include "verifier/checker/Tracker.h"

namespace maskc::checker {

/// What `Memory::zip` and `Core::zip` say of a pair of values.
enum class Role {
  /// A whole word, in a register or in memory.
  Word,
  /// A part of a word, or a dead register. It is not worth a form.
  Piece,
  /// It stands for many values, so its serial means nothing.
  Label,
};
using Merge = llvm::function_ref<void(Held &mine, const Held &theirs, Role)>;

/// What each element of `width` bytes in a stretch of memory is like.
struct Content {
  Held held;
  unsigned width = 4;
};

/// The bytes from `start` up to `end`, whose addresses may be open.
struct Extent {
  Form start, end;
  /// The argument that it lies in, if that is summarised.
  std::optional<unsigned> argument;
  /// Then the first and the last row that it may reach, and otherwise the first and the last byte.
  Range range = kAnyWord;
  /// Whether it stands only for those of its addresses that share a word with another access.
  bool isNeighbour = false;

  bool operator==(const Extent &other) const {
    return argument == other.argument && start == other.start && end == other.end;
  }
};

/// What an extent certainly holds, where the cells and the rows say only what it may hold.
struct Record {
  Extent extent;
  Content content;
  /// Whether it is one value, as opposed to many of one kind.
  bool isValue = false;
  bool isWritten = false;
  /// A value of a leaf has no label until the leaf ends. Only then do the cells or the row get it.
  bool isPending = false;
};

/// Fresh words that nothing has read, and of which there is no copy. Their cells say that they are
/// spent, so the only way to one is to take it out of the pool, and that can be done only once.
struct Pool {
  Form start, end;
  /// The bytes that it lies within, whatever the forms are.
  Range range;

  bool operator==(const Pool &) const = default;
};

/// The stack and the arguments lie far apart, at the contract's addresses. Copies share their
/// pages until one of them writes.
///
/// Each word has a cell, except in a *summarised* row of an argument, which has one label for all
/// its elements. A store at an open address is joined into all that it may reach, and leaves a
/// record.
class Memory {
public:
  /// After each argument, and above the stack for the arguments that are passed there.
  static constexpr uint32_t kGap = 0x1000;

  /// Rows whose length is known only at run time are always summarised, and long ones if asked.
  Memory(const Program &program, bool summarisesLongRows);

  /// Whether the arguments fit the address space.
  bool fits() const { return starts.back() < UINT32_MAX; }
  uint32_t startOf(size_t argument) const { return starts[argument]; }
  std::optional<unsigned> argumentAt(uint32_t address) const;
  bool isStack(uint32_t address) const {
    return address >= program->stackBottom && address < program->stackTop + kGap;
  }

  bool isSummarised(unsigned argument) const;
  /// Whether `forEach` or `forEachRow` visits all of it.
  bool isAllTouched(Tracker &tracker, unsigned argument) const;
  bool isOurs(uint32_t address) const {
    return isStack(address) || argumentAt(address) || program->constantAt(address) ||
           program->isVariable(address);
  }

  /// Whether the next three serve an access at this address. Otherwise it needs an extent.
  bool hasCell(Tracker &tracker, uint32_t address);
  /// The values that these bytes are parts of. No access may cross the edge of a word.
  SmallVector<Held, 2> contents(Tracker &tracker, uint32_t address, unsigned width);
  Word load(Tracker &tracker, uint32_t address, unsigned width);
  void store(Tracker &tracker, uint32_t address, unsigned width, const Held &held);

  // OpenAccess.cpp has the following.
  /// Nothing unless it is known to stay within the stack, the constants or one argument.
  std::optional<Extent> locate(Tracker &tracker, const Word &address, unsigned width);
  /// Works its `range` out anew.
  void place(Tracker &tracker, Extent &extent) const;
  /// For one in a summarised argument.
  SmallVector<Extent> rowsReached(Tracker &tracker, const Extent &extent) const;
  /// The other elements of `width` bytes that may be in the same word.
  static SmallVector<Extent, 3> neighboursOf(const Extent &extent, unsigned width);
  /// It gives the same value again, until a store may have changed it.
  Held load(Tracker &tracker, const Extent &extent, unsigned width);
  void store(Tracker &tracker, const Extent &extent, unsigned width, const Held &held);
  /// Whether it may hold a mask or a value of a leaf, which are of no use unless it is known which.
  bool mayBeUnsettled(const Extent &extent) const;
  /// What the records say of all of `extent`, if they cover it.
  std::optional<Content> recorded(Tracker &tracker, const Extent &extent) const;
  /// What the cells or the row say of it.
  Content summary(Tracker &tracker, const Extent &extent, unsigned width);
  /// Joins records that follow each other, and moves those whose place is now known to the cells.
  void compact(Tracker &tracker);
  static Content join(Tracker &tracker, Content one, Content other);
  /// Visits each summarised row that was written, with its argument and its share index.
  void forEachRow(llvm::function_ref<void(unsigned, unsigned, const Held &)> visit) const;
  std::vector<Record> records;

  // Pools.cpp has the following.
  /// Makes a pool of the fresh words that a loop works through, if one iteration leads to `later`.
  /// `iteration` is its number. The caller must spend those words, whose serials `taken` gets.
  void formPool(Tracker &tracker, const Memory &later, const Form &iteration,
                llvm::DenseSet<uint64_t> &taken);
  bool hasPool(const Constraints &constraints, const Pool &wanted) const;
  SmallVector<Pool, 0> pools;

  /// In bytes.
  size_t size() const { return pages.size() * kPageBytes; }
  using Visit = llvm::function_ref<void(uint32_t, const Held &)>;
  /// Visits each value that the code has read or written, with its address.
  void forEach(Visit visit, uint32_t start = 0, uint32_t end = UINT32_MAX) const;
  /// Visits the values on the stack below `end`, and leaves it as other code may have.
  void forgetStackBelow(uint32_t end, Visit visit);

  void settle(Tracker &tracker, const EndedLeaf &ended);
  /// Gives `merge` each pair of values in the cells and the rows that may differ. The trackers are
  /// those of the two paths. Returns whether `other` has written a row that was still untouched.
  bool zip(Tracker &tracker, const Memory &other, Tracker &theirTracker, Merge merge);
  /// Makes `zip` with any copy made so far look at each page that differs from `old`.
  void renew(const Memory &old);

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
  void storeCell(Tracker &tracker, uint32_t address, unsigned width, const Held &held);
  static Cell zip(Tracker &tracker, const Cell &one, const Cell &other, Merge merge);

  /// A row's number is this times its argument's, plus its share index.
  static constexpr unsigned kRowsOfArgument = 32;
  static auto rowsOf(const Extent &extent) {
    return llvm::seq_inclusive<unsigned>(*extent.argument * kRowsOfArgument + extent.range.least,
                                         *extent.argument * kRowsOfArgument + extent.range.most);
  }
  Form countOf(Tracker &tracker, const Argument &argument) const;
  Extent extentOfRow(Tracker &tracker, unsigned row) const;
  Content contentOfRow(Tracker &tracker, unsigned row) const;
  Content contentOfCell(Tracker &tracker, uint32_t address, unsigned width);
  std::optional<Word> elementAt(Tracker &tracker, const Extent &extent, unsigned width) const;
  /// Joins `content` into the cells or the row.
  void spread(Tracker &tracker, const Extent &extent, const Content &content);
  /// The same for the first `count` records.
  void weaken(Tracker &tracker, const Extent &extent, const Content &content, size_t count);
  void remember(Record record);
  std::optional<Word> takeFromPool(Tracker &tracker, const Extent &extent);
  /// Gives the words of each pool whose place is now known back to their cells.
  void dissolvePools(Tracker &tracker);
  void zipRows(Tracker &tracker, const Memory &other, Tracker &theirTracker, Merge merge);

  const Program *program;
  bool summarisesLongRows;
  SmallVector<uint64_t> starts;
  /// Those that were written.
  std::map<unsigned, Content> rows;
  std::map<uint32_t, std::shared_ptr<Page>> pages;
  /// The words that may hold a value whose label changes when a leaf ends.
  llvm::DenseSet<uint32_t> unsettled;
};

} // namespace maskc::checker
