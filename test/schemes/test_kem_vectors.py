"""Public cases of ML-KEM through the C interface. Run with `./dev test test/schemes --vectors FOLDER`."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from schemes.kem_firmware import KemFirmware
from schemes.oracles import KEMS, parts_of

INVALID_KEY = -3


def cases_of(path, scheme):
    """A file is a list of cases, or has one under `cases`."""
    every = json.loads(path.read_text())
    for case in every["cases"] if isinstance(every, dict) else every:
        if (case.get("scheme") or case["parameter_set"]).lower() == scheme:
            data = {key: bytes.fromhex(case[key]) for key in ("d", "z", "ek", "dk", "m", "c", "k") if key in case}
            yield case.get("source") or case["id"], case.get("valid", True), data


def plain_parts(sk, shares, ek_bytes):
    """By the manual's format 1."""
    z_at = len(sk) - ek_bytes - 32 - 32 * shares
    s_hat = np.frombuffer(sk[8:z_at], "<u2").reshape(shares, -1).sum(axis=0) % 3329
    z = np.bitwise_xor.reduce(np.frombuffer(sk[z_at : z_at + 32 * shares], "u1").reshape(shares, -1))
    return {"s_hat": s_hat.tolist(), "z": z.tolist(), "ek": list(sk[-ek_bytes - 32 : -32]), "h": list(sk[-32:])}


def run_case(kem, shares, valid, case):
    expected = 0 if valid else INVALID_KEY
    if "d" in case:
        status, pk, sk, _ = kem.call("keypair_derand", kem.pk, kem.sk, case["d"] + case["z"])
        assert (status, pk) == (0, case.get("ek", pk))
    elif "dk" in case:
        status, sk, _ = kem.call("import", kem.sk, case["dk"])
        assert (status, any(sk)) == (expected, valid)
    else:
        status, ciphertext, key, *_ = kem.call("enc_derand", kem.ct, 32, case["ek"], case.get("m", bytes(32)))
        assert (status, any(key), ciphertext, key) == (expected, valid, case.get("c", ciphertext), case.get("k", key))
        return
    if valid and "dk" in case:
        assert plain_parts(sk, shares, kem.pk) == parts_of(case["dk"])
        assert kem.call("check", sk)[0] == 0
    if "c" in case:
        assert kem.call("dec", 32, case["c"], sk)[:2] == (0, case["k"])


@pytest.mark.parametrize("order", range(3))
@pytest.mark.parametrize("scheme", KEMS)
def test_every_file(request, tmp_path, scheme, order):
    if (folder := request.config.getoption("--vectors")) is None:
        pytest.skip("--vectors was not given")
    files, ran = sorted(Path(folder).glob("ml-kem-*.json")), Counter()
    kem = KemFirmware(tmp_path, f"--order {order} -p scheme={scheme}")
    for path in files:
        for name, valid, case in cases_of(path, scheme):
            # The interface takes no lengths.
            if all(len(case[key]) == size for key, size in (("ek", kem.pk), ("dk", kem.dk)) if key in case):
                print(path.name, name)
                run_case(kem, order + 1, valid, case)
                ran[path] += 1
            else:
                assert not valid
    assert list(ran) == files != []
