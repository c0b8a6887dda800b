"""`doctor`: try each thing that the workbench needs, and say how to get what is missing."""

import tempfile
from argparse import Namespace

from workbench.cli.output import say
from workbench.cli.tool_checks import Check, tried_tools
from workbench.errors import BadInput
from workbench.home import home
from workbench.model.prompts import BUNDLED
from workbench.model.providers import WHAT_IT_ADDS
from workbench.model.trial import tried
from workbench.settings import read_settings


def doctor(_: Namespace) -> int:
    faults = {}
    for check, fault in tried_tools():
        _say_of(check, fault)
        if fault:
            faults[check] = fault
    has_home = _try_home()
    model_answers = _try_model()
    if packages := " ".join(dict.fromkeys(check.packages for check in faults if check.packages)):
        say(f"\nOn Debian or Ubuntu: sudo apt-get install {packages}")
    if not has_home or any(check.needed for check in faults):
        say("\nA repair cannot run until what is in capitals is mended.")
        return 1
    if not model_answers:
        say("\nRepairs will run, but without the model.")
        return 1
    say("\nReady. Try `workbench demo`.")
    return 0


def _row(mark: str, name: str, words: str) -> None:
    say(f"{mark:9}{name:17}{words}")


def _say_of(check: Check, fault: str) -> None:
    if fault:
        _row("MISSING" if check.needed else "missing", check.name, f"{check.purpose}: {fault}")
    else:
        _row("ok", check.name, check.purpose)


def _try_home() -> bool:
    purpose = f"sessions and skills, in {home()}"
    try:
        home().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home()).close()
    except OSError as error:
        _row("MISSING", "home", f"{purpose}: {error.strerror}. Set WORKBENCH_HOME to a folder that you can write.")
        return False
    _row("ok", "home", purpose)
    return True


def _try_model() -> bool:
    """With a request that holds nothing of the user's."""
    model = read_settings().model
    if not model.name:
        _row("none", "model", f"optional. {WHAT_IT_ADDS}")
        _row("", "", "Run `workbench` and choose 'Set up a model', or set WORKBENCH_MODEL.")
        return True
    try:
        _row("ok", "model", f"{model.name}: {tried(model)}")
    except BadInput as error:
        _row("FAILED", "model", f"{model.name}: {error}")
        return False
    _row("", "", f"Its prompts are in {BUNDLED}; copies in {home() / 'prompts'} replace them.")
    return True
