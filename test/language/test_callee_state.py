"""A gadget that is called twice, and reads or changes Python's state."""

import pytest

from support.flow import assert_computes, assert_refused, traced

REFUSED = {
    "under when": (
        """
        n = 0
        @gadget()
        def g(a: Int) -> Int:
            global n
            n += 1
            return a + n
        ---
        with when(p):  # here
            v.value = g(p)
        return g(v.value)
        """,
        "'n' changes under when",
    ),
    "in a loop": (
        """
        n = 0
        @gadget()
        def g(a: Int) -> Int:
            global n
            n += 1
            return a + n
        ---
        for i in loop(4):  # here
            v.value += g(p)
        """,
        "'n' changes from one iteration",
    ),
}

LEGAL = {
    "it changes a global": (
        """
        n = 0
        @gadget()
        def g(a: Int) -> Int:
            global n
            n += 1
            return a + n
        ---
        return g(g(g(p)))
        """,
        lambda p: p + 6,
    ),
    "its change is undone": (
        """
        n = 0
        @gadget()
        def g(a: Int) -> Int:
            global n
            n += 1
            return a + n
        ---
        global n
        a = g(p)
        n = 0
        return g(a) + n
        """,
        lambda p: p + 3,
    ),
    "the caller changes a list": (
        """
        STEP = [0]
        @gadget()
        def inner(a: Int) -> Int:
            return a + STEP[0]
        @gadget()
        def g(a: Int) -> Int:
            return inner(a)
        ---
        for STEP[0] in (1, 2, 1):
            p = g(p)
        return p
        """,
        lambda p: p + 4,
    ),
    "only its nesting differs": (
        """
        INSIDE = [False]
        @gadget()
        def g(a: Int) -> Int:
            seen, test = array(Public(32), 1), a != 0
            if not INSIDE[0]:
                seen[0] = 1
            with when(test):
                if INSIDE[0]:
                    seen[0] = 1
            return seen[0]
        ---
        first = g(p)
        INSIDE[0] = True
        return first + g(p)
        """,
        lambda p: 1 + (p != 0),
    ),
    "it fills a table of its own once": (
        """
        KNOWN = {}
        @gadget()
        def g(a: Int) -> Int:
            return a + KNOWN.setdefault('step', 3)
        ---
        for i in loop(4):
            v.value = g(v.value)
        """,
        lambda p: 12,
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_callees_change_counts_as_the_blocks(tmp_path, name):
    assert_refused(tmp_path, *REFUSED[name])


@pytest.mark.parametrize("name", LEGAL)
def test_each_call_sees_the_state_of_its_time(tmp_path, name):
    assert_computes(tmp_path, *LEGAL[name])


def test_the_same_code_is_one_function(tmp_path):
    text = "L = []\n@gadget()\ndef g(a: Int) -> Int:\n    L.append(0)\n    return a\n---\nreturn g(g(p)) + len(L)"
    assert traced(tmp_path, text).module.code.count('"func.func"') == 2
