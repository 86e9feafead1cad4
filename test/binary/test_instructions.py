"""What the decoder and the checker take each instruction to do, against Unicorn, on random encodings and operands."""

import os
import random
import re
import struct
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import product

import pytest
import unicorn
from unicorn import arm_const

from maskc.thumb.decode import decode, in_block
from maskc.thumb.micro_ops import (
    CARRY,
    CONDITIONS,
    GE,
    PC,
    SP,
    TEMPORARY,
    Access,
    Binary,
    Branch,
    Compute,
    Constant,
    registers_in,
)
from verify.by_hand import written_by_hand

CODE, DATA = 0x1000, 0x2000_0000
REGISTERS = [getattr(arm_const, f"UC_ARM_REG_R{number}") for number in range(15)]
FLAGS = {"n": 31, "z": 30, "c": 29, "v": 28, "q": 27, "ge0": 16, "ge1": 17, "ge2": 18, "ge3": 19}
LANES = ["ge0", "ge1", "ge2", "ge3"]
EACH = 3 * int(os.environ.get("MASKC_SEEDS", "2"))
# Random bits seldom give these. The rest of each word is random.
TEMPLATES = [(0xFAB0_F080, 0x000F_0F0F), (0xFA90_F010, 0x004F_0F0F), (0xFB50_F010, 0x000F_0F0F)]
TEMPLATES += [(0xFB00_0000, 0x00FF_FF3F), (0xFB00_F000, 0x003F_0F1F), (0xFB80_0000, 0x006F_FF0F)]
TEMPLATES += [(0xFA00_F000, 0x007F_0F0F), (0xEA00_0000, 0x01FF_7FFF), (0xEA4F_0000, 0x0030_7FFF)]
TEMPLATES += [(0xEA10_0F00, 0x01EF_70FF), (0xF000_0000, 0x07FF_7FFF), (0xF010_0F00, 0x05EF_70FF)]
TEMPLATES += [(0xF04F_0000, 0x0430_7FFF), (0xF800_0000, 0x00FF_FFFF), (0xF800_0000, 0x007F_F03F)]
TEMPLATES += [(0xF3C0_0000, 0x000F_7FDF), (0xFA1F_F080, 0x0040_0F3F)]
TEMPLATES += [(0xE92D_0000, 0x0000_5FFF), (0xE8BD_0000, 0x0000_5FFF)]
TEMPLATES += [(0xFA80_F000, 0x007F_0F7F), (0xFA80_F080, 0x002F_0F3F), (0xFA00_F080, 0x005F_0F3F)]
TEMPLATES += [(0xFA0F_F080, 0x0070_0F3F), (0xFA20_F080, 0x001F_0F3F), (0xFA90_F080, 0x0001_0F31)]
TEMPLATES += [(0xFB00_F000, 0x007F_0F3F), (0xFBC0_0080, 0x001F_FF7F), (0xFBE0_0060, 0x000F_FF0F)]
TEMPLATES += [(0xFB90_F0F0, 0x002F_0F0F), (0xF300_0000, 0x00EF_7FDF), (0xF320_0000, 0x008F_0F0F)]
TEMPLATES += [(0xF36F_0000, 0x0000_7FDF), (0xE800_0000, 0x01BF_5FFF), (0xE840_0000, 0x01BF_FFFF)]
TEMPLATES += [(0xF910_0000, 0x00AF_FFFF), (0xF910_0000, 0x002F_F03F), (0xEAC0_0000, 0x000F_7FEF)]
TEMPLATES += [(0xEA00_0030, 0x01FF_0F0F), (0xEA4F_0030, 0x0010_0F0F)]


def decoded(code):
    return decode(code, CODE)


def is_malformed(one, word):
    """Capstone reads these, but no assembler writes them."""
    if one.text.startswith(("clz", "rev", "rbit")):
        return one.size == 4 and word >> 16 & 15 != word & 15
    if one.text.startswith(("bfi", "bfc")):
        return word & 0x0400_0020 or word & 31 < (word >> 10 & 28) | (word >> 6 & 3)
    if one.text.startswith(("ldm", "stm", "push", "pop")):
        return one.size == 4 and len(accesses_of(one)) < 2
    return one.text[1:].startswith(("bfx", "sat")) and word & (0x0400_0030 if "16 " in one.text else 0x0400_0020)


