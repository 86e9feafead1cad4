"""Prints the cycle counts of docs/performance.md."""

import time
from itertools import product
from pathlib import Path

from maskc.binary.measure import measure
from maskc.driver.amortize import amortize
from maskc.driver.build import built
from maskc.driver.options import Options

ROWS = [("a2b.one_hot", 16), ("a2b.one_hot", 32), ("secand.isw", 32), ("secand.pini", 32), ("refresh.sni", 32)]
# Each with the cycles of the fastest published code that we know of, at orders 1 to 3.
RIVALS = [
    ("a2b.sliced", {"bits": 16, "count": 32}, [21_290, 42_678, 65_115]),
    ("a2b_q.sliced", {"q": 3329, "count": 32}, [18_520, 43_124, 71_238]),
    ("b2a_q.sliced", {"q": 3329, "count": 64}, [79_600, 152_700, 237_000]),
    ("cbd.sliced", {"q": 3329, "kappa": 2, "count": 256}, [88_324, 676_000, 1_032_000]),
    ("cbd.sliced", {"q": 12289, "kappa": 8, "count": 256}, [678_144, 1_426_688, 2_422_272]),
    ("decode.sliced", {"q": 3329, "count": 256}, [57_822, 385_000, 571_000]),
    ("compare.sliced", {"scheme": "ml-kem-768"}, [342_549, 2_169_000, 3_270_000]),
    ("compare.one_hot", {"scheme": "ml-kem-768"}, [913_000, 2_298_000, 4_184_000]),
    ("keccak_f1600", {}, [104_429, 775_000, 1_140_000]),
]
EXAMPLES = [
    ("ascon/ascon.py", {}),
    ("chacha20/chacha20.py", {}),
    ("aes-sbox/sbox.py", {"count": 1}),
    ("aes-sbox/sbox.py", {"count": 32}),
]
TRANSFORMS = [(masks, "none") for masks in ("none", 1, 8, 256, "random")]
TRANSFORMS += [("none", shuffle) for shuffle in ("full", "group", "fine", "fine_bitwise")]
PAPERS_TRANSFORMS = {
    ("ml-kem-768", "ntt", 1, "none"): 46_164,
    ("ml-kem-768", "intt", 1, "none"): 65_380,
    ("ml-kem-768", "ntt", 256, "none"): 173_474,
    ("ml-kem-768", "ntt", "none", "full"): 89_874,
    ("ml-dsa-65", "ntt", 1, "none"): 92_547,
    ("ml-dsa-65", "ntt", 256, "none"): 296_466,
}
TABLES = ["ct_fixed", "ct_improved", "debraize_fixed", "dual_lookup"]


def cost(name, bits, order, harden):
    started = time.perf_counter()
    with built(Options(source=name, order=order, harden=harden, parameters={"bits": bits, "count": 32})) as (folder, _):
        seconds = time.perf_counter() - started
        return measure(folder), seconds


def cycles_by_order(source, parameters):
    for order in (1, 2, 3):
        with built(Options(source=source, order=order, parameters=parameters)) as (folder, _):
            yield measure(folder).cycles


def settings(parameters):
    return " ".join(f"{name}={value}" for name, value in parameters.items())


print("| Gadget | Parameters | Order 1 | Order 2 | Order 3 |\n|---|---|--:|--:|--:|")
for name, parameters, peers in RIVALS:
    cells = (f"{ours:,} ({peer:,})" for ours, peer in zip(cycles_by_order(name, parameters), peers, strict=True))
    print(f"| `{name}` | {settings(parameters)} | {' | '.join(cells)} |")
for file, parameters in EXAMPLES:
    cells = (f"{ours:,}" for ours in cycles_by_order(str(Path(__file__).parents[2] / "examples" / file), parameters))
    print(f"| `examples/{file}` | {settings(parameters)} | {' | '.join(cells)} |")
print()

print(
    "| `masks` | `shuffle` | ML-KEM `ntt` | ML-KEM `intt` | ML-DSA `ntt` | ML-DSA `intt` |\n|---|---|--:|--:|--:|--:|"
)
for masks, shuffle in TRANSFORMS:
    cells = []
    for scheme, name in product(("ml-kem-768", "ml-dsa-65"), ("ntt", "intt")):
        parameters = {"scheme": scheme, "masks": masks, "shuffle": shuffle}
        with built(Options(source=name, order=0, parameters=parameters)) as (folder, _):
            paper = PAPERS_TRANSFORMS.get((scheme, name, masks, shuffle))
            cells.append(f"{measure(folder).cycles:,}" + (f" ({paper:,})" if paper else ""))
    print(f"| {masks} | {shuffle} | {' | '.join(cells)} |")
print()

slowest = 0
print("| Gadget | Bits | Order | Cycles | Cycles, `--harden none` | Random words | Stack (B) | Code (B) |")
print("|---|--:|--:|--:|--:|--:|--:|--:|")
for name, bits in ROWS:
    for order in (1, 2, 3):
        (hardened, seconds), (plain, _) = cost(name, bits, order, "m4"), cost(name, bits, order, "none")
        slowest = max(slowest, seconds)
        figures = hardened.cycles, plain.cycles, hardened.random_words, hardened.stack_bytes, hardened.code_bytes
        print(f"| `{name}` | {bits} | {order} | {' | '.join(f'{figure:,}' for figure in figures)} |")
print(f"\nThe slowest build took {slowest:.1f} s, without Python's start.")

print("\n| Gadget | Precomputation | Each conversion |\n|---|--:|--:|")
for variant in TABLES:
    split = amortize(Options(source=f"a2b.{variant}"))
    print(f"| `a2b.{variant}` | {split.call_cycles:,} | {split.value_cycles:.0f} |")
