"""What two assemblers make of one file."""

import subprocess

from elftools.elf.elffile import ELFFile

LLVM_MC = "/usr/lib/llvm-22/bin/llvm-mc"


def _sections(path):
    with path.open("rb") as file:
        return {s.name: s.data() for s in ELFFile(file).iter_sections() if s.name.startswith((".text.", ".rodata."))}


def assert_assemblers_agree(source):
    gnu, llvm = source.with_suffix(".gnu.o"), source.with_suffix(".llvm.o")
    subprocess.run(["arm-none-eabi-as", "--fatal-warnings", source, "-o", gnu], check=True)
    subprocess.run([LLVM_MC, "-triple=thumbv7em-none-eabi", "-filetype=obj", source, "-o", llvm], check=True)
    assert _sections(gnu)
    assert _sections(gnu) == _sections(llvm)
