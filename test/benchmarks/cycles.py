"""Prints the cycle counts of docs/performance.md that have no peer."""

from itertools import product
from pathlib import Path

from maskc.binary.measure import measure, priced_emulator, timed_call
from maskc.build.bench import amortize
from maskc.build.driver import built
from maskc.build.options import Options
from maskc.gadgets.ciphers.sponge import ABSORBING

GATES = ["secand.isw", "secand.pini", "refresh.sni"]
EXAMPLES = ["chacha20/chacha20.py", "aes/aes.py"]
CIPHERS = ["aes_gcm_encrypt", "aes_ctr", "ascon_encrypt", "hmac_sha256", "sponge_absorb_public"]
GIVEN = {"a": [0], "context_phase": [ABSORBING]}  # no associated data, and a sponge that has begun
TRANSFORMS = [(masks, "none") for masks in ("none", 1, 8, 256, "random")]
TRANSFORMS += [("none", shuffle) for shuffle in ("full", "group", "fine", "fine_bitwise")]
TABLES = ["ct_fixed", "ct_improved", "debraize_fixed", "dual_lookup"]


def cost(name, order, harden):
    with built(Options(source=name, order=order, harden=harden, parameters={"bits": 32, "count": 32})) as (folder, _):
        return measure(folder)


def cycles_by_order(source):
    for order in (1, 2, 3):
        with built(Options(source=source, order=order)) as (folder, _):
            yield measure(folder).cycles


def cycles_by_length(name, order):
    with built(Options(source=name, order=order)) as (folder, manifest):
        given = {argument.name: GIVEN[argument.name] for argument in manifest.arguments if argument.name in GIVEN}
        calls = [timed_call(priced_emulator(folder, None), given, length)[0] for length in (16, 1024)]
        assert all(call.status == 0 for call in calls), name
        return [call.cycles for call in calls]


print("\n| Example | Order 1 | Order 2 | Order 3 |\n|---|--:|--:|--:|")
for file in EXAMPLES:
    cells = (f"{ours:,}" for ours in cycles_by_order(str(Path(__file__).parents[2] / "examples" / file)))
    print(f"| `examples/{file}` | {' | '.join(cells)} |")
print()

print("| Cipher or hash | Order 1 | Order 2 | Order 3 |\n|---|--:|--:|--:|")
for name in CIPHERS:
    cells = ("{:,} / {:,}".format(*cycles_by_length(name, order)) for order in (1, 2, 3))
    print(f"| `{name}` | {' | '.join(cells)} |")
print()

print(
    "| `masks` | `shuffle` | ML-KEM `ntt` | ML-KEM `intt` | ML-DSA `ntt` | ML-DSA `intt` |\n|---|---|--:|--:|--:|--:|"
)
for masks, shuffle in TRANSFORMS:
    cells = []
    for scheme, name in product(("ml-kem-768", "ml-dsa-65"), ("ntt", "intt")):
        parameters = {"scheme": scheme, "masks": masks, "shuffle": shuffle}
        with built(Options(source=name, order=0, parameters=parameters)) as (folder, _):
            cells.append(f"{measure(folder).cycles:,}")
    print(f"| {masks} | {shuffle} | {' | '.join(cells)} |")
print()

print("| Gadget | Order | Cycles | Cycles, `--harden none` | Random words | Stack (B) | Code (B) |")
print("|---|--:|--:|--:|--:|--:|--:|")
for name in GATES:
    for order in (1, 2, 3):
        hardened, plain = cost(name, order, "m4"), cost(name, order, "none")
        figures = hardened.cycles, plain.cycles, hardened.random_words, hardened.stack_bytes, hardened.code_bytes
        print(f"| `{name}` | {order} | {' | '.join(f'{figure:,}' for figure in figures)} |")

print("\n| Gadget | Precomputation | Each conversion |\n|---|--:|--:|")
for variant in TABLES:
    (split,) = amortize(Options(source=f"a2b.{variant}"), [None])
    print(f"| `a2b.{variant}` | {split['precomputation_cycles']:,} | {split['conversion_cycles']:.0f} |")

print("\n| Gadget | Order | Cycles | Cycles, `--interrupts allowed` | `masked_cycles` |\n|---|--:|--:|--:|--:|")
for name, order in [("secand.pini", 1), *product(["ml_kem_decaps"], (1, 2, 3))]:
    with built(Options(source=name, order=order)) as (folder, manifest):
        masked = measure(folder).cycles
    with built(Options(source=name, order=order, interrupts="allowed")) as (folder, _):
        print(f"| `{name}` | {order} | {masked:,} | {measure(folder).cycles:,} | {manifest.masked_cycles:,} |")
