"""The protection, as the loads and stores of the linked firmware show it."""

import random
from collections import Counter
from itertools import permutations
from math import sqrt

import numpy as np
import pytest
import unicorn

from support.builds import Built
from support.sources import write_source
from transform.standards import DSA, KEM

# q, zeta, its order and the layers, from FIPS 203 and FIPS 204.
RINGS = {KEM: (3329, 17, 256, 7), DSA: (8380417, 1753, 512, 8)}
# A fair generator passes this many standard deviations about once in 10^5 seeds.
LIMIT = 4.5


class Observer:
    """Records what a build does with its coefficients, once it has zeroed its output."""

    def __init__(self, folder, source, order=0, **parameters):
        self.built = Built(folder, source, order=order, parameters=parameters)
        self.y, self.chance = self.built.arguments["y"], random.Random(7)
        emulator = self.built.emulator
        for start in emulator._addresses.values():
            accesses = unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE
            emulator.machine.cpu.hook_add(accesses, self._note, start, start, start + self.y.size_bytes - 1)

    def _note(self, _cpu, access, address, size, value, start):
        width = self.y.element_bytes
        for offset in range(0, size, width):
            position = (address - start + offset) // width
            if access == unicorn.UC_MEM_READ:
                self.loads.append(position)
            elif self.loads:
                number = value >> 8 * offset & (1 << 8 * width) - 1
                self.stores.append((position, number - (number >> 8 * width - 1 << 8 * width)))

    def run(self, rows):
        """For each share and layer, the positions loaded, and the positions and signed values stored."""
        self.loads, self.stores = [], []
        assert self.built.call({"x": rows}, lambda words: self.chance.randbytes(4 * words))[0] == 0
        n = self.y.count
        return [
            ([p % n for p in self.loads[at : at + n]], [(p % n, value) for p, value in self.stores[at : at + n]])
            for at in range(0, len(self.loads), n)
        ]


