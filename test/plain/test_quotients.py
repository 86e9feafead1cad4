"""A reduction mod q by a rounded reciprocal is wrong first just below a multiple of q, at the top of its range."""

import pytest

from support.builds import TARGETS
from support.sources import write_source


@pytest.mark.parametrize("target", ["hardened", "host-c"])
@pytest.mark.parametrize("q", [3, 7, 19, 3329, 12289, 65537, 8380417, 2**30 + 3])
def test_remainders_at_the_borders(tmp_path, q, target):
    widths = [13, 16, 24, 27, 31, 32]
    text = f"""
        R = Annotated[Shares, ModQ({q})]
        @gadget()
        def f(x: Annotated[Shares, Bool(32)]) -> tuple[{", ".join("R" * len(widths))}]:
            return tuple(sharewise(lambda w: w.resize(bits).mod({q}), x, kind=ModQ) for bits in {widths})
    """
    multiples = [(2**bits // q - back) * q for bits in widths for back in range(3)] + [q, 2 * q]
    values = [(near + step) % 2**32 for near in multiples + [2**bits for bits in widths] for step in (-1, 0, 1)]
    built = TARGETS[target](tmp_path / "out", write_source(tmp_path, text), order=0, parameters={"count": len(values)})
    assert list(built.compute({"x": values}).values()) == [[value % 2**bits % q for value in values] for bits in widths]
