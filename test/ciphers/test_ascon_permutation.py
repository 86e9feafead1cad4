"""`ascon_p`, and the Ascon of the page on permutations."""

import random
import struct

import pytest
from ascon._ascon import ascon_permutation

from maskc.binary.measure import measure
from maskc.gadgets.ciphers.ascon_permutation import permute_bytes
from support.builds import TARGETS, Built
from support.files import blocks_under

# NIST SP 800-232, appendix A.3: Ascon-p[12] of each initial value and four zero words.
ASCON = {
    0x0000080100CC0002: "9b1e5494e934d681 4bc3a01e333751d2 ae65396c6b34b81a 3c7fd4a4d56a4db3 1a5c464906c5976d",
    0x0000080000CC0003: "da82ce768d9447eb cc7ce6c75f1ef969 e7508fd780085631 0ee0ea53416b58cc e0547524db6f0bde",
    0x0000080000CC0004: "675527c2a0e8de03 43d12d7dc0377bbc e9901dec426e81b5 2ab14907720780b6 8f3f1d02d432bc46",
}
PUBLISHED = [([initial, 0, 0, 0, 0], [int(word, 16) for word in state.split()]) for initial, state in ASCON.items()]


def bytes_of(words):
    return list(struct.pack("<5Q", *words))


@pytest.mark.parametrize(
    ("order", "target"),
    [(1, "hardened"), *(pytest.param(o, t, marks=pytest.mark.long) for o in (0, 2, 3) for t in ("hardened", "arm-c"))],
)
def test_the_published_states(tmp_path, order, target):
    built = TARGETS[target](tmp_path, "ascon_p", order=order)
    for before, after in PUBLISHED:
        assert built.compute({"state": bytes_of(before)}) == {"state": bytes_of(after)}


@pytest.mark.parametrize("rounds", range(1, 13))
def test_the_reference_function(rounds):
    words = [random.Random(rounds + i).getrandbits(64) for i in range(5)]
    result = permute_bytes(bytes_of(words), rounds)
    ascon_permutation(words, rounds)
    assert result == bytes_of(words)


def test_order_1_draws_only_before_its_rounds(tmp_path):
    built = Built(tmp_path, "ascon_p", parameters={"rounds": 16})
    assert measure(built.folder).random_words == 11
    assert built.compute({"state": list(range(40))}) == {"state": permute_bytes(list(range(40)), 16)}


@pytest.mark.parametrize("target", ["hardened", pytest.param("host-c", marks=pytest.mark.long)])
def test_the_page_on_permutations(tmp_path, target):
    (source := tmp_path / "page.py").write_text(*blocks_under("permutations.md", language="python"))
    built = TARGETS[target](tmp_path / "out", source)
    for before, after in PUBLISHED:
        assert built.compute({"state": before}) == {"state": after}
    assert measure(built.folder).random_words == 12
