"""The shipped leakage models, and users' own."""

import pytest
import tomli

from maskc.build.driver import build
from maskc.build.options import Options
from maskc.build.project import options_for
from maskc.errors import MaskcError
from maskc.leakage_model import resolve_model

LOADS = 'format = 1\nname = "loads"\n[state.latch]\nwritten_by = ["load.data"]\n'


def test_strict_has_everything_that_m4_has():
    m4, strict = (tomli.loads(resolve_model(name).read_text()) for name in ("m4", "strict"))
    assert strict["leaks"] == m4["leaks"] | {"neighbours": True}
    assert m4["state"].items() < strict["state"].items()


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
