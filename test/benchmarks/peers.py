"""Prints the first table of docs/performance.md: our simulated cycles beside those of published code."""

from dataclasses import dataclass
from pathlib import Path

from maskc.binary.floor import floor_of
from maskc.binary.measure import measurement_of, priced_emulator, timed_call
from maskc.build.driver import built
from maskc.build.options import Options
from maskc.given_inputs import read_inputs

FIVE_ATTEMPTS = Path(__file__).parents[2] / "examples/papers/mean-signature.json"
HEADER = (
    "| Gadget | Order | Cycles | Floor | Cycles / floor | Peer | Its cycles | Its / ours "
    "| Random words | Stack (B) | Code (B) |"
)


@dataclass(frozen=True)
class Row:
    gadget: str  # a name, then NAME=VALUE for each parameter
    order: int
    peer: str
    peer_cycles: int
    harden: str = "m4"
    rng: str = "fill"
    clock: str = "24mhz"
    inputs: Path | None = None

    @property
    def title(self):
        name, *settings = self.gadget.split()
        remarks = ", not hardened" * (self.harden == "none") + f", `{self.rng}`" * (self.rng != "fill")
        remarks += ", at 168 MHz" * (self.clock == "168mhz")
        return " ".join([f"`{name}`", *settings]) + remarks

    @property
    def options(self):
        name, *settings = self.gadget.split()
        parameters = dict(setting.split("=") for setting in settings)
        return Options(source=name, order=self.order, harden=self.harden, rng=self.rng, parameters=parameters)

    def measure(self):
        """With the floor."""
        with built(self.options) as (folder, manifest):
            emulator = priced_emulator(folder, self.clock)
            call, _ = timed_call(emulator, dict(read_inputs(self.inputs, manifest)))
            assert call.status == 0
            return measurement_of(emulator, call), floor_of(emulator, call)

    def line(self):
        ours, floor = self.measure()
        cells = [self.title, self.order, f"{ours.cycles:,}", f"{floor:,}", f"{ours.cycles / floor:.2f}"]
        cells += [self.peer, f"{self.peer_cycles:,}", f"{self.peer_cycles / ours.cycles:.2f}"]
        cells += [f"{figure:,}" for figure in (ours.random_words, ours.stack_bytes, ours.code_bytes)]
        return f"| {' | '.join(map(str, cells))} |"


def rows(gadget, peer, *cycles, first_order=1, **options):
    return [Row(gadget, order, peer, figure, **options) for order, figure in enumerate(cycles, first_order)]


def kyber_rows(gadget, first, *higher, **options):
    """The fastest code at order 1 has no other order."""
    return rows(gadget, "mkm4", first, **options) + rows(gadget, "pqm4_masked", *higher, first_order=2, **options)


def unmasked_row(gadget, peer, cycles):
    return rows(gadget, peer, cycles, first_order=0)


ROWS = [
    *rows("a2b.one_hot bits=16 count=32", "one-hot C", 24_286, 50_759, 89_738, harden="none"),
    *rows("a2b.one_hot bits=16 count=32", "one-hot C", 24_286, 50_759, 89_738),
    *rows("a2b.one_hot bits=16 count=32", "one-hot C", 24_286, 50_759, 89_738, rng="inline"),
    *rows("a2b.one_hot bits=32 count=32", "one-hot C", 46_046, 97_959, 173_226),
    *rows("compare.one_hot scheme=ml-kem-768", "one-hot C", 912_098, 2_296_742, 4_182_893),
    *rows("a2b.debraize_fixed bits=16 chunk=4 count=256", "A2B-table", 48_865),
    *rows("a2b.dual_lookup bits=16 chunk=4 count=256", "A2B-table", 54_461),
    *rows("a2b bits=16 count=32", "pqm4_masked", 21_732, 43_282, 65_881),
    *rows("a2b_q q=3329 count=32", "pqm4_masked", 18_515, 43_117, 71_229),
    *rows("b2a_q q=3329 bits=12 count=64", "pqm4_masked", 79_729, 152_681, 237_483),
    *kyber_rows("cbd q=3329 kappa=2 count=256", 102_628, 674_706, 1_032_506),
    *rows("cbd q=12289 kappa=8 count=256", "Schneider et al.", 678_144, 1_426_688, 2_422_272),
    *kyber_rows("decode q=3329 count=256", 58_330, 384_544, 570_849),
    *kyber_rows("compare scheme=ml-kem-768", 342_448, 2_169_393, 3_270_291),
    *unmasked_row("ntt scheme=ml-kem-768 masks=none shuffle=none", "pqm4", 4_435),
    *unmasked_row("ntt scheme=ml-kem-768 masks=1 shuffle=none", "Ravi et al.", 46_164),
    *unmasked_row("intt scheme=ml-kem-768 masks=1 shuffle=none", "Ravi et al.", 65_380),
    *unmasked_row("ntt scheme=ml-kem-768 masks=256 shuffle=none", "Ravi et al.", 173_474),
    *unmasked_row("ntt scheme=ml-kem-768 masks=none shuffle=full", "Ravi et al.", 89_874),
    *unmasked_row("ntt scheme=ml-dsa-65 masks=none shuffle=none", "pqm4", 7_913),
    *unmasked_row("ntt scheme=ml-dsa-65 masks=1 shuffle=none", "Ravi et al.", 92_547),
    *unmasked_row("ntt scheme=ml-dsa-65 masks=256 shuffle=none", "Ravi et al.", 296_466),
    *unmasked_row("keccak_f1600", "pqm4", 9_767),
    *kyber_rows("keccak_f1600", 107_068, 775_160, 1_139_504),
    *rows("keccak_f1600", "pqm4_masked", 775_160, 1_139_504, first_order=2, rng="inline"),
    *unmasked_row("ml_kem_decaps scheme=ml-kem-768", "pqm4", 681_678),
    *kyber_rows("ml_kem_decaps scheme=ml-kem-768", 2_956_138, 14_857_738, 21_882_886),
    *rows("ml_kem_decaps scheme=ml-kem-768", "pqm4_masked", 14_857_738, 21_882_886, first_order=2, rng="inline"),
    *kyber_rows("ml_kem_decaps scheme=ml-kem-768", 3_935_486, 17_377_602, 27_955_630, clock="168mhz"),
    *kyber_rows("ml_kem_decaps scheme=ml-kem-768", 3_935_486, 17_377_602, 27_955_630, rng="chacha8", clock="168mhz"),
    *rows("ml_dsa_sign scheme=ml-dsa-65", "pqm4", 5_838_614, first_order=0, inputs=FIVE_ATTEMPTS),
    *rows("ml_dsa_sign scheme=ml-dsa-65", "Coron et al.", 253_500_000, 533_000_000, 849_000_000, inputs=FIVE_ATTEMPTS),
    *rows("aes_encrypt key_bits=128 blocks=2", "Schwabe and Stoffelen", 19_318),
    *rows("aes_encrypt key_bits=128 blocks=2", "Goudarzi and Rivain", 179_828, 258_574, first_order=2),
    *rows("ascon_p", "ascon-c", 3_783, 7_529, 12_806),
]

if __name__ == "__main__":
    print(HEADER, "|---|--:|--:|--:|--:|---|--:|--:|--:|--:|--:|", sep="\n")
    for row in ROWS:
        print(row.line(), flush=True)
