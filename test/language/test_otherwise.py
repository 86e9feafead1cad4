"""Where when() and otherwise() may stand."""

import pytest

from support.flow import assert_computes, assert_refused

APART = "must come straight after"

REFUSED = {
    "after select": (
        "with when(p & 1):\n    pass\nk = select(p & 2, 3, 2)\nwith otherwise():  # here\n    pass",
        APART,
    ),
    "after require": ("require(p)\nwith otherwise():  # here\n    pass", APART),
    "after a helper": ("def g():\n    with when(p):\n        pass\ng()\nwith otherwise():  # here\n    pass", APART),
    "in a helper": ("def g():\n    with otherwise():  # here\n        pass\nwith when(p):\n    pass\ng()", APART),
    "after a wrapper": (
        """
        from contextlib import contextmanager
        @contextmanager
        def unless(condition):
            with when(condition == 0):
                yield
        ---
        with unless(p):
            pass
        with otherwise():  # here
            pass
        """,
        APART,
    ),
    "after an assignment": ("with when(p):\n    pass\nv.value = p\nwith otherwise():  # here\n    pass", APART),
    "after a Python loop": (
        "for k in range(2):\n    with when(p == k):\n        pass\nwith otherwise():  # here\n    pass",
        APART,
    ),
    "twice": ("with when(p):\n    pass\nwith otherwise():\n    pass\nwith otherwise():  # here\n    pass", APART),
    "inside its when": ("with when(p):\n    with otherwise():  # here\n        pass", APART),
    "kept for later": ("with when(p):\n    pass\nrest = otherwise()  # here\nwith rest:\n    pass", APART),
    "after two conditions": (
        "with when(p & 1), when(p & 2):\n    pass\nwith otherwise():  # here\n    pass",
        "which part",
    ),
    "never entered": ("when(p)  # here\nv.value = 1", "has no block"),
    "tested": ("if when(p):  # here\n    v.value = 1", "cannot test when"),
}

LEGAL = {
    "in a Python loop": (
        """
        for k in range(3):
            with when(p >> k & 1):
                v.value += 1
            # A comment is no statement.
            with otherwise():
                v.value += 16
        """,
        lambda p: sum(1 if p >> k & 1 else 16 for k in range(3)),
    ),
    "after a nested when": (
        "with when(p & 1):\n    with when(p & 2):\n        v.value = 1\nwith otherwise():\n    v.value = 2",
        lambda p: (1 if p & 2 else 0) if p & 1 else 2,
    ),
    "with a second condition": (
        "with when(p & 1):\n    v.value = 1\nwith otherwise(), when(p & 2):\n    v.value = 2",
        lambda p: 1 if p & 1 else p & 2,
    ),
    "through the module": (
        "import maskc\nwith maskc.when(p):\n    v.value = 1\nwith maskc.otherwise():\n    v.value = 2",
        lambda p: 1 if p else 2,
    ),
    "one when for two blocks": (
        "odd = when(p & 1)\nwith odd:\n    v.value += 1\nwith odd:\n    v.value += 1",
        lambda p: 2 * (p & 1),
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_misplaced_branch_is_refused(tmp_path, name):
    assert_refused(tmp_path, *REFUSED[name])


@pytest.mark.parametrize("name", LEGAL)
def test_otherwise_belongs_to_the_when_before_it(tmp_path, name):
    assert_computes(tmp_path, *LEGAL[name])
