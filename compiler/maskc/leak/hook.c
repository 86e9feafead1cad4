// Runs a gadget in Unicorn and turns each instruction into simulated samples. A hook in Python is
// some 400 times slower. This file knows neither Thumb nor the model: it runs the small programs of
// probes.py. native.py mirrors its types, and passes Unicorn's functions as pointers.

#include <stddef.h>
#include <stdint.h>
#include <string.h>

// The flags and PRIMASK follow the registers in `registerIds`, and have no cell.
enum { kRegisters = 15, kFlags = 15, kPrimask = 16, kTemporary = 18 };
enum { kLeftOut = 33, kMixed = 34, kWatchedVisits = 8 };

// A cell holds a word, and above it two marks: that the word derives from a declassified value, and
// that it derives from a share that was not declassified. An operand with `kOpens` declassifies.
typedef uint64_t Cell;
static const Cell kMark = (Cell)1 << 32, kShare = (Cell)2 << 32, kOpens = (Cell)4 << 32;

enum Code {
  Leak,
  Read,
  Fetch,
  Mark,
  Keep,
  Kept,
  Hold,
  Copy,
  Add,
  Sub,
  And,
  Xor,
  Shl,
  Shr,
  Sar,
  Rotl,
  Or
};
enum Outcome { Fine, Faulted, Diverged, BadFill, TooLong, Failed };

typedef struct {
  uint32_t code, target, a, b;
} Operation;

// Operations [before, after) run before the instruction, and [after, end) once it is done.
// [end, skipped) run in their place if its condition fails, since Unicorn then calls no hook.
typedef struct {
  uint32_t address, before, after, end, skipped, isConditional;
} Probe;

typedef struct {
  uint8_t *bytes;
  const uint8_t *pristine;
  uint8_t *marks; // one for each word
  uint32_t address, size;
  uint32_t dirty; // the lowest offset that this call wrote
} Region;

typedef struct {
  void *engine;
  int (*start)(void *, uint64_t, uint64_t, uint64_t, size_t);
  int (*stop)(void *);
  int (*readRegister)(void *, int, void *);
  int (*writeRegister)(void *, int, const void *);
  const int32_t *registerIds;
  Region *regions;
  uint32_t regionCount, entry, exit, hasStatus;
  // The random source, if any: a function that fills a buffer, one that gives a word, or a
  // register.
  uint32_t fill, word, generator;

  const Cell *firstCells; // begins with the registers
  Cell *cells;
  uint64_t cellCount;
  const Operation *operations;
  const Probe *probes; // without them, the path is recorded instead of followed
  uint32_t *path;      // the addresses as recorded, or the probes to follow
  uint64_t pathLength, stepLimit;

  uint32_t masks, outcome, address, previous, detail;
  uint64_t step, random;
  uint8_t *samples;

  // If given, the marks of random words, and then those of each word of the inputs.
  const uint8_t *inputMarks;
  uint32_t *watchedRegisters; // if given, a row for each of the first visits to `watched`
  uint32_t watched, visits;

  // What the call declassifies, in order, and if given, the values that it goes on with instead.
  uint32_t *declassified;
  const uint32_t *held;
  uint64_t holds;
} Simulator;

static void fail(Simulator *s, enum Outcome outcome) {
  s->outcome = outcome;
  s->stop(s->engine);
}

static uint32_t readRegister(Simulator *s, uint32_t number) {
  uint32_t value = 0;
  s->readRegister(s->engine, s->registerIds[number], &value);
  return value;
}

static Region *regionOf(Simulator *s, uint32_t address) {
  for (Region *region = s->regions; region < s->regions + s->regionCount; ++region)
    if (address - region->address < region->size)
      return region;
  return NULL;
}

static void markDirty(Region *region, uint32_t offset) {
  if (offset < region->dirty)
    region->dirty = offset;
}

// SplitMix64.
static uint32_t randomWord(Simulator *s) {
  uint64_t z = s->random += 0x9E3779B97F4A7C15U;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
  z = (z ^ z >> 27) * 0x94D049BB133111EBU;
  return (z ^ z >> 31) >> 32;
}

static Cell drawWord(Simulator *s) {
  return (s->masks ? randomWord(s) : 0) | (s->inputMarks ? s->inputMarks[0] * kMark : 0);
}

