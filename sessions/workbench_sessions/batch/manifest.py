"""The list of crashes. Like a tree's config, it cannot choose the sandbox or the model."""

import csv
import io
import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.project import propose_job
from workbench.project.config import Config, Line
from workbench.project.named_files import INPUT_BYTES, read_file
from workbench.reports.paste import REPORT_BYTES, decode_report
from workbench.text import text_of
from workbench_sessions.batch.benchmarks import BENCHMARKS, Benchmark

FORMAT_VERSION = 1
MANIFEST_BYTES = 64 << 20
NAME_CHARACTERS = 100
_NAME = re.compile(rf"\w[\w.+-]{{0,{NAME_CHARACTERS - 1}}}(?<!\.json)(?<!\.jsonl)")


class Crash(Config, forbid_unknown_fields=True):
    """Paths are from the manifest's folder."""

    name: str = ""
    src: Line = ""
    report: Line = ""
    input: Line = ""


@dataclass(frozen=True)
class Task:
    name: str
    job: Callable[[], Job]  # made when its turn comes, since that may unpack an image
    input_name: str = ""  # if the manifest says it


def read_manifest(path: Path, trees: Path, given: dict[str, Any]) -> tuple[list[Task], Benchmark | None]:
    """`given` are the command line's fields of Job, which come before the manifest's."""
    try:
        text = text_of(read_file(path, "manifest", MANIFEST_BYTES))
        tasks, benchmark = (
            (_own(text, path, given), None) if path.suffix.lower() == ".toml" else _theirs(text, trees, given)
        )
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8.", "Save it as UTF-8.") from error
    except (ValueError, csv.Error, msgspec.ValidationError, RecursionError) as error:
        raise BadInput(f"{path} cannot be used: {error}.") from error
    if not tasks:
        raise BadInput(f"{path} lists no crash.")
    for name, count in Counter(task.name for task in tasks).items():
        if count > 1 or not _NAME.fullmatch(name):
            raise BadInput(f"{name!r} in {path} cannot name a folder of results.", "Give each a plain name of its own.")
    return tasks, benchmark


def _own(text: str, path: Path, given: dict[str, Any]) -> list[Task]:
    shared = tomllib.loads(text)
    if msgspec.convert(shared.pop("version", FORMAT_VERSION), int) > FORMAT_VERSION:
        raise BadInput(f"{path} was written for a newer workbench.", "Upgrade to use it.")
    tables = msgspec.convert(shared.pop("crash", []), list[dict[str, Any]])
    crashes = [msgspec.convert(shared | table, Crash) for table in tables]
    return [_task(crash, path.parent, given) for crash in crashes]


def _task(crash: Crash, folder: Path, given: dict[str, Any]) -> Task:
    name = crash.name or _named_after(crash.input or crash.report)
    return Task(name, partial(_job, crash, folder, given), Path(crash.input).name)


def _named_after(file: str) -> str:
    """A fuzzer's names have colons, commas and brackets, and can be long."""
    return re.sub(r"[^\w.+-]+", "-", Path(file).stem).lstrip(".+-")[:NAME_CHARACTERS]


def _job(crash: Crash, folder: Path, given: dict[str, Any]) -> Job:
    fields: dict[str, Any] = msgspec.to_builtins(crash)
    fields.pop("name", "")
    for key in {"src", "corpus", "report", "input"} & fields.keys():
        fields[key] = str((folder / fields[key]).resolve())
    report = decode_report(read_file(Path(fields.pop("report")), "report", REPORT_BYTES)) if crash.report else ""
    if crash.input:
        fields |= {
            "input": read_file(Path(fields["input"]), "input", INPUT_BYTES),
            "input_name": Path(crash.input).name,
        }
    return propose_job(report, (folder / crash.report).parent if crash.report else folder, **fields | given)


def _theirs(text: str, trees: Path, given: dict[str, Any]) -> tuple[list[Task], Benchmark | None]:
    rows = msgspec.convert(_rows(text.strip()), list[dict[str, Any]])
    benchmark = next((one for one in BENCHMARKS if rows and one.key in rows[0]), None)
    if not benchmark:
        keys = ", ".join(f"{one.key} ({one.name})" for one in BENCHMARKS)
        raise ValueError(f"it does not end in .toml, and its tasks have none of {keys}")
    read = [(msgspec.convert(row.get(benchmark.key), str), msgspec.convert(row, benchmark.row)) for row in rows]
    return [Task(name, partial(row.job, trees / name, given)) for name, row in read], benchmark


def _rows(text: str) -> object:
    if text.startswith("["):
        return json.loads(text)
    if text.startswith("{"):
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    keys = "|".join(one.key for one in BENCHMARKS)
    if not (head := re.search(rf"(?im)^.*\b({keys})\b.*", text)):  # a spreadsheet may put a title above it
        return []
    table = io.StringIO(text[head.start() :], newline="")
    rows = csv.DictReader(table, delimiter=max(",;\t", key=head[0].count), restval="", skipinitialspace=True)
    tidy = (
        {key.strip().lower(): cell.replace("\xa0", " ").strip() for key, cell in row.items() if key} for row in rows
    )
    return [row for row in tidy if any(row.values())]
