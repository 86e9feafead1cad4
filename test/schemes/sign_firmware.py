"""The archive of `maskc sign`, linked into a firmware and called in QEMU."""

import re
import struct
import subprocess
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from maskc.binary.image import Image
from support.shell import shell

Q, NEVER, FAILED = 8380417, 2**32 - 1, 77
_QEMU = "qemu-system-arm -machine mps2-an386 -nodefaults -display none -nic none -no-reboot -semihosting -kernel"
_GUARD = b"\xee" * 4


class Aligned(bytes):
    """Any other buffer is at an odd address."""


@dataclass(frozen=True)
class Inside:
    """A pointer into the buffer of another argument."""

    argument: int
    offset: int = 0


def unwritten(size):
    return b"\xc5" * size


def size_t(value):
    return Aligned(struct.pack("<I", value))


class SignFirmware:
    """After a call, `registers`, `stack` and `fills` say what it left, and how often it called the random source."""

    def __init__(self, folder, *more):
        """`more` are further arguments of GCC."""
        header = (folder / "api.h").read_text()
        called = ",".join(f"-u{name}" for name in re.findall(r"(?m)^int (crypto_sign_\w+)\(", header))
        shell(
            f"arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -O2 {Path(__file__).with_name('server.c')} {' '.join(more)} "
            "$(maskc config --board-flags qemu-mps2-an386) libcrypto_sign.a -o server.elf "
            f"-Wl,--gc-sections,--wrap=maskc_rng_fill,--defsym=maskc_stack_bytes=1024,{called}",
            folder,
        )
        self.folder, self.image, self._seeds = folder, Image.read(folder / "server.elf"), count(1)
        sizes = dict(re.findall(r"#define CRYPTO_(\w*)BYTES (\d+)", header))
        self.pk, self.sk, self.sig, self.standard_sk, self.stack_bound = (
            int(sizes[name]) for name in ("PUBLICKEY", "SECRETKEY", "", "PLAINKEY", "STACK_")
        )
        self._qemu = subprocess.Popen(
            [*_QEMU.split(), folder / "server.elf"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.deepest = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._qemu.kill()
        self._qemu.communicate()

    def call(self, name, *arguments, failing=NEVER):
        """Each call has other masks. Gives the status, and every buffer afterwards."""
        memory, words, places = bytearray(_GUARD), [], []
        for argument in arguments:
            if isinstance(argument, bytes):
                memory += _GUARD[: -len(memory) % 4] + _GUARD[: not isinstance(argument, Aligned)]
                places.append((type(argument), slice(len(memory), len(memory) + len(argument))))
                words.append(self.image.address_of("buffers") + len(memory))
                memory += argument + _GUARD
            else:
                words.append(argument)
        words = [words[own.argument] + own.offset if isinstance(own, Inside) else own for own in words]
        function, seed = self.image.address_of(f"crypto_sign_{name}") | 1, next(self._seeds) * 0x01000193 % 2**32
        request = struct.pack("<12I", function, *words, *[0] * (8 - len(words)), seed, failing, len(memory))
        self._qemu.stdin.write(request + memory)
        self._qemu.stdin.flush()
        reply = self._qemu.stdout.read(60)
        assert reply, f"crypto_sign_{name} faulted"
        status, *self.registers, self.fills, used = struct.unpack("<i14I", reply)
        after, self.stack = self._qemu.stdout.read(len(memory)), self._qemu.stdout.read(used)
        for _, place in places:
            memory[place] = after[place]
        assert (memory == after, used <= self.stack_bound) == (True, True)
        self.deepest = max(self.deepest, used)
        return status, *(kind(after[place]) for kind, place in places)

    def new_key(self):
        return Aligned(unwritten(self.sk))

    def imported(self, standard_sk):
        status, sk, _ = self.call("import", self.new_key(), standard_sk)
        assert status == 0
        return sk

    def signed(self, mu, rnd, sk, **settings):
        """The status, the signature, and the key afterwards."""
        status, signature, *_, sk = self.call("signature_extmu", unwritten(self.sig), mu, rnd or 0, sk, **settings)
        return status, signature, sk

    def verified(self, signature, message, context, pk):
        return self.call("verify_ctx", signature, len(signature), message, len(message), context, len(context), pk)[0]


def unshared(sk):
    """By the manual's format 1: NTT(s1), K, and the public rest."""
    k, shares = sk[5:7]
    key_at = 8 + 1024 * shares * {4: 4, 6: 5, 8: 7}[k]
    s1_hat = np.frombuffer(sk[8:key_at], "<u4").reshape(shares, -1)
    key = np.bitwise_xor.reduce(np.frombuffer(sk[key_at : key_at + 32 * shares], "u1").reshape(shares, -1))
    assert (sk[:5], sk[7], s1_hat.max() < Q) == (b"mDSA\1", 0, True)
    return (s1_hat.sum(axis=0) % Q).tolist(), key.tobytes(), bytes(sk[key_at + 32 * shares :])


def stored_parts(oracle, standard_sk):
    """What `unshared` must give for this key."""
    _, key, tr, s1, _, _ = oracle._unpack_sk(standard_sk)
    s1_hat = [x % Q for j in range(oracle.l) for x in s1.to_ntt()[j, 0].coeffs]
    return s1_hat, key, oracle.pk_from_sk(standard_sk) + tr + standard_sk[-416 * oracle.k :]