def accesses_of(one):
    return [op for op in one.micro_ops if isinstance(op, Access)]


def reads_of(one):
    """The registers that its results may depend on."""
    addresses = {register for op in accesses_of(one) for register in (op.base, op.index)} - {None}
    operands = {register for op in one.micro_ops if isinstance(op, Compute) for register in op.reads}
    return addresses | operands - {GE, TEMPORARY}


def writes_of(one):
    return [register for register in one.writes if register <= PC]


def flags_read(one):
    values = [*getattr(one.main, "values", ())]
    read = set().union(*map(registers_in, values))
    return ["c"] * (CARRY in read) + LANES * (GE in read)


def shift_of(one):
    shifted = getattr(one.main, "shifted", None)
    return (shifted.opcode, getattr(shifted.rhs, "value", 0)) if shifted else (None, 0)


@cache
def samples():
    """Some encodings of each form of each instruction that is modelled, branches apart."""
    chance, counts, found = random.Random(1), Counter(), []
    for _ in range(4000 * EACH):
        fixed, free = chance.choice(TEMPLATES)
        word = fixed | chance.getrandbits(32) & free
        halves = (chance.randrange(0xE000),) if chance.random() < 0.3 else divmod(word, 2**16)
        code = struct.pack(f"<{len(halves)}H", *halves)
        if (one := decoded(code)) is None or not one.is_modelled or not isinstance(op := one.main, Access | Compute):
            continue
        moved = {access.register for access in accesses_of(one)}
        used = moved | {op.index} if moved else {*op.reads, *op.results}
        # The architecture leaves the rest unpredictable, or they move the stack or jump.
        if {SP, PC} & used or re.search("pc|adr", one.text) or len(set(one.writes)) < len(one.writes):
            continue
        writes_back = moved and isinstance(last := one.micro_ops[-1], Compute) and last.first == op.base
        if (writes_back and {op.base, TEMPORARY} & moved) or is_malformed(one, word):
            continue
        shape = (
            (op.index is None, op.amount > 0, bool(writes_back), TEMPORARY in moved) if moved else (op.second is None,)
        )
        form = one.text.split()[0], one.size, shift_of(one)[0], shape
        counts[form] += 1
        if counts[form] <= EACH:
            found.append((code, one))
    return found


class Processor:
    def __init__(self):
        self.cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        self.cpu.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
        self.cpu.mem_map(CODE, 0x1000)
        self.cpu.mem_map(DATA - 0x2000, 0x4000)
        self.accesses = []
        self.cpu.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, self.note)
        self.memory = random.Random(0).randbytes(0x4000)

    def note(self, _cpu, access, address, size, value, _data):
        self.accesses.append((address, size, value % 256**size if access == unicorn.UC_MEM_WRITE else None))

    def run(self, code, registers, flags):
        """The registers and the flags afterwards."""
        self.accesses = []
        self.cpu.mem_write(DATA - 0x2000, self.memory)
        self.cpu.mem_write(CODE, code)
        self.cpu.ctl_remove_cache(CODE, CODE + 16)
        for register, value in zip(REGISTERS, registers, strict=True):
            self.cpu.reg_write(register, value)
        self.cpu.reg_write(arm_const.UC_ARM_REG_XPSR_NZCVQG, sum(flags[name] << bit for name, bit in FLAGS.items()))
        self.cpu.emu_start(CODE | 1, CODE + len(code))
        status = self.cpu.reg_read(arm_const.UC_ARM_REG_XPSR)
        return [self.cpu.reg_read(own) for own in REGISTERS], {name: status >> bit & 1 for name, bit in FLAGS.items()}


