//===- Memory.cpp - What each word of memory holds ------------------------===//

#include "verifier/checker/Memory.h"

#include "llvm/Support/SaveAndRestore.h"

#include <atomic>

using namespace maskc;
using namespace maskc::checker;

Memory::Memory(const Program &program, bool summarisesLongRows)
    : program(&program), summarisesLongRows(summarisesLongRows), starts{program.firstArgument} {
  for (const Argument &argument : program.arguments)
    starts.push_back(
        llvm::alignTo(starts.back() + uint64_t{argument.shares} * argument.stride + kGap, kGap));
}

std::optional<unsigned> Memory::argumentAt(uint32_t address) const {
  for (auto [number, argument] : llvm::enumerate(program->arguments))
    if (address >= starts[number] &&
        address - starts[number] < uint64_t{argument.shares} * argument.stride)
      return number;
  return std::nullopt;
}

Memory::Bytes Memory::Cell::split() const {
  return bytes ? *bytes : Bytes{{{whole, 0}, {whole, 1}, {whole, 2}, {whole, 3}}};
}

void Memory::Cell::forEach(uint32_t address, Visit visit) const {
  if (bytes)
    for (const Byte &byte : *bytes)
      visit(address++, byte.held);
  else if (isTouched)
    visit(address, whole);
}

/// Its serials come from its address, so that all paths agree on them.
Memory::Cell Memory::firstValue(Tracker &tracker, uint32_t address) const {
  std::optional<unsigned> number = argumentAt(address);
  const Argument *given =
      number && program->arguments[*number].isInput ? &program->arguments[*number] : nullptr;
  unsigned width = given ? std::min(given->elementBytes, 4U) : program->constantAt(address) ? 1 : 4;
  auto valueAt = [&](uint32_t at) {
    if (std::optional<uint8_t> constant = program->constantAt(at))
      return Word::known(*constant);
    Word word = tracker.make(given ? Word::Public : Word::Foreign);
    if (given) {
      uint32_t offset = at - startOf(*number), inRow = offset % given->stride;
      if (inRow / given->elementBytes < given->count)
        word = tracker.element(*number, offset / given->stride, inRow / given->elementBytes,
                               inRow % given->elementBytes / 4);
    }
    word.maker = 0;
    word.serial = uint64_t{1} << 62 | at;
    return word;
  };
  if (width == 4)
    return {{valueAt(address)}, nullptr, true};
  Bytes bytes;
  for (unsigned offset = 0; offset < 4; ++offset)
    bytes[offset] = {{valueAt(address + offset - offset % width)},
                     static_cast<uint8_t>(offset % width)};
  return {{}, std::make_shared<Bytes>(bytes), true};
}

const Memory::Cell *Memory::find(uint32_t address) const {
  auto page = pages.find(address / kPageBytes);
  const Cell *cell = page == pages.end() ? nullptr : &page->second->cells[address % kPageBytes / 4];
  return cell && cell->isTouched ? cell : nullptr;
}

const Memory::Cell &Memory::read(Tracker &tracker, uint32_t address) {
  const Cell *cell = find(address);
  return cell ? *cell : write(address) = firstValue(tracker, address & ~3U);
}

Memory::Cell &Memory::write(uint32_t address) {
  static std::atomic<uint64_t> versions;
  std::shared_ptr<Page> &page = pages[address / kPageBytes];
  if (page.use_count() != 1)
    page = page ? std::make_shared<Page>(*page) : std::make_shared<Page>();
  page->version = ++versions;
  page->covers = 0;
  return page->cells[address % kPageBytes / 4];
}

SmallVector<Held, 2> Memory::contents(Tracker &tracker, uint32_t address, unsigned width) {
  const Cell &cell = read(tracker, address);
  if (!cell.bytes)
    return {cell.whole};
  SmallVector<Held, 2> parts;
  for (const Byte &byte : ArrayRef(*cell.bytes).slice(address % 4, width))
    if (parts.empty() || parts.back().word.serial != byte.held.word.serial)
      parts.push_back(byte.held);
  return parts;
}

