"""`learn`: take, make, check and teach lessons."""

import asyncio
import json
import sys
from argparse import Namespace
from contextlib import closing, suppress
from pathlib import Path

from workbench.cli.output import say, typed
from workbench.cli.terminal import before_app
from workbench.errors import BadInput
from workbench.home import user_name
from workbench_sessions.pairing.link import Invitation
from workbench_sessions.session import Session
from workbench_sessions.shelf import find_session, is_export, recent_sessions
from workbench_sessions.workshop.attendance import Attendance
from workbench_sessions.workshop.classroom import Classroom
from workbench_sessions.workshop.lesson import Lesson, all_lessons, find_lesson
from workbench_sessions.workshop.progress import Progress, load_progress


def learn(arguments: Namespace) -> int:
    progress = load_progress()
    lessons, broken = all_lessons()
    for sentence in broken:
        say(f"Skipped: {sentence}", sys.stderr)
    if arguments.list or arguments.json or not (arguments.lesson or arguments.join):
        return _list(lessons, progress, as_json=arguments.json)
    waiting = [one for one in lessons if not progress.is_done(one.name)]
    first = find_lesson(arguments.lesson) if arguments.lesson else (waiting or lessons)[0]
    attendance = None
    if arguments.join:
        attendance = Attendance(Invitation.parse(arguments.join), arguments.who or user_name(), progress)
        progress.save()  # so that the class knows them again
        asyncio.run(attendance.knock())
        if attendance.handed and not (arguments.lesson or progress.is_done(attendance.handed.name)):
            first = attendance.handed
    later = lessons[lessons.index(first) + 1 :] if first in lessons else []
    before_app()
    from workbench_widgets.workshop import LearnApp

    return LearnApp(iter([first, *later]), progress, attendance).run_to_end()


def new(arguments: Namespace) -> int:
    from workbench_sessions.workshop.drafting import new_lesson

    with closing(Session.open(find_session(arguments.session) if arguments.session else _last_patched())) as session:
        new_lesson(session.state, session.lab, arguments.folder)
    say(f"Made {arguments.folder} from {session.name}. Write its story and rule in lesson.md, and read the")
    say(f"questions and results in lesson.toml. Then run `{typed('workbench', 'learn', 'check', arguments.folder)}`.")
    return 0


def _last_patched() -> Path:
    from workbench_sessions.export import Recording

    for path in recent_sessions():
        with suppress(BadInput):  # a damaged one need not stand in the way
            if not is_export(path) and Recording.read(path).timeline.state.accepted:
                return path
    raise BadInput("A lesson needs a session with an accepted patch.", "Finish a repair first.")


def check(arguments: Namespace) -> int:
    from workbench_sessions.workshop import authoring

    lessons, broken = ([find_lesson(arguments.lesson)], []) if arguments.lesson else all_lessons()
    for sentence in broken:
        say(f"FAILED  {sentence}")
    sound = not broken
    for lesson in lessons:
        say(lesson.name)
        for finding in authoring.check(lesson):
            say(f"  {'ok' if finding.holds else 'FAILED':8}{finding.words}")
            sound &= finding.holds
    return int(not sound)


def teach(arguments: Namespace) -> int:
    classroom = Classroom(arguments.name)
    before_app()
    from workbench_widgets.workshop import TeachApp

    return TeachApp(classroom, arguments.address).run_to_end()


def results(arguments: Namespace) -> int:
    if not (classroom := Classroom(arguments.name)).path.exists():
        raise BadInput(f"There is no class named {arguments.name}.", "`workbench learn teach NAME` starts one.")
    say(classroom.results().rstrip())
    return 0


def _list(lessons: list[Lesson], progress: Progress, *, as_json: bool) -> int:
    listed = [
        {
            "name": one.name,
            "title": one.plan.title,
            "language": one.plan.language,
            "cwe": f"CWE-{one.plan.cwe}",
            "questions": [question.kind for question in one.plan.question],
            "done": progress.is_done(one.name),
        }
        for one in lessons
    ]
    if as_json:
        say(json.dumps(listed, indent=2))
        return 0
    for one in listed:
        say(f"{'✓' if one['done'] else ' '} {one['name']:24}{one['language']:11}{one['cwe']:9}{one['title']}")
    say("\nTake one by its name or number: workbench learn 1")
    return 0
