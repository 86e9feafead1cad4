"""`maskc verify` and `export`, on the library and on users' gadgets."""

import re
import shutil
import subprocess

import pytest

from support.files import ROOT
from support.sources import marked_line, write_source

SOUND = ["ct_fixed", "ct_improved", "debraize_fixed", "dual_lookup"]
SMALL = ["-p", "bits=6", "-p", "chunk=2"]


def verdict(maskc, *words):
    outcome = maskc("verify", *words, "--source-only", "--json")
    assert outcome.status == {"proved": 0, "leak": 1, "undecided": 3}[outcome.json["verdict"]]
    return outcome.json | outcome.json["source"]


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize(
    ("name", "claim"),
    [
        ("secand.isw", "sni"),
        ("secand.pini", "pini"),
        ("refresh.sni", "sni"),
        ("refresh.linear", "ni"),
        ("a2b.one_hot", "sni"),
    ],
)
def test_the_library_keeps_its_claims(maskc, name, claim, order):
    found = verdict(maskc, name, "--order", order, "-p", "count=1000")
    assert (found["verdict"], found["property"]) == ("proved", claim)


@pytest.mark.parametrize(
    ("name", "order", "property_", "expected"),
    [
        ("secand.isw", 2, "pini", "leak"),
        ("secand.isw", 2, "probing", "proved"),
        ("refresh.linear", 1, "sni", "proved"),
        ("refresh.linear", 2, "sni", "leak"),
        ("refresh.linear", 3, "sni", "leak"),
        ("a2b.one_hot", 3, "pini", "proved"),
    ],
)
def test_other_properties(maskc, name, order, property_, expected):
    assert verdict(maskc, name, "--order", order, "--property", property_)["verdict"] == expected


@pytest.mark.parametrize("variant", SOUND)
def test_sound_tables(maskc, variant):
    assert verdict(maskc, f"a2b.{variant}", *SMALL)["verdict"] == "proved"
    found = verdict(maskc, f"a2b.{variant}", "-p", "bits=32", "-p", "count=5")
    assert found["verdict"] == "proved"


@pytest.mark.parametrize("variant", ["debraize", "ct_original"])
def test_flawed_tables_leak_under_any_name(maskc, tmp_path, variant):
    source = write_source(
        tmp_path,
        f"""
        from maskc.gadgets.tables import {variant}
        innocent = gadget(name="innocent")({variant}.function)
        """,
    )
    for name in (f"a2b.{variant}", f"{source}:innocent"):
        witness = verdict(maskc, name, *SMALL)["parts"][0]["witness"]
        [probe] = witness["probes"]
        assert probe["file"] == "maskc/gadgets/tables.py"
        assert probe["line"] > 0
        assert witness["first"]["x"] != witness["second"]["x"]
    assert verdict(maskc, f"a2b.{variant}", "-p", "bits=32")["verdict"] == "leak"


def test_a_witness_in_words(maskc, tmp_path):
    source = write_source(
        tmp_path,
        """
        @gadget()
        def f(x: B, rng: Rng) -> B:
            r = rng.word(8)
            return Shares([x[0] ^ r, (x[1] ^ r) ^ x[2], 0])  # here
        """,
    )
    outcome = maskc("verify", source, "--order", 2)
    assert outcome.status == 1
    assert "f at order 2: LEAK, not probing secure" in outcome.out
    assert re.search(rf"probe \d: {source}:{marked_line(source)}:\d+: the value of 'x\[0\] \^ r'", outcome.out)
    assert "they tell x = 0 from x = 1" in outcome.out


GOUBIN = """
    @gadget()
    def f(x: Annotated[Shares, Bool(32)], rng: Rng) -> Annotated[Shares, Mod2k(32)]:
        masked, r = x
        gamma = rng.word()
        t = ((masked ^ gamma) - gamma) ^ masked
        gamma ^= r
        return Shares([((masked ^ gamma) - gamma) ^ t, r], Mod2k)
"""


def test_wide_arithmetic_is_proved(maskc, tmp_path):
    outcome = maskc("verify", write_source(tmp_path, GOUBIN), "--source-only")
    assert outcome.status == 0
    assert "f at order 1: probing secure, proved" in outcome.out


def test_a_mask_that_is_too_narrow_leaks(maskc, tmp_path):
    source = write_source(tmp_path, GOUBIN.replace("rng.word()", "rng.word() & 0x3FFFFFFF"))
    assert verdict(maskc, source)["verdict"] == "leak"


