"""From a command line or a project to points, without building any."""

import json

import pytest
from dilithium_py.ml_dsa import ML_DSA_65

from maskc.errors import MaskcError
from maskc.sweep.grid import Axes, orders_from
from maskc.sweep.plan import plan
from support.files import ROOT
from support.sources import write_source

PAPERS = ROOT / "examples/papers"


def values_of(name, source, *items):
    return [point.options.parameters[name] for point in plan([source], Axes(orders=[1], values={name: items})).points]


@pytest.mark.parametrize(
    ("given", "orders"),
    [("1-3", [1, 2, 3]), (2, [2]), ("7, 0,2 - 3,2", [0, 2, 3, 7]), ([1, "3\u20134"], [1, 3, 4]), ("1..2", [1, 2])],
)
def test_orders(given, orders):
    assert orders_from(given) == orders


@pytest.mark.parametrize("given", ["", "3-1", "1-32", "-1", "1-", "one", "1.5", "1-" + "9" * 5000, [], [True]])
def test_what_is_no_order_is_refused(given):
    with pytest.raises(MaskcError, match="order"):
        orders_from(given)


def test_commas_part_values_and_brackets_make_a_list():
    assert values_of("bits", "a2b.one_hot", "8, 0x10", "16", 32) == [8, 16, 32]
    assert values_of("chunk", "a2b.one_hot", "2,[4,3]", [3, 2]) == [2, (4, 3), (3, 2)]
    assert values_of("table", "apply.one_hot", "0,1,1,0") == values_of("table", "apply.one_hot", 0, 1, 1, 0)
    assert values_of("table", "apply.one_hot", "[0,1],[1,0]") == [(0, 1), (1, 0)]
    assert values_of("scheme", "ntt", "ML_KEM_768,ml-kem-768") == ["ml-kem-768"]


def test_a_family_is_its_sound_variants_and_each_refusal_has_its_reason():
    points = plan(["a2b", "a2b.table"], Axes(orders=[2], values={"chunk": ["2"]})).points
    assert {point.options.source.removeprefix("a2b."): point.refusal for point in points} == {
        **dict.fromkeys(["one_hot", "table"]),
        **dict.fromkeys(["circuit", "sliced"], "it has no parameter 'chunk'"),
        **dict.fromkeys(["ct_fixed", "ct_improved", "debraize_fixed", "dual_lookup"], "it works at order 1 only"),
    }
    assert len(points) == 8


def test_a_file_is_its_own_public_gadgets(tmp_path):
    gadgets = "".join(f"@gadget()\ndef {name}(x: B) -> B: return x\n" for name in ("f", "_part", "g"))
    source = write_source(tmp_path, "from maskc.gadgets.secand import isw\n" + gadgets)
    points = plan([str(source)], Axes(orders=[1])).points
    assert [point.options.source for point in points] == [f"{source}:f", f"{source}:g"]


def test_the_command_line_wins_over_a_project(tmp_path):
    (project := tmp_path / "a b.toml").write_bytes(
        b'\xef\xbb\xbfparameters.count = 2\r\n[sweep]\r\nsources = ["secand"]\r\norders = "1-2"\r\n'
        b'rng-cycles = "168 MHz"\r\nharden = ["none", "strict"]\r\nparameters.bits = [8, 16]\r\n'
    )
    points = plan([str(project)], Axes()).points
    assert len(points) == 16
    assert {(point.settings.price, point.options.parameters["count"]) for point in points} == {(140, 2)}
    points = plan([str(project)], Axes(orders=[5], hardenings=["m4"], values={"bits": ["4"]})).points
    assert [(p.options.order, p.options.harden, p.options.parameters["bits"]) for p in points] == [(5, "m4", 4)] * 2


