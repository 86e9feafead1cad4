"""Building a gadget, and calling it in the emulator or on the host."""

import ctypes
import random
import subprocess

from maskc.build.driver import built, publish
from maskc.build.options import Options
from maskc.sharing import combine, pack, split, unpack
from support.emulation import Emulator

MASKS = {
    "random": lambda chance: (chance.randrange, lambda words: chance.randbytes(4 * words)),
    "zeros": lambda _: (lambda limit: 0, lambda words: bytes(4 * words)),
    "ones": lambda _: (lambda limit: limit - 1, lambda words: b"\xff" * 4 * words),
}


def build(options, folder):
    with built(options) as (scratch, manifest):
        publish(scratch, manifest.files, folder)
    return manifest


class Built:
    def __init__(self, folder, source, **options):
        self.folder = folder
        self.manifest = build(Options(source=str(source), **options), folder)
        self.arguments = {argument.name: argument for argument in self.manifest.arguments}
        self.emulator = Emulator(folder)

    def share(self, values, draw):
        return {name: split(self.arguments[name], row, draw) for name, row in values.items()}

    def call(self, rows, fill):
        """Returns the status and the rows of the outputs."""
        call = self.emulator.call(rows, fill)
        assert call.clobbered == []
        return call.status, call.outputs

    def compute(self, values, masks="random", seed=0):
        """Plain outputs from plain inputs."""
        draw, fill = MASKS[masks](random.Random(seed))
        status, outputs = self.call(self.share(values, draw), fill)
        assert status == 0
        for name, rows in outputs.items():
            assert max(map(max, rows)) < self.arguments[name].limit
        return {name: combine(self.arguments[name], rows) for name, rows in outputs.items()}


class BuiltForHost(Built):
    """The C output, compiled by the host's compiler with every warning as an error."""

    FILL = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t)

    def __init__(self, folder, source, **options):
        super().__init__(folder, source, backend="c", **options)
        (folder / "hook.c").write_text(
            f'#include "{self.manifest.entry}.h"\n#include "{self.manifest.code}"\n'
            "int (*hook)(uint32_t *, size_t);\n"
            "int maskc_rng_fill(uint32_t *words, size_t count) { return hook(words, count); }\n"
        )
        flags = ["-std=c99", "-pedantic", "-Wall", "-Werror", "-O1", "-shared", "-fPIC"]
        subprocess.run(["gcc", *flags, "hook.c", "-o", "host.so"], cwd=folder, check=True)
        self.library = ctypes.CDLL(str(folder / "host.so"))

    def call(self, rows, fill):
        def serve(address, words):
            data = fill(words)
            if data is not None:
                ctypes.memmove(address, data, len(data))
            return data is None

        hook = self.FILL(serve)
        ctypes.c_void_p.in_dll(self.library, "hook").value = ctypes.cast(hook, ctypes.c_void_p).value
        buffers = {
            name: ctypes.create_string_buffer(
                pack(a, rows[name]) if name in rows else b"\xc5" * a.size_bytes, a.size_bytes
            )
            for name, a in self.arguments.items()
        }
        status = self.library[self.manifest.entry](*buffers.values())
        return status, {name: unpack(a, buffers[name].raw) for name, a in self.arguments.items() if a.direction != "in"}


TARGETS = {
    "hardened": Built,
    "strict": lambda folder, source, **options: Built(folder, source, harden="strict", **options),
    "unhardened": lambda folder, source, **options: Built(folder, source, harden="none", **options),
    "arm-c": lambda folder, source, **options: Built(folder, source, backend="c", **options),
    "host-c": BuiltForHost,
}


def samples(limit, count, chance):
    """Boundary values first, then random ones."""
    edges = [0, limit - 1, 1, limit // 2, limit // 2 - 1, limit // 3, limit - 2]
    return [
        edges[index] % limit if index < min(len(edges), count - 1) else chance.randrange(limit)
        for index in range(count)
    ]
