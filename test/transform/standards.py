"""FIPS 203 and FIPS 204, as kyber-py and dilithium-py compute them."""

from dilithium_py.polynomials.polynomials import PolynomialRing as DsaRing
from kyber_py.polynomials.polynomials import PolynomialRing as KemRing

KEM, DSA = "ml-kem-768", "ml-dsa-65"
MASKS = ["none", 1, 2, 4, 8, 16, 32, 64, 128, 256, "random"]
SHUFFLES = ["none", "full", "group", "fine", "fine_bitwise"]

_RINGS = {"ml-kem": KemRing(), "ml-dsa": DsaRing()}


def modulus(scheme):
    return _RINGS[scheme[:6]].q


def expected(name, scheme, x, p=None):
    ring = _RINGS[scheme[:6]]
    if name == "ntt":
        result = ring(list(x)).to_ntt()
    elif name == "intt":
        result = ring(list(x), is_ntt=True).from_ntt()
    else:
        result = ring(list(x), is_ntt=True) * ring(list(p), is_ntt=True)
    return [value % ring.q for value in result.coeffs]


def hard_inputs(q, length, chance):
    """Those that make lazy sums grow, and random ones."""
    yield [q - 1] * length
    yield [0] * length
    for period in (1 << bit for bit in range(length.bit_length() - 1)):
        yield [(q - 1) * bool(position & period) for position in range(length)]
    yield [q // 2 + position % 2 for position in range(length)]
    yield [chance.choice([0, q // 2, q - 1]) for _ in range(length)]
    for _ in range(2):
        yield [chance.randrange(q) for _ in range(length)]
