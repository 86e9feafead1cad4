"""A Cortex-M4 in Unicorn that runs the functions of an ELF file and allows no stray access."""

from __future__ import annotations

import struct
import threading
from collections.abc import Callable, Sequence

import unicorn
from unicorn import arm_const

from maskc.binary.image import Image
from maskc.binary.memory_map import PERIPHERAL_BYTES, RETURN_ADDRESS, STACK
from maskc.errors import CheckFailedError

REGISTERS: dict[str, int] = {
    name: getattr(arm_const, f"UC_ARM_REG_{name.upper()}") for name in (*(f"r{n}" for n in range(13)), "sp")
}
STACK_PAINT = b"\xa5"  # what the stack holds before a call
DEFAULT_TIMEOUT = 300.0  # seconds
BX_LR = struct.pack("<H", 0x4770)  # all that is left of a function that the host serves

_PAGE = 1024
_FLAGS = 0xF800_0000  # N, Z, C, V and Q
DATA = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
CODE = unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC
_ACCESSES = {
    unicorn.UC_MEM_READ: "read from",
    unicorn.UC_MEM_READ_UNMAPPED: "read from",
    unicorn.UC_MEM_WRITE: "write to",
    unicorn.UC_MEM_WRITE_UNMAPPED: "write to",
    unicorn.UC_MEM_WRITE_PROT: "write to read-only",
}


class EmulationError(CheckFailedError):
    """The emulated code did something that no correct code does."""


def cortex_m4() -> unicorn.Uc:
    # Not UC_MODE_MCLASS, which overrides the model with a Cortex-M33.
    cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
    cpu.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
    return cpu


def stacked(arguments: Sequence[int], padding: bytes) -> bytes:
    """What the AAPCS passes on the stack, which stays aligned to 8 bytes."""
    words = struct.pack(f"<{len(arguments[4:])}I", *arguments[4:])
    return words + padding * (len(words) % 8)


