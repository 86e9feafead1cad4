"""Prints the first table of docs/performance.md: our simulated cycles beside those of published code."""

from dataclasses import dataclass

from maskc.binary.measure import measure
from maskc.build.driver import built
from maskc.build.options import Options

HEADER = "| Gadget | Order | Cycles | Peer | Its cycles | Ratio | Random words | Stack (B) | Code (B) |"


@dataclass(frozen=True)
class Row:
    gadget: str  # a name, then NAME=VALUE for each parameter
    order: int
    peer: str
    peer_cycles: int
    harden: str = "m4"

    @property
    def title(self):
        name, *settings = self.gadget.split()
        return " ".join([f"`{name}`", *settings]) + ", not hardened" * (self.harden == "none")

    def measure(self):
        name, *settings = self.gadget.split()
        parameters = dict(setting.split("=") for setting in settings)
        with built(Options(source=name, order=self.order, harden=self.harden, parameters=parameters)) as (folder, _):
            return measure(folder)

    def line(self):
        ours = self.measure()
        cells = [self.title, self.order, f"{ours.cycles:,}", self.peer, f"{self.peer_cycles:,}"]
        cells += [f"{self.peer_cycles / ours.cycles:.2f}"]
        cells += [f"{figure:,}" for figure in (ours.random_words, ours.stack_bytes, ours.code_bytes)]
        return f"| {' | '.join(map(str, cells))} |"


def rows(gadget, peer, *cycles, first_order=1, harden="m4"):
    return [Row(gadget, order, peer, figure, harden) for order, figure in enumerate(cycles, first_order)]


def kyber_rows(gadget, first, *higher):
    """The fastest code at order 1 has no other order."""
    return rows(gadget, "mkm4", first) + rows(gadget, "pqm4_masked", *higher, first_order=2)


def unmasked_row(gadget, peer, cycles):
    return rows(gadget, peer, cycles, first_order=0)


ROWS = [
    *rows("a2b.one_hot bits=16 count=32", "one-hot C", 23_521, 45_578, 89_741, harden="none"),
    *rows("a2b.one_hot bits=16 count=32", "one-hot C", 23_521, 45_578, 89_741),
    *rows("a2b.one_hot bits=32 count=32", "one-hot C", 44_513, 87_018, 173_229),
    *rows("compare.one_hot scheme=ml-kem-768", "one-hot C", 913_000, 2_298_000, 4_184_000),
    *rows("a2b.debraize_fixed bits=16 chunk=4 count=256", "A2B-table", 49_339),
    *rows("a2b.dual_lookup bits=16 chunk=4 count=256", "A2B-table", 54_937),
    *rows("a2b bits=16 count=32", "pqm4_masked", 21_290, 42_678, 65_115),
    *rows("a2b_q q=3329 count=32", "pqm4_masked", 18_520, 43_124, 71_238),
    *rows("b2a_q q=3329 bits=12 count=64", "pqm4_masked", 79_600, 152_700, 237_000),
    *kyber_rows("cbd q=3329 kappa=2 count=256", 88_324, 676_000, 1_032_000),
    *rows("cbd q=12289 kappa=8 count=256", "Schneider et al.", 678_144, 1_426_688, 2_422_272),
    *kyber_rows("decode q=3329 count=256", 57_822, 385_000, 571_000),
    *kyber_rows("compare scheme=ml-kem-768", 342_549, 2_169_000, 3_270_000),
    *unmasked_row("ntt scheme=ml-kem-768 masks=none shuffle=none", "pqm4", 4_435),
    *unmasked_row("ntt scheme=ml-kem-768 masks=1 shuffle=none", "Ravi et al.", 46_164),
    *unmasked_row("intt scheme=ml-kem-768 masks=1 shuffle=none", "Ravi et al.", 65_380),
    *unmasked_row("ntt scheme=ml-kem-768 masks=256 shuffle=none", "Ravi et al.", 173_474),
    *unmasked_row("ntt scheme=ml-kem-768 masks=none shuffle=full", "Ravi et al.", 89_874),
    *unmasked_row("ntt scheme=ml-dsa-65 masks=none shuffle=none", "pqm4", 7_913),
    *unmasked_row("ntt scheme=ml-dsa-65 masks=1 shuffle=none", "Ravi et al.", 92_547),
    *unmasked_row("ntt scheme=ml-dsa-65 masks=256 shuffle=none", "Ravi et al.", 296_466),
    *unmasked_row("keccak_f1600", "pqm4", 9_767),
    *kyber_rows("keccak_f1600", 104_429, 775_000, 1_140_000),
    *unmasked_row("ml_kem_decaps scheme=ml-kem-768 masks=none shuffle=none", "pqm4", 681_000),
    *kyber_rows("ml_kem_decaps scheme=ml-kem-768 masks=none shuffle=none", 2_832_000, 14_860_000, 21_870_000),
]

if __name__ == "__main__":
    print(HEADER, "|---|--:|--:|---|--:|--:|--:|--:|--:|", sep="\n")
    for row in ROWS:
        print(row.line(), flush=True)
