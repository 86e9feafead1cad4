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
    declassify,
    gadget,
    loop,
    refresh,
    select,
    unmasked,
)
from maskc.gadgets.arrays import copy, public_bytes, publish, secret_bytes
from maskc.gadgets.keccak import Sponge, sha3
from maskc.gadgets.ntt import Masks, N, intt, ntt
from maskc.gadgets.schemes import kem_reference
from maskc.gadgets.schemes.bytes import Position, pack, part_of, polynomial_of, unpacked
from maskc.gadgets.schemes.kem_comparison import LANES, find_mismatches, is_clean, with_message
from maskc.gadgets.schemes.kem_noise import add_message, coins_of, sample_cbd, weights_of
from maskc.gadgets.schemes.kem_parameters import SETS, Parameters, Q, Scheme
from maskc.gadgets.schemes.kem_polynomials import (
    Seed,
    add,
    decompress,
    inner_product,
    message_of,
    polynomials,
    public_polynomials,
    publish_compressed,
    times_matrix,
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
    ek: Array[Int], r: Array[Secret], p: Parameters, protection: dict[str, Any]
) -> Iterator[tuple[Array[Secret], Position, Position, int]]:
    """Algorithm 14, up to the noise and the message, which are left to the caller.

    Loops over the polynomials of u and v, with the nonces of their noise, their offsets in c, and their d.
    """
    rho, y_hat = public_bytes(32), polynomials(p.k)
    copy(rho, ek[-32:])
    for i in loop(p.k):
        copy(polynomial_of(y_hat, i), noise_transform(r, i, p.eta1, protection))
    for i in loop(p.k):
        u = polynomials()
        intt(u, times_matrix(y_hat, rho, i, transposed=True), **protection)
        yield u, p.k + i, 32 * p.du * i, p.du
    t_hat, v_hat, v = public_polynomials(p.k), polynomials(), polynomials()
    # These numbers are not reduced, since a product with a secret does that.
    for j in loop(p.k):
        for i, number in unpacked(ek, 384 * j, 12):
            t_hat[j * N + i] = number
    inner_product(v_hat, y_hat, t_hat)
    intt(v, v_hat, **protection)
    yield v, 2 * p.k, 32 * p.du * p.k, p.dv


def decrypt(s_hat: Array[Secret], c: Array[Int], p: Parameters, protection: dict[str, Any]) -> Array[Secret]:
    """Algorithm 15."""
    u_hat, product_hat, w = public_polynomials(p.k), polynomials(), polynomials()
    for j in loop(p.k):
        own = public_polynomials()
        unmasked(ntt)(own, decompress(c, 32 * p.du * j, p.du))
        copy(polynomial_of(u_hat, j), own)
    inner_product(product_hat, s_hat, u_hat)
    intt(w, product_hat, **protection)
    v = decompress(c, 32 * p.du * p.k, p.dv)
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
    publish(rho, rho_sigma)
    sigma = part_of(rho_sigma, 32, 32)
    for i in loop(p.k):
        copy(polynomial_of(s_hat, i), noise_transform(sigma, i, p.eta1, protection))
    for i in loop(p.k):
        t_hat = noise_transform(sigma, p.k + i, p.eta1, protection)
        add(t_hat, times_matrix(s_hat, rho, i))
        pack(ek, 384 * i, 12, lambda at, t_hat=t_hat: declassify(t_hat[at]))  # type: ignore[misc]
    copy(ek[-32:], rho)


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
    p, r = SETS[scheme], part_of(key_r, 32, 32)
    for f, nonce, start, d in encrypt(ek, r, p, {"masks": masks, "shuffle": shuffle}):
        e, compressed = polynomials(), public_polynomials()
        sample_cbd(e, r, nonce, eta=p.eta2)
        add(f, e)
        if d == p.dv:
            add_message(f, m)
        publish_compressed(compressed, f, d=d)
        pack(ciphertext, start, d, compressed.__getitem__)
    copy(key, key_r[:32])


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
    found, r = secret_bytes(LANES), part_of(key_r, 32, 32)
    for f, nonce, start, d in encrypt(ek, r, p, protection):
        noise = weights_of(coins_of(r, nonce, p.eta2), p.eta2)
        added = with_message(noise, m) if d == p.dv else noise
        find_mismatches(found, f, added, ciphertext[start : start + 32 * d], d=d)
    equal = is_clean(found)
    for i in loop(8):
        key.packed(32)[i] = select(equal, key_r.packed(32)[i], rejection.packed(32)[i])
