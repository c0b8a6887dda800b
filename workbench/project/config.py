"""workbench.toml: a project's commands. It comes with the tree, so it is trusted no more than the tree is."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec
import webencodings

from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.project.named_files import read_file
from workbench.rewrite import rewrite
from workbench.text import text_of

NAME = "workbench.toml"
FORMAT_VERSION = 1
CONFIG_BYTES = 1 << 20

Seconds = Annotated[float, msgspec.Meta(gt=0, le=1e9)]
Line = Annotated[str, msgspec.Meta(pattern=r"\A[^\x00]*\Z")]


class Config(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Fields of Job. The sandbox and the model are not among them: those are the engineer's to choose."""

    build: Line = ""
    run: Line = ""
    test: Line = ""
    corpus: Line = ""
    cc: Line = ""
    sanitize: Line = ""
    timeout: Seconds | None = None
    budget: Seconds | None = None


def read_config(root: Path) -> dict[str, Any]:
    path = root / NAME
    try:
        table = tomllib.loads(text_of(_contents(path)))
        _check_version(path, table.pop("version", FORMAT_VERSION))
        if "sandbox" in table:
            raise BadInput(f"{path} cannot choose the sandbox.", "Remove that line; only --sandbox does that.")
        settings: dict[str, Any] = msgspec.to_builtins(msgspec.convert(table, Config))
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8.", "Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        keys = ", ".join(Config.__struct_fields__)
        raise BadInput(f"{path} cannot be used: {error}.", f"Its keys are version, {keys}.") from error
    if "corpus" in settings:
        corpus = (root / settings["corpus"]).resolve()
        if not (corpus.is_relative_to(root.resolve()) and corpus.is_dir()):
            raise BadInput(f"The corpus in {path} is not a folder inside the tree.", "Name any other with --corpus.")
        settings["corpus"] = str(corpus)
    return settings


def save_config(job: Job) -> Path:
    """Write the job's commands into the tree's config, keeping its comments and its other keys."""
    import tomlkit

    root = Path(job.src)
    path = root / NAME
    read_config(root)  # one that is damaged, or from a newer release, is left as it is
    old = _contents(path)
    document = tomlkit.parse(text_of(old))
    document["version"] = FORMAT_VERSION
    corpus = str(Path(job.corpus).relative_to(root)) if job.corpus and Path(job.corpus).is_relative_to(root) else ""
    for key, value in {"build": job.build, "run": job.run, "test": job.test, "corpus": corpus}.items():
        if value:
            document[key] = value
        else:
            document.pop(key, None)
    try:
        rewrite({path: _saved_like(old, tomlkit.dumps(document))})
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from error
    return path


def _saved_like(old: bytes, text: str) -> bytes:
    """The text with the encoding and the line ends of the file that it replaces, and whatever mark led that."""
    old_text, encoding = webencodings.decode(old, "utf-8")
    if "\r\n" in old_text:
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    mark = old.removesuffix(webencodings.encode(old_text, encoding))
    return mark + bytes(webencodings.encode(text, encoding))


def _contents(path: Path) -> bytes:
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise BadInput(f"{path} is not a plain file.", "Replace it with one, or remove it.")
    return read_file(path, "config", CONFIG_BYTES) if path.exists() else b""


def _check_version(path: Path, version: object) -> None:
    if not isinstance(version, int):
        raise BadInput(f"The version in {path} is not a whole number.", f"Write `version = {FORMAT_VERSION}`.")
    if version > FORMAT_VERSION:
        raise BadInput(f"{path} was written by a newer workbench (format {version}).", "Upgrade to use it.")
