"""`completion`."""

from argparse import Namespace, _SubParsersAction
from collections.abc import Iterator
from typing import TYPE_CHECKING

import shtab

from workbench.cli.arguments import whole_parser
from workbench.cli.output import say

if TYPE_CHECKING:
    from argparse import Action, ArgumentParser

_PATHS = {"DIR": shtab.DIRECTORY, **dict.fromkeys(("FILE", "REPORT", "MANIFEST", "INPUT"), shtab.FILE)}


def completion(arguments: Namespace) -> int:
    for action in _actions(parser := whole_parser()):
        if action.metavar in _PATHS:
            vars(action)["complete"] = _PATHS[str(action.metavar)]
    say(shtab.complete(parser, arguments.shell))
    return 0


def _actions(parser: "ArgumentParser") -> Iterator["Action"]:
    for action in parser._actions:
        yield action
        for inner in action.choices.values() if isinstance(action, _SubParsersAction) else ():
            yield from _actions(inner)