def random_state(one, chance):
    edges = [0, 1, 2, 31, 32, 33, 256, 2**31 - 1, 2**31, 2**32 - 1, 0x8000_8000, 0x7FFF_7FFF, 0x807F_FF80]
    registers = [chance.choice(edges) if chance.random() < 0.3 else chance.getrandbits(32) for _ in REGISTERS]
    registers[SP] = DATA
    for access in accesses_of(one):
        registers[access.base] = DATA
        if access.index is not None:
            registers[access.index] = 4 * chance.randrange(64)
    return registers, {name: chance.getrandbits(1) for name in FLAGS}


def flags_written(one):
    """Those that it always writes, and those that it may."""
    carry = getattr(one.main, "carry", None)
    always = [*"nz" * bool(carry), *{"sum": "cv", "shift": "c"}.get(carry, ""), *LANES * (GE in one.writes)]
    saturates = re.match(r"smla[btwd]|smlsd|smuad|[su]sat|qd?(add|sub) ", one.text)
    return always, [*always, *"c" * (carry == "maybe"), *"q" * bool(saturates)]


def test_every_integer_instruction_is_sampled():
    """The names are those of the ARMv7E-M manual."""
    names = """and bic orr orn eor add addw adc sub subw sbc rsb mov movw mvn movt cmp cmn tst teq lsl lsr asr ror rrx
        clz rbit rev rev16 revsh bfc bfi ubfx sbfx ssat ssat16 usat usat16 qadd qsub qdadd qdsub pkhbt pkhtb sel
        ldr ldrh ldrb ldrsh ldrsb ldrd ldm ldmdb pop str strh strb strd stm stmdb push udiv sdiv usad8 usada8
        mul mla mls umull smull umlal smlal umaal smulwb smulwt smlawb smlawt"""
    wanted = names.split()
    for first, second in [
        ("s u q uq sh uh", "add8 add16 sub8 sub16 asx sax"),
        ("sxt uxt sxta uxta", "b h b16"),
        ("smul smla smlal", "bb bt tb tt"),
        ("smua smus smla smls smlal smlsl", "d dx"),
        ("smm", "ul ulr la lar ls lsr"),
    ]:
        wanted += map("".join, product(first.split(), second.split()))
    assert set(wanted) - {one.text.split()[0].removesuffix(".w") for _, one in samples()} == set()


def value_of(expression, registers):
    if not isinstance(expression, Binary):
        return expression.value if isinstance(expression, Constant) else registers[expression]
    a, b = (value_of(side, registers) for side in (expression.lhs, expression.rhs))
    signed, amount = a - 2 * (a & 2**31), b % 256
    results = {"and": a & b, "or": a | b, "xor": a ^ b, "add": a + b, "sub": a - b, "mul": a * b, "mulhi": a * b >> 32}
    results |= {"shl": a << amount, "shr": a >> amount, "sar": signed >> amount, "rotl": (a << 32 | a) >> -b % 32}
    return results[expression.opcode] % 2**32


def interpret(one, registers, flags, memory):
    """Runs the micro-operations in order. Gives the registers, the pseudo-registers behind them, and the accesses."""
    lanes = sum(0xFF * flags[name] << 8 * number for number, name in enumerate(LANES))
    cells, accesses = [*registers, CODE + one.size, flags["c"], lanes, 0], []
    for op in one.micro_ops:
        if isinstance(op, Access):
            base = (one.address + 4) & ~3 if op.base == PC else cells[op.base]
            address = (base + op.offset + (0 if op.index is None else cells[op.index] << op.amount)) % 2**32
            accesses.append((address, op.width, None if op.kind == "load" else cells[op.register] % 256**op.width))
            if op.kind == "load":
                cells[op.register] = int.from_bytes(memory(address, op.width), "little", signed=op.is_signed) % 2**32
        elif isinstance(op, Branch):
            cells[PC] = value_of(op.target, cells)
        else:
            new = dict(zip(op.results, [value_of(value, cells) for value in op.values], strict=False))
            new |= {} if op.carry_out is None else {CARRY: value_of(op.carry_out, cells) & 1}
            cells = [new.get(number, old) for number, old in enumerate(cells)]
    return cells, accesses


