"""The README and the manual: their files, commands, generated pages and links."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.files import ROOT, blocks_of

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def save(block, folder):
    """A block whose first line is `# NAME` is a file."""
    (folder / block.splitlines()[0].removeprefix("# ")).write_text(block)


def test_the_readme(tmp_path):
    """In a shell that does not know maskc yet. `./dev test` is what runs this."""
    (tmp_path / ".venv").symlink_to(ROOT / ".venv")
    (tmp_path / "dev").write_text(f'#!/bin/sh\n[ "$1" = test ] || exec {shlex.quote(str(ROOT / "dev"))} "$@"\n')
    (tmp_path / "dev").chmod(0o755)
    script = ""
    for language, block in blocks_of("../README.md"):
        if language == "sh":
            script += block
        else:
            save(block, tmp_path)
    path = os.pathsep.join(entry for entry in os.get_exec_path() if not Path(entry, "maskc").exists())
    settings = {**os.environ, "PATH": path, "MASKC_CACHE": str(tmp_path / "cache")}
    printed = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=settings, text=True)
    assert printed.count("results right") == 3
    assert "equal the reference function" in printed
    assert "saturating_sum at order 2: PINI, proved" in printed


@pytest.mark.parametrize(
    "page", ["tutorial.md", "extending.md", "security.md", "lengths.md", "contexts.md", "fields.md", "permutations.md"]
)
def test_a_page_as_it_is_written(maskc, tmp_path, page):
    """A command that must fail ends in `# exits N`.

    A block of text is a part of what the commands before it printed, and one of C a part of a header.
    """
    commands, printed = 0, ""
    for language, block in blocks_of(page):
        if language in ("python", "toml"):
            save(block, tmp_path)
        elif language == "sh":
            printed = ""
            for line in block.splitlines():
                program, *words = shlex.split(line, comments=True)
                if program != "maskc":
                    subprocess.run([program, *words], check=True)
                    continue
                expected, outcome = re.search(r"# exits (\d)$", line), maskc(*words)
                assert outcome.status == (int(expected[1]) if expected else 0), f"{line}\n{outcome.err}"
                commands, printed = commands + 1, printed + outcome.out + outcome.err
        elif language == "c":
            assert any(block in header.read_text() for header in tmp_path.glob("*/*.h"))
        else:
            assert re.search(re.escape(block).replace(re.escape("..."), ".*"), printed)
    assert commands >= 2


def test_the_pages_on_dialects_and_passes_are_what_tablegen_gives(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs/from_tablegen.py", tmp_path], check=True)
    for page in ("dialects.md", "passes.md"):
        assert (tmp_path / page).read_text() == (ROOT / "docs" / page).read_text(), "run ./dev pages"


def test_every_pass_has_a_description_and_an_example_that_its_test_checks():
    _, *sections = (ROOT / "docs/passes.md").read_text().split("\n## ")
    assert len(sections) == len(re.findall(r"(?m)^def \w+ : \w*Pass<", (ROOT / "passes/Passes.td").read_text()))
    for section in sections:
        name, _summary, description, source, example, *_ = section.split("\n\n")
        assert len(description.split()) >= 10, name
        assert source.startswith("From ["), name
        assert re.search(r"// ([A-Z-]+:|expected-)", example), name


def text_of(page):
    """Without blocks of code, in which a comment looks like a heading."""
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def links_in(page):
    prose = re.sub(r"`[^`\n]*`", "", text_of(page))
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        yield (page.parent / file).resolve() if file else page, heading


def anchors_in(page):
    titles = re.findall(r"(?m)^#+ (.*)", text_of(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def dead_links_in(page):
    return [
        (target.name, heading)
        for target, heading in links_in(page)
        if not target.exists() or (heading and heading not in anchors_in(target))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert dead_links_in(page) == []


@pytest.mark.parametrize(
    ("link", "dead"),
    [
        ("[a page](gone.md)", ("gone.md", "")),
        ("![a picture](gone.svg)", ("gone.svg", "")),
        ("[`code`](other.md#gone)", ("other.md", "gone")),
        ("[another page's heading](#the-models-file)", ("page.md", "the-models-file")),
        ("[a comment in code](other.md#comment)", ("other.md", "comment")),
    ],
)
def test_a_dead_link_is_found(tmp_path, link, dead):
    (tmp_path / "other.md").write_text("## The model's `file`\n\n```sh\n# comment\n```\n")
    alive = "[here](#top), [there](other.md#the-models-file), [outside](https://example.org) and `x[i](y)`"
    (tmp_path / "page.md").write_text(f"# Top\n\n{alive}\n\n{link}\n")
    assert dead_links_in(tmp_path / "page.md") == [dead]


def test_the_readme_leads_to_every_page():
    assert {target for target, _ in links_in(PAGES[0])} >= set(PAGES[1:])


PLAIN_STYLE = "\n".join(block for _, block in blocks_of("plain-style.md"))


@pytest.mark.parametrize("name", re.findall(r"(?m)^@gadget.*\ndef (\w+)", PLAIN_STYLE))
def test_the_plain_style_reference(maskc, tmp_path, name):
    """A loop whose comment says whether it is sliced must be so."""
    (tmp_path / "page.py").write_text(PLAIN_STYLE)
    decisions = maskc("build", f"page.py:{name}", "-o", "out", "--explain", "--json").json["explanation"]
    sliced = any(decision["text"].startswith("bitsliced") for decision in decisions)
    assert sliced == ("# sliced" in PLAIN_STYLE.split(f"def {name}(")[1].split("@gadget")[0])
    assert maskc("run", "out").out.endswith("equal the reference function\n")
    assert maskc("verify", "out").status == 0


def test_the_first_example_of_the_language(maskc, tmp_path):
    (_, source), (_, commands), *_ = blocks_of("language.md")
    save(source, tmp_path)
    assert [maskc(*shlex.split(line)[1:]).status for line in commands.splitlines()] == [0, 0]


def test_the_page_on_the_leakage_model(maskc, tmp_path):
    def instructions(text):
        return " ".join(re.sub(r"@.*|maskc_hint.*|\.loc.*", "", text).split())

    (_, commands), (_, excerpt), *_ = blocks_of("leakage-model.md")
    assert [maskc(*shlex.split(line, comments=True)[1:]).status for line in commands.splitlines()] == [0, 0]
    assert instructions(excerpt) in instructions((tmp_path / "gate/secand_pini.S").read_text())


def test_the_page_on_transforms(maskc, tmp_path):
    (_, commands), (_, source) = blocks_of("transforms.md")
    statuses = [maskc(*shlex.split(line, comments=True)[1:]).status for line in commands.splitlines()]
    assert statuses == [0, 3]
    (tmp_path / "page.py").write_text(source)
    assert maskc("run", "page.py").out.endswith("equal the reference function\n")
    assert maskc("verify", "page.py").status == 0


def test_the_page_on_sweeps(maskc, tmp_path):
    blocks = dict(blocks_of("sweeps.md"))
    assert maskc(*shlex.split(blocks["sh"])[1:]).status == 0
    (tmp_path / "page.toml").write_text(blocks["toml"])
    (row,) = maskc("sweep", "page.toml", "-o", "out", "--json").json["tables"][0]["rows"]
    assert [(cell["ours"], cell["quoted"]) for cell in row["cells"]] == [(4, 4), (12, 12)]
