"""What every build refuses, and what it must let through."""

import json

import pytest

from support.sources import marked_line, write_source

HAND_WRITTEN_ISW = """
@gadget()
def _isw(a: B, b: B, rng: Rng) -> B:
    c = [a[i] & b[i] for i in range(len(a))]
    for i in range(len(a)):
        for j in range(i):
            r = rng.word(8)
            c[i] ^= r
            c[j] ^= (r ^ (a[i] & b[j])) ^ (a[j] & b[i])MARK
    return Shares(c)
"""


def source_of(folder, body):
    helper = HAND_WRITTEN_ISW.replace("MARK", "" if "# here" in body else "  # here")
    head = "@gadget()\ndef f(key: B, y: B, q: Q, rng: Rng) -> B:\n    rest = list(key)[2:]\n    "
    return write_source(folder, helper + head + body.replace("\n", "\n    "))


@pytest.mark.parametrize("order", [1, 2, 5])
@pytest.mark.parametrize(
    ("body", "what", "advice"),
    [
        ("return Shares([key[0] ^ key[1], 0, *rest])  # here", "'key[0] ^ key[1]'", "declassify(key)"),
        ("return Shares([key[0] - key[1], 0, *rest])  # here", "combines shares 0 and 1 of 'key'", "fresh random"),
        ("return Shares([(q[0] + q[1]).resize(8), 0, *rest])  # here", "'q[0] + q[1]'", "declassify(q)"),
        ("z = secand(key, y)\nreturn Shares([z[0] ^ z[1], 0, *rest])  # here", "'secand(key, y)'", "declassify"),
        (
            "r = rng.word(8)\nreturn Shares([(key[0] ^ r) ^ (key[1] ^ r), 0, *rest])  # here",
            "uses a random word twice, so that it cancels between shares 0 and 1 of 'key'",
            "drawn here",
        ),
        ("r = rng.word(8)\nreturn Shares([key[0] + r - r, key[1], *rest])  # here", "cancels", "another word"),
        ("return Shares([key[0] ^ rng.word(7) ^ key[1], 0, *rest])  # here", "'key'", "fresh random"),
        ("return secand(key, key, 'isw')  # here", "multiplies dependent sharings", "refresh("),
        ("return secand(key, key.rotl(1), 'isw')  # here", "multiplies dependent sharings", "refresh("),
        ("return _isw(key, key ^ 1)", "multiplies dependent sharings", "secand(x, y)"),
        (
            "return Shares([(key[0].resize(16) << 8 | key[1]).resize(8), 0, *rest])  # here",
            "puts shares 0 and 1 of 'key' in one word",
            "a word of its own",
        ),
        ("with domain():  # here\n    a, b = ~key[0], ~key[1]\nreturn Shares([a, b, *rest])", "meet", "its own"),
        ("if key:  # here\n    pass", "branch on secret 'key'", "declassify"),
        ("for i in range(key[0]):  # here\n    pass", "'key", "declassify"),
        ("return y ^ table([1, 2])[key]  # here", "'key'", "note"),
        ("return key // 3  # here", "'key'", "note"),
    ],
)
def test_refusals(maskc, tmp_path, body, what, advice, order):
    source = source_of(tmp_path, body)
    outcome = maskc("build", source, "--order", order, "-o", "out")
    error, _, notes = outcome.err.partition("\n")
    assert outcome.status == 1
    assert error.startswith(f"{source}:{marked_line(source)}:")
    assert what in error
    assert advice in notes
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize(
    "body",
    [
        "return _isw(key, y)",
        "return _isw(key, refresh(key))",
        "return secand(key, refresh(key), 'isw')",
        "return secand(key, key)",
        "r, s = rng.word(8), rng.word(8)\nreturn Shares([key[0] ^ r ^ s ^ r, key[1] ^ s, *rest])",
        "r = rng.word(8)\nreturn Shares([key[0] ^ r ^ key[1], r, *rest])",
        "return y ^ declassify(key)",
    ],
)
def test_sound_code_builds(maskc, tmp_path, body, order):
    outcome = maskc("build", source_of(tmp_path, body), "--order", order, "-o", "out", "--json")
    assert (outcome.status, outcome.json["insecure"]) == (0, None)
    assert "INSECURE" not in (tmp_path / "out/f.h").read_text()


@pytest.mark.parametrize(
    ("operand", "refused"),
    [("x", True), ("y ^ x.rotl(1)", True), ("refresh(x, 'linear')", True), ("refresh(x)", False)],
)
def test_dependent_operands_of_composed_gadgets(maskc, tmp_path, operand, refused):
    source = write_source(
        tmp_path, f"@gadget()\ndef f(x: B, y: B) -> B:\n    return secand(x, {operand}, 'isw')  # here"
    )
    outcome = maskc("build", source, "--order", 2, "-o", "out")
    assert outcome.status == refused
    assert (f"'x' and '{operand}' may both depend on the shares of 'x'" in outcome.err) == refused
    assert (f"write refresh({operand})" in outcome.err) == refused


def test_allow_insecure_marks_the_header_and_the_manifest(maskc, tmp_path):
    source = source_of(tmp_path, "return Shares([key[0] ^ key[1], 0])  # here")
    assert maskc("build", source, "--allow-insecure", "-o", "out").status == 0
    assert "unmasks 'key'" in json.loads((tmp_path / "out/manifest.json").read_text())["insecure"]
    assert "INSECURE" in (tmp_path / "out/f.h").read_text()


@pytest.mark.parametrize("variant", ["debraize", "ct_original"])
def test_flawed_gadgets_need_the_flag_also_when_called(maskc, tmp_path, variant):
    text = f"""
        from maskc.gadgets.tables import {variant}
        @gadget()
        def f(y: Annotated[Array, ArrayOf(Bool(8), 2, "out")], x: Annotated[Array, ArrayOf(Mod2k(8), 2)]) -> None:
            {variant}(y, x)
    """
    for source in (f"a2b.{variant}", write_source(tmp_path, text)):
        refused = maskc("build", source, "-o", "out")
        assert (refused.status, "is insecure" in refused.err, "--allow-insecure" in refused.err) == (1, True, True)
        assert maskc("build", source, "--allow-insecure", "-o", "out", "--json").json["insecure"]
