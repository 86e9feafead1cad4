"""The circuits of tables: they are right, and have few ANDs whatever the table is called."""

import random

import pytest

from maskc.binary.measure import measure
from maskc.circuits import circuit_of
from maskc.errors import MaskcError
from maskc.gadgets.ciphers.aes_reference import SBOX
from support.builds import Built
from support.sources import marked_line, write_source


def evaluate(circuit, index):
    wires = [0, *(index >> bit & 1 for bit in range(circuit.inputs))]
    for is_and, *edges in circuit.gates:
        lhs, rhs = (wires[edge // 2] ^ edge % 2 for edge in edges)
        wires.append(lhs & rhs if is_and else lhs ^ rhs)
    return sum((wires[edge // 2] ^ edge % 2) << bit for bit, edge in enumerate(circuit.outputs))


def checked(entries):
    circuit = circuit_of(tuple(entries))
    assert [evaluate(circuit, index) for index in range(len(entries))] == list(entries)
    return circuit


def power(exponent, polynomial):
    """For a primitive polynomial."""
    powers = [1]
    while len(powers) < 255:
        powers.append(powers[-1] << 1 ^ (powers[-1] >> 7) * polynomial)
    return [0, *(powers[powers.index(x) * exponent % 255] for x in range(1, 256))]


def affine(chance):
    values = []
    while len(set(values)) < 256:
        values = [chance.randrange(256)]
        for column in chance.sample(range(256), 8):
            values += [value ^ column for value in values]
    return values


@pytest.mark.parametrize(("exponent", "polynomial"), [(254, 0x11D), (254, 0x1F5), (247, 0x169)])
def test_an_inverse_between_any_affine_maps(exponent, polynomial):
    chance, middle = random.Random(polynomial), power(exponent, polynomial)
    first, last = affine(chance), affine(chance)
    circuit = checked([last[middle[x]] for x in first])
    assert (circuit.ands, len(circuit.gates) < 125) == (32, True)


def test_a_table_that_is_nearly_an_inverse():
    entries = list(SBOX)
    entries[200], entries[77] = entries[77], entries[200]
    assert 32 < checked(entries).ands <= 70


@pytest.mark.parametrize(
    ("digits", "ands"),
    [
        ("c56b90ad3ef84712", 4),
        ("1a4c6f392db7508e", 4),
        ("bf32ac916780e5d4", 5),
        ("01326754", 0),
        ("0001", 1),
        ("55", 0),
    ],
)
def test_small_tables_have_their_multiplicative_complexity(digits, ands):
    assert checked([int(digit, 16) for digit in digits]).ands == ands


@pytest.mark.parametrize(("bits", "ands", "count"), [(2, 0, 5), (3, 3, 20), (4, 5, 40), (5, 15, 1), (6, 26, 1)])
def test_random_permutations(bits, ands, count):
    for seed in range(count):
        assert checked(random.Random(seed).sample(range(1 << bits), 1 << bits)).ands <= ands


@pytest.mark.parametrize(("count", "gates"), [(1, 5), (32, 32)])
def test_the_gates_that_are_compiled(tmp_path, count, gates):
    head = "@gadget()\ndef f(x: Annotated[Secret, UInt(8)]) -> Annotated[Secret, UInt(8)]:\n"
    built = Built(
        tmp_path / "out", write_source(tmp_path, f"{head}    return table({SBOX})[x]"), parameters={"count": count}
    )
    assert measure(built.folder).random_words == gates
    for start in range(0, 256, count):
        assert built.compute({"x": list(range(start, start + count))}) == {"out": list(SBOX[start : start + count])}


@pytest.mark.parametrize(
    ("planes", "message"),
    [("x", "a list of secrets"), ("[x]", "got 1 planes for 4 entries"), ("[x, x[0]]", "integers of one width")],
)
def test_wrong_planes_are_refused(tmp_path, planes, message):
    head = "@gadget()\ndef f(x: Annotated[Secret, UInt(8)]) -> None:\n"
    path = write_source(tmp_path, f"{head}    table([0, 0, 0, 1]).bitsliced({planes})  # here")
    with pytest.raises(MaskcError, match=message) as refusal:
        Built(tmp_path / "out", path)
    assert refusal.value.place.line == marked_line(path)
