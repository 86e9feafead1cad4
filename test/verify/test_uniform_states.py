"""Permutations of Toffoli gates at order 1: what is proved, and what must not be."""

import os
import random
import re

import pytest

from maskc.binary.measure import measure
from support.builds import Built
from support.leaks import leaking_samples
from support.sources import write_source
from verify.brute_force import BruteForce
from verify.by_hand import M4, TRUSTED, check, edit
from verify.circuits import engine_verdict
from verify.reversible import reversible_circuit, with_a_mutation, with_a_probe, with_another_operand

SEEDS = int(os.environ.get("MASKC_SEEDS", "24"))


def is_by_a_uniform_state(proof):
    return proof["verdict"] == "proved" and any(part.get("uniform_state") for part in proof["parts"])


def assert_proved(outcome):
    assert outcome.status == 0
    assert is_by_a_uniform_state(outcome.json["source"])
    assert is_by_a_uniform_state(outcome.json["binary"]["entry"])


@pytest.mark.parametrize("change", [with_a_probe, with_another_operand, with_a_mutation])
def test_the_prover_agrees_with_brute_force(change):
    outcomes = set()
    for seed in range(SEEDS):
        chance = random.Random(f"{change.__name__} {seed}")
        circuit, property_ = change(reversible_circuit(chance), chance), chance.choice(["probing", "ni", "sni", "pini"])
        verdict = engine_verdict(circuit, property_)
        expected = "leak" if property_ in BruteForce(circuit).failures() else "proved"
        assert verdict["verdict"] == expected, f"{property_}\n{circuit.mlir()}"
        outcomes.add("uniform" if is_by_a_uniform_state(verdict) else expected)
    assert outcomes >= {"uniform", "leak"}


@pytest.mark.long
@pytest.mark.parametrize("source", ["ascon_p", "keccak_f1600"])
def test_the_strict_model(maskc, source):
    assert_proved(maskc("verify", source, "--harden", "strict", "--json"))


@pytest.mark.long
@pytest.mark.parametrize("name", ["keccak_f1600", "sha3"])
def test_keccak_is_proved_and_quiet_with_51_words(maskc, tmp_path, name):
    built = Built(tmp_path / "out", name)
    assert measure(built.folder).random_words == 51
    assert_proved(maskc("verify", "out", "--json"))
    assert leaking_samples(built.folder, M4, 2000) == []


CHI = """
    def chi(x):
        return [x[i] ^ ~x[(i + 1) % len(x)] & x[(i + 2) % len(x)] for i in range(len(x))]

    def store(words, *row):
        for i, word in enumerate(row):
            words[i] = word

    @gadget(claims=PINI, reference=lambda x: chi(chi(x)))
    def f(x: Annotated[Array, ArrayOf({element}, {size}, "inout")]) -> None:
        state = UniformState(x)
        for _ in loop(2):
            state.sharewise(store, *state.chi(state.sharewise(list)))
        state.copy_to(x)
"""


@pytest.mark.parametrize(("element", "size"), [("Bool(8)", 3), ("UInt(13)", 11)])
def test_chi_of_other_sizes(maskc, tmp_path, element, size):
    assert maskc("build", write_source(tmp_path, CHI.format(element=element, size=size)), "-o", "out").status == 0
    assert maskc("run", "out").status == 0
    assert_proved(maskc("verify", "out", "--json"))


@pytest.fixture
def chi(tmp_path):
    return Built(tmp_path / "out", write_source(tmp_path, CHI.format(element="Bool(32)", size=5)))


def test_a_share_that_overwrites_its_own_input_leaks(maskc, chi):
    edit(chi, lambda text: re.sub(r"\tstr\S*\tr7, \[sp, #[1-9]\d*\]\s+@ clear\n", "", text))
    outcome = maskc("verify", "out")
    assert (outcome.status, "LEAK" in outcome.out, "a word of memory" in outcome.out) == (1, True, True)


def without_the_refresh(text):
    before, gate, rest = text.partition("\tbic")
    return re.sub(r"\teor\S*\t(\w+), (\w+), \w+\n", r"\tmov.w\t\1, \2\n", before) + gate + rest


def without_clears_of_the_alu(text):
    return re.sub(r"\tand\S*\t\w+, r7, r7\s+@ clear\n", "", text)


