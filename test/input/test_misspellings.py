"""Whatever is misspelt is an error that suggests what was meant."""

import shlex
import subprocess
import sys

import pytest

from maskc.resources import MODELS
from support.sources import PRELUDE

M4 = (MODELS / "m4.toml").read_text().replace('"m4"', '"mine"')
FILES = {
    "key.toml": 'source = "secand"\nAllow-Insecur = true\n',
    "table.toml": 'source = "secand"\n[paramters]\nbits = 8\n',
    "parameter.toml": 'source = "secand"\n[parameters]\nbist = 8\n',
    "sweep.toml": '[sweep]\nsources = "secand"\noders = "1-2"\n',
    "cell.toml": '[[table]]\ntitle = "t"\ncolumns = [{label = "c"}]\nrows = [{label = "r", figure = "cylces"}]\n',
    "leaks.toml": M4.replace("registers =", "registrs ="),
    "port.toml": M4.replace("alu.first", "alu.frist"),
    "kind.toml": M4.replace("shift.first", "shfit.first"),
    "f.py": PRELUDE + "@gadget()\ndef majority(x: B) -> B: return x\n",
    "name.py": PRELUDE + "@gadget()\ndef f(x: B) -> B: return refersh(x)\n",
    "method.py": PRELUDE + "@gadget()\ndef f(x: Annotated[Secret, UInt(8)]) -> B: return x.rotll(1)\n",
    "f.mlir": "func.func @majority(%x: !mask.bool<8>) -> !mask.bool<8> {\n  return %x : !mask.bool<8>\n}\n",
}


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("biuld secand -o out", "build"),
        ("--verison", "--version"),
        ("build secand --ouput out", "--output"),
        ("build secand -o out --ordr=2", "--order"),
        ("build secand -o out -order 2", "--order"),
        ("build secand -o out --allow", "--allow-insecure"),
        ("verify secand --property pnii", "pini"),
        ("leak secand --masks of", "off"),
        ("export secand --to IronMask", "ironmask"),
        ("list a2b.onehot", "a2b.one_hot"),
        ("build ML-KEM-DECAPS -o out", "ml_kem_decaps"),
        ("build f.py:majorty -o out", "majority"),
        ("build f.mlir:majorty -o out", "majority"),
        ("build sha3 -p in-bytes=3 -o out", "in_bytes"),
        ("build ntt -p shuffle=ful -o out", "full"),
        ("kem -p scheme=ML-KEM-786 -o out", "ml-kem-768"),
        ("build secand --backend C -o out", "c"),
        ("build secand --harden M4 -o out", "m4"),
        ("build secand --board stm32f4discovery -o out", "stm32f4-discovery"),
        ("verify secand --model strikt", "strict"),
        ("build key.toml -o out", "allow_insecure"),
        ("build table.toml -o out", "parameters"),
        ("build parameter.toml -o out", "bits"),
        ("sweep sweep.toml -o out", "orders"),
        ("sweep cell.toml -o out", "cycles"),
        ("sweep secand -p bist=8,16 -o out", "bits"),
        ("build secand --harden leaks.toml -o out", "registers"),
        ("build secand --harden port.toml -o out", "first"),
        ("build secand --harden kind.toml -o out", "shift"),
        ("build name.py -o out", "refresh"),
        ("build method.py -o out", "rotl"),
    ],
)
def test_a_misspelling_gets_a_suggestion(maskc, tmp_path, words, meant):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    outcome = maskc(*shlex.split(words))
    assert (outcome.status, outcome.out, outcome.err.count("error: ")) == (2, "", 1)
    assert f"did you mean '{meant}'?" in outcome.err
    assert not (tmp_path / "out").exists()


def test_help_and_usage_errors_load_no_large_library():
    code = "import sys; from maskc.cli.main import main; main(['biuld']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "argparse" in loaded
    assert {"iree", "numpy", "unicorn", "elftools", "jinja2", "matplotlib", "maskc.gadgets"}.isdisjoint(loaded)
