"""Python's own names and objects, where tracing runs a block another number of times than the gadget does."""

import pytest

from maskc.language import snapshot
from support.flow import assert_computes, assert_refused, traced

# Each makes a `step()` that has state, and returns a number.
STEPPERS = {
    "global": "n = 0\ndef step():\n    global n\n    n += 1\n    return n",
    "closure": "def make(n):\n  def step():\n    nonlocal n\n    return (n := n + 1)\n  return step\nstep = make(0)",
    "default": "def step(seen=[]):\n    seen.append(0)\n    return len(seen)",
    "function attribute": "def step():\n    step.n += 1\n    return step.n\nstep.n = 0",
    "class attribute": "class C:\n    n = 0\ndef step():\n    C.n += 1\n    return C.n",
    "slot": "class C:\n    __slots__ = ['n']\nc = C()\nc.n = 0\ndef step():\n    c.n += 1\n    return c.n",
    "method": "class C:\n    n = 0\n    def step(self):\n        self.n += 1\n        return self.n\nstep = C().step",
    "namespace": "import types\nc = types.SimpleNamespace(n=0)\ndef step():\n    c.n += 1\n    return c.n",
    "module": "import neighbour\ndef step():\n    neighbour.n += 1\n    return neighbour.n",
    "list": "step = list(range(9)).pop",
    "subclass of list": "class C(list): pass\nstep = C(range(9)).pop",
    "dictionary": "d = {}\ndef step():\n    return d.setdefault(len(d), len(d))",
    "Counter": "import collections\nc = collections.Counter()\ndef step():\n    c[0] += 1\n    return c[0]",
    "OrderedDict": "import collections\nd = collections.OrderedDict.fromkeys(range(9))\n"
    "step = lambda: d.move_to_end(k := next(iter(d))) or k",
    "set": "step = set(range(9)).pop",
    "deque": "import collections\nd = collections.deque(range(9))\ndef step():\n    d.rotate()\n    return d[0]",
    "bytearray": "step = bytearray(range(9)).pop",
    "array": "import array as arrays\nstep = arrays.array('I', range(9)).pop",
    "numpy": "import numpy\na = numpy.zeros(2, int)\ndef step():\n    a[0] += 1\n    return int(a[0])",
    "list iterator": "step = iter([1] * 9).__next__",
    "range iterator": "import functools\nstep = functools.partial(next, iter(range(9)))",
    "dictionary iterator": "step = iter(dict.fromkeys(range(9))).__next__",
    "count": "import itertools\nstep = itertools.count().__next__",
    "cycle": "import itertools\nstep = itertools.cycle([1, 1, 1, 2]).__next__",
    "map": "step = map(abs, range(9)).__next__",
    "generator": "def g():\n    for _ in range(9):\n        yield 1\nstep = g().__next__",
    "stream": "import io\ns = io.BytesIO(bytes(9))\nstep = lambda: s.read(1)[0]",
    "file": "s = open(__file__, 'rb')\nstep = lambda: s.read(1)[0]",
    "array iterator": "import array as arrays\nstep = iter(arrays.array('I', range(9))).__next__",
    "hash": "import hashlib\nh = hashlib.sha256()\nstep = lambda: h.update(b'a') or h.digest()[0]",
    "Random": "import random\nr = random.Random(1)\nstep = lambda: r.randrange(9)",
    "random": "import random\nstep = lambda: random.randrange(9)",
    "from random": "from random import getrandbits\nstep = lambda: getrandbits(3)",
    "numpy's random": "import numpy.random\nstep = lambda: int(numpy.random.randint(9))",
    "numpy's Generator": "import numpy\nr = numpy.random.default_rng(1)\nstep = lambda: int(r.integers(9))",
}

