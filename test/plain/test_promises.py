"""What a source promises and the compiler cannot see is listed in the verdict, or else is not believed."""

import pytest

from support.sources import marked_line, write_source

RESIDUE = "Annotated[Secret, ModQ(5)]"


def assumptions(maskc, path):
    return maskc("verify", path, "--source-only", "--json").json["assumes"]


@pytest.mark.parametrize(("bits", "reduced", "listed"), [(3, True, True), (2, True, False), (3, False, False)])
def test_a_value_that_is_taken_to_be_reduced(maskc, tmp_path, bits, reduced, listed):
    path = write_source(
        tmp_path,
        f"""
        @gadget(claims=PINI)
        def f(x: Annotated[Secret, UInt({bits})]) -> {RESIDUE}:
            return x.mod(5, reduced={reduced})  # here
        """,
    )
    expected = f"what is converted at source.py:{marked_line(path)} is below 5"
    assert assumptions(maskc, path) == (expected if listed else None)


def test_what_a_callee_assumes(maskc, tmp_path):
    path = write_source(
        tmp_path,
        """
        @gadget(claims=PINI, assumes="x is even")
        def half(x: B) -> B:
            return x >> 1

        @gadget(claims=PINI)
        def f(x: B) -> B:
            return half(half(x))
        """,
    )
    assert assumptions(maskc, f"{path}:f") == "in each call of half, x is even"


def test_a_sum_mod_q_of_words_that_may_be_larger_is_not_proved(maskc, tmp_path):
    (tmp_path / "sum.mlir").write_text("""
        func.func @f(%x: !mask.bool<32>) -> !mask.modq<3329> {
          %y = mask.sharewise %i (%a = %x : !mask.bool<32>) -> !mask.modq<3329> {
            %b = mask.word.add %a, %a mod 3329 : !mask.word<32>, !mask.word<32> -> !mask.word<12>
            mask.yield %b : !mask.word<12>
          }
          %z = mask.refresh sni %y : !mask.modq<3329>
          return %z : !mask.modq<3329>
        }""")
    assert maskc("verify", "sum.mlir", "--property", "sni", "--source-only").status == 3
