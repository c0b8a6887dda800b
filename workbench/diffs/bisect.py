"""Find the commit at which history turns from one standing to the other, with as few builds as may be."""

import contextlib
from collections.abc import Callable, Sequence

from workbench.diffs.history import History
from workbench.errors import BadInput
from workbench.facts.history import Standing, Turn

LIKELY = 4  # suspects that are tried before bisecting
MOST_SKIPS = 10  # git would try every commit of a stretch that does not build


class Bisection:
    def __init__(self, history: History, test: Callable[[str], Standing], new: str, old: Sequence[str] = ()) -> None:
        """`new` has the standing whose start is wanted, and those in `old` have the other. `test` remembers."""
        self.oldest = new  # of those that were seen to be like `new`
        self._history = history
        self._test = test
        self._new = test(new)
        self._old = list(old)

    def run(self, suspects: Sequence[str]) -> Turn:
        self._try_suspects(suspects)
        while not self._is_found():
            before = self.oldest
            if not self._bounds():
                self._halve()
            if self._bounds() and not self._is_found():
                self._bisect()
                self._halve()
            for parent in self._history.parents(self.oldest):  # git only infers what a parent is like
                self._try(parent)
            if self.oldest == before:
                break
        return self.turn(self._doubt())

    def turn(self, doubt: str) -> Turn:
        history = self._history
        return Turn(commit=history.described(self.oldest), doubt=doubt, tags=history.tags_with(self.oldest))

    def _try(self, commit: str) -> str:
        """Gives the word that `git bisect` takes for it."""
        standing = self._test(commit)
        if standing == self._new:
            if self._history.has(self.oldest, commit):
                self.oldest = commit
            return "new"
        if standing not in ("bad", "good"):
            return "skip"
        self._old.append(commit)
        return "old"

    def _bounds(self) -> list[str]:
        return [one for one in self._old if self._history.has(self.oldest, one)]

    def _is_found(self) -> bool:
        return set(self._history.parents(self.oldest)) <= set(self._old)

    def _try_suspects(self, suspects: Sequence[str]) -> None:
        """The parent comes first: if it is already like `new`, the suspect is cleared by that one build."""
        tried = 0
        for suspect in suspects:
            if tried == LIKELY or self._is_found():
                return
            if suspect in self._history.commits(self.oldest, "--not", *self._bounds()):
                tried += 1
                if all(self._try(parent) != "new" for parent in self._history.parents(suspect)):
                    self._try(suspect)

    def _halve(self) -> None:
        """Along the first parents, until one is old. A commit that says nothing is passed over, with those before."""
        line = self._history.commits("--first-parent", self.oldest, "--not", *self._bounds())[1:]
        at = len(line) // 2 if self._bounds() else len(line) - 1
        while line:
            word = self._try(line[at])
            if word == "old":
                return
            line = line[at + 1 :] if word == "new" else line[:at]
            at = len(line) // 2

    def _bisect(self) -> None:
        git = self._history.git
        words: dict[str, str] = {}
        # It ends with an error if only skipped commits are left, and stays where it is once it has the answer.
        with contextlib.suppress(BadInput):
            git("bisect", "start", "--no-checkout", "--term-new=new", "--term-old=old", self.oldest, *self._bounds())
            while (commit := git("rev-parse", "BISECT_HEAD").strip()) not in words and not self._is_found():
                words[commit] = self._try(commit)
                if list(words.values()).count("skip") == MOST_SKIPS:
                    break
                git("bisect", words[commit], commit)
        git("bisect", "reset")

    def _doubt(self) -> str:
        history = self._history
        if history.is_cut_at(self.oldest):
            return "This is a shallow clone, and its history ends there. Run `git fetch --unshallow` to look further."
        unknown = [parent for parent in history.parents(self.oldest) if parent not in self._old]
        if not unknown:
            return ""
        why = f"Its parent {unknown[0][:12]} {self._test(unknown[0])}"
        if not (bounds := self._bounds()):
            return f"{why}, and no older commit that was tried can tell."
        others = len(history.commits(self.oldest, "--not", *bounds)) - 1
        return f"{why}, so the first may be one of the {others} before it."