Word Memory::load(Tracker &tracker, uint32_t address, unsigned width) {
  const Cell &cell = read(tracker, address);
  cell.forEach(0, [&](uint32_t, const Held &held) {
    const Word &word = held.word;
    if (word.kind == Word::Fresh && word.form &&
        !tracker.constraints.proves(tracker.symbols().kept(word.form)))
      tracker.giveUp("it may read more random words than it has asked for");
  });
  if (!cell.bytes && width == 4)
    return cell.whole.word;
  Bytes all = cell.split();
  ArrayRef<Byte> bytes = ArrayRef(all).slice(address % 4, width);
  // A piece of a shared word is an input in its own right, wherever the load stands.
  const Word &sample = bytes.front().held.word;
  llvm::SaveAndRestore unpacks(tracker.isUnpacking, llvm::all_of(bytes, [&](const Byte &byte) {
                                 return byte.held.word.kind == Word::Shared &&
                                        byte.held.word.share == sample.share;
                               }));
  Word whole = Word::known(0);
  SmallVector<Word, 4> parts;
  for (unsigned offset = 0, length; offset < width; offset += length) {
    const Byte &first = bytes[offset];
    auto continues = [&](const Byte &next) {
      return next.held.word.isCopyOf(first.held.word) && next.position == first.position + length;
    };
    for (length = 1; offset + length < width && continues(bytes[offset + length]);)
      ++length;
    Word part = parts.emplace_back(first.held.word);
    if (first.position)
      part = tracker.apply(Opcode::Shr, part, Word::known(8 * first.position));
    part = tracker.apply(Opcode::And, part, Word::known(lowBits(8 * length)));
    whole = offset ? tracker.apply(Opcode::Or, whole,
                                   tracker.apply(Opcode::Shl, part, Word::known(8 * offset)))
                   : part;
  }
  return tracker.finish(whole, parts);
}

void Memory::store(Tracker &tracker, uint32_t address, unsigned width, const Held &held) {
  llvm::erase_if(pools, [&](const Pool &pool) {
    return pool.range.least <= address && address <= pool.range.most;
  });
  if (!records.empty())
    weaken(
        tracker,
        {int64_t{address}, int64_t{address} + width, std::nullopt, {address, address + width - 1}},
        {held, width}, records.size());
  storeCell(tracker, address, width, held);
}

void Memory::storeCell(Tracker &tracker, uint32_t address, unsigned width, const Held &held) {
  if (held.word.isUnsettled())
    unsettled.insert(address / 4);
  if (width == 4) {
    write(address) = {held, nullptr, true};
    return;
  }
  Bytes bytes = read(tracker, address).split();
  for (unsigned position = 0; position < width; ++position)
    bytes[address % 4 + position] = {held, static_cast<uint8_t>(position)};
  write(address).bytes = std::make_shared<Bytes>(bytes);
}

void Memory::forEach(Visit visit, uint32_t start, uint32_t end) const {
  for (auto page = pages.lower_bound(start / kPageBytes);
       page != pages.end() && page->first * kPageBytes < end; ++page)
    for (auto [index, cell] : llvm::enumerate(page->second->cells))
      cell.forEach(page->first * kPageBytes + 4 * index, visit);
}

void Memory::forgetStackBelow(uint32_t end, Visit visit) {
  SmallVector<uint32_t> touched;
  for (auto page = pages.lower_bound(program->stackBottom / kPageBytes);
       page != pages.end() && page->first * kPageBytes < end; ++page)
    for (auto [index, cell] : llvm::enumerate(page->second->cells))
      if (uint32_t address = page->first * kPageBytes + 4 * index; cell.isTouched && address < end)
        touched.push_back(address);
  for (uint32_t address : touched)
    std::exchange(write(address), {}).forEach(address, visit);
  llvm::erase_if(pools, [&](const Pool &pool) { return pool.range.least < end; });
  std::erase_if(records, [&](const Record &record) {
    return !record.extent.argument && record.extent.range.least < end &&
           record.extent.range.most >= program->stackBottom && !record.isPending;
  });
}

