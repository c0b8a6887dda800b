"""Colour themes: the bundled ones and the user's own, one TOML file each."""

import tomllib
from pathlib import Path
from typing import Annotated

import msgspec

from workbench.errors import BadInput
from workbench.home import home
from workbench.text import text_of

BUNDLED = Path(__file__).parent
STYLESHEET = BUNDLED / "screen.tcss"
DIALOG_STYLESHEET = BUNDLED / "dialogs.tcss"
DEFAULT = "dark"


class Palette(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    dark: bool = True
    colours: dict[str, Annotated[str, msgspec.Meta(pattern=r"^#[0-9a-fA-F]{6}\Z")]] = {}


def theme_files() -> dict[str, Path]:
    return {path.stem: path for folder in (BUNDLED, home() / "themes") for path in sorted(folder.glob("*.toml"))}


def load_palette(name: str) -> Palette:
    """A theme, with the colours that it leaves out taken from `dark` or `light`."""
    files = theme_files()
    if name not in files:
        raise BadInput(f"There is no theme named {name}.", f"The themes are {', '.join(files)}.")
    own = _read(files[name])
    base = bundled_palette(dark=own.dark)
    if unknown := sorted(own.colours.keys() - base.colours.keys()):
        raise BadInput(f"{files[name]} sets {unknown[0]}, which is no colour.", f"Use {', '.join(base.colours)}.")
    return Palette(own.dark, base.colours | own.colours)


def bundled_palette(*, dark: bool = True) -> Palette:
    return _read(BUNDLED / ("dark.toml" if dark else "light.toml"))


def chosen_theme() -> str:
    path = home() / "theme"
    return text_of(path.read_bytes(), "replace").strip() if path.is_file() else DEFAULT


def remember_theme(name: str) -> None:
    home().mkdir(parents=True, exist_ok=True)
    (home() / "theme").write_text(f"{name}\n")


def _read(path: Path) -> Palette:
    try:
        return msgspec.convert(tomllib.loads(text_of(path.read_bytes())), Palette)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise BadInput(f"The theme {path} cannot be read: {error}.", 'A colour looks like "#1a2b3c".') from error
