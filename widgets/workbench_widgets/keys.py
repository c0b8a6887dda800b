"""The one table of keys. Bindings, hints, help and the palette are all made from it."""

import tomllib
from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.keys import Keys, key_to_character

from workbench.errors import BadInput
from workbench.home import home
from workbench.text import text_of


class Key(NamedTuple):
    name: str  # in keys.toml
    default: str
    meaning: str

    @property
    def action(self) -> str:
        return action_of(self.name)


def action_of(name: str) -> str:
    return f"show('{name.removeprefix('show_')}')" if name.startswith("show_") else name


REPAIR = (
    Key("step", "space", "Take one step"),
    Key("run_on", "r", "Run on, to the end or to a pause"),
    Key("approve", "a", "Approve the stage on show and run the next"),
    Key("cancel", "escape", "Cancel the work in hand, or leave a zoom or search"),
    Key("pause", "b", "Set or clear a pause after a stage"),
    Key("correct", "c", "Correct: list what you can tell each stage"),
    Key("pick", "p", "Pick the function, RepairSpec, patch or skill under the cursor"),
    Key("edit", "e", "Edit what is under the cursor"),
    Key("drop", "x", "Prune, reject or drop what is under the cursor"),
    Key("undo", "z", "Undo"),
    Key("redo", "Z,ctrl+r", "Redo"),
    Key("live_look", "d", "Live look: both inputs under gdb, at the selected line"),
    Key("apply", "A", "Apply the patch to your tree or a new branch"),
    Key("hand_over", "w", "Write the hand-over: patch, test and reports"),
    Key("model", "m", "Read what was sent to the model and its answers, or set one up"),
    Key("steer", "i", "Step in: edit the model's next call, answer it, or tell it something"),
    Key("library", "S", "Browse all skills"),
    Key("share", "P", "Share the session: invite, hand over, revoke, see suggestions"),
    Key("note", "t", "Pin a note to the line, value or stage on show"),
    Key("follow", "f", "Follow the driver, or the work, again"),
)
LESSON = (
    Key("answer", "a,space", "Answer the question, or go on to the next lesson"),
    Key("hint", "H", "Show one more hint"),
    Key("read", "L", "Read the lesson's text"),
    Key("lesson_cancel", "escape", "Cancel the work in hand, or leave a zoom"),
)
CLASS = (
    Key("invitation", "i", "Show how to join"),
    Key("results", "w", "Write the results as CSV"),
)
PANES = (
    Key("show_chain", "1", "Call chain"),
    Key("show_source", "2", "Source"),
    Key("show_values", "3", "Values"),
    Key("show_spec", "4", "RepairSpec"),
    Key("show_patch", "5", "Patch"),
    Key("show_skills", "6", "Skills"),
    Key("show_log", "7", "Log of steps and commands"),
    Key("next_pane", "tab", "Next pane"),
    Key("previous_pane", "shift+tab", "Previous pane"),
    Key("zoom", "+", "Zoom the pane"),
    Key("view", "v", "Show the pane's next view"),
    Key("previous_site", "<", "Previous probe site"),
    Key("next_site", ">", "Next probe site"),
    Key("previous_hit", "[", "Earlier hit of the probe"),
    Key("next_hit", "]", "Later hit of the probe"),
)
MOVING = (
    Key("down", "j,down", "Down"),
    Key("up", "k,up", "Up"),
    Key("left", "h,left", "Scroll left"),
    Key("right", "l,right", "Scroll right"),
    Key("half_down", "pagedown,ctrl+d", "Half a page down"),
    Key("half_up", "pageup,ctrl+u", "Half a page up"),
    Key("top", "g,home", "First row"),
    Key("bottom", "G,end", "Last row"),
    Key("open", "enter", "Unfold, fold or open the row"),
    Key("search", "/", "Search the pane"),
    Key("next_match", "n", "Next match"),
    Key("previous_match", "N", "Previous match"),
    Key("copy", "y", "Copy the row, command or patch"),
)
LIVE = (
    Key("live_next", "space", "Step both runs over one line"),
    Key("live_into", "s", "Step both runs into a call"),
    Key("live_evaluate", "e", "Evaluate an expression in both runs"),
    Key("live_writer", "w", "Ask who last wrote the value under the cursor"),
)
FORMS = (Key("editor", "ctrl+o", "Edit the field in $EDITOR"),)
ANYWHERE = (
    Key("help", "?", "Help for the pane"),
    Key("command_palette", "ctrl+p", "Command palette, and themes"),
    Key("quit", "q,ctrl+c", "Quit; the session is kept"),
)
GROUPS = {
    "Repair": REPAIR,
    "Panes": PANES,
    "Moving": MOVING,
    "Live look": LIVE,
    "Lessons": LESSON,
    "A class": CLASS,
    "Forms": FORMS,
    "Anywhere": ANYWHERE,
}
# Keys that are active at one time.
_TOGETHER = tuple(keys + MOVING + ANYWHERE for keys in (REPAIR + PANES, LESSON + PANES, LIVE, CLASS))
_DEFAULTS = {key.name: key.default for group in GROUPS.values() for key in group}
_SHORT = {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup", "down": "↓", "up": "↑", "left": "←", "right": "→"}


def bindings(keys: tuple[Key, ...]) -> list[BindingType]:
    """Textual runs only priority bindings in the order that their keys were typed."""
    return [Binding(key.default, key.action, key.meaning, show=False, priority=True, id=key.name) for key in keys]


class Keymap:
    def __init__(self, changed: dict[str, str] | None = None) -> None:
        self.changed = changed or {}
        self._keys = {name: keys.split(",") for name, keys in (_DEFAULTS | self.changed).items()}

    def __getitem__(self, name: str) -> str:
        """The key to name in a hint."""
        return self.labels(name)[0]

    def labels(self, name: str) -> list[str]:
        return [_SHORT.get(key, key) for key in self._keys[name]]

    def clash(self) -> str:
        for keys in _TOGETHER:
            owners: dict[str, str] = {}
            for name, key in ((entry.name, key) for entry in keys for key in self._keys[entry.name]):
                if owners.setdefault(key_to_character(key) or key, name) != name:
                    return f"{key} would be both {owners[key_to_character(key) or key]} and {name}"
        return ""


def load_keymap() -> Keymap:
    path = home() / "keys.toml"
    if not path.is_file():
        return Keymap()
    advice = "The default keys are in use."
    try:
        changed = tomllib.loads(text_of(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise BadInput(f"{path} cannot be read: {error}.", advice) from error
    for name, keys in changed.items():
        if name not in _DEFAULTS:
            raise BadInput(f"{path}: there is no action named {name}.", advice)
        if not isinstance(keys, str) or not all(map(_is_key, keys.replace(" ", "").split(","))):
            raise BadInput(f'{path}: {name} needs keys such as "s" or "f5,ctrl+n".', advice)
    keymap = Keymap({name: keys.replace(" ", "") for name, keys in changed.items()})
    if clash := keymap.clash():
        raise BadInput(f"{path}: {clash}.", advice)
    return keymap


def _is_key(key: str) -> bool:
    *modifiers, base = [key] if len(key) == 1 else key.split("+")
    known = len(base) == 1 or base in set(Keys) or bool(base and key_to_character(base))
    return known and set(modifiers) <= {"ctrl", "shift", "alt"}
