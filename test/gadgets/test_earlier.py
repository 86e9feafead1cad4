"""A folder that an earlier release built is verified against the source as it was then."""

from dataclasses import replace

import pytest

from maskc.build.options import Options
from maskc.build.program import Program
from maskc.manifest import Manifest

# From the manifests that the release wrote.
DIGESTS = {
    ("a2b.one_hot", 2): "b0e92f6c8562f343802956c58a66e0d4cf16e85e7aad58048b6ffd5de8996060",
    ("keccak_f1600", 1): "e8252aa0de571e2c9371885c3673aa8976263aa6726ab801265ed0e664237ce5",
    ("ml_kem_decaps", 1): "7c4eeaf508b0b4d4e02e54cb2a75b20d4d6506f2b06e2434fdd5e40788099696",
    ("a2b.dual_lookup", 1): "83a561a067101aa8a86019e82b1bba469c9585350dee337d77727c777ee29714",
    ("cbd.sliced", 1): "320a4c1104b4fb6da1777810e35bf159815514f62ef28871bfb3b06daf872358",
    ("compare.one_hot", 1): "8260da552e905d4f10b0404c68818320b626272db032e668f4337f98b7cb2130",
}


@pytest.mark.parametrize(("name", "order"), DIGESTS)
def test_a_released_source_is_found_by_its_digest(name, order):
    assert Program.of(Options(source=name, order=order)).as_built(DIGESTS[name, order])


@pytest.mark.parametrize(("digest", "status"), [(DIGESTS["a2b.one_hot", 2], 0), (DIGESTS["keccak_f1600", 1], 2)])
def test_verify_takes_such_a_digest_and_no_other(maskc, tmp_path, digest, status):
    maskc("build", "a2b.one_hot", "--order", 2, "-o", ".")
    replace(Manifest.read(tmp_path), source_digest=digest).write(tmp_path)
    assert maskc("verify", tmp_path).status == status
