"""A gadget's C output, linked with harness.c by any toolchain, and called on chosen shares."""

import random
import shutil
from dataclasses import dataclass

import numpy as np

from maskc.build.header import header_text
from maskc.build.options import Options
from maskc.build.reference import Reference
from maskc.manifest import Argument, Manifest
from maskc.sharing import combine, pack, split, unpack
from portable.machines import HERE, tool
from portable.toolchains import STRICT
from support.builds import build, samples

ALL_ONES = 2**32 - 1
OWN_VARIABLES = [f"harness_{name}" for name in ("seed", "keep", "force", "status", "words")]


@dataclass(frozen=True)
class Call:
    rows: dict
    seed: int = 1
    fixed_word: int | None = None  # what the random source gives instead of random words


@dataclass(frozen=True)
class Result:
    status: int
    rows: dict
    random_words: int
    path: object
    cycles: int | None


def random_words(seed):
    """Those of harness.c."""
    while True:
        seed ^= seed << 13 & ALL_ONES
        seed ^= seed >> 17
        seed ^= seed << 5 & ALL_ONES
        yield seed


class Subject:
    def __init__(self, folder, manifest, reference=None):
        self.folder, self.manifest, self.reference = folder, manifest, reference
        self.sources = [folder / manifest.code]
        self.inputs = [argument for argument in manifest.arguments if argument.direction != "out"]
        self.outputs = [argument for argument in manifest.arguments if argument.direction != "in"]
        (folder / "caller.c").write_text(self._caller())

    @classmethod
    def of(cls, folder, source, order=1, **parameters):
        manifest = build(Options(source=str(source), backend="c", order=order, parameters=parameters), folder)
        return cls(folder, manifest, Reference.of(manifest))

    def edited(self, folder, edit):
        """A copy with a fault planted in its C."""
        shutil.copytree(self.folder, folder)
        text = (folder / self.manifest.code).read_text()
        assert edit(text) != text
        (folder / self.manifest.code).write_text(edit(text))
        return Subject(folder, self.manifest, self.reference)

    def _caller(self):
        arguments = self.manifest.arguments
        names = [f"harness_argument_{a.name}" for a in arguments]
        table = [f"{{&{name}, sizeof {name}}}" for name in OWN_VARIABLES + names]
        lines = ['#include "harness.h"', f'#include "{self.manifest.entry}.h"']
        lines += [
            f"uint{8 * a.element_bytes}_t {name}[{a.size_bytes // a.element_bytes}];"
            for name, a in zip(names, arguments, strict=True)
        ]
        lines += [f"int harness_call(void) {{ return {self.manifest.entry}({', '.join(names)}); }}"]
        lines += ["#ifndef __AVR__", "const struct harness_variable harness_variables[] = {", *(f"{t}," for t in table)]
        return "\n".join([*lines, "{0, 0}};", "#endif", ""])

    def link(self, toolchain):
        names = [*OWN_VARIABLES, *(f"harness_argument_{a.name}" for a in self.manifest.arguments), "harness_run"]
        # With LTO nothing else tells the compiler that the test writes these.
        kept = [f"-Wl,-u,{name}" for name in names if "-flto" in toolchain.command]
        sources = [*self.sources, "caller.c", HERE / "harness.c", *toolchain.libraries]
        tool(*toolchain.command, *STRICT, *kept, "-I", HERE, *sources, "-o", "program", cwd=self.folder)
        return self.folder / "program"

    def run(self, toolchain, calls, program=None):
        order = toolchain.byte_order
        replies = toolchain.run(program or self.link(toolchain), [self._variables(call, order) for call in calls])
        return [self._result(reply, order) for reply in replies]

    def _variables(self, call, order):
        words = [call.seed, ALL_ONES if call.fixed_word is None else 0, call.fixed_word or 0, 0xC5C5C5C5, 0]
        variables = dict(zip(OWN_VARIABLES, map(np.ndarray.tobytes, np.array([words], f"{order}u4").T), strict=True))
        for a in self.manifest.arguments:
            data = pack(a, call.rows[a.name]) if a in self.inputs else b"\xc5" * a.size_bytes
            variables[f"harness_argument_{a.name}"] = _reordered(data, a, order)
        return variables

    def _result(self, reply, order):
        status, words = (int(np.frombuffer(reply.variables[name], f"{order}i4")[0]) for name in OWN_VARIABLES[-2:])
        rows = {
            a.name: unpack(a, _reordered(reply.variables[f"harness_argument_{a.name}"], a, order)) for a in self.outputs
        }
        return Result(status, rows, words, reply.path, reply.cycles)

    def calls(self, seed=0):
        """Shares and random words of all zeros, of all ones, and twice at random. Public inputs stay the same."""
        chance = random.Random(seed)
        public = {a.name: [samples(a.value_limit, a.count, chance)] for a in self.inputs if a.encoding == "public"}
        secrets = [a for a in self.inputs if a.name not in public]

        def filled(share_of):
            rows = {a.name: [[share_of(a)] * a.count] * a.shares for a in secrets}
            # An assumption on the value comes first.
            return rows | {a.name: split(a, [0] * a.count, lambda _, a=a: share_of(a)) for a in secrets if a.below}

        def at_random(values_of):
            return {a.name: split(a, values_of(a), chance.randrange) for a in secrets}

        edges = at_random(lambda a: samples(a.value_limit, a.count, chance))
        uniform = at_random(lambda a: [chance.randrange(a.value_limit) for _ in range(a.count)])
        return [
            Call(public | filled(lambda _: 0), fixed_word=0),
            Call(public | filled(lambda a: a.limit - 1), fixed_word=ALL_ONES),
            Call(public | edges, chance.randrange(1, ALL_ONES)),
            Call(public | uniform, chance.randrange(1, ALL_ONES)),
        ]

    def sampled_calls(self, count=2):
        """On those of the gadget's own samples that do not fail."""
        chance, calls = random.Random(0), []
        while len(calls) < count:
            values = {a.name: samples(a.value_limit, a.count, chance) for a in self.inputs}
            values |= self.reference.sample(chance)
            if isinstance(self.reference.outcome(values), dict):
                calls.append(Call({a.name: split(a, values[a.name], chance.randrange) for a in self.inputs}))
        return calls

    def check(self, toolchain, calls=None, program=None):
        """Compares every result with the reference."""
        calls = calls or self.calls()
        results = self.run(toolchain, calls, program)
        for call, result in zip(calls, results, strict=True):
            expected = self.reference({a.name: combine(a, call.rows[a.name]) for a in self.inputs})
            assert result.status == 0
            assert {a.name: combine(a, result.rows[a.name]) for a in self.outputs} == expected
            assert all(max(map(max, result.rows[a.name])) < a.limit for a in self.outputs)
        return results


