"""What an engineer can tell each stage."""

from typing import ClassVar, Literal

from msgspec import Struct

from workbench.facts.failure import Place
from workbench.facts.repair import Scope
from workbench.facts.stage import Stage


class _Correction(Struct, frozen=True, kw_only=True, tag=True):
    stage: ClassVar[Stage]
    reason: str = ""
    by: str = ""  # who thought of it, in a shared session


class ChangeCommands(_Correction, frozen=True, kw_only=True):
    stage = Stage.REPRODUCE
    build: str
    run: str
    test: str = ""
    expect: str = ""


class ChangeInput(_Correction, frozen=True, kw_only=True):
    stage = Stage.REPRODUCE
    data: bytes
    name: str = "input"


class SteerNode(_Correction, frozen=True, kw_only=True):
    stage = Stage.EXPLORE
    function: str
    action: Literal["pick", "boost", "prune"]


class NameVariable(_Correction, frozen=True, kw_only=True):
    stage = Stage.EXPLORE
    function: str
    expression: str


class NameTrigger(_Correction, frozen=True, kw_only=True):
    stage = Stage.EXPLORE
    place: Place


class AddInput(_Correction, frozen=True, kw_only=True):
    stage = Stage.CONTRAST
    data: bytes


class AddProbe(_Correction, frozen=True, kw_only=True):
    stage = Stage.CONTRAST
    place: Place
    expression: str


class ChoosePair(_Correction, frozen=True, kw_only=True):
    stage = Stage.CONTRAST
    crashing: int
    twin: int


class ChooseSpec(_Correction, frozen=True, kw_only=True):
    stage = Stage.SPECIFY
    index: int


class EditSpec(_Correction, frozen=True, kw_only=True):
    stage = Stage.SPECIFY
    place: Place
    condition: str
    scope: Scope = "function"


class ChoosePatch(_Correction, frozen=True, kw_only=True):
    stage = Stage.PATCH
    index: int


class EditPatch(_Correction, frozen=True, kw_only=True):
    stage = Stage.PATCH
    diff: bytes  # the whole patch, against the user's tree
    is_saved: bool = False  # from a work tree: it is recorded at once, and leaves no skill unless it is accepted


class RejectPatch(_Correction, frozen=True, kw_only=True):
    stage = Stage.PATCH
    index: int


class AddCounterexample(_Correction, frozen=True, kw_only=True):
    stage = Stage.VERIFY
    data: bytes


class Expect(_Correction, frozen=True, kw_only=True):
    """The right result for an input. With no words, it is what the program gives, unpatched or `under` a patch."""

    stage = Stage.VERIFY
    data: bytes
    words: str = ""  # valid, exit N, or text that it prints
    under: bytes = b""


class ReviewSkill(_Correction, frozen=True, kw_only=True):
    stage = Stage.LEARN
    name: str
    action: Literal["keep", "edit", "drop"]
    text: str = ""  # the whole Markdown file, for an edit


class Tell(_Correction, frozen=True, kw_only=True):
    """A correction in plain words, which only a model can act on."""

    stage = Stage.PATCH
    words: str


class EditCall(_Correction, frozen=True, kw_only=True):
    """Other arguments for the call that the model is about to make."""

    stage = Stage.PATCH
    tool: str
    arguments: str  # JSON


class Question(_Correction, frozen=True, kw_only=True):
    """For the model. It changes nothing."""

    stage = Stage.LEARN
    words: str


Correction = (
    ChangeCommands
    | ChangeInput
    | SteerNode
    | NameVariable
    | NameTrigger
    | AddInput
    | AddProbe
    | ChoosePair
    | ChooseSpec
    | EditSpec
    | ChoosePatch
    | EditPatch
    | RejectPatch
    | AddCounterexample
    | Expect
    | ReviewSkill
    | Tell
    | EditCall
    | Question
)
