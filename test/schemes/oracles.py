"""The schemes as kyber-py and dilithium-py compute them, in the gadgets' terms."""

from dilithium_py.ml_dsa import ML_DSA_44, ML_DSA_65, ML_DSA_87
from kyber_py.ml_kem import ML_KEM_512, ML_KEM_768, ML_KEM_1024

KEMS = {"ml-kem-512": ML_KEM_512, "ml-kem-768": ML_KEM_768, "ml-kem-1024": ML_KEM_1024}
DSAS = {"ml-dsa-44": ML_DSA_44, "ml-dsa-65": ML_DSA_65, "ml-dsa-87": ML_DSA_87}


def parts_of(dk):
    """The arguments of ml_kem_decaps that a standard decapsulation key holds."""
    length = (len(dk) - 96) // 2
    bits = "".join(f"{byte:08b}"[::-1] for byte in dk[:length])
    s_hat = [int(bits[start : start + 12][::-1], 2) for start in range(0, len(bits), 12)]
    return {"s_hat": s_hat, "ek": list(dk[length:-64]), "h": list(dk[-64:-32]), "z": list(dk[-32:])}


def computed(built, masks="random", **inputs):
    """With byte strings as bytes."""
    outputs = built.compute({name: list(value) for name, value in inputs.items()}, masks)
    return {name: value if name == "s_hat" else bytes(value) for name, value in outputs.items()}


def tampered(ciphertext, chance):
    changed = bytearray(ciphertext)
    changed[chance.randrange(len(changed))] ^= 1 << chance.randrange(8)
    return bytes(changed)
