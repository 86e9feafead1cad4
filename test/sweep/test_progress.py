"""What a sweep says while it runs, and of the points that it could not decide."""

import json
import re
import time
from pathlib import Path

from maskc.cli import progress
from support.sources import write_source
from sweep.test_sweep import Page, csv_rows


def test_progress_reasons_and_lengths(maskc, tmp_path):
    body = """
        def plain(x):
            if len(x) > 16:
                raise FailedCall(-1)
            return x

        @gadget(claims=PINI, reference=plain)
        def f(y: Annotated[Array, ArrayOf(Bool(8), "n", "out")], x: Annotated[Array, ArrayOf(Bool(8), "n")], n: Int):
            require(n <= 16)
            for i in loop(n):
                y[i] = refresh(x[i])
        """
    write_source(tmp_path, body, "<i>\x1b.py")
    words = ["sweep", "<i>\x1b.py", "--order", 1, "--time-limit", 1e-6, "-o", "out"]
    outcome = maskc(*words)
    lines = [re.sub(r"^\[\d+:\d\d\] ", "", line) for line in outcome.err.splitlines() if "still running" not in line]
    assert (outcome.status, lines[0], len(lines)) == (3, "0 of 1 points: 1 to run", 2)
    assert lines[1].startswith("1 of 1 points: <i>\\x1b.py:f, order 1, harden m4: undecided")

    page, (point,), (row,) = (
        Page("out/report.html"),
        json.loads(Path("out/report.json").read_text())["points"],
        csv_rows(),
    )
    for text in (lines[1], outcome.out, page.text, row["reason"], point["reason"]):
        assert re.search("undecided whether it is PINI: in the (source|binary), the time limit was reached", text)
    assert (row["lengths"], point["lengths"]) == ("n=16", {"n": 16})
    assert "n=16 undecided" in page.text
    assert " n=16 " in outcome.out
    assert "i" not in dict(page.tags)
    assert maskc(*words).err == "", "all is in the cache"


def test_a_log_is_never_silent_for_long(capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.02)
    with progress.progress_bar("points") as update:
        update(1, 3, "2 to run")
        said, deadline = "", time.monotonic() + 30
        while "1 of 3 points: still running" not in said:
            assert time.monotonic() < deadline
            time.sleep(0.02)
            said += capsys.readouterr().err
