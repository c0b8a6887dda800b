"""Someone's export, step by step. Nothing runs."""

from workbench.errors import BadInput
from workbench_sessions.export import Recording
from workbench_sessions.moment import Moment
from workbench_sessions.pairing.messages import Verb
from workbench_sessions.steering import Steering
from workbench_sessions.timeline import Timeline


class Replay(Steering):
    not_here = "This is a replay, so nothing can be run or changed."

    def __init__(self, recording: Recording) -> None:
        super().__init__()
        self._recording, self._entries = recording, recording.timeline.entries
        self._timeline = Timeline(self._entries[:2])

    @property
    def moment(self) -> Moment:
        state, history, notes = self._timeline.view
        last = self._timeline.entries[-1]
        did = {"note": f"✉ {last.note}", "undo": "Undid a step.", "redo": "Redid a step."}.get(last.kind, "")
        where = f"Replay: step {len(self._timeline.entries)} of {len(self._entries)}" + f", by {last.by}" * bool(
            last.by
        )
        return Moment(state, history, remark=did, notes=notes, company=f"{where}.")

    @property
    def is_at_end(self) -> bool:
        return False

    def next_keys(self) -> list[tuple[str, str]]:
        return [("step", "step"), ("approve", "next stage"), ("run_on", "to the end"), ("undo", "back")]

    def drive(self, verb: Verb) -> None:
        if verb == "undo":
            self._timeline = Timeline(self._timeline.entries[:-1] or self._entries[:1])
        stage = self._timeline.state.stage
        for entry in self._entries[len(self._timeline.entries) :] if verb not in ("undo", "stop") else ():
            self._timeline.add(entry)
            if verb in ("step", "redo") or (verb == "approve" and self._timeline.state.stage is not stage):
                break
        self.changed()

    async def source(self, file: str) -> bytes:
        if file not in self._recording.sources:
            raise BadInput(f"The export does not hold {file}.")
        return self._recording.sources[file]
