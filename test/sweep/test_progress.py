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
        @gadget(claims=PINI, reference=lambda x: x)
        def f(y: Annotated[Array, ArrayOf(Bool(8), "n", "out")], x: Annotated[Array, ArrayOf(Bool(8), "n")], n: Int):
            require(n <= 16)
            for i in loop(n):
                y[i] = refresh(x[i])
        """
    write_source(tmp_path, body, "<i>\x1b.py")
    Path("n.json").write_text('{"n": 9}')
    words = ["sweep", "<i>\x1b.py", "--orders", "0,3", "--inputs", "n.json", "--time-limit", 1e-6, "-o", "out"]
    outcome = maskc(*words, "--jobs", 1)
    reasons = ["in the source, order 0 has one share", "in the source, the time limit was reached ("]
    lines = [re.sub(r"^\[\d+:\d\d\] ", "", line) for line in outcome.err.splitlines() if "still running" not in line]
    assert (outcome.status, lines[0]) == (3, "0 of 2 points: 2 to run")
    assert lines[2].startswith("2 of 2 points: <i>\\x1b.py:f, order 3, harden m4: undecided")

    page, points = Page("out/report.html"), json.loads(Path("out/report.json").read_text())["points"]
    for reason, line, row, point in zip(reasons, lines[1:], csv_rows(), points, strict=True):
        assert all(reason in text for text in (line, outcome.out, page.text, row["reason"], point["reason"]))
        assert (row["lengths"], point["lengths"]) == ("n=9", {"n": 9})
    assert "n=9 undecided" in page.text
    assert " n=9 " in outcome.out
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