def by_hand(folder, entry, element_bytes, **arguments):
    """The manifest and the header of a function on single shares. Each argument is its direction and its count."""
    common = {"encoding": "boolean", "bits": 8 * element_bytes, "shares": 1, "element_bytes": element_bytes}
    described = tuple(
        Argument(name=name, direction=direction, count=count, stride_bytes=count * element_bytes, **common)
        for name, (direction, count) in arguments.items()
    )
    manifest = Manifest(entry=entry, order=0, arguments=described, backend="c")
    (folder / f"{entry}.h").write_text(header_text(manifest))
    return manifest


def written_in_c(folder, body, reference):
    """A function from 16 halves x to 16 halves y."""
    manifest = by_hand(folder, "planted", 2, y=("out", 16), x=("in", 16))
    head = '#include "planted.h"\nint planted(uint16_t *y, const uint16_t *x)'
    (folder / "planted.c").write_text(f"{head} {{\n{body}\nreturn 0;\n}}\n")
    return Subject(folder, manifest, lambda values: {"y": reference(values["x"])})


def _reordered(data, argument, order):
    return np.frombuffer(data, f"u{argument.element_bytes}").byteswap().tobytes() if order == ">" else data


def paths(results):
    """How many different sequences of addresses were executed."""
    assert all(result.path is not None for result in results)
    return len({result.path for result in results})
