"""The emulator and its machine, with what only tests look at: devices, registers, and all that a call leaves."""

from dataclasses import dataclass

from unicorn import arm_const

from maskc.binary import emulator, machine

CALLEE_SAVED = (*(f"r{number}" for number in range(4, 12)), "sp")


def registers_of(own):
    return {name: own.register(name) for name in machine.REGISTERS}


class Machine(machine.Machine):
    registers = registers_of

    def __init__(self, image):
        super().__init__(image, stack_bytes=64 * 1024)

    @property
    def primask(self):
        return self.cpu.reg_read(arm_const.UC_ARM_REG_PRIMASK)

    @primask.setter
    def primask(self, value):
        self.cpu.reg_write(arm_const.UC_ARM_REG_PRIMASK, value)

    def call(self, symbol, *arguments, timeout=machine.DEFAULT_TIMEOUT):
        self.prepare_call(arguments)
        return self.run(symbol, timeout)

    def map_device(self, address, device):
        """`device` is a page of memory-mapped registers, with read(offset) and write(offset, value)."""
        self.cpu.mmio_map(
            address,
            1024,
            lambda _cpu, offset, _size, _data: device.read(offset),
            None,
            lambda _cpu, offset, _size, value, _data: device.write(offset, value),
            None,
        )


@dataclass(frozen=True)
class Call(emulator.Call):
    path_digest: int  # equal for two calls that ran the same blocks in the same order
    registers_after: dict[str, int]  # r0 to r12, and sp
    clobbered: list[str]  # the registers that the gadget had to preserve and did not
    stack: bytes  # what is left below the stack pointer, from the lowest word that changed
    memory: dict[str, bytes]  # every argument afterwards, with its padding


class Emulator(emulator.Emulator):
    def call(self, inputs, fill):
        self._path_digest = 0
        call = super().call(inputs, fill)
        after = registers_of(self.machine)
        return Call(
            **vars(call),
            path_digest=self._path_digest,
            registers_after=after,
            clobbered=[name for name in CALLEE_SAVED if after[name] != self._registers_before[name]],
            stack=self.machine.used_stack(),
            memory={a.name: self.machine.read(self._addresses[a.name], a.size_bytes) for a in self.manifest.arguments},
        )

    def _enter_block(self, cpu, address, size, data):
        if not self.edges:
            self._registers_before = registers_of(self.machine)
        self._path_digest = hash((self._path_digest, address, size))
        super()._enter_block(cpu, address, size, data)
