"""Parsed data is taken as it is typed, or refused in one message."""

import re
import subprocess
import sys
from dataclasses import dataclass
from typing import Annotated, Literal

import pytest

from maskc.errors import MaskcError, Place
from maskc.schemas import Parsed, validate


@dataclass
class Part(Parsed):
    size: int
    side: Literal["left", "right"] | None = None


@dataclass
class Whole(Parsed):
    parts: Annotated[tuple[Part, ...], Parsed] = ()
    names: list[str] | None = None
    weight: float = 0.0
    count: int | str = 0
    sealed: bool = False


def test_tables_become_dataclasses_and_a_name_may_be_any_path():
    given = {"parts": [{"size": 2**64, "side": None}], "names": ["\udcff"], "weight": 2}
    assert validate(Whole, given) == Whole((Part(2**64),), ["\udcff"], 2.0)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "it must be a table, but is []"),
        ({"wieght": 1}, "unknown key 'wieght'; did you mean 'weight'?"),
        ({"\ud800": 1}, r"\ud800"),
        ({"parts": [{}]}, "the key 'size' is missing"),
        ({"parts": [{"size": 1, "sid": 1}]}, "unknown key 'sid'; did you mean 'side'?"),
        ({"parts": [{"size": 1, "side": "lfet"}]}, "unknown side 'lfet'; did you mean 'left'?"),
        ({"parts": [{"size": 1, "side": "\ud800"}]}, "unknown side"),
        *(({"parts": [{"size": n}]}, f"'size' must be an integer, but is {n!r}") for n in ("1", 1.0, True, None)),
        *(({"parts": parts}, f"'parts' must be a list, but is {parts!r}") for parts in ("", {})),
        ({"parts": [3]}, "an item of 'parts' must be a table, but is 3"),
        ({"names": ["a", 1]}, "an item of 'names' must be a string, but is 1"),
        ({"weight": True}, "'weight' must be a number, but is True"),
        ({"weight": 10**400}, "'weight' must be a number"),
        ({"count": 1.5}, "'count' must be an integer or a string, but is 1.5"),
        ({"sealed": 1}, "'sealed' must be true or false, but is 1"),
    ],
)
def test_nothing_is_coerced(given, message):
    with pytest.raises(MaskcError, match=re.escape(message)):
        validate(Whole, given)


def test_an_error_is_at_its_key():
    with pytest.raises(MaskcError, match=r"^f:4: error: 'size'"):
        validate(Whole, {"parts": [{"size": ""}]}, lambda key: Place("f", {"size": 4}[key]))


def test_a_build_that_reads_no_data_of_the_users_does_not_load_pydantic(tmp_path):
    code = "import sys; from maskc.cli.main import main; main(['build', 'refresh', '-o', 'out']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path).stdout.split()
    assert ("built" in loaded, "pydantic" in loaded) == (True, False)