def disagreement(processor, code, one, chance):
    """How the micro-operations fail to describe a random run of the instruction, if they do."""
    (registers, flags), (others, other_flags) = random_state(one, chance), random_state(one, chance)
    after, new_flags = processor.run(code, registers, flags)
    always, perhaps = flags_written(one)
    if any(after[number] != registers[number] for number in range(15) if number not in one.writes):
        return "it writes another register"
    if any(new_flags[name] != flags[name] for name in FLAGS if name not in perhaps):
        return "it writes another flag"
    cells, accesses = interpret(one, registers, flags, processor.cpu.mem_read)
    if processor.accesses != accesses:
        return "it makes another access"
    if cells[:15] != after and not one.text.startswith(("udiv", "sdiv")):
        return "it computes another value"
    if cells[CARRY] != new_flags["c"] or [*cells[GE].to_bytes(4, "little")] != [0xFF * new_flags[n] for n in LANES]:
        return "it computes another flag"

    for number in reads_of(one):
        others[number] = registers[number]
    again, again_flags = processor.run(code, others, other_flags | {name: flags[name] for name in flags_read(one)})
    if any(again[number] != after[number] for number in writes_of(one)):
        return "it reads another register, or a flag"
    return "a flag keeps its old value" if any(again_flags[name] != new_flags[name] for name in always) else None


def test_the_decoder_names_all_that_an_instruction_reads_and_writes():
    processor, chance = Processor(), random.Random(2)
    for code, one in samples():
        for _ in range(0 if any(op.index == op.base for op in accesses_of(one)) else 6):
            assert disagreement(processor, code, one, chance) is None, (one.text, code.hex())


@pytest.mark.parametrize(
    ("code", "fault", "message"),
    [
        ("3f42", {"carry": "sum"}, "a flag keeps its old value"),  # tst r7, r7
        ("8818", {"values": (Binary("sub", 1, 2),)}, "it computes another value"),  # adds r0, r1, r2
        ("4868", {"offset": 8}, "it makes another access"),  # ldr r0, [r1, #4]
        ("8856", {"is_signed": False}, "it computes another value"),  # ldrsb r0, [r1, r2]
        ("4841", {"carry_out": Constant(0)}, "it computes another flag"),  # adcs r0, r1
    ],
)
def test_a_wrong_description_is_noticed(code, fault, message):
    one, chance = decoded(code := bytes.fromhex(code)), random.Random(3)
    wrong = replace(one, micro_ops=(replace(one.main, **fault),))
    assert message in {disagreement(Processor(), code, wrong, chance) for _ in range(16)}


@pytest.mark.parametrize("start", [CODE, CODE + 2])
@pytest.mark.parametrize(
    "code",
    [
        "05a0",  # adr r0, #20
        "0ff21100",  # addw r0, pc, #17
        "aff20800",  # subw r0, pc, #8
        "7844",  # add r0, pc
        "7846",  # mov r0, pc
        "8f46",  # mov pc, r1
        "8f44",  # add pc, r1
        "dfe802f0",  # tbb [pc, r2]
        "dfe812f0",  # tbh [pc, r2, lsl #1]
        "d3e802f0",  # tbb [r3, r2]
        "dfe90145",  # ldrd r4, r5, [pc, #4]
    ],
)
def test_what_reads_or_writes_pc(code, start):
    code, processor = bytes.fromhex(code), Processor()
    registers = [7, CODE + 0x40, 3, DATA, *[0] * 11]
    processor.cpu.mem_map(CODE + 0x1000, 0x2_0000)
    processor.cpu.mem_write(start, code + bytes(range(5, 40)))
    processor.cpu.mem_write(DATA, bytes(range(9, 20)))
    for register, value in zip(REGISTERS, registers, strict=True):
        processor.cpu.reg_write(register, value)
    cells, _ = interpret(one := decode(code, start), registers, dict.fromkeys(FLAGS, 0), processor.cpu.mem_read)
    processor.cpu.emu_start(start | 1, 0, count=1)
    assert [processor.cpu.reg_read(own) for own in REGISTERS] == cells[:15]
    assert processor.cpu.reg_read(arm_const.UC_ARM_REG_PC) == (cells[PC] if one.is_indirect_jump else start + one.size)


