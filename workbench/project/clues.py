"""What the guesses are made from, and what one is."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePosixPath

from workbench.code.index import SOURCE_BYTES
from workbench.code.source import short_name
from workbench.errors import BadInput
from workbench.facts.failure import Failure, Frame
from workbench.facts.job import Job
from workbench.project.issue import blocks
from workbench.project.quoted import Command, commands_in
from workbench.reports import read_report
from workbench.reports.paste import plain
from workbench.reports.paths import TreeIndex, is_system
from workbench.runtime.survey import survey
from workbench.text import text_of

_DRIVER = re.compile(r"(?i)(repro(duce|ducer|duction)?|poc|crash|bug|issue|driver|harness)(?![a-z])")
_PLACEHOLDER = re.compile(r"(?i)@@|\$\{?\w+\}?|(.*/)?(crash|poc|id:\d+|input|testcase)[^/]*|\w*file")
_FILE_NAME = re.compile(r"[^-].*\.[A-Za-z]\w{0,5}")
_OUTPUT_OPTIONS = ("-o", "--out", "--output")


@dataclass(frozen=True)
class Case:
    """A job's input. With no data, the command reads nothing."""

    data: bytes | None = None
    name: str = "input"
    folder: str = ""

    @property
    def exists(self) -> bool:
        return self.data is not None

    def source(self, *suffixes: str) -> str:
        """Its text, if its name has one of these suffixes."""
        if self.data is None or not self.name.endswith(suffixes):
            return ""
        return text_of(self.data, errors="replace")

    def runs(self, start: str, *, reads: bool = True) -> list[str]:
        """Of a program that takes it as a file, or else as standard input. A missing input is searched for."""
        if self.exists:
            return [f"{start} @@", start]
        return [f"{start} @@" if reads else start]


@dataclass(frozen=True)
class Guess:
    runs: Sequence[str]  # likeliest first
    case: Case
    build: str = ""
    is_foreign: bool = False  # its runs hold words from the report, or run code that came with it
    builds_a_snippet: bool = False  # so its build is foreign too


class Clues:
    """A report and the project's own files. Those that git ignores are never read."""

    def __init__(self, job: Job) -> None:
        self.root = Path(job.src)
        self.text = plain(job.report)
        self.attached = Case(job.input, job.input_name)
        self.reported = read_report(job.report) or Failure(kind="")  # with the reporter's paths

    @cached_property
    def files(self) -> list[str]:
        """Those nearest to the root come first."""
        own = (file for file in survey(self.root).files if self._is_readable(file))
        return sorted(own, key=lambda file: (file.count("/"), file))

    def _is_readable(self, file: str) -> bool:
        """A link may lead to an ignored file, and a name that is not text cannot go into a command."""
        return file.isprintable() and not (self.root / file).is_symlink()

    @cached_property
    def _file_set(self) -> set[str]:
        return set(self.files)

    def has(self, file: str) -> bool:
        return file in self._file_set

    def read(self, file: str) -> str:
        """Empty if the project has no such file."""
        if not self.has(file):
            return ""
        with (self.root / file).open("rb") as opened:
            return text_of(opened.read(SOURCE_BYTES), errors="replace")

    def named(self, name: str) -> list[str]:
        return [file for file in self.files if posixpath.basename(file) == name]

    def first_named(self, *names: str) -> str:
        """Empty if the project has no file with any of these names."""
        return next(chain.from_iterable(map(self.named, names)), "")

    def holding(self, pattern: re.Pattern[str], files: Iterable[str]) -> list[str]:
        """Those of the files whose text has a match."""
        return [file for file in files if pattern.search(self.read(file))]

    def ending(self, *suffixes: str) -> list[str]:
        return [file for file in self.files if file.endswith(suffixes)]

    def file_for(self, word: str) -> str:
        """The project's file that a path from the reporter's machine ends in; empty if there is none."""
        parts = PurePosixPath(word).parts
        ends = ("/".join(parts[start:]) for start in range(len(parts)))
        return next(filter(self.has, ends), "")

    def script(self, file: str) -> Case:
        """One of the project's files as the input, in its own place."""
        if (self.root / file).stat().st_size > SOURCE_BYTES:
            raise BadInput(f"The script {file} is larger than {SOURCE_BYTES >> 20} MiB.", "Give --input and --run.")
        folder, name = posixpath.split(file)
        return Case((self.root / file).read_bytes(), name, folder)

    @cached_property
    def commands(self) -> list[Command]:
        return commands_in(self.text)

    def commands_named(self, *names: str) -> list[Command]:
        return [command for command in self.commands if command.name in names]

    @cached_property
    def snippets(self) -> list[str]:
        """The text of each block of code."""
        return blocks(self.text)

    @cached_property
    def matched(self) -> Failure:
        return TreeIndex(self.root).match(self.reported)

    @cached_property
    def frames(self) -> list[Frame]:
        """Those in the project's files, innermost first."""
        return [frame for frame in self.matched.own_frames if self.has(frame.file)]

    @cached_property
    def frame_files(self) -> list[str]:
        return list(dict.fromkeys(frame.file for frame in self.frames))

    def file_of(self, *functions: str) -> str:
        """That of the outermost frame in one of these functions, whatever its class; empty if there is none."""
        files = [frame.file for frame in self.frames if short_name(frame.function) in functions]
        return files[-1] if files else ""

    @property
    def starts_in_tree(self) -> bool:
        """Whether the outermost frame that is no library's is in one of the project's files."""
        frames = [frame for frame in self.matched.frames if frame.file and not is_system(frame)]
        return bool(frames) and frames[-1] in self.frames

    def drivers(self, *suffixes: str) -> list[str]:
        return list(filter(is_driver, self.ending(*suffixes)))

    def as_quoted(self, start: str, command: Command, arguments: Sequence[str], build: str = "") -> Guess:
        """The command with `start` for its program, and `@@` for the argument that is its input."""
        words = list(arguments)
        case = self.attached
        if command.piped is not None and not case.exists:
            case = Case(command.piped)
        elif not command.redirected and (position := self._input_among(words)) is not None:
            words[position] = "@@"
        line = f"{command.settings}{start} {shlex.join(words)}".rstrip()
        runs = [line]
        if case.exists and "@@" not in line:
            runs.append(f"{line} @@")
        return Guess(runs, case, build, is_foreign=True)

    def _input_among(self, words: list[str]) -> int | None:
        """The word that names the input, or else stands for a file that the project lacks."""
        names = [PurePosixPath(word).name for word in words]
        if self.attached.exists and self.attached.name in names:
            return names.index(self.attached.name)
        for pattern in (_PLACEHOLDER, _FILE_NAME):
            for position, (before, word) in enumerate(zip(["", *words], words, strict=False)):
                if pattern.fullmatch(word) and before not in _OUTPUT_OPTIONS and not self.has(word):
                    return position
        return None


def is_driver(file: str) -> bool:
    """Whether its name or its folder says that it was written to show a bug."""
    return _DRIVER.match(file) is not None


def local(file: str) -> str:
    """A path in the tree as a word of a command, which no program takes for an option."""
    return shlex.quote(f"./{file}".removesuffix("/"))


def writing(file: str, text: str) -> str:
    """A command, on one line, that writes a snippet into the build's copy of the tree."""
    lines = shlex.join(text.replace("\0", "").rstrip("\n").split("\n"))
    return f"printf '%s\\n' {lines} > {shlex.quote(file)}"