class Machine:
    """The image as start-up leaves it, with .data loaded and .bss zero, and a stack of the machine's own."""

    def __init__(self, image: Image, stack_bytes: int) -> None:
        self.image = image
        self.cpu = cortex_m4()
        self.cpu.hook_add(unicorn.UC_HOOK_MEM_INVALID, self._refuse_access)
        self._allowed: list[range] = []
        self._refusal: str | None = None
        for segment in image.segments:
            self.map_memory(segment.address, segment.size, writable=segment.writable)
            self.write(segment.address, segment.data)
        self.map_memory(RETURN_ADDRESS, _PAGE, writable=False)
        self._stack_start = _round_down(STACK.stop - stack_bytes)
        self._stack_top = STACK.stop
        self.map_memory(self._stack_start, STACK.stop - self._stack_start)

    def map_memory(self, address: int, size: int, *, writable: bool = True) -> None:
        """Allows exactly these bytes: the rest of their pages is watched."""
        start, end = _round_down(address), -_round_down(-address - size)
        self._allowed.append(range(address, address + size))
        for slack in (range(start, address), range(address + size, end)):
            if slack:
                accesses = unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE
                self.cpu.hook_add(accesses, self._check_access, begin=slack[0], end=slack[-1])
        for taken_start, taken_last, rights in sorted(self.cpu.mem_regions()):
            if taken_start < end and taken_last >= start:
                self._map_pages(start, taken_start, writable)
                start = taken_last + 1
                if rights != (DATA if writable else CODE):
                    self.cpu.mem_protect(taken_start, start - taken_start, unicorn.UC_PROT_ALL)
        self._map_pages(start, end, writable)

    def allows(self, address: int, size: int) -> bool:
        return size == 0 or any(area.start <= address <= area.stop - size for area in self._allowed)

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.cpu.mem_read(address, size))

    def write(self, address: int, data: bytes) -> None:
        self.cpu.mem_write(address, data)

    def register(self, name: str) -> int:
        return int(self.cpu.reg_read(REGISTERS[name]))

    def set_register(self, name: str, value: int) -> None:
        self.cpu.reg_write(REGISTERS[name], value % 2**32)

    @property
    def pc(self) -> int:
        return int(self.cpu.reg_read(arm_const.UC_ARM_REG_PC))

    def call_site(self) -> int:
        """At a function's entry, the address of the `bl` that called it."""
        return (int(self.cpu.reg_read(arm_const.UC_ARM_REG_LR)) & ~1) - 4

    def replace_function(self, symbol: str, function: Callable[[], int]) -> None:
        """Runs `function` instead, and then destroys all that the AAPCS lets a callee destroy."""

        def enter(*_: object) -> None:
            if self.register("sp") % 8:
                raise EmulationError(f"{symbol} was called with a stack pointer that is not a multiple of 8")
            self.set_register("r0", function())
            for number in (1, 2, 3, 12):
                self.set_register(f"r{number}", 0xBAD0_BA00 + number)
            status = self.cpu.reg_read(arm_const.UC_ARM_REG_XPSR)
            self.cpu.reg_write(arm_const.UC_ARM_REG_XPSR_NZCVQ, ~status & _FLAGS)

        address = self.image.address_of(symbol)
        self.write(address, BX_LR)
        self.cpu.hook_add(unicorn.UC_HOOK_CODE, enter, begin=address, end=address)

    def replace_result(self, address: int, function: Callable[[], int]) -> None:
        """Changes only r0, since a C compiler may keep values in the scratch registers of a callee that it has seen."""
        self.write(address, BX_LR)
        self.cpu.hook_add(
            unicorn.UC_HOOK_CODE, lambda *_: self.set_register("r0", function()), begin=address, end=address
        )

    def map_generator(self, address: int, ready: int, draw: Callable[[int], int]) -> None:
        """A peripheral whose register at `address` gives `draw(pc)` to each read. Its others hold `ready`."""
        self.map_memory(start := address - address % PERIPHERAL_BYTES, PERIPHERAL_BYTES)
        self.write(start, struct.pack("<I", ready) * (PERIPHERAL_BYTES // 4))
        self.watch_reads(range(address, address + 4), lambda _: self.write(address, struct.pack("<I", draw(self.pc))))

    def watch_reads(self, area: range, prepare: Callable[[int], None]) -> None:
        """`prepare(address)` precedes each read, and may write what it gives."""
        self.cpu.hook_add(
            unicorn.UC_HOOK_MEM_READ, lambda _cpu, _kind, address, *_: prepare(address), begin=area[0], end=area[-1]
        )

    def watch_blocks(self, observe: Callable[[object, int, int, object], None]) -> None:
        """`observe(_, address, size, _)` precedes each straight run of code. Unicorn calls it directly, for speed."""
        self.cpu.hook_add(unicorn.UC_HOOK_BLOCK, observe)

    def watch_register(self, address: int, number: int, observe: Callable[[int], None]) -> None:
        """Gives `observe` the register's value before each run of the instruction at `address`."""
        register = getattr(arm_const, f"UC_ARM_REG_R{number}")
        self.cpu.hook_add(
            unicorn.UC_HOOK_CODE, lambda cpu, *_: observe(cpu.reg_read(register)), begin=address, end=address
        )

    def prepare_call(self, arguments: Sequence[int]) -> None:
        """Passes words by the AAPCS, on a fresh stack. Every other register gets a pattern of its own."""
        in_registers, on_stack = arguments[:4], stacked(arguments, STACK_PAINT)
        for number in range(13):
            value = in_registers[number] if number < len(in_registers) else 0xC0DE_0000 + 0x0101 * number
            self.set_register(f"r{number}", value)
        self._stack_top = STACK.stop - len(on_stack)
        self.write(self._stack_start, STACK_PAINT * (STACK.stop - self._stack_start))
        self.write(self._stack_top, on_stack)
        self.set_register("sp", self._stack_top)
        self.cpu.reg_write(arm_const.UC_ARM_REG_XPSR_NZCVQ, 0)

    def run(self, symbol: str, timeout: float = DEFAULT_TIMEOUT) -> int:
        """Runs a function until it returns, and gives its result as a C int."""
        self.cpu.reg_write(arm_const.UC_ARM_REG_LR, RETURN_ADDRESS | 1)
        self._refusal = None
        # Unicorn's own timeout spins in a thread and takes a second core.
        watchdog = threading.Timer(timeout, self.cpu.emu_stop)
        watchdog.start()
        try:
            self.cpu.emu_start(self.image.address_of(symbol) | 1, RETURN_ADDRESS)
        except unicorn.UcError as error:
            raise EmulationError(self._refusal or f"{symbol} faulted near {self.pc:#010x}: {error}") from error
        finally:
            watchdog.cancel()
        if self.pc != RETURN_ADDRESS:
            raise EmulationError(f"{symbol} did not return within {timeout:g} s; it was at {self.pc:#010x}")
        return (self.register("r0") + 2**31) % 2**32 - 2**31

    def used_stack(self) -> bytes:
        """What the last call left below its stack pointer, from the lowest word that it changed."""
        stack = self.read(self._stack_start, self._stack_top - self._stack_start)
        untouched = len(stack) - len(stack.lstrip(STACK_PAINT))
        return stack[untouched - untouched % 4 :]

    def _map_pages(self, start: int, end: int, writable: bool) -> None:
        if start < end:
            self.cpu.mem_map(start, end - start, DATA if writable else CODE)

    def _check_access(self, cpu: object, access: int, address: int, size: int, *_: object) -> None:
        if not self.allows(address, size):
            self._refuse_access(cpu, access, address)

    def _refuse_access(self, _cpu: object, access: int, address: int, *_: object) -> None:
        # Kept, because Unicorn replaces a hook's exception with its own when the access cannot complete.
        self._refusal = f"stray {_ACCESSES.get(access, 'jump to')} {address:#010x}, near {self.pc:#010x}"
        raise EmulationError(self._refusal)


def _round_down(address: int) -> int:
    return address - address % _PAGE
