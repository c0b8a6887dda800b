"""Ask the engineer for each kind of correction, and hand it to the controller."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from workbench.errors import BadInput, WorkbenchError
from workbench.facts import corrections as said
from workbench.facts.failure import Place
from workbench.facts.job import Job
from workbench.facts.learned import Learned
from workbench.facts.model import Call
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.state import State
from workbench.mutate.escapes import escaped, unescaped
from workbench.project.named_files import INPUT_BYTES, read_file
from workbench.text import text_of
from workbench_sessions.steering import Steering
from workbench_widgets.base import BaseApp
from workbench_widgets.consequences import Kind, consequence, costs_the_patch
from workbench_widgets.dialogs.form import Field, Form, names, paths, typed_path
from workbench_widgets.dialogs.menu import Choice, Menu
from workbench_widgets.dialogs.model import ModelDialog
from workbench_widgets.editor import edit
from workbench_widgets.panes.inputs import excerpt
from workbench_widgets.spec_form import REASON, KnownNames, SpecForm, given

TYPED_BYTES = 4096  # a longer input is given as a file
COMMAND_ADVICE = {
    "Build": "A shell line, run in a copy of the tree. It must use $CC, $CFLAGS and $LDFLAGS.",
    "Run": "A shell line. @@ is the input file; without it, the input is standard input.",
    "Test": "Optional. Tests that pass now must pass after the patch.",
    "Expect": "Optional. The right result for this input: valid, exit N, or text that it should print.",
}
EXPECTATIONS = {
    "valid": "it is a valid input, so the program exits with 0",
    "exit 1": "it is refused, with this status",
}


def command_fields(job: Job, values: Sequence[str]) -> list[Field]:
    """Each offers what there is to choose from."""
    runs = dict.fromkeys(filter(None, (job.run, *job.other_runs)), "") if job.other_runs else None
    tests = {job.guessed_test: "the project's own"} if job.guessed_test else None
    choices = {"Run": runs, "Test": tests, "Expect": EXPECTATIONS}
    pairs = zip(COMMAND_ADVICE.items(), values, strict=True)
    return [Field(name, value, advice, choices=choices.get(name)) for (name, advice), value in pairs]


def read_input(path: str) -> bytes:
    return read_file(typed_path(path), "input", INPUT_BYTES)


class CorrectionDialogs:
    def __init__(self, app: BaseApp, controller: Steering) -> None:
        self.app, self.controller = app, controller

    @property
    def state(self) -> State:
        return self.controller.moment.state

    async def tell(self, correction: said.Correction) -> None:
        """One key must not cost an accepted patch unasked."""
        if costs_the_patch(self.state, type(correction)):
            choices = [Choice(True, "Make the correction"), Choice(False, "Leave it")]
            about = f"{consequence(self.state, type(correction))} {self.app.keys['undo']} brings it all back."
            if not await self.app.push_screen_wait(Menu("Correct", choices, about=about)):
                return
        await self.controller.correct(correction)

    async def commands(self, suggested: Call | None = None) -> None:
        job = self.state.job
        if suggested:
            job = replace(job, build=suggested.given["build"], run=suggested.given["run"])
        await self._form(
            said.ChangeCommands,
            "Change the commands",
            "The tree is built and the failure reproduced again.",
            command_fields(job, (job.build, job.run, job.test, job.expect)),
            lambda build, run, test, expect: said.ChangeCommands(build=build, run=run, test=test, expect=expect),
        )

    async def reported_input(self) -> None:
        job = self.state.job
        await self._input(
            said.ChangeInput,
            "Change the input",
            "The input that should make the program fail.",
            job.input or b"",
            lambda data, name, why: said.ChangeInput(data=data, name=name or job.input_name, reason=why),
        )

    async def variant(self) -> None:
        contrast = self.state.contrast
        start = self._crashing() if contrast.twin is None else contrast.variants[contrast.twin].data
        about = "It is run at once, and joins the crashing or the passing variants."
        await self._input(
            said.AddInput, "Add an input", about, start, lambda data, _, why: said.AddInput(data=data, reason=why)
        )

    async def counterexample(self) -> None:
        await self._input(
            said.AddCounterexample,
            "Add a counterexample",
            "An input that you think the patch gets wrong. Every patch is judged against it from now on.",
            self._crashing(),
            lambda data, _, why: said.AddCounterexample(data=data, reason=why),
        )

    async def expectation(self) -> None:
        def make(data: str, words: str, why: str) -> said.Correction:
            return said.Expect(data=unescaped(data) if data else self._crashing(), words=words.strip(), reason=why)

        fields = [
            Field("Input", advice="Empty for the crashing one. Write other bytes as \\n and \\xff."),
            Field(
                "Expect",
                advice="valid, exit N, or text that it should print. Empty for its unpatched result.",
                choices=EXPECTATIONS,
            ),
            REASON,
        ]
        about = "Every patch is held to it from now on, and it goes into the regression test."
        await self._form(said.Expect, "Say what the right result is", about, fields, make)

    async def variable(self, place: Place) -> None:
        await self._form(
            said.NameVariable,
            f"Name a critical variable in {place.function}",
            "An index, length, size, pointer or flag that decides the failure. The search follows it.",
            [Field("Variable", complete=names(known := KnownNames(self.controller, place))), REASON],
            lambda text, why: said.NameVariable(function=place.function, expression=given(text), reason=why),
            known,
        )

    async def probe(self, place: Place) -> None:
        await self._form(
            said.AddProbe,
            f"Add a probe at {place}",
            "Its value is read just before the line, in every variant.",
            [Field("Expression", complete=names(known := KnownNames(self.controller, place))), REASON],
            lambda text, why: said.AddProbe(place=place, expression=given(text), reason=why),
            known,
        )

    async def spec(self, spec: RepairSpec) -> None:
        await SpecForm(self.controller, spec).ask(self.app)

    async def other_spec(self) -> None:
        choices = [
            Choice(index, f"{spec.condition}   {spec.place}", str(spec.counts).removeprefix("broken in "))
            for index, spec in enumerate(self.state.specs)
        ]
        if (index := await self.app.push_screen_wait(Menu("Choose a RepairSpec", choices))) is not None:
            await self.tell(said.ChooseSpec(index=index))

    async def other_patch(self) -> None:
        choices = [Choice(index, patch.summary, patch.status) for index, patch in enumerate(self.state.patches)]
        if (index := await self.app.push_screen_wait(Menu("Choose a patch", choices))) is not None:
            await self.tell(said.ChoosePatch(index=index))

    async def pair(self) -> None:
        contrast, chosen = self.state.contrast, []
        for outcome, title, current in (
            ("fails", "crashing input", contrast.crashing),
            ("passes", "twin", contrast.twin),
        ):
            choices = [
                Choice(index, excerpt(variant.data), "on show" if index == current else variant.origin)
                for index, variant in enumerate(contrast.variants)
                if variant.outcome == outcome and not variant.held_out
            ]
            choices.sort(key=lambda choice: choice.value != current)
            if (index := await self.app.push_screen_wait(Menu(f"Choose the {title}", choices))) is None:
                return
            chosen.append(index)
        await self.tell(said.ChoosePair(crashing=chosen[0], twin=chosen[1]))

    async def refusal(self, index: int) -> None:
        await self._form(
            said.RejectPatch,
            "Reject the patch",
            "The next patch is judged in its place.",
            [Field("Why", advice="It goes into the report, and into the skill that this correction becomes.")],
            lambda why: said.RejectPatch(index=index, reason=given(why)),
        )

    async def words(self) -> None:
        about = "It proposes again with this in mind, and any patch on show is set aside. The gates still decide."
        await self._form(
            said.Tell, "Tell the model", about, [Field("Words")], lambda words: said.Tell(words=given(words))
        )

    async def answer(self, call: Call) -> None:
        def make(words: str) -> said.Correction:
            return said.Tell(words=given(words))

        await self._form(said.Tell, "Answer the model", call.question, [Field("Answer")], make)

    async def call(self, call: Call) -> None:
        """Text is edited as it is, and any other argument as JSON."""
        stated = {name: value for name, value in call.given.items() if name != "why"}

        def make(*texts: str) -> said.Correction:
            pairs = zip(stated.items(), texts, strict=False)
            edited = {name: text if isinstance(old, str) else _from_json(name, text) for (name, old), text in pairs}
            return said.EditCall(tool=call.tool, arguments=json.dumps(edited), reason=texts[-1])

        fields = [Field(name, old if isinstance(old, str) else json.dumps(old)) for name, old in stated.items()]
        about = f"It runs at the next step. The model's reason: {call.why or 'none'}"
        await self._form(said.EditCall, f"Edit the call of {call.tool}", about, [*fields, REASON], make)

    async def question(self) -> None:
        before, fields = len(self.state.exchanges), [Field("Question", "Why does this fail?")]
        about = "It may run and probe the program, and cites what it saw. The patch stays as it is."
        await self._form(said.Question, "Ask the model", about, fields, lambda words: said.Question(words=given(words)))
        if len(self.state.exchanges) > before:
            await self.app.push_screen_wait(ModelDialog(self.state.exchanges))

    async def diff(self, patch: Patch) -> None:
        await self._in_editor(patch.diff, "fix.patch", 0, lambda diff: said.EditPatch(diff=diff))

    async def own_patch(self, place: Place) -> None:
        """For a guest, who has no work tree: one file, in their own editor."""
        from workbench.diffs import make_diff

        if self.state.base:
            raise BadInput("In a further round, only the host can start a patch.")
        old = await self.controller.source(place.file)

        def make(text: bytes) -> said.Correction:
            return said.EditPatch(diff=make_diff({place.file: (old, text)}))

        await self._in_editor(old, place.file, place.line, make)

    async def skill(self, skill: Learned) -> None:
        def make(text: bytes) -> said.Correction:
            return said.ReviewSkill(name=skill.name, action="edit", text=text_of(text, "replace"))

        await self._in_editor(skill.text.encode(), "skill.md", 0, make)

    async def _in_editor(self, data: bytes, name: str, line: int, make: Callable[[bytes], said.Correction]) -> None:
        """An edit that is refused goes back to the editor as it was left, if the engineer wants."""
        text = data
        while (text := edit(self.app, text, name, line)) != data:
            try:
                return await self.tell(make(text))
            except WorkbenchError as error:
                choices = [Choice(True, "Edit it again"), Choice(False, "Discard the edit")]
                menu = Menu("The edit cannot be used", choices, about=f"{error}\n{error.detail[-600:]}".strip())
                if not await self.app.push_screen_wait(menu):
                    return None
        return self.app.tell("Nothing was changed.")

    def _crashing(self) -> bytes:
        found = self.state.reproduction
        return (found.input if found.minimised is None else found.minimised) if found else self.state.job.input or b""

    async def _input(
        self, kind: Kind, heading: str, about: str, start: bytes, make: Callable[[bytes, str, str], said.Correction]
    ) -> None:
        def read(text: str, file: str, why: str) -> said.Correction:
            if file.strip():
                return make(read_input(file), Path(file.strip()).name, why)
            return make(unescaped(text), "", why)

        text = escaped(start) if len(start) <= TYPED_BYTES else ""
        fields = [
            Field("Text", text, r"Write \n, \t, \\ and \xNN for the bytes that you cannot type."),
            Field("or a file", advice="A file is used in place of the text.", complete=paths),
            REASON,
        ]
        await self._form(kind, heading, about, fields, read)

    async def _form(
        self,
        kind: Kind,
        heading: str,
        about: str,
        fields: Sequence[Field],
        make: Callable[..., said.Correction],
        known: KnownNames | None = None,
    ) -> None:
        foreseen = consequence(self.state, kind)
        form = Form(heading, about, fields, lambda values: self.controller.correct(make(*values)), lambda _: foreseen)
        if known:
            self.app.run_worker(known.learn(form))
        await self.app.push_screen_wait(form)


def _from_json(name: str, text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not JSON: {error}.") from error
