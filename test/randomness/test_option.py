"""The option --rng: where it can be given, and where it is recorded."""

import json

from maskc.build.options import Options
from maskc.build.project import options_for
from maskc.manifest import RNGS, Manifest


def test_a_project_file_sets_it_and_the_command_line_wins(tmp_path):
    (project := tmp_path / "p.toml").write_text(f'source = "secand.pini"\nrng = "{RNGS[-1]}"\n')
    assert options_for(str(project), {}).rng == RNGS[-1]
    assert options_for(str(project), {"rng": "fill"}).rng == "fill"


def test_the_manifest_gives_it_back(tmp_path):
    generator = Options(source="", rng="inline").generator
    Manifest(entry="f", order=1, arguments=(), rng="inline", generator=generator).write(tmp_path)
    assert Options.of(Manifest.read(tmp_path)).rng == "inline"
    fields = json.loads((tmp_path / "manifest.json").read_text())
    del fields["rng"], fields["generator"]
    assert Manifest.from_json(fields | {"format": 1}, tmp_path).rng == "fill"


def test_an_unknown_source_is_refused(maskc):
    result = maskc("build", "secand.pini", "--rng", "fil", "-o", "out")
    assert result.status == 2
    assert "unknown random source 'fil'" in result.err
