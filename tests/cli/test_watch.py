"""`watch`, as a process of its own, while its tree is edited."""

import signal
import subprocess
import sys

from tests.support import PATIENCE, commit_all, eventually

ROWS = 'def second(row):\n    cells = row.split(",")\n    return cells[1]\n'
DRIVER = "import sys, rows\nprint(rows.second(sys.stdin.read()))\n"
RIGHT = ROWS.replace("    return", '    if len(cells) < 2:\n        return ""\n    return')
# The build of an edit that says `wait` does not end by itself, so only the next save can end its verdict.
BUILD = "! grep -q wait rows.py || sleep 3000"


def test_a_save_cancels_the_verdict_in_hand_and_each_patch_gets_its_own(tmp_path):
    tree, log = tmp_path / "tree", tmp_path / "log"
    tree.mkdir()
    (tree / "rows.py").write_text(ROWS)
    (tree / "main.py").write_text(DRIVER)
    (tmp_path / "crash").write_text("abc;d")
    commit_all(tree)
    given = ["--src", tree, "--input", tmp_path / "crash", "--run", "python3 main.py", "--build", BUILD]
    line = [sys.executable, "-c", "from workbench.cli.main import main; exit(main())", "watch", *given]
    with log.open("w") as output:
        watch = subprocess.Popen(
            [*line, "--max-runs", "3000", "--out", "out"], stdout=output, stderr=output, cwd=tmp_path
        )

    def then(text, *wanted):
        seen = len(log.read_text())
        (tree / "rows.py").write_text(text)
        assert eventually(lambda: all(one in log.read_text()[seen:] for one in wanted)), log.read_text()

    try:
        assert eventually(lambda: "Watching" in log.read_text()), log.read_text()
        then(f"{RIGHT}# wait\n", "Judging your edit")
        then(ROWS.replace("cells[1]", "cells[1"), "that verdict is cancelled", "tree/rows.py:3: error: SyntaxError")
        then(ROWS.replace("[1]", "[1 if row else 0]"), "It still fails", "✖ Rejected")
        (tree / ".rows.py.swp").write_text("an editor's own")
        then(RIGHT, "✓ Accepted", "confidence: Check len(cells) < 2 in second")
    finally:
        watch.send_signal(signal.SIGINT)
        status = watch.wait(PATIENCE)
    assert (status, log.read_text().count("Judging your edit")) == (0, 4)
    assert "+    if len(cells) < 2:" in (tmp_path / "out/fix.patch").read_text()
