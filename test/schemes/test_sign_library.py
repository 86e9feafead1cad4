"""`maskc sign`: its C interface in QEMU, against dilithium-py."""

import ctypes
import hashlib
import random
import re
import shutil

import numpy as np
import pytest
from dilithium_py.ml_dsa import HASH_ML_DSA_44_WITH_SHA512 as HASH_ORACLE

from schemes.oracles import DSAS
from schemes.sign_firmware import FAILED, Aligned, Inside, Q, SignFirmware, size_t, stored_parts, unshared, unwritten
from support.files import ROOT, blocks_under
from support.shell import QEMU, shell

INVALID_SIGNATURE, INVALID_KEY, WRONG_FORMAT, MISALIGNED, OVERLAP, INVALID_ARGUMENT = -1, -3, -4, -5, -5, -7
ORACLE, SIG, HINTS_AT, OMEGA = DSAS["ml-dsa-44"], 2420, 2336, 80
SEED, MESSAGE, CONTEXT = hashlib.sha256(b"seed").digest(), b"a message", b"its use"
RND = hashlib.sha256(b"nonce").digest()  # with it, the third attempt succeeds
PK, STANDARD_SK = ORACLE._keygen_internal(SEED)
MU = ORACLE.prehash_external_mu(PK, MESSAGE, CONTEXT)
SIGNATURE = ORACLE._sign_internal(STANDARD_SK, MU, RND, external_mu=True)
PAGE = blocks_under("signatures.md")[0].splitlines()
EXAMPLE = 'make --silent -C "$ROOT/examples/signature" OUT="$PWD"'
EXAMPLE_OUTPUT = "the meter reads 1042: accepted\nthe meter reads 0042: refused\n"


@pytest.fixture(scope="module")
def dsa(tmp_path_factory):
    """ML-DSA-44 at order 1, as the manual builds it."""
    shell(PAGE[0], folder := tmp_path_factory.mktemp("sign"))
    with SignFirmware(folder / "sign") as firmware:
        yield firmware


@pytest.fixture
def sk(dsa):
    return dsa.imported(STANDARD_SK)


def sized(*strings):
    return [part for string in strings for part in (string, len(string))]


def changed(data, at, value):
    return type(data)(data[:at] + value + data[at + len(value) :])


def flipped(data, at):
    return changed(data, at, bytes([data[at] ^ 1]))


def test_the_example_signs_and_verifies(dsa):
    assert shell(EXAMPLE, dsa.folder, ROOT=ROOT).endswith(EXAMPLE_OUTPUT)


def test_a_seed_and_a_standard_key_give_the_key_of_format_1(dsa, sk):
    status, pk, generated, _ = dsa.call("keypair_derand", unwritten(dsa.pk), dsa.new_key(), SEED)
    assert (status, pk, dsa.call("public_key", unwritten(dsa.pk), sk)[:2]) == (0, PK, (0, PK))
    assert unshared(generated) == unshared(sk) == stored_parts(ORACLE, STANDARD_SK)
    assert (sk[:8], STANDARD_SK[32:64] in sk + generated, dsa.call("check", sk)[0]) == (b"mDSA\1\4\2\0", False, 0)


def test_a_signature_is_the_standards_and_refreshes_the_key(dsa, sk):
    status, signature, refreshed = dsa.signed(MU, RND, sk)
    assert (status, signature, unshared(refreshed)) == (0, SIGNATURE, unshared(sk))
    before, after = (np.frombuffer(own[8 : 8 + 2 * (4096 + 32)], "<u4") for own in (sk, refreshed))
    assert np.count_nonzero(before == after) == 0
    deterministic = ORACLE.sign(STANDARD_SK, MESSAGE, CONTEXT, deterministic=True)
    assert dsa.signed(MU, bytes(32), refreshed)[:2] == (0, deterministic)


