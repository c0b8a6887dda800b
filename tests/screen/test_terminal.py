"""The installed command in a real terminal."""

import re

from tests.screen.terminal import WORKBENCH
from tests.screen.test_getting_in import REPORT
from workbench.demos import list_demos


def test_the_demo_goes_from_its_crash_to_a_corrected_patch(tmux):
    tmux.start(f"EDITOR=\"sed -i '1i /* by hand */'\" {WORKBENCH} demo")
    tmux.press(then="✖ hex_byte")
    tmux.press("a", then="a approve Reproduce")
    tmux.press("r", then="A apply")
    tmux.press("3", then="passing twin")
    tmux.press("?", then="Help: Values")
    tmux.press("Escape", then="A apply")
    tmux.press("4", "c", "Enter", "C-u", "typed ahead", then="Require      typed ahead")
    tmux.press("Escape", then="[4 RepairSpec]")
    tmux.press("5", "y", then="Copied")
    assert "+++ b/" in tmux("show-buffer")
    tmux.press("e", then="/* by hand */")
    tmux.press("z", then="Undid your correction")
    tmux("resize-window", "-x", "160", "-y", "48")
    tmux.press(then="ctrl+p palette")
    assert "workbench resume" in tmux.press("q", then="status 0")


def test_no_color_draws_no_colour_and_still_shows_the_cursor(tmux, staged):
    staged.close()
    tmux.start(f"NO_COLOR=1 {WORKBENCH} resume")
    for keys, then in (
        ((), "A apply"),
        (("5",), "y copy"),
        (("c",), "enter choose"),
        (("Escape",), "y copy"),
        (("C-p",), "Take one step"),
    ):
        tmux.press(*keys, then=then)
        codes = {
            int(code)
            for codes in re.findall(r"\x1b\[([\d;]+)m", tmux("capture-pane", "-ep"))
            for code in codes.split(";")
        }
        assert 7 in codes, "reverse video"
        assert not codes & {*range(30, 39), *range(40, 49), *range(90, 108)}


def test_a_bare_report_leads_to_its_guesses_and_from_there_home(tmux, tmp_path):
    (tmp_path / "report.txt").write_text(REPORT)
    tmux.start(f"{WORKBENCH} {tmp_path}/report.txt --src {list_demos()[0].job().src}")
    assert "in hex_byte" in tmux.press(then="Set up")
    tmux.press("Escape", then="from a crash report to a fix")
    tmux.press("q", then="status 0")
