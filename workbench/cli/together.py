"""The options of the commands for pairs and workshops."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

ABOUT_LESSONS = {
    "new": "make a lesson from a finished session",
    "check": "prove that a lesson's bug fires, its answers pass and its wrong answers fail",
    "teach": "open a class, and watch its learners",
    "results": "print a class's results as CSV",
}


def fill(parser: ArgumentParser, command: str) -> None:
    {"sessions": _sessions, "share": _share, "join": _join, "learn": _learn}[command](parser)


def _sessions(parser: ArgumentParser) -> None:
    parser.set_defaults(handler="sessions:list_all")
    actions = parser.add_subparsers(dest="action")

    def action(name: str, purpose: str, function: str) -> ArgumentParser:
        own = actions.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        own.set_defaults(handler=f"sessions:{function}")
        return own

    action("list", "list them, the newest first (the default)", "list_all")
    export = action("export", "write one as a file that replays anywhere", "export")
    export.add_argument("name", nargs="?", default="", metavar="NAME", help="or its start; default: the last")
    export.add_argument("file", type=Path, metavar="FILE")
    export.add_argument("--no-source", action="store_true", help="leave out the source files")
    take = action("import", "add an export to your own", "take_in")
    take.add_argument("file", type=Path, metavar="FILE")
    take.add_argument("--src", type=Path, metavar="DIR", help="start its repair anew, on this tree")
    for own in (export, take):
        own.add_argument("--yes", action="store_true", help="do not ask")
    action("remove", "delete one", "remove").add_argument("name", metavar="NAME", help="or its start")


def _share(parser: ArgumentParser) -> None:
    parser.set_defaults(handler="app:share")
    parser.add_argument(
        "name", nargs="?", default="", metavar="SESSION", help="the start of its name; default: the last"
    )
    parser.add_argument("--read-only", action="store_true", help="the first invitation is only to watch")
    _listening(parser)
    _named(parser)


def _join(parser: ArgumentParser) -> None:
    parser.set_defaults(handler="join:join")
    parser.add_argument("invitation", nargs="?", metavar="INVITATION", help="left out, it is asked for unseen")
    _named(parser)


def _learn(parser: ArgumentParser) -> None:
    parser.set_defaults(handler="learn:learn")
    parser.epilog = "also:\n" + "\n".join(
        f"  workbench learn {name:9}{purpose}" for name, purpose in ABOUT_LESSONS.items()
    )
    parser.add_argument("lesson", nargs="?", metavar="LESSON", help="its name, number or folder")
    parser.add_argument("--list", action="store_true", help="list the lessons (the default)")
    parser.add_argument("--json", action="store_true", help="list them as JSON")
    parser.add_argument("--join", metavar="INVITATION", help="take them in a class")
    _named(parser)


def about_lessons(action: str) -> ArgumentParser:
    parser = ArgumentParser(prog=f"workbench learn {action}", description=ABOUT_LESSONS[action], allow_abbrev=False)
    parser.set_defaults(handler=f"learn:{action}")
    if action == "new":
        parser.add_argument("folder", type=Path, metavar="DIR", help="a new folder")
        parser.add_argument("--session", default="", metavar="NAME", help="default: the last with an accepted patch")
    elif action == "check":
        parser.add_argument("lesson", nargs="?", metavar="LESSON", help="its name, number or folder; default: all")
    else:
        parser.add_argument("name", nargs="?", default="workshop", metavar="CLASS", help="default: workshop")
    if action == "teach":
        _listening(parser)
    return parser


def _listening(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--port", dest="address", type=_port, metavar="N", help="on loopback; default: a free one")
    add("--socket", dest="address", type=Path, metavar="PATH", help="listen on a Unix socket instead")


def _named(parser: ArgumentParser) -> None:
    parser.add_argument("--name", dest="who", default="", metavar="NAME", help="what others see; default: your login")


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text[:6]) <= 0xFFFF):
        raise ArgumentTypeError(f"{text!r} is not a port")
    return int(text)
