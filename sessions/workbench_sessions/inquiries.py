"""What a screen asks of the sandbox without changing the state. A driving guest asks the same, so it goes as bytes."""

from typing import TYPE_CHECKING, TypeVar

import msgspec

from workbench.errors import BadInput
from workbench.facts.debugging import Close, Open, Order, Sight
from workbench.facts.state import State
from workbench.facts.trial import Try
from workbench_sessions.steering import Steering

if TYPE_CHECKING:
    from workbench.experiment.lab import Lab
    from workbench.stages.debugging import Debugger

T = TypeVar("T")


class ReadPatched(msgspec.Struct, frozen=True, tag=True):
    file: str
    diff: bytes


Inquiry = Order | Try | ReadPatched


async def ask(steering: Steering, inquiry: Inquiry, answer: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(await steering.inquire(msgspec.msgpack.encode(inquiry)), type=answer)
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise BadInput(f"The answer cannot be read: {error}.") from error


class Inquiries:
    """Each person has a debugger of their own. It is used from the controller's one worker."""

    def __init__(self) -> None:
        self._debuggers: dict[str, Debugger] = {}

    def answer(self, state: State, lab: "Lab", packed: bytes, guest: str) -> bytes:
        from workbench.stages.trial import tried

        try:
            inquiry = msgspec.msgpack.decode(packed, type=Inquiry)
        except (msgspec.MsgspecError, UnicodeError) as error:
            raise BadInput(f"That is no inquiry: {error}.") from error
        if isinstance(inquiry, Try):
            return msgspec.msgpack.encode(tried(state, lab, inquiry))
        if not isinstance(inquiry, ReadPatched):
            return msgspec.msgpack.encode(self._debug(state, lab, inquiry, guest))
        if guest and inquiry.file not in (*lab.sources.code().files, *_added_by(lab, inquiry.diff)):
            raise BadInput(f"{inquiry.file} is not among the sources that are shared.")
        return msgspec.msgpack.encode(lab.sources.file(inquiry.file, inquiry.diff))

    def _debug(self, state: State, lab: "Lab", order: Order, guest: str) -> Sight:
        from workbench.stages.debugging import Debugger

        if isinstance(order, Open | Close) and guest in self._debuggers:
            self._debuggers.pop(guest).close()
        if isinstance(order, Close):
            return Sight()
        if isinstance(order, Open):
            self._debuggers[guest] = Debugger(state, lab, order)
        if guest not in self._debuggers:
            raise BadInput("No run is under the debugger.", "Open it again.")
        return self._debuggers[guest].carry_out(order)


def _added_by(lab: "Lab", diff: bytes) -> list[str]:
    return [file for file in lab.sources.changes(diff) if lab.sources.original(file) is None]
