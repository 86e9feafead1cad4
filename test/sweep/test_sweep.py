"""Whole sweeps, and their reports."""

import base64
import csv
import json
import tomllib
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from maskc.sweep import fastest
from support.sources import marked_line, write_source

FIGURES = ("cycles", "clear_cycles", "random_words", "stack_bytes", "code_bytes")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(Path(path).read_text())
        self.text = " ".join(self.pieces)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.pieces += [data.strip()] * bool(data.strip())

    def pictures(self, kind):
        sources = (attributes["src"].partition(",") for tag, attributes in self.tags if tag == "img")
        return [base64.b64decode(data) for prefix, _, data in sources if kind in prefix]


def csv_rows():
    with Path("out/report.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_three_reports_have_the_figures_of_bench(maskc):
    options = ["-p", "count=4", "--clock", "168mhz"]
    outcome = maskc("sweep", "secand", "--orders", "1-2", *options, "--traces", 500, "-o", "out", "--json")
    report, page = json.loads(Path("out/report.json").read_text()), Page("out/report.html")
    assert (outcome.status, report["format"], report["models"]) == (0, 1, ["m4"])
    assert outcome.json["points"] == report["points"]
    assert [(p["source"], p["order"], p["result"], p["verdict"], p["leak"]["verdict"]) for p in report["points"]] == [
        (f"secand.{variant}", order, "right", "proved", "quiet") for variant in ("isw", "pini") for order in (1, 2)
    ]
    for point, line in zip(report["points"], csv_rows(), strict=True):
        bench = maskc("bench", point["source"], "--order", point["order"], *options, "--json").json
        assert [point[name] for name in FIGURES] == [int(line[name]) for name in FIGURES] == [bench[n] for n in FIGURES]
        assert " ".join(f"{bench[name]:,}" for name in FIGURES) in page.text
        assert point["floor_cycles"] == int(line["floor_cycles"]) == bench["floor_cycles"]
    assert (len(page.pictures("svg")), len(page.pictures("png"))) == (1, 4)
    assert "maskc sweep secand --orders 1-2 -p count=4" in page.text
    links = [attributes[key] for _, attributes in page.tags for key in ("src", "href") if key in attributes]
    assert all(link.startswith(("data:", "#")) for link in links)
    assert {link[1:] for link in links if link[0] == "#"} <= {attributes.get("id") for _, attributes in page.tags}


def test_a_gadget_that_leaks_from_order_2_on(maskc, tmp_path):
    source = write_source(
        tmp_path,
        """
        @gadget(claims=PROBING, reference=lambda x: x)
        def fold(x: B, rng: Rng) -> B:
            r = rng.word(8)
            y = [x[0] ^ r, x[1] ^ r] if len(x) == 2 else [
                x[0] ^ r ^ x[2],  # here
                x[1] ^ r,
                x[2] & 0,
            ]
            return Shares(y)
        """,
    )
    outcome = maskc("sweep", "source.py", "--orders", "1-2", "-o", "out")
    first, second = json.loads(Path("out/report.json").read_text())["points"]
    assert outcome.status == 1
    assert [(p["status"], p["result"], p["verdict"]) for p in (first, second)] == [
        ("passed", "right", "proved"),
        ("failed", "right", "leak"),
    ]
    assert len(second["verify"]["source"]["parts"][0]["witness"]["probes"]) == 2
    for text in (outcome.out, Page("out/report.html").text):
        assert f": source.py:{marked_line(source)}:" in text
        assert "they tell x = " in text


def test_each_kind_of_failure_is_a_row_and_the_rest_go_on(maskc, tmp_path):
    write_source(
        tmp_path,
        """
        import os

        @gadget(claims=PINI, reference=lambda x, way: os.abort() if way == 4 else x ^ (way == 1))
        def f(x: B, *, way: int = 0) -> B:
            if way == 2:
                raise ParameterError("way 2 is closed")
            return [x][way == 3]
        """,
    )
    outcome = maskc("sweep", "source.py", "--order", 1, "-p", "way=4,3,2,1,0", "-o", "out", "--json")
    crash, error, refusal, wrong, fine = points = outcome.json["points"]
    assert (outcome.status, outcome.json["ok"]) == (1, False)
    assert [point["status"] for point in points] == ["failed", "failed", "inapplicable", "failed", "passed"]
    assert "killed by signal 6" in crash["reason"]
    assert error["reason"].startswith("source.py:12:")
    assert (refusal["reason"], wrong["result"], fine["result"]) == ("way 2 is closed", "wrong", "right")
    assert not outcome.json["crossovers"], "a wrong result is no rival"


@pytest.mark.parametrize(
    ("words", "status", "verdict"),
    [
        ("refresh.sni --orders 0-1", 3, "undecided"),
        ("secand.isw --order 1 --harden none,m4", 1, "leak"),
        ("secand.isw --order 1 --property pini", 1, "leak"),
        ("secand.isw --order 1 --backend c", 1, "leak"),
        ("secand.isw --order 1 --backend c --source-only", 0, "proved (source only)"),
        ("a2b.debraize --order 1", 1, "leak"),
    ],
)
def test_the_exit_status_is_that_of_the_worst_point(maskc, words, status, verdict):
    outcome = maskc("sweep", *words.split(), "-o", "out", "--json")
    assert (outcome.status, outcome.json["points"][0]["verdict"]) == (status, verdict)
    assert ("order 0 has one share" in (outcome.json["points"][0]["reason"] or "")) == (status == 3)
    assert ("The cost of clearing" in Page("out/report.html").text) == ("none,m4" in words)


def test_the_price_of_random_words_changes_the_winner(maskc, tmp_path):
    write_source(
        tmp_path,
        """
        @gadget(claims=PINI, reference=lambda x: x)
        def thrifty(x: B) -> B:
            for _ in range(50):
                x = x ^ x << 4
            return x

        @gadget(claims=PINI, reference=lambda x: x)
        def lavish(x: B) -> B:
            return refresh(x)

        @gadget(claims=PINI, reference=lambda x: x)
        def unrelated(x: K) -> K:
            return x
        """,
    )
    report = maskc("sweep", "source.py", "--order", 1, "-o", "out", "--json").json
    thrifty, lavish, _ = report["points"]
    (cheap,) = report["crossovers"][0]["winners"]
    price = cheap["overtaken"]["rng_cycles"]
    assert (cheap["name"], cheap["overtaken"]["name"]) == ("source.py:lavish", "source.py:thrifty")
    assert lavish["cycles"] - lavish["random_cycles"] + price * lavish["random_words"] == thrifty["cycles"] + 1
    dear = maskc("sweep", "source.py", "--order", 1, "--rng-cycles", price, "-o", "out", "--json").json
    assert dear["crossovers"][0]["winners"][0]["name"] == "source.py:thrifty"
    assert all(point["cached"] for point in dear["points"])


def test_names_and_messages_stay_text(maskc, tmp_path):
    name, message = "=1+1 <b>$x^{$&\x01\u00e9.py", "@SUM(A1)</pre><script>alert(1)</script>\x1b[2J"
    body = f"""
        @gadget(claims=PINI, reference=lambda x: x)
        def f(x: B, *, way: int = 0) -> B:
            if way:
                raise ParameterError({message!r})
            return x
        """
    write_source(tmp_path, body, name)
    outcome = maskc("sweep", name, "--orders", "1-2", "-p", "way=0,1", "-o", "out")
    page, shown = Page("out/report.html"), name.replace("\x01", "\\x01")
    assert outcome.status == 0
    assert "\x1b" not in outcome.out
    assert [tag for tag, _ in page.tags if tag in ("b", "script")] == ["script"]
    assert shown in page.text
    assert message[:-4] in page.text
    assert shown in "".join(ElementTree.fromstring(page.pictures("svg")[0]).itertext())
    assert (csv_rows()[-1]["source"], csv_rows()[-1]["reason"][:9]) == (f"'{shown}:f", "'@SUM(A1)")


def test_a_table_has_our_figures_beside_the_quoted_ones(maskc, tmp_path):
    (tmp_path / "p.toml").write_text(
        """
        parameters.count = 2
        [[table]]
        title = "Table <1>"
        quoted_from = "a paper"
        columns = [
          { label = "each", per = 2, rng_cycles = 100 },
          { label = "bytes", figure = "random_bytes" },
          { label = "more", figure = "overhead" },
          { label = "elsewhere", order = 2 },
          { label = "floor", figure = "floor_cycles" },
        ]
        rows = [
          { label = "refresh", source = "refresh.sni", quoted = [1234, "-", "-", 7, "-"] },
          { label = "and", source = "secand.pini" },
          { label = "theirs", quoted = [1, 0.25, 3.5, 4, 5] },
        ]
        """
    )
    outcome = maskc("sweep", "p.toml", "--orders", 1, "-o", "out", "--json")
    refresh, secand = (point["cycles"] for point in outcome.json["points"])
    own = [point["cycles"] - point["random_cycles"] for point in outcome.json["points"]]
    floors = [point["floor_cycles"] for point in outcome.json["points"]]
    ours = [[cell["ours"] for cell in row["cells"]] for row in outcome.json["tables"][0]["rows"]]
    assert ours == [
        [own[0] / 2 + 100, 8, 0, None, floors[0]],
        [own[1] / 2 + 100, 8, pytest.approx(100 * (secand - refresh) / refresh), None, floors[1]],
        [None] * 5,
    ]
    text = Page("out/report.html").text
    assert all(part in text for part in ("Table <1>", "ours quoted", "1,234", "0.25", "3.5%", "Quoted from a paper"))


def test_a_build_folder_stands_for_its_source_only_while_it_is_unedited(maskc, tmp_path):
    maskc("build", "secand.pini", "-p", "bits=8", "--order", 2, "-o", "built")
    (point,) = maskc("sweep", "built", "-o", "out", "--json").json["points"]
    assert (point["source"], point["order"], point["parameters"]["bits"]) == ("secand.pini", 2, 8)
    code = tmp_path / "built/secand_pini.S"
    code.write_text(code.read_text().replace("\t@ clear", "; nop", 1))
    assert "relink" in maskc("sweep", "built", "-o", "out").err
    maskc("relink", "built")
    assert "no longer gives this folder" in maskc("sweep", "built", "-o", "out").err


def test_the_table_behind_bare_names_comes_from_a_sweep(maskc, monkeypatch):
    monkeypatch.setattr(fastest, "FAMILIES", ["decode", "secand"])
    monkeypatch.setattr(fastest, "ORDERS", [0])
    assert maskc("sweep", "--fastest", "--source-only", "-o", "out").status == 3
    table = tomllib.loads(Path("out/fastest.toml").read_text())["cycles"]
    assert table == {
        name: [[maskc("bench", name, "--order", 0, "-p", f"count={n}", "--json").json["cycles"] for n in (1, 32)]]
        for name in ("decode.one_hot", "decode.sliced")
    }
