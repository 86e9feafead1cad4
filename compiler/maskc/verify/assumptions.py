"""What a verdict takes for granted, because no tool could check it or none does yet."""

from __future__ import annotations

from collections.abc import Iterator

from maskc.verify.prover import Verdict


def standing_assumptions(verdict: Verdict) -> Iterator[str]:
    """All but those that the source declares, and the places that the parts of the verdict list."""
    yield "random words are uniform and independent, and so are values drawn mod q, whose bias is at most 2^-40"
    if verdict["property"] == "probing":
        yield "the inputs are shared uniformly, and independently of each other"
    if not (binary := verdict["binary"]):
        yield "the code runs as the source reads: no two shares follow each other in a register or a latch"
        return
    lacking = f", which lacks {', '.join(binary['model_lacks'])} of the default" if binary["model_lacks"] else ""
    yield f"the chip leaks only as the model '{binary['model']}' says{lacking}"
    if "random_source" not in binary:
        yield f"the words of {binary['board']}'s maskc_rng_fill never meet; it was not checked"
    yield "no interrupt is taken, and r4 to r11 hold no share at the call"
