"""Transforms that users write, against Python's integers. MASKC_SEEDS widens the search."""

import os
import random

import pytest

from support.builds import TARGETS, Built
from support.overflow import refuse_overflows
from support.sources import marked_line, write_source
from transform.standards import SHUFFLES, hard_inputs

# Round each border: of 8-bit elements, of Plantard's product, of 16-bit elements, and the limit. One is no prime.
MODULI = [3, 17, 85, 193, 257, 3329, 12289, 26113, 26213, 26215, 40961, 65521, 65537, 8380417, 1073479681, 2**30 - 1]


def root_for(q, chance):
    odd_part = (q - 1) // ((q - 1) & (1 - q))
    candidates = (pow(chance.randrange(2, q), odd_part, q) for _ in range(20))
    return next((root for root in candidates if root != 1 and pow(root, 8192, q) == 1), q - 1)


def random_layers(length, chance):
    """Each is a kind, a span, its masks, and an exponent for each position."""
    spans = [1 << bit for bit in range(length.bit_length() - 1)]
    spans = chance.choice([spans, spans[::-1], spans + spans[::-1], chance.choices(spans, k=9)])
    kinds = chance.choice([["cooley_tukey"], ["gentleman_sande"], ["cooley_tukey", "gentleman_sande"]])
    masks = chance.choice([[None], [None, None, 1, 2, length // 2, length, "random"]])
    layers = []
    for number, span in enumerate(spans, 1):
        run = chance.choice([2 * span, 2 * span, 2 * span, length, 2, 1])
        exponents = [chance.randrange(10_000) for _ in range(length)]
        own = chance.choice(masks) if number < len(spans) else None
        layers.append((chance.choice(kinds), span, own, [exponents[j & -run] for j in range(length)]))
    return layers


def plainly(x, layers, q, root, scale):
    f = list(x)
    for kind, span, _, exponents in layers:
        for j in (j for j in range(len(f)) if not j & span):
            a, b, w = f[j], f[j + span], pow(root, exponents[j], q)
            f[j], f[j + span] = (a + b * w, a - b * w) if kind == "cooley_tukey" else (a + b, (a - b) * w)
    return [value * scale % q for value in f]


def source_of(folder, layers, q, root, scale, shuffle, *, in_place=False):
    length = len(layers[0][3])
    return write_source(
        folder,
        f"""
        Row = lambda direction: Annotated[Array, ArrayOf(ModQ({q}), {length}, direction)]
        @gadget(claims=PINI)
        def f({"x: Row('inout')" if in_place else "y: Row('out'), x: Row('in')"}) -> None:
            with transform({"x" if in_place else "y"}, x, root={root}, scale={scale}, shuffle="{shuffle}") as c:
                for kind, span, masks, exponents in {layers}:
                    for group in loop(0, {length}, 2 * span):
                        for j in loop(group, group + span):
                            c[j], c[j + span] = globals()[kind](c[j], c[j + span], table(exponents)[j], masks=masks)
        """,
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("MASKC_SEEDS", "48"))))
@pytest.mark.sampled(6)
def test_a_random_transform_is_right_and_proved(maskc, tmp_path, seed):
    chance, q = random.Random(seed), MODULI[seed % len(MODULI)]
    length, root, order = chance.choice([2, 4, 8, 16, 64, 512]), root_for(q, chance), chance.randrange(3)
    layers, scale = random_layers(length, chance), chance.choice([1, chance.randrange(q)])
    shuffle, in_place = chance.choice(["none", "none", *SHUFFLES]), chance.random() < 0.3
    source = source_of(tmp_path, layers, q, root, scale, shuffle, in_place=in_place)
    for target in chance.choice(["hardened", "hardened", "strict"]), chance.choice(["host-c", "arm-c", "unhardened"]):
        built = TARGETS[target](tmp_path / target, source, order=order)
        for x in hard_inputs(q, length, chance):
            [y] = built.compute({"x": x}, chance.choice(["random", "ones"]), seed).values()
            assert y == plainly(x, layers, q, root, scale), target
        if target in ("hardened", "strict"):
            verdict = maskc("verify", built.folder, "--json").json
            assert verdict["binary" if order else "constant_time"]["verdict"] == "proved"


@pytest.mark.parametrize("masks", [None, 4])
@pytest.mark.parametrize("shuffle", SHUFFLES)
@pytest.mark.parametrize(("q", "root"), [(3329, 17), (8380417, 1753)])
@pytest.mark.sampled(2)
def test_a_turn_may_hold_part_of_a_group_or_several(maskc, tmp_path, q, root, shuffle, masks):
    """Each span meets each number of neighbours that share an exponent."""
    chance, length, layers = random.Random(q), 64, []
    for bit in range(6):
        for run in range(bit + 1):
            exponents = chance.sample(range(256), length)
            kind = chance.choice(["cooley_tukey", "gentleman_sande"])
            layers.append((kind, 1 << bit, masks, [exponents[j >> run] for j in range(length)]))
    layers.append(("cooley_tukey", 1, None, [0] * length))
    built = Built(tmp_path / "out", source_of(tmp_path, layers, q, root, 1, shuffle), order=1)
    for x in hard_inputs(q, length, chance):
        assert built.compute({"x": x}) == {"y": plainly(x, layers, q, root, 1)}
    assert maskc("verify", built.folder).status == 0


@pytest.mark.parametrize("q", [3329, 26213])
def test_every_residue_is_scaled_exactly(tmp_path, q):
    source = write_source(
        tmp_path,
        f"""
        @gadget()
        def f(x: Annotated[Array, ArrayOf(ModQ({q}), 4096, "inout")]) -> None:
            with transform(x, x, root=-1, scale={q // 2}) as c:
                for j in loop(2048):
                    c[j], c[j + 2048] = gentleman_sande(c[j], c[j + 2048], 1)
        """,
    )
    built = Built(tmp_path / "out", source, order=0)
    for start in range(0, q, 2048):
        low = [(start + j) % q for j in range(2048)]
        for high in 0, q - 1:
            sums, differences = ([(a + sign * high) * sign * (q // 2) % q for a in low] for sign in (1, -1))
            assert built.compute({"x": low + [high] * 2048}) == {"x": sums + differences}


# Round each border: of the bias of two lanes, of a sum of two fractions, and of a sum of two ratios.
@pytest.mark.parametrize("q", [5, 3329, 4681, 4683, 14561, 14563, 40961, 2**29 - 1, 2**29 + 1])
@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.sampled(4)
def test_butterflies_are_exact_and_never_set_q(tmp_path, q, scale):
    chance, length = random.Random(q), 1024
    layers = [
        ("cooley_tukey", span, None, [bit for bit in chance.choices([0, 1], k=length // span) for _ in range(span)])
        for span in (32, 16, 8, 4, 2)
    ]
    root = root_for(q, chance)
    built = refuse_overflows(Built(tmp_path / "out", source_of(tmp_path, layers, q, root, scale, "none"), order=0))
    for x in hard_inputs(q, length, chance):
        assert built.compute({"x": x}) == {"y": plainly(x, layers, q, root, scale)}


@pytest.mark.parametrize("order", [0, 1, pytest.param(2, marks=pytest.mark.long)])
def test_transforms_compose_with_other_gadgets(maskc, tmp_path, order):
    source = write_source(
        tmp_path,
        """
        from maskc.gadgets.ntt import intt, ntt, pointwise
        Row = lambda direction: Annotated[Array[Secret], ArrayOf(ModQ(3329), 256, direction)]
        @gadget(claims=PINI)
        def f(y: Row("out"), x: Row("in"), p: Annotated[Array, ArrayOf(Public(16), 256)]) -> None:
            own = array(ModQ(3329), 256, Secret)
            for i in loop(256):
                own[i] = x[i] * x[i]
            ntt(y, own, masks=2, shuffle="full")
            pointwise(own, y, p)
            for _ in loop(2):
                ntt(own, own, masks=2, shuffle="full")
                intt(own, own, shuffle="fine")
            intt(y, own, masks="random")
            y[0] = y[0] * y[1]
        """,
    )
    built, x = Built(tmp_path / "out", source, order=order), list(range(3000, 3256))
    squares = [value * value % 3329 for value in x]
    assert built.compute({"x": x, "p": [1, 0] * 128}) == {"y": [squares[0] * squares[1] % 3329, *squares[1:]]}
    verdict = maskc("verify", built.folder, "--json").json
    assert verdict["binary" if order else "constant_time"]["verdict"] == "proved"


LAYER = "for j in loop(2): c[j], c[j + 2] = cooley_tukey(c[j], c[j + 2], 1{})"


@pytest.mark.parametrize(
    ("header", "body", "message"),
    [
        ("", LAYER.format(", masks=2") + "  # here", "the masks of this butterfly's results are never removed"),
        ("", LAYER.format(", masks='random'") + "  # here", "never removed"),
        ("", LAYER.format(", masks=3") + "  # here", "the number of masks is a power of two from 1 to 4, but got 3"),
        ("", LAYER.format(", masks=8") + "  # here", "from 1 to 4, but got 8"),
        ("", LAYER.format(", masks=0") + "  # here", 'masks is None, a power of two or "random", but got 0'),
        ("", LAYER.format(" + n") + "  # here", "known only when the gadget runs"),
        ("", LAYER.format(" + table([1])[j]") + "  # here", "index 1 is outside an array of 1"),
        ("", "c[0], c[3] = cooley_tukey(c[0], c[3], 1)  # here", "positions 0 and 3 needs two that differ in one bit"),
        ("", "c[2], c[0] = cooley_tukey(c[2], c[0], 1)  # here", "the lower one first"),
        ("", "c[2], c[0] = cooley_tukey(c[0], c[2], 1)  # here", "works in place, and this moves position 0 to 2"),
        ("", "for j in loop(3): c[j + 2]  # here", "position 4 is outside a transform of 4 coefficients"),
        ("", "cooley_tukey(c[0], c[2], 1); cooley_tukey(c[0], c[2], 1)  # here", "is the second on them in layer 1"),
        (
            "",
            "cooley_tukey(c[0], c[2], 1); gentleman_sande(c[1], c[3], 1)  # here",
            "differs from the first of layer 1",
        ),
        ("", "c[0], c[2] = cooley_tukey(c[0], c[2], 1); cooley_tukey(c[0], c[1], 1)  # here", "layers 1 and 0"),
        ("", "c[0] = c[0] + c[1]  # here", "only cooley_tukey() and gentleman_sande() take it"),
        ("", "c[0] = x[0]  # here", "expected a coefficient of the transform, but got Shares"),
        ("", "y[0] = x[0]  # here", "a transform holds only butterflies"),
        ("y, x, root=17", "c[0], c[2] = cooley_tukey(c[0], c[2], 1)", "position 1 ends after 0 of this transform's 1"),
        ("", "c[0] ^= c[1]  # here", "only cooley_tukey() and gentleman_sande() take it"),
        ("", "a, b, d, e = c; a < e  # here", "only cooley_tukey() and gentleman_sande() take it"),
        ("y, x, root=17", "pass", "this transform has no butterfly"),
        ("y, x, root=17", "for j in loop(2**29): c[0]", "may take 4000000 steps"),
        ("y, x, root=3", LAYER.format(""), "that of 3 mod 3329 is not"),
        ("y, x, root=1", LAYER.format(""), "that of 1 mod 3329 is not"),
        ("y, x, root=n", LAYER.format(""), "the root and the scale of a transform are constants"),
        ("y, x, root=17, shuffle='ful'", LAYER.format(""), "unknown shuffle 'ful'"),
        ("x, y, root=17", LAYER.format(""), "this array is only read"),
        ("y, array(ModQ(3329), 8), root=17", LAYER.format(""), "must be like its input"),
        ("y, array(Mod2k(13), 4), root=17", LAYER.format(""), "two arrays of sharings mod an odd q"),
        ("*[array(ModQ(3329), 6)] * 2, root=17", LAYER.format(""), "power of two from 2 to 4096, but got 6"),
        ("*[array(ModQ(2**30 + 1), 4)] * 2, root=-1", LAYER.format(""), "odd and below 2^30"),
        ("*[array(ModQ(10), 4)] * 2, root=-1", LAYER.format(""), "odd and below 2^30, but got 10"),
    ],
)
def test_what_is_no_transform_is_refused_at_its_line(maskc, tmp_path, header, body, message):
    source = write_source(
        tmp_path,
        f"""
        @gadget()
        def f(
            y: Annotated[Array, ArrayOf(ModQ(3329), 4, "out")], x: Annotated[Array, ArrayOf(ModQ(3329), 4)], n: Int
        ) -> None:
            with transform({header or "y, x, root=17"}) as c:{"  # here" * bool(header)}
                {body}
        """,
    )
    outcome = maskc("build", source, "-o", "out")
    assert outcome.status == 2
    assert message in outcome.err
    assert f"source.py:{marked_line(source)}:" in outcome.err
