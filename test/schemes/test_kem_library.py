"""`maskc kem`: its C on the host, and its library in the example firmware."""

import ctypes
import hashlib
import json
import random
import re
import shutil
import subprocess
from itertools import product

import numpy as np
import pytest
import unicorn
from unicorn import arm_const

from maskc.binary.lines import LineTable
from maskc.cli.main import main
from maskc.library_manifest import Library
from schemes.kem_firmware import KemFirmware
from schemes.oracles import KEMS, parts_of
from support.builds import Built, BuiltForHost
from support.files import ROOT, blocks_under, contents
from support.shell import QEMU, shell

ORACLE, EK, CT, SK = KEMS["ml-kem-512"], 800, 768, 8 + 2 * (1024 + 32) + 800 + 32
INVALID_KEY, WRONG_FORMAT, MISALIGNED, OVERLAP = -3, -4, -5, -5
PAGE = blocks_under("schemes.md")[0].splitlines()


class Host:
    def __init__(self, folder):
        assert main(["kem", "-p", "scheme=ML_KEM_512", "--backend", "c", "--prefix", "own", "-o", str(folder)]) == 0
        (folder / "hook.c").write_text(
            '#include "api.h"\nint (*hook)(uint32_t *, size_t);\n'
            "int maskc_rng_fill(uint32_t *words, size_t count) { return hook(words, count); }\n"
            f"typedef char sizes[OWN_SECRETKEYBYTES == {SK} && OWN_INVALID_KEY == {INVALID_KEY} ? 1 : -1];\n"
        )
        flags = ["-std=c99", "-pedantic", "-Wall", "-Werror", "-O1", "-fPIC"]
        subprocess.run(["gcc", *flags, "-Wextra", "-Wconversion", "-c", "kem.c"], cwd=folder, check=True)
        subprocess.run(["gcc", *flags, "-c", "own_gadgets.c", "hook.c", "pqm4.c"], cwd=folder, check=True)
        self.folder, self.chance = folder, random.Random(0)
        self.hook, self.fills, self.failing = BuiltForHost.FILL(self.fill), 0, None
        self.library = self.linked("host")

    def linked(self, name, *more):
        objects = ["kem.o", "hook.o", "own_gadgets.o", "pqm4.o"]
        subprocess.run(
            ["gcc", "-I.", "-O1", "-fPIC", "-shared", *objects, *more, "-o", name], cwd=self.folder, check=True
        )
        library = ctypes.CDLL(str(self.folder / name))
        ctypes.c_void_p.in_dll(library, "hook").value = ctypes.cast(self.hook, ctypes.c_void_p).value
        return library

    def fill(self, address, words):
        ctypes.memmove(address, self.chance.randbytes(4 * words), 4 * words)
        self.fills += 1
        return 77 if self.fills - 1 == self.failing else 0

    def call(self, name, *arguments, failing=None, skew=0):
        """A number is the size of an output. Gives the status, and every buffer afterwards."""
        contents = [b"\xc5" * argument if isinstance(argument, int) else argument for argument in arguments]
        starts = [skew if len(data) == SK else 1 for data in contents]
        buffers = [
            ctypes.create_string_buffer(bytes(start) + data + b"end")
            for start, data in zip(starts, contents, strict=True)
        ]
        self.fills, self.failing = 0, failing
        status = self.library[f"own_{name}"](*map(ctypes.byref, buffers, starts))
        assert all(buffer.raw.endswith(b"end\0") for buffer in buffers)
        return status, *(buffer.raw[start:-4] for buffer, start in zip(buffers, starts, strict=True))


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return Host(tmp_path_factory.mktemp("kem"))


def stored_key(dk, chance):
    """Format 1, as the manual gives it."""
    parts = parts_of(dk)
    masks, z_mask = [chance.randrange(3329) for _ in range(512)], chance.randbytes(32)
    shares = [*masks, *((x - mask) % 3329 for x, mask in zip(parts["s_hat"], masks, strict=True))]
    z_rest = bytes(x ^ mask for x, mask in zip(parts["z"], z_mask, strict=True))
    s_hat = b"".join(share.to_bytes(2, "little") for share in shares)
    return b"mKEM\1\2\2\0" + s_hat + z_mask + z_rest + bytes(parts["ek"] + parts["h"])