REFUSED = {
    "swap": ("a, b = p, p + 1\nwith when(p):  # here\n    a, b = b, a\nreturn a", "'a' changes under when"),
    "under otherwise": (
        "k = 0\nwith when(p):\n    pass\nwith otherwise():  # here\n    k = 1\nreturn k",
        "'k' changes under otherwise",
    ),
    "first assigned in the block": ("with when(p):  # here\n    k = 1\nreturn k", "'k' changes"),
    "the same value in two blocks": (
        "k = 0\nwith when(p & 1):  # here\n    k = 1\nwith when(p & 2):\n    k = 1\nreturn k",
        "'k' changes",
    ),
    "under a false constant": ("k = 0\nwith when(0):  # here\n    k = 1\nreturn k", "'k' changes"),
    "read in the next iteration": (
        "k = 0\nfor _ in range(2):\n    v.value += k\n    with when(p):  # here\n        k = 1",
        "'k' changes",
    ),
    "read by a handler": (
        """
        k = 0
        try:
            with when(p):  # here
                k = 1
            raise KeyError
        except KeyError:
            return k
        """,
        "'k' changes",
    ),
    "read by an earlier closure": ("k = 0\ng = lambda: k\nwith when(p):  # here\n    k = 1\nreturn g()", "'k' changes"),
    "read by eval": ("k = 0\nwith when(p):  # here\n    k = 1\nreturn eval('k')", "'k' changes"),
    "tested against None": ("t = None\nwith when(p):  # here\n    t = p + 1\nreturn int(t is None)", "'t' changes"),
    "an attribute that is only tested for": (
        "class C:\n    pass\nc = C()\nwith when(p):  # here\n    c.t = p + 1\nreturn int(hasattr(c, 't'))",
        "'c.t' changes",
    ),
    "what a cache holds": (
        """
        from functools import cache
        @cache
        def counter():
            return [0]
        ---
        counter()
        with when(p):  # here
            counter()[0] += 1
        return counter()[0]
        """,
        "changes under when",
    ),
    "an attribute of a gadget": ("f.k = 1\nwith when(p):  # here\n    f.k = 2\nreturn f.k", "'f' changes"),
    "another array": (
        """
        t = a = array(Public(8), 2)
        b = array(Public(8), 2)
        with when(p):  # here
            t = b
        return t[0]
        """,
        "'t' changes",
    ),
    "another table": (
        """
        t = table([0, 1])
        with when(p):  # here
            t = table([1, 0])
        return declassify(t[Secret(x).resize(1)])
        """,
        "'t' changes",
    ),
    "an equal list": (
        "a, b = [0], [0]\nt = a\nwith when(p):  # here\n    t = b\nt[0] = 1\nreturn a[0]",
        "changes under when",
    ),
    "the caller's list": (
        """
        def push(p, stack):
            with when(p):  # here
                stack.append(1)
        ---
        items = []
        push(p, items)
        return len(items)
        """,
        "'items' changes",
    ),
    "the list that is being iterated": (
        "items = [1, 2]\nfor k in items:\n    v.value += k\n    with when(p):  # here\n        items[1] = 5",
        "'items' changes",
    ),
    "an alias of a global": (
        """
        TABLE = [0]
        def get():
            return TABLE
        ---
        t = get()
        with when(p):  # here
            t[0] = 1
        return get()[0]
        """,
        "'TABLE' changes",
    ),
    "in a constructor": (
        """
        class C:
            def __init__(self, p):
                self.k = 0
                with when(p):  # here
                    self.k = 1
        ---
        return C(p).k
        """,
        "'self.k' changes",
    ),
    "in the library's block": (
        """
        from maskc.gadgets.schemes.sampling import blocks
        ---
        n = [0]
        def advance():
            n[0] += 1
        for _ in blocks(v, 2, advance):  # here
            pass
        return n[0]
        """,
        "'n' changes",
    ),
    "in a loop that may not run": ("k = 0\nfor i in loop(p):  # here\n    k = 1\nreturn k", "'k' changes in this loop"),
    "in a loop that does not run": (
        "k = 0\nfor i in loop(0):  # here\n    k = 1\nreturn k",
        "'k' changes in this loop",
    ),
    "seen only by a late iteration": (
        "k = 0\nfor i in loop(8):  # here\n    v.value += k >> 2\n    k += 1",
        "'k' changes from one iteration",
    ),
    "a traced value that arrives late": (
        "a = b = p\nfor i in loop(4):  # here\n    v.value += a\n    a, b = b, i",
        "changes from one iteration",
    ),
    "in an inner loop, from the second outer iteration on": (
        """
        step = 0
        for i in loop(3):
            k = 0
            for j in loop(3):  # here
                v.value += k
                k += step
            step = 1
        """,
        "'k' changes from one iteration",
    ),
    "in the function of sharewise": (
        "masks = iter([1, 2])\nsharewise(lambda share: share ^ next(masks), x)  # here",
        "sharewise changes 'masks'",
    ),
}

