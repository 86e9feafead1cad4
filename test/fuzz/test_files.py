"""No project, sweep or model file, and no manifest, gives a traceback."""

import pytest

from fuzz import file_cases
from maskc import manifest
from maskc.build.project import Project
from maskc.errors import MaskcError

COMMANDS = [["run"], ["bench"], ["verify", "--time-limit=1"], ["leak", "--traces=100", "--jobs=1"], ["relink"]]


@pytest.fixture
def scale(request):
    return 30 if request.config.getoption("--long") else 1


@pytest.mark.parametrize("fuzz", [file_cases.fuzz_project, file_cases.fuzz_sweep, file_cases.fuzz_model])
def test_toml(tmp_path, scale, fuzz):
    accepted = [fuzz(seed, tmp_path) for seed in range(60 * scale)]
    assert 0 < sum(accepted) < len(accepted)


def test_a_reader_that_trusts_types_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(Project, "checked", lambda self, fields, *_: dict(fields))
    with pytest.raises((TypeError, AttributeError)):
        list(map(file_cases.fuzz_project, range(300), [tmp_path] * 300))


def fuzz_manifest(maskc, folder, mutants, most_runs):
    """A mutant that the reader lets through goes to each command in turn, which must not raise."""
    path, runs = folder / "manifest.json", 0
    text = path.read_text()
    for seed in range(mutants):
        path.write_bytes((mutant := file_cases.mutant_manifest(text, seed)).encode())
        try:
            manifest.Manifest.read(folder)
        except MaskcError:
            continue
        if runs < most_runs:
            command, *options = COMMANDS[runs % len(COMMANDS)]
            print(command, mutant)
            assert "fault of maskc" not in maskc(command, folder, *options).err
            runs += 1
    return runs


@pytest.mark.parametrize(
    "source", ["a2b.one_hot -p bits=2", pytest.param("secand --backend c", marks=pytest.mark.long)]
)
def test_manifest(maskc, tmp_path, scale, source):
    assert maskc("build", *source.split(), "-o", "out").status == 0
    assert fuzz_manifest(maskc, tmp_path / "out", 300 * scale, 10 * scale) == 10 * scale


def test_a_manifest_reader_without_its_checks_is_noticed(maskc, tmp_path, monkeypatch):
    def trusting(schema, fields):
        return schema(**fields | {"arguments": [manifest.Argument(**given) for given in fields.get("arguments", [])]})

    maskc("build", "refresh", "-o", "out")
    monkeypatch.setattr(manifest, "validate", trusting)
    with pytest.raises((TypeError, AttributeError)):
        fuzz_manifest(maskc, tmp_path / "out", 300, 0)