def test_it_exchanges_keys_with_an_independent_implementation(host):
    status, pk, sk = host.call("keypair", EK, SK)
    key, ciphertext = ORACLE._encaps_internal(pk, bytes(32))
    assert (status, host.call("check", sk)[0], host.call("dec", 32, ciphertext, sk)[:2]) == (0, 0, (0, key))
    assert host.call("keypair", EK, SK)[1] != pk
    ek, dk = ORACLE._keygen_internal(bytes(32), bytes(32))
    status, ciphertext, key, _ = host.call("enc", CT, 32, ek)
    assert (status, ORACLE._decaps_internal(dk, ciphertext)) == (0, key)
    assert host.call("enc", CT, 32, ek)[2] != key


def test_an_imported_key_and_one_of_format_1_decapsulate_alike(host):
    ek, dk = ORACLE._keygen_internal(bytes(32), bytes(range(32)))
    status, imported, _ = host.call("import", SK, dk)
    assert (status, imported[:8], dk[-32:] in imported) == (0, b"mKEM\1\2\2\0", False)
    for sk in (imported, stored_key(dk, random.Random(0))):
        for ciphertext in (ORACLE._encaps_internal(ek, bytes(32))[1], bytes(CT)):
            status, key, _, refreshed = host.call("dec", 32, ciphertext, sk)
            assert (status, key, refreshed != sk) == (0, ORACLE._decaps_internal(dk, ciphertext), True)
            sk = refreshed


def test_the_input_checks(host):
    ek, dk = ORACLE._keygen_internal(bytes(32), bytes(32))
    for position in (0, 1, 511):
        for value, status in (3328, 0), (3329, INVALID_KEY):
            number = int.from_bytes(ek, "little") & ~(4095 << 12 * position) | value << 12 * position
            result = host.call("enc", CT, 32, number.to_bytes(EK, "little"))
            assert (result[0], result[1:3] == (bytes(CT), bytes(32))) == (status, status != 0)
    assert host.call("import", SK, dk[:-40] + bytes([dk[-40] ^ 1]) + dk[-39:])[:2] == (INVALID_KEY, bytes(SK))
    sk = stored_key(dk, random.Random(0))
    assert host.call("check", sk[:-40] + bytes([sk[-40] ^ 1]) + sk[-39:])[0] == INVALID_KEY
    for other in (b"mKEM\2\2\2\0", b"mKEM\1\3\2\0", b"mKEM\1\2\3\0", dk[:8]):
        assert host.call("dec", 32, bytes(CT), other + sk[8:]) == (WRONG_FORMAT, bytes(32), bytes(CT), other + sk[8:])
    calls = ("dec", 32, bytes(CT), sk), ("keypair", EK, SK), ("import", SK, dk), ("check", sk)
    assert [host.call(*call, skew=2)[0] for call in calls] == [MISALIGNED] * 4


def test_given_seeds_give_the_standards_results(host):
    coins = random.Random(1).randbytes(96)
    ek, dk = ORACLE._keygen_internal(coins[:32], coins[32:64])
    status, pk, sk, _ = host.call("keypair_derand", EK, SK, coins[:64])
    assert (status, pk, coins[32:64] in sk) == (0, ek, False)
    assert host.call("dec", 32, bytes(CT), sk)[1] == ORACLE._decaps_internal(dk, bytes(CT))
    assert host.call("enc_derand", CT, 32, ek, coins[64:])[2:0:-1] == ORACLE._encaps_internal(ek, coins[64:])


def test_the_seeds_come_from_their_own_hook(host, monkeypatch):
    (host.folder / "seeds.c").write_text(
        '#include "api.h"\nuint32_t next, status;\nint maskc_seed_fill(uint32_t *words, size_t count) {\n'
        "  for (size_t at = 0; at < count; ++at) words[at] = ++next * 0x9e3779b9;\n  return (int)status;\n}\n"
    )
    monkeypatch.setattr(host, "library", host.linked("seeded", "seeds.c"))
    shares = (np.arange(1, 49, dtype="<u4") * np.uint32(0x9E3779B9)).reshape(3, 2, 8)
    d, z, m = (seed.tobytes() for seed in shares[:, 0] ^ shares[:, 1])
    ek, dk = ORACLE._keygen_internal(d, z)
    _, pk, sk = host.call("keypair", EK, SK)
    assert (pk, host.call("enc", CT, 32, ek)[2:0:-1]) == (ek, ORACLE._encaps_internal(ek, m))
    assert host.call("dec", 32, bytes(CT), sk)[1] == ORACLE._decaps_internal(dk, bytes(CT))
    assert ctypes.c_uint32.in_dll(host.library, "next").value == 48
    ctypes.c_uint32.in_dll(host.library, "status").value = 9
    assert host.call("keypair", EK, SK) == (9, bytes(EK), bytes(SK))
    assert host.call("enc", CT, 32, ek)[:3] == (9, bytes(CT), bytes(32))


