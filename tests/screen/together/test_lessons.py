import asyncio
import codecs
import contextlib
import csv
import json
import shutil

import pytest

from tests.cli.conftest import run
from tests.screen.driving import User, until
from workbench.errors import BadInput
from workbench_sessions.pairing.link import Invitation
from workbench_sessions.workshop.attendance import Attendance
from workbench_sessions.workshop.authoring import check
from workbench_sessions.workshop.classroom import Classroom
from workbench_sessions.workshop.drafting import new_lesson
from workbench_sessions.workshop.handout import Handout
from workbench_sessions.workshop.lesson import Lesson, all_lessons, find_lesson
from workbench_sessions.workshop.progress import Progress, Work, load_progress
from workbench_sessions.workshop.spoilers import faults_of
from workbench_widgets.workshop import LearnApp, TeachApp

PARTS = ("story", "rule")


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(find_lesson("1").folder, tmp_path / "mine")


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_bundled_lesson_passes_its_check(tmp_path):
    """`make samples` checks them all. This one's review is of a patch that no longer crashes."""
    done = run(tmp_path, "learn", "check", "13")
    assert done.returncode == 0, done.stdout
    assert "prints {}, which is wrong" in done.stdout
    assert "`solution.patch` passes" in done.stdout and "patch` fails" in done.stdout


def test_every_bundled_lesson_states_its_results_and_keeps_its_secrets():
    for lesson in all_lessons()[0]:
        assert lesson.plan.result and not list(faults_of(lesson)), lesson.name


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        ("lesson.md", "It crashes", "TODO It crashes", "placeholder in the story"),
        ("lesson.toml", "A check is there already.", "TBD", "placeholder in question 3"),
        ("lesson.md", "It crashes", "Unless length < room, it crashes", "question 2 is in the story"),
        ("lesson.toml", "A check is there already.", "Try if (length>=room).", "question 3 is in question 3"),
        ("lesson.toml", "One of them comes", "The length comes", "question 1 is in question 1"),
        ("src/badge.c", "#include <stdio.h>", "#include <stdio.h> /* if (length >= room) */", "is in src/badge.c"),
    ],
)
def test_the_check_fails_a_placeholder_or_a_lesson_that_holds_its_answer(copy, file, old, new, complaint):
    rewrite(copy / file, old, new)
    [finding] = check(Lesson.read(copy))
    assert not finding.holds and complaint in finding.words


def test_the_list_is_json_and_covers_five_languages(tmp_path):
    listed = json.loads(run(tmp_path, "learn", "--list", "--json").stdout)
    assert sum(one["questions"][0] == "review" for one in listed) >= 4
    assert {one["language"] for one in listed} == {"C", "Python", "JavaScript", "Go", "Java"}


def test_the_check_names_a_wrong_answer_that_is_right(tmp_path):
    copy = shutil.copytree(find_lesson("3").folder, tmp_path / "mine")
    rewrite(copy / "lesson.toml", 'wrong = ["copy_of", "main"]', 'wrong = ["announce()"]')
    *_, last = check(Lesson.read(copy))
    assert not last.holds and "`announce()` passes" in last.words


def test_a_finished_session_becomes_a_lesson_that_passes_once_it_is_written(repaired, tmp_path):
    with contextlib.closing(repaired):
        new_lesson(repaired.state, repaired.lab, folder := tmp_path / "query")
    draft = Lesson.read(folder)
    assert [one.kind for one in draft.plan.question] == ["function", "value", "condition", "patch"]
    assert draft.plan.result[0].runs[0][1] == "malformed query\n"
    assert [one.words for one in check(draft)] == [f"There is a placeholder in the {part}: TODO" for part in PARTS]
    rewrite(folder / "lesson.md", "TODO", "Now")
    findings = list(check(Lesson.read(folder)))
    assert all(one.holds for one in findings) and len(findings) >= 5, findings


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("version = 1", "version = 2", "newer workbench"),
        ("version = 1", 'version = 1\nsandbox = "none"', "unknown field"),
        ('"crash.txt"', '"/etc/passwd"', "not a file in the lesson"),
        ('"crash.txt"', '"../secret"', "not a file in the lesson"),
        ('"badge.c:14"', '"badge.c"', "needs a line"),
    ],
)
def test_a_lesson_cannot_reach_outside_its_folder(copy, old, new, complaint):
    (copy.parent / "secret").write_text("x")
    rewrite(copy / "lesson.toml", old, new)
    with pytest.raises(BadInput, match=complaint):
        Lesson.read(copy).job()


def test_a_lesson_saved_on_windows_is_the_same(copy):
    before = Lesson.read(copy)
    for path in copy.glob("lesson.*"):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    assert Lesson.read(copy) == before


@contextlib.asynccontextmanager
async def learning():
    app = LearnApp(iter([find_lesson("1"), find_lesson("3")]), load_progress())
    async with app.run_test(size=(80, 24), notifications=True) as pilot:
        yield User(app, pilot)


