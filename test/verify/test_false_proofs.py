"""Ways round the probing engine, none of which may exit 0."""

import json
import re
import shutil

import pytest

from maskc.leakage_model import resolve_model
from maskc.verify.report import verdict_text
from support.builds import Built
from support.sources import marked_line, write_source
from verify.by_hand import check, states_in, written_by_hand

# Folders


def without_clears(code):
    code.write_text(re.sub(r".*and.*@ clear.*\n", "", code.read_text()))


@pytest.mark.parametrize("command", ["verify", "run", "bench", "leak", "sweep"])
@pytest.mark.parametrize("state", ["no library", "old firmware", "no assembly"])
def test_a_firmware_that_is_not_the_folders_code_is_refused(maskc, tmp_path, state, command):
    out = Built(tmp_path / "out", "secand.pini").folder
    clean = (out / "firmware.elf").read_bytes()
    without_clears(out / "secand_pini.S")
    if state == "no library":
        (out / "libsecand_pini.a").unlink()
    else:
        assert maskc("relink", out).status == 0
        (out / "firmware.elf").write_bytes(clean)
    if state == "no assembly":
        (out / "secand_pini.S").unlink()
    outcome = maskc(command, out, *(["-o", "swept"] if command == "sweep" else []))
    assert outcome.status == 2
    assert "run 'maskc relink" in outcome.err


def test_clean_assembly_does_not_vouch_for_another_firmware(maskc, tmp_path):
    out = Built(tmp_path / "out", "secand.pini").folder
    shutil.copy(Built(tmp_path / "bare", "secand.pini", harden="none").folder / "firmware.elf", out)
    assert maskc("verify", out).status == 2


def test_edited_c_is_refused_too(maskc, tmp_path):
    code = Built(tmp_path / "out", "refresh.sni", backend="c").folder / "refresh_sni.c"
    assert maskc("bench", "out").status == 0
    code.write_text(code.read_text().replace(" ^ ", " | "))
    assert "run 'maskc relink" in maskc("bench", "out").err


def test_the_file_to_flash_must_be_the_firmware(maskc, tmp_path):
    for name in "secand.pini", "secand.isw":
        Built(tmp_path / name, name, board="cw308-stm32f415")
    assert maskc("verify", "./secand.pini").status == 0
    shutil.copy(tmp_path / "secand.isw/firmware.hex", tmp_path / "secand.pini")
    assert "firmware.hex" in maskc("verify", "./secand.pini").err


def test_files_that_are_missing_or_only_commented_change_nothing(maskc, tmp_path):
    out = Built(tmp_path / "out", "secand.pini").folder
    with (out / "secand_pini.S").open("a") as code:
        code.write("@ reviewed\n")
    for name in "libsecand_pini.a", "secand_pini.S":
        (out / name).unlink()
        assert maskc("verify", out).status == 0


def test_a_part_of_a_joined_library_is_checked_against_that(maskc, tmp_path):
    part = Built(tmp_path / "kem/unmask", "ml_kem_unmask", entry="own_unmask_gadget").folder
    bare = Built(tmp_path / "bare", "ml_kem_unmask", entry="own_unmask_gadget", harden="none").folder
    shutil.copy(bare / "libown_unmask_gadget.a", tmp_path / "kem/libown.a")
    assert "libown.a: error: this library does not hold" in maskc("verify", part).err
    assert maskc("relink", part).status == 0
    assert (tmp_path / "kem/libown.a").read_bytes() == (part / "libown_unmask_gadget.a").read_bytes()
    assert maskc("verify", part).status == 0


def test_a_manifest_cannot_make_a_secret_public(maskc, tmp_path):
    manifest = Built(tmp_path / "out", "refresh.sni").folder / "manifest.json"
    fields = json.loads(manifest.read_text())
    fields["arguments"][1]["bits"] = 1
    manifest.write_text(json.dumps(fields))
    assert "not those of the source" in maskc("verify", "out").err


# Flags

SHARE_0, SHARE_1 = "ldr r2, [r1]; CLEAR_BUT_R2", "ldr r2, [r1, #4]; CLEAR_BUT_R2"


def between_shares(folder, setter, clear):
    keep = "str r7, [sp]; ldr r7, [sp]; and.w r3, r7, r7, lsl #1"
    body = f"{SHARE_0}; {setter}; CLEAR; {clear}; {SHARE_1}; {setter}; CLEAR; cmp r7, r7"
    return written_by_hand(folder, body.replace("CLEAR_BUT_R2", keep))