def with_a_product_of_two_shares_of_one_word(text):
    """The first two steps read the two shares of one operand."""
    first, second, *_ = re.finditer(r"\tbic\S*\t\w+, (\w+), (\w+)\n", text)
    return text[: second.start(2)] + first[1] + text[second.end(2) :]


@pytest.mark.parametrize(
    "fault", [without_the_refresh, without_clears_of_the_alu, with_a_product_of_two_shares_of_one_word]
)
def test_a_fault_in_the_assembly_is_a_leak(chi, fault):
    edit(chi, fault)
    assert check(chi.folder, "pini", origin=TRUSTED, seconds=5)["verdict"] == "leak"


@pytest.mark.long
def test_no_random_fault_is_proved_that_the_simulator_finds(chi):
    original, verdicts = (chi.folder / chi.manifest.code).read_text(), set()
    places = list(re.finditer(r"\t(?:and|bic|eor)\S*\t\w+, \w+, (\w+).*\n|\t(?:mov|str|ldr).*@ clear\n", original))
    chance = random.Random(1)
    for place in chance.sample(places, min(2 * SEEDS, len(places))):
        drops = not place[1] or chance.random() < 0.3
        start, end = place.span(0 if drops else 1)
        other = "" if drops else chance.choice([f"r{n}" for n in range(13) if f"r{n}" != place[1]])
        edit(chi, lambda _, faulty=original[:start] + other + original[end:]: faulty)
        verdict = check(chi.folder, "pini", origin=TRUSTED, seconds=1)["verdict"]
        assert verdict != "proved" or leaking_samples(chi.folder, M4, 2000, repeat=True) == [], place[0]
        verdicts.add(verdict)
    assert verdicts >= {"proved", "leak"}


CALLED = """
    Row = Annotated[Array, ArrayOf(Bool(8), 3, "inout")]

    def store(words, *row):
        for i, word in enumerate(row):
            words[i] = word

    @gadget(claims=PINI)
    def _permute(x: Row, rng: Rng, *, spoils: bool = False) -> None:
        state = UniformState(x)
        for _ in loop(6):
            row = state.chi(state.sharewise(lambda words: [words[0].rotl(1), words[1] ^ words[0], words[2].rotl(3)]))
            state.sharewise(store, *row)
        state.copy_to(x)
        if spoils:
            x[0] = Shares([x[0][0] ^ rng.word(8), x[0][1]])
"""


@pytest.mark.parametrize("spoils", [False, True])
def test_what_is_declassified_after_a_permutation_depends_on_no_mask(tmp_path, maskc, spoils):
    caller = f"""
    @gadget(claims=PINI)
    def f(x: Row) -> Int:
        _permute(x, spoils={spoils})
        return declassify(x[0])
    """
    outcome = maskc("verify", write_source(tmp_path, CALLED + caller), "--source-only", "--json")
    is_proved = "the masks cancel" in outcome.json["source"]["declassification"].get("reason", "")
    assert (outcome.status, is_proved) == (int(spoils), not spoils)


def test_a_gadget_on_single_shares_may_call_a_permutation(tmp_path, maskc):
    caller = """
    @gadget(claims=PINI)
    def f(x: Row) -> None:
        x[0] = Shares(share + 1 for share in x[0])
        _permute(x)
        x[1] = secand(x[0], x[1])
    """
    assert_proved(maskc("verify", write_source(tmp_path, CALLED + caller), "--time-limit", 5, "--json"))


def test_a_domain_with_a_share_from_before_and_after_a_gate_leaks(maskc, tmp_path):
    text = """
        @gadget(claims=PINI)
        def f(a: B, b: B, c: B) -> B:
            a, b, c = refresh(a), refresh(b), refresh(c)
            result = toffoli(a, ~b, c)
            with domain():
                a[0] | result[0]
            return result
    """
    outcome = maskc("verify", write_source(tmp_path, text), "--property", "probing", "--json")
    assert (outcome.status, outcome.json["source"]["verdict"]) == (1, "leak")


