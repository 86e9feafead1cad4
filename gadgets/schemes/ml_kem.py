"""ML-KEM, as in NIST's FIPS 203, sections 5 and 6. Only ek and the ciphertext are ever declassified."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

from maskc import (
    PINI,
    Array,
    ArrayOf,
    Bool,
    Int,
    ModQ,
    Public,
    Secret,
    Shuffle,
    UInt,
    Variable,
    declassify,
    gadget,
    loop,
    refresh,
    select,
    unmasked,
)
from maskc.gadgets.keccak import Sponge, sha3
from maskc.gadgets.ntt import Masks, N, intt, ntt
from maskc.gadgets.schemes import kem_reference
from maskc.gadgets.schemes.bytes import Position, copy, pack, part_of, public_bytes, publish, secret_bytes
from maskc.gadgets.schemes.kem_parameters import SETS, Parameters, Q, Scheme
from maskc.gadgets.schemes.kem_polynomials import (
    Seed,
    add,
    add_message,
    byte_decode,
    compresses_to,
    decompress,
    message_of,
    multiply_add,
    polynomials,
    public_polynomial,
    publish_compressed,
    sample_cbd,
    sample_ntt,
)

G, J = Sponge.sha3(512), Sponge.shake(256)

_EK = partial(ArrayOf, Public(8), lambda scheme: SETS[scheme].ek_bytes)
_CIPHERTEXT = partial(ArrayOf, Public(8), lambda scheme: SETS[scheme].ciphertext_bytes)
_VECTOR = partial(ArrayOf, ModQ(Q), lambda scheme: SETS[scheme].k * N)
EncapsulationKey = Annotated[Array[Int], _EK()]
NewKey = Annotated[Array[Secret], ArrayOf(Bool(8), 32, "out")]
NewVector = Annotated[Array[Secret], _VECTOR("out")]


def noise_transform(seed: Array[Secret], nonce: Position, eta: int, protection: dict[str, Any]) -> Array[Secret]:
    f, f_hat = polynomials(), polynomials()
    sample_cbd(f, seed, nonce, eta=eta)
    ntt(f_hat, f, **protection)
    return f_hat


def encrypt(
    ek: Array[Int], m: Array[Secret], r: Array[Secret], p: Parameters, protection: dict[str, Any]
) -> Iterator[tuple[Array[Secret], Position, int]]:
    """Algorithm 14. Loops over the uncompressed polynomials of u and v, with their offsets in c and their d."""
    rho, y_hat = public_bytes(32), polynomials(p.k)
    copy(rho, 0, ek, 384 * p.k, 32)
    for i in loop(p.k):
        copy(y_hat, i * N, noise_transform(r, i, p.eta1, protection), 0, N)

    def with_noise(f_hat: Array[Secret], nonce: Position) -> Array[Secret]:
        f, e = polynomials(), polynomials()
        intt(f, f_hat, **protection)
        sample_cbd(e, r, nonce, eta=p.eta2)
        add(f, e)
        return f

    for i in loop(p.k):
        u_hat, a = polynomials(), public_polynomial()
        for j in loop(p.k):
            sample_ntt(a, rho, j, i)
            multiply_add(u_hat, y_hat, j, a)
        yield with_noise(u_hat, p.k + i), 32 * p.du * i, p.du
    v_hat = polynomials()
    for j in loop(p.k):
        multiply_add(v_hat, y_hat, j, byte_decode(ek, 384 * j, 12))
    v = with_noise(v_hat, 2 * p.k)
    add_message(v, m)
    yield v, 32 * p.du * p.k, p.dv


def decrypt(s_hat: Array[Secret], c: Array[Int], p: Parameters, protection: dict[str, Any]) -> Array[Secret]:
    """Algorithm 15."""
    product_hat, w = polynomials(), polynomials()
    for j in loop(p.k):
        u_hat = public_polynomial()
        unmasked(ntt)(u_hat, decompress(byte_decode(c, 32 * p.du * j, p.du), p.du))
        multiply_add(product_hat, s_hat, j, u_hat)
    intt(w, product_hat, **protection)
    v = decompress(byte_decode(c, 32 * p.du * p.k, p.dv), p.dv)
    for i in loop(N):
        w[i] = v[i] - w[i]
    return message_of(w)


@gadget(claims=PINI, reference=kem_reference.keygen)
def ml_kem_keygen(
    ek: Annotated[Array[Int], _EK("out")],
    s_hat: NewVector,
    d: Seed,
    *,
    scheme: Scheme = "ml-kem-768",
    masks: Masks = "none",
    shuffle: Shuffle = "none",
) -> None:
    """ML-KEM.KeyGen_internal. The rest of the decapsulation key is ek, H(ek) and a random z.

    NIST, FIPS 203, Algorithms 13 and 16. See [ML-KEM and ML-DSA](schemes.md).

    Randomness: that of its parts, which `maskc bench` counts.
    """
    p, protection = SETS[scheme], {"masks": masks, "shuffle": shuffle}
    rho_sigma, rho = secret_bytes(64), public_bytes(32)
    G.hash(rho_sigma, [d], p.k)
    publish(rho, rho_sigma, 0, 32)
    sigma = part_of(rho_sigma, 32, 32)
    for i in loop(p.k):
        copy(s_hat, i * N, noise_transform(sigma, i, p.eta1, protection), 0, N)
    for i in loop(p.k):
        t_hat, a = noise_transform(sigma, p.k + i, p.eta1, protection), public_polynomial()
        for j in loop(p.k):
            sample_ntt(a, rho, i, j)
            multiply_add(t_hat, s_hat, j, a)
        pack(ek, 384 * i, 12, lambda at, t_hat=t_hat: declassify(t_hat[at]))  # type: ignore[misc]
    copy(ek, 384 * p.k, rho, 0, 32)


@gadget(claims=PINI, reference=kem_reference.encaps)
def ml_kem_encaps(
    key: NewKey,
    ciphertext: Annotated[Array[Int], _CIPHERTEXT("out")],
    ek: EncapsulationKey,
    m: Seed,
    *,
    scheme: Scheme = "ml-kem-768",
    masks: Masks = "none",
    shuffle: Shuffle = "none",
) -> None:
    """ML-KEM.Encaps_internal.

    NIST, FIPS 203, Algorithm 17. See [ML-KEM and ML-DSA](schemes.md).

    Randomness: that of its parts, which `maskc bench` counts.
    """
    h, key_r = public_bytes(32), secret_bytes(64)
    unmasked(sha3)(h, ek, strength=256)
    G.hash(key_r, [m, h])
    for f, start, d in encrypt(ek, m, part_of(key_r, 32, 32), SETS[scheme], {"masks": masks, "shuffle": shuffle}):
        compressed = public_polynomial()
        publish_compressed(compressed, f, d=d)
        pack(ciphertext, start, d, compressed.__getitem__)
    copy(key, 0, key_r, 0, 32)


@gadget(claims=PINI, reference=kem_reference.decaps, sample=kem_reference.valid_decapsulation)
def ml_kem_decaps(
    key: NewKey,
    ciphertext: Annotated[Array[Int], _CIPHERTEXT()],
    s_hat: Annotated[Array[Secret], _VECTOR("inout", kept=True)],
    z: Annotated[Array[Secret], ArrayOf(Bool(8), 32, "inout", kept=True)],
    ek: EncapsulationKey,
    h: Annotated[Array[Int], ArrayOf(Public(8), 32)],
    *,
    scheme: Scheme = "ml-kem-768",
    masks: Masks = "none",
    shuffle: Shuffle = "none",
) -> None:
    """ML-KEM.Decaps_internal, which declassifies nothing.

    It refreshes s_hat and z in place. Unlike other outputs they are not zeroed if the call fails, so the key survives.

    NIST, FIPS 203, Algorithm 18. See [ML-KEM and ML-DSA](schemes.md).

    Randomness: that of its parts, which `maskc bench` counts.
    """
    p, protection = SETS[scheme], {"masks": masks, "shuffle": shuffle}
    for stored in (s_hat, z.packed(32)):
        for i in loop(len(stored)):
            stored[i] = refresh(stored[i])
    m, key_r, rejection = decrypt(s_hat, ciphertext, p, protection), secret_bytes(64), secret_bytes(32)
    G.hash(key_r, [m, h])
    J.hash(rejection, [z, ciphertext])
    equal = Variable(Secret(1, UInt(1)))
    for f, start, d in encrypt(ek, m, part_of(key_r, 32, 32), p, protection):
        equal.value &= compresses_to(f, byte_decode(ciphertext, start, d), d=d)
    for i in loop(8):
        key.packed(32)[i] = select(equal.value, key_r.packed(32)[i], rejection.packed(32)[i])
