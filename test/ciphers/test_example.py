"""The firmware with ML-KEM and AES-GCM, and the page on ciphers."""

import hmac
import struct
from functools import cache

import pytest
import unicorn
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from kyber_py.ml_kem import ML_KEM_768

from ciphers.calls import Guarded
from maskc.binary.image import Image
from support.emulation import Machine
from support.files import ROOT, blocks_under
from support.shell import shell

MESSAGE = b"Nobody has seen the key of this message."
MAKE = 'make --silent -C "$ROOT/examples/secure-channel" OUT="$PWD"'


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    @cache
    def at(order):
        folder = tmp_path_factory.mktemp("channel")
        return folder, shell(f"{MAKE} ORDER={order}", folder, ROOT=ROOT).splitlines()[-3:]

    return at


def replay(folder, order, on_store=None):
    """Runs the firmware again, on the same test randomness. Gives the key that kyber-py derives from its seed."""
    machine, keys = Machine(Image.read(folder / "firmware.elf")), []

    def encapsulate(ek):
        rows, m = machine.read(machine.register("r3"), 32 * (order + 1)), 0
        for share in range(order + 1):
            m ^= int.from_bytes(rows[32 * share : 32 * share + 32])
        keys.append(ML_KEM_768._encaps_internal(machine.read(ek, 1184), m.to_bytes(32))[0])

    for name in "maskc_serial_start", "maskc_serial_write":
        machine.replace_function(name, lambda: 0)
    machine.watch_register(machine.image.address_of("ml_kem_encaps"), 2, encapsulate)
    if on_store:
        machine.cpu.hook_add(unicorn.UC_HOOK_MEM_WRITE, lambda _cpu, _kind, _at, _size, value, _: on_store(value))
    assert machine.call("main") == 0
    return keys[0]


@pytest.mark.parametrize("order", [1, pytest.param(2, marks=pytest.mark.long)])
def test_it_encrypts_with_the_key_that_it_agrees_on(made, order):
    folder, (sent, received, tampered) = made(order)
    assert (received, tampered) == (f"received: {MESSAGE.decode()}", "tampered: refused")
    assert bytes.fromhex(sent.split()[1]) == AESGCM(replay(folder, order)).encrypt(bytes(12), MESSAGE, b"")


@pytest.mark.long
@pytest.mark.parametrize("order", [0, 1])
def test_only_without_masks_is_a_word_of_the_key_ever_stored(made, order):
    folder, _ = made(order)
    words, stored = set(struct.unpack("<8I", replay(folder, order))), set()
    replay(folder, order, lambda value: value in words and stored.add(value))
    assert stored == (set() if order else words)


@pytest.mark.long
def test_its_library_is_proved(made):
    assert shell(f"{MAKE} verify", made(1)[0], ROOT=ROOT).count("at order 1: PINI, proved") == 6


@pytest.mark.long
def test_the_page_as_it_is_written(tmp_path):
    (source,), (prototype, use) = (blocks_under("ciphers.md", language=own) for own in ("python", "c"))
    (tmp_path / "hmac_check.py").write_text(source)
    (tmp_path / "use.c").write_text(use)
    script = "".join(blocks_under("ciphers.md")) + "arm-none-eabi-gcc -Wall -Wextra -Werror -c use.c"
    assert blocks_under("ciphers.md", language="text")[0] in shell(script, tmp_path)
    assert prototype in (tmp_path / "aead/aead.h").read_text()


@pytest.mark.long
@pytest.mark.parametrize("length", [32, 14])
def test_every_byte_of_an_hmac_is_checked(tmp_path, length):
    (source,) = blocks_under("ciphers.md", language="python")
    source = source.replace("Public(8), 32", f"Public(8), {length}").replace(
        "(expected, tag", f"(expected[:{length}], tag"
    )
    (tmp_path / "check.py").write_text(source)
    check, key = Guarded(tmp_path / "out", tmp_path / "check.py"), bytes(range(32))
    tag = hmac.digest(key, MESSAGE, "sha256")[:length]
    assert check(key=key, message=MESSAGE, tag=tag) == (0,)
    for i in range(length):
        assert check(key=key, message=MESSAGE, tag=[byte ^ (i == j) << i % 8 for j, byte in enumerate(tag)]) == (-3,)
