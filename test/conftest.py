import hashlib
import json
import signal
from dataclasses import dataclass

import pytest

from maskc.build.user_code import own_imports
from maskc.cli.main import main


def pytest_addoption(parser):
    parser.addoption("--vectors", metavar="FOLDER", help="NIST's cases, as ml-kem-keygen.json and its like")
    parser.addoption("--long", action="store_true", help="also run the tests marked long, and campaigns in full")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: runs only with --long, which is ./dev campaign")
    config.addinivalue_line("markers", "sampled(n): without --long, about one in n of its cases runs, always the same")
    # A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def is_long(item):
    sampled = item.get_closest_marker("sampled")
    number = int.from_bytes(hashlib.sha256(item.name.encode()).digest())
    return bool(item.get_closest_marker("long") or (sampled and number % sampled.args[0]))


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=list(filter(is_long, items)))
        items[:] = [item for item in items if not is_long(item)]


@pytest.fixture(autouse=True)
def forgotten_imports():
    """A source's neighbours would hide those of the next test's."""
    with own_imports():
        yield


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def maskc(capfd, tmp_path, monkeypatch):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MASKC_CACHE", str(tmp_path / "cache"))

    def run(*words):
        status = main([str(word) for word in words])
        outcome = Outcome(status, *capfd.readouterr())
        assert "error: a fault of maskc" not in outcome.err, outcome.err
        return outcome

    return run