KECCAK_25 = """
    def chi(row, guard):
        a, b, c, d, e = row
        g = toffoli(guard, ~e, a)
        a = toffoli(a, ~b, c)
        c = toffoli(c, ~d, e)
        e = toffoli(e, ~a, b)
        b = toffoli(b, ~c, d)
        return [a, b, c, d ^ g, e], Shares([g[0], g[0]])

    @gadget(claims=PROBING)
    def f(
        block: Annotated[Array, ArrayOf(Bool(1), 8, "inout")], rng: Rng, *,
        rounds: int = 2, has_guard: bool = True, masks_capacity: bool = True,
    ) -> None:
        zero = embed(0, Bool(1))
        A = [refresh(x) for x in block] + [refresh(zero) if masks_capacity else zero for _ in range(17)]
        guard = refresh(zero) if has_guard else zero
        for _ in range(rounds):
            C = [A[x] ^ A[x + 5] ^ A[x + 10] ^ A[x + 15] ^ A[x + 20] for x in range(5)]
            D = [C[x - 1] ^ C[x - 4] for x in range(5)]
            rows = [[A[(x + 3 * y) % 5 + 5 * x] ^ D[(x + 3 * y) % 5] for x in range(5)] for y in range(5)]
            A = []
            for row in rows:
                row, guard = chi(row, guard)
                A += row
        for i in range(8):
            block[i] = A[i]
"""


@pytest.mark.parametrize(("mistake", "status"), [("rounds=3", 0), ("has_guard=false", 1), ("masks_capacity=false", 1)])
def test_a_guard_or_a_capacity_of_zeros_leaks(maskc, tmp_path, mistake, status):
    outcome = maskc("verify", write_source(tmp_path, KECCAK_25), "-p", mistake, "--source-only", "--json")
    assert (outcome.status, outcome.json["source"]["verdict"]) == (status, "leak" if status else "proved")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("UniformState(x).chi([x[0]] * 4)", "only on an odd number of words, from 3 on, but got 4"),
        ("UniformState(x).chi([x[0]] * 3, [1, 2])", "a constant rotation for each of its 3 words"),
        ("UniformState(x).chi([x[0].resize(4)] * 3)", "takes sharings of Bool(8), not Bool(4)"),
        ("UniformState(x).sharewise(lambda words: words[0])", "returns a list of words, or nothing"),
        ("UniformState(x).sharewise(lambda words: words.__setitem__(0, 1))", "holds words of 8 bits, not int"),
        ("UniformState(x).copy_to(x[:2])", "copied to an array of 3 elements"),
        ("UniformState(x, scratch=-1)", "counted by a constant"),
        ("UniformState(array(Mod2k(8), 3))", "made from an array of Bool or UInt"),
        ("toffoli(x[0], x[1], 1)", "three Bool sharings of one width"),
        ("toffoli(x[0], x[1], x[1])", "shares 0 and 1 of"),
    ],
)
def test_misuse_is_refused(maskc, tmp_path, body, message):
    text = f'@gadget()\ndef f(x: Annotated[Array, ArrayOf(Bool(8), 3, "inout")]) -> None:\n    {body}\n'
    outcome = maskc("build", write_source(tmp_path, text), "-o", "out")
    assert outcome.status != 0
    assert re.search(rf"source.py:8:\d+: error: .*{re.escape(message)}", outcome.err), outcome.err


@pytest.mark.parametrize("order", [0, 2])
def test_other_orders_are_refused(maskc, tmp_path, order):
    source = write_source(tmp_path, CHI.format(element="Bool(8)", size=3))
    assert f"works only at order 1, not at order {order}" in maskc("build", source, "--order", order, "-o", "out").err


def test_a_build_follows_swapped_shares_into_a_proved_gate(maskc, tmp_path):
    source = write_source(
        tmp_path,
        """
        @gadget(claims=PINI)
        def _gate(t: B, x: B, y: B, rng: Rng) -> B:
            t = [t[0] ^ x[0], t[1] ^ x[1]]
            t, x, y = ([own[0] ^ mask, own[1] ^ mask] for own in (t, x, y) for mask in [rng.word(8)])
            return Shares([t[i] ^ x[i] & y[0] ^ x[i] & y[1] for i in range(2)])

        @gadget(claims=NI)
        def _swap(z: B) -> B:
            return Shares([z[1], z[0]])

        @gadget(claims=PINI)
        def f(x: B, y: B) -> B:
            return _gate(x, _swap(x), y)
        """,
    )
    outcome = maskc("build", source, "-o", "out")
    assert (outcome.status, "one probe on it reveals a secret" in outcome.err) == (1, True)
