"""`maskc kem --backend c` against kyber-py, with the masked key as the manual lays it out."""

import numpy as np
import pytest

from maskc.cli.main import main
from portable import toolchains as t
from portable.subjects import Call, Subject, by_hand
from schemes.oracles import KEMS, parts_of

pytestmark = pytest.mark.long

ORACLE, EK, DK, CT, SK = KEMS["ml-kem-512"], 800, 1632, 768, 8 + 2 * (1024 + 32) + 800 + 32
EXCHANGE = """\
#include "api.h"
#include "exchange.h"
int exchange(uint8_t *keys, uint8_t *sent, uint8_t *stored, const uint8_t *dk, const uint8_t *ct) {
  static uint8_t sk[CRYPTO_SECRETKEYBYTES] __attribute__((aligned(4))), pk[CRYPTO_PUBLICKEYBYTES];
  int status = crypto_kem_keypair(pk, sk) || crypto_kem_enc(sent, keys, pk) || crypto_kem_dec(keys + 32, sent, sk) ||
               crypto_kem_import(sk, dk) || crypto_kem_dec(keys + 64, ct, sk) ||
               crypto_kem_enc(sent, keys + 96, dk + 768);
  for (size_t at = 0; at < sizeof sk; ++at)
    stored[at] = ((volatile uint8_t *)sk)[at];
  return status;
}
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kem")
    assert main(["kem", "-p", "scheme=ml-kem-512", "--backend", "c", "-o", str(folder)]) == 0
    (folder / "exchange.c").write_text(EXCHANGE)
    sizes = {"keys": ("out", 128), "sent": ("out", CT), "stored": ("out", SK), "dk": ("in", DK), "ct": ("in", CT)}
    library = Subject(folder, by_hand(folder, "exchange", 1, **sizes))
    library.sources += [folder / "kem.c", folder / "crypto_kem_gadgets.c"]
    return library


@pytest.mark.parametrize(
    "toolchain",
    [
        *(t.GCC("-O0", *t.SANITIZE), t.GCC("-O3", "-flto"), t.CLANG("-O2", "-flto"), t.CLANG("-O0", *t.SANITIZE)),
        *(t.M4_GCC("-Os", "-flto"), t.M4_CLANG("-Oz"), t.BIG_ENDIAN("-O1")),
    ],
    ids=str,
)
def test_it_exchanges_keys_and_stores_them_little_endian(library, toolchain):
    ek, dk = ORACLE._keygen_internal(bytes(32), bytes(range(32)))
    key, ciphertext = ORACLE._encaps_internal(ek, bytes(32))
    (result,) = library.run(toolchain, [Call({"dk": [list(dk)], "ct": [list(ciphertext)]})])
    keys, sent, stored = (bytes(result.rows[name][0]) for name in ("keys", "sent", "stored"))
    assert (result.status, keys[32:]) == (0, keys[:32] + key + ORACLE._decaps_internal(dk, sent))
    shares = np.frombuffer(stored[8 : 8 + 2048], "<u2").reshape(2, -1)
    assert (shares.sum(axis=0) % 3329).tolist() == parts_of(dk)["s_hat"]


def test_it_does_not_compile_for_an_avr(library):
    assert "NO GUARANTEE" in (library.folder / "api.h").read_text()
    with pytest.raises(AssertionError, match="does not fit the RAM"):
        library.link(t.UNO("-fsyntax-only"))
