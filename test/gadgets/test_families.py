"""What holds for the library as a whole: verdicts, bare names and the reference page."""

import random
import re
import subprocess
import tomllib

import pytest

from maskc.binary.measure import measure
from maskc.build.families import composes, variants
from maskc.build.options import Options
from maskc.build.program import Program
from maskc.gadgets import FAMILIES, LIBRARY
from support.builds import Built, samples
from support.files import ROOT

SOUND = [name for name, gadget in LIBRARY.items() if not gadget.flawed]


def assert_old_shares_in_outputs_change_nothing(built):
    chance, arguments = random.Random(0), built.manifest.arguments
    values = {a.name: samples(a.value_limit, a.count, chance) for a in arguments if a.direction != "out"}
    rows = built.share(values, chance.randrange)
    _, old = built.call(rows, lambda words: random.Random(words).randbytes(4 * words))
    stale = {a.name: old[a.name][::-1] for a in arguments if a.direction == "out"}
    assert built.call(rows | stale, lambda words: random.Random(words).randbytes(4 * words)) == (0, old)
    header = (built.folder / f"{built.manifest.entry}.h").read_text()
    assert "Arguments must not overlap" in " ".join(header.replace(" * ", " ").split())


@pytest.mark.parametrize(
    "name", [name for name in SOUND if not name.startswith("ml_") and not LIBRARY[name].signature.lengths]
)
@pytest.mark.sampled(2)
def test_every_sound_gadget_is_verified_and_divides_nothing(maskc, tmp_path, name):
    """At order 2 where it can be; `./dev audit` goes through all of the orders 1 to 3.

    test/schemes and test/ciphers have the rest.
    """
    order = min(2, LIBRARY[name].orders[-1])
    built = Built(tmp_path / "build", name, order=order)
    assert_old_shares_in_outputs_change_nothing(built)
    # The checker takes what is in an output for a secret of its own.
    outcome = maskc("verify", built.folder)
    assert outcome.status == 0, outcome.out
    assert "binary, in the model 'm4'" in outcome.out
    code = subprocess.check_output(["arm-none-eabi-objdump", "-d", tmp_path / "build/firmware.elf"], text=True)
    assert "maskc_rng_fill" in code
    assert not re.search(r"\b[su]div\b|__aeabi_u?[il]div", code)


def test_shares_of_one_index_may_meet_inside_a_gate(maskc):
    """At order 3 an ISW gate begins while sharewise results of its operands are still in the registers."""
    assert maskc("verify", "a2b_q.cubic", "--order", 3, "-p", "q=5").status == 0


def test_the_reference_page_is_what_the_declarations_give(maskc):
    assert maskc("list", "--markdown").out == (ROOT / "docs/library.md").read_text(), "run ./dev pages"


@pytest.mark.parametrize("name", SOUND)
def test_every_gadget_says_how_much_randomness_it_draws(name):
    assert "\n\nRandomness: " in LIBRARY[name].description


def test_the_table_has_every_variant_that_has_a_rival():
    assert set(FAMILIES) == {name.partition(".")[0] for name in LIBRARY if "." in name}
    rivals = [[gadget.name for gadget in variants(family) if composes(gadget)] for family in FAMILIES]
    measured = tomllib.loads((ROOT / "gadgets/fastest.toml").read_text())["cycles"]
    assert set(measured) == {name for names in rivals if len(names) > 1 for name in names}, "run ./dev tables"


@pytest.mark.parametrize(
    ("family", "order", "parameters"),
    [
        ("a2b", 1, {"count": 64}),
        ("a2b", 2, {}),
        ("decode", 1, {"count": 256}),
        ("b2a_q", 2, {"bits": 1}),
        ("secadd", 0, {"count": 32}),
    ],
)
def test_a_bare_name_is_the_fastest_variant_that_composes(tmp_path, family, order, parameters):
    rivals = [gadget.name for gadget in variants(family) if composes(gadget) and order in gadget.orders]
    cycles = {
        name: measure(Built(tmp_path / name, name, order=order, parameters=parameters).folder).cycles for name in rivals
    }
    assert Program.of(Options(source=family, order=order, parameters=parameters)).source.name == min(
        cycles, key=cycles.get
    )


@pytest.mark.parametrize(
    ("family", "order", "parameters", "variant"),
    [
        ("a2b", 1, {"chunk": 3, "count": 32}, "a2b.one_hot"),
        ("a2b", 1, {"bits": 64, "count": 32}, "a2b.sliced"),
        ("decode", 16, {}, "decode.sliced"),
        ("secand", 3, {}, "secand.pini"),
        ("refresh", 3, {}, "refresh.sni"),
    ],
)
def test_a_bare_name_heeds_safety_and_the_parameters(family, order, parameters, variant):
    assert Program.of(Options(source=family, order=order, parameters=parameters)).source.name == variant
