"""`hook`: one event of a coding agent, as Codex CLI, Claude Code and VS Code send it."""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from workbench.cli.jobs import given_in
from workbench.cli.output import complain, say
from workbench.errors import BadInput, WorkbenchError
from workbench.reports.paste import REPORT_BYTES
from workbench_sessions.watch import Watch

FAULT, BLOCK = 1, 2  # an agent takes 2 for a verdict, so bad input cannot have its usual status
_EDITS = re.compile(r"(?i)^(?!.*(todo|stdin|memory)).*(edit|write|patch|replace|create_?file)")


class Event(msgspec.Struct):
    hook_event_name: str
    cwd: str = "."
    session_id: str = ""
    tool_name: str = ""
    tool_input: Any = None
    tool_response: Any = None
    error: Any = None  # in place of the response, where a tool has failed
    stop_hook_active: bool = False
    turn_id: str = ""  # only Codex sends one


def hook(arguments: Namespace) -> int:
    event = None
    try:
        event = _event()
        return _answer(event, arguments)
    except (WorkbenchError, OSError) as error:
        if event and event.turn_id:  # Codex shows nothing of a hook that fails
            say(json.dumps({"systemMessage": f"workbench: {error}"}))
            return 0
        complain(str(error))
        return FAULT


def _event() -> Event:
    if len(data := sys.stdin.buffer.read(REPORT_BYTES + 1)) > REPORT_BYTES:
        raise BadInput(f"The event is larger than {REPORT_BYTES >> 20} MiB.")
    try:
        return msgspec.convert(json.loads(data), Event)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise BadInput(f"This is not an agent's hook event: {error}.") from error


def _answer(event: Event, arguments: Namespace) -> int:
    given = given_in(arguments)
    if "\0" in event.cwd or not (root := Path(given.get("src") or event.cwd).resolve()).is_dir():
        raise BadInput("The event's cwd is not a folder.", "Give --src.")
    watch = Watch(root, event.session_id, is_given="src" in given)
    command = event.tool_input.get("command") if isinstance(event.tool_input, dict) else None
    if event.hook_event_name.startswith("PostToolUse") and isinstance(command, str):
        output = "\n".join([f"$ {command}", *_strings([event.tool_response, event.error])])
        watch.saw(output.encode(errors="replace").decode(), given)
    elif arguments.gate and event.hook_event_name == "PreToolUse" and _EDITS.search(event.tool_name):
        if briefing := watch.briefing():
            say(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": briefing}}))
    elif arguments.gate and event.hook_event_name == "Stop":
        gave_up = event.stop_hook_active and watch.is_judged  # to block it again would never end
        if (objection := watch.objection()) and gave_up:
            say(json.dumps({"systemMessage": f"workbench: the agent has stopped without a cure. {objection}"}))
        elif objection:
            complain(objection)
            return BLOCK
    return 0


def _strings(value: object) -> Iterator[str]:
    waiting = [value]
    for one in waiting:
        if isinstance(one, str):
            yield one
        elif isinstance(one, dict | list):
            waiting += one.values() if isinstance(one, dict) else one
