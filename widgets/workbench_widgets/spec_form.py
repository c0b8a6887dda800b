"""The form for a RepairSpec, and the names in scope that it and other forms complete."""

import re
from typing import TYPE_CHECKING

from workbench.errors import BadInput, Cancelled, WorkbenchError
from workbench.facts.corrections import EditSpec
from workbench.facts.failure import Place
from workbench.facts.repair import RepairSpec, Scope
from workbench.facts.state import State
from workbench_sessions.steering import Steering
from workbench_widgets.base import BaseApp
from workbench_widgets.consequences import consequence
from workbench_widgets.dialogs.form import Field, Form, names

if TYPE_CHECKING:
    from workbench.experiment.lab import Lab

REASON = Field("Why", advice="Optional. It goes into the skill that this correction becomes.")
SCOPES: dict[Scope, str] = {
    "statement": "skip this statement or turn",
    "loop": "leave the loop",
    "function": "leave the function",
}


class KnownNames:
    """A form opens at once with the probed names. Those that need the build follow."""

    def __init__(self, steering: Steering, place: Place) -> None:
        self._steering, self._place = steering, place
        sites = (site for site in steering.moment.state.contrast.sites if site.place.function == place.function)
        self._names = {expression for site in sites for expression in site.expressions}

    def __call__(self) -> list[str]:
        return sorted(self._names, key=lambda name: (not name[:1].isalpha(), len(name), name))

    async def learn(self, form: Form) -> None:
        try:
            self._names.update(await self._steering.local.names_in_scope(self._place))
        except (WorkbenchError, Cancelled):
            return  # completion is a convenience; the correction itself will name what is wrong
        if form.is_current:
            form.advise()


class SpecForm:
    def __init__(self, steering: Steering, spec: RepairSpec) -> None:
        self._steering, self._spec = steering, spec
        self._scopes = {str(scope): meaning for scope, meaning in SCOPES.items()}  # at the RepairSpec's own place

    async def ask(self, app: BaseApp) -> None:
        spec, state = self._spec, self._steering.moment.state
        known = KnownNames(self._steering, spec.place)
        places = [spec.place, *(one.place for one in state.specs), *state.exploration.chain]
        functions = {str(place): place.function for place in places}
        condition = spec.condition if spec.checkable else ""
        fields = [
            Field("Require", condition, "A condition that is true in every safe run.", names(known)),
            Field("Before", str(spec.place), "FILE:LINE, or only the line.", choices=functions),
            Field("Scope", spec.scope, "What to give up when it is broken.", choices=self._scopes),
            REASON,
        ]
        about = "The condition is checked against every variant, then the patch is made and judged again."
        form = Form("Edit the RepairSpec", about, fields, self._take, self._foresee)
        app.run_worker(known.learn(form))
        app.run_worker(self._learn_scopes(form))
        await app.push_screen_wait(form)

    async def _take(self, values: list[str]) -> None:
        condition, where, typed, why = values
        if not (scope := _scope(typed)):
            raise BadInput(f"The scope is one of {', '.join(SCOPES)}.")
        place = _place(where, self._spec.place)
        await self._steering.correct(EditSpec(place=place, condition=given(condition), scope=scope, reason=why))

    def _foresee(self, values: list[str]) -> str:
        redone = consequence(self._steering.moment.state, EditSpec)
        if not (scope := _scope(values[2])):
            return redone
        meaning = self._scopes[scope] if values[1] == str(self._spec.place) else SCOPES[scope]
        return f"If it is false, the patch will {meaning}. {redone}"

    async def _learn_scopes(self, form: Form) -> None:
        """The code with which a patch would give up, since to leave a function may be to end the program."""

        def ways_out(state: State, lab: "Lab") -> dict[Scope, str]:
            from workbench.stages.foresight import checks_by_scope  # in the worker, so that no key waits for it

            return checks_by_scope(state, lab, self._spec.place)

        try:
            found = await self._steering.local.call(ways_out)
        except (WorkbenchError, Cancelled):
            return  # a guest, or a tree that does not build, still has the plain meanings
        self._scopes.update({scope: f"{SCOPES[scope]}, likely by `{code}`" for scope, code in found.items()})
        if form.is_current:
            form.advise()


def given(text: str) -> str:
    if not text.strip():
        raise BadInput("The first field is empty.")
    return text.strip()


def _scope(text: str) -> Scope | None:
    return next((scope for scope in SCOPES if scope == text.strip()), None)


def _place(text: str, near: Place) -> Place:
    file, _, line = text.strip().rpartition(":")
    if not re.fullmatch(r"[1-9][0-9]{0,8}", line):
        raise BadInput(f"{text} is not a place.", f"Write it like {near}.")
    place = Place(file or near.file, int(line))
    return near if (place.file, place.line) == (near.file, near.line) else place