def test_a_leak_mod_a_large_prime(maskc, tmp_path):
    text = """
        Big = Annotated[Shares, ModQ(8380417)]
        @gadget()
        def f(x: Big, rng: Rng) -> Big:
            r = rng.residue(8380417)
            return Shares([(x[0] + r) + (x[1] - r), 0])
    """
    assert verdict(maskc, write_source(tmp_path, text))["verdict"] == "leak"


@pytest.mark.parametrize(
    ("body", "property_", "expected", "method"),
    [
        ("secand(x, refresh(x), 'isw')", "pini", "proved", "composition"),
        ("secand(x, refresh(y), 'isw') ^ x", "pini", "proved", "composition"),
        ("secand(x, y, 'isw') ^ x", "ni", "proved", "composition"),
        ("secand(x, y, 'isw') ^ x", "sni", "proved", "whole"),
        ("refresh(x) & 1 ^ y", "sni", "leak", "whole"),
        ("refresh(secand(x, x ^ y))", "sni", "proved", "composition"),
        ("secand(x, x.rotl(1), 'isw')", "probing", "leak", "whole"),
        ("secand(x, refresh(x, 'linear'), 'isw')", "probing", "leak", "whole"),
        ("liar(x)", "sni", "leak", "whole"),
        ("secand(x, liar(x), 'isw')", "ni", "leak", "whole"),
        ("y ^ declassify(secand(x, y))", "pini", "proved", "composition"),
    ],
)
def test_composition(maskc, tmp_path, body, property_, expected, method):
    text = f"""
        @gadget(claims=SNI)
        def liar(x: B) -> B:
            return Shares(list(x))
        @gadget()
        def f(x: B, y: B) -> B:
            return {body}
    """
    found = verdict(maskc, f"{write_source(tmp_path, text)}:f", "--order", 2, "--property", property_)
    assert (found["verdict"], found["method"]) == (expected, method)
    assert len(found["declassified"]) == body.count("declassify")


@pytest.mark.parametrize("kind", ["B", "K", "Q"])
@pytest.mark.parametrize("order", [1, 2, 3])
def test_declassify_reveals_nothing_else(maskc, tmp_path, kind, order):
    source = write_source(tmp_path, f"@gadget(claims=PINI)\ndef f(x: {kind}) -> Int: return declassify(x)")
    assert verdict(maskc, source, "--order", order)["verdict"] == "proved"


ALIASED = """
    Pair = Annotated[Array, ArrayOf(Bool(32), 2, "inout")]
    @gadget(claims=PINI)
    def _inner(o: Pair, b: Annotated[Array, ArrayOf(Bool(32), 2)]) -> None:
        u = o[1]
        o[0] = Shares([u[1], u[0]])
        v = b[0]
        o[0] = Shares([u[0] ^ v[0], u[1] ^ v[1]])
    @gadget(claims=PINI)
    def f(o: Pair) -> None:
        _inner(o, o)
        _inner(o, o)
"""
IN_A_DOMAIN = """
    @gadget(claims=SNI)
    def _mine(x: B, rng: Rng) -> B:
        r = rng.word(8)
        return Shares([x[0] ^ r, x[1] ^ r])
    @gadget(claims=SNI)
    def f(x: B) -> B:
        with domain():
            y = _mine(x)
            words = list(y)
        return Shares(words)
"""
PAST_THE_MEMORY_LIMIT = """
    @gadget(reduced=lambda: {"n": 1})
    def f(x: B, *, n: int = 100_000_000) -> B:
        v = Variable(x[0] ^ x[1] if n > 1 else x[0])
        for i in loop(n):
            v.value += i
        return Shares([v.value, 0])
"""


@pytest.mark.parametrize("text", [ALIASED, IN_A_DOMAIN, PAST_THE_MEMORY_LIMIT])
def test_leaks_that_no_single_leaf_shows(maskc, tmp_path, text):
    assert verdict(maskc, write_source(tmp_path, text), "--memory-limit", 32)["verdict"] == "leak"


def test_a_share_mod_q_that_may_not_be_reduced_is_not_proved(maskc, tmp_path):
    (tmp_path / "q.mlir").write_text("""
        func.func @f(%x: !mask.modq<5>) -> !mask.modq<5> {
          %four = arith.constant 4 : i32
          %y = mask.sharewise %i (%a = %x : !mask.modq<5>) -> !mask.modq<5> {
            %b = mask.word.or %a, %four : !mask.word<3>, i32
            mask.yield %b : !mask.word<3>
          }
          %z = mask.refresh sni %y : !mask.modq<5>
          return %z : !mask.modq<5>
        }""")
    assert verdict(maskc, "q.mlir", "--property", "sni")["verdict"] == "undecided"


