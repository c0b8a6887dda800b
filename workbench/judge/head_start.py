"""The builds and test runs that the gates will ask for, begun early. Each gate takes up its own when it comes to it."""

from functools import partial

from workbench.experiment.subject import Subject
from workbench.judge import tests
from workbench.judge.change import Change
from workbench.judge.native import other_sanitizer, release


def begin_builds(subject: Subject, diff: bytes) -> None:
    """For a patch that is known before the evidence is."""
    subject.begin(("built", diff), partial(subject.builds.built, subject.sources.changes(diff)))
    release.begin_compiles(subject, diff)
    tests.begin_unpatched(subject)


def begin_later_gates(subject: Subject, change: Change, diff: bytes) -> None:
    """Worth it only for a patch that cures the reported input."""
    tests.begin_unpatched(subject)
    other_sanitizer.begin_build(subject, change, diff)
