"""Whatever brute force or a t-test finds leaking, `maskc verify` does not pass. MASKC_SEEDS widens the search."""

import os
import random
import re

import pytest

from maskc.errors import MaskcError
from support.builds import Built
from support.leaks import leaking_samples
from support.sources import write_source
from verify.by_hand import M4, relink
from verify.mistakes import EDITS, GADGETS, HEAD, MISTAKES, BruteForce, mistaken_assembly, mistaken_gadget

SEEDS = int(os.environ.get("MASKC_SEEDS", "2"))
MOST_TRIES, TRACES = 12 * SEEDS, 4000
SHAREWISE = """
W, A = Annotated[Shares, Bool(32)], Annotated[Shares, Mod2k(32)]
@gadget(claims=PINI)
def f(x: W, y: A, z: A) -> tuple[W, A]:
    half = refresh(x >> 1)
    return secand(half, half << 3), refresh(y + z)
"""


def t_test_finds_a_leak(folder):
    """Code that an edit has broken says nothing."""
    try:
        return bool(leaking_samples(folder, M4, TRACES))
    except MaskcError:
        return False


def require_some(leaks):
    """Goes on until SEEDS of the mistakes have leaked, so that the test cannot pass on harmless ones alone."""
    found = 0
    for seed in range(MOST_TRIES):
        if (found := found + leaks(random.Random(seed), str(seed))) == SEEDS:
            break
    assert found


@pytest.mark.parametrize("gadget", GADGETS)
def test_brute_force_passes_the_gadgets_as_they_are(gadget):
    assert not BruteForce(gadget).leaks()


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_in_a_source(maskc, tmp_path, mistake):
    def leaks(chance, name):
        gadget, bits = mistaken_gadget(mistake, chance), chance.choice([2, 2, 8, 32])
        claim = chance.choice(["PROBING", "PROBING", "NI", "SNI", "PINI"])
        (path := tmp_path / f"gadget{name}.py").write_text(HEAD.format(claim=claim) + gadget)
        # A mask is narrowed only at some sizes, and from 32 bits on no two outputs share a word.
        is_alike = bits == 2 or "declassify" in gadget
        if not (is_alike and BruteForce(gadget).leaks()):
            built = Built(tmp_path / name, path, parameters={"bits": bits}, allow_insecure=True)
            if not t_test_finds_a_leak(built.folder):
                return False
        assert maskc("verify", path, "-p", f"bits={bits}", "--time-limit", 10).status in (1, 3), path.read_text()
        return True

    require_some(leaks)


@pytest.mark.parametrize("edit", EDITS)
def test_a_mistake_in_assembly(maskc, tmp_path, edit):
    builds = Built(tmp_path / "own", write_source(tmp_path, SHAREWISE)), Built(tmp_path / "refresh", "refresh.sni")
    cleans = [(built, (built.folder / built.manifest.code).read_text()) for built in builds]

    def leaks(chance, _name):
        built, clean = chance.choice([pair for pair in cleans if re.search(EDITS[edit][0], pair[1])])
        code = built.folder / built.manifest.code
        code.write_text(mistaken_assembly(edit, clean, chance))
        try:
            relink(built.folder, built.manifest)
        except MaskcError:
            return False
        if leak := t_test_finds_a_leak(built.folder):
            assert maskc("verify", built.folder, "--time-limit", 10).status in (1, 3), code.read_text()
        return leak

    require_some(leaks)
