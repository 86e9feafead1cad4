//===- OpenAccess.cpp - Memory at addresses known only at run time --------===//

#include "verifier/checker/Memory.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace maskc;
using namespace maskc::checker;

namespace {

bool isZero(const Content &content) {
  return content.held.word.kind == Word::Known && !content.held.word.ones;
}

bool isAligned(const Form &address, unsigned width) {
  return (address.stride() | address.constant) % width == 0;
}

/// A label for the elements of `width` bytes that are parts of these, or are made of them.
Content resized(Tracker &tracker, Content content, unsigned width) {
  Word &word = content.held.word;
  uint32_t ones = word.ones & lowBits(8 * content.width);
  word = tracker.another(tracker.narrowed(word));
  if (content.width == width && ones == word.ones)
    return content;
  if (word.kind == Word::Known && ones)
    word = tracker.make(Word::Public);
  // If elements of 16 bits go in or out, they keep their bound.
  int64_t most = std::max(word.mostOfHalf(false), word.mostOfHalf(content.width == 4));
  bool keepsHalves = word.kind == Word::Shared && content.width > 1 && width > 1;
  for (; content.width < width; content.width *= 2)
    ones |= ones << 8 * content.width;
  for (; content.width > width; content.width /= 2)
    ones = (ones | ones >> 4 * content.width) & lowBits(4 * content.width);
  word.ones = ones;
  word.forgetRange();
  if (keepsHalves) {
    word.limit({0, width == 2 ? most : most << 16 | most});
    word.mostOfLow = most;
  }
  return content;
}

/// The address of each element of `width` bytes that `extent` may start at.
auto addressesOf(const Extent &extent, unsigned width) {
  int64_t step = std::max<int64_t>(extent.start.stride(), width);
  int64_t first = extent.range.least + llvm::mod(extent.start.constant - extent.range.least, step);
  int64_t count =
      std::max<int64_t>(llvm::divideFloorSigned(extent.range.most - first, step) + 1, 0);
  return llvm::map_range(llvm::seq<int64_t>(count),
                         [=](int64_t k) { return static_cast<uint32_t>(first + k * step); });
}

bool mayOverlap(const Constraints &constraints, const Extent &one, const Extent &other) {
  if (one.argument != other.argument || one.range.within(other.range).isEmpty())
    return false;
  Form before = other.start - one.end, after = one.start - other.end;
  if (before.isConstant() && after.isConstant())
    return before.constant < 0 && after.constant < 0;
  if (Form lengths = (before + after) * -1; lengths.isConstant())
    // The distances that are possible step over those at which the two overlap.
    return llvm::mod(before.constant, before.stride()) + lengths.constant > before.stride();
  return !constraints.proves(before) && !constraints.proves(after);
}

} // namespace

Content Memory::join(Tracker &tracker, Content one, Content other) {
  unsigned width = isZero(one)     ? other.width
                   : isZero(other) ? one.width
                                   : std::max(one.width, other.width);
  Held held = tracker.join(resized(tracker, one, width).held, resized(tracker, other, width).held);
  // An element may have bytes of both. Zeros only make it smaller.
  if (const Content &narrow = one.width < other.width ? one : other; narrow.width < width) {
    Range before = held.word.range();
    held.word.forgetRange();
    if (isZero(narrow))
      held.word.limit({0, before.most});
  }
  return {held, width};
}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

bool Memory::isSummarised(unsigned number) const {
  constexpr uint32_t kLongestWithCells = 16 << 10;
  const Argument &argument = program->arguments[number];
  return argument.length || (summarisesLongRows && argument.stride > kLongestWithCells);
}

bool Memory::isAllTouched(Tracker &tracker, unsigned number) const {
  const Argument &argument = program->arguments[number];
  return llvm::all_of(llvm::seq(argument.shares), [&](unsigned share) {
    if (unsigned row = number * kRowsOfArgument + share; isSummarised(number))
      return rows.contains(row) || tracker.constraints.proves(extentOfRow(tracker, row).start -
                                                              extentOfRow(tracker, row).end);
    return llvm::all_of(llvm::seq(argument.stride / 4), [&](uint32_t word) {
      return find(startOf(number) + share * argument.stride + 4 * word);
    });
  });
}

