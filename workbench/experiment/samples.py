"""Inputs that are known, or likely, to be valid: the corpus and the samples in the tree."""

import os
from collections.abc import Iterator
from pathlib import Path

from workbench.facts.job import Job
from workbench.mutate import looks_like
from workbench.mutate.likeness import is_text

CORPUS_FILES = 500
CORPUS_FILE_BYTES = 4 << 20
SAMPLES = 60
SAMPLE_BYTES = 64 << 10
_SAMPLE_FOLDERS = ("test", "sample", "example", "corpus", "seed", "data", "regress", "fixture", "input")


def known_inputs(job: Job, like: bytes) -> dict[bytes, str]:
    """Each input with its origin."""
    corpus = (
        [path.read_bytes() for path in _files(Path(job.corpus), CORPUS_FILE_BYTES)[:CORPUS_FILES]] if job.corpus else []
    )
    return dict.fromkeys(_samples(job, like), "sample") | dict.fromkeys(corpus, "corpus")


def _samples(job: Job, like: bytes) -> Iterator[bytes]:
    root, suffix = Path(job.src), Path(job.input_name).suffix
    files = _files(root, SAMPLE_BYTES)
    found = [path for path in files if suffix and path.suffix == suffix]
    if not is_text(like) or not found:  # a fuzzer's file has no suffix to go by
        kept = (
            path
            for path in files
            if any(word in str(path.parent.relative_to(root)).lower() for word in _SAMPLE_FOLDERS)
        )
        likely = (path for path in kept if path.suffix not in (suffix, ".c", ".h", ".cc", ".cpp", ".sh", ".py", ".am"))
        found += [path for path in list(likely)[: 20 * SAMPLES] if not like or looks_like(path.read_bytes(), like)]
    found.sort(key=lambda path: path.stat().st_size)
    small = found[: max(SAMPLES, len(found) // 2)]
    return (path.read_bytes() for path in small[:: max(1, len(small) // SAMPLES)][:SAMPLES])


def _files(root: Path, largest: int) -> list[Path]:
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(folder, name) for name in sorted(names))
        found += [
            path for path in paths if not path.is_symlink() and path.is_file() and 0 < path.stat().st_size <= largest
        ]
    return found
