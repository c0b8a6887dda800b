"""`skills`: read, search, edit and share what has been learned."""

import os
import shlex
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from workbench.cli.output import say
from workbench.errors import BadInput
from workbench.skills.record import Skill
from workbench.skills.store import find_skill, list_skills, own_folder, remove_skill, skill_path
from workbench.wording import counted


def list_all(arguments: Namespace) -> int:
    found, broken = list_skills(Path.cwd(), starter=getattr(arguments, "all", False))
    _table((skill, skill.shelf) for skill in found)
    _warn(broken)
    say(f"\nYour own are Markdown files in {own_folder()}." if found else "Nothing has been learned yet.")
    return 0


def show(arguments: Namespace) -> int:
    say(find_skill(arguments.name, Path.cwd()).text)
    return 0


def remove(arguments: Namespace) -> int:
    say(f"Removed {remove_skill(arguments.name, Path.cwd())}.")
    return 0


def edit(arguments: Namespace) -> int:
    path = skill_path(arguments.name, Path.cwd())
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    if subprocess.run(f"{editor} {shlex.quote(str(path))}", shell=True).returncode:
        raise BadInput(f"The editor {editor} failed.", "Set $EDITOR.")
    try:
        find_skill(path.stem, Path.cwd())
    except BadInput as error:
        raise BadInput(error.cause, "Your edit is kept, but the skill is skipped until you mend it.") from error
    return 0


def search(arguments: Namespace) -> int:
    from workbench.skills.bank import open_bank

    bank = open_bank(Path.cwd(), remote=True)
    hits = bank.retrieve(" ".join(arguments.words), least_quality=0, count=10)
    _table((hit.skill, f"like {hit.similarity:.2f}, quality {hit.quality:.2f}") for hit in hits)
    _warn(bank.warnings)
    if not hits:
        say("No skill is like that.")
    return 0


def scan(arguments: Namespace) -> int:
    from workbench import owned
    from workbench.handover.suspects import in_words, suspects_as_sarif
    from workbench.skills.scan import suspects

    tree = arguments.tree
    if not tree.is_dir():
        raise BadInput(f"{tree} is not a folder.", "Name the root of a source tree.")
    if arguments.sarif:
        owned.check_file(arguments.sarif)
    skills, broken = list_skills(tree)
    _warn(broken)
    found = suspects(tree.resolve(), skills)
    for suspect in found:
        say(f"{tree / suspect.place.file}:{suspect.place.line}: warning: {in_words(suspect)}")
    say(f"{counted(len(found), 'suspect')}. Nothing was built or run.", sys.stderr)
    if arguments.sarif:
        owned.write_file(arguments.sarif, suspects_as_sarif(found, tree.resolve()))
    return 0


def export(arguments: Namespace) -> int:
    from workbench.skills.sharing import as_rules, copy_skills

    found, broken = list_skills(Path.cwd() if arguments.agents else None)
    _warn(broken)
    if arguments.agents:
        say(as_rules(found))
    else:
        say(f"Copied {copy_skills(found, arguments.folder)} of {len(found)} skills to {arguments.folder}.")
        say("They quote source, patches and the start of inputs: read them before you share them.")
    return 0


def take_in(arguments: Namespace) -> int:
    from workbench.skills.sharing import import_skills

    copied, (found, broken) = import_skills(arguments.folder)
    _warn(broken)
    others = " You already had the others." if copied < len(found) else ""
    say(f"Imported {copied} of {len(found)} skills.{others}")
    return 0


def warm(arguments: Namespace) -> int:
    from workbench.cli.jobs import jobs_from
    from workbench_sessions.session import Session

    jobs = {path: jobs_from(Namespace(**vars(arguments), input=path))[1] for path in _files_among(arguments.crashes)}
    learned = set[str]()
    for path, job in jobs.items():
        with closing(Session.create(job)) as session:
            while not session.state.finished:
                session.step()
        learned |= {skill.name for skill in session.state.learned}
        say(f"{path.name}: {session.state.note}")
    if not learned:
        raise BadInput("Nothing was learned.", "Give inputs that still crash this tree.")
    say(f"\n{len(learned)} skills and experiences from {len(jobs)} crashes are in {own_folder()}.")
    return 0


def _files_among(paths: Iterable[Path]) -> Iterator[Path]:
    """A folder stands for the files in it."""
    for path in paths:
        if path.is_dir():
            yield from (one for one in sorted(path.iterdir()) if not one.is_dir())
        else:
            yield path


def download(_: Namespace) -> int:
    from workbench.skills import embed

    say(f"{embed.HUB_MODEL} is in {embed.download()}, and skills are now matched with it.")
    return 0


def _table(rows: Iterable[tuple[Skill, str]]) -> None:
    found = list(rows)
    width = max((len(skill.name) for skill, _ in found), default=0)
    for skill, remark in found:
        aside = "" if remark == "own" else f"  ({remark})"
        say(f"{skill.store:13}{skill.name:{width}}  {skill.header.title}{aside}")


def _warn(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        say(sentence, sys.stderr)