Form Memory::countOf(Tracker &tracker, const Argument &argument) const {
  if (!argument.length)
    return int64_t{argument.count};
  return tracker.formOf(firstValue(tracker, startOf(*argument.length)).split()[0].held.word);
}

Extent Memory::extentOfRow(Tracker &tracker, unsigned row) const {
  unsigned number = row / kRowsOfArgument, share = row % kRowsOfArgument;
  const Argument &argument = program->arguments[number];
  Form bytes = argument.length ? countOf(tracker, argument) * argument.elementBytes
                               : int64_t{argument.stride};
  if (argument.length && !argument.isPublic)
    bytes = tracker.symbols().quotient(bytes + 3, 4) * 4;
  Form start = bytes * share + int64_t{startOf(number)};
  return {start, start + bytes, number, {share, share}};
}

SmallVector<Extent> Memory::rowsReached(Tracker &tracker, const Extent &extent) const {
  return llvm::map_to_vector(rowsOf(extent),
                             [&](unsigned row) { return extentOfRow(tracker, row); });
}

void Memory::place(Tracker &tracker, Extent &extent) const {
  const Constraints &constraints = tracker.constraints;
  if (!extent.argument) {
    extent.range = {constraints.bounds(extent.start).least,
                    constraints.bounds(extent.end).most - 1};
    return;
  }
  auto row = [&](int64_t share) {
    return extentOfRow(tracker, *extent.argument * kRowsOfArgument + share);
  };
  Range &rows = extent.range = {0, program->arguments[*extent.argument].shares - 1};
  while (rows.least < rows.most && constraints.proves(extent.start - row(rows.least).end))
    ++rows.least;
  while (rows.least < rows.most && constraints.proves(row(rows.most).start - extent.end))
    --rows.most;
}

Content Memory::contentOfRow(Tracker &tracker, unsigned row) const {
  if (auto written = rows.find(row); written != rows.end())
    return written->second;
  const Argument &argument = program->arguments[row / kRowsOfArgument];
  if (!argument.isInput)
    return {{tracker.make(Word::Foreign)}};
  Word element = tracker.element(row / kRowsOfArgument, row % kRowsOfArgument, 0, 0);
  return {{tracker.another(element)}, std::min(argument.elementBytes, 4U)};
}

void Memory::forEachRow(llvm::function_ref<void(unsigned, unsigned, const Held &)> visit) const {
  for (const auto &[row, content] : rows)
    visit(row / kRowsOfArgument, row % kRowsOfArgument, content.held);
}

