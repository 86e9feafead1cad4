"""Calling a gadget on byte strings, with guard bytes round every buffer."""

import random

import unicorn

from maskc.binary.linked import load
from maskc.binary.memory_map import ARGUMENTS
from maskc.build.options import Options
from maskc.lengths import bind, lengths_in
from maskc.manifest import FILL
from maskc.sharing import combine, pack, split, unpack
from support.builds import build
from support.emulation import Machine

ARENA_BYTES, GUARD_BYTES = 1 << 16, 16


class Guarded:
    """Only the outputs may change. Public bytes of run-time length lie at any alignment."""

    def __init__(self, folder, source, order=1, **parameters):
        self.manifest = build(Options(source=str(source), order=order, parameters=parameters), folder)
        self.machine, self.chance = Machine(load(folder)[0]), random.Random(0)
        self.machine.map_memory(ARGUMENTS.start, ARENA_BYTES)
        self.machine.replace_function(FILL, self._fill)
        self.writes = []  # the address and the value of each, in the latest call
        self.machine.cpu.hook_add(
            unicorn.UC_HOOK_MEM_WRITE,
            lambda _cpu, _kind, address, _size, value, _data: self.writes.append((address, value)),
            begin=ARGUMENTS.start,
            end=ARGUMENTS.start + ARENA_BYTES,
        )

    def __call__(self, *, overlaid=None, **given):
        """The status, and then the plain outputs. `overlaid` puts one argument at the address of an earlier one."""
        values = {name: [value] if isinstance(value, int) else list(value) for name, value in given.items()}
        lengths = lengths_in(self.manifest, values)
        values |= {name: [length] for name, length in lengths.items()}
        call, arena = bind(self.manifest, lengths), bytearray()
        self.places = {}
        for argument in call.arguments:
            is_bare = argument.encoding == "public" and argument.count_from is not None
            arena += self.chance.randbytes(GUARD_BYTES + -len(arena) % 4)
            arena += self.chance.randbytes(self.chance.randrange(4) * is_bare)
            self.places[argument.name] = range(len(arena), len(arena) + argument.size_bytes)
            if argument.direction == "out":
                arena += self.chance.randbytes(argument.size_bytes)
            else:
                arena += pack(argument, split(argument, values[argument.name], self.chance.randrange))
        arena += self.chance.randbytes(GUARD_BYTES)
        self.places |= {name: self.places[other] for name, other in (overlaid or {}).items()}

        self.machine.write(ARGUMENTS.start, bytes(arena))
        self.machine.prepare_call([ARGUMENTS.start + place.start for place in self.places.values()])
        self.writes.clear()
        status = self.machine.run(self.manifest.entry)
        after, outputs = self.machine.read(ARGUMENTS.start, len(arena)), []
        for argument in call.outputs:
            place = self.places[argument.name]
            arena[place.start : place.stop] = data = after[place.start : place.stop]
            outputs.append(bytes(combine(argument, unpack(argument, data))))
        assert after == arena
        return status, *outputs

    def written_to(self, name):
        """Every value that the latest call stored in this argument."""
        return {value for address, value in self.writes if address - ARGUMENTS.start in self.places[name]}

    def _fill(self):
        self.machine.write(self.machine.register("r0"), self.chance.randbytes(4 * self.machine.register("r1")))
        return 0
