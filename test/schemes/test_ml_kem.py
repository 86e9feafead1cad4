"""ML-KEM against kyber-py, and what is proved of it."""

import random
import re
import subprocess
from itertools import count

import pytest

from benchmarks.peers import ROWS
from maskc.binary.measure import measure
from maskc.gadgets.schemes import kem_reference
from maskc.sharing import combine
from schemes.oracles import KEMS, computed, parts_of, tampered
from support.builds import TARGETS, Built
from verify.by_hand import edit

BUILDS = [
    ("ml-kem-512", 0, "hardened", {"masks": 256, "shuffle": "group"}),
    ("ml-kem-512", 2, "hardened", {}),
    pytest.param("ml-kem-512", 2, "host-c", {}, marks=pytest.mark.long),
    pytest.param("ml-kem-512", 4, "unhardened", {}, marks=pytest.mark.long),
    ("ml-kem-768", 0, "host-c", {"shuffle": "fine"}),
    ("ml-kem-768", 1, "strict", {"masks": "random", "shuffle": "full"}),
    pytest.param("ml-kem-768", 3, "hardened", {}, marks=pytest.mark.long),
    pytest.param("ml-kem-1024", 1, "hardened", {"masks": 2}, marks=pytest.mark.long),
    pytest.param("ml-kem-1024", 1, "arm-c", {}, marks=pytest.mark.long),
]


@pytest.mark.parametrize(("scheme", "order", "target", "protection"), BUILDS, ids=str)
def test_all_three_equal_the_standard(tmp_path, scheme, order, target, protection):
    oracle, chance = KEMS[scheme], random.Random(order)
    keygen, encaps, decaps = (
        TARGETS[target](tmp_path / name, f"ml_kem_{name}", order=order, parameters={"scheme": scheme, **protection})
        for name in ("keygen", "encaps", "decaps")
    )
    for masks in ("random", "ones"):
        d, z, m = (chance.randbytes(32) for _ in range(3))
        ek, dk = oracle._keygen_internal(d, z)
        key, ciphertext = oracle._encaps_internal(ek, m)
        stored = parts_of(dk)
        assert computed(keygen, masks, d=d) == {"ek": ek, "s_hat": stored["s_hat"]}
        assert computed(encaps, masks, ek=ek, m=m) == {"key": key, "ciphertext": ciphertext}
        for given in (ciphertext, tampered(ciphertext, chance)):
            expected = {"key": oracle._decaps_internal(dk, given), "s_hat": stored["s_hat"], "z": z}
            assert computed(decaps, masks, ciphertext=given, **stored) == expected
            assert (expected["key"] == key) == (given == ciphertext)


@pytest.mark.parametrize("scheme", KEMS)
def test_so_do_the_reference_functions(scheme):
    oracle, chance = KEMS[scheme], random.Random(0)
    d, z, m = (chance.randbytes(32) for _ in range(3))
    ek, dk = oracle._keygen_internal(d, z)
    key, ciphertext = oracle._encaps_internal(ek, m)
    assert kem_reference.keygen(d, scheme) == (ek, parts_of(dk)["s_hat"])
    assert kem_reference.encaps(ek, m, scheme) == (key, ciphertext)
    for given in (ciphertext, tampered(ciphertext, chance)):
        assert kem_reference.decaps(given, **parts_of(dk), scheme=scheme)[0] == oracle._decaps_internal(dk, given)


def test_a_matrix_that_needs_a_fourth_block(tmp_path):
    def is_slow(d):
        rho = KEMS["ml-kem-512"]._G(d + bytes([2]))[0]
        stream = int.from_bytes(KEMS["ml-kem-512"]._xof(rho, b"\0", b"\0")[:504], "little")
        return sum(stream >> 12 * i & 4095 < 3329 for i in range(336)) < 256

    d = next(filter(is_slow, (number.to_bytes(32, "little") for number in count())))
    built = Built(tmp_path, "ml_kem_keygen", parameters={"scheme": "ml-kem-512"})
    assert computed(built, d=d)["ek"] == KEMS["ml-kem-512"]._keygen_internal(d, d)[0]


class Stored:
    """A masked key that goes through one decapsulation after another."""

    def __init__(self, built, scheme):
        self.built, self.oracle, self.chance = built, KEMS[scheme], random.Random(1)
        self.ek, self.dk = self.oracle._keygen_internal(self.chance.randbytes(32), self.chance.randbytes(32))
        self.rows = built.share(parts_of(self.dk), self.chance.randrange)

    def decapsulate(self, ciphertext, failing=None):
        """Gives the status, the shares of the shared key, and the number of fills."""
        fills = count()

        def fill(words):
            return None if next(fills) == failing else self.chance.randbytes(4 * words)

        status, outputs = self.built.call(self.rows | {"ciphertext": [list(ciphertext)]}, fill)
        self.rows |= {name: outputs[name] for name in ("s_hat", "z")}
        assert max(map(max, self.rows["s_hat"])) < 3329
        assert {name: combine(self.built.arguments[name], self.rows[name]) for name in self.rows} == parts_of(self.dk)
        return status, outputs["key"], next(fills)