def test_keys_are_random_and_signing_is_hedged(dsa):
    status, pk, sk = dsa.call("keypair", unwritten(dsa.pk), dsa.new_key())
    assert (status, dsa.call("keypair", unwritten(dsa.pk), dsa.new_key())[1] != pk) == (0, True)
    signatures = {dsa.signed(ORACLE.prehash_external_mu(pk, b""), None, sk)[1] for _ in range(2)}
    for _ in range(2):
        status, signature, length, _ = dsa.call("signature_ctx", unwritten(SIG), size_t(1), 0, 0, 0, 0, sk)
        assert (status, length) == (0, size_t(SIG))
        signatures.add(signature)
    assert [ORACLE.verify(pk, b"", signature) for signature in signatures] == [True] * 4


def test_the_seeds_come_from_their_own_hook(dsa, tmp_path):
    folder = shutil.copytree(dsa.folder, tmp_path / "sign")
    (folder / "seeds.c").write_text(
        '#include "api.h"\nuint32_t next;\nint maskc_seed_fill(uint32_t *words, size_t count) {\n'
        "  for (size_t at = 0; at < count; ++at) words[at] = ++next * 0x9e3779b9;\n  return next > 32 ? 9 : 0;\n}\n"
    )
    shares = (np.arange(1, 33, dtype="<u4") * np.uint32(0x9E3779B9)).reshape(2, 2, 8)
    seed, rnd = (own.tobytes() for own in shares[:, 0] ^ shares[:, 1])
    expected, standard_sk = ORACLE._keygen_internal(seed)
    with SignFirmware(folder, "seeds.c") as seeded:
        _, pk, sk = seeded.call("keypair", unwritten(dsa.pk), dsa.new_key())
        signature = ORACLE._sign_internal(standard_sk, MU, rnd, external_mu=True)
        assert (pk, seeded.signed(MU, None, sk)[:2]) == (expected, (0, signature))
        assert seeded.signed(MU, None, sk) == (9, bytes(SIG), sk)
        assert seeded.call("keypair", unwritten(dsa.pk), dsa.new_key()) == (9, bytes(dsa.pk), bytes(dsa.sk))


def test_mu_at_every_length_around_a_block(dsa):
    chance = random.Random(0)
    lengths = [(0, n) for n in (*range(67, 73), 205, 206, 207, 5000)] + [(c, 0) for c in (0, 69, 70, 71, 255)]
    for context, message in (map(chance.randbytes, pair) for pair in [*lengths, (255, 87)]):
        expected = ORACLE.prehash_external_mu(PK, message, context)
        assert dsa.call("mu", unwritten(64), *sized(message, context), PK)[:2] == (0, expected)


def test_a_context_or_a_message_that_is_too_long_is_refused(dsa, sk):
    for arguments in sized(MESSAGE, bytes(256)), (MESSAGE, 2**28, 0, 0), (MESSAGE, 2**32 - 1, 0, 0):
        for name in "signature_ctx", "ctx":
            status, out, length, *_, after = dsa.call(name, unwritten(SIG + 9), size_t(1), *arguments, sk)
            assert (status, out[:SIG], length, after) == (INVALID_ARGUMENT, bytes(SIG), size_t(0), sk)
        assert dsa.call("mu", unwritten(64), *arguments, PK)[:2] == (INVALID_ARGUMENT, bytes(64))
        assert dsa.call("verify_ctx", SIGNATURE, SIG, *arguments, PK)[0] == INVALID_ARGUMENT


