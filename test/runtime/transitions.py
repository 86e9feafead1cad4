"""Follows known words through registers, latches and memory, and notes where two of them meet.

It also notes each word that an interrupt would find outside memory.
"""

import capstone
import unicorn
from capstone import arm
from unicorn import arm_const

ALIASES = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12"}


class Transitions:
    """`secrets` is a list that may grow during the run."""

    def __init__(self, machine, secrets):
        self.machine, self.secrets = machine, secrets
        self.state = {}
        self.meetings = []  # (place, old word, new word)
        self.unprotected = set()
        self.masked, self.longest_masked = 0, 0  # in instructions
        self.decoder = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)
        self.decoder.detail = True
        self.loading = None
        machine.cpu.hook_add(unicorn.UC_HOOK_CODE, self._step)

    def leftovers(self):
        """The places outside memory that still hold a secret."""
        return [place for place, word in {**self.state, **self.machine.registers()}.items() if word in self.secrets]

    def _put(self, place, word):
        self._meet(place, self.state.get(place), word)
        self.state[place] = word

    def _meet(self, place, old, new):
        if old != new and old in self.secrets and new in self.secrets:
            self.meetings.append((place, old, new))

    def _value(self, register):
        name = self.decoder.reg_name(register)
        return self.machine.cpu.reg_read(getattr(arm_const, f"UC_ARM_REG_{ALIASES.get(name, name).upper()}"))

    def _step(self, _cpu, address, size, _data):
        for name, word in self.machine.registers().items():
            self._put(name, word)
        if self.loading:
            self._put("load latch", self._value(self.loading))
            self._put("bus", self._value(self.loading))
            self.loading = None
        self.masked = self.masked + 1 if self.machine.primask else 0
        self.longest_masked = max(self.longest_masked, self.masked)
        if not self.masked:
            self.unprotected |= {word for word in self.state.values() if word and word in self.secrets}
        instruction = next(self.decoder.disasm(self.machine.read(address, size), address))
        name, operands = instruction.insn_name(), instruction.operands
        if name in ("ldr", "str"):
            base, data = self._value(operands[1].mem.base), self._value(operands[0].reg)
            self._put("latch A", base)
            self._put("latch B", data)  # for a load, the old value of its destination
            if name == "ldr":
                self.loading = operands[0].reg
            elif data in self.secrets:
                old = int.from_bytes(self.machine.read(base + operands[1].mem.disp, 4), "little")
                self._meet("memory", old, data)
            if name == "str":
                self._put("store latch", data)
                self._put("bus", data)
        elif name in ("and", "eor") and [operand.type for operand in operands] == [arm.ARM_OP_REG] * 3:
            # Only these count as clearing both latches; anything else is taken to leave them alone.
            self._put("latch A", self._value(operands[1].reg))
            self._put("latch B", self._value(operands[2].reg))