def test_an_it_block_runs_what_its_conditions_say_and_its_narrow_instructions_set_no_flags():
    processor, chance = Processor(), random.Random(4)
    additions = [bytes([1, 0x30 + number]) for number in range(4)]  # adds rN, #1
    for number, mask in product(range(len(CONDITIONS)), range(1, 16)):
        conditions = decoded(it := bytes([number << 4 | mask, 0xBF])).main.conditions
        block = [in_block(decoded(code), own) for code, own in zip(additions, conditions, strict=False)]
        flags = {name: chance.getrandbits(1) for name in FLAGS}
        after, new_flags = processor.run(b"".join([it, *additions[: len(block)]]), [0] * 15, flags)
        n, z, c, v = (flags[name] for name in "nzcv")
        truths = [z, c, n, v, c and not z, n == v, n == v and not z]
        positions = [CONDITIONS.index(own.condition) for own in block]
        assert after[: len(block)] == [bool(truths[own // 2]) != own % 2 for own in positions]
        assert (new_flags, {own.main.carry for own in block}) == (flags, {None})


def chain(cases, chance, flip=0):
    """Code that runs into `udf` only along the path that the processor takes, and returns from any other."""
    processor, lines = Processor(), []
    for code, one in cases:
        registers, _ = random_state(one, chance)
        if one.main.kind == "shift" and not one.text.startswith("ror"):
            registers[one.main.second] %= 32
        # A comparison and a subtraction of bytes give the flags values that the checker knows.
        left, right = (chance.choice([0, 1, 2**31, chance.getrandbits(32)]) for _ in range(2))
        _, flags = processor.run(bytes.fromhex("8842c0fa41f2"), [left, right, *registers[2:]], dict.fromkeys(FLAGS, 0))
        after, flags = processor.run(code, registers, flags)

        def load(number, value):
            return f"movw r{number}, #{value % 2**16}; movt r{number}, #{value >> 16}"

        def unless(condition):
            return f"b{condition} 1f; b.w 9f; 1:"

        used = reads_of(one)
        lines += [
            load(0, left),
            load(1, right),
            "cmp r0, r1; usub8 r2, r0, r1",
            *(load(number, registers[number]) for number in used),
        ]
        lines += [f".short {half}" for [half] in struct.iter_unpack("<H", code)]
        names = {"n": ("pl", "mi"), "z": ("ne", "eq"), "c": ("lo", "hs"), "v": ("vc", "vs")}
        lines += [unless(pair[flags[name]]) for name, pair in names.items()]
        n, z, c, v = (flags[name] for name in "nzcv")
        lines += [unless("hi" if c and not z else "ls"), unless("ge" if n == v else "lt")]
        lines += [unless("gt" if n == v and not z else "le")]
        for number in writes_of(one):
            spare = min({0, 1, 2} - set(one.writes))
            lines += [load(spare, after[number] ^ flip), f"cmp r{number}, r{spare}", unless("eq")]
    return "; ".join(["push {r4-r11, lr}", *lines, "udf #0", "9: pop {r4-r11, lr}"])


def is_long_shift(one):
    opcode, amount = shift_of(one)
    return opcode != "rotl" and amount >= 32


def reaches_its_end(body, folder):
    return "udf" in written_by_hand(folder, body).get("obstacle", {}).get("reason", "")


@pytest.mark.parametrize("part", range(4))
def test_the_checker_follows_the_path_that_the_processor_takes(part, tmp_path):
    """Where it does not know a value it follows both ways, which is sound too."""
    cases = [(code, one) for code, one in samples() if not accesses_of(one) and not is_long_shift(one)][part::4]
    assert reaches_its_end(chain(cases, random.Random(part)), tmp_path)


def test_a_wrong_value_would_end_that_path(tmp_path):
    cases = [(code := bytes.fromhex("8818"), decoded(code))]  # adds r0, r1, r2
    assert reaches_its_end(chain(cases, random.Random(0)), tmp_path)
    assert not reaches_its_end(chain(cases, random.Random(0), flip=1), tmp_path)
