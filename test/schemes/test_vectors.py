"""NIST's ACVP cases on the emitted assembly. Run with `./dev test test/schemes --vectors FOLDER`."""

import hashlib
import json
from pathlib import Path

import pytest

from schemes.oracles import DSAS, KEMS, computed, parts_of
from support.builds import Built


@pytest.fixture
def cases(request):
    if (folder := request.config.getoption("--vectors")) is None:
        pytest.skip("--vectors was not given")

    def read(file, scheme):
        every = json.loads(Path(folder, f"{file}.json").read_text())["cases"]
        assert {case["parameter_set"].lower() for case in every} <= {*KEMS, *DSAS}
        own = [case for case in every if case["parameter_set"].lower() == scheme]
        assert own
        is_hex = lambda name, value: isinstance(value, str) and name not in ("id", "parameter_set")  # noqa: E731
        return [{k: bytes.fromhex(v) if is_hex(k, v) else v for k, v in case.items()} for case in own]

    return read


@pytest.mark.parametrize("order", range(4))
@pytest.mark.parametrize("scheme", KEMS)
def test_ml_kem(tmp_path, cases, scheme, order):
    keygen, encaps, decaps, take = (
        Built(tmp_path / name, f"ml_kem_{name}", order=order, parameters={"scheme": scheme})
        for name in ("keygen", "encaps", "decaps", "import")
    )
    for case in cases("ml-kem-keygen", scheme):
        s_hat = parts_of(case["dk"])["s_hat"]
        assert computed(keygen, d=case["d"]) == {"ek": case["ek"], "s_hat": s_hat}, case["id"]
        assert computed(take, dk=case["dk"]) == {"s_hat": s_hat, "z": case["z"]}, case["id"]
    for case in cases("ml-kem-encaps", scheme):
        assert computed(encaps, ek=case["ek"], m=case["m"]) == {"key": case["k"], "ciphertext": case["c"]}, case["id"]
    for case in cases("ml-kem-decaps", scheme):
        assert computed(decaps, ciphertext=case["c"], **parts_of(case["dk"]))["key"] == case["k"], case["id"]


@pytest.mark.parametrize("scheme", DSAS)
def test_ml_dsa(tmp_path, cases, scheme):
    keygen, sign = (
        Built(tmp_path / name, f"ml_dsa_{name}", order=0, parameters={"scheme": scheme}) for name in ("keygen", "sign")
    )
    for case in cases("ml-dsa-keygen", scheme):
        assert computed(keygen, seed=case["seed"]) == {"pk": case["pk"], "sk": case["sk"]}, case["id"]
    for case in cases("ml-dsa-sign", scheme):
        prefix = b"" if case["internal"] else bytes([0, len(case["context"])]) + case["context"]
        mu = hashlib.shake_256(case["sk"][64:128] + prefix + case["message"]).digest(64)
        assert computed(sign, sk=case["sk"], mu=mu, rnd=case["rnd"]) == {"signature": case["signature"]}, case["id"]
