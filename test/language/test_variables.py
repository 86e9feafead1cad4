"""A Variable belongs to the block that made it."""

import pytest

from support.flow import assert_computes, assert_refused

REFUSED = {
    "after its loop": (
        "for i in loop(2):\n    w = Variable(p)\nwith when(p):\n    w.value = 1  # here",
        "made in the loop",
    ),
    "after its branch": ("with when(p):\n    w = Variable(p)\nreturn w.value  # here", "made in the branch"),
    "another attribute": ("v.count = 1  # here", "no attribute 'count'"),
    "in another gadget": ("@gadget()\ndef g() -> None:\n    v.value = 1  # here\ng()", "pass its value as an argument"),
    "in the function of sharewise": (
        "def g(share):\n    v.value += 1  # here\n    return share\nsharewise(g, x)",
        "assign this Variable outside",
    ),
    "with a value that has ended": (
        "with when(p):\n    t = x ^ 1\nw = Variable(t)\nwith when(p):\n    w.value = x  # here",
        "which has ended",
    ),
}

LEGAL = {
    "after its domain": (
        "with domain():\n    w = Variable(p)\nwith when(p == 0):\n    w.value = 9\nreturn w.value",
        lambda p: p or 9,
    ),
    "a comparison that a branch replaces": (
        """
        flag = Variable(p == 1)
        with when(p & 2):
            flag.value = 1
        with when(flag.value):
            v.value = 1
        """,
        lambda p: int(p == 1 or p & 2 != 0),
    ),
    "a comparison that a loop replaces": (
        """
        flag = Variable(p != 0)
        for i in loop(3):
            with when(flag.value):
                v.value += 1
            flag.value = 0
        """,
        lambda p: int(p != 0),
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_variable_that_no_block_would_carry_is_refused(tmp_path, name):
    assert_refused(tmp_path, *REFUSED[name])


@pytest.mark.parametrize("name", LEGAL)
def test_a_variable_has_its_latest_value(tmp_path, name):
    assert_computes(tmp_path, *LEGAL[name])
