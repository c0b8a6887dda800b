"""What the engineer asked for."""

from pathlib import PurePath
from typing import Literal

from msgspec import Struct

from workbench.facts.case import Expectation, Form, form_of

COUNTED_RUN_SECONDS = 0.005  # a usual run, so that a budget in runs is shared out as one in seconds is


class Job(Struct, frozen=True, kw_only=True):
    src: str  # absolute path of the user's tree
    report: str = ""  # the report's text
    input: bytes | None = None
    input_name: str = "input"  # programs often go by the suffix
    input_folder: str = ""  # where in the tree it is laid; a script finds its imports from there
    build: str = ""
    run: str = ""
    other_runs: tuple[str, ...] = ()  # further guesses, tried in turn if `run` does not show the failure
    expect: str = ""  # the right result for the input: valid, exit N, or text that it prints
    test: str = ""
    guessed_test: str = ""  # the project's obvious one, if no other is given; it gets little time
    foreign_lines: tuple[str, ...] = ()  # commands that a report or someone else's session gave
    corpus: str = ""  # absolute path of a folder of known-valid inputs
    fails_when: str = ""  # a regular expression; a run whose output matches it has failed
    cc: str = ""  # empty: inferred from the report, or tried in turn
    sanitize: str = ""  # likewise
    timeout: float | None = None  # seconds for one run
    budget: float = 300  # seconds of work for the whole repair
    max_runs: int | None = None  # a budget in runs of the program, which then stand in for the clock
    patch: bytes | None = None  # someone else's patch to judge, in `git apply` form
    fix: bytes | None = None  # a known fix to trace to its trigger, in the same form; nothing is then built or run
    sandbox: Literal["bubblewrap", "docker", "none"] = "bubblewrap"
    image: str = ""  # for the Docker sandbox
    use_model: bool = True
    model_first: bool = False  # ask it at every stage, not only where the rules fall short
    max_tokens: int | None = None  # these two override the user's config
    max_cost: float | None = None
    use_skills: bool = True
    seed: int = 0

    @property
    def allowance(self) -> float:
        """The budget, on the clock that the searches go by."""
        return self.max_runs * COUNTED_RUN_SECONDS if self.max_runs else self.budget

    @property
    def form(self) -> Form:
        return form_of(self.run, self.input_name)

    @property
    def command(self) -> str:
        """The line that is really run."""
        return (self.input or b"").decode(errors="replace") if self.form == "command" else self.run

    @property
    def expectation(self) -> Expectation:
        return Expectation.stated(self.expect, self.form)

    @property
    def project(self) -> str:
        tree = PurePath(self.src)
        return tree.parent.name if tree.name in ("src", "source") else tree.name
