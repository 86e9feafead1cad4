"""Runs NIST's ML-KEM test cases on maskc's assembly, in emulation. Secret keys stay in shares throughout.

Each FILE is an internalProjection.json from gen-val/json-files/ML-KEM-keyGen-FIPS203 or ML-KEM-encapDecap-FIPS203 in
NIST's repository usnistgov/ACVP-Server.
"""

import argparse
import hashlib
import json
import secrets
import sys
from collections import defaultdict
from pathlib import Path

from maskc.binary.emulator import Emulator
from maskc.build.driver import built
from maskc.build.options import Options
from maskc.errors import MaskcError
from maskc.sharing import Rows, combine, split

FIELDS = {
    "keyGen": ("d", "ek", "dk"),
    "encapsulation": ("ek", "m", "c", "k"),
    "decapsulation": ("dk", "c", "k"),
}


class Compiled:
    """One gadget. A call takes byte strings, which it shares afresh, or the shares that another call gave."""

    def __init__(self, name: str, scheme: str, order: int) -> None:
        with built(Options(source=name, order=order, parameters={"scheme": scheme})) as (folder, manifest):
            self.emulator = Emulator(folder, price="24mhz")
        self.arguments = {argument.name: argument for argument in manifest.arguments}
        self.cycles = 0

    def __call__(self, **inputs: bytes | Rows) -> dict[str, Rows]:
        rows = {
            name: split(self.arguments[name], value, secrets.randbelow) if isinstance(value, bytes) else value
            for name, value in inputs.items()
        }
        call = self.emulator.call(rows, lambda words: secrets.token_bytes(4 * words))
        self.cycles = call.cycles
        return call.outputs

    def plain(self, outputs: dict[str, Rows], name: str) -> list[int]:
        return combine(self.arguments[name], outputs[name])


class Kem:
    """Each method is one of NIST's functions. It says whether the results are the expected ones."""

    def __init__(self, scheme: str, order: int) -> None:
        self.keygen, self.encaps, self.decaps, self.mask_key = (
            Compiled(f"ml_kem_{name}", scheme, order) for name in ("keygen", "encaps", "decaps", "import")
        )

    def keyGen(self, d: bytes, ek: bytes, dk: bytes) -> bool:
        made = self.keygen(d=d)
        packed = sum(value << 12 * place for place, value in enumerate(self.keygen.plain(made, "s_hat")))
        return bytes(self.keygen.plain(made, "ek")) == ek and packed == int.from_bytes(dk[: len(ek) - 32], "little")

    def encapsulation(self, ek: bytes, m: bytes, c: bytes, k: bytes) -> bool:
        made = self.encaps(ek=ek, m=m)
        return [bytes(self.encaps.plain(made, name)) for name in ("ciphertext", "key")] == [c, k]

    def decapsulation(self, dk: bytes, c: bytes, k: bytes) -> bool:
        ek, h = dk[(len(dk) - 96) // 2 : -64], dk[-64:-32]
        made = self.decaps(ciphertext=c, ek=ek, h=h, **self.mask_key(dk=dk))
        return bytes(self.decaps.plain(made, "key")) == k


def cases_in(path: Path, scheme: str) -> list[tuple[str, int, dict[str, bytes]]]:
    """The function, the number and the values of each case. A value may stand in the case or in its group."""
    try:
        document = json.loads(path.read_bytes())
        groups = [group for group in document["testGroups"] if group["parameterSet"].lower() == scheme]
        cases = [{"function": document["mode"], **group, **case} for group in groups for case in group["tests"]]
        return [
            (
                case["function"],
                case["tcId"],
                {key: bytes.fromhex(case[key]) for key in FIELDS.get(case["function"], ())},
            )
            for case in cases
        ]
    except KeyError as error:
        raise MaskcError(f"{path} has no field {error}; it must be an internalProjection.json of ML-KEM") from None
    except (OSError, ValueError, TypeError) as error:
        raise MaskcError(f"cannot read {path}: {error}") from None


def run(files: list[Path], scheme: str, order: int) -> int:
    cases = [case for path in files for case in cases_in(path, scheme)]
    if not any(function in FIELDS for function, _, _ in cases):
        raise MaskcError(f"these files have no case of {scheme} to run")
    kem, failures = Kem(scheme, order), 0
    tally: dict[str, int] = defaultdict(int)
    for function, number, values in cases:
        if function not in FIELDS:
            tally[f"{function}, not run"] += 1
            continue
        try:
            is_right = getattr(kem, function)(**values)
        except ValueError as error:
            raise MaskcError(f"{function} case {number}: {error}") from None
        if not is_right:
            failures += 1
            print(f"{function} case {number}: WRONG")
        elif function == "decapsulation" and values["k"] == rejection_key(values["dk"], values["c"]):
            tally["decapsulation with implicit rejection, right"] += 1
        else:
            tally[f"{function}, right"] += 1
    print(f"{scheme} at order {order}", *(f"{count:5}  {what}" for what, count in sorted(tally.items())), sep="\n")
    if kem.decaps.cycles:
        print(f"The last decapsulation took {kem.decaps.cycles:,} simulated cycles at 24 MHz.")
    return 1 if failures else 0


def rejection_key(dk: bytes, c: bytes) -> bytes:
    return hashlib.shake_256(dk[-32:] + c).digest(32)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--order", type=int, default=1)
    parser.add_argument("--scheme", default="ml-kem-768", type=lambda name: name.lower().replace("_", "-"))
    options = parser.parse_args()
    try:
        return run(options.files, options.scheme, options.order)
    except MaskcError as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
