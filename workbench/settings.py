"""The user's own config, which alone may name a model. It is read when needed, so no key reaches a session."""

import os
import tomllib
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.home import home
from workbench.rewrite import rewrite
from workbench.text import text_of

FORMAT_VERSION = 1
SETTINGS_BYTES = 1 << 20
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Count = Annotated[int, msgspec.Meta(ge=0)]
_VARIABLES = {"name": "WORKBENCH_MODEL", "base_url": "OPENAI_BASE_URL", "api_key": "OPENAI_API_KEY"}


class Model(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str = ""
    base_url: str = ""  # empty: OpenAI's
    api_key: str = ""
    timeout: Amount = 120  # seconds for one answer
    input_price: Amount | None = None  # for a million tokens
    output_price: Amount | None = None
    max_tokens: Count = 400_000  # for a session
    max_cost: Amount | None = None
    answer_tokens: Count = 25_000  # for one answer, with the thinking before it
    context_tokens: Count | None = None  # for a server that cuts a longer prompt without saying so
    tool_calls: bool = True  # false: ask for the calls through a JSON Schema from the start

    def cost(self, tokens_in: int, tokens_out: int) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        return (tokens_in * self.input_price + tokens_out * self.output_price) / 1e6


class Embeddings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    folder: str = ""  # a local ONNX model
    name: str = ""  # or one at the model's endpoint


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: int = FORMAT_VERSION
    model: Model = Model()
    embeddings: Embeddings = Embeddings()


def settings_path() -> Path:
    return home() / "config.toml"


def read_settings() -> Settings:
    """The environment comes before the file."""
    path = settings_path()
    try:
        if path.exists() and path.stat().st_size > SETTINGS_BYTES:
            raise ValueError(f"it is larger than {SETTINGS_BYTES >> 20} MiB")
        table = tomllib.loads(text_of(path.read_bytes())) if path.exists() else {}
        if isinstance(version := table.get("version"), int) and version > FORMAT_VERSION:
            raise BadInput(f"{path} was written by a newer workbench (format {version}).", "Upgrade to use it.")
        settings = msgspec.convert(table, Settings)
    except (OSError, ValueError, msgspec.ValidationError, RecursionError) as error:
        raise BadInput(f"{path} cannot be used: {error}.", "Mend it, or remove it.") from error
    return replace(settings, model=_with_environment(settings.model))


def _with_environment(model: Model) -> Model:
    """A key that the file gives with an address goes to that address, and no other key does."""
    given = {field: value for field, name in _VARIABLES.items() if (value := os.environ.get(name, "").strip())}
    if model.base_url and model.api_key:
        is_elsewhere = given.get("base_url", model.base_url) != model.base_url
        given["api_key"] = given.get("api_key", "") if is_elsewhere else model.api_key
    return replace(model, **given)


def overriding_variables() -> list[str]:
    """Those that now choose another model than the file's."""
    return [_VARIABLES[field] for field in ("name", "base_url") if os.environ.get(_VARIABLES[field], "").strip()]


def save_model(model: Model) -> None:
    """Which one it is, and where. The rest of the file stays as it was written, and only its owner may read it."""
    import tomlkit

    path = settings_path()
    try:
        document = tomlkit.parse(text_of(path.read_bytes()) if path.exists() else "")
        table = document.setdefault("model", {})
        table.update(name=model.name, base_url=model.base_url, api_key=model.api_key)
        table.pop("context_tokens", None)
        if model.context_tokens:
            table["context_tokens"] = model.context_tokens
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        path.chmod(0o600)
        rewrite({path.resolve(): tomlkit.dumps(document).encode()})
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from error