TABLE = '[[table]]\ntitle = "T"\nsource = "secand.isw"\ncolumns = [{ label = "c" }]\n'
ROWS = 'rows = [{ label = "r" }]\n'


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('source = "a2b"\n[sweep]\norder = "1-3"', 3, "did you mean 'orders'"),
        ('source = "a2b"\n[sweep]\norders = "3-1"', 3, "written like"),
        ('source = "a2b"\n[sweep]\nharden = ["m4", "m5"]', 3, "unknown hardening 'm5'"),
        ('source = "a2b"\n[sweep]\nharden = [4]', 3, "list of one or more strings"),
        ('source = "a2b"\n[sweep]\nrng_cycles = -1', 3, "from 0 to"),
        ('source = "a2b"\n[sweep]\ntime_limit = nan', 3, "above 0"),
        ('source = "a2b"\n[sweep]\ntraces = 1', 3, "at least 100"),
        ('source = "a2b"\n[sweep.parameters]\nbit = [1]', 3, "did you mean 'bits'"),
        ('source = "a2b"\n[sweep.parameters]\nbits = []', 3, "at least one value"),
        ('[sweep]\nsources = ["a2c"]', 2, "did you mean 'a2b'"),
        (TABLE + ROWS + TABLE, 6, "the key 'rows' is missing"),
        (TABLE + ROWS + TABLE + 'rows = [{ label = "r", ordre = 1 }]', 10, "did you mean 'order'"),
        (TABLE + 'rows = [{ label = "r", quoted = [1] }]', 1, "must say whose they are"),
        *((TABLE + f'rows = [{{ label = "r", quoted = [{n}] }}]', 5, "a number or") for n in ("nan", "true", '"x"')),
        (TABLE + 'rows = [{ label = "r", quoted = [1, 2] }]', 1, "for each of 1 columns"),
        (TABLE + 'rows = [{ label = "r", figure = "cycle" }]', 5, "did you mean 'cycles'"),
        (TABLE + 'rows = [{ label = "r", source = "a2b" }]', 1, "name a variant"),
        (TABLE + ROWS + "per = 0", 6, "at least 1"),
    ],
)
def test_a_faulty_project_is_refused_at_its_line(maskc, tmp_path, text, line, message):
    (tmp_path / "p.toml").write_text(text)
    outcome = maskc("sweep", "p.toml", "-o", "out")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert outcome.err.startswith(f"p.toml:{line}: error:")
    assert message in outcome.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "name what to sweep"),
        ("a2b -p bitz=8", "did you mean 'bits'"),
        ("a2b.ct_fixed --orders 2-3", "no point of this sweep applies"),
        ("secand -p bits=wide", "must be from 1 to"),
        ("a2b --backend c --harden m4", "cannot be hardened"),
        ("a2b --model nope", "unknown model"),
        ("a2b --jobs 0", "from 1 to"),
        ("a2b --jobs 2 --scheduler x", "not allowed with"),
        ("a2b --rng-cycles fast", "24mhz or 168mhz"),
        ("a2b --fastest", "has its own sources"),
        ("missing.py", "cannot read the file"),
        ("a2b --orders 0-31 -p count=" + ",".join(map(str, range(1, 400))), "limit of 10,000"),
    ],
)
def test_bad_usage_is_one_error(maskc, words, message):
    outcome = maskc("sweep", *words.split(), "-o", "out")
    assert (outcome.status, outcome.out, outcome.err.count("error:")) == (2, "", 1)
    assert message in outcome.err


@pytest.mark.parametrize(
    ("paper", "numbers"),
    [("one-hot", "2234"), ("binomial", "35"), ("table-a2b", "345"), ("ntt", "1122"), ("ntt-schemes", "3455")],
)
def test_each_paper_has_its_tables_and_every_cell_applies(paper, numbers):
    planned = plan([str(PAPERS / f"{paper}.toml")], Axes())
    assert [table.title.partition(":")[0] for table in planned.tables] == [f"Table {number}" for number in numbers]
    assert all(table.quoted_from for table in planned.tables)
    assert {point.options.source for point in planned.points if point.refusal} <= {"cbd.oder"}


def test_the_ntt_paper_times_a_signature_with_the_mean_number_of_attempts():
    table = plan([str(PAPERS / "ntt-schemes.toml")], Axes()).tables[1]
    files = {(point.options.source, point.options.inputs) for point in table.points}
    path = PAPERS.resolve() / "mean-signature.json"
    assert files == {("ml_dsa_keygen", None), ("ml_dsa_sign", str(path))}
    sk, mu, rnd = map(bytes.fromhex, json.loads(path.read_text()).values())
    z = ML_DSA_65._unpack_sig(ML_DSA_65._sign_internal(sk, mu, rnd, external_mu=True))[1]
    fifth = ML_DSA_65._expand_mask_vector(ML_DSA_65._h(sk[32:64] + rnd + mu, 64), 4 * ML_DSA_65.l)
    assert not (z - fifth).check_norm_bound(ML_DSA_65.beta + 1)
