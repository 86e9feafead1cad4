"""A build has the same bytes wherever, whenever and by whomever it is made."""

import shutil

import pytest

from maskc.resources import MODELS
from support.files import ROOT, contents
from support.shell import BIN, shell

SURROUNDINGS = {
    "one": "umask 022; export PYTHONHASHSEED=1 TZ=UTC LC_ALL=C SOURCE_DATE_EPOCH=1 USER=one",
    "deeper/an öther": "umask 077; export PYTHONHASHSEED=2 TZ=Asia/Tokyo LC_ALL=C.UTF-8 USER=2; touch -d 2001-2-3 *",
}
LEAKY = """\
from typing import Annotated
from maskc import *

@gadget(claims=PINI)
def leaky(x: Annotated[Shares, Bool(8)]) -> Annotated[Shares, Bool(8)]:
    return Shares([x[0] ^ x[1], x[1] ^ x[1]])
"""


def built_twice(tmp_path, example, command):
    for name, surroundings in SURROUNDINGS.items():
        folder = shutil.copytree(ROOT / "examples" / example, tmp_path / name)
        (folder / "own.toml").write_text((MODELS / "m4.toml").read_text())
        (folder / "leaky.py").write_text(LEAKY)
        shell(f'{surroundings}; mkdir tmp; TMPDIR="$PWD/tmp" {BIN}/maskc {command} -o out', folder)
    return [contents(tmp_path / name / "out") for name in SURROUNDINGS]


def differing(first, second):
    assert len(first) >= 5
    return {name for name in first.keys() | second.keys() if first.get(name) != second.get(name)}


def test_a_project_in_two_places_and_then_in_a_third(maskc, tmp_path):
    assert not differing(*built_twice(tmp_path, "chi", 'build "$PWD/maskc.toml" --harden own.toml --relative-paths'))
    (tmp_path / "one").rename("moved")
    assert maskc("run", "moved/out").out.endswith("equal the reference function\n")
    assert maskc("verify", "moved/out").status == 0


@pytest.mark.long
def test_c_from_python_differs_only_in_the_absolute_paths_of_its_manifest(tmp_path):
    first, second = built_twice(tmp_path, "majority", 'build "$PWD/majority.py" --backend c -p bits=4')
    assert differing(first, second) == {"manifest.json"}
    assert first["manifest.json"].replace(b"/one/", rb"/deeper/an \u00f6ther/") == second["manifest.json"]


@pytest.mark.long
@pytest.mark.parametrize(
    ("example", "command"),
    [
        *(
            (name, f'build "$PWD/maskc.toml" --relative-paths --backend {backend}')
            for name in ("aes", "chacha20", "majority")
            for backend in ("m4", "c")
        ),
        ("chi", 'build "$PWD/leaky.py" --relative-paths --allow-insecure'),
        ("chi", "build a2b.table --order 2 --board cw308-stm32f415"),
        ("chi", "build ntt -p masks=4 -p shuffle=full"),
        ("chi", "kem -p scheme=ml-kem-512"),
    ],
)
def test_more_builds(tmp_path, example, command):
    assert not differing(*built_twice(tmp_path, example, command))
