"""Inputs that are known, or likely, to be valid: the corpus, and the samples in the snapshot of the tree."""

import os
import re
from pathlib import Path

from workbench.facts.job import Job
from workbench.mutate import looks_like
from workbench.mutate.likeness import is_text

CORPUS_FILES = 500
CORPUS_FILE_BYTES = 4 << 20
SAMPLES = 60
SAMPLE_BYTES = 64 << 10
SNIFFED_FILES = 1200

_SAMPLE_FOLDER = re.compile(r"(?i)test|sample|example|corpus|seed|data|regress|fixture|input")
_NO_INPUTS = (".c", ".h", ".cc", ".cpp", ".sh", ".py", ".am")


def known_inputs(job: Job, root: Path, like: bytes) -> dict[bytes, str]:
    """Each input with its origin."""
    found: dict[bytes, str] = {}
    if job.form == "bytes":  # the tree's other scripts are its sources
        found = dict.fromkeys(_samples(root, Path(job.input_name).suffix, like), "sample")
    if job.corpus:
        files = _files(Path(job.corpus), CORPUS_FILE_BYTES)[:CORPUS_FILES]
        found |= dict.fromkeys(map(Path.read_bytes, files), "corpus")
    return found


def _samples(root: Path, suffix: str, like: bytes) -> list[bytes]:
    """An even share of the smaller half."""
    files = _files(root, SAMPLE_BYTES)
    found = [path for path in files if suffix and path.suffix == suffix]
    if not found or not is_text(like):  # a fuzzer's file has no suffix to go by
        found += _alike(root, [path for path in files if path.suffix not in (suffix, *_NO_INPUTS)], like)
    found.sort(key=lambda path: path.stat().st_size)
    smaller = found[: max(SAMPLES, len(found) // 2)]
    stride = max(1, len(smaller) // SAMPLES)
    return [path.read_bytes() for path in smaller[::stride][:SAMPLES]]


def _alike(root: Path, files: list[Path], like: bytes) -> list[Path]:
    kept = [path for path in files if _SAMPLE_FOLDER.search(str(path.parent.relative_to(root)))][:SNIFFED_FILES]
    if not like:
        return kept
    return [path for path in kept if looks_like(path.read_bytes(), like)]


def _files(root: Path, largest: int) -> list[Path]:
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [Path(folder, name) for name in sorted(names)]
    return [path for path in found if not path.is_symlink() and path.is_file() and 0 < path.stat().st_size <= largest]