def key_with(s, e):
    """A key whose s and e are zero but for their last coefficients."""
    rho, ring = bytes(32), ORACLE.R
    s_hat, e_hat = (ORACLE.M.vector([ring([0] * 256), ring([0] * 255 + [x % 3329])]).to_ntt() for x in (s, e))
    ek = (ORACLE._generate_matrix_from_seed(rho) @ s_hat + e_hat).encode(12) + rho
    return s_hat.encode(12) + ek + hashlib.sha3_256(ek).digest() + bytes(32)


@pytest.mark.parametrize(("s", "e"), [(3, -3), (-3, 3), (4, 0), (-4, 0), (0, 4), (0, -4), (1664, 0)])
def test_a_secret_belongs_to_its_public_key_if_s_and_e_are_small(host, s, e):
    dk, status = key_with(s, e), INVALID_KEY * (max(abs(s), abs(e)) > 3)
    assert host.call("check", stored_key(dk, random.Random(0)))[0] == status
    result, sk, _ = host.call("import", SK, dk)
    assert (result, any(sk)) == (status, not status)


def damaged(sk, end):
    """`end` is that of the shares of s_hat."""
    words = np.frombuffer(sk[8:end], "<u2")
    for at, bit in product((0, len(words) - 1), range(16)):
        yield sk[:8] + (words ^ (np.arange(len(words)) == at) << bit).astype("<u2").tobytes() + sk[end:]
    # The sum is still right, but the gadgets assume that a share is below q.
    for times in 1, 18:
        yield sk[:8] + (words + (np.arange(len(words)) == 5) * 3329 * times).astype("<u2").tobytes() + sk[end:]
    yield from (sk[:8] + byte * (end - 8) + sk[end:] for byte in (b"\xff", b"\0"))


def test_a_damaged_secret_is_refused(host):
    (_, dk), (_, other) = (ORACLE._keygen_internal(bytes([n] * 32), bytes(32)) for n in (0, 1))
    sk = stored_key(dk, random.Random(0))
    assert {host.call("check", own)[0] for own in damaged(sk, 8 + 2048)} == {INVALID_KEY}
    refreshed = host.call("dec", 32, bytes(CT), sk)[3]
    torn = [refreshed[:cut] + sk[cut:] for cut in (12, 8 + 1024, 8 + 2044)]
    assert [host.call("check", own)[0] for own in (sk, refreshed, *torn)] == [0, 0, *[INVALID_KEY] * 3]
    assert host.call("import", SK, other[:768] + dk[768:])[:2] == (INVALID_KEY, bytes(SK))


