"""examples/nist-vectors, on files in NIST's layout whose values come from kyber-py."""

import json
import random
import subprocess
import sys

from schemes.oracles import KEMS, tampered
from support.files import ROOT

SCRIPT = ROOT / "examples/nist-vectors/acvp.py"
ORACLE = KEMS["ml-kem-512"]


def write(path, mode, *groups):
    groups = [{"parameterSet": "ML-KEM-512", **group} for group in groups]
    path.write_text(json.dumps({"mode": mode, "testGroups": groups}, default=lambda data: data.hex().upper()))
    return path


def acvp(*words):
    return subprocess.run([sys.executable, SCRIPT, *words], capture_output=True, text=True, check=False)


def test_right_cases_are_counted_and_wrong_ones_named(tmp_path):
    chance = random.Random(0)
    d, z, m = (chance.randbytes(32) for _ in range(3))
    ek, dk = ORACLE._keygen_internal(d, z)
    k, c = ORACLE._encaps_internal(ek, m)
    bad = tampered(c, chance)
    keys = [{"tcId": 1, "d": d, "ek": ek, "dk": dk}, {"tcId": 2, "d": d, "ek": ek, "dk": bytes([dk[0] ^ 1]) + dk[1:]}]
    sent = [{"tcId": 3, "ek": ek, "m": m, "c": c, "k": k}, {"tcId": 4, "ek": ek, "m": m, "c": bad, "k": k}]
    received = [{"tcId": 5, "c": c, "k": k}, {"tcId": 6, "c": bad, "k": ORACLE.decaps(dk, bad)}]
    received += [{"tcId": 7, "c": bad, "k": k}]
    groups = [{"function": "encapsulation", "tests": sent}, {"function": "decapsulation", "dk": dk, "tests": received}]
    groups += [{"function": "encapsulationKeyCheck", "tests": [{"tcId": 8}]}]
    files = write(tmp_path / "a.json", "keyGen", {"tests": keys}), write(tmp_path / "b.json", "encapDecap", *groups)
    outcome = acvp(*files, "--scheme", "ML_KEM_512")
    assert (outcome.returncode, outcome.stderr) == (1, "")
    assert outcome.stdout.splitlines()[:-1] == [
        "keyGen case 2: WRONG",
        "encapsulation case 4: WRONG",
        "decapsulation case 7: WRONG",
        "ml-kem-512 at order 1",
        "    1  decapsulation with implicit rejection, right",
        "    1  decapsulation, right",
        "    1  encapsulation, right",
        "    1  encapsulationKeyCheck, not run",
        "    1  keyGen, right",
    ]


def test_files_without_a_case_to_run_do_not_pass(tmp_path):
    prompt = write(tmp_path / "prompt.json", "keyGen", {"tests": [{"tcId": 1, "d": bytes(32)}]})
    for scheme, message in [("ml-kem-512", "has no field 'ek'"), ("ml-kem-768", "no case of ml-kem-768")]:
        outcome = acvp(prompt, "--scheme", scheme)
        assert outcome.returncode == 2
        assert message in outcome.stderr