LEGAL = {
    "temporaries": (
        """
        with when(p & 1):
            t = [1, 2]
            v.value = sum(t)
        with otherwise():
            t = 9
            v.value = t
        """,
        lambda p: 3 if p & 1 else 9,
    ),
    "counters of Python loops": (
        """
        with when(p):
            for k in range(3):
                v.value += k
        v.value += sum([k for k in range(2)])
        for k in range(2):
            v.value += k
        """,
        lambda p: 3 * (p != 0) + 2,
    ),
    "a temporary that a comprehension reads": (
        "for i in loop(p):\n    k = 2\n    v.value += sum([k * j for j in range(3)])",
        lambda p: 6 * p,
    ),
    "assigned again before it is read": (
        "k = 0\nwith when(p):\n    k = 1\nwith domain():\n    k = 5\nreturn k",
        lambda p: 5,
    ),
    "changed and restored": (
        """
        stack = [1]
        with when(p):
            stack.append(2)
            v.value = stack.pop()
        return v.value + stack[0]
        """,
        lambda p: 1 + 2 * (p != 0),
    ),
    "an equal value": (
        "k, t = 1000, (1, [2])\nwith when(p):\n    k, t = int('1000'), (1, [2])\nreturn k + t[0]",
        lambda p: 1001,
    ),
    "a list that is not read again": (
        "items = [1, 2]\nwith when(p):\n    v.value = items.pop()",
        lambda p: 2 * (p != 0),
    ),
    "the same in every iteration": ("k = 0\nfor i in loop(4):\n    k = 7\nreturn k", lambda p: 7),
    "under a true constant": (
        "k = 0\nwith when(1):\n    k += 1\nwith when(0):\n    pass\nwith otherwise():\n    k += 2\nreturn k",
        lambda p: 3,
    ),
    "a scratch list": (
        "t = [None, None]\nfor i in loop(4):\n    t[0] = t[1] = i\n    v.value += t[0] + t[1]",
        lambda p: 12,
    ),
    "read only inside a loop that may not run": (
        """
        t = [0]
        for i in loop(p):
            for k in range(3):
                t[0] = i + k
            v.value += t[0] + k - 2
        """,
        lambda p: sum(range(p)) + 2 * p,
    ),
    "a scratch attribute": (
        """
        class C:
            k = 1
        ---
        c = C()
        for i in loop(p):
            c.t = i
            v.value += c.t
        return v.value + c.k
        """,
        lambda p: sum(range(p)) + 1,
    ),
    "caches": (
        """
        from functools import cache, cached_property, lru_cache
        @cache
        def three():
            return pair(1)[0] + pair(2)[0]
        @lru_cache(maxsize=1)
        def pair(k):
            return [k, k]
        pair(0)
        class C:
            @cached_property
            def four(self):
                return 4
        ---
        c = C()
        with when(p):
            v.value = three() + c.four
        return v.value + three() + c.four
        """,
        lambda p: 7 + 7 * (p != 0),
    ),
    "printing, logging and importing": (
        """
        import logging, sys
        LOG = logging.getLogger(__name__)
        ---
        with when(p):
            import colorsys, math
            print('tracing', file=sys.stderr)
            LOG.debug('tracing')
            v.value = math.isqrt(4)
        """,
        lambda p: 2 * (p != 0),
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_change_that_is_read_later_is_refused(tmp_path, name):
    assert_refused(tmp_path, *REFUSED[name])


@pytest.mark.parametrize("name", LEGAL)
def test_a_change_that_cannot_be_seen_is_legal(tmp_path, name):
    assert_computes(tmp_path, *LEGAL[name])


@pytest.mark.parametrize("header", ["with when(p)", "for i in loop(4)", "for i in loop(p)"])
@pytest.mark.parametrize("name", STEPPERS)
def test_state_is_found_wherever_it_is_kept(tmp_path, name, header):
    (tmp_path / "neighbour.py").write_text("n = 0")
    assert_refused(tmp_path, f"{STEPPERS[name]}\n---\n{header}:  # here\n    step()\nreturn step()", "' changes ")


@pytest.mark.parametrize("name", STEPPERS)
def test_state_that_a_block_only_holds_is_no_change(tmp_path, name):
    (tmp_path / "neighbour.py").write_text("n = 0")
    body = "step()\nfor i in loop(p):\n    v.value += callable(step)\nstep()"
    assert "scf.for" in traced(tmp_path, f"{STEPPERS[name]}\n---\n{body}").module.code


def test_a_block_does_not_look_at_what_it_cannot_reach(tmp_path, monkeypatch):
    """Or else the time of tracing would be the number of blocks times the size of the program's data."""
    read, contents_of = [], snapshot.contents_of
    monkeypatch.setattr(snapshot, "contents_of", lambda value: read.append(value) or contents_of(value))
    body = "rows = [[k] for k in range(1000)]\nfor k in range(50):\n    with when(p):\n        t = k\n"
    body += "        v.value += sum(t for _ in range(2))\nreturn len(rows)"
    traced(tmp_path, body)
    assert 0 < len(read) < 1000


@pytest.mark.parametrize("generator", ["(k ^ c for k in [1, 2])", "keys_of(lambda: c)", "nested()"])
def test_a_name_that_only_a_generator_reads(tmp_path, generator):
    text = f"""
    def keys_of(read):
        yield read()
    ---
    c = 0
    def nested():
        yield c
    keys = {generator}
    with when(p):  # here
        c = 16
    for k in keys:
        v.value += k
    """
    assert_refused(tmp_path, text, "'c' changes under when")


@pytest.mark.parametrize("value", ["x", "p", "x[0]", "Secret(x)", "array(Bool(8), 1)", "table([1])", "Table(8, 1)"])
def test_a_traced_value_takes_no_attribute(tmp_path, value):
    assert_refused(tmp_path, f"({value}).position = 0  # here", "position")
