"""A regression test for the language's own test runner. It runs the engineer's command on the input."""

import json
import math
import re
from dataclasses import dataclass

from workbench.facts.state import State
from workbench.handover.names import RUN_SECONDS, TESTS
from workbench.languages.base import TestFile


@dataclass(frozen=True)
class Form:
    text: str  # with $RUN, $INPUT, $SECONDS and $MARKS to fill in; the shell line takes the input as its $1
    usage: str
    command: str = ""  # to try it with, where the usual runner may be missing


def test_file(form: Form, language: str, state: State, input_name: str) -> TestFile:
    assert state.failure
    job, error = state.job, re.split(r"[.$]", state.failure.error)[-1]
    marks = "|".join(filter(None, (rf"\b{re.escape(error)}\b" * bool(error), job.fails_when))) or r"[^\s\S]"
    line = job.run.replace("@@", '"$1"') if "@@" in job.run else f'exec <"$1"; {job.run}'
    values = {"RUN": line, "INPUT": input_name, "MARKS": marks, "SECONDS": math.ceil(job.timeout or RUN_SECONDS)}
    # A JSON string is a literal in all four languages.
    text = re.sub(
        r"\$(RUN|INPUT|MARKS|SECONDS)\b", lambda found: json.dumps(values[found[1]], ensure_ascii=False), form.text
    )
    name = TESTS[language]
    return TestFile(name, text.encode(), (form.command or form.usage).format(name), form.usage.format(name))
