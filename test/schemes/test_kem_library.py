"""`maskc kem`: its C on the host, and its library in the example firmware."""

import ctypes
import random
import re
import subprocess

import pytest

from maskc.binary.image import Image
from maskc.cli.main import main
from schemes.oracles import KEMS, parts_of
from support.builds import BuiltForHost
from support.emulation import Machine
from support.files import ROOT, contents
from support.shell import shell

ORACLE, EK, CT, SK = KEMS["ml-kem-512"], 800, 768, 8 + 2 * (1024 + 32) + 800 + 32
INVALID_KEY, WRONG_FORMAT, MISALIGNED, OVERLAP = -3, -4, -5, -5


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
        sources = ["kem.o", "hook.c", *folder.glob("*/*.c")]
        subprocess.run(["gcc", *flags, "-shared", *sources, "-o", "host.so"], cwd=folder, check=True)
        self.library, self.chance = ctypes.CDLL(str(folder / "host.so")), random.Random(0)
        self.hook, self.fills, self.failing = BuiltForHost.FILL(self.fill), 0, None
        ctypes.c_void_p.in_dll(self.library, "hook").value = ctypes.cast(self.hook, ctypes.c_void_p).value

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
    status, imported = call("import", dk, 0, 0)
    assert (status, call("dec", imported[:SK] + ciphertext, SK, SK, 0)[1][SK : SK + 32]) == (0, key)


def test_a_failure_at_any_fill_wipes_the_outputs(host):
    ek, dk = ORACLE._keygen_internal(bytes(32), bytes(32))
    key, ciphertext = ORACLE._encaps_internal(ek, bytes(32))
    for name, outputs, inputs in ("keypair", (EK, SK), ()), ("enc", (CT, 32), (ek,)), ("import", (SK,), (dk,)):
        host.call(name, *outputs, *inputs)
        for failing in range(host.fills):
            assert host.call(name, *outputs, *inputs, failing=failing) == (77, *map(bytes, outputs), *inputs)
    *_, sk = host.call("dec", 32, ciphertext, stored_key(dk, random.Random(0)))
    for failing in range(host.fills):
        status, wiped, _, sk = host.call("dec", 32, ciphertext, sk, failing=failing)
        assert (status, wiped) == (77, bytes(32))
    assert host.call("dec", 32, ciphertext, sk)[:2] == (0, key)


def test_the_example_firmware_exchanges_a_key(tmp_path):
    output = shell('make --silent -C "$ROOT/examples/key-exchange" ORDER=2 OUT="$PWD"', tmp_path, ROOT=ROOT)
    (_, sent), (_, received), (_, tampered) = map(str.split, output.splitlines()[-3:])
    assert (len(sent), sent == received != tampered) == (64, True)
    bound = int(re.search(r"CRYPTO_STACK_BYTES (\d+)", (tmp_path / "api.h").read_text())[1])
    machine, used = Machine(Image.read(tmp_path / "firmware.elf")), []
    machine.replace_function("maskc_rng_fill", lambda: 0)
    machine.map_memory(buffers := 0x6000_0000, 0x4_0000)
    pk, sk, ct, ss = range(buffers, buffers + 0x4_0000, 0x1_0000)
    for name, *arguments in ("keypair", pk, sk), ("enc", ct, ss, pk), ("dec", ss, ct, sk):
        assert machine.call(f"crypto_kem_{name}", *arguments) == 0
        used.append(len(machine.used_stack()))
    assert bound - 256 <= max(used) <= bound


def test_a_wrong_parameter_writes_nothing(maskc, tmp_path):
    outcome = maskc("kem", "-p", "scheme=ml-dsa-44", "-o", "out")
    assert (outcome.status, "unknown scheme" in outcome.err, (tmp_path / "out").exists()) == (2, True, False)


@pytest.mark.long
def test_it_leaves_a_gadgets_build_in_its_folder_alone(maskc, tmp_path):
    maskc("build", "secand", "-o", "out")
    before = contents(tmp_path / "out")
    assert maskc("kem", "--order", 0, "-o", "out").status == 0
    assert before.items() <= contents(tmp_path / "out").items()