def test_a_long_program_costs_one_proof_for_each_kind_of_leaf(maskc, tmp_path):
    text = """
        @gadget(claims=PINI)
        def f(state: Annotated[Array, ArrayOf(Bool(32), 1000, "inout")], rounds: Int) -> None:
            for _ in loop(rounds):
                for i in loop(999):
                    x = state[i]
                    for turn in range(100):
                        x = secand(x, state[i + 1].rotl(turn)) ^ refresh(x)
                    state[i] = x
    """
    found = verdict(maskc, write_source(tmp_path, text), "--order", 3)
    assert (found["verdict"], found["method"], len(found["parts"])) == ("proved", "composition", 2)


def test_proofs_are_cached_by_content(maskc, tmp_path):
    def cached(*words):
        return [part.get("cached", False) for part in verdict(maskc, *words)["parts"]]

    source = write_source(tmp_path, "@gadget(claims=SNI)\ndef other(a: B, b: B) -> B: return secand(a, b, 'isw')")
    assert cached("secand.isw", "-p", "bits=8") == [False]
    assert cached(source) == [True]
    assert cached(source, "--no-cache") == cached(source, "--order", 2) == [False]
    for file in (tmp_path / "cache").rglob("*.json"):
        file.write_text("{")
    assert cached(source) == [False]


def test_running_out_of_time_is_undecided(maskc):
    outcome = maskc("verify", f"{ROOT}/test/verify/multiplications.py:hpc1", "--order", 9, "--time-limit", 0.3)
    assert outcome.status == 3
    assert "the time limit was reached" in outcome.out
    assert re.search(r"coverage: [\d,]+ of [\d.e+,]+ sets of probes are secure", outcome.out)


def test_running_out_of_memory_is_undecided(maskc, tmp_path):
    outcome = maskc("verify", "a2b.debraize_fixed", "-p", "chunk=8", "--memory-limit", 1)
    assert outcome.status == 3
    assert "coverage" in outcome.out


def test_order_zero_is_never_called_secure(maskc):
    assert verdict(maskc, "secand.pini", "--order", 0)["verdict"] == "undecided"


def test_a_build_folder_is_verified_only_while_its_source_is_the_same(maskc, tmp_path):
    source = write_source(tmp_path, "@gadget(claims=SNI)\ndef f(x: B) -> B: return refresh(x)")
    maskc("build", source, "--order", 2, "-o", "out")
    write_source(tmp_path, "# A comment.\n@gadget(claims=SNI)\ndef f(x: B) -> B: return refresh(x)")
    assert verdict(maskc, "out")["verdict"] == "proved"
    write_source(tmp_path, "@gadget(claims=SNI)\ndef f(x: B) -> B: return refresh(refresh(x))")
    assert "has changed since" in maskc("verify", "out").err


def test_export(maskc):
    text = maskc("export", "refresh.linear", "--to", "ironmask").out
    assert re.fullmatch(
        r"#SHARES 2\n#IN a\n#RANDOMS r0\n#OUT b\n\n(t\d+) = a0 \+ r0\n(t\d+) = a1 \+ r0\nb0 = \1\nb1 = \2\n", text
    )
    refused = maskc("export", "a2b.one_hot", "--to", "ironmask")
    assert (refused.status, refused.out) == (2, "")
    assert "IronMask cannot read this gadget" in refused.err


@pytest.mark.skipif(not shutil.which("ironmask"), reason="IronMask is not installed")
@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize(
    ("name", "property_"),
    [(name, p) for name in ("secand.isw", "refresh.sni", "refresh.linear") for p in ("NI", "SNI", "PINI")],
)
def test_ironmask_agrees(maskc, name, property_, order):
    maskc("export", name, "--order", order, "--to", "ironmask", "-o", "gadget.sage")
    command = ["ironmask", "-t", str(order), property_, "gadget.sage"]
    said = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False).stdout
    # It exits 0 either way.
    theirs = "leak" if "Gadget is not" in said else "proved" if f"Gadget is {order}-{property_}" in said else said
    assert verdict(maskc, name, "--order", order, "--property", property_)["verdict"] == theirs
