"""Mutants of the lit tests and of traced gadgets, and what maskc-opt may do with them."""

import random
import re
import shutil
import subprocess
from functools import cache

from fuzz.mutation import Mutator
from maskc.build.options import Options
from maskc.build.program import Program
from maskc.resources import MASKC_OPT, MODELS
from support.files import ROOT

CPU_SECONDS = 60
STEPS = 20

TRACED = [
    ("secand.isw", {}),
    ("secmul", {}),
    ("secadd.sliced", {"bits": 3}),
    ("a2b.one_hot", {"bits": 4}),
    ("a2b.table", {"bits": 4, "chunk": 2}),
    ("a2b.dual_lookup", {"bits": 8}),
    ("b2a.goubin", {}),
    ("a2b_q.sliced", {"q": 5}),
    ("b2a_q.bitwise", {"q": 5, "bits": 2}),
    (str(ROOT / "examples/majority/majority.py"), {}),
]
KINDS = {
    "local": r"[%^@][\w.$]+",
    "type": r"!\w+\.\w+(?:<[^<>]*>)?|\b(?:[su]?i\d+|index|f32)\b",
    "array": r"(?:memref|tensor)<(?:[^<>]|<[^<>]*>)*>(?=\s*[,)\n])",
    "attribute": r"(?<=[{ ])[\w.]+ = (?:\"[^\"]*\"|[-\w]+(?: : \w+)?)(?=[,}])|(?<=[{ ])(?:mask|m4)\.\w+(?=[,}])",
    "operation": r"\b(?:mask|m4|arith|scf|memref|func)\.[\w.]+",
    "number": r"(?<![\w.])-?\d+(?=x|\b)",
    "word": r"(?<= )[a-z_]+(?= )",
}
# What no test has, and a careless verifier would take for granted.
ODD = [
    "(i0, i7, i64, i128, si32, ui8, f32, !mask.bool<64>, !mask.mod2k<64>, !mask.modq<2>, !mask.uint<1>)",
    "(memref<?xi32>, memref<i32>, memref<0xi32>, memref<2x2xi32>, memref<4xf32>, memref<*xi32>, tensor<4xi32>)",
    '{mask.claim = 1, mask.name = 1, mask.name = "", mask.direction = 1, mask.sliced = "no", mask.interface = 1}',
    '{mask.entry, mask.kept, mask.plain, mask.unmasked, mask.sliced = true, mask.direction = "out"}',
]
# What `maskc build`, `verify` and `export` ask of maskc-opt, after the source has been checked and wrapped.
PIPELINES = [
    ["--mask-compile-m4=model=m4.toml", "--m4-print=output=code", "--mask-print-interface=output=interface"],
    ["--mask-compile-m4", "--m4-print=output=code"],
    ["--mask-compile-c", "--mask-print-c=output=code"],
    ["--mask-explain", "--mask-check-separation"],
    ["--mask-prepare-proof", "--mask-prove=property=pini seconds=0.2 output=verdict"],
    ["--mask-prepare-proof", "--mask-prove=property=probing seconds=0.2 output=verdict"],
    ["--mask-prepare-proof", "--mask-export-ironmask=output=gadget"],
]


class FaultError(AssertionError):
    def __init__(self, text, passes, status, said):
        super().__init__(f"status {status} from {passes} on\n{text}\n{said[-3000:]}")
        self.text, self.passes = text, passes


def accepts(text, passes, folder, program=MASKC_OPT):
    """Any end but success or an error message is a fault."""
    command = ["prlimit", f"--cpu={CPU_SECONDS}", "--core=0", program, "--mlir-disable-threading", *passes]
    finished = subprocess.run(command, input=text.encode(), cwd=folder, capture_output=True)
    said = finished.stderr.decode(errors="replace")
    is_refused = finished.returncode == 1 and "error: " in said and "LLVM ERROR" not in said
    if finished.returncode and not is_refused:
        raise FaultError(text, passes, finished.returncode, said)
    return not is_refused


def _front(order=1, count=1):
    return [f"--mask-set-order=order={order}", "--mask-check-source", f"--mask-wrap-entry=count={count}"]


def _printed(text, *options):
    command = [MASKC_OPT, "--mlir-disable-threading", *options]
    return subprocess.run(command, input=text, capture_output=True, text=True).stdout


@cache
def lit_texts():
    files = sorted([*ROOT.glob("test/**/*.mlir"), *ROOT.glob("examples/*/*.mlir")])
    parts = (part for file in files for part in file.read_text().split("// -----"))
    return [re.sub(r"(?m)^\s*//.*\n", "", part) for part in parts]


@cache
def traced_texts():
    programs = [Program.of(Options(source=source, parameters=parameters)) for source, parameters in TRACED]
    return [_printed(program.module.code) for program in programs]


def _orders_of(text):
    fixed = re.search(r"!mask\.\w+<\d+, (\d)>", text)
    return [max(int(fixed[1]) - 1, 0)] if fixed else [0, 1, 1, 2]


@cache
def _sources():
    """Each public function that the compiler accepts, as the only public one of its text."""
    found = []
    for text in [*lit_texts(), *traced_texts()]:
        for name in re.findall(r"func\.func (@[\w.]+)", text):
            alone = re.sub(rf"func\.func (?!{re.escape(name)}\()@", "func.func private @", text)
            if _printed(source := _reached(alone, name), *_front(_orders_of(text)[0])):
                found.append(source)
    return found


def _reached(text, name):
    """Without the functions that `name` does not call, where a change would be wasted."""
    parts = re.split(r"(?m)^(?=func\.func )", text)
    wanted = [part for part in parts if not part.startswith("func.func") or part.startswith(f"func.func {name}(")]
    for part in wanted:
        called = re.findall(r"call (@[\w.]+\()", part)
        wanted += [
            p for p in parts if p not in wanted and p.startswith(tuple(f"func.func private {c}" for c in called))
        ]
    return "".join(wanted)


@cache
def _mutator():
    return Mutator(KINDS, [*lit_texts(), *traced_texts()], ODD)


def _start(texts, generic, chance):
    """The generic form reaches what the custom one cannot say."""
    text = chance.choice(texts)
    return (chance.random() < generic and _printed(text, "--mlir-print-op-generic")) or text


def _walk(text, passes, chance, folder, program):
    """Keeps each change that is accepted, and goes on from there. Returns how many those were."""
    shutil.copy(MODELS / "m4.toml", folder)
    kept = 0
    for _ in range(STEPS):
        if accepts(mutant := _mutator()(text, chance), passes(), folder, program):
            text, kept = mutant, kept + 1
    return kept


def fuzz_dialects(seed, folder, program=MASKC_OPT):
    """Their parsers, verifiers, folders and printers."""
    chance = random.Random(seed)
    text = _start([*lit_texts(), *traced_texts()], 0.5, chance)
    return _walk(text, lambda: chance.choice([[], ["--canonicalize"]]), chance, folder, program)


def fuzz_pipelines(seed, folder, program=MASKC_OPT):
    chance = random.Random(seed)
    text = _start(_sources(), 0.15, chance)
    orders, counts = _orders_of(text), [1] if "memref" in text else [1, 1, 3, 33]

    def passes():
        return [*_front(chance.choice(orders), chance.choice(counts)), *chance.choice(PIPELINES), "-o", "/dev/null"]

    return _walk(text, passes, chance, folder, program)