void Memory::zipRows(Tracker &tracker, const Memory &other, Tracker &theirTracker, Merge merge) {
  std::set<unsigned> written;
  for (const Memory *memory : {&std::as_const(*this), &other})
    for (unsigned row : llvm::make_first_range(memory->rows))
      written.insert(row);
  for (unsigned row : written) {
    Extent extent = extentOfRow(tracker, row);
    Content mine = contentOfRow(tracker, row), theirs = other.contentOfRow(tracker, row);
    if (theirTracker.constraints.proves(extent.start - extent.end))
      continue;
    if (tracker.constraints.proves(extent.start - extent.end))
      mine = {{Word::known(0)}};
    unsigned width = join(tracker, mine, theirs).width;
    mine = resized(tracker, mine, width);
    merge(mine.held, resized(theirTracker, theirs, width).held, Role::Label);
    rows[row] = mine;
  }
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

bool Memory::hasCell(Tracker &tracker, uint32_t address) {
  if (std::optional<unsigned> number =
          address >= program->firstArgument ? argumentAt(address) : std::nullopt)
    if (isSummarised(*number))
      return false;
  if (llvm::any_of(pools, [&](const Pool &pool) {
        return pool.range.least <= address && address <= pool.range.most;
      }))
    return false;
  return llvm::none_of(records, [&](const Record &record) {
    if (record.extent.argument ||
        record.extent.range.within({address & ~3U, address | 3}).isEmpty())
      return false;
    auto isLost = [](const Held &held) {
      return held.word.kind == Word::Spent || held.word.kind == Word::Foreign;
    };
    return record.isPending ||
           (record.isWritten && llvm::any_of(contents(tracker, address & ~3U, 4), isLost));
  });
}

std::optional<Extent> Memory::locate(Tracker &tracker, const Word &address, unsigned width) {
  constexpr int64_t kMostCells = 1 << 18;
  const Constraints &constraints = tracker.constraints;
  Form start = constraints.exact(tracker.formOf(address));
  Range range = constraints.bounds(start).within(address.range());
  if (range.isEmpty())
    return std::nullopt;
  Extent extent{start, start + width};
  range.most += width - 1;
  std::optional<unsigned> number = argumentAt(range.least);
  if (number && isSummarised(*number)) {
    const Argument &argument = program->arguments[*number];
    Form first = int64_t{startOf(*number)},
         end = extentOfRow(tracker, *number * kRowsOfArgument + argument.shares - 1).end;
    // The processor allows an unaligned access, but one to shares could reach two words.
    if (!(isAligned(start, width) || argument.isPublic) || !constraints.proves(start - first) ||
        !constraints.proves(end - extent.end))
      return std::nullopt;
    extent.argument = number;
    place(tracker, extent);
    return extent;
  }
  extent.range = range;
  auto areBoth = [&](auto isIn) { return isIn(range.least) && isIn(range.most); };
  auto isInOne = [&](const auto &segments) {
    return segments.upper_bound(range.least) == segments.upper_bound(range.most);
  };
  bool staysInside =
      range.most < kWordValues && ((number && argumentAt(range.most) == number) ||
                                   areBoth([&](uint32_t at) { return isStack(at); }) ||
                                   (areBoth([&](uint32_t at) { return program->constantAt(at); }) &&
                                    isInOne(program->constants)) ||
                                   (areBoth([&](uint32_t at) { return program->isVariable(at); }) &&
                                    isInOne(program->variables)));
  bool isSmall = (range.most - range.least) / std::max<int64_t>(start.stride(), width) < kMostCells;
  return staysInside && isAligned(start, width) && isSmall ? std::optional(extent) : std::nullopt;
}

SmallVector<Extent, 3> Memory::neighboursOf(const Extent &extent, unsigned width) {
  SmallVector<Extent, 3> neighbours;
  int64_t step = std::gcd<int64_t>(extent.start.stride(), 4),
          lowest = llvm::mod(extent.start.constant, step);
  for (int64_t offset = step - 4 - lowest; offset + lowest < 4; offset += width) {
    Range range = extent.range, words{range.least & ~3, range.most | 3};
    if (offset)
      neighbours.push_back(
          {extent.start + offset, extent.end + offset, extent.argument,
           extent.argument ? range : words.within({range.least + offset, range.most + offset}),
           /*isNeighbour=*/true});
  }
  llvm::erase_if(neighbours, [](const Extent &own) { return own.range.isEmpty(); });
  return neighbours;
}

Content Memory::contentOfCell(Tracker &tracker, uint32_t address, unsigned width) {
  const Cell &cell = read(tracker, address);
  if (!cell.bytes && width == 4)
    return {cell.whole};
  Bytes all = cell.split();
  ArrayRef<Byte> bytes = ArrayRef(all).slice(address % 4, width);
  Held held = bytes.front().held;
  uint32_t ones = 0;
  bool isWhole = true, isKnown = true;
  for (auto [offset, byte] : llvm::enumerate(bytes)) {
    isWhole &= byte.position == offset && byte.held.word.isCopyOf(bytes.front().held.word);
    isKnown &= byte.held.word.kind == Word::Known;
    ones |= (byte.held.word.ones >> 8 * byte.position & 0xff) << 8 * offset;
    held = tracker.join(held, byte.held);
  }
  if (isKnown)
    return {{Word::known(ones), held.at}, width};
  if (!isWhole || ones != held.word.ones) {
    held.word = tracker.another(held.word);
    held.word.ones = ones;
    held.word.forgetRange();
    if (const Byte &low = bytes.front(); width == 2 && low.position % 2 == 0 &&
                                         bytes[1].position == low.position + 1 &&
                                         bytes[1].held.word.isCopyOf(low.held.word))
      held.word.limit({0, low.held.word.mostOfHalf(low.position)});
  }
  return {held, width};
}

Content Memory::summary(Tracker &tracker, const Extent &extent, unsigned width) {
  constexpr int64_t kMostConstantBytes = 1024;
  if (extent.argument) {
    Content content = contentOfRow(tracker, *rowsOf(extent).begin());
    for (unsigned row : llvm::drop_begin(rowsOf(extent)))
      content = join(tracker, content, contentOfRow(tracker, row));
    content = resized(tracker, content, width);
    // The label of an input is that of its elements, but its padding may hold anything.
    const Argument &argument = program->arguments[*extent.argument];
    auto mayReachPadding = [&](const Extent &row) {
      Form end = row.start + countOf(tracker, argument) * argument.elementBytes;
      return end != row.end && !tracker.constraints.proves(end - extent.end);
    };
    if (Word &word = content.held.word;
        argument.isInput && word.kind != Word::Known && argument.elementBytes < 4 &&
        llvm::any_of(rowsReached(tracker, extent), mayReachPadding)) {
      word.ones = lowBits(8 * width);
      word.forgetRange();
    }
    return content;
  }
  if (program->constantAt(extent.range.least) &&
      extent.range.most - extent.range.least > kMostConstantBytes)
    return {{tracker.make(Word::Public, lowBits(8 * width))}, width};
  std::optional<Held> any;
  for (uint32_t address : addressesOf(extent, width)) {
    Held one = contentOfCell(tracker, address, width).held;
    one.word = tracker.narrowed(one.word);
    any = any ? tracker.join(*any, one) : one;
  }
  return resized(tracker, {any.value_or(Held()), width}, width);
}

std::optional<Content> Memory::recorded(Tracker &tracker, const Extent &extent) const {
  const Constraints &constraints = tracker.constraints;
  auto candidates =
      llvm::filter_to_vector(llvm::make_pointer_range(records), [&](const Record *record) {
        return record->isWritten && record->extent.argument == extent.argument &&
               !record->extent.range.within(extent.range).isEmpty();
      });
  std::optional<Content> all;
  for (Form reached = extent.start; !constraints.proves(reached - extent.end);) {
    auto *next = llvm::find_if(candidates, [&](const Record *record) {
      const Extent &own = record->extent;
      Form into = constraints.simplified(reached - own.start),
           left = constraints.simplified(own.end - reached);
      if (left.isConstant() && (left.constant <= 0 || into.isConstant()))
        return left.constant > 0 && into.constant >= 0;
      return !record->isValue && constraints.proves(into) && constraints.proves(left);
    });
    if (next == candidates.end())
      return std::nullopt;
    all = join(tracker, all.value_or((*next)->content), (*next)->content);
    reached = (*next)->extent.end;
    candidates.erase(next);
  }
  // An empty extent holds nothing, and zero is what adds least to a label.
  return all.value_or(Content{{Word::known(0)}});
}

/// An input as the caller gave it, which a leaf that does not compose needs to know as such.
std::optional<Word> Memory::elementAt(Tracker &tracker, const Extent &extent,
                                      unsigned width) const {
  std::optional<unsigned> number =
      extent.argument ? extent.argument : argumentAt(extent.range.least);
  const Argument *argument = number ? &program->arguments[*number] : nullptr;
  if (!argument || !argument->isInput || argument->isPublic ||
      width != std::min(argument->elementBytes, 4U))
    return std::nullopt;
  unsigned row = *number * kRowsOfArgument +
                 (extent.argument ? extent.range.least
                                  : (extent.range.least - startOf(*number)) / argument->stride);
  Extent whole = extentOfRow(tracker, row);
  auto isWritten = [&](uint32_t address) {
    const Cell *cell = find(address);
    return cell && !cell->split()[address % 4].held.word.isElement;
  };
  auto isMoved = [&](uint32_t address) {
    return find(address) && find(address)->split()[address % 4].held.at;
  };
  Form offset = tracker.constraints.simplified(extent.start - whole.start);
  if (rows.contains(row) || offset.stride() % argument->elementBytes ||
      (!extent.argument && (extent.range.most >= whole.end.constant ||
                            llvm::any_of(addressesOf(extent, width), isWritten) ||
                            llvm::any_of(addressesOf(extent, width), isMoved))))
    return std::nullopt;
  Form index = tracker.symbols().quotient(offset, argument->elementBytes);
  if (!tracker.constraints.proves(index) ||
      !tracker.constraints.proves(countOf(tracker, *argument) - index - 1))
    return std::nullopt;
  Word word = tracker.element(*number, row % kRowsOfArgument,
                              index.isConstant() ? index.constant : tracker.symbols().intern(index),
                              llvm::mod(offset.constant, argument->elementBytes) / 4);
  word.hasOpenIndex = !index.isConstant();
  return word;
}

Held Memory::load(Tracker &tracker, const Extent &extent, unsigned width) {
  if (!isAligned(extent.start, width)) {
    Content bytes{{Word::known(0)}, 1};
    for (unsigned offset = 0; offset < width; ++offset) {
      Extent byte{extent.start + offset, extent.start + offset + 1, extent.argument, extent.range};
      bytes = join(tracker, bytes, {load(tracker, byte, 1), 1});
    }
    return resized(tracker, bytes, width).held;
  }
  auto same = llvm::find_if(records, [&](const Record &record) {
    return record.isValue && record.extent == extent &&
           (!record.extent.isNeighbour ||
            (extent.isNeighbour && record.extent.range == extent.range));
  });
  bool isKnown = same != records.end();
  std::optional<Content> content = isKnown ? same->content : recorded(tracker, extent);
  if (std::optional<Word> mask =
          content || width < 4 ? std::nullopt : takeFromPool(tracker, extent)) {
    remember({extent, {{*mask, tracker.now}}, /*isValue=*/true});
    return records.back().content.held;
  }
  if (!content)
    if (std::optional<Word> element = elementAt(tracker, extent, width))
      content = {{*element}, width};
  if (!content)
    content = summary(tracker, extent, width);
  for (const Record &record :
       llvm::make_range(isKnown ? same + 1 : records.begin(), records.end())) {
    if (record.isPending && mayOverlap(tracker.constraints, record.extent, extent)) {
      content = join(tracker, *content, record.content);
      isKnown = false;
    }
  }
  if (isKnown)
    return content->held;
  Held held = content->held.word.isElement ? content->held : resized(tracker, *content, width).held;
  remember({extent, {held, width}, /*isValue=*/true});
  return held;
}

void Memory::remember(Record record) {
  constexpr size_t kMostRecords = 192;
  if (records.size() >= kMostRecords)
    if (auto oldest =
            llvm::find_if(records, [](const Record &own) { return own.isValue && !own.isPending; });
        oldest != records.end())
      records.erase(oldest);
  records.push_back(std::move(record));
}

void Memory::store(Tracker &tracker, const Extent &extent, unsigned width, const Held &held) {
  llvm::erase_if(pools, [&](const Pool &pool) {
    return !extent.argument && !pool.range.within(extent.range).isEmpty();
  });
  std::erase_if(records, [&](const Record &record) { return record.extent == extent; });
  Record record{extent,
                {held, width},
                /*isValue=*/true,
                /*isWritten=*/true,
                tracker.leaf && held.word.isUnsettled()};
  if (!isAligned(extent.start, width)) {
    record.content = resized(tracker, record.content, 1);
    record.isValue = false;
  }
  if (!record.isPending) {
    if (!extent.argument && extent.start.isConstant())
      storeCell(tracker, extent.start.constant, width, held);
    else
      spread(tracker, extent, record.content);
    weaken(tracker, extent, record.content, records.size());
  }
  remember(std::move(record));
}

void Memory::spread(Tracker &tracker, const Extent &extent, const Content &content) {
  if (extent.argument) {
    for (unsigned row : rowsOf(extent))
      rows[row] = join(tracker, contentOfRow(tracker, row), content);
    return;
  }
  Held stored = resized(tracker, content, content.width).held;
  for (uint32_t address : addressesOf(extent, content.width)) {
    Held old = contentOfCell(tracker, address, content.width).held;
    old.word = tracker.narrowed(old.word);
    storeCell(tracker, address, content.width, tracker.join(old, stored));
  }
}

void Memory::weaken(Tracker &tracker, const Extent &extent, const Content &content, size_t count) {
  for (Record &record : MutableArrayRef(records).take_front(count)) {
    if (!mayOverlap(tracker.constraints, record.extent, extent))
      continue;
    unsigned width = record.content.width;
    record.content = join(tracker, record.content, content);
    if (record.isValue)
      record.content = resized(tracker, record.content, width);
  }
}

bool Memory::mayBeUnsettled(const Extent &extent) const {
  return !extent.argument && llvm::any_of(unsettled, [&](uint32_t number) {
    bool is = false;
    if (const Cell *cell =
            extent.range.within({4 * int64_t{number}, 4 * int64_t{number} + 3}).isEmpty()
                ? nullptr
                : find(4 * number))
      cell->forEach(0, [&](uint32_t, const Held &held) { is |= held.word.isUnsettled(); });
    return is;
  });
}

void Memory::compact(Tracker &tracker) {
  const Constraints &constraints = tracker.constraints;
  std::erase_if(records, [](const Record &record) { return !record.isWritten; });
  dissolvePools(tracker);
  for (Record &record : records) {
    Extent &extent = record.extent;
    extent.start = constraints.simplified(extent.start);
    extent.end = constraints.simplified(extent.end);
    if (Range length = constraints.bounds(extent.end - extent.start); length.least == length.most)
      extent.end = extent.start + length.least;
    place(tracker, extent);
  }
  std::ranges::stable_sort(records, {}, [](const Record &record) {
    return std::tie(record.extent.argument, record.extent.start);
  });
  for (size_t number = 0; number < records.size(); ++number) {
    auto follows = [&](const Record &next) {
      const Record &own = records[number];
      const Word &mine = own.content.held.word, &theirs = next.content.held.word;
      return &next != &own && next.extent.argument == own.extent.argument &&
             next.extent.start == own.extent.end && mine.kind == theirs.kind &&
             mine.share == theirs.share && !mine.isUnsettled();
    };
    for (auto next = llvm::find_if(records, follows); next != records.end();
         next = llvm::find_if(records, follows)) {
      Record &own = records[number];
      own = {{own.extent.start, next->extent.end, own.extent.argument,
              own.extent.range.hull(next->extent.range)},
             join(tracker, own.content, next->content),
             /*isValue=*/false,
             /*isWritten=*/true};
      number -= std::cmp_less(next - records.begin(), number);
      records.erase(next);
    }
  }

  // Stores at a count of accepted samples never join up, and each slows every later access down.
  // The cells already allow for them.
  constexpr ptrdiff_t kMostScattered = 2;
  auto isScattered = [](const Record &record) {
    Form length = record.extent.end - record.extent.start;
    return !record.extent.argument && !record.isPending && !record.extent.start.isConstant() &&
           length.isConstant() && length.constant <= 4 && !isZero(record.content) &&
           !record.content.held.word.isHiding;
  };
  auto saysLittle = [&](const Record &record) {
    const Word &own = record.content.held.word;
    Word any = summary(tracker, record.extent, record.content.width).held.word;
    return own.isPublic() ? any.isPublic() && !any.isHiding
                          : own.kind == Word::Shared && any.hasLabelOf(own);
  };
  if (llvm::count_if(records, isScattered) > kMostScattered)
    std::erase_if(records, [&](const Record &own) { return isScattered(own) && saysLittle(own); });

  for (auto &[row, content] : rows) {
    Extent whole = extentOfRow(tracker, row);
    auto isOfRow = [&](const Record &record) {
      return record.extent.argument == whole.argument && record.extent.range == whole.range;
    };
    if (std::optional<Content> all = recorded(tracker, whole)) {
      content = *all;
      std::erase_if(records, isOfRow);
    }
  }
  std::erase_if(records, [&](const Record &record) {
    const auto &[extent, content, isValue, isWritten, isPending] = record;
    if (extent.argument || !extent.start.isConstant() || !extent.end.isConstant())
      return false;
    unsigned width = isZero(content) ? 4 : content.width;
    while ((extent.start.constant | extent.end.constant) % width)
      width /= 2;
    for (int64_t address = extent.start.constant; address < extent.end.constant; address += width)
      storeCell(tracker, address, width, resized(tracker, content, width).held);
    return true;
  });
}
