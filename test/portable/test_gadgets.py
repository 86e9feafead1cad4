"""Whole gadgets give their reference's results with every compiler, and have no undefined behaviour."""

import pytest

from backend.programs import SharingProgram, WordProgram
from maskc.build.options import Options
from maskc.gadgets import LIBRARY
from portable import toolchains as t
from portable.subjects import Call, Subject, paths, random_words, written_in_c
from support.builds import build

SANITIZED = [t.GCC("-O0", *t.SANITIZE), t.CLANG("-O1", *t.SANITIZE)]
EVERYWHERE = [*t.at_every_level(t.GCC, t.CLANG, t.M4_GCC, t.M4_CLANG), *SANITIZED, t.TCC, t.BIG_ENDIAN("-O2")]
SMALL = [":plain", ":packed", "a2b.dual_lookup bits=40 count=3", "a2b.one_hot order=2", "secmul q=8380417 count=3"]
LARGE = [
    "cbd.sliced count=33",
    "ntt",
    "intt scheme=ml-dsa-44 order=0",
    "ntt masks=1 shuffle=full",
    "intt masks=4 shuffle=fine",
    "sha3",
]
SOUND = [
    name
    for name, gadget in LIBRARY.items()
    if gadget.reference and not gadget.flawed and not name.startswith("_") and not gadget.signature.lengths
]
NEEDS_A_VALID_KEY = {"ml_kem_check", "ml_dsa_check", "ml_dsa_import", "ml_dsa_sign_stored", "ml_dsa_verify"}


@pytest.mark.parametrize("gadget", t.campaign(SMALL[:3], SMALL + LARGE))
@pytest.mark.parametrize("toolchain", t.campaign([SANITIZED[0], t.BIG_ENDIAN("-O2")], EVERYWHERE))
def test_results(subject, gadget, toolchain):
    subject(gadget).check(toolchain)


def test_a_transform(subject):
    subject("intt masks=4 shuffle=fine").check(SANITIZED[0])


@pytest.mark.long
@pytest.mark.parametrize("name", SOUND)
def test_the_library_under_the_sanitizers(subject, name):
    own = subject(f"{name} order={min(1, LIBRARY[name].orders[-1])}")
    own.check(SANITIZED[0], own.sampled_calls() if name in NEEDS_A_VALID_KEY else None)


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("x * y;", "(uint32_t)((int)x * (int)y * INT_MAX);", "signed integer overflow"),
        ("next + bytes", "next + bytes + 4", "buffer-overflow"),
    ],
)
def test_the_sanitizers_find_a_planted_fault(subject, tmp_path, old, new, finding):
    planted = subject(":plain").edited(tmp_path / "planted", lambda text: text.replace(old, new))
    with pytest.raises(AssertionError, match=finding):
        planted.check(SANITIZED[0])


def test_the_big_endian_processor_is_one(tmp_path):
    body = "for (int i = 0; i < 16; ++i) y[i] = ((const unsigned char *)x)[2 * i];"
    written_in_c(tmp_path, body, lambda x: [value >> 8 for value in x]).check(t.BIG_ENDIAN("-O2"))


@pytest.mark.long
@pytest.mark.parametrize("shuffle", ["full", "group", "fine", "fine_bitwise"])
@pytest.mark.parametrize("toolchain", [t.X86_CLANG("-Os"), t.M4_GCC("-O2"), t.AVR("-Os")], ids=str)
def test_a_shuffle_steers_no_branch(subject, shuffle, toolchain):
    assert paths(subject(f"ntt order=0 masks=2 shuffle={shuffle}").check(toolchain)) == 1


@pytest.mark.parametrize("toolchain", [SANITIZED[0], t.AVR("-Os")], ids=str)
def test_no_loop_counter_overflows(subject, toolchain):
    bounds = [(2**31 - 10, 2**31 - 1), (2**31 - 4, 2**31 + 5), (2**32 - 5, 4), (2**32 - 9, 2**32 - 1), (0, 70_000)]
    results = subject(":turns").run(toolchain, [Call({"bounds": [list(pair)]}) for pair in bounds])
    assert [r.rows["count"] for r in results] == [[[len(range(*pair, step)) for step in (1, 7)]] for pair in bounds]


@pytest.mark.long
@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("kind", [WordProgram, SharingProgram])
def test_random_programs(tmp_path, kind, seed):
    program = kind(seed)
    (tmp_path / "random.mlir").write_text(program.text())
    options = Options(source=str(tmp_path / "random.mlir"), backend="c", allow_insecure=True)
    built = Subject(tmp_path / "out", build(options, tmp_path / "out"), program.evaluate)
    calls = built.calls(seed)[2:]
    small = [t.AVR("-Os")] * (built.manifest.array_bytes < 8192)
    for toolchain in (EVERYWHERE[seed], SANITIZED[0], t.BIG_ENDIAN("-Os"), *small):
        if kind is SharingProgram:
            built.check(toolchain, calls)
        else:
            expected = [program.evaluate(call.rows, random_words(call.seed)) for call in calls]
            assert [result.rows["y"] for result in built.run(toolchain, calls)] == expected, str(toolchain)


def test_the_source_and_the_header_say_what_they_do_not_guarantee(subject):
    for suffix in "ch":
        comment = " ".join((subject(":plain").folder / f"plain.{suffix}").read_text().split("*/")[0].split())
        phrases = ["NO GUARANTEE", "transitions", "proof covers", "add a branch", "multiplier", "cache", "stack"]
        assert [phrase for phrase in phrases if phrase not in comment.replace(" * ", " ")] == []
