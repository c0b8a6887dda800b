"""The prompts. A file of the same name in the user's `prompts` folder takes the place of one here."""

from pathlib import Path

from workbench.errors import BadInput
from workbench.home import home
from workbench.text import text_of

BUNDLED = Path(__file__).parent


def prompt(name: str) -> str:
    own = home() / "prompts" / f"{name}.md"
    path = own if own.exists() else BUNDLED / own.name
    try:
        return text_of(path.read_bytes()).replace("\r\n", "\n").strip()
    except (OSError, ValueError) as error:
        raise BadInput(f"The prompt {own} cannot be read: {error}.", "Save it as UTF-8, or remove it.") from error