async def answer(user, text=""):
    await user.until(
        lambda: user.app.lesson.tutor.session.state.contrast.twin is not None and not user.app.lesson._asking
    )
    await user.press("a")
    if text:
        await user.fill(text)
        await user.press("enter")


async def test_a_learner_answers_first_and_goes_on_after_a_restart(editor):
    async with learning() as user:
        await user.sees("conference badge")
        await user.press("escape", "H")
        await user.sees("Hint: Press 2")
        await answer(user, "room")
        await user.sees("room is 8 in both runs")
        assert not user.app.lesson.tutor.session.state.contrast.sites
        await user.fill("length * 2")
        await user.press("enter")
        await user.sees("2/3 What must be true")
        assert "length <" not in user.text
    async with learning() as user:
        await answer(user, "length + 1 <= sizeof label")
        await user.sees("3/3 Write the patch")
        editor("s/if (length > room)/if (length == room) length--; else &/")
        await answer(user)
        await user.sees(r"input Margaret\n before stack-buffer-overflow in print_badge (badge.c:14)")
        await user.sees("after prints [ Margare ] hint What does the story say")
        await user.press("escape")
        editor("s/if (length == room).*/if (length + 1 > room)/")
        await answer(user)
        await user.sees("CWE-193")
        await user.sees("+ if (length + 1 > room) + if (length >= room)")
        await user.press("escape", "a")
        await user.sees("A leak on the way out")
    assert [(one.tries, one.hints) for one in load_progress().lessons["01-off-by-one"]] == [(2, 1), (1, 0), (2, 0)]


def progress_with(*wrong):
    return Progress(
        current="01-off-by-one", lessons={"01-off-by-one": [Work("value", len(wrong), 1, False, list(wrong))]}
    )


async def test_a_class_shows_who_is_stuck_and_survives_a_restart(tmp_path):
    app = TeachApp(room := Classroom("monday"))
    async with app.run_test(size=(80, 24), notifications=True) as pilot:
        board = User(app, pilot)
        await board.sees("workbench learn --join")
        await board.press("escape")
        with pytest.raises(BadInput, match="invitation is wrong"):
            await Attendance(Invitation("wrong", room.invitation.address), "eve", Progress()).knock()
        await Attendance(room.invitation, "=1+1", progress_with("room", "[b]", "room")).knock()
        late = Attendance(room.invitation, "Zoë", progress := progress_with("room"))
        stay = asyncio.create_task(late.stay())
        await board.sees("○ =1+1 01-off-by-one 1/1 value !3 1")
        await board.sees("2× 01-off-by-one 1 value room")
        await board.sees("[b]")
    progress.lessons["01-off-by-one"][0].solved = True
    again = Classroom("monday")
    await again.open()
    await until(lambda: again.register.learners[progress.learner].progress.is_done("01-off-by-one"))
    stay.cancel()
    again.close()
    rows = list(csv.reader(run(tmp_path, "learn", "results", "monday").stdout.splitlines()))
    assert [(row[0], row[4]) for row in rows[1:]] == [("'=1+1", "0"), ("Zoë", "1")]


async def test_an_instructor_hands_out_a_lesson_and_looks_into_a_learners_session(copy):
    teaching = TeachApp(room := Classroom("tuesday"))
    async with teaching.run_test(size=(80, 24), notifications=True) as pilot:
        board = User(teaching, pilot)
        await board.sees("workbench learn --join")
        await board.press("escape", "H")
        await board.choose("From a folder")
        await board.fill(str(copy))
        await board.press("enter")
        await board.sees("Handed out mine")
        progress = Progress(lessons={"03-leak": [Work("function", 1, 0, True, right="announce")]})
        attendance = Attendance(room.invitation, "ada", progress)
        await attendance.knock()
        assert (attendance.handed.plan, attendance.handed.folder != copy) == (Lesson.read(copy).plan, True)
        await board.sees("1× 03-leak 1 function announce")
        app = LearnApp(iter([attendance.handed]), progress, attendance)
        async with app.run_test(size=(80, 24), notifications=True) as other:
            learner = User(app, other)
            await learner.sees("conference badge")
            await learner.press("escape")
            await board.sees("● ada mine")
            await learner.sees("badge.c:14")
            await board.press("j", "J")
            await board.sees("ada drives")
            await learner.sees("You drive, with instructor")
            await board.press("t")
            await board.fill("count the bytes")
            await board.press("enter")
            await learner.sees("count the bytes (M lists")
            await board.press("q")
            await board.sees("Accepted answers")
            await board.press("enter")
            await board.sees("Replay: step")
            await board.until(lambda: teaching.repair.source.listing)


@pytest.mark.parametrize(("name", "file"), [("x", "../up"), ("x", "/up"), ("..", "a"), ("a/b", "a"), ("x", ".git/a")])
def test_a_handout_writes_nothing_outside_its_folder(workbench_home, name, file):
    with pytest.raises(BadInput, match="outside itself"):
        Handout(name, {file: b""}).unpacked()
    assert not (workbench_home / "classes").exists()