def test_two_slots_keep_a_key_through_a_cut_at_every_word(host):
    """Of the erase, and of the write."""
    names = ("CRYPTO_SECRETKEYBYTES", "CRYPTO_KEM_INVALID_KEY", "CRYPTO_KEM_WRONG_FORMAT", "crypto_kem_check")
    renames = [f"-D{name}={re.sub('CRYPTO(_KEM)?', 'OWN', name).replace('crypto_kem', 'own')}" for name in names]
    (host.folder / "fast.c").write_text(
        '#include "api.h"\nint fast(uint32_t *words, size_t count) {\n  static uint32_t next;\n'
        "  while (count--) words[count] = next = next * 1664525 + 1013904223;\n  return 0;\n}\n"
    )
    example = [ROOT / "examples/key-slots" / name for name in ("slots.c", "simulated_flash.c")]
    slots = host.linked("slots", *renames, *example, "fast.c")
    ctypes.c_void_p.in_dll(slots, "hook").value = ctypes.cast(slots.fast, ctypes.c_void_p).value
    flash = (ctypes.c_char * (2 * (SK + 8))).in_dll(slots, "simulated_flash")
    cut, stored = ctypes.c_long.in_dll(slots, "words_until_cut"), ctypes.create_string_buffer(SK + 8)

    def store(key, words=-1):
        stored[:SK], cut.value = key, words
        return slots.slots_store(stored)

    def load():
        stored.raw = bytes(SK + 8)
        return slots.slots_load(stored), stored[:SK]

    _, dk = ORACLE._keygen_internal(bytes(32), bytes(32))
    first, second, third = (stored_key(dk, random.Random(seed)) for seed in range(3))
    assert (load()[0], store(first), store(second)) == (100, 0, 0)
    before, words = flash.raw, 2 * (SK + 8) // 4
    for at in range(words):
        flash.raw = before
        # The last word may have all its bits although its write was cut.
        assert (store(third, at), load()) in [(1, (0, key)) for key in (second, third)[: 1 + (at == words - 1)]], at
    flash.raw = before
    assert load() == (0, second)
    assert (store(third, words), load()) == (0, (0, third))
    flash[SK + 100] = bytes([flash.raw[SK + 100] ^ 1])  # in the newer slot
    assert (load(), store(first, words // 2), load()) == ((0, second), 1, (0, second))


def test_outputs_that_overlap_are_refused_and_inputs_may_be_overwritten(host):
    ek, dk = ORACLE._keygen_internal(bytes(32), bytes(32))
    key, ciphertext = ORACLE._encaps_internal(ek, bytes(32))
    sk, host.failing = stored_key(dk, random.Random(0)), None

    def call(name, data, *offsets):
        buffer = ctypes.create_string_buffer(data, 2 * SK)
        return host.library[f"own_{name}"](*(ctypes.byref(buffer, at) for at in offsets)), buffer.raw

    for name, *offsets in ("keypair", SK - 1, 0), ("enc", 0, CT - 1, SK), ("dec", SK - 1, SK, 0):
        assert call(name, sk, *offsets) == (OVERLAP, sk + bytes(SK))
    status, after = call("enc", ek, 0, CT, 0)
    assert (status, ORACLE._decaps_internal(dk, after[:CT])) == (0, after[CT : CT + 32])
    assert call("enc_derand", bytes(32) + ek, SK, 0, 32, 0)[1][:32] == key
    assert call("keypair_derand", bytes(64), SK, 0, 0)[1][SK : SK + EK] == ek
    status, imported = call("import", dk, 0, 0)
    assert (status, call("dec", imported[:SK] + ciphertext, SK, SK, 0)[1][SK : SK + 32]) == (0, key)


def test_a_failure_at_any_fill_wipes_the_outputs(host):
    ek, dk = ORACLE._keygen_internal(bytes(32), bytes(32))
    key, ciphertext = ORACLE._encaps_internal(ek, bytes(32))
    for name, outputs, inputs in (
        ("keypair", (EK, SK), ()),
        ("keypair_derand", (EK, SK), (bytes(64),)),
        ("enc", (CT, 32), (ek,)),
        ("enc_derand", (CT, 32), (ek, bytes(32))),
        ("import", (SK,), (dk,)),
        ("check", (), (stored_key(dk, random.Random(0)),)),
    ):
        host.call(name, *outputs, *inputs)
        # The seeded functions differ from the others only in their first and last fills.
        for failing in (0, 1, host.fills - 2, host.fills - 1) if "derand" in name else range(host.fills):
            assert host.call(name, *outputs, *inputs, failing=failing) == (77, *map(bytes, outputs), *inputs)
    *_, sk = host.call("dec", 32, ciphertext, stored_key(dk, random.Random(0)))
    for failing in range(host.fills):
        status, wiped, _, sk = host.call("dec", 32, ciphertext, sk, failing=failing)
        assert (status, wiped) == (77, bytes(32))
    assert host.call("dec", 32, ciphertext, sk)[:2] == (0, key)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """ML-KEM-768 at order 1, as the manual builds it."""
    shell(PAGE[0], folder := tmp_path_factory.mktemp("example"))
    return KemFirmware(folder / "kem")


def test_the_page_verifies_the_decapsulation(example):
    assert "binary, in the model 'm4'" in shell(PAGE[1], example.folder.parent)


@pytest.mark.parametrize("order", [1, pytest.param(2, marks=pytest.mark.long)])
def test_the_example_firmware_exchanges_a_key(example, tmp_path, order):
    command = f'make --silent -C "$ROOT/examples/key-exchange" ORDER={order} OUT="$PWD"'
    output = shell(command, example.folder if order == 1 else tmp_path, ROOT=ROOT)
    (_, sent), (_, received), (_, tampered) = map(str.split, output.splitlines()[-3:])
    assert (len(sent), sent == received != tampered) == (64, True)


def test_the_example_with_two_slots(example):
    output = shell('make --silent -C "$ROOT/examples/key-slots" OUT="$PWD"', example.folder, ROOT=ROOT)
    assert (output.count("the power failed"), output.endswith("the key survived\n")) == (1, True)


def test_all_of_it_has_two_keccaks_and_fits_80_kib(example):
    image = example.image
    assert sum(len(segment.data) for segment in image.segments) <= 80 * 1024
    # Every copy of the permutation has hundreds of operands that the barrel shifter rotates.
    functions = shell("arm-none-eabi-objdump -d all.elf", example.folder).split("\n\n")
    assert sum(code.count(", ror #") > 100 for code in functions) == 2


def test_the_stack_is_bounded_and_no_secret_stays_behind(example):
    kem, coins, used = example, random.Random(2).randbytes(96), []
    ek, dk = KEMS["ml-kem-768"]._keygen_internal(coins[:32], coins[32:64])
    key, ciphertext = KEMS["ml-kem-768"]._encaps_internal(ek, coins[64:])

    def call(name, *arguments):
        status, *buffers = kem.call(name, *arguments)
        used.append(len(stack := kem.machine.used_stack()))
        plain = coins + key + dk[:1152]
        assert (status, [at for at in range(0, len(plain), 4) if plain[at : at + 4] in stack]) == (0, [])
        return buffers

    def scratch():
        return [kem.machine.register(name) for name in ("r1", "r2", "r3", "r12")]

    for name, *arguments in ("keypair", kem.pk, kem.sk), ("enc", kem.ct, 32, ek):
        call(name, *arguments)
    assert call("enc_derand", kem.ct, 32, ek, coins[64:])[:2] == [ciphertext, key]
    assert call("keypair_derand", kem.pk, kem.sk, coins[:64])[0] == ek
    after_keypair = scratch()
    call("keypair_derand", kem.pk, kem.sk, coins[:32] + bytes(32))
    assert scratch() == after_keypair
    sk, _ = call("import", kem.sk, dk)
    call("check", sk)
    assert call("dec", 32, ciphertext, sk)[0] == key
    after_dec = scratch()
    assert call("dec", 32, bytes(kem.ct), sk)[0] != key
    assert scratch() == after_dec
    assert kem.stack - 256 <= max(used) <= kem.stack


def test_a_key_that_the_release_stored_still_works(example):
    """Its crypto_kem_keypair, _enc and _dec gave these, for ML-KEM-768 at order 1."""
    stored = json.loads((ROOT / "test/schemes/released_key.json").read_text())
    sk, ciphertext, key, rejection = map(bytes.fromhex, stored.values())
    assert (len(sk), example.call("check", sk)[0]) == (example.sk, 0)
    assert [example.call("dec", 32, own, sk)[1] for own in (ciphertext, bytes(example.ct))] == [key, rejection]


def test_the_assembly_sees_every_bit_of_a_share(example):
    kem = example
    sk = kem.call("keypair", kem.pk, kem.sk)[2]
    *flipped, plus_q, plus_more, erased, _ = damaged(sk, 8 + 3072)
    assert {kem.call("check", own)[0] for own in (flipped[0], flipped[-1], plus_q, plus_more, erased)} == {INVALID_KEY}


@pytest.mark.long
def test_the_c_reads_no_secret(example):
    """It may read its own frames' saved registers and public buffers, but no word that a secret has been in."""
    kem, coins = KemFirmware(example.folder), random.Random(3).randbytes(64)
    glue = shell("arm-none-eabi-ar p libcrypto_kem.a kem.o > kem.o; arm-none-eabi-nm kem.o", kem.folder)
    own = {line.split()[2] for line in glue.splitlines() if line[9] in "tT"}
    lines, loaded = LineTable(kem.image), bytearray()

    def read(cpu, _access, address, size, *_):
        if (pc := cpu.reg_read(arm_const.UC_ARM_REG_PC)) not in owners:
            owners[pc] = lines.function_at(pc) in own
        loaded.extend(kem.machine.read(address, size) if owners[pc] else b"")

    owners = {}
    kem.machine.cpu.hook_add(unicorn.UC_HOOK_MEM_READ, read)
    _, pk, sk, _ = kem.call("keypair_derand", kem.pk, kem.sk, coins)
    _, dk = KEMS["ml-kem-768"]._keygen_internal(coins[:32], coins[32:])
    _, imported, _ = kem.call("import", kem.sk, dk)
    _, key, _, refreshed = kem.call("dec", 32, bytes(kem.ct), sk)
    secrets = coins + key + dk[:1152] + b"".join(own[8 : -kem.pk - 32] for own in (sk, imported, refreshed))
    assert pk in loaded
    assert [at for at in range(0, len(secrets), 4) if secrets[at : at + 4] in loaded] == []


@pytest.mark.long
def test_one_verify_covers_every_entry_but_no_edit_of_the_c(maskc, tmp_path, example):
    folder = shutil.copytree(example.folder, tmp_path / "kem")
    outcome = maskc("verify", "kem", "--json")
    assert (outcome.status, len(outcome.json["entries"])) == (0, 10)
    assert all(entry["binary"]["verdict"] == "proved" for entry in outcome.json["entries"])
    (folder / "kem.c").write_text((folder / "kem.c").read_text().replace("  wipe_words(m, sizeof m);\n", ""))
    assert "run 'maskc relink kem'" in maskc("verify", "kem").err
    assert maskc("relink", "kem").status == 0
    outcome = maskc("verify", "kem", "--source-only")
    assert (outcome.status, "kem.c has been edited" in outcome.out) == (3, True)


def test_it_compiles_as_pqm4_does_it(example):
    """Every C and assembly file of the folder, for hard float, with randombytes as the only random source."""
    (folder := example.folder / "pqm4").mkdir()
    (folder / "randombytes.h").write_text("#include <stddef.h>\nint randombytes(unsigned char *bytes, size_t count);\n")
    (folder / "random.c").write_text(
        '#include "randombytes.h"\nint randombytes(unsigned char *bytes, size_t count) {\n  static unsigned next;\n'
        "  while (count--) bytes[count] = (next = next * 1664525 + 1013904223) >> 24;\n  return 0;\n}\n"
    )
    files = " ".join(f"../{name}" for name in Library.read(folder.parent).files if name.endswith((".c", ".S")))
    script = f"""arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -mgeneral-regs-only \
        -std=gnu99 -O3 -g3 -flto -Wall -Wextra -Wshadow -Werror -DMUPQ -I. -I.. {files} random.c \
        "$ROOT/examples/key-exchange/main.c" $(maskc config --board-flags qemu-mps2-an386 | sed 's/[^ ]*_rng[.]c//') \
        -Wl,--fatal-warnings,--gc-sections,--defsym=maskc_stack_bytes=32768 -o test.elf; {QEMU} test.elf"""
    (_, sent), (_, received), _ = map(str.split, shell(script, folder, ROOT=ROOT).splitlines()[-3:])
    assert (len(sent), sent) == (64, received)


def test_a_wrong_parameter_writes_nothing(maskc, tmp_path):
    outcome = maskc("kem", "-p", "scheme=ml-dsa-44", "-o", "out")
    assert (outcome.status, "unknown scheme" in outcome.err, (tmp_path / "out").exists()) == (2, True, False)


@pytest.mark.long
def test_it_leaves_a_gadgets_build_in_its_folder_alone(maskc, tmp_path):
    maskc("build", "secand", "-o", "out")
    before = contents(tmp_path / "out")
    assert maskc("kem", "--order", 0, "-o", "out").status == 0
    assert before.items() <= contents(tmp_path / "out").items()


@pytest.mark.long
def test_it_replaces_the_build_folders_of_an_earlier_version(maskc, tmp_path):
    Built(tmp_path / "out/unmask", "ml_kem_unmask", entry="crypto_kem_unmask_gadget")
    assert maskc("kem", "--order", 0, "--prefix", "PQCLEAN_X_crypto_kem", "-o", "out").status == 0
    assert [path for path in (tmp_path / "out").iterdir() if path.is_dir()] == []
    assert "#define PQCLEAN_X_CRYPTO_BYTES 32\n" in (tmp_path / "out/api.h").read_text()