def test_decapsulations_in_a_row_keep_the_stored_key_right(tmp_path, request):
    """A thousand on the host. With --long, those are on the assembly."""
    target = "hardened" if request.config.getoption("--long") else "host-c"
    stored = Stored(TARGETS[target](tmp_path, "ml_kem_decaps", parameters={"scheme": "ml-kem-512"}), "ml-kem-512")
    valid = [stored.oracle._encaps_internal(stored.ek, bytes([number]) * 32)[1] for number in range(20)]
    keys = {
        c: stored.oracle._decaps_internal(stored.dk, c) for c in valid + [tampered(c, stored.chance) for c in valid]
    }
    for ciphertext in stored.chance.choices(list(keys), k=1000):
        before = dict(stored.rows)
        status, key, _ = stored.decapsulate(ciphertext)
        assert (status, bytes(combine(stored.built.arguments["key"], key))) == (0, keys[ciphertext])
        assert all(stored.rows[name][0] != before[name][0] for name in ("s_hat", "z"))


@pytest.mark.parametrize(("target", "step"), [("hardened", 29), ("host-c", 1)])
def test_a_failure_of_the_random_source_wipes_the_output_and_keeps_the_key(tmp_path, request, target, step):
    parameters = {"scheme": "ml-kem-512", "shuffle": "full"}
    stored = Stored(TARGETS[target](tmp_path, "ml_kem_decaps", parameters=parameters), "ml-kem-512")
    expected, ciphertext = stored.oracle._encaps_internal(stored.ek, bytes(32))
    *_, fills = stored.decapsulate(ciphertext)
    # The first fills are those of the refresh.
    for failing in [*range(12), *range(12, fills, 1 if request.config.getoption("--long") else step), fills - 1]:
        assert stored.decapsulate(ciphertext, failing) == (1, [[0] * 32] * 2, failing + 1)
    assert bytes(combine(stored.built.arguments["key"], stored.decapsulate(ciphertext)[1])) == expected


@pytest.mark.parametrize("name", ["keygen", "encaps"])
def test_so_it_wipes_those_of_the_others(tmp_path, name):
    built = TARGETS["hardened"](tmp_path, f"ml_kem_{name}", parameters={"scheme": "ml-kem-512"})
    rows = built.share({a.name: [1] * a.count for a in built.arguments.values() if a.direction == "in"}, lambda _: 7)
    fills = count()
    built.call(rows, lambda words: next(fills) * b"" + bytes(4 * words))
    for failing in (0, next(fills) - 1):
        fills = count()
        status, outputs = built.call(
            rows, lambda words, n=failing, fills=fills: None if next(fills) == n else bytes(4 * words)
        )
        assert (status, max(max(row) for rows in outputs.values() for row in rows)) == (1, 0)


@pytest.mark.parametrize(
    ("name", "order", "parameters", "published"),
    [
        pytest.param("decaps", 2, {}, [], marks=pytest.mark.long),
        ("decaps", 1, {"scheme": "ml-kem-512", "masks": 4, "shuffle": "group"}, []),
        ("keygen", 1, {"scheme": "ml-kem-512"}, ["arrays.py", "ml_kem.py"]),
        pytest.param("encaps", 1, {"scheme": "ml-kem-1024"}, ["kem_polynomials.py"], marks=pytest.mark.long),
        ("import", 2, {}, []),
        ("unmask", 2, {}, ["arrays.py"]),
    ],
    ids=str,
)
def test_source_and_binary_are_verified_and_declassify_only_what_is_published(
    maskc, tmp_path, name, order, parameters, published
):
    built = Built(tmp_path / "out", f"ml_kem_{name}", order=order, parameters=parameters)
    outcome = maskc("verify", built.folder, "--time-limit", 600, "--json")
    assert (outcome.status, outcome.json["binary"]["model"]) == (0, "m4")
    assert sorted({place["file"].rpartition("/")[2] for place in outcome.json["source"]["declassified"]}) == published
    code = subprocess.check_output(["arm-none-eabi-objdump", "-d", built.folder / "firmware.elf"], text=True)
    assert not re.search(r"\b[su]div\b|__aeabi_u?[il]div", code)
    assert maskc("run", built.folder).status == 0


def test_a_missing_clear_deep_inside_is_found(maskc, tmp_path):
    built = Built(tmp_path / "out", "ml_kem_decaps", parameters={"scheme": "ml-kem-512"})

    def without_clears(text):
        start = re.search(r"(?m)^\w+_inner_product\w*:", text).end()
        end = text.index(".size", start)
        return text[:start] + re.sub(r".*@ clear\n", "", text[start:end]) + text[end:]

    edit(built, without_clears)
    assert maskc("verify", built.folder, "--time-limit", 40).status == 1


def test_order_3_fits_an_stm32f407_and_beats_its_peer(tmp_path):
    built = Built(tmp_path, "ml_kem_decaps", order=3)
    cost = measure(tmp_path)
    assert cost.cycles < next(r.peer_cycles for r in ROWS if r.gadget.startswith("ml_kem_decaps") and r.order == 3)
    assert cost.code_bytes <= 128 * 1024
    assert cost.stack_bytes <= built.manifest.stack_bytes
    assert built.manifest.stack_bytes + sum(a.size_bytes for a in built.manifest.arguments) <= 48 * 1024


@pytest.mark.long
def test_simulated_traces_are_quiet(maskc):
    assert maskc("leak", "ml_kem_decaps", "--traces", 3000).status == 0
