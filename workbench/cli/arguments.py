"""The commands and their options."""

import re
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path

from workbench.cli import epilogs, together

COMMANDS = {
    "repair": "find the cause and a checked patch, without a screen",
    "verify": "judge someone's patch, without a screen",
    "watch": "judge your own tree each time that you save a file in it",
    "since": "find the commit that brought a failure in, or that has cured it",
    "triage": "group a fuzzer's crashes, and repair one of each group",
    "trace": "go from a known fix to the statement that it protects; builds nothing",
    "batch": "repair a list of crashes, or a benchmark's tasks, in parallel",
    "inspect": "print what is read from a report",
    "resume": "reopen the last session, or a named one",
    "sessions": "list, export, import or remove sessions",
    "share": "open a session, and invite someone to it",
    "join": "join someone's session",
    "learn": "list, take, make, check or teach lessons",
    "skills": "list, search, edit or share what has been learned",
    "demo": "open a small buggy program",
    "mcp": "serve the stages to a coding agent, over standard input and output",
    "hook": "read a coding agent's tool event; with --gate, hold it to the evidence",
    "keys": "print every key of the app, in the form of keys.toml",
    "clean": "remove caches and what killed workbenches have left",
    "completion": "print a completion script for a shell",
    "doctor": "say what is missing and how to get it",
    "schema": "print the JSON Schema of result.json or of a RepairSpec",
}
_EPILOGS = {
    "repair": epilogs.REPAIR,
    "verify": epilogs.VERIFY,
    "watch": epilogs.WATCH,
    "since": epilogs.SINCE,
    "triage": epilogs.TRIAGE,
    "trace": epilogs.TRACE,
    "batch": epilogs.BATCH,
    "inspect": epilogs.INSPECT,
    "hook": epilogs.HOOK,
}