def unprotected_layers(name, scheme, x):
    q, zeta, _, layers = RINGS[scheme]
    zetas, f = [pow(zeta, int(f"{i:0{layers}b}"[::-1], 2), q) for i in range(1 << layers)], list(x)
    for span in spans_of(name, scheme):
        for j in (j for j in range(256) if not j & span):
            a, b, group = f[j], f[j + span], j // (2 * span)
            if name == "ntt":
                t = zetas[128 // span + group] * b
                f[j], f[j + span] = (a + t) % q, (a - t) % q
            else:
                f[j], f[j + span] = (a + b) % q, zetas[256 // span - 1 - group] * (b - a) % q
        yield list(f)


def spans_of(name, scheme):
    spans = [128 >> layer for layer in range(RINGS[scheme][3])]
    return spans if name == "ntt" else spans[::-1]


class MaskReader:
    """Finds the exponent e of each intermediate value v * zeta^e."""

    def __init__(self, name, scheme):
        self.q, zeta, order, _ = RINGS[scheme]
        self.logarithms = {pow(zeta, e, self.q): e for e in range(order)}
        chance = random.Random(3)
        while True:
            self.x = [chance.randrange(self.q) for _ in range(256)]
            layers = list(unprotected_layers(name, scheme, self.x))[:-1]
            if all(map(all, layers)):
                break
        self.inverses = [[pow(value, -1, self.q) for value in layer] for layer in layers]

    def exponents(self, seen):
        return [
            [self.logarithms[value * inverses[position] % self.q] for position, value in sorted(stores)]
            for (_, stores), inverses in zip(seen, self.inverses, strict=False)
        ]


def masks_among(layers):
    """The least u for which position j has the mask j * u / 256."""
    return next(
        u for u in (1 << s for s in range(9)) if all(e[j] == e[j & -(256 // u)] for e in layers for j in range(256))
    )


def deviations(counts, freedom):
    """How far chi-squared is from that of uniform counts, by Wilson and Hilferty's normal form."""
    counts = np.asarray(counts, dtype=float)
    chi_squared = ((counts - counts.mean()) ** 2).sum() / counts.mean()
    return abs((chi_squared / freedom) ** (1 / 3) - 1 + 2 / (9 * freedom)) / sqrt(2 / (9 * freedom))


def bias_of(orders):
    """Whether each item is as likely in each place."""
    size = len(orders[0])
    assert all(sorted(order) == list(range(size)) for order in orders)
    counts = np.zeros((size, size))
    np.add.at(counts, (np.tile(np.arange(size), len(orders)), np.ravel(orders)), 1)
    # Each row and each column has a fixed sum.
    centred = counts.mean() + (counts - counts.mean()) * sqrt((size - 1) / size)
    return deviations(centred, (size - 1) ** 2)


@pytest.mark.parametrize(
    ("name", "scheme", "masks", "shuffle", "runs"),
    [
        ("ntt", KEM, 1, "none", 500),
        ("intt", KEM, 2, "group", 250),
        ("ntt", DSA, 16, "none", 60),
        ("intt", DSA, 64, "fine", 20),
        ("ntt", KEM, 256, "full", 5),
        ("intt", DSA, 256, "none", 5),
    ],
)
def test_values_carry_their_masks_and_cover_the_coset(tmp_path, name, scheme, masks, shuffle, runs):
    observer, reader = Observer(tmp_path, name, scheme=scheme, masks=masks, shuffle=shuffle), MaskReader(name, scheme)
    drawn = Counter()
    for _ in range(runs):
        layers = reader.exponents(observer.run([reader.x]))
        assert masks_among(layers) == masks
        assert len({tuple(layer) for layer in layers}) > 1
        drawn.update(exponent for layer in layers for exponent in layer[:: 256 // masks])
    order = RINGS[scheme][2]
    assert sorted(drawn) == list(range(order))
    assert deviations(list(drawn.values()), order - 1) < LIMIT


def test_without_masks_no_value_varies(tmp_path):
    observer, reader = Observer(tmp_path, "ntt", shuffle="full"), MaskReader("ntt", KEM)
    assert reader.exponents(observer.run([reader.x])) == [[0] * 256] * 6


def test_a_random_number_of_masks_is_uniform(tmp_path):
    observer, reader = Observer(tmp_path, "ntt", masks="random"), MaskReader("ntt", KEM)
    counts = Counter(masks_among(reader.exponents(observer.run([reader.x]))) for _ in range(270))
    assert sorted(counts) == [1 << s for s in range(9)]
    assert deviations(list(counts.values()), 8) < LIMIT


def test_each_share_has_its_own_masks_and_order(tmp_path):
    observer, reader = Observer(tmp_path, "ntt", order=2, masks=8, shuffle="full"), MaskReader("ntt", KEM)
    seen = observer.run([reader.x] * 3)
    assert len({tuple(layer) for share in range(3) for layer in reader.exponents(seen[7 * share :])}) == 3 * 6
    assert len({tuple(loads) for loads, _ in seen}) == 3 * 7


def butterflies(loads, stores, span):
    """Their numbers, in the order in which they ran."""
    positions = [position for position, _ in stores]
    # The scheduler may pair the loads of neighbouring butterflies.
    assert sorted(loads) == sorted(positions)
    assert all(load in positions[max(i - 3, 0) : i + 4] for i, load in enumerate(loads))
    pairs = [sorted(positions[i : i + 2]) for i in range(0, len(positions), 2)]
    assert all(high == low + span for low, high in pairs)
    return [low // (2 * span) * span + low % span for low, _ in pairs]


@pytest.mark.parametrize(("name", "scheme", "masks"), [("ntt", KEM, "none"), ("intt", DSA, 4)])
@pytest.mark.parametrize("shuffle", ["full", "group"])
@pytest.mark.sampled(2)
def test_the_order_of_butterflies_is_uniform(tmp_path, name, scheme, masks, shuffle):
    observer = Observer(tmp_path, name, scheme=scheme, masks=masks, shuffle=shuffle)
    runs = [observer.run([[1] * 256]) for _ in range(400)]
    pooled = []
    for layer, span in enumerate(spans_of(name, scheme)):
        size = span if shuffle == "group" and span > 1 else 128
        numbers = [butterflies(*run[layer], span) for run in runs]
        orders = [[n - start for n in own[start : start + size]] for own in numbers for start in range(0, 128, size)]
        assert bias_of(orders) < LIMIT, span
        pooled += orders if size == 128 else []
    assert bias_of(pooled) < LIMIT


def test_every_order_of_a_short_layer_is_as_likely(tmp_path):
    source = write_source(
        tmp_path,
        """
        @gadget()
        def f(y: Annotated[Array, ArrayOf(ModQ(3329), 8, "out")], x: Annotated[Array, ArrayOf(ModQ(3329), 8)]) -> None:
            with transform(y, x, root=17, shuffle="full") as c:
                for j in range(4):
                    c[j], c[j + 4] = cooley_tukey(c[j], c[j + 4], 5)
        """,
    )
    observer = Observer(tmp_path / "out", source)
    counts = Counter(tuple(butterflies(*observer.run([[1] * 8])[0], 4)) for _ in range(1200))
    assert sorted(counts) == list(permutations(range(4)))
    assert deviations(list(counts.values()), 23) < LIMIT


@pytest.mark.parametrize(
    "draw",
    [lambda chance, i: chance.randrange(256) % (i + 1), lambda chance, i: chance.randrange(i)],
    ids=["a byte mod i", "never itself"],
)
def test_the_statistic_finds_a_biased_shuffle(draw):
    chance, orders = random.Random(0), [list(range(128)) for _ in range(2800)]
    for order in orders:
        for i in range(127, 0, -1):
            j = draw(chance, i)
            order[i], order[j] = order[j], order[i]
    assert bias_of(orders) > LIMIT


@pytest.mark.parametrize(("name", "scheme", "masks"), [("ntt", DSA, "none"), ("intt", KEM, 256)])
@pytest.mark.parametrize("shuffle", ["fine", "fine_bitwise"])
def test_the_order_of_loads_and_of_stores_is_uniform(tmp_path, name, scheme, masks, shuffle):
    observer, spans = Observer(tmp_path, name, scheme=scheme, masks=masks, shuffle=shuffle), spans_of(name, scheme)
    counts, neighbours = np.zeros((len(spans), 128, 4)), np.zeros((4, 4))
    for _ in range(100):
        for layer, ((loads, stores), span) in enumerate(zip(observer.run([[1] * 256]), spans, strict=True)):
            read, written = np.reshape(loads, (128, 2)), np.reshape([position for position, _ in stores], (128, 2))
            in_order = [[j, j + span] for j in range(256) if not j & span]
            assert np.sort(read).tolist() == np.sort(written).tolist() == in_order
            cases = 2 * (read[:, 0] > read[:, 1]) + (written[:, 0] > written[:, 1])
            counts[layer, np.arange(128), cases] += 1
            np.add.at(neighbours, (cases[::2], cases[1::2]), 1)
    assert deviations(counts, 3 * 128 * len(spans)) < LIMIT
    assert deviations(neighbours, 15) < LIMIT


@pytest.mark.parametrize(("shuffle", "is_bitwise"), [("fine", False), ("fine_bitwise", True)])
def test_a_bitwise_swap_changes_one_bit_at_a_time(tmp_path, shuffle, is_bitwise):
    built, chance = Built(tmp_path, "ntt", order=0, parameters={"shuffle": shuffle}), random.Random(0)
    machine, image, weights = built.emulator.machine, built.emulator.image, Counter()

    def note(_cpu, address, _size, _data):
        # After the difference of the two values, a swap's XORs take a value and its change.
        instruction, before = image.instruction_at(address), note.before
        if instruction.text.startswith("eor") and before in instruction.main.reads:
            weights[machine.cpu.reg_read(getattr(unicorn.arm_const, f"UC_ARM_REG_R{before}")).bit_count()] += 1
        elif not instruction.text.startswith("eor"):
            note.before = instruction.writes[0] if instruction.text.startswith("and") else -1

    note.before = -1
    machine.cpu.hook_add(unicorn.UC_HOOK_CODE, note)
    built.call({"x": [[chance.randrange(3329) for _ in range(256)]]}, lambda words: chance.randbytes(4 * words))
    assert weights.total() >= 2 * 128 * 7
    assert (max(weights) == 1) == is_bitwise
