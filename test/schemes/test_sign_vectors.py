"""Public cases of ML-DSA through the C interface. Run with `./dev test test/schemes --vectors FOLDER`."""

import json
import re
from collections import Counter
from hashlib import shake_256
from pathlib import Path

import pytest

from schemes.oracles import DSAS
from schemes.sign_firmware import SignFirmware, size_t, stored_parts, unshared, unwritten
from support.shell import shell

INVALID_SIGNATURE, INVALID_KEY, INVALID_ARGUMENT = -1, -3, -7
FIELDS = ("seed", "sk", "pk", "message", "context", "mu", "rnd", "signature")


def cases_of(path, scheme):
    """A file is a list of cases, or has one under `cases`."""
    every = json.loads(path.read_text())
    for case in every["cases"] if isinstance(every, dict) else every:
        if (case.get("scheme") or case.get("parameter_set") or path.stem[-9:]).lower() == scheme:
            yield (
                {"valid": True} | case | {key: bytes.fromhex(case[key]) for key in FIELDS if case.get(key) is not None}
            )


def key_of(dsa, oracle, case):
    """None if it is refused."""
    if "seed" in case:
        status, pk, sk, _ = dsa.call("keypair_derand", unwritten(dsa.pk), dsa.new_key(), case["seed"])
        assert (status, pk) == (0, case.get("pk", pk))
    else:
        status, sk, _ = dsa.call("import", dsa.new_key(), case["sk"])
        assert (status, any(sk)) == ((0, True) if case["valid"] else (INVALID_KEY, False))
    if not status and "sk" in case:
        assert (unshared(sk), dsa.call("check", sk)[0]) == (stored_parts(oracle, case["sk"]), 0)
    return None if status else sk


def sign(dsa, sk, case):
    pk, mu = dsa.call("public_key", unwritten(dsa.pk), sk)[1], case.get("mu")
    if case.get("internal"):  # the message is M'
        mu = shake_256(shake_256(pk).digest(64) + case["message"]).digest(64)
    elif "message" in case:
        message, context = case["message"], case.get("context", b"")
        arguments = message, len(message), context, len(context)
        if not case["valid"]:
            result = dsa.call("signature_ctx", unwritten(dsa.sig), size_t(1), *arguments, sk)
            assert result[:3] == (INVALID_ARGUMENT, bytes(dsa.sig), size_t(0))
            return
        status, mu, *_ = dsa.call("mu", unwritten(64), *arguments, pk)
        assert (status, mu, dsa.verified(case["signature"], message, context, pk)) == (0, case.get("mu", mu), 0)
    assert dsa.signed(mu, case.get("rnd", bytes(32)), sk)[:2] == (0, case["signature"])
    assert dsa.call("verify_extmu", case["signature"], dsa.sig, mu, pk)[0] == 0


def run_case(dsa, oracle, case):
    """Whether it can be run: the interface takes no lengths of keys."""
    if any(
        len(case[key]) != size for key, size in (("seed", 32), ("pk", dsa.pk), ("sk", dsa.standard_sk)) if key in case
    ):
        assert not case["valid"]
        return False
    if "seed" in case or "sk" in case:
        if (sk := key_of(dsa, oracle, case)) and ("mu" in case or "message" in case):
            sign(dsa, sk, case)
    else:
        context = case.get("context", b"")
        refusal = INVALID_ARGUMENT if len(context) > 255 else INVALID_SIGNATURE
        assert dsa.verified(case["signature"], case["message"], context, case["pk"]) == refusal * (not case["valid"])
    return True


def is_sampled(number, case):
    """Every tenth case, each refusal, and those at the edge of a rejection or with very many."""
    comment = case.get("comment", "")
    return (
        number % 10 == 0 or not case["valid"] or re.search(r"the limit|rejection (paths|count)|takes 3[2-9]", comment)
    )


def run_files(dsa, scheme, folder, is_wanted):
    ran = Counter()
    for path in sorted(Path(folder).glob("*ml-dsa-*.json")):
        for number, case in enumerate(cases_of(path, scheme)):
            if is_wanted(number, case):
                print(path.name, number)
                ran[path.name if run_case(dsa, DSAS[scheme], case) else "keys of a wrong length"] += 1
    return ran


@pytest.mark.parametrize("order", range(4))
@pytest.mark.parametrize("scheme", DSAS)
def test_every_case_at_order_0_and_a_sample_above(request, tmp_path, scheme, order):
    if (folder := request.config.getoption("--vectors")) is None:
        pytest.skip("--vectors was not given")
    shell(f"maskc sign --order {order} -p scheme={scheme} -o .", tmp_path)
    with SignFirmware(tmp_path) as dsa:
        assert run_files(dsa, scheme, folder, is_sampled if order else lambda *_: True)