def parse(argv: Sequence[str]) -> Namespace:
    """The first word is a command if it names one. Otherwise the app opens, and the word is a report."""
    if not argv or argv[0] not in COMMANDS:
        return _app().parse_args(argv)
    command = argv[0]
    parser = ArgumentParser(
        prog=f"workbench {command}",
        description=COMMANDS[command],
        epilog=_EPILOGS.get(command),
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    if command == "learn" and argv[1:] and argv[1] in together.ABOUT_LESSONS:
        return together.about_lessons(argv[1]).parse_args(argv[2:])
    _fill(parser, command)
    return parser.parse_args(argv[1:])


def whole_parser() -> ArgumentParser:
    """Every command under one parser, as completion needs it."""
    parser = ArgumentParser(prog="workbench")
    _options(parser)
    commands = parser.add_subparsers()
    for command, purpose in COMMANDS.items():
        _fill(commands.add_parser(command, help=purpose), command)
    return parser


def _fill(parser: ArgumentParser, command: str) -> None:
    match command:
        case "repair" | "verify":
            parser.set_defaults(handler="repair:repair", patch=None)
            _job(parser)
            if command == "verify":
                _patch(parser, required=True)
            _handover(parser, required=True)
            parser.add_argument("--events", action="store_true", help=epilogs.EVENTS)
        case "watch":
            parser.set_defaults(handler="watch:watch", patch=None)
            _job(parser)
            parser.add_argument("--out", type=Path, metavar="DIR", help="where the last verdict goes, at the end")
            parser.add_argument(
                "--session", nargs="?", const="", metavar="NAME", help="go on with the last session, or a named one"
            )
        case "since":
            parser.set_defaults(handler="since:since", patch=None)
            _job(parser)
            parser.add_argument("--out", type=Path, metavar="DIR", help="write since.json here")
            parser.add_argument("--json", action="store_true", help="print JSON; the rest goes to standard error")
        case "triage":
            parser.set_defaults(handler="triage:triage", report=None, patch=None, input=None)
            parser.add_argument("folder", type=Path, metavar="DIR", help="AFL++'s or libFuzzer's output, or any inputs")
            parser.add_argument("--no-repair", dest="repair", action="store_false", help="group by signature alone")
            parser.add_argument("--json", action="store_true", help="print the groups, and open no inbox")
            _options(parser)
        case "trace":
            parser.set_defaults(handler="trace:trace")
            parser.add_argument("--src", type=Path, default=Path(), metavar="DIR", help="the tree before the fix")
            parser.add_argument("--patch", required=True, metavar="FILE", help="a diff or a commit; - for a pipe")
            parser.add_argument("--json", action="store_true", help="print JSON, and open no screen")
            parser.add_argument(
                "--pairs", type=Path, metavar="FILE", help="write the code before and after as JSON Lines"
            )
        case "inspect":
            parser.set_defaults(handler="inspect:inspect")
            parser.add_argument("report", nargs="?", default="-", metavar="REPORT", help="a file, or - for a pipe")
            parser.add_argument("--src", type=Path, metavar="DIR", help="match the frames to this tree")
            _binary(parser)
            parser.add_argument("--json", action="store_true", help="print JSON")
        case "resume":
            parser.set_defaults(handler="app:resume")
            parser.add_argument(
                "name", nargs="?", default="", metavar="NAME", help="the start of a session's name, or an export"
            )
            parser.add_argument(
                "--budget", type=_seconds, metavar="SECONDS", help="for the rest of the work (default: as it was)"
            )
            _handover(parser, required=False)
        case "demo":
            parser.set_defaults(handler="app:demo")
            parser.add_argument("name", nargs="?", default="", metavar="NAME", help="default: the first")
            parser.add_argument("--list", action="store_true", help="name the demos")
            _handover(parser, required=False)
        case "sessions" | "share" | "join" | "learn":
            together.fill(parser, command)
        case "skills":
            _skills(parser)
        case "mcp":
            parser.set_defaults(handler="mcp:serve")
        case "batch":
            _batch(parser)
        case "hook":
            parser.set_defaults(handler="hook:hook", report=None, patch=None)
            parser.add_argument(
                "--gate", action="store_true", help="tell it the trigger, and block it until a patch passes"
            )
            parser.add_argument("--input", type=Path, metavar="FILE", help="default: the one in the agent's command")
            _options(parser)
        case "keys":
            parser.set_defaults(handler="keys:keys")
        case "clean":
            parser.set_defaults(handler="clean:clean")
        case "completion":
            parser.set_defaults(handler="completion:completion")
            parser.add_argument("shell", choices=("bash", "zsh", "fish"))
        case "doctor":
            parser.set_defaults(handler="doctor:doctor")
        case "schema":
            parser.set_defaults(handler="schema:schema")
            parser.add_argument("name", choices=("result", "spec"))


def _app() -> ArgumentParser:
    commands = "\n".join(f"  {name:12}{purpose}" for name, purpose in COMMANDS.items())
    parser = ArgumentParser(
        prog="workbench",
        usage="workbench [REPORT] [options]\n       workbench COMMAND [--help]",
        description=f"Take a crash report to a fix that you understand and can trust.\n\ncommands:\n{commands}",
        epilog=epilogs.EXIT,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(handler="opening:open_report")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    _job(parser)
    _patch(parser, required=False)
    return parser


def _batch(parser: ArgumentParser) -> None:
    parser.set_defaults(handler="batch:batch", input=None)
    add = parser.add_argument
    add("manifest", type=Path, metavar="MANIFEST", help="TOML, or a task file of SEC-bench, PatchEval or Vul4J")
    add("--out", type=Path, required=True, metavar="DIR", help="a folder for each; a second run goes on from there")
    add("--trees", type=Path, metavar="DIR", help="a benchmark's trees, each under its task's name (default: in --out)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--jobs", type=_whole, metavar="N", help="repairs at once (default: one for four cores, and at least 2)")
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster, in place of local processes")
    _options(parser)


def _skills(parser: ArgumentParser) -> None:
    parser.set_defaults(handler="skills:list_all")
    actions = parser.add_subparsers(dest="action")

    def action(name: str, purpose: str, function: str = "") -> ArgumentParser:
        own = actions.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        own.set_defaults(handler=f"skills:{function or name}")
        return own

    listing = action("list", "list your own and this tree's (the default)", "list_all")
    listing.add_argument("--all", action="store_true", help="the starter bank too")
    for name, purpose in (("show", "print one"), ("edit", "open one in $EDITOR"), ("remove", "delete one")):
        action(name, purpose).add_argument("name", metavar="NAME", help="or its start")
    action("search", "find those most like some words").add_argument("words", nargs="+", metavar="WORD")
    scan = action("scan", "list the places in a tree that are like those of earlier fixes")
    scan.add_argument("tree", nargs="?", type=Path, default=Path(), metavar="DIR", help="default: the current folder")
    scan.add_argument("--sarif", type=Path, metavar="FILE", help="also write them as SARIF")
    where = action("export", "copy your own to a folder, or print them as rules").add_mutually_exclusive_group(
        required=True
    )
    where.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="a team's is .workbench/skills in its tree")
    where.add_argument("--agents", action="store_true", help="print rules for an AGENTS.md")
    action("import", "add a folder's to your own", "take_in").add_argument("folder", type=Path, metavar="DIR")
    warm = action("warm", "repair past crashes, to learn from them")
    warm.add_argument("crashes", nargs="+", type=Path, metavar="INPUT", help="a crashing input, or a folder of them")
    warm.set_defaults(report=None, patch=None)
    _options(warm)
    action("download", "fetch a small embedding model from Hugging Face")


def _job(parser: ArgumentParser) -> None:
    parser.add_argument(
        "report", nargs="?", metavar="REPORT", help="a sanitizer's report or a stack trace, or - to pipe or paste one"
    )
    parser.add_argument("--input", type=Path, metavar="FILE", help="the input that makes it fail")
    _binary(parser)
    _options(parser)


def _binary(parser: ArgumentParser) -> None:
    parser.add_argument("--binary", type=Path, metavar="FILE", help="for a core file, or frames that have no lines")


def _options(parser: ArgumentParser) -> None:
    """None has a default here, so that one left out can be filled from workbench.toml."""
    add = parser.add_argument_group("the program").add_argument
    add("--src", type=Path, metavar="DIR", help="the source tree; it is copied, never changed")
    add("--build", metavar="CMD", help="a shell line that uses $CC $CXX $CFLAGS $CXXFLAGS $LDFLAGS")
    add("--run", metavar="CMD", help="a shell line; @@ is the input file, else it is standard input")
    add("--test", metavar="CMD", help="a shell line that runs the project's tests; '' runs none")
    add("--fails-when", type=_pattern, metavar="PATTERN", help="a run whose output matches this has failed")
    add("--expect", metavar="RESULT", help="for the input: valid, exit N, or text that it should print")
    add("--corpus", type=Path, metavar="DIR", help="valid inputs, whose results must stay; 500 of up to 4 MiB")
    add = parser.add_argument_group("the search").add_argument
    add("--cc", metavar="COMPILER", help="default: the report's, else each in turn")
    add("--sanitize", type=_sanitizers, metavar="LIST", help="as for -fsanitize=; default: likewise")
    add("--timeout", type=_seconds, metavar="SECONDS", help="for one run of the program (default: 5)")
    add("--budget", type=_seconds, metavar="SECONDS", help="for the whole repair (default: 300)")
    add(
        "--max-runs",
        type=_whole,
        metavar="N",
        help="a budget in runs instead, at 200 for a second; the same seed then gives the same result",
    )
    add("--seed", type=_whole, metavar="N", help="for the random choices (default: 0)")
    add("--no-skills", dest="use_skills", action="store_false", default=None, help="use no skill, and leave none")
    add("--sandbox", choices=("bubblewrap", "docker", "none"), help="none: only for code that you trust")
    add("--image", metavar="IMAGE", help="for --sandbox docker: one that holds the project's toolchain")
    group = parser.add_argument_group("the model, which config.toml or WORKBENCH_MODEL names")
    add = group.add_mutually_exclusive_group().add_argument
    add("--no-model", dest="use_model", action="store_false", default=None, help="use only the built-in rules")
    add("--model-first", action="store_true", default=None, help="ask it at every stage, before it may submit")
    group.add_argument("--max-tokens", type=_whole, metavar="N", help="for the session (default: 400000)")
    group.add_argument(
        "--max-cost", type=_amount, metavar="DOLLARS", help="for the session; needs prices in config.toml"
    )


def _patch(parser: ArgumentParser, *, required: bool) -> None:
    parser.add_argument("--patch", required=required, metavar="FILE", help="a diff or a commit to judge; - for a pipe")


def _handover(parser: ArgumentParser, *, required: bool) -> None:
    purpose = "where the patch and the reports go" if required else "run without a screen, and write the results here"
    parser.add_argument("--out", type=Path, required=required, metavar="DIR", help=purpose)
    parser.add_argument("--branch", metavar="NAME", help="commit an accepted patch and its test on this new branch")


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d{0,9}\.?\d{1,9}", text) or not float(text):
        raise ArgumentTypeError(f"{text!r} is not a number of seconds above zero")
    return float(text)


def _amount(text: str) -> float:
    if not re.fullmatch(r"\d{0,9}\.?\d{1,9}", text):
        raise ArgumentTypeError(f"{text!r} is not an amount such as 0.50")
    return float(text)


def _whole(text: str) -> int:
    if not re.fullmatch(r"\d{1,18}", text):
        raise ArgumentTypeError(f"{text!r} is not a whole number of at most 18 digits")
    return int(text)


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise ArgumentTypeError(f"not a regular expression: {error}") from None
    return text


def _sanitizers(text: str) -> str:
    if not re.fullmatch(r"[a-z-]+(,[a-z-]+)*", text):
        raise ArgumentTypeError(f"{text!r} is not a list such as address,undefined")
    return text


class _Version(Action):
    """Reading the installed version is slow, so it is done only when asked."""

    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"workbench {version('repair-workbench')}")
        parser.exit()
