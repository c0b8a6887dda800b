"""Since when: the commit that brought a failure in, and the one that has cured it, if any. Each is built in a copy."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from workbench.bugs.agreement import agree
from workbench.bugs.bug import family
from workbench.code.source import short_names
from workbench.code.syntax import lines_of
from workbench.diffs.bisect import Bisection
from workbench.diffs.history import History
from workbench.diffs.make import blob_id
from workbench.errors import BadInput, NotReproduced
from workbench.experiment.lab import Lab
from workbench.experiment.sighting import CANNOT_START
from workbench.facts.failure import Failure, Place
from workbench.facts.history import Since, Standing, Turn
from workbench.facts.state import State
from workbench.runtime.builder import Bench
from workbench.runtime.builds import Builds
from workbench.runtime.clock import OutOfTime
from workbench.runtime.files import check_folder, copy_file, is_inside, read_inside, remove
from workbench.runtime.named import files_in, named_in
from workbench.runtime.run import Run
from workbench.runtime.scratch import Scratch
from workbench.runtime.snapshot import Snapshot
from workbench.runtime.wire import RunRequest
from workbench.runtime.workspace import Workspace

FRAMES = 2  # whose lines and functions are suspected, beside the cause's
LIKELY_CURES = 6
OUT_OF_TIME = "Time ran out, so an older commit may be the first. Give a larger --budget."


def since(state: State, lab: Lab, seconds: float, *, with_cure: bool = True) -> Since:
    if not state.failure or (state.job.input is None and not state.reproduction):
        raise BadInput("There is no failure to look for in the history.", "Give the report, with --input and --run.")
    with contextlib.closing(Scratch()) as scratch:
        history = History(Path(state.job.src), scratch.folder / "history")
        search = _Search(state, lab, history, scratch.folder / "commit")
        lab.clock.start(seconds)
        try:
            return search.run(with_cure)
        except OutOfTime:
            return Since(note="Time ran out before any commit was seen to fail.", builds=search.builds)
        finally:
            lab.clock.start()


class _Checkout(Snapshot):
    """A commit's files, with the packages and ignored files of the engineer's tree."""

    def __init__(self, folder: Path, present: Snapshot) -> None:
        super().__init__(folder)
        self._present = present

    @property
    def origin(self) -> Path:
        return self._present.origin

    @property
    def ignored(self) -> list[str]:
        return [name for name in self._present.ignored if not os.path.lexists(self.root / name)]

    @property
    def packages(self) -> list[Path]:
        return [path for path in self._present.packages if not os.path.lexists(self.root / path.name)]


class _Search:
    def __init__(self, state: State, lab: Lab, history: History, folder: Path) -> None:
        assert state.failure
        self.builds = 0
        self._state = state
        self._lab = lab
        self._history = history
        self._checkout = _Checkout(folder, lab.snapshot)
        self._failure = state.failure
        self._standings: dict[str, Standing] = {}
        self._seen: dict[str, Failure] = {}  # in each bad commit
        if state.reproduction and self._is_as_committed():
            self._standings[history.head] = "bad"

    def run(self, with_cure: bool) -> Since:
        head = self._history.head
        if self._test(head) == "bad":
            first = self._turn(head, (), self._suspects(head, self._cause_lines()))
            builds = self.builds
            cure = self._later_cure() if with_cure else None
            return Since(first_bad=first, cure=cure, builds=builds, cure_builds=self.builds - builds)
        if self._state.reproduction:
            return Since(note=self._why_not_at_head(), builds=self.builds)
        cures = self._likely_cures()
        bad = next((one for one in self._older(cures) if self._test(one) == "bad"), None)
        if not bad:
            return Since(note="None of the older commits that were tried shows the failure.", builds=self.builds)
        cure = self._turn(head, [bad], cures) if self._test(head) == "good" else None
        cure_builds = self.builds
        first = self._turn(bad, (), self._suspects(bad, self._seen[bad].stack[:FRAMES]))
        return Since(first_bad=first, cure=cure, builds=self.builds - cure_builds, cure_builds=cure_builds)

    def _why_not_at_head(self) -> str:
        standing = self._test(self._history.head)
        if standing == "good":
            return "The last commit does not have the failure, so it comes from changes that are not committed."
        return f"The last commit {standing}, so commit the changes that show the failure first."

    def _turn(self, new: str, old: Sequence[str], suspects: Sequence[str]) -> Turn:
        bisection = Bisection(self._history, self._test, new, old)
        try:
            return bisection.run(suspects)
        except OutOfTime:
            return bisection.turn(OUT_OF_TIME)

    def _later_cure(self) -> Turn | None:
        """On the branch or tag that has come furthest since the tree's commit."""
        history = self._history
        tip = history.latest_after(history.head)
        with contextlib.suppress(OutOfTime):
            if tip and self._test(tip) == "good":
                files = [history.prefix + place.file for place in self._cause_lines()]
                names = "|".join({name for name in short_names(self._cause_lines()) if name.isidentifier()})
                log = history.git("log", "--reverse", "--format=%x00%H", "-U0", tip, f"^{history.head}", "--", *files)
                return self._turn(tip, [history.head], _changing(log, names))
        return None

    def _cause_lines(self) -> list[Place]:
        state = self._state
        known = [state.named_cause.place if state.named_cause else None, state.exploration.trigger]
        return list(dict.fromkeys([*filter(None, known), *self._failure.stack[:FRAMES]]))

    def _suspects(self, commit: str, places: Sequence[Place]) -> list[str]:
        """Each line's last change, and then their earlier ones."""
        lists = [self._history.changers(commit, one.file, one.line, one.line) for one in places]
        ranked = sorted((age, at, one) for at, changers in enumerate(lists) for age, one in enumerate(changers))
        return list(dict.fromkeys(one for _, _, one in ranked))

    def _likely_cures(self) -> list[str]:
        """The latest changes to the functions that the report names."""
        history = self._history
        found = []
        for function in filter(None, map(self._lab.sources.code().function, self._failure.stack[:FRAMES])):
            lines = lines_of(function.node)
            found += history.changers(history.head, function.source.file, lines[0], lines[-1])
        return [one for one in history.commits(history.head) if one in found][:LIKELY_CURES]

    def _older(self, cures: Sequence[str]) -> Iterator[str]:
        """Before each likely cure, and then ever further back."""
        history = self._history
        yield from (parent for cure in cures for parent in history.parents(cure)[:1])
        line = history.commits("--first-parent", history.head)
        yield from (line[2**power] for power in range((len(line) - 1).bit_length()))

    @cached_property
    def _committed(self) -> dict[str, bytes]:
        return self._history.blobs(self._history.head)

    def _is_as_committed(self) -> bool:
        root = self._lab.snapshot.root
        plain = [file for file in self._committed if not (root / file).is_symlink()]
        present = {file: blob_id(read_inside(root, file)) for file in plain if is_inside(root, file)}
        return present == {file: self._committed[file] for file in plain}

    @cached_property
    def _carried(self) -> list[str]:
        """What no commit has, such as a reporter's driver or a submodule; and a driver that a command names."""
        job = self._state.job
        root = self._lab.snapshot.root
        drivers = filter(self._lab.sources.code().is_harness, named_in(root, f"{job.build} {job.command}"))
        return [*(file for file in files_in(root) if file not in self._committed), *drivers]

    def _test(self, commit: str) -> Standing:
        if commit not in self._standings:
            self._lab.clock.check()
            described = self._history.described(commit)
            self._lab.log.progress(f"Building {described}")
            self.builds += 1
            other = ""
            try:
                run = self._run_at(commit)
                self._standings[commit] = self._standing(commit, run)
                other = f", with {run.described}" if self._standings[commit] == "fails otherwise" else ""
            except (NotReproduced, BadInput):
                self._standings[commit] = "does not build"
            finally:
                remove(self._checkout.folder)
            self._lab.log.progress(f"{self._standings[commit].capitalize()}: {described}{other}")
        return self._standings[commit]

    def _run_at(self, commit: str) -> Run:
        lab, state, root = self._lab, self._state, self._checkout.root
        self._history.check_out(commit, root)
        for file in self._carried:
            check_folder(root, file)
            with contextlib.suppress(OSError):  # this commit has a file where its folder would be
                if not os.path.lexists(root / file):
                    (root / file).parent.mkdir(parents=True, exist_ok=True)
                    copy_file(lab.snapshot.root / file, root / file)
        found = state.reproduction
        data = found.input if found else state.job.input or b""
        toolchain = found.toolchain if found else lab.language.toolchains(state.job, self._failure, lab.sandbox)[0]
        bench = Bench(state.job, toolchain, Workspace(self._checkout), lab.sandbox, lab.clock, lab.log)
        with contextlib.closing(Builds(lab.language.builder(bench), lambda: [data])) as builds:
            builds.builder.tries = found.tries if found else 1
            return builds.unchanged.run(RunRequest(data, whole=True, leaks=self._failure.kind == "memory-leak"))

    def _standing(self, commit: str, run: Run) -> Standing:
        for fault in run.faults:
            if self._is_same(fault):
                self._seen[commit] = fault
                return "bad"
        if os.WEXITSTATUS(run.reply.status) in CANNOT_START:
            return "does not build"
        return "fails otherwise" if run.failure or not len(run.reply.edges) else "good"

    def _is_same(self, fault: Failure) -> bool:
        """Of the same kind, and in the same function, or else at the same statement under another name."""
        ours = self._failure
        if family(fault.kind) != family(ours.kind):
            return False
        if agree(ours, fault):
            return True
        statement = _statement(self._lab.snapshot.root, ours)
        return bool(statement) and statement == _statement(self._checkout.root, fault)


def _statement(root: Path, failure: Failure) -> bytes:
    for place in failure.stack[:1]:
        if is_inside(root, place.file):
            return b"".join(b"".join(read_inside(root, place.file).split(b"\n")[place.line - 1 : place.line]).split())
    return b""


def _changing(log: str, names: str) -> list[str]:
    """The commits of a log whose hunks git places in one of these functions."""
    entries = (entry.partition("\n") for entry in log.split("\0")[1:])
    return [commit for commit, _, diff in entries if names and re.search(rf"(?m)^@@.*\b(?:{names})\b", diff)]
