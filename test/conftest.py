import json
from dataclasses import dataclass

import pytest

from maskc.cli.main import main


def pytest_addoption(parser):
    parser.addoption("--vectors", metavar="FOLDER", help="NIST's cases, as ml-kem-keygen.json and its like")
    parser.addoption("--long", action="store_true", help="run the schemes' long campaigns at their full size")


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
        return Outcome(status, *capfd.readouterr())

    return run
