"""Guess a program's arguments from its usage text and its documents, by the words that they share with the stack."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from workbench.project.clues import Clues

STEM = 5  # letters by which two words count as one, as "validate" and "valid" do
OPTIONS = 5  # that are tried for their likeness to the stack
EXAMPLES = 3  # that are tried from the documents
LEADING_WORDS = 3  # before an example's file; a line with more is a sentence
_OPTION = re.compile(
    r"""(?m)(?:^|["'])(?:\\t|\s)*+(?:-\w(?: <?\w+>?)?[, |]+)?(?P<name>--?[A-Za-z][\w-]*)(?:, *-\w\b)?"""
    r"""(?:[ =](?P<value><[^>\n]+>|[A-Z][A-Z_]{2,}\b|[a-z]+(?= {2}| :|\\t)))?(?P<about>(?:\s|\\t|:)[^"\n]*)"""
)
# In a table of options: getopt_long's, or one that has each name beside its letter.
_LONG_OPTION = re.compile(r"""(?:\{\s*|'\w',\s*)"([a-z][\w-]+)"\s*,\s*(?:(?:no|required)_argument|[&01']|\))""")
_READS_A_FILE = re.compile(r"(?i)\b(input|from)[ -](the |a )?file")
_FILE = re.compile(r"(?i)<?[\w-]*(file|path|input)\w*>?|[^-].*\.[a-z]\w{0,4}")
_DOCUMENT = re.compile(r"(?i)(^|/)(readme|usage)[^/]*$")
_COMMON = {"main", "print", "read", "file", "parse", "proce", "input", "outpu", "inter", "from", "with", "data"}


class _Option(NamedTuple):
    name: str
    value: str = ""  # what the usage text calls it; empty if it takes none
    about: str = ""


def argument_lists(clues: Clues, name: str, main: str) -> list[str]:
    """For the program `name`, whose `main` is in that file. Each is quoted, and the likeliest come first."""
    suffix = posixpath.splitext(clues.attached.name)[1]
    output = shlex.quote(f"output{suffix}")
    source = clues.read(main)
    found = ["@@", "", f"@@ {output}"]
    found += [_use(clues, option) for option in _likely(clues, source)[:OPTIONS]]
    found += islice(_examples(clues, name, source), EXAMPLES)
    return list(dict.fromkeys(found))


def _words(text: str) -> set[str]:
    words = re.findall(r"[A-Z]?[a-z]{4,}", text)
    return {word.lower()[:STEM] for word in words} - _COMMON


def _likely(clues: Clues, source: str) -> list[_Option]:
    """Those that read the input, or whose words the stack has too. A word of the name counts for more."""
    stack = " ".join(f"{frame.function} {posixpath.basename(frame.file)}" for frame in clues.frames).lower()

    def shared(text: str) -> int:
        return sum(word in stack for word in _words(text))

    def likeness(option: _Option) -> int:
        return 2 * shared(option.name) + shared(option.about) + bool(_named_part(clues, option))

    options = [_Option(found["name"], found["value"] or "", found["about"]) for found in _OPTION.finditer(source)]
    options += [_Option(f"--{name}") for name in _LONG_OPTION.findall(source)]
    liked = sorted(filter(likeness, options), key=lambda option: (-likeness(option), len(option.name)))
    reading = [option for option in options if _READS_A_FILE.search(option.name + option.about)]
    return [*reading, *liked]


def _use(clues: Clues, option: _Option) -> str:
    if part := _named_part(clues, option):
        return f"{option.name} {shlex.quote(part)} @@"
    return f"{option.name} @@"


def _named_part(clues: Clues, option: _Option) -> str:
    """An option's value may name the plug-in or format that the stack is in, which its file then spells out."""
    if not option.value:
        return ""
    for file in clues.frame_files:
        folder, name = posixpath.split(posixpath.splitext(file)[0])
        if _words(folder) & _words(f"{option.name} {option.value}") and f'"{name}"' in clues.read(file):
            return name
    return ""


def _examples(clues: Clues, name: str, source: str) -> Iterator[str]:
    """The documents' own commands, with the input in place of their first file."""
    documents = [*clues.named(f"{name}.1"), *filter(_DOCUMENT.search, clues.files)]
    line = re.compile(rf"(?m)^[\s$%]*(?:\./)?{re.escape(name)} +([\w .=/<>-]+)$")
    for text in (source, *map(clues.read, documents)):
        for example in line.findall(text):
            words = example.partition(" >")[0].split()
            first = next(filter(_FILE.fullmatch, words), "")
            if first and words.index(first) <= LEADING_WORDS:
                yield shlex.join("@@" if word == first else word.strip("<>") for word in words)
