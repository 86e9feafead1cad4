"""Arguments that are misaligned or overlap give the right result, or -5 with nothing touched."""

import random
from itertools import combinations

import pytest

from maskc.binary.image import Image
from maskc.build.relink import relink
from maskc.errors import failed_call
from maskc.manifest import FIRMWARE
from support.assembly import assert_assemblers_agree
from support.builds import TARGETS, Built
from support.emulation import Machine
from support.sources import write_source

MISPLACED, START = -5, 0x6000_0000

SOURCE = """
def of(element, length, direction="in"):
    return Annotated[Array[Int if isinstance(element, Public) else Secret], ArrayOf(element, length, direction)]

Out, Small, Odd, Large = of(UInt(8), 5, "out"), of(UInt(16), 3), of(UInt(32), 257), of(UInt(64), 4099)
State, Key, Text = of(UInt(32), 2, "inout"), of(Public(32), 1), of(Public(8), 9)

@gadget(claims=PINI)
def three(y: Out, x: Small, z: Large) -> None:
    for i in loop(5):
        y[i] = x[0].resize(8) ^ z[i].resize(8)

@gadget(claims=PINI)
def masked(z: Out, x: Small, y: Odd) -> None:
    for i in loop(5):
        z[i] = x[0].resize(8) & y[i].resize(8)

@gadget(claims=PINI)
def seven(y: Out, k: Key, x: Odd, t: Text, s: State, u: Text, z: Large) -> None:
    for i in loop(5):
        y[i] = s[0].resize(8)
"""


class Caller:
    def __init__(self, build):
        self.entry, self.arguments = build.manifest.entry, build.manifest.arguments
        self.machine = Machine(Image.read(build.folder / FIRMWARE))
        self.machine.replace_function("maskc_rng_fill", lambda: 0)
        self.spacing = 4 * max(a.size_bytes for a in self.arguments)
        self.memory = random.Random(0).randbytes(self.spacing * (len(self.arguments) + 1))
        self.machine.map_memory(START, len(self.memory))

    def apart(self):
        return [START + self.spacing * number + self.spacing // 2 for number in range(len(self.arguments))]

    def is_refused(self, addresses):
        self.machine.write(START, self.memory)
        self.machine.prepare_call(addresses)
        before = self.machine.registers()
        status = self.machine.run(self.entry)
        after = self.machine.registers()
        assert all(after[name] == before[name] for name in ("sp", *(f"r{number}" for number in range(4, 12))))
        assert (status, self.machine.read(START, len(self.memory)) == self.memory) in ((0, False), (MISPLACED, True))
        return status == MISPLACED

    def wrong_answers(self):
        """Each pair side by side, sharing one word at either end, and in one place."""
        for (i, one), (j, other) in combinations(enumerate(self.arguments), 2):
            may_overlap = one.direction == other.direction == "in" and "public" in (one.encoding, other.encoding)
            for distance in (-other.size_bytes, 4 - other.size_bytes, 0, one.size_bytes - 4, one.size_bytes):
                addresses = self.apart()
                addresses[j] = addresses[i] + distance
                if self.is_refused(addresses) != (-other.size_bytes < distance < one.size_bytes and not may_overlap):
                    yield one.name, other.name, distance


@pytest.fixture(params=["three", "masked", "seven"])
def source(request, tmp_path):
    return f"{write_source(tmp_path, SOURCE)}:{request.param}"


@pytest.mark.parametrize("target", ["hardened", "unhardened", "arm-c"])
def test_exactly_the_misplaced_calls_are_refused(tmp_path, source, target):
    build = TARGETS[target](tmp_path / "out", source)
    caller = Caller(build)
    assert list(caller.wrong_answers()) == []
    for number, argument in enumerate(caller.arguments):
        alignment = min(argument.element_bytes, 4) if target == "arm-c" else 4
        for skew in range(5):
            addresses = caller.apart()
            addresses[number] += skew
            assert caller.is_refused(addresses) == (skew % alignment != 0), (argument.name, skew)
    if target != "arm-c":
        assert_assemblers_agree(build.folder / build.manifest.code)


def test_a_missing_check_is_caught(tmp_path):
    build = Built(tmp_path, "secand.pini")
    code = tmp_path / build.manifest.code
    code.write_text(code.read_text().replace("\tblo", "\t@ blo", 1))
    relink(tmp_path)
    assert {(one, other) for one, other, _ in Caller(build).wrong_answers()} == {("z", "x")}


@pytest.mark.parametrize("model", ["m4", "strict"])
def test_the_checks_are_proved_with_the_rest(maskc, source, model):
    verdict = maskc("verify", source, "--harden", model, "--json").json
    assert (verdict["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved")


@pytest.mark.parametrize(("status", "cause"), [(-4, "an index would leave"), (-5, "overlap"), (-1, "`below`")])
def test_a_status_is_explained_and_may_be_the_users_own(status, cause):
    text = str(failed_call("f", status))
    assert (cause in text, "require()" in text, "compiler's checks" in text) == (True, True, status != -1)
