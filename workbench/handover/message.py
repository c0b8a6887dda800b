"""A commit's message, written as the project writes its own."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from workbench.diffs.git import git
from workbench.facts.history import Commit
from workbench.facts.state import State
from workbench.mutate.escapes import escaped
from workbench.visible import visible

READ_COMMITS = 100
QUOTED_BYTES = 40
WIDTH = 72
_CONVENTIONAL = re.compile(r"(?:fix|feat|chore|docs|test|refactor|build|ci|perf|style)(\([^)]+\))?!?: ")
_AREA = re.compile(r"[\w./-]+: |\[[\w./ -]+\] ")


def commit_message(state: State, summary: str, file: str, test: str, first_bad: Commit | None) -> str:
    """`file` is where the fault is mended, and `test` a sentence on the regression test."""
    root = Path(state.job.src)
    log = _messages(root)
    subject = _in_style(" ".join(summary.split()), file, _subjects(log), _subjects(_messages(root, file)))
    paragraphs = [_cause(state), _failure(state), test]
    body = [textwrap.fill(text, WIDTH, break_on_hyphens=False, break_long_words=False) for text in paragraphs if text]
    trailers = [f"Fixes: {first_bad}"] if first_bad else []
    if _is_usual("\nSigned-off-by: " in message for message in log):
        trailers.append(f"Signed-off-by: {git(root, 'var', 'GIT_AUTHOR_IDENT').decode().rsplit(maxsplit=2)[0]}")
    return visible("\n\n".join(filter(None, [subject, *body, "\n".join(trailers)]))) + "\n"


def _cause(state: State) -> str:
    """A RepairSpec says why the code failed, and the accepted patch only where."""
    assert state.accepted
    confirmed = (spec for spec in state.specs if spec.standing == "confirmed")
    spec = state.accepted.spec or next(confirmed, None)
    return spec.cause if spec and spec.cause else state.cause


def _failure(state: State) -> str:
    if not (failure := state.failure):
        return ""
    data = state.reproduction.smallest if state.reproduction and state.job.form == "bytes" else b""
    case = f"The input `{escaped(data)}`" if 0 < len(data) <= QUOTED_BYTES else "The reported case"
    own = failure.own_frames
    where = f" in {own[0].function}" if own else ""
    caller = f", called from {own[1].function}" if own[1:] and own[1].function.isidentifier() else ""
    return f"{case} ended in {failure.error or failure.kind}{where}{caller}."


def _messages(root: Path, *files: str) -> list[str]:
    wanted = "--no-merges", f"--max-count={READ_COMMITS}", "--format=%x00%B%x00", "HEAD", "--", *files
    return git(root, "--literal-pathspecs", "rev-list", *wanted).decode(errors="replace").split("\0")[1::2]


def _subjects(messages: Sequence[str]) -> list[str]:
    return [message.partition("\n")[0] for message in messages]


def _is_usual(seen: Iterable[object]) -> bool:
    answers = [bool(one) for one in seen]
    return 2 * sum(answers) > len(answers)


def _in_style(summary: str, file: str, subjects: Sequence[str], of_file: Sequence[str]) -> str:
    bare = [_AREA.sub("", _CONVENTIONAL.sub("", subject, count=1), count=1) for subject in subjects]
    if _is_usual(subject[:1].islower() for subject in bare):
        summary = summary[0].lower() + summary[1:]
    if _is_usual(subject.endswith(".") for subject in bare):
        summary += "."
    return _prefix(PurePosixPath(file).stem, subjects, of_file) + summary


def _prefix(stem: str, subjects: Sequence[str], of_file: Sequence[str]) -> str:
    """The part of the project is called what the file's own commits call it."""
    conventional = list(filter(None, map(_CONVENTIONAL.match, subjects)))
    if 2 * len(conventional) > len(subjects):
        scopes = (found[1] for found in filter(None, map(_CONVENTIONAL.match, of_file)) if found[1])
        return f"fix{_commonest(scopes, f'({stem})')}: " if _is_usual(found[1] for found in conventional) else "fix: "
    if not _is_usual(map(_AREA.match, subjects)):
        return ""
    default = f"[{stem}] " if _is_usual(subject.startswith("[") for subject in subjects) else f"{stem}: "
    return _commonest((found[0] for found in filter(None, map(_AREA.match, of_file))), default)


def _commonest(words: Iterable[str], default: str) -> str:
    return next((word for word, _ in Counter(words).most_common(1)), default)
