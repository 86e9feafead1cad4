"""return, break, continue and exceptions in the block of a when() or a loop()."""

import pytest

from maskc.errors import MaskcError
from support.flow import assert_computes, assert_refused, traced

JUMP = "return, break and continue cannot leave the branch"
LEFT = "must run to its end"

REFUSED = {
    "return": ("with when(p):\n    return 1  # here", JUMP),
    "return of a value": ("with when(p):\n    v.value = 1\n    return p + 1  # here", JUMP),
    "return from otherwise": ("with when(p):\n    pass\nwith otherwise():\n    return p  # here", JUMP),
    "return from a helper": ("def g():\n    with when(p):\n        return  # here\n    v.value = 1\ng()", JUMP),
    "return past a domain": ("with when(p), domain():\n    return p  # here", JUMP),
    "return under a false constant": ("with when(0):\n    return p  # here", JUMP),
    "continue": ("for i in loop(4):\n    with when(i & 1):\n        continue  # here\n    v.value += i", JUMP),
    "continue from an inner block": (
        """
        for k in range(4):
            with when(p):
                with when(p & 1):
                    continue  # here
                v.value += k
        """,
        JUMP,
    ),
    "break": ("for k in range(4):\n    with when(p == k):\n        break  # here", JUMP),
    "break from while": ("while True:\n    with when(p):\n        break  # here", JUMP),
    "through a context manager": (
        """
        from contextlib import contextmanager
        @contextmanager
        def unless(condition):
            with when(condition == 0):
                yield
        ---
        with unless(p):
            return 1  # here
        """,
        JUMP,
    ),
    "through a class": (
        """
        class If:
            def __init__(self, condition):
                self.inner = when(condition)
            def __enter__(self):
                self.inner.__enter__()
            def __exit__(self, *error):
                self.inner.__exit__(*error)
        ---
        with If(p):
            return 1  # here
        """,
        JUMP,
    ),
    "through an ExitStack": (
        """
        from contextlib import ExitStack
        ---
        with ExitStack() as stack:
            stack.enter_context(when(p))
            return 1  # here
        """,
        JUMP,
    ),
    "through a decorator": (
        """
        from contextlib import contextmanager
        @contextmanager
        def unless(condition):
            with when(condition == 0):
                yield
        ---
        v.value = unless(p)(lambda: 1)()  # here
        """,
        JUMP,
    ),
    "entered by hand": (
        "branch = when(p)\nbranch.__enter__()  # here\nbranch.__exit__(None, None, None)",
        "one 'with' statement",
    ),
    "caught exception": (
        "try:\n    with when(p):  # here\n        raise KeyError\nexcept KeyError:\n    v.value = 1",
        LEFT,
    ),
    "caught exception in a loop": (
        "try:\n    for i in loop(p):  # here\n        raise KeyError\nexcept KeyError:\n    v.value = 1",
        LEFT,
    ),
    "caught exception in a domain": (
        "try:\n    with domain():  # here\n        raise KeyError\nexcept KeyError:\n    pass",
        LEFT,
    ),
    "break from a loop": ("for i in loop(4):  # here\n    break\nelse:\n    v.value = 1", LEFT),
    "return from a loop": ("for i in loop(p):  # here\n    return p", LEFT),
    "break from a generator's branch": (
        """
        def maybe(condition):
            with when(condition):
                yield 5
        ---
        for k in maybe(p):  # here
            break
        """,
        LEFT,
    ),
    "break from the library's loop": (
        "from maskc.gadgets.keccak_lanes import lanes\n---\nfor lane in lanes(25):  # here\n    break",
        LEFT,
    ),
}

LEGAL = {
    "continue at the end": (
        "for i in loop(4):\n    with when(i & 1):\n        v.value += i\n        continue",
        lambda p: 4,
    ),
    "continue that Python decides": (
        "for i in loop(4):\n    v.value += i\n    if len(x) == 2:\n        continue\n    v.value += 100",
        lambda p: 6,
    ),
    "break inside the block": (
        "with when(p):\n    for k in range(9):\n        if k == 3:\n            break\n        v.value += k",
        lambda p: 3 * (p != 0),
    ),
    "return inside a helper": ("def g():\n    return 7\nwith when(p):\n    v.value = g()", lambda p: 7 * (p != 0)),
    "exception caught inside": (
        "with when(p):\n    try:\n        raise KeyError\n    except KeyError:\n        v.value = 2",
        lambda p: 2 * (p != 0),
    ),
    "return under a true constant": ("with when(True):\n    v.value = p + 1\n    return 8", lambda p: 8),
    "return from a domain": ("with domain():\n    return p + 1", lambda p: p + 1),
    "else of a loop": ("for i in loop(p):\n    v.value += 1\nelse:\n    v.value += 10", lambda p: p + 10),
    "context manager": (
        """
        from contextlib import contextmanager
        @contextmanager
        def unless(condition):
            with when(condition == 0):
                yield
        ---
        with unless(p):
            k = 4
            v.value = k
        """,
        lambda p: 4 * (p == 0),
    ),
    "ExitStack": (
        """
        from contextlib import ExitStack
        ---
        with ExitStack() as stack:
            for bit in (1, 2):
                stack.enter_context(when(p & bit))
            v.value = 1
        """,
        lambda p: int(p & 3 == 3),
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_jump_out_of_a_block_is_refused(tmp_path, name):
    assert_refused(tmp_path, *REFUSED[name])


@pytest.mark.parametrize("name", LEGAL)
def test_a_jump_that_skips_nothing_at_run_time_is_legal(tmp_path, name):
    assert_computes(tmp_path, *LEGAL[name])


def test_a_source_without_text_is_checked(tmp_path):
    text = "exec('def g(p):\\n with when(p): return 1\\n return 2', globals())\n---\nreturn g(p)"
    with pytest.raises(MaskcError, match=JUMP) as refusal:
        traced(tmp_path, text)
    assert (refusal.value.place.file, refusal.value.place.line) == ("<string>", 2)