static void drawInto(Simulator *s, Region *region, uint32_t offset) {
  Cell drawn = drawWord(s);
  uint32_t word = drawn;
  memcpy(region->bytes + offset, &word, 4);
  region->marks[offset / 4] = drawn / kMark;
  markDirty(region, offset);
}

static void serveWord(Simulator *s) {
  uint32_t word = s->cells[kTemporary] = drawWord(s);
  s->writeRegister(s->engine, s->registerIds[0], &word);
}

static void serveFill(Simulator *s) {
  uint32_t address = readRegister(s, 0), words = readRegister(s, 1), status = 0;
  Region *region = regionOf(s, address);
  for (uint32_t i = 0; i < words; ++i) {
    uint32_t offset = region ? address - region->address + 4 * i : 0;
    if (!region || address % 4 || offset >= region->size) {
      fail(s, BadFill);
      return;
    }
    drawInto(s, region, offset);
  }
  s->writeRegister(s->engine, s->registerIds[0], &status);
  s->cells[0] = status;
}

// Unicorn itself reports an access outside every region.
static Cell fetch(Simulator *s, uint32_t address) {
  Region *region = regionOf(s, address);
  if (!region)
    return 0;
  uint32_t word, index = (address - region->address) / 4;
  memcpy(&word, region->bytes + 4 * (size_t)index, 4);
  return word | region->marks[index] * kMark;
}

static void markStored(Simulator *s, uint32_t address, Cell data) {
  Region *region = regionOf(s, address);
  if (!region)
    return;
  uint32_t offset = (address - region->address) & ~3U;
  region->marks[offset / 4] = data / kMark;
  markDirty(region, offset);
}

static uint32_t compute(enum Code code, uint32_t a, uint32_t b) {
  switch (code) {
  case Add:
    return a + b;
  case Sub:
    return a - b;
  case And:
    return a & b;
  case Or:
    return a | b;
  case Xor:
    return a ^ b;
  case Shl:
    return (uint64_t)a << b;
  case Shr:
    return (uint64_t)a >> b;
  case Sar:
    return (int64_t)(int32_t)a >> b;
  case Rotl:
    return ((uint64_t)a << 32 | a) >> (-b % 32);
  default:
    return a;
  }
}

static Cell marksOf(Cell cell) { return cell & kOpens ? kMark : cell & (kMark | kShare); }

static uint8_t sampleOf(Cell a, Cell b) {
  if (!((a | b) & kMark))
    return __builtin_popcount((uint32_t)(a ^ b));
  return marksOf(a) == (kMark | kShare) || marksOf(b) == (kMark | kShare) ? kMixed : kLeftOut;
}

static uint32_t hold(Simulator *s, uint32_t number) {
  uint32_t word = s->declassified[s->holds] = readRegister(s, number);
  if (s->held) {
    word = s->held[s->holds];
    s->writeRegister(s->engine, s->registerIds[number], &word);
  }
  ++s->holds;
  return word;
}

static void run(Simulator *s, uint32_t first, uint32_t end) {
  Cell *cells = s->cells;
  uint8_t *samples = s->samples;
  for (const Operation *op = s->operations + first; op < s->operations + end; ++op) {
    Cell a = cells[op->a], b = cells[op->b], mark = marksOf(a | b);
    if (op->code == Leak) {
      *samples++ = sampleOf(a, b);
      cells[op->target] = b;
    } else if (op->code == Read) {
      cells[op->target] = readRegister(s, op->a) | marksOf(b);
    } else if (op->code == Fetch) {
      cells[op->target] = b & kOpens ? (uint32_t)fetch(s, a) | mark : fetch(s, a) | mark;
    } else if (op->code == Mark) {
      markStored(s, a, b);
    } else if (op->code == Keep) {
      // For the next step only. The cell after the target has its number plus 1, or 0 at first.
      cells[op->target] = (uint32_t)a | mark;
      cells[op->target + 1] = s->step + 2;
    } else if (op->code == Kept) {
      cells[op->target] = cells[op->a + 1] == s->step + 1 ? a : b;
    } else if (op->code == Hold) {
      cells[op->target] = hold(s, op->target) | marksOf(b);
    } else {
      cells[op->target] = compute(op->code, a, b) | mark;
    }
  }
  s->samples = samples;
}