void Memory::settle(Tracker &tracker, const EndedLeaf &ended) {
  SmallVector<uint32_t> settled;
  for (uint32_t number : unsettled) {
    bool changes = false, waits = false;
    if (const Cell *cell = find(4 * number))
      cell->forEach(0, [&](uint32_t, const Held &held) {
        (ended.changes(held.word) ? changes : waits) |= held.word.isUnsettled();
      });
    if (!waits)
      settled.push_back(number);
    if (!changes)
      continue;
    Cell &cell = write(4 * number);
    if (!cell.bytes) {
      ended.settle(cell.whole.word);
      continue;
    }
    Bytes bytes = *cell.bytes;
    for (Byte &byte : bytes)
      ended.settle(byte.held.word);
    cell.bytes = std::make_shared<Bytes>(bytes);
  }
  for (uint32_t number : settled)
    unsettled.erase(number);
  for (auto [number, record] : llvm::enumerate(records)) {
    ended.settle(record.content.held.word);
    if (std::exchange(record.isPending, false)) {
      spread(tracker, record.extent, record.content);
      weaken(tracker, record.extent, record.content, number);
    }
  }
}

Memory::Cell Memory::zip(Tracker &tracker, const Cell &one, const Cell &other, Merge merge) {
  if (!one.bytes && !other.bytes) {
    Cell merged = one;
    merge(merged.whole, other.whole, Role::Word);
    return merged;
  }
  Bytes bytes = one.split(), others = other.split();
  auto isHalf = [](const Bytes &all, unsigned at) {
    return at % 2 == 0 && all[at + 1].position == all[at].position + 1 &&
           all[at + 1].held.word.isCopyOf(all[at].held.word);
  };
  for (unsigned at = 0, length; at < 4; at += length) {
    length = isHalf(bytes, at) && isHalf(others, at) ? 2 : 1;
    Byte &byte = bytes[at], &second = others[at];
    // As values of their own, which equal no other.
    if (byte.position != second.position || !byte.held.word.isCopyOf(second.held.word))
      for (Byte *part : {&byte, &second}) {
        Word &word = part->held.word;
        uint32_t ones = word.ones >> 8 * part->position & lowBits(8 * length);
        if (std::exchange(part->position, 0) == 0)
          continue;
        word = tracker.another(word);
        word.ones = ones;
        word.span = ~0U;
      }
    merge(byte.held, second.held, Role::Piece);
    if (length == 2)
      bytes[at + 1] = {byte.held, static_cast<uint8_t>(byte.position + 1)};
  }
  return {{}, std::make_shared<Bytes>(bytes), true};
}

bool Memory::zip(Tracker &tracker, const Memory &other, Tracker &theirTracker, Merge merge) {
  size_t written = rows.size();
  zipRows(tracker, other, theirTracker, merge);
  unsettled.insert_range(other.unsettled);
  for (uint32_t number : llvm::make_first_range(other.pages))
    if (!pages.contains(number))
      write(number * kPageBytes);
  for (auto &[number, page] : pages) {
    auto found = other.pages.find(number);
    uint64_t version = found == other.pages.end() ? ~uint64_t{0} : found->second->version;
    if (page->version == version || page->covers == version)
      continue;
    // What a form means depends on the path.
    bool hasForms = false;
    for (uint32_t offset = 0; offset < kPageBytes; offset += 4) {
      uint32_t address = number * kPageBytes + offset;
      const Cell *mine = find(address), *theirs = other.find(address);
      if (!mine && !theirs)
        continue;
      Cell second = theirs ? *theirs : firstValue(tracker, address);
      Cell merged = zip(tracker, mine ? *mine : firstValue(tracker, address), second, merge);
      second.forEach(
          0, [&](uint32_t, const Held &held) { hasForms |= tracker.isSymbolic(held.word); });
      hasForms |= merged.whole.word.form != 0;
      write(address) = std::move(merged);
    }
    write(number * kPageBytes);
    page->covers = hasForms ? 0 : version;
  }
  return rows.size() > written;
}

void Memory::renew(const Memory &old) {
  for (auto &[number, page] : pages)
    if (auto found = old.pages.find(number); found == old.pages.end() || found->second != page)
      write(number * kPageBytes);
}