def test_hash_ml_dsa(dsa, sk):
    """The identifiers are those of NIST's register, of which dilithium-py knows three."""
    names = "sha256 sha384 sha512 sha224 sha512_224 sha512_256 sha3_224 sha3_256 sha3_384 sha3_512 shake_128 shake_256"
    header, tr = (dsa.folder / "api.h").read_text(), hashlib.shake_256(PK).digest(64)
    for number, name in enumerate(names.split(), 1):
        state = hashlib.new(name, MESSAGE)
        digest = state.digest(int(name[-3:]) // 4) if "shake" in name else state.digest()
        macro = re.sub(r"^sha(?=\d{3})", "sha2_", name).upper()
        assert f"#define CRYPTO_SIGN_{macro} {number} " in header
        formatted = bytes([1, len(CONTEXT)]) + CONTEXT + bytes.fromhex(f"060960864801650304020{number:x}") + digest
        mu = dsa.call("mu_prehash", unwritten(64), *sized(digest), number, *sized(CONTEXT), PK)[:2]
        assert mu == (0, hashlib.shake_256(tr + formatted).digest(64))
        assert dsa.call("mu_prehash", unwritten(64), digest, len(digest) - 1, number, 0, 0, PK)[0] == INVALID_ARGUMENT
    arguments = *sized(hashlib.sha512(MESSAGE).digest()), 3, *sized(CONTEXT)
    status, signature, length, *_ = dsa.call("signature_prehash", unwritten(SIG), size_t(1), *arguments, sk)
    assert (status, length, HASH_ORACLE.verify(PK, MESSAGE, signature, CONTEXT)) == (0, size_t(SIG), True)
    theirs = HASH_ORACLE.sign(STANDARD_SK, MESSAGE, CONTEXT, deterministic=True)
    statuses = [dsa.call("verify_prehash", own, SIG, *arguments, PK)[0] for own in (theirs, SIGNATURE)]
    assert statuses == [0, INVALID_SIGNATURE]
    for unknown in 0, 13, 0x103:
        result = dsa.call("signature_prehash", unwritten(SIG), size_t(1), *arguments[:2], unknown, 0, 0, sk)
        assert result[:3] == (INVALID_ARGUMENT, bytes(SIG), size_t(0))


def test_verification_refuses_any_change(dsa):
    assert (dsa.verified(SIGNATURE, MESSAGE, CONTEXT, PK), dsa.fills) == (0, 0)
    others = [(flipped(SIGNATURE, at), MESSAGE, CONTEXT, PK) for at in (0, 31, 32, HINTS_AT - 1, HINTS_AT, SIG - 1)]
    others += [(own, MESSAGE, CONTEXT, PK) for own in (b"", SIGNATURE[:-1], SIGNATURE + b"\0")]
    others += [(SIGNATURE, MESSAGE, CONTEXT, flipped(PK, at)) for at in (0, len(PK) - 1)]
    others += [(SIGNATURE, CONTEXT + MESSAGE, b"", PK), (SIGNATURE, MESSAGE[:-1], CONTEXT, PK)]
    assert {dsa.verified(*arguments) for arguments in others} == {INVALID_SIGNATURE}


def test_hints_have_only_one_encoding(dsa):
    """The first three have the hints of the valid signature."""
    ends = SIGNATURE[-4:]
    positions, one_more = SIGNATURE[HINTS_AT:][: ends[-1]], bytes(end + 1 for end in ends)
    assert (ends[0] >= 2, ends[-1] < OMEGA) == (True, True)
    encodings = [
        (positions[1::-1] + positions[2:], ends),
        (positions[:1] + positions, one_more),
        (positions.ljust(OMEGA - 1, b"\0") + b"\1", ends),
        (positions, ends[1::-1] + ends[2:]),
        *((bytes(range(OMEGA)), bytes([0, 0, 0, end])) for end in (OMEGA + 1, 255)),
    ]
    for own, own_ends in encodings:
        signature = SIGNATURE[:HINTS_AT] + own.ljust(OMEGA, b"\0") + own_ends
        assert dsa.call("verify_extmu", signature, SIG, MU, PK)[0] == INVALID_SIGNATURE


def test_the_bound_on_z(dsa):
    """With t1 = 0, any z is part of a signature that only this check can refuse."""
    pk, bound = bytes(dsa.pk), ORACLE.gamma_1 - ORACLE.beta
    matrix = ORACLE._expand_matrix_from_seed(pk[:32])
    for value in bound - 1, bound, 1 - bound, -bound:
        z = ORACLE.M.vector([ORACLE.R([0] * 255 + [value * (j == 3)]) for j in range(4)])
        w1 = (matrix @ z.to_ntt()).from_ntt().high_bits(2 * ORACLE.gamma_2).bit_pack_w(ORACLE.gamma_2)
        signature = hashlib.shake_256(MU + w1).digest(32) + z.bit_pack_z(ORACLE.gamma_1) + bytes(OMEGA + 4)
        assert dsa.call("verify_extmu", signature, SIG, MU, pk)[0] == INVALID_SIGNATURE * (abs(value) == bound)


@pytest.mark.parametrize("at", [0, 5, SIG - 4, SIG, SIG + 3])
def test_a_signed_message_may_overlap_its_message(dsa, sk, at):
    buffer, context = changed(unwritten(SIG + 12), at, MESSAGE), sized(CONTEXT)
    status, sm, length, *_ = dsa.call("ctx", buffer, size_t(0), Inside(0, at), 9, *context, sk)
    assert (status, length, sm[SIG:]) == (0, size_t(SIG + 9), MESSAGE + buffer[-3:])
    assert ORACLE.verify(PK, MESSAGE, sm[:SIG], CONTEXT)
    for signed, expected in (sm, (0, MESSAGE, size_t(9))), (flipped(sm, SIG), (INVALID_SIGNATURE, bytes(9), size_t(0))):
        status, length, after, *_ = dsa.call("open_ctx", Inside(2, at), size_t(1), signed, SIG + 9, *context, PK)
        assert (status, after[at : at + 9], length) == expected


def test_a_signed_message_that_is_too_short(dsa):
    result = dsa.call("open_ctx", b"", size_t(1), *sized(SIGNATURE[:-1], CONTEXT), PK)
    assert result[:3] == (INVALID_SIGNATURE, b"", size_t(0))


def test_import_refuses_a_key_that_is_out_of_range_or_inconsistent(dsa):
    s2_at, t0_at = 128 + 384, 128 + 768
    keys = [flipped(STANDARD_SK, at) for at in (0, 64, 127, t0_at, len(STANDARD_SK) - 1)]
    keys += [changed(STANDARD_SK, at, bytes(3)) for at in (128, s2_at)]
    # These are consistent, but for a coefficient of -3 or -5.
    rho, key, _, *secrets, _ = ORACLE._unpack_sk(STANDARD_SK)
    for vector, value in zip(secrets, (-3, -5), strict=True):
        coefficients = vector[3, 0].coeffs
        kept, coefficients[255] = coefficients[255], value
        t = (ORACLE._expand_matrix_from_seed(rho) @ secrets[0].to_ntt()).from_ntt() + secrets[1]
        t1, t0 = t.power_2_round(13)
        keys.append(ORACLE._pack_sk(rho, key, ORACLE._h(ORACLE._pack_pk(rho, t1), 64), *secrets, t0))
        coefficients[255] = kept
    assert {dsa.call("import", dsa.new_key(), own)[:2] for own in keys} == {(INVALID_KEY, bytes(dsa.sk))}


def test_a_damaged_key_is_refused(dsa, sk):
    pk_at, first = 8 + 2 * (4096 + 32), int.from_bytes(sk[8:12], "little")
    keys = [flipped(sk, at) for at in (8, 8 + 8191, pk_at, pk_at + dsa.pk - 1, pk_at + dsa.pk, dsa.sk - 1)]
    keys += [changed(sk, 8, (first + Q).to_bytes(4, "little")), changed(sk, 8, b"\xff" * 8192)]
    keys.append(changed(sk, 0, dsa.signed(MU, RND, sk)[2][: 8 + 4096]))  # half written back
    assert {dsa.call("check", own)[0] for own in keys} == {INVALID_KEY}
    for other in (changed(sk, 0, header) for header in (b"mKEM", b"mDSA\2", b"mDSA\1\6", b"mDSA\1\4\3")):
        assert dsa.signed(MU, RND, other) == (WRONG_FORMAT, bytes(SIG), other)
        assert dsa.call("public_key", unwritten(dsa.pk), other)[:2] == (WRONG_FORMAT, bytes(dsa.pk))
        assert dsa.call("check", other)[0] == WRONG_FORMAT


def calls_with(dsa, sk):
    """The functions that handle a secret, each with its outputs and its other arguments."""
    return {
        "keypair": ((unwritten(dsa.pk), type(sk)(dsa.new_key())), ()),
        "keypair_derand": ((unwritten(dsa.pk), type(sk)(dsa.new_key())), (SEED,)),
        "import": ((type(sk)(dsa.new_key()),), (STANDARD_SK,)),
        "check": ((), (sk,)),
        "signature_extmu": ((unwritten(SIG),), (MU, RND, sk)),
        "signature_ctx": ((unwritten(SIG), size_t(1)), (*sized(MESSAGE, CONTEXT), sk)),
        "ctx": ((unwritten(SIG + 9), size_t(1)), (*sized(MESSAGE, CONTEXT), sk)),
    }


def assert_refused(dsa, name, call, expected, **settings):
    """Gives the buffers of the other arguments."""
    outputs, others = call
    status, *buffers = dsa.call(name, *outputs, *others, **settings)
    assert (name, status, buffers[: len(outputs)]) == (name, expected, [bytes(len(own)) for own in outputs])
    return buffers[len(outputs) :]


def test_a_key_must_be_aligned_and_apart_from_other_outputs(dsa, sk):
    for name, call in calls_with(dsa, bytes(sk)).items():
        assert_refused(dsa, name, call, MISALIGNED)
    key = Inside(0, SIG - 4)
    buffer = Aligned(unwritten(SIG - 4) + sk)
    for name, *arguments in (
        ("signature_extmu", MU, 0, key),
        ("signature_ctx", size_t(1), 0, 0, 0, 0, key),
        ("ctx", size_t(1), MESSAGE, 9, 0, 0, Inside(0, SIG + 8)),
        ("keypair", Inside(0, dsa.pk - 4)),
        ("public_key", Inside(0, dsa.pk - 4)),
    ):
        assert dsa.call(name, buffer, *arguments)[:2] == (OVERLAP, buffer)


def test_an_input_may_lie_in_an_output(dsa, sk):
    status, signature, _ = dsa.call(
        "signature_extmu", changed(unwritten(SIG), 0, MU + RND), Inside(0), Inside(0, 64), sk
    )
    assert (status, signature) == (0, SIGNATURE)
    assert unshared(dsa.call("import", changed(dsa.new_key(), 0, STANDARD_SK), Inside(0))[1]) == unshared(sk)
    assert dsa.call("keypair_derand", SEED + unwritten(dsa.pk - 32), dsa.new_key(), Inside(0))[1] == PK


def secret_words():
    """What the standard derives from SEED and RND, up to the stream of the first y."""
    seeds = hashlib.shake_256(SEED + bytes([4, 4])).digest(128)
    of_y = hashlib.shake_256(seeds[96:] + RND + MU).digest(64)
    plain = SEED + RND + seeds[32:] + of_y + hashlib.shake_256(of_y + bytes(2)).digest(576) + STANDARD_SK[128:896]
    return np.frombuffer(plain, "<u4")


def remains(dsa):
    left = np.append(np.frombuffer(dsa.stack, "<u4"), dsa.registers)
    assert not np.isin(secret_words(), left).any()
    return left.tolist()


def test_no_secret_and_no_share_stays_behind(dsa):
    """What a call leaves must not depend on the masks, nor, after an import, on K."""
    runs = []
    for standard_sk in STANDARD_SK, changed(STANDARD_SK, 32, RND):
        calls = calls_with(dsa, dsa.imported(STANDARD_SK)) | {"import": ((dsa.new_key(),), (standard_sk,))}
        runs.append([])
        for name in "keypair_derand", "import", "check", "signature_extmu":
            assert dsa.call(name, *calls[name][0], *calls[name][1])[0] == 0
            runs[-1].append(remains(dsa))
    assert runs[0] == runs[1]
    # The first attempt was rejected, or z would be its y + c s1.
    y = ORACLE._expand_mask_vector(hashlib.shake_256(STANDARD_SK[32:64] + RND + MU).digest(64), 0)
    assert (ORACLE._unpack_sig(SIGNATURE)[1] - y).check_norm_bound(ORACLE.beta + 1)
    assert dsa.deepest >= dsa.stack_bound - 1024


@pytest.mark.parametrize(
    "name", ["keypair", "keypair_derand", "import", "check", "signature_extmu", "signature_ctx", "ctx"]
)
def test_a_random_source_that_fails_from_any_call_on(request, dsa, sk, name):
    """Without --long it tries the first calls, and a sample of the others."""
    is_hedged, parts = name in ("keypair", "signature_ctx", "ctx"), unshared(sk)
    call = calls_with(dsa, sk)[name]
    dsa.call(name, *call[0], *call[1])
    failures = sorted({*range(24), *range(0, dsa.fills, 1 if request.config.getoption("--long") else dsa.fills // 6)})
    # Those that draw their seed vary in length, and differ from the others only in their first call.
    for failing in range(3) if is_hedged else [*(own for own in failures if own < dsa.fills), dsa.fills - 1]:
        runs = []
        for _ in range(2):
            buffers = assert_refused(dsa, name, calls_with(dsa, sk)[name], FAILED, failing=failing)
            assert dsa.fills == failing + 1
            runs.append(remains(dsa))
            if buffers and isinstance(buffers[-1], Aligned):
                sk = buffers[-1]
                assert unshared(sk) == parts
        assert is_hedged or runs[0] == runs[1]
    assert dsa.signed(MU, RND, sk)[:2] == (0, SIGNATURE)


def test_a_wrong_parameter_writes_nothing(maskc, tmp_path):
    outcome = maskc("sign", "-p", "scheme=ml-kem-768", "-o", "out")
    assert (outcome.status, "unknown scheme" in outcome.err, (tmp_path / "out").exists()) == (2, True, False)


@pytest.mark.long
def test_the_page_verifies_every_entry(dsa):
    assert "crypto_sign_gadgets, 8 entries: proved" in shell(PAGE[1], dsa.folder.parent)


@pytest.mark.long
@pytest.mark.parametrize(("scheme", "order", "kibibytes"), [("ml-dsa-65", 3, 128), ("ml-dsa-44", 0, 40)])
def test_the_example_runs_in_little_memory(tmp_path, scheme, order, kibibytes):
    """The stack grows down towards the key, so a board with just that much RAM shows an overflow."""
    script = shutil.copytree(ROOT / "runtime/boards/qemu-mps2-an386", tmp_path / "small") / "board.ld"
    script.write_text(script.read_text().replace("LENGTH = 16M", f"LENGTH = {kibibytes}K"))
    command = f"{EXAMPLE} SCHEME={scheme} ORDER={order}"
    assert shell(f'{command} BOARD="$PWD/small"', tmp_path, ROOT=ROOT).endswith(EXAMPLE_OUTPUT)
    shell(f"{command} firmware BOARD=stm32f4-discovery", tmp_path, ROOT=ROOT)


@pytest.mark.long
def test_the_options_change_no_signature(dsa, tmp_path):
    shell(f"{PAGE[0]} --rng chacha8 -p rows=1 -p masks=2 -p shuffle=group", tmp_path)
    with SignFirmware(tmp_path / "sign") as other:
        sk = other.imported(STANDARD_SK)
        assert (other.signed(MU, RND, sk)[:2], other.stack_bound < dsa.stack_bound - 4096) == ((0, SIGNATURE), True)
        assert other.signed(MU, RND, sk, failing=1)[:2] == (FAILED, bytes(SIG))


BOTH = """\
#include "kem/api.h"
#include "sign/api.h"
#include "board.h"
#include "startup.h"
#if defined(CRYPTO_BYTES) || defined(CRYPTO_SECRETKEYBYTES) || defined(CRYPTO_STACK_BYTES)
#error "whose would it be?"
#endif
uint32_t dk[CRYPTO_KEM_SECRETKEYBYTES / 4], sk[CRYPTO_SIGN_SECRETKEYBYTES / 4];
uint8_t ek[CRYPTO_KEM_PUBLICKEYBYTES], pk[CRYPTO_SIGN_PUBLICKEYBYTES], sig[CRYPTO_SIGN_BYTES];
uint8_t sm[CRYPTO_SIGN_BYTES + CRYPTO_KEM_CIPHERTEXTBYTES], sent[CRYPTO_KEM_BYTES], received[CRYPTO_KEM_BYTES];
int main(void) {
  size_t n;
  int failed = crypto_kem_keypair(ek, (uint8_t *)dk) || crypto_sign_keypair(pk, (uint8_t *)sk) ||
      crypto_sign_signature(sig, &n, ek, sizeof ek, (uint8_t *)sk) || crypto_sign_verify(sig, n, ek, sizeof ek, pk) ||
      crypto_kem_enc(sm, sent, ek) || crypto_sign(sm, &n, sm, CRYPTO_KEM_CIPHERTEXTBYTES, (uint8_t *)sk) ||
      crypto_sign_open(sm, &n, sm, n, pk) || crypto_kem_dec(received, sm, (uint8_t *)dk);
  for (n = 0; n < sizeof sent; ++n)
    failed |= sent[n] != received[n];
  maskc_serial_start();
  maskc_serial_write(failed ? 'n' : 'y');
  return 0;
}
void maskc_report_fault(uint32_t pc, uint32_t causes) { (void)pc, (void)causes; }
"""


@pytest.mark.long
def test_one_firmware_has_both_schemes(dsa):
    """From their archives, and from their sources with pqm4's flags."""
    (folder := dsa.folder.parent).joinpath("both.c").write_text(BOTH)
    shell("maskc kem -p scheme=ml-kem-512 -o kem", folder)
    sources = "-O3 -flto -std=gnu99 kem/kem.c kem/pqm4.c kem/*.S sign/sign.c sign/pqm4.c sign/*.S"
    for code in "kem/libcrypto_kem.a sign/libcrypto_sign.a", sources:
        script = f"""arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Wall -Wextra -Wshadow -Werror both.c {code} \
            $(maskc config --board-flags qemu-mps2-an386) -o both.elf \
            -Wl,--fatal-warnings,--gc-sections,--defsym=maskc_stack_bytes=65536; {QEMU} both.elf"""
        assert shell(script, folder).endswith("y")


@pytest.mark.long
def test_the_portable_c_takes_the_same_key(sk, tmp_path):
    shell(f"{PAGE[0]} --backend c --prefix own", tmp_path)
    (folder := tmp_path / "sign").joinpath("random.c").write_text(
        '#include "api.h"\nint maskc_rng_fill(uint32_t *words, size_t count) {\n  static uint32_t next;\n'
        "  while (count--) words[count] = next = next * 1664525 + 1013904223;\n  return 0;\n}\n"
    )
    gcc = "gcc -std=c99 -pedantic -Wall -Werror -fPIC"
    shell(f"{gcc} -O2 -Wextra -Wconversion -c sign.c; {gcc} -shared sign.o own_gadgets.c random.c -o own.so", folder)
    library = ctypes.CDLL(str(folder / "own.so"))
    pk, key, signature = (ctypes.create_string_buffer(size) for size in (len(PK), len(sk), SIG))
    assert (library.own_keypair_derand(pk, key, SEED), pk.raw, unshared(key.raw)) == (0, PK, unshared(sk))
    assert (library.own_import(key, STANDARD_SK), library.own_check(key), unshared(key.raw)) == (0, 0, unshared(sk))
    key.raw = bytes(sk)
    assert (library.own_signature_extmu(signature, MU, RND, key), signature.raw) == (0, SIGNATURE)
    assert (key.raw != sk, unshared(key.raw)) == (True, unshared(sk))
    for message, expected in (MESSAGE, 0), (CONTEXT, INVALID_SIGNATURE):
        arguments = [
            ctypes.c_size_t(own) if isinstance(own, int) else own for own in sized(SIGNATURE, message, CONTEXT)
        ]
        assert library.own_verify_ctx(*arguments, PK) == expected