static void finishInstruction(Simulator *s) {
  if (s->probes && s->step) {
    const Probe *probe = &s->probes[s->path[s->step - 1]];
    run(s, probe->after, probe->end);
  }
}

static void saveRegisters(Simulator *s, uint32_t *row) {
  for (int number = 0; number < kRegisters; ++number)
    row[number] = readRegister(s, number);
}

void maskc_on_instruction(void *engine, uint64_t address, uint32_t size, Simulator *s) {
  (void)engine, (void)size;
  if (s->outcome != Fine)
    return;
  s->previous = s->address;
  s->address = address;
  if (s->step == s->stepLimit) {
    finishInstruction(s);
    fail(s, s->probes && s->step == s->pathLength ? Diverged : TooLong);
    return;
  }
  // Any instruction may be the one that reads the generator.
  if (s->generator) {
    Region *region = regionOf(s, s->generator);
    drawInto(s, region, s->generator - region->address);
  }
  if (s->probes) {
    finishInstruction(s);
    const Probe *probe = &s->probes[s->path[s->step]];
    while (probe->address != address && probe->isConditional && s->step + 1 < s->stepLimit) {
      run(s, probe->end, probe->skipped);
      probe = &s->probes[s->path[++s->step]];
    }
    if (probe->address != address) {
      fail(s, Diverged);
      return;
    }
    run(s, probe->before, probe->after);
  } else if (s->step < s->pathLength) {
    s->path[s->step] = address;
  }
  if (s->watchedRegisters && address == s->watched && s->visits < kWatchedVisits)
    saveRegisters(s, s->watchedRegisters + (size_t)kRegisters * s->visits++);
  ++s->step;
  if (address == s->fill)
    serveFill(s);
  else if (address == s->word)
    serveWord(s);
}

// Every call starts from the same machine, so that a trace does not depend on those before it.
static void reset(Simulator *s) {
  for (Region *region = s->regions; region < s->regions + s->regionCount; ++region) {
    uint32_t from = region->dirty;
    memcpy(region->bytes + from, region->pristine + from, region->size - from);
    memset(region->marks + from / 4, 0, (region->size - from) / 4);
    region->dirty = region->size;
  }
  memcpy(s->cells, s->firstCells, s->cellCount * sizeof(Cell));
  for (int number = 0; number < kRegisters; ++number) {
    uint32_t value = s->cells[number];
    s->writeRegister(s->engine, s->registerIds[number], &value);
  }
  uint32_t zero = 0;
  s->writeRegister(s->engine, s->registerIds[kFlags], &zero);
  s->writeRegister(s->engine, s->registerIds[kPrimask], &zero);
  s->step = s->holds = s->address = s->visits = 0;
  s->outcome = Fine;
}

static enum Outcome call(Simulator *s) {
  s->detail = s->start(s->engine, s->entry | 1, s->exit, 0, 0);
  if (s->outcome != Fine)
    return s->outcome;
  if (s->detail)
    return Faulted;
  s->previous = s->address;
  if (s->probes && s->step != s->pathLength)
    return Diverged;
  finishInstruction(s);
  s->detail = s->hasStatus ? readRegister(s, 0) : 0;
  return s->detail ? Failed : Fine;
}

// Makes `count` calls. Each has a seed, a row of samples, and a row of inputs for the first region.
int maskc_simulate(Simulator *s, size_t count, const uint64_t *seeds, const uint8_t *inputs,
                   size_t inputBytes, uint8_t *samples, size_t sampleBytes) {
  for (size_t i = 0; i < count; ++i) {
    reset(s);
    memcpy(s->regions[0].bytes, inputs + i * inputBytes, inputBytes);
    if (s->inputMarks)
      memcpy(s->regions[0].marks, s->inputMarks + 1, inputBytes / 4);
    s->random = seeds[i];
    s->samples = samples + i * sampleBytes;
    enum Outcome outcome = call(s);
    // With probes, the limit asks for only the start of each trace.
    if (outcome != Fine && !(s->probes && outcome == TooLong))
      return outcome;
  }
  return Fine;
}
