//===- Memory.cpp - What each byte of memory holds ------------------------===//

#include "passes/Binary/Memory.h"

using namespace maskc;
using namespace maskc::binary;
using mask::Opcode;

Memory::Memory(const Firmware &firmware) : firmware(&firmware), starts{kFirstArgument} {
  for (const Argument &argument : firmware.arguments)
    starts.push_back(
        llvm::alignTo(starts.back() + uint64_t{argument.shares} * argument.stride + kGap, kGap));
}

std::optional<unsigned> Memory::argumentAt(uint32_t address) const {
  for (auto [number, argument] : llvm::enumerate(firmware->arguments))
    if (address >= starts[number] &&
        address - starts[number] < uint64_t{argument.shares} * argument.stride)
      return number;
  return std::nullopt;
}

const Memory::Byte &Memory::byteAt(Tracker &tracker, uint32_t address) {
  if (auto known = bytes.find(address); known != bytes.end())
    return known->second;
  std::optional<unsigned> number = argumentAt(address);
  if (std::optional<uint8_t> constant = firmware->constantAt(address)) {
    store(address, 1, Word::known(*constant), 0);
  } else if (number && firmware->arguments[*number].isInput) {
    const Argument &argument = firmware->arguments[*number];
    uint32_t offset = address - startOf(*number), inRow = offset % argument.stride;
    unsigned width = std::min(argument.elementBytes, 4U);
    bool isPadding = inRow / argument.elementBytes >= argument.count;
    Word word = isPadding ? tracker.make(Word::Public)
                          : tracker.element(*number, offset / argument.stride,
                                            inRow / argument.elementBytes,
                                            inRow % argument.elementBytes / 4);
    for (unsigned position = 0; position < width; ++position)
      bytes.try_emplace(address - address % width + position,
                        Byte{{word, 0}, static_cast<uint8_t>(position)});
  } else {
    Word word = tracker.make(Word::Foreign);
    word.maker = 0;
    store(address, 1, word, 0);
  }
  return bytes.at(address);
}

SmallVector<Held, 2> Memory::contents(Tracker &tracker, uint32_t address, unsigned width) {
  SmallVector<Held, 2> parts;
  for (unsigned offset = 0; offset < width; ++offset) {
    const Held &held = byteAt(tracker, address + offset).held;
    if (parts.empty() || parts.back().word.serial != held.word.serial)
      parts.push_back({tracker.current(held.word), held.at});
  }
  return parts;
}

Word Memory::load(Tracker &tracker, uint32_t address, unsigned width) {
  Word whole = Word::known(0);
  SmallVector<Word, 4> parts;
  for (unsigned offset = 0, length; offset < width; offset += length) {
    Byte first = byteAt(tracker, address + offset);
    auto continues = [&](const Byte &next) {
      return next.held.word.serial == first.held.word.serial &&
             next.held.word.ones == first.held.word.ones &&
             next.position == first.position + length;
    };
    for (length = 1;
         offset + length < width && continues(byteAt(tracker, address + offset + length));)
      ++length;
    Word part = parts.emplace_back(tracker.current(first.held.word));
    if (first.position)
      part = tracker.apply(Opcode::Shr, part, Word::known(8 * first.position));
    part = tracker.apply(Opcode::And, part, Word::known(mask::lowBits(8 * length)));
    whole = offset ? tracker.apply(Opcode::Or, whole,
                                   tracker.apply(Opcode::Shl, part, Word::known(8 * offset)))
                   : part;
  }
  return tracker.finish(whole, parts);
}

void Memory::store(uint32_t address, unsigned width, const Word &word, uint32_t at) {
  for (unsigned position = 0; position < width; ++position)
    bytes[address + position] = {{word, at}, static_cast<uint8_t>(position)};
}

void Memory::forEach(function_ref<void(uint32_t, const Held &)> visit) const {
  auto addresses = llvm::to_vector(llvm::make_first_range(bytes));
  llvm::sort(addresses);
  for (uint32_t address : addresses)
    visit(address, bytes.at(address).held);
}