@pytest.mark.parametrize("setter", ["lsrs r2, r2, #1", "adds r2, #1", "rsbs r2, r2, #0", "tst.w r7, r2, lsl #3"])
@pytest.mark.parametrize("clear", ["tst r7, r7", "ands r3, r7", "teq.w r7, r7", "tst.w r7, #1"])
def test_a_logical_instruction_does_not_clear_the_carry(tmp_path, setter, clear):
    entry = between_shares(tmp_path, setter, clear)
    assert (entry["verdict"], states_in(entry)) == ("leak", {"the flags"})


@pytest.mark.parametrize(
    ("setter", "clear", "verdict"),
    [
        ("lsrs r2, r2, #1", "cmp r7, r7", "proved"),
        ("adds r2, #1", "cmp r7, r7", "proved"),
        ("lsrs r2, r2, #1", "tst.w r7, r7, lsl #1", "proved"),
        ("adds r2, #1", "tst.w r7, r7, lsl #1", "leak"),  # V stays
        ("lsrs r2, r2, #1", "lsls r3, r7; tst r7, r7", "leak"),  # a shift by 0 leaves C
        ("tst r2, r2", "tst r7, r7", "proved"),
    ],
)
def test_a_flag_is_cleared_by_what_writes_it(tmp_path, setter, clear, verdict):
    assert between_shares(tmp_path, setter, clear)["verdict"] == verdict


def test_a_share_may_not_stay_in_the_carry_on_return(tmp_path):
    entry = written_by_hand(tmp_path, "ldr r2, [r1]; lsrs r2, r2, #1; tst r7, r7")
    assert (entry["verdict"], states_in(entry)) == ("leak", {"the flags"})


@pytest.mark.parametrize(("branch", "verdict"), [("beq", "proved"), ("bcs", "leak"), ("bhi", "leak")])
def test_a_branch_depends_on_the_flags_that_it_reads(tmp_path, branch, verdict):
    body = f"ldr r2, [r1]; lsrs r2, r2, #1; tst r7, r7; {branch} 1f; nop; 1: cmp r7, r7"
    assert written_by_hand(tmp_path, body)["verdict"] == verdict


# Sizes

HALF_UNMASKED = """
A = Annotated[Shares, Mod2k("bits")]
@gadget(claims={claim}, reduced=lambda: {{"bits": 4}})
def f(x: A, rng: Rng, *, bits: int = 32) -> A:
    r = rng.word(min(bits, {drawn})).resize(bits)
    return Shares([(x[0] - r) + x[1], r], Mod2k)
"""


@pytest.mark.parametrize("claim", ["PROBING", "NI", "SNI", "PINI"])
@pytest.mark.parametrize("drawn", [16, 24, 30])
def test_a_mask_that_is_too_short_only_at_the_full_size_is_a_leak(maskc, tmp_path, claim, drawn):
    path = write_source(tmp_path, HALF_UNMASKED.format(claim=claim, drawn=drawn))
    verdict = maskc("verify", path, "--source-only", "--json").json
    assert verdict["verdict"] == "leak"


@pytest.mark.parametrize(
    ("mask", "words"),
    [
        ("rng.word(min(bits, 16)).resize(bits)", "(x[0] + r) + s - r + x[1] - t"),
        ("rng.word(min(bits, 16)).resize(bits) * 0x9E3779B1", "x[0] + s + x[1] - t"),
    ],
    ids=["inside a domain", "stretched"],
)
def test_sampling_sees_what_no_probed_byte_shows(maskc, tmp_path, mask, words):
    first, rest = words.split(" + s", 1)
    text = f"""
    A = Annotated[Shares, Mod2k("bits")]
    @gadget(claims=PROBING, reduced=lambda: {{"bits": 3}})
    def f(x: A, rng: Rng, *, bits: int = 32) -> A:
        r, s, t = rng.word(bits), {mask}, rng.word(bits)
        masked = {first} + s
        with domain():
            y = masked{rest}
        return Shares([y, t - s], Mod2k)
    """
    assert maskc("verify", write_source(tmp_path, text), "--source-only", "--json").json["verdict"] == "leak"


