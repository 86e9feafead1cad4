import json
from dataclasses import dataclass

import pytest

from maskc.cli.main import main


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
