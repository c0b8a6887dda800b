"""The edits that the rules can give a reason for, in the subject's language.

An edit that drops work without a word is offered only where the code already does the same: a clamp if the file
clamps that variable, a bare return if the function has one. A RepairSpec that the engineer states gets every form.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from workbench.bugs.injection import FailedCheck
from workbench.code.index import Code
from workbench.code.modules import Module, Tree
from workbench.experiment import sinks
from workbench.experiment.candidate import Candidate
from workbench.experiment.subject import Subject
from workbench.experiment.values import traces
from workbench.facts.failure import Place
from workbench.facts.repair import RepairSpec
from workbench.languages.c import prober as native_prober
from workbench.languages.managed import prober as managed_prober
from workbench.languages.sites import Probed, ProbeSite
from workbench.propose import managed, native
from workbench.propose.managed import context as managed_context
from workbench.propose.managed import guard as managed_guard
from workbench.propose.managed import rewrites as managed_rewrites
from workbench.propose.native import context as native_context
from workbench.propose.native import guard as native_guard
from workbench.propose.native import rewrites as native_rewrites
from workbench.propose.reasons import Requirement
from workbench.skills.effect import Rewrite
from workbench.text import text_of

Context = TypeVar("Context", native_context.EditContext, managed_context.EditContext)


@dataclass(frozen=True)
class Edits(Generic[Context]):
    _context: Context
    _from_specs: Sequence[Callable[[Context], Iterator[Candidate]]]
    _from_code: Sequence[Callable[[Context], Iterator[Candidate]]]
    _rewritten: Callable[[Context, Rewrite], Iterator[Candidate]]
    _checks: Callable[[Context], Iterator[Candidate]]

    @property
    def requirements(self) -> Sequence[Requirement[ProbeSite]]:
        return self._context.requirements

    def checks(self, specs: Sequence[RepairSpec]) -> list[Candidate]:
        """Each way to give up where one of the conditions is false. They are for experiments, not for merging."""
        return [one for one in self._checks(replace(self._context, specs=specs)) if one.in_scope]

    def from_specs(self) -> list[Candidate]:
        return [candidate for shape in self._from_specs for candidate in shape(self._context)]

    def from_code(self) -> list[Candidate]:
        return [candidate for shape in self._from_code for candidate in shape(self._context)]

    def from_rewrite(self, rewrite: Rewrite) -> Iterator[Candidate]:
        """An engineer's earlier edit, wherever it fits."""
        return self._rewritten(self._context, rewrite)


Enforceable = Edits[Any]


def edits_for(
    subject: Subject, trigger: Place, specs: Sequence[RepairSpec], probed: Probed
) -> Edits[native_context.EditContext] | Edits[managed_context.EditContext]:
    [crash] = traces(subject, probed, [subject.input])
    if isinstance(subject.prober, native_prober.NativeProber):
        in_c = native_context.EditContext(
            code=subject.code,
            failure=subject.bug.failure,
            trigger=trigger,
            specs=specs,
            all_sites=native_prober.native(probed.sites),
            crash=crash,
            scope=subject.prober.scope_at,
        )
        return Edits(in_c, native.FROM_SPECS, native.FROM_CODE, native_rewrites.rewritten, native_guard.checks)
    assert isinstance(subject.code, Tree)
    is_check = isinstance(subject.bug, FailedCheck)
    context = managed_context.EditContext(
        tree=subject.code,
        failure=subject.bug.failure,
        trigger=trigger,
        specs=specs,
        sites=managed_prober.managed(probed.sites),
        crash=crash,
        reached=sinks.reached(subject),
        is_check=is_check,
        sinks=sinks.sightings(subject) if is_check else (),
        script=text_of(subject.input, "replace") if subject.job.form in ("script", "test") else "",
    )
    return Edits(context, managed.FROM_SPECS, managed.FROM_CODE, managed_rewrites.rewritten, managed_guard.checks)


def rewrite_of(code: Code, file: str, new: bytes) -> Rewrite | None:
    """An engineer's edit of one file, as a pattern."""
    if isinstance(code, Tree):
        return managed_rewrites.rewrite_of(code.module(file), Module(file, new, code.dialect))
    return native_rewrites.rewrite_of(code, code.source(file), code.parsed(file, new))