@pytest.mark.parametrize("seconds", [0.02, 0.05, 0.1])
def test_a_leaf_that_there_was_no_time_for_does_not_pass(maskc, tmp_path, seconds):
    text = HALF_UNMASKED.format(claim="SNI", drawn=16).replace("def f(", "def short(") + (
        """
@gadget(claims=SNI)
def good(x: Annotated[Shares, Bool("bits")], rng: Rng, *, bits: int = 32) -> A:
    r, u = rng.word(bits), rng.word(bits)
    a, b = x[0] ^ u, x[1] ^ u
    return Shares([((a ^ (b ^ r)) - (b ^ r)) ^ (((a ^ r) - r) ^ a), b], Mod2k)

@gadget(claims=SNI, reduced=lambda: {"bits": 4})
def f(x: Annotated[Shares, Bool("bits")], *, bits: int = 32) -> A:
    return short(good(x))
"""
    )
    outcome = maskc("verify", f"{write_source(tmp_path, text)}:f", "--source-only", "--time-limit", seconds, "--json")
    assert outcome.status in (1, 3), "which of the two depends on the machine's speed"


@pytest.mark.parametrize(("small", "verdict", "words"), [(4, "proved", "has no leak"), (3, "leak", "leaks")])
def test_a_smaller_instance_decides_nothing(maskc, tmp_path, small, verdict, words):
    text = f"""
    A = Annotated[Shares, Mod2k("bits")]
    @gadget(claims=PROBING, reduced=lambda: {{"bits": {small}}})
    def f(x: A, rng: Rng, *, bits: int = 32) -> A:
        r = rng.word(bits)
        with domain():
            mask = r * r * 2 + r if bits > 3 else r * r  # the first is a permutation
        with domain():
            masked = x[0] + mask
        with domain():
            masked += x[1]
        return Shares([masked, 0], Mod2k)
    """
    outcome = maskc("verify", write_source(tmp_path, text), "--json")
    assert (outcome.status, outcome.json["source"]["smaller"]["verdict"]) == (3, verdict)
    assert f"with bits={small} {words}, which decides nothing at this size" in verdict_text(outcome.json)
    assert ("they tell x" in verdict_text(outcome.json)) == (verdict == "leak")


def test_no_smaller_size_stands_for_code_that_was_not_followed(maskc, tmp_path):
    text = """
    @gadget(claims=SNI, reduced=lambda: {"careful": False})
    def f(x: B, p: Int, rng: Rng, *, careful: bool = True) -> B:
        r = Variable(rng.word(8))
        if careful:
            for _ in loop(p):
                r.value ^= rng.word(8)
        return Shares([x[0] ^ r.value, x[1] ^ r.value])
    """
    assert maskc("verify", write_source(tmp_path, text), "--source-only").status == 3


# Declassified values

NARROW_NOISE = """
@gadget(claims=PINI)
def noise(rng: Rng) -> B:
    return Shares([rng.word(8), *list(embed(0, Bool(8)))[1:]])

@gadget(claims=PINI)
def drawn(rng: Rng) -> B:
    return Shares(rng.word(8) for _ in embed(0, Bool(8)))

@gadget(claims=PINI)
def put(t: Annotated[Array, ArrayOf(Bool(8), 2, "inout")], x: B) -> None:
    t[1] = isolate(x, 1)
"""


def declassifying(folder, body):
    return write_source(folder, f"{NARROW_NOISE}\n@gadget(claims=PINI)\ndef f(x: B, p: Int) -> Int:\n    {body}\n")


@pytest.mark.parametrize(
    "body",
    [
        "return declassify(isolate(x, 0))  # here",
        "return declassify(isolate(x, 1).resize(1))  # here",
        "return declassify(x ^ noise())  # here",
        "return declassify(sharewise(lambda word: word * word, x))  # here",
        "return declassify(Secret(isolate(x, 1)).resize(32) * 3 == 0)  # here",
        "return declassify(Secret(isolate(x, 0)) == 0x5B)  # here",
        "v = Variable(x & 1)\n    with when(p >> 8 == 3):\n        v.value = isolate(x, 0)\n"
        "    return declassify(v.value)  # here",
        "t = array(Bool(8), 2)\n    put(t, x)\n    return declassify(t[1])  # here",
        "v = Variable(0)\n    with when(p == 0xDEADBEEF):\n        v.value = declassify(isolate(x, 0))  # here\n"
        "    return v.value",
    ],
)
@pytest.mark.parametrize("order", [1, 2])
def test_declassifying_what_depends_on_a_mask_fails(maskc, tmp_path, body, order):
    path = declassifying(tmp_path, body)
    outcome = maskc("verify", f"{path}:f", "--order", order, "--source-only")
    assert outcome.status == 1
    assert f"source.py:{marked_line(path)}:" in outcome.out.split("for the same secrets")[0].splitlines()[-1]


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("return declassify(Secret(x) < 7)", "proved"),
        ("noise()\n    return declassify(x)", "proved"),
        ("return declassify(isolate(x, 0) ^ isolate(x, 1))", "tested"),
    ],
)
def test_declassifying_a_function_of_the_secrets_passes(maskc, tmp_path, body, found):
    outcome = maskc("verify", f"{declassifying(tmp_path, body)}:f", "--json")
    assert (outcome.status, outcome.json["source"]["declassification"]["verdict"]) == (0, found)


