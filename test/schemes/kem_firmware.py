"""The archive of `maskc kem`, linked into a firmware and called in the emulator."""

import re

from maskc.binary.image import Image
from support.emulation import Machine
from support.shell import shell

FUNCTIONS = ("keypair", "keypair_derand", "enc", "enc_derand", "dec", "import", "check")
BUFFERS, BUFFER_BYTES = 0x6000_0000, 0x4000
MAIN = """\
#include "startup.h"
int main(void) { return 0; }
void maskc_report_fault(uint32_t pc, uint32_t causes) { (void)pc, (void)causes; }
"""


class KemFirmware:
    def __init__(self, folder, options=None, board="qemu-mps2-an386"):
        """Without `options`, the folder has its library already."""
        if options is not None:
            shell(f"maskc kem {options} -o .", folder)
        (folder / "main.c").write_text(MAIN)
        called = ",".join(f"-ucrypto_kem_{name}" for name in FUNCTIONS)
        shell(
            f"arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -O2 main.c $(maskc config --board-flags {board}) "
            f"libcrypto_kem.a -Wl,--gc-sections,--defsym=maskc_stack_bytes=32768,{called} -o all.elf",
            folder,
        )
        self.folder, self.image = folder, Image.read(folder / "all.elf")
        sizes = dict(re.findall(r"#define CRYPTO_(\w*)BYTES (\d+)", (folder / "api.h").read_text()))
        self.pk, self.sk, self.ct, self.dk, self.stack = (
            int(sizes[name]) for name in ("PUBLICKEY", "SECRETKEY", "CIPHERTEXT", "PLAINKEY", "STACK_")
        )
        self.machine = Machine(self.image)
        self.machine.map_memory(BUFFERS, 4 * BUFFER_BYTES)

    def call(self, name, *arguments):
        """A number is the size of an output. Gives the status, and every buffer afterwards. Only sk is aligned."""
        contents = [b"\xc5" * own if isinstance(own, int) else own for own in arguments]
        addresses = [BUFFERS + BUFFER_BYTES * at + (len(data) != self.sk) for at, data in enumerate(contents)]
        for address, data in zip(addresses, contents, strict=True):
            self.machine.write(address, data)
        status = self.machine.call(f"crypto_kem_{name}", *addresses)
        return status, *(self.machine.read(at, len(data)) for at, data in zip(addresses, contents, strict=True))
