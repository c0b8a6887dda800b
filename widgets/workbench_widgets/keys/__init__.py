"""The one table of keys. Bindings, hints, help and the palette are all made from it."""

import tomllib

from textual.binding import Binding, BindingType
from textual.keys import Keys, key_to_character

from workbench.errors import BadInput
from workbench.home import home
from workbench.text import text_of
from workbench_widgets.keys.key import Key
from workbench_widgets.keys.looking import ANYWHERE, CLASS, LESSON, MOVING, PANES
from workbench_widgets.keys.working import ATTEMPTS, CODE, EDITING, FORMS, LIVE, REPAIR, TRIAL

GROUPS = {
    "Repair": REPAIR,
    "Panes": PANES,
    "Moving": MOVING,
    "Code": CODE,
    "Try an input": TRIAL,
    "Attempts": ATTEMPTS,
    "Debugger": LIVE,
    "Lessons": LESSON,
    "A class": CLASS,
    "Forms": FORMS + EDITING,
    "Anywhere": ANYWHERE,
}
_TOOLS = (CODE, TRIAL, ATTEMPTS, LIVE)
# Keys that are active at one time.
_TOGETHER = tuple(keys + MOVING + ANYWHERE for keys in (REPAIR + PANES, LESSON + PANES, *_TOOLS, CLASS))
_DEFAULTS = {key.name: key.default for group in GROUPS.values() for key in group}
# These lose a default key to the user's own choice. For any other action that is an error.
_GIVING_WAY = {"open_code", "try_input", "attempts", "since", "show_story", "notes", "handed", "visit", "hand_out"}
_GIVING_WAY |= {key.name for keys in _TOOLS for key in keys}
_SHORT = {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup", "down": "↓", "up": "↑", "left": "←", "right": "→"}


def bindings(keys: tuple[Key, ...]) -> list[BindingType]:
    """Textual runs only priority bindings in the order that their keys were typed."""
    return [Binding(key.default, key.action, key.meaning, show=False, priority=True, id=key.name) for key in keys]


class Keymap:
    def __init__(self, changed: dict[str, str] | None = None) -> None:
        self.changed = changed or {}
        self._keys = {name: keys.split(",") for name, keys in (_DEFAULTS | self.changed).items()}
        self._give_way()

    def __getitem__(self, name: str) -> str:
        """The key to name in a hint."""
        return (self.labels(name) or self.labels("command_palette"))[0]

    def labels(self, name: str) -> list[str]:
        return [_SHORT.get(key, key) for key in self._keys[name]]

    def _give_way(self) -> None:
        """So that a keys.toml which was written without some actions in mind still loads."""
        own = set(self.changed)
        for keys in _TOGETHER:
            taken = {_spelled(key) for entry in keys if entry.name in own for key in self._keys[entry.name]}
            for name in (entry.name for entry in keys if entry.name in _GIVING_WAY - own):
                if (kept := [key for key in self._keys[name] if _spelled(key) not in taken]) != self._keys[name]:
                    self._keys[name] = kept
                    self.changed[name] = ",".join(kept)

    def clash(self) -> str:
        for keys in _TOGETHER:
            owners: dict[str, str] = {}
            for name, key in ((entry.name, key) for entry in keys for key in self._keys[entry.name]):
                if owners.setdefault(_spelled(key), name) != name:
                    return f"{key} would be both {owners[_spelled(key)]} and {name}"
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


def _spelled(key: str) -> str:
    return key_to_character(key) or key


def _is_key(key: str) -> bool:
    *modifiers, base = [key] if len(key) == 1 else key.split("+")
    known = len(base) == 1 or base in set(Keys) or bool(base and key_to_character(base))
    return known and set(modifiers) <= {"ctrl", "shift", "alt"}