def test_declassifying_a_secret_of_its_own_is_undecided(maskc, tmp_path):
    outcome = maskc("verify", f"{declassifying(tmp_path, 'return declassify(x ^ drawn())')}:f")
    assert (outcome.status, "a secret that it draws itself" in outcome.out) == (3, True)


def test_a_declassification_that_no_input_reaches_is_undecided(maskc, tmp_path):
    body = "with when(p * p == 0x12340000 + 1):\n        declassify(isolate(x, 0))  # here\n    return 0"
    outcome = maskc("verify", f"{(path := declassifying(tmp_path, body))}:f", "--source-only")
    assert outcome.status == 3
    assert f"source.py:{marked_line(path)}" in outcome.out.split("reaches")[1]


# Narrow outputs

ONE_MASK = """
Row = lambda way: Annotated[Array[Shares], ArrayOf(Bool({bits}), 4, way)]
@gadget(claims=PROBING)
def f(out: Row("out"), x: Row("in"), rng: Rng) -> None:
    m = rng.word({bits})
    for i in range(4):
        out[i] = Shares([(x[i][0] ^ m) ^ x[i][1], m])
"""


@pytest.mark.parametrize(("bits", "verdict"), [(4, "leak"), (8, "leak"), (16, "leak"), (32, "proved")])
def test_narrow_outputs_under_one_mask_meet_in_their_word(maskc, tmp_path, bits, verdict):
    path = write_source(tmp_path, ONE_MASK.format(bits=bits))
    assert maskc("verify", f"{path}:f", "--source-only", "--json").json["verdict"] == verdict
    assert check(Built(tmp_path / "out", f"{path}:f", allow_insecure=True).folder)["verdict"] == verdict


# Models and back ends


@pytest.mark.parametrize(
    "rest", ["", "[leaks]\nbranch_shadow = true", "[state.a]", '[state.a]\nmet_by = ["alu.first"]']
)
@pytest.mark.parametrize("words", [["build", "-o", "out", "--harden"], ["verify", "--model"]])
def test_a_model_in_which_nothing_leaks_is_refused(maskc, tmp_path, words, rest):
    (tmp_path / "empty.toml").write_text(f'format = 1\nname = "empty"\n{rest}\n')
    outcome = maskc(words[0], "secand.pini", *words[1:], "empty.toml")
    assert outcome.status == 2
    assert "empty.toml:1" in outcome.err
    assert "nothing leaks in this model" in outcome.err


def test_a_weaker_model_cannot_pass_for_the_shipped_one(maskc, tmp_path):
    out = Built(tmp_path / "out", "secand.pini").folder
    (out / "model.toml").write_text(resolve_model("m4").read_text().split("[state.")[0])
    assert "the name 'm4' means something else" in maskc("verify", out).err


def test_a_verdict_says_what_its_model_lacks(maskc, tmp_path):
    (tmp_path / "little.toml").write_text('format = 1\nname = "little"\n[leaks]\nmemory = true\n')
    outcome = maskc("verify", "refresh.sni", "--harden", "little.toml")
    assert "which lacks registers, branch_shadow, read_port_a, read_port_b, latch_a" in outcome.out


def test_a_verdict_lists_what_it_takes_for_granted(maskc):
    assumptions = "; ".join(maskc("verify", "refresh.sni", "--property", "probing", "--json").json["assumptions"])
    for words in "random words are uniform", "inputs are shared uniformly", "model 'm4'", "no NMI", "r4 to r11":
        assert words in assumptions
