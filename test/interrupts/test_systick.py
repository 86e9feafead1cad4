"""What an interrupt handler sees of a call, in QEMU.

Two runs on the same public values are interrupted at the same places. If their logs are equal, then no logged word
depends on what differs between them.
"""

import random

import numpy as np
import pytest

from interrupts.ticking import UNWRITTEN, Ticking, TickingGadget
from schemes.oracles import KEMS, parts_of, tampered
from support.builds import Built

COUNT = 64


def operands(seed):
    chance = random.Random(seed)
    return {name: [chance.getrandbits(32) for _ in range(COUNT)] for name in "xy"}


def product(values):
    return {"z": [x & y for x, y in zip(values["x"], values["y"], strict=True)]}


def gate(folder, **options):
    return TickingGadget(Built(folder, "secand.pini", parameters={"bits": 32, "count": COUNT}, **options))


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    return gate(tmp_path_factory.mktemp("masked"), interrupt_latency=400)


@pytest.fixture(scope="module")
def allowed(tmp_path_factory):
    return gate(tmp_path_factory.mktemp("allowed"), interrupts="allowed")


def test_a_handler_sees_nothing_of_secrets_or_masks(masked):
    first, second = (masked.run(operands(seed), masks=seed) for seed in (1, 2))
    assert (first.status, first.primask, first.outputs) == (0, 0, product(operands(1)))
    assert first.inside >= 10
    assert np.array_equal(first.log, second.log)
    assert first.saw(first.inputs["x"]) == 0


def test_without_masking_it_sees_shares(allowed):
    first, second = (allowed.run(operands(seed), masks=seed) for seed in (1, 2))
    assert (first.status, first.outputs) == (0, product(operands(1)))
    assert not np.array_equal(first.log, second.log)
    assert first.saw(first.inputs["x"]) > COUNT // 4


@pytest.mark.parametrize(("fail_after", "status"), [(2**32 - 1, 0), (0, 1)])
@pytest.mark.parametrize(("caller", "primask"), [("thread", 0), ("critical section", 1)])
def test_the_caller_keeps_its_primask(masked, caller, primask, fail_after, status):
    run = masked.run(operands(1), caller=caller, fail_after=fail_after)
    assert (run.status, run.primask, len(run.log) == 0) == (status, primask, primask == 1)


def test_an_unprivileged_caller_is_refused(masked, allowed):
    run = masked.run(operands(1), caller="unprivileged")
    assert (run.status, run.buffers[0]) == (-6, UNWRITTEN * 8 * COUNT)
    assert masked.run(operands(1), caller="supervisor call").outputs == product(operands(1))
    assert allowed.run(operands(1), caller="unprivileged").outputs == product(operands(1))


@pytest.mark.long
@pytest.mark.parametrize(("order", "interrupts"), [(1, "masked"), (1, "allowed"), (3, "masked")])
def test_the_gadgets_of_a_key_exchange(tmp_path, order, interrupts):
    oracle, chance = KEMS["ml-kem-768"], random.Random(order)
    keygen, encaps, decaps = (
        TickingGadget(Built(tmp_path / name, f"ml_kem_{name}", order=order, interrupts=interrupts))
        for name in ("keygen", "encaps", "decaps")
    )

    def both(gadget, values, others):
        first, second = (gadget.run(own, masks, period=211) for masks, own in enumerate((values, values | others)))
        assert (first.status, second.status) == (0, 0)
        assert first.inside > 1000
        assert np.array_equal(first.log, second.log) == (interrupts == "masked")
        return first

    d, z, m = (chance.randbytes(32) for _ in range(3))
    ek, dk = oracle._keygen_internal(d, z)
    key, ciphertext = oracle._encaps_internal(ek, m)
    stored = parts_of(dk)
    # Another d or m would give other public values, so these two differ only in their masks.
    assert both(keygen, {"d": d}, {}).outputs == {"ek": list(ek), "s_hat": stored["s_hat"]}
    assert both(encaps, {"ek": ek, "m": m}, {}).outputs == {"key": list(key), "ciphertext": list(ciphertext)}
    # The second key rejects this ciphertext, and not even that may show.
    another = parts_of(oracle._keygen_internal(z, d)[1])
    secrets = {name: another[name] for name in ("s_hat", "z")}
    for given in (ciphertext, tampered(ciphertext, chance)):
        run = both(decaps, {"ciphertext": given, **stored}, secrets)
        assert bytes(run.outputs["key"]) == oracle._decaps_internal(dk, given)


@pytest.mark.long
@pytest.mark.parametrize("interrupts", ["masked", "allowed"])
def test_a_key_exchange_through_the_c_interface(maskc, tmp_path, interrupts):
    size = maskc("kem", "--interrupts", interrupts, "-o", "out", "--json").json["secret_key_bytes"]
    keypair, enc, dec = (
        Ticking(tmp_path / "out/libcrypto_kem.a", f"crypto_kem_{name}") for name in ("keypair", "enc", "dec")
    )
    pk, sk = (generated := keypair.call(1184, size, masks=1, period=211)).buffers
    ct, ss, _ = (sent := enc.call(1088, 32, pk, masks=2, period=211)).buffers
    received = dec.call(32, ct, sk, masks=3, period=211)
    assert [run.status for run in (generated, sent, received)] == [0, 0, 0]
    assert received.buffers[0] == ss

    # The shares of z follow the header and those of s_hat. With another z, only the shared secret differs.
    z_at, wrong = 8 + 2 * 1536, tampered(ct, random.Random(0))
    another = sk[:z_at] + bytes(byte ^ 0xFF for byte in sk[z_at : z_at + 32]) + sk[z_at + 32 :]
    first, second = (dec.call(32, wrong, key, masks=masks, period=211) for masks, key in ((4, sk), (5, another)))
    assert len({ss, first.buffers[0], second.buffers[0]}) == 3
    assert np.array_equal(first.log, second.log) == (interrupts == "masked")
    shares = np.frombuffer(sk[8 : z_at + 64], "<u4")
    assert any(run.saw(shares[shares > 0xFFFF]) for run in (generated, received)) == (interrupts == "allowed")
    assert dec.call(32, ct, sk, caller="unprivileged").status == (-6 if interrupts == "masked" else 0)
