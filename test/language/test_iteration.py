"""What may take the items of a loop(), or of a generator that yields inside a block."""

import pytest

from support.flow import assert_computes, assert_refused

PLAIN = "only a plain 'for' statement"

REFUSED = {
    "zip": ("for i, k in zip(loop(4), [1, 1, 2, 2]):  # here\n    v.value += k", PLAIN),
    "enumerate": ("for k, i in enumerate(loop(4)):  # here\n    v.value += k >> 1", PLAIN),
    "zip from a helper": (
        """
        def pairs():
            return zip(loop(4), [1, 1, 2, 2])
        for i, k in pairs():  # here
            v.value += k
        """,
        PLAIN,
    ),
    "list": ("v.value = len(list(loop(4)))  # here", PLAIN),
    "sum": ("v.value = sum(1 for i in loop(4))  # here", PLAIN),
    "next": ("next(iter(loop(4)))  # here", PLAIN),
    "unpacking": ("a, b = loop(2)  # here", PLAIN),
    "list comprehension": ("v.value = len([0 for i in loop(4)])  # here", PLAIN),
    "inner for of a comprehension": ("v.value = len({k: 0 for k in range(2) for i in loop(p)})  # here", PLAIN),
    "reversed": ("for i in reversed(loop(4)):  # here\n    pass", "only counts up"),
    "zip of a generator": (
        """
        def twice(n):
            for i in loop(n):
                yield i
                yield i + 1
        ---
        for i, k in zip(twice(4), [1] * 7 + [2]):  # here
            v.value += k
        """,
        PLAIN,
    ),
    "enumerate of a generator expression": ("for k, i in enumerate(i for i in loop(4)):  # here\n    pass", PLAIN),
    "zip of the library's generator": (
        """
        from maskc.gadgets.keccak_lanes import lanes
        ---
        for lane, k in zip(lanes(25), range(25)):  # here
            pass
        """,
        PLAIN,
    ),
    "yield from a zip": (
        """
        def pairs():
            yield from zip(loop(4), [1, 1, 2, 2])  # here
        for i, k in pairs():
            v.value += k
        """,
        PLAIN,
    ),
    "list of a generator that branches": (
        """
        def maybe(condition):
            with when(condition):
                yield 5
        ---
        v.value = len(list(maybe(p)))  # here
        """,
        PLAIN,
    ),
    "counting the items of a generator": (
        """
        def twice(n):
            for i in loop(n):
                yield i
                yield i + 1
        ---
        n = 0
        for i in twice(4):  # here
            n += 1
        return n
        """,
        "'n' changes",
    ),
    "the item of a branch, after it": (
        """
        def maybe(condition):
            with when(condition):
                yield 5
        ---
        k = 0
        for k in maybe(p):  # here
            pass
        return k
        """,
        "'k' changes under when",
    ),
    "state in the generator": (
        """
        def numbers():
            n = 0
            for i in loop(4):
                yield n >> 1
                n += 1
        for k in numbers():  # here
            v.value += k
        """,
        "'n' changes",
    ),
}

LEGAL = {
    "used twice": (
        "steps = loop(p)\nfor i in steps:\n    v.value += 1\nfor i in steps:\n    v.value += 1",
        lambda p: 2 * p,
    ),
    "nested in itself": (
        "steps = loop(p)\nfor i in steps:\n    for j in steps:\n        v.value += 1",
        lambda p: p * p,
    ),
    "generator": (
        """
        def twice(n):
            for i in loop(n):
                yield i
                yield i + 1
        ---
        for i in twice(p):
            v.value += i
        """,
        lambda p: p * p,
    ),
    "a numbered list of generators": (
        """
        def twice(n):
            for i in loop(n):
                yield i
                yield i + 1
        ---
        for k, numbers in enumerate([twice(p), twice(p)], 1):
            for i in numbers:
                v.value += k * i
        """,
        lambda p: 3 * p * p,
    ),
    "generator that branches": (
        """
        def maybe(condition):
            with when(condition):
                yield 5
        ---
        for k in maybe(p):
            v.value += k
        """,
        lambda p: 5 * (p != 0),
    ),
    "yield from": (
        """
        def both():
            yield from loop(p)
            yield from (i for i in loop(p))
        for i in both():
            v.value += i
        """,
        lambda p: 2 * sum(range(p)),
    ),
    "generator expression": ("for k in (k for i in loop(p) for k in range(3)):\n    v.value += k", lambda p: 3 * p),
    "comprehension in the body": ("for i in loop(p):\n    v.value += sum([k for k in range(3)])", lambda p: 3 * p),
    "whole blocks between the items of a generator": (
        """
        def counts():
            for k in range(2):
                n = Variable(0)
                for i in loop(p):
                    n.value += 1
                yield n.value
        return sum(counts())
        """,
        lambda p: 2 * p,
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_only_a_for_statement_takes_the_items(tmp_path, name):
    assert_refused(tmp_path, *REFUSED[name])


@pytest.mark.parametrize("name", LEGAL)
def test_a_for_statement_has_pythons_meaning(tmp_path, name):
    assert_computes(tmp_path, *LEGAL[name])
