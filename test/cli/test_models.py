"""The shipped leakage models, and users' own."""

import re

import pytest
import tomli

from maskc.build.options import Options
from maskc.build.project import options_for
from maskc.errors import MaskcError
from maskc.leakage_model import read_model, resolve_model
from support.builds import build

LOADS = 'format = 1\nname = "loads"\n[state.latch]\nwritten_by = ["load.data"]\n'


def test_strict_has_everything_that_m4_has():
    m4, strict = (tomli.loads(resolve_model(name).read_text()) for name in ("m4", "strict"))
    assert strict["leaks"] == m4["leaks"] | {"neighbours": True}
    m4["state"]["read_port_a"]["read_by"].append("move.old")
    assert m4["state"].items() < strict["state"].items()


def first_version(name):
    """A shipped model as it was before it had read ports."""
    text = re.sub(r"\[state.read_port_.\]\nread_by = \[.*?\]", "", resolve_model(name).read_text(), flags=re.DOTALL)
    return text.replace('"extract.old", ', "").replace('"constant.old", ', "")


@pytest.mark.parametrize(("name", "effects"), [("m4", 42), ("strict", 65)])
def test_the_first_version_of_a_shipped_model_has_a_name_of_its_own(tmp_path, name, effects):
    (tmp_path / "old.toml").write_text(first_version(name))
    model = read_model(tmp_path / "old.toml")
    assert (model.name, len(model.effects), model.reads) == (f"{name}-v1", effects, ())


def test_a_folder_that_was_built_for_the_first_m4_is_checked_in_todays(maskc, tmp_path):
    (tmp_path / "old.toml").write_text(first_version("m4"))
    assert maskc("build", "a2b.sliced", "-p", "bits=4", "--harden", "old.toml", "-o", "out").status == 0
    own = maskc("verify", "out")
    assert (own.status, "in the model 'm4-v1'" in own.out) == (0, True)
    assert "lacks read_port_a, read_port_b, extract.old in latch_a, constant.old in latch_b" in own.out

    manifest = tmp_path / "out" / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"m4-v1"', '"m4"'))
    checked = maskc("verify", "out")
    assert (checked.status, "in the model 'm4'" in checked.out, "read_port_a" in checked.out) == (1, True, True)
    assert maskc("verify", "out", "--model", "out/model.toml").status == 0


def test_an_unknown_model_is_an_error(tmp_path):
    with pytest.raises(MaskcError, match="did you mean 'strict'"):
        resolve_model("strikt")
    with pytest.raises(MaskcError, match=r"absent\.toml: error: cannot read"):
        resolve_model(str(tmp_path / "absent.toml"))


def test_a_project_finds_its_model_next_to_it(tmp_path):
    (tmp_path / "my model.toml").write_text("\ufeff" + LOADS)
    (tmp_path / "maskc.toml").write_text('source = "secand.pini"\nharden = "my model.toml"\n')
    manifest = build(options_for(str(tmp_path / "maskc.toml"), {}), tmp_path / "out")
    assert manifest.harden == "loads"
    assert (tmp_path / "out" / "model.toml").read_text() == LOADS
    assert "mla" not in (tmp_path / "out" / manifest.code).read_text()
    assert build(Options.of(manifest), tmp_path / "again") == manifest


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (LOADS.replace("load.data", "load.third"), 4, "has no port 'third'"),
        (LOADS.replace("written_by", "writen_by"), 4, "unknown key 'writen_by'"),
        (LOADS.replace('"]', '"]]'), 4, "expected a comment or whitespace"),
        (LOADS.replace('"loads"', '"m4"'), 2, "give this model its own"),
        (LOADS.replace('"loads"', '"none"'), 2, "give this model its own"),
        (LOADS.replace('"loads"', '"*/"'), 2, "a model needs a name"),
    ],
)
def test_a_fault_is_shown_in_the_users_file(tmp_path, text, line, message):
    path = tmp_path / "mine.toml"
    path.write_text(text)
    with pytest.raises(MaskcError, match=message) as caught:
        build(Options(source="secand.pini", harden=str(path)), tmp_path / "out")
    assert (caught.value.place.file, caught.value.place.line) == (str(path), line)
